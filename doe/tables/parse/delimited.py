"""CSV and its relatives, as cells of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from doe.errors import InputError
from doe.tables.parse.grid import Grid, grid_of_rows, too_many_cells
from doe.tables.parse.header import (
    HEAD_ROWS,
    are_named_values,
    extent,
    find_header,
    has_numeral,
    headings,
    is_comment,
    with_brackets_closed,
)
from doe.tables.parse.quantities import is_printed_number
from doe.tables.table import check_size

DELIMITERS = "\t;,|"
HEAD_CHARACTERS = 400_000
BARS = "|\u2502\u2503\u2551"
RULE = re.compile(r"(?m)^[ \t]*+[+|\u2502-\u257f][-=+|: \u2500-\u257f]{3,}+(?=\r?$)")
OUTER_BAR = re.compile(rf"(?m)^[ \t]*+[{BARS}]|[{BARS}][ \t]*+(?=\r?$)")
WITHOUT_BARS = re.compile(rf"(?m)^[^{BARS}\r\n]++(?=\r?$)")
EMPHASIS = re.compile(r"\*\*|`|\[(?=[^\[\]\n]{1,200}+\]\()|\]\([^()\s]{1,500}+\)")
"""Markdown's, and all of a link but its text."""
WIDE_GAP = re.compile(r"(?<=\S) {2,}+(?=\S)")
FEWEST_RAGGED_LINES = 4
MOST_PRINTED_CELLS = 80
"""Of a table that a program prints among other lines."""
BLOCK_BYTES = 1 << 20
"""Arrow's default. A line must fit into one block."""


def without_borders(text: str) -> str:
    """A table drawn for a terminal or in Markdown, as cells between tabs. Lines keep their numbers."""
    if not RULE.search(text[:HEAD_CHARACTERS]) or len(OUTER_BAR.findall(text[:HEAD_CHARACTERS])) < 4:
        return text
    table = EMPHASIS.sub("", WITHOUT_BARS.sub("", RULE.sub("", text)))
    return re.sub(f"[{BARS}]", "\t", OUTER_BAR.sub("", table.replace("\t", " ")))


def is_ragged(text: str) -> bool:
    """Whether its lines are prose or a log: from the first line of the most usual width on, most have another."""
    head = _head(text)
    delimiter = _delimiter(head)
    rows = [row for row in _head_rows(head, delimiter)[0] if extent(row) and not is_comment(row)]
    widths = [len(row) if delimiter != " " else extent(row) for row in rows]
    if len(rows) < FEWEST_RAGGED_LINES:
        return False
    if max(widths) == 1:
        return not any(is_printed_number(row[0].strip()) for row in rows)
    usual = Counter(width for width in widths if width > 1).most_common(1)[0][0]
    body = widths[widths.index(usual) :]
    is_close = [width == usual or (delimiter != " " and width > 1) for width in body]
    return 2 * sum(is_close) <= len(body) or (body.count(usual) < 3 and 2 * len(body) < len(widths))


def is_delimited(text: str) -> bool:
    """Whether commas, semicolons or single tabs part its cells. Tabs that align the headings are only gaps."""
    head = _head(text)
    return _delimiter(head) in "\t;," and not re.search(r"\S\t\t++\S", head[0])


def is_regular(text: str) -> bool:
    """Whether it is a line of headings that stands once, above lines of as many cells; or too wide for a log."""
    head = _head(text)
    delimiter = _delimiter(head)
    rows = [row for row in _head_rows(head, delimiter)[0] if extent(row)]
    widths = {len(row) for row in rows}
    if 2 * sum(len(row) > MOST_PRINTED_CELLS for row in rows) > len(rows):
        return True
    if len(widths) != 1 or widths == {1} or not is_delimited(text):
        return False
    return not re.search(r"[:=] ?\d", head[0]) and text.count(head[0]) == 1


def refuse_long_rows(text: str, source: str) -> None:
    """For a line of words above rows of numbers that all have the same greater number of cells."""
    head = _head(text)
    rows, ends = _head_rows(head, _delimiter(head))
    if not is_delimited(text) or len(rows) < 2 or len(rows[0]) < 2 or has_numeral(rows[0]):
        return
    below = [row for row in rows[1:] if extent(row)]
    if len({len(row) for row in below}) == 1 and extent(rows[1]) > len(rows[0]) and all(map(has_numeral, below)):
        raise too_many_cells(source, ends[1], len(rows[0]))


