"""The tables that stand among the lines of a program's output."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from doe.measure import Kind
from doe.tables.parse.delimited import BARS, EMPHASIS
from doe.tables.parse.header import MEASURED, NUMERAL, is_data, with_brackets_closed
from doe.tables.parse.quantities import NOT_MEASURED, is_printed_number
from doe.tables.roles.guess import guess_measure
from doe.tables.roles.hints import Hint, hint_of
from doe.tables.units import unit_named

LONGEST_LINE = 2000
RULE = re.compile(r"[-=+|:_*~#\s\u2500-\u257f]*+")
QUOTED_OR_BARE = re.compile(r'\s*+(?:"((?:[^"]|"")*+)"\s*+|([^,]*+))(?:,|$)')
WIDE_GAP = re.compile(r"\s\s++|\t")
LEADER = re.compile(r"\.{3,}+|(?<=[^\W\d])\.(?=\s\s)")
PADDED_BRACKET = re.compile(r"\( ++")
REMARKS = ("status", "notes", "note", "comment")
COMMAS = 4
"""The place among a line's splits."""
LINES_OF_TITLE = 5
FEWEST_UNFAMILIAR_HEADINGS = 4

Cells = tuple[str, ...]


@dataclass(frozen=True)
class Block:
    start: int
    end: int
    """Positions among the lines, as for a slice."""
    headings: Cells
    """Empty if it has none."""
    rows: list[Cells]


def blocks_of(lines: Sequence[str]) -> list[Block]:
    """A table is a line of words above lines of as many cells, or lines of numbers alone."""
    blocks: list[Block] = []
    position = 0
    while position < len(lines):
        block = None
        if not RULE.fullmatch(lines[position]):
            found = [_under(lines, position, headings) for headings in _possible_headings(lines, position)]
            block = max(filter(None, found), key=lambda block: len(block.rows), default=None)
            block = block or _without_headings(lines, position, blocks[-1] if blocks else None)
        if block:
            blocks.append(block)
        position = block.end if block else position + 1
    return blocks


@lru_cache(maxsize=1024)
def _splits(line: str) -> list[Cells]:
    """The ways in which a line may fall into cells, likeliest first. The last is at single spaces."""
    line = EMPHASIS.sub("", LEADER.sub(" ", line[:LONGEST_LINE])).strip().removeprefix("#")
    ways = [
        re.split(f"[{BARS}]", line.strip(BARS)),
        line.split("\t"),
        re.split("\t+", line),
        line.rstrip(";").split(";"),
    ]
    ways.append([quoted or bare for quoted, bare in QUOTED_OR_BARE.findall(line.rstrip(","))[:-1]])
    line = PADDED_BRACKET.sub("(", line)
    words = _with_units_attached(line.split())
    label = list(takewhile(lambda word: not _is_number(word), words))
    ways += [WIDE_GAP.split(line.strip()), [" ".join(label), *words[len(label) :]] if label else [], words]
    cut = [tuple(cell.strip() for cell in way) for way in ways]
    if line and line[0] in BARS and len(cut[0]) > 1:
        # Bars part a line that they enclose, and only there may a cell hold what looks like a line of a log.
        return [cut[0], *[()] * (len(cut) - 1)]
    return [() if any(map(_is_pair, cells)) else cells for cells in cut]


def _with_units_attached(words: Sequence[str]) -> list[str]:
    cells: list[str] = []
    for word in words:
        is_bracketed = word[0] in "([" and word[-1] in ")]"
        if cells and (is_bracketed or (unit_named(word) and NUMERAL.fullmatch(cells[-1]))):
            cells[-1] += f" {word}"
        else:
            cells.append(word)
    return cells


@lru_cache(maxsize=16384)
def _is_number(cell: str) -> bool:
    return is_printed_number(cell) or bool(NUMERAL.fullmatch(cell.partition(" ")[0].rstrip("x%")) and _has_unit(cell))


def _has_unit(cell: str) -> bool:
    unit = cell.partition(" ")[2]
    return not unit or unit_named(unit) is not None


def _possible_headings(lines: Sequence[str], position: int) -> list[Cells]:
    """Any sentence falls into words, so those must be ruled off, many, or known as headings."""
    *marked, _, words = _splits(lines[position])
    is_ruled = any(line.strip() and RULE.fullmatch(line) for line in lines[position + 1 : position + 2])
    if is_ruled or len(words) >= FEWEST_UNFAMILIAR_HEADINGS or any(map(_is_familiar, words)):
        marked.append(words)
    if "=" in lines[position] and not re.search(f"[{BARS},;\\t]|\\s\\s", lines[position].strip()):
        return []
    below = next((line for line in lines[position + 1 : position + 3] if not RULE.fullmatch(line)), "")
    joined = tuple(with_brackets_closed(marked[COMMAS], len(_splits(below)[COMMAS])))
    found = [cells for cells in dict.fromkeys([*marked, joined]) if _are_headings(cells)]
    found = [
        cells for cells in found if not any(is_data(cells, row) for row in _splits(below) if len(row) == len(cells))
    ]
    # A last column of remarks may be empty.
    return [cells[:-1] for cells in found if cells[-1].lower() in REMARKS and len(cells) > 2] + found


