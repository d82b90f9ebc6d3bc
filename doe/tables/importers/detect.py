"""Recognising another tool's output by its content."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from doe.errors import InputError
from doe.tables.importers import (
    apache_bench,
    criterion,
    divan,
    extrap,
    go,
    google_benchmark,
    hyperfine,
    jmh,
    json_records,
    kernel_tuner,
    key_values,
    likwid,
    osu,
    papi,
    perf,
    pyperf,
    pytest_benchmark,
    timed_lines,
)
from doe.tables.importers.tool_file import ToolFile
from doe.tables.table import RawTable

COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")


class Importer(Protocol):
    """What each module of this folder offers."""

    TOOL: str

    def recognises(self, file: ToolFile) -> bool: ...

    def read(self, file: ToolFile) -> RawTable: ...


# The first three come first because their JSON is not whole or not valid, which the others would refuse.
# The last three are of no tool.
IMPORTERS: tuple[Importer, ...] = (
    perf,
    kernel_tuner,
    extrap,
    hyperfine,
    pytest_benchmark,
    pyperf,
    google_benchmark,
    jmh,
    criterion,
    divan,
    go,
    papi,
    likwid,
    osu,
    apache_bench,
    json_records,
    key_values,
    timed_lines,
)
FORMATS = "doe reads tables (CSV, aligned text, Markdown, .xlsx, JSON records) and the output of " + ", ".join(
    sorted((importer.TOOL for importer in IMPORTERS[:-3]), key=str.casefold)
)


def import_text(text: str, path: Path) -> RawTable | None:
    """None for an ordinary table."""
    file = ToolFile(path, without_colours(text))
    for importer in IMPORTERS:
        with _malformed(path, importer.TOOL):
            if importer.recognises(file):
                return importer.read(file)
    if file.is_json:
        raise InputError(f"{path} is JSON, but holds no list of runs. {FORMATS}.")
    return None


def without_colours(text: str) -> str:
    """And with plain spaces, for what was copied from a terminal or a web page."""
    return (COLOUR_CODE.sub("", text) if "\x1b" in text else text).replace("\u00a0", " ")


def import_folder(path: Path) -> RawTable:
    with _malformed(path, criterion.TOOL):
        table = papi.read_folder(path) or criterion.read_folder(path)
    if table is None:
        raise InputError(
            f"{path} is a folder without PAPI's rank_*.json or criterion's estimates. For other files, give {path}/*"
        )
    return table


@contextmanager
def _malformed(path: Path, tool: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} is not as {tool} writes it: {cause[:200]}. Export it again.") from error
