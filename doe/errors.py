"""The errors that users are meant to read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

MOST_CHOICES_SHOWN = 12
NEEDS_LINUX = "measuring needs Linux. Planning and analysis work on any system."


class DoeError(Exception):
    """The work failed. The message names the cause and the mend."""

    exit_status = 1


class InputError(DoeError):
    """A plan, table or option is wrong. Nothing was changed."""

    exit_status = 2


@contextmanager
def as_input_error(*kinds: type[Exception], where: object = None) -> Iterator[None]:
    """Turn a lower layer's refusal into an `InputError` that says where it arose."""
    try:
        yield
    except kinds as error:
        raise InputError(f"{where}: {error}" if where else str(error)) from error


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a mistyped one, or else the choices."""
    names = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), names, n=1):
        return f"Did you mean {names[close[0]]!r}?"
    shown = ", ".join(list(names.values())[:MOST_CHOICES_SHOWN]) + (", ..." if len(names) > MOST_CHOICES_SHOWN else "")
    return f"Choose from: {shown}." if names else "There are none to choose from."
