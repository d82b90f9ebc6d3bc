"""A program's own list of timings, with lines such as `insert: 12.5 ms` and nothing else."""

import re

import pyarrow as pa

from doe.errors import InputError
from doe.tables.format import WALL_TIME
from doe.tables.importers.runs import ToolRun, in_seconds, table_of
from doe.tables.importers.tool_file import ToolFile
from doe.tables.parse.decimals import with_decimal_points
from doe.tables.parse.grid import TOTAL
from doe.tables.roles.hints import subject_of
from doe.tables.spelling import as_number
from doe.tables.table import RawTable
from doe.tables.units import unit_named

TOOL = "a list of timings"
SAMPLE_LINES = 200
LINE = re.compile(r"([^:,;|]+?) *+:\s*+(\d[\d.,]*+(?:[eE][-+]?\d+)?) *+([A-Za-zµμ]+)")


def recognises(file: ToolFile) -> bool:
    """Any other line of words might say what the timings beneath it are of, so such a file is not taken."""
    lines = [line for line in file.sample.splitlines() if _says_something(line)]
    timings = [_timing(line) for line in lines[:SAMPLE_LINES] + lines[-1:]]
    return len(lines) > 1 and all(found and _is_plain_name(found[1]) for found in timings)


def _is_plain_name(name: str) -> bool:
    """One that holds no setting, as `sort, n=100` does, and is no statistic, as `mean time` is."""
    is_statistic = not subject_of(name) - {"min", "max", "real", "user", "sys"}
    return not re.search(r"(?<![\w-])\d+(?![\w-])", name) and not is_statistic


def read(file: ToolFile) -> RawTable:
    timings = []
    for number, line in enumerate(file.lines(), start=1):
        if not _says_something(line):
            continue
        if not (found := _timing(line)):
            raise InputError(f"{file.path}, line {number} is no timing like the others. Correct it or take it out.")
        timings.append((number, found[1], found[2], found[3]))
    notes = []
    if [name for _, name, _, _ in timings if TOTAL.fullmatch(name)] == [timings[-1][1]]:
        notes.append(f"{file.path}: left out as a total: line {timings.pop()[0]}.")
    written = pa.chunked_array([[cell for _, _, cell, _ in timings]], pa.large_string())
    cells = with_decimal_points({WALL_TIME: written}, "")[WALL_TIME].to_pylist()
    runs = []
    for (number, name, _, unit), cell in zip(timings, cells, strict=True):
        if (value := as_number(cell)) is None:
            raise InputError(f"{file.path}, line {number}: {cell!r} is unclear. Write it like 1234.5 or 1.2345.")
        runs.append(ToolRun({"name": name}, {WALL_TIME: in_seconds(value, unit)}))
    return table_of(runs, file.path, notes=notes, in_order=True)


def _says_something(line: str) -> bool:
    return bool(re.search(r"\w", line)) and not line.lstrip().startswith("# ")


def _timing(line: str) -> re.Match[str] | None:
    found = LINE.fullmatch(line.strip())
    return found if found and (unit := unit_named(found[3])) and unit.base == "s" else None
