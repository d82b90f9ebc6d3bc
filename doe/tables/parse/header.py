"""Finding a table's headings beneath titles, comments and empty rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from doe.errors import InputError
from doe.tables.parse.quantities import NOT_MEASURED

HEAD_ROWS = 200
NUMERAL = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
MEASURED = re.compile(r"[-+]?\d*[.,]\d+(e[-+]?\d+)?", re.IGNORECASE)

Row = Sequence[str]


class NoHeadingsError(InputError):
    """A table without its first line, or the output of a tool that is not known."""


def find_header(rows: Sequence[Row]) -> int:
    """The position of the headings: the first row of words that is as wide as the table."""
    extents = Counter(extent(row) for row in rows if extent(row) and not is_comment(row))
    width = max(extents, key=lambda size: (extents[size] * size, size), default=0)
    # One heading may be missing: pandas and R leave that of their row labels empty.
    wide = [i for i, row in enumerate(rows) if extent(row) >= width and filled(row) >= max(width - 1, min(width, 2))]
    if not wide:
        return next((i for i, row in enumerate(rows) if filled(row) > 1), 0)
    if has_numeral(rows[wide[0]]) and (narrower := _narrower_headings(rows, wide[0], extents)) is not None:
        return narrower
    for this, following in pairwise(wide):
        is_title = following > this + 1 or is_comment(rows[this]) or filled(rows[following]) > filled(rows[this])
        if not (is_title and _may_be_headings(rows[following], [row for row in rows[this:] if row != rows[following]])):
            return this
    return wide[-1]


def _narrower_headings(rows: Sequence[Row], first_wide: int, extents: Counter[int]) -> int | None:
    """Headings that fit some of the rows, where others have too many cells."""
    for position, row in enumerate(rows[:first_wide]):
        if filled(row) > 2 and extents[extent(row)] > 2 and not has_numeral(row):
            return position
    return None


def _may_be_headings(row: Row, others: Sequence[Row]) -> bool:
    """Words that stand nowhere else in their columns, above some numbers."""
    recurs = any(cell and cell == another for other in others for cell, another in zip(row, other, strict=False))
    has_gap = any(cell and cell.lower() in NOT_MEASURED for cell in row)
    return not (has_numeral(row) or recurs or has_gap) and any(map(has_numeral, others[1:]))


def are_named_values(rows: Sequence[Row]) -> bool:
    """Whether every row is like `quick,1.5`, which is the one table that is clear without headings."""
    used = [row for row in rows if extent(row)]
    are_pairs = all(extent(row) == 2 and not has_numeral(row[:1]) and has_numeral(row[1:]) for row in used)
    return are_pairs and len(used) > 1 and bool(MEASURED.fullmatch(used[0][1].strip()))


def with_brackets_closed(row: Row, width: int) -> Row:
    """Headings such as `T(n, p)`, which a comma cut in two, if they then fit the rows' width."""
    joined: list[str] = []
    for cell in row:
        if joined and joined[-1].count("(") > joined[-1].count(")"):
            joined[-1] += f", {cell}"
        else:
            joined.append(cell)
    return joined if len(joined) == width else row


def is_data(row: Row, below: Row) -> bool:
    """Whether a row with whole numbers in it is a run like the next. Sizes that head columns come in order."""
    numbers = [float(cell) for cell in row if cell.strip().isdecimal()]
    is_like_below = all(has_numeral([cell]) == has_numeral([other]) for cell, other in zip(row, below, strict=False))
    recurs = any(cell.strip() and cell == other for cell, other in zip(row, below, strict=False))
    is_ordered = len(numbers) > 1 and numbers in (sorted(set(numbers)), sorted(set(numbers), reverse=True))
    return bool(numbers) and is_like_below and (recurs or not is_ordered or has_numeral(row[:1]))


def headings(row: Row, where: str, below: Row = ()) -> list[str]:
    """The names in a header row. A column without one has ""."""
    names = [" ".join(cell.split()) for cell in row]
    names[0] = names[0].removeprefix("# ")
    if any(map(MEASURED.fullmatch, names)) or all(map(NUMERAL.fullmatch, names)) or (below and is_data(row, below)):
        raise NoHeadingsError(
            f"{where}: it starts with measurements. If it is a table, add a line that names each column."
        )
    refuse_repeats(names, where)
    return names


def numbered_headings(width: int) -> list[str]:
    return [f"column {position + 1}" for position in range(width)]


def is_numbered_heading(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+", name))


def refuse_repeats(names: Sequence[str], where: str) -> None:
    for name, count in Counter(names).items():
        if name and count > 1:
            raise InputError(f"{where}: the heading {name!r} stands {count} times. Give each column its own name.")


def extent(row: Row) -> int:
    return next((position for position in range(len(row), 0, -1) if row[position - 1].strip()), 0)


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith("#")


def has_numeral(row: Row) -> bool:
    return any(NUMERAL.fullmatch(cell.strip()) for cell in row)
