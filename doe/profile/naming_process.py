"""The process that reads programs' files, and the handle on it.

Whatever a damaged or overwritten file does to it, `doe` goes on, and that file's samples stay unnamed.
"""

import pickle
import select
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

LONGEST_ANSWER_S = 120

Inlining = tuple[tuple[str, str | None, int | None], ...]
"""The function, file and line of an instruction, after those of the calls that it was inlined at."""


class NamingProcess:
    """Asks that process. It starts on first use, and works only while it is waited for, so never during a timed run.

    A file is known by its path and a version, which is anything that changes with its content.
    """

    def __init__(self) -> None:
        self._process: Popen[bytes] | None = None
        self._unreadable: set[tuple[str, object]] = set()

    def at_offsets(self, path: str, version: object, offsets: Collection[int]) -> dict[int, Inlining]:
        return self._ask(path, version, "at_offsets", offsets)

    def lines_of(self, path: str, version: object, functions: Sequence[str]) -> dict[str, set[Inlining]]:
        return self._ask(path, version, "lines_of", functions)

    def _ask(self, path: str, version: object, method: str, argument: object) -> dict[Any, Any]:
        if (path, version) in self._unreadable:
            return {}
        answer: dict[Any, Any] | None = None
        try:
            process = self._process = self._process or _start()
            assert process.stdin is not None
            assert process.stdout is not None
            process.stdin.write(pickle.dumps((path, version, method, argument)))
            process.stdin.flush()
            waiting = select.poll()
            waiting.register(process.stdout, select.POLLIN)
            if not waiting.poll(1000 * LONGEST_ANSWER_S):
                raise TimeoutError
            answer = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
        if answer is None:
            self._unreadable.add((path, version))
        return answer or {}

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()


def _start() -> Popen[bytes]:
    """This same doe in a new Python, without the working folder on its path: a user's file could shadow a module."""
    root = str(Path(__file__).parents[2])
    code = f"import sys; sys.path.insert(0, {root!r}); from {__name__} import main; sys.path.pop(0); main()"
    return Popen([sys.executable, "-P", "-c", code], stdin=PIPE, stdout=PIPE, stderr=DEVNULL, start_new_session=True)


def main() -> None:
    """Answer questions from standard input, until `doe` closes the pipe."""
    from doe.profile.binary import open_binary

    while True:
        path, version, method, argument = pickle.load(sys.stdin.buffer)
        try:
            answer = getattr(open_binary(path, version), method)(argument)
        except Exception:  # The library has an error of its own for each way in which a file can be damaged.
            answer = None
        sys.stdout.buffer.write(pickle.dumps(answer))
        sys.stdout.buffer.flush()