def read_delimited(text: str, source: str) -> Grid:
    head = _head(text)
    delimiter = _delimiter(head)
    if delimiter == " " and _has_spaces_in_cells(head):
        return read_delimited(WIDE_GAP.sub("\t", text), source)
    rows, ends = _head_rows(head, delimiter)
    if not any(map(extent, rows)):
        raise InputError(f"{source} is empty. A table needs a line of headings, then a line for each run.")
    if delimiter == " ":
        rows = _with_gnuplot_headings(rows)
    if delimiter != " " and are_named_values(rows):
        check_size(source, text.count("\n"), 2)
        return grid_of_rows(source, ["name", "value"], _numbered_rows(text, delimiter, source, 1), delimiter)
    header = find_header(rows)
    if delimiter == "," and header + 1 < len(rows):
        rows[header] = list(with_brackets_closed(rows[header], len(rows[header + 1])))
    names = headings(rows[header], f"{source}, line {ends[header]}", rows[header + 1] if header + 1 < len(rows) else ())
    check_size(source, text.count("\n"), len(names))
    start, first_line = sum(map(len, head[: ends[header]])), ends[header] + 1
    width = max([len(names), *map(len, rows[header + 1 : header + 2])])
    if (cells := _regular_cells(text, start, delimiter, width)) is not None:
        return Grid(source, names, cells.columns, np.arange(len(cells)) + first_line, delimiter)
    return grid_of_rows(source, names, _numbered_rows(text[start:], delimiter, source, first_line), delimiter)


def _head(text: str) -> list[str]:
    lines = list(islice(io.StringIO(text[:HEAD_CHARACTERS], newline=""), HEAD_ROWS))
    is_cut = len(lines) > 1 and sum(map(len, lines)) == HEAD_CHARACTERS < len(text)
    return lines[:-1] if is_cut else lines


def _has_spaces_in_cells(head: list[str]) -> bool:
    """Whether aligned columns are parted by wide gaps only, as under `Time (s)` or in `12 ms`."""
    lines = [line for line in head if re.search(r"\w", line)]
    narrow = Counter(len(line.split()) for line in lines)
    wide = Counter(len(WIDE_GAP.split(line)) for line in lines)
    width, count = max(wide.items(), key=lambda item: (item[0] > 1, item[1]), default=(0, 0))
    return width > 1 and count > max(narrow.values())


def _with_gnuplot_headings(rows: list[list[str]]) -> list[list[str]]:
    """In `# n time` above rows of two cells, the `#` is no heading."""
    first = next((position for position, row in enumerate(rows) if extent(row) and not is_comment(row)), 0)
    if not first or not has_numeral(rows[first]):
        return rows
    above = rows[first - 1]
    if above[:1] != ["#"] or extent(above) != extent(rows[first]) + 1:
        return rows
    return [*([] for _ in range(first - 1)), above[1:], *rows[first:]]


def _delimiter(head: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells. Spaces are the last resort."""

    def agreement(delimiter: str) -> int:
        widths = Counter(len(row) for row in _head_rows(head, delimiter)[0] if len(row) > 1)
        return widths.total() + max(widths.values(), default=0)

    present = [delimiter for delimiter in DELIMITERS if any(delimiter in line for line in head)]
    best = present[0] if len(present) == 1 else max(present, key=agreement, default=",")
    lines = [line for line in head if line.strip()]
    if sum(best in line for line in lines) < 2 and all(len(line.split()) > 1 for line in lines[-2:]):
        return " " if len(lines) > 1 else best
    return best


def _head_rows(head: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
    rows, ends = [], []
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        pass  # The reader of the body meets the same fault, and names its line.
    return rows, ends


def _regular_cells(text: str, start: int, delimiter: str, width: int) -> pa.Table | None:
    """The fast way, for rows of one width with tidy quotes."""
    quoted = text.find('"', start) >= 0
    if delimiter == " " or (quoted and (text.count('"', start) % 2 or f'{delimiter} "' in text)):
        return None
    names = [str(position) for position in range(width)]
    # In Arrow's own memory: a worker thread that frees a Python buffer while Python exits aborts the process.
    body = pa.BufferOutputStream()
    for position in range(start, len(text), BLOCK_BYTES):
        body.write(text[position : position + BLOCK_BYTES].encode())
    try:
        return pyarrow.csv.read_csv(
            body.getvalue(),
            pyarrow.csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=quoted, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None


def _numbered_rows(body: str, delimiter: str, source: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(body, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for row in reader:
            yield line, row
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f'{source}, line {line}: {error}. A cell that opens with " must end with one; write "" for a quote inside.'
        ) from error