def _is_familiar(word: str) -> bool:
    return hint_of(word) is not Hint.NONE or guess_measure(word).kind is not Kind.UNKNOWN


def _are_headings(cells: Cells) -> bool:
    if not cells or _is_number(cells[0]):
        return False
    return any(cells[1:]) and not any(MEASURED.fullmatch(cell.partition(" ")[0]) for cell in cells)


def _is_pair(cell: str) -> bool:
    """As in a log."""
    return bool(re.search(r"[:=]$|: +\d[\d.]* ?\w*$|=\s*\d+\.\d", cell))


def _under(lines: Sequence[str], position: int, headings: Cells) -> Block | None:
    """The names of the rows may lack a heading."""
    for names in (headings, (*headings, "")[-1:] + headings):
        rows, end = _rows(lines, position + 1, len(names))
        if not rows or (names is not headings and (_is_number(rows[0][0]) or not all(map(_is_number, rows[0][1:])))):
            continue
        numeric = [any(_is_number(row[column]) for row in rows) for column in range(len(names))]
        is_named = any(is_numeric and not _is_number(name) for name, is_numeric in zip(names, numeric, strict=True))
        if is_named and not _is_log(rows):
            return Block(position, end, names, rows)
    return None


def _rows(lines: Sequence[str], start: int, width: int) -> tuple[list[Cells], int]:
    """The rows from here on, across rules and empty lines, and where they end."""
    rows: list[Cells] = []
    end = start
    for position in range(start, len(lines)):
        if RULE.fullmatch(lines[position]):
            continue
        fitting = (cells for cells in _splits(lines[position]) if len(cells) == width)
        # Bars show that a row belongs to the table, whatever its cells say.
        is_boxed = bool(rows) and position == end and lines[position].lstrip()[0] in BARS
        fitting = (cells for cells in fitting if _is_row(cells, rows) or (is_boxed and _has_digits(cells[1:])))
        if (row := next(fitting, None)) is None:
            break
        rows.append(row)
        end = position + 1
    return rows, end


def _has_digits(cells: Cells) -> bool:
    return any(re.match(r"[~<>\u2248]? ?\d", cell) for cell in cells)


def _is_row(cells: Cells, above: Sequence[Cells]) -> bool:
    """It has numbers where the first row has."""
    if not above:
        return any(map(_is_number, cells[1:]))
    below_numbers = [cell for cell, first in zip(cells[1:], above[0][1:], strict=True) if _is_number(first)]
    numbers = sum(map(_is_number, below_numbers))
    gaps = sum(cell.lower() in NOT_MEASURED or cell.isupper() for cell in below_numbers)
    return (
        numbers > 0
        and 2 * (numbers + gaps) > len(below_numbers)
        and (numbers + gaps == len(below_numbers) or numbers > 1)
    )


def _is_log(rows: Sequence[Cells]) -> bool:
    """Words between the numbers that every line repeats, as in `size 100 took 3.1`; or the shell's `real 0m1.2s`."""
    first = rows[0]
    words = [i for i, cell in enumerate(first) if not _is_number(cell) and all(row[i] == cell for row in rows)]
    is_sentence = len(words) >= len(first) / 2 and len(words) > 1 and first[words[-1]].islower()
    return first[0] in ("real", "user") or (is_sentence and (len(rows) == 1 or words[-1] > 1))


def _without_headings(lines: Sequence[str], position: int, previous: Block | None) -> Block | None:
    """Lines with two numbers or more each. After a table of the same width they continue it, beneath a new title."""
    for cells in _splits(lines[position]):
        numbers = [_is_number(cell) for cell in cells]
        continues = previous is not None and numbers == [_is_number(cell) for cell in previous.rows[0]]
        is_sentence = any(numbers) and not all(numbers[numbers.index(True) :]) and " ".join(cells) in lines[position]
        if not continues and (sum(numbers) < 2 or is_sentence):
            continue
        rows, end = _rows(lines, position, len(cells))
        headings = previous.headings if previous and continues else _above_title(lines, position, len(cells))
        if len(rows) > (0 if headings and all(numbers) else 1) and not _is_log(rows):
            return Block(position, end, headings, rows)
    return None


def _above_title(lines: Sequence[str], position: int, width: int) -> Cells:
    """Headings that stand once, above the title of the first group of rows."""
    above = [line for line in lines[max(position - LINES_OF_TITLE, 0) : position] if not RULE.fullmatch(line)]
    found = (cells for line in above[-2:-1] for cells in _splits(line) if len(cells) == width)
    return next((cells for cells in found if _are_headings(cells) and 2 * sum(map(_is_familiar, cells)) > width), ())
