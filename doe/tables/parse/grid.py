"""From the cells beneath a header to a frame of runs: whatever is not a run or a column is taken out."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from doe.errors import InputError
from doe.tables.parse.decimals import with_decimal_points
from doe.tables.parse.header import Row, extent, has_numeral
from doe.tables.table import RawTable, located
from doe.tables.units import unit_named

BATCH_ROWS = 5_000
SUMMARY_ROWS = 4
FEWEST_SIZES = 3
MOST_DIGITS = 18
MOST_LINES_NAMED = 10
TOTAL = re.compile(r"(?i)((grand )?totals?|overall):?")
STATISTIC = re.compile(r"(?i)(sum|mean|average|median|std ?dev):?")
ROW_LABEL_HEADINGS = ("", "Unnamed: 0")


@dataclass(frozen=True)
class Grid:
    source: str
    names: Sequence[str]
    columns: Sequence[pa.ChunkedArray]
    """May be more than the names."""
    lines: NDArray[np.int64]
    delimiter: str = ""


def grid_of_rows(source: str, names: Sequence[str], rows: Iterable[tuple[int, Row]], delimiter: str = "") -> Grid:
    """A grid from numbered rows of any length."""
    chunks: list[list[pa.Array]] = [[] for _ in names]
    lines: list[int] = []
    runs = ((line, row) for line, row in rows if row and not row[0].startswith("# "))
    while batch := list(islice(runs, BATCH_ROWS)):
        for line, row in batch:
            if extent(row) > len(names):
                raise too_many_cells(source, line, len(names))
            lines.append(line)
        columns = zip_longest(names, *(row for _, row in batch), fillvalue="")
        for chunk, column in zip(chunks, columns, strict=False):
            chunk.append(pa.array(column[1:], pa.large_string()))
    whole = [pa.chunked_array(chunk, pa.large_string()) for chunk in chunks]
    return Grid(source, names, whole, np.array(lines, dtype=np.int64), delimiter)


def tidy(grid: Grid, *, trim: bool) -> RawTable:
    columns = [pc.utf8_trim_whitespace(column) for column in grid.columns] if trim else list(grid.columns)
    for extra in columns[len(grid.names) :]:
        if (used := _filled(pc.utf8_trim_whitespace(extra))).any():
            raise too_many_cells(grid.source, grid.lines[used.argmax()], len(grid.names))
    columns = columns[: len(grid.names)]
    is_run, notes = _runs(grid, columns)
    kept = {}
    for position, (name, column) in enumerate(zip(grid.names, columns, strict=True)):
        cells = column if is_run.all() else column.filter(is_run)
        if name in ROW_LABEL_HEADINGS and (not _filled(cells).any() or (position == 0 and _numbers_rows(cells))):
            continue
        if name or position == 0:
            kept[name or "column 1"] = cells
        else:
            notes.append(f"{grid.source}: column {position + 1} has no heading and was left out.")
    frame: pd.DataFrame = pa.table(with_decimal_points(kept, grid.delimiter)).to_pandas()
    return RawTable(located(frame, grid.source, grid.lines[is_run]), notes=tuple(notes))


def _runs(grid: Grid, columns: list[pa.ChunkedArray]) -> tuple[NDArray[np.bool_], list[str]]:
    """Which rows are runs: not empty, nor the headings again, their units, a remark or a closing total."""
    first = columns[0]
    counts = np.sum([_filled(column) for column in columns], axis=0)
    is_run = counts > 0
    for row in np.flatnonzero(pc.equal(first, grid.names[0]).to_numpy()).tolist():
        is_run[row] &= _row(columns, row) != list(grid.names)
    rows = np.flatnonzero(is_run)
    others = [row for row in rows[-SUMMARY_ROWS:] if _is_summary(first, row, counts[row] < counts.max())]
    if len(rows) > 1 and _is_units(_row(columns, rows[0]), _row(columns, rows[1])):
        others.append(rows[0])
    if len(columns) > 1 and len(lone := np.flatnonzero((counts == 1) & _filled(first))):
        levels = set(first.filter(counts > 1).unique().to_pylist())
        words = zip(lone, first.take(lone).to_pylist(), strict=True)
        others += [row for row, word in words if levels and word not in levels and _is_remark(word, len(columns))]
    is_run[others] = False
    lines = ", ".join(str(grid.lines[row]) for row in sorted(set(others))[:MOST_LINES_NAMED])
    more = " and more" if len(others) > MOST_LINES_NAMED else ""
    return is_run, [f"{grid.source}: left out as units, a total or a remark: line {lines}{more}."] if others else []


def _row(columns: list[pa.ChunkedArray], row: int) -> list[str]:
    return [column[row].as_py() for column in columns]


def _is_summary(first: pa.ChunkedArray, row: int, has_gaps: bool) -> bool:
    """A kernel may be called `sum`, but then its row is complete."""
    label = first[row].as_py()
    is_alone = TOTAL.fullmatch(label) or (has_gaps and STATISTIC.fullmatch(label))
    return bool(is_alone and pc.sum(pc.equal(first, label)).as_py() == 1)


def _is_units(row: Row, following: Row) -> bool:
    """Words above numbers, at least one of them a unit; or only dashes."""
    if not "".join(row).strip("-=:"):
        return True
    above = [cell for cell, below in zip(row, following, strict=True) if cell and has_numeral([below])]
    return not has_numeral(row) and any(unit_named(cell) or cell[0] in "([" for cell in above)


def _is_remark(word: str, width: int) -> bool:
    """With two columns, a lone word may be a run that has no result."""
    return not has_numeral([word]) and (width > 2 or " " in word)


def _filled(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    filled: NDArray[np.bool_] = pc.binary_length(column).to_numpy() > 0
    return filled


def _numbers_rows(cells: pa.ChunkedArray) -> bool:
    """Sizes such as 100, 200, 300 or 1, 2, 4, 8 share a divisor. Row numbers do so only from 0, or by chance."""
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        return False
    numbers = {int(cell) for cell in cells[:BATCH_ROWS].to_pylist() if len(cell) <= MOST_DIGITS} - {1}
    return 0 in numbers or len(numbers) < FEWEST_SIZES or math.gcd(*numbers) == 1


def too_many_cells(source: str, line: int, headings: int) -> InputError:
    return InputError(
        f"{source}, line {line} has more cells than the {headings} headings. "
        "Add the missing heading, or put quotes around a value that holds the separator."
    )
