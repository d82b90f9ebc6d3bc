"""Numbers with decimal commas or grouped digits, respelled as Python reads them."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from doe.tables.parse.quantities import UNIT

SAMPLE_ROWS = 200
GAPS = "[ '\u00a0\u202f\u2019]"
AFTER_NUMBER = rf"( ?({UNIT}))?( ?\(?(±|\+/-|\+-).*| \(.*\))?"
"""A unit, and a spread."""


def _spelling(point: str, group: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(([{group}]|{GAPS})\d{{3}})+"
    return rf"^[-+~]?(({whole})([{point}]\d+)?|[{point}]\d+)([eE][-+]?\d+)?{AFTER_NUMBER}$"


WITH_POINT = _spelling(".", ",")
WITH_COMMA = _spelling(",", ".")


def with_decimal_points(columns: Mapping[str, pa.ChunkedArray], delimiter: str) -> dict[str, pa.ChunkedArray]:
    """A file has one convention. Where nothing shows which, `1,234` stays as it is, and is refused if it is needed."""
    odd = {name: cells for name, cells in columns.items() if _may_be_respelled(cells, delimiter)}
    if not odd:
        return dict(columns)
    readings = [(_count(cells, WITH_POINT), _count(cells, WITH_COMMA)) for cells in map(_head, columns.values())]
    points, commas = sum(a > b for a, b in readings), sum(b > a for a, b in readings)
    if points == commas and delimiter != ";":
        if points or not any(map(_groups_thousands, odd.values())):
            return dict(columns)
        points = 1
    spelling, group = (WITH_POINT, ",") if points > commas or (points == commas > 0) else (WITH_COMMA, ".")
    return {name: _respelled(cells, spelling, group) if name in odd else cells for name, cells in columns.items()}


def _groups_thousands(cells: pa.ChunkedArray) -> bool:
    """Whoever printed three decimals in `3,182` would have printed them after `321` too. `12 050` is no two numbers."""
    return _count(_head(cells), rf"^([1-9]\d\d{AFTER_NUMBER}|[1-9][\d ]*{GAPS}0\d\d)$") > 0


def _may_be_respelled(cells: pa.ChunkedArray, delimiter: str) -> bool:
    marks = b",.' \xc2\xe2" if delimiter == ";" else b",' \xc2\xe2"
    data = b"".join(chunk.buffers()[2] or b"" for chunk in cells.chunks)
    if not any(mark in data for mark in marks) or not _is_numeric(cells):
        return False
    # A space before a unit is no reason to copy the column.
    signs = "[,.]" if delimiter == ";" else ","
    return bool(pc.any(pc.match_substring_regex(cells, rf"{signs}|\d{GAPS}\d")).as_py())


def _is_numeric(cells: pa.ChunkedArray) -> bool:
    head = _head(cells)
    return 2 * max(_count(head, WITH_POINT), _count(head, WITH_COMMA)) > len(head)


def _head(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return cells.filter(pc.not_equal(cells, ""))[:SAMPLE_ROWS]


def _count(cells: pa.ChunkedArray, spelling: str) -> int:
    return int(pc.sum(pc.match_substring_regex(cells, spelling)).as_py() or 0)


def _respelled(cells: pa.ChunkedArray, spelling: str, group: str) -> pa.ChunkedArray:
    ungrouped = pc.replace_substring_regex(cells, rf"(\d)(?:[{group}]|{GAPS})(\d)", r"\1\2")
    plain = pc.replace_substring(ungrouped, ",", ".")
    return pc.if_else(pc.match_substring_regex(cells, spelling), plain, cells)
