"""A program's own JSON, as a table whose roles are yet to be inferred."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from doe.measure import TIMES, Kind
from doe.tables.importers.tool_file import ToolFile
from doe.tables.parse.columns import label
from doe.tables.roles.guess import guess_measure
from doe.tables.roles.hints import Hint, hint_of
from doe.tables.table import RawTable, check_size, located

TOOL = "a JSON encoder"
NAME = "name"
REPEATS = ("samples", "runs", "values", "data", "raw", "results", "trials", "measurements")
"""Lists of numbers under these names are repeats, as those under the name of a time are."""
SUMMARIES = ("overall", "summary", "total")
SAMPLE_RECORDS = 20
MOST_DEPTH = 6
CONTAINERS = (dict, list)

Row = dict[str, Any]


def recognises(file: ToolFile) -> bool:
    if file.document is None:
        return bool(file.first_record)
    is_list = isinstance(file.document, list) and any(isinstance(item, dict) for item in file.document[:1])
    return is_list or len(_rows(file.document)) > 1


def read(file: ToolFile) -> RawTable:
    if file.document is None:
        return table_of_rows((row for record in file.records() for row in _rows(record, depth=1)), file.path)
    passed_over: list[str] = []
    table = table_of_rows(_rows(file.document, passed_over=passed_over), file.path)
    names = ", ".join(dict.fromkeys(passed_over))
    return replace(table, notes=(f"{file.path}: results of another shape were left out: {names}.",) if names else ())


def table_of_rows(rows: Iterable[Mapping[str, object]], path: Path) -> RawTable:
    """Rows that each name their cells."""
    columns: dict[str, list[str]] = {}
    count = 0
    for row in rows:
        for name, value in row.items():
            if name not in columns:
                check_size(path, count, len(columns) + 1)
                columns[name] = []
            cells = columns[name]
            if len(cells) < count:
                cells.extend([""] * (count - len(cells)))
            cells.append(label(value).strip())
        count += 1
    check_size(path, count, len(columns))
    padded = {name: cells + [""] * (count - len(cells)) for name, cells in columns.items()}
    return RawTable(located(pd.DataFrame(padded, dtype="str"), str(path)))


def _rows(node: Any, key: str = "", depth: int = 0, passed_over: list[str] | None = None) -> list[Row]:
    """The runs in any part of a document. An object's own values hold for each run of the collection within it."""
    if depth > MOST_DEPTH or not isinstance(node, CONTAINERS):
        return []
    if isinstance(node, list):
        return _of_list(node, key, depth)
    if set(map(type, node.values())).isdisjoint(CONTAINERS):
        return _of_sweep(node, key) or [node]
    own = {name: value for name, value in node.items() if not isinstance(value, CONTAINERS)}
    if columns := _as_columns(node):
        return [own | row for row in columns]
    parts = {name: _rows(value, name, depth + 1, passed_over) for name, value in node.items() if name not in own}
    if levels := _levels(parts):
        heading = _heading(key, {*own, *parts[levels[0]][0]})
        collections = {"": [{heading: level, **row} for level in levels for row in parts.pop(level)]}
    else:
        collections = {}
    for name, rows in parts.items():
        if len(rows) == 1 and isinstance(node[name], dict):
            own |= {f"{name}_{inner}": value for inner, value in rows[0].items()}
        elif rows:
            collections[name] = rows
    if not collections:
        return [own]
    main = max(collections, key=lambda name: (_is_timed(collections[name][0]), len(collections[name])))
    if _is_timed(own) and depth and not _is_timed(collections[main][0]) and main not in REPEATS:
        return [own]
    if passed_over is not None:
        passed_over += [name for name, rows in collections.items() if name not in (main, "") and _is_timed(rows[0])]
    # Beside its runs, a time of the whole is a summary.
    settings = {name: value for name, value in own.items() if depth and not _is_timed({name: value})}
    return [settings | row for row in collections[main]]


def _of_list(items: list[Any], key: str, depth: int) -> list[Row]:
    if items and all(map(_is_number, items)):
        if guess_measure(key).kind in (*TIMES, Kind.SPEED):
            return [{key: item} for item in items]
        is_measured = key in REPEATS or (hint_of(key) is Hint.NONE and _has_fractions(items))
        return [{"value": item} for item in items] if is_measured else []
    rows = [row for item in items if isinstance(item, dict) for row in _rows(item, "", depth + 1)]
    if rows and _is_timed(rows[0]):
        return [row for row in rows if not row.keys().isdisjoint(rows[0])]
    return rows


def _of_sweep(values: Row, key: str) -> list[Row]:
    """`{"100": 0.2, "200": 0.9}`."""
    if len(values) < 2 or not all(map(str.isdigit, values)) or not all(map(_is_number, values.values())):
        return []
    heading = key if guess_measure(key).kind in (*TIMES, Kind.SPEED) else "value"
    return [{"key": name, heading: value} for name, value in values.items()]


def _as_columns(node: Row) -> list[Row]:
    """Lists of one length, as columns."""
    inner = [value for value in node.values() if isinstance(value, dict)]
    items = [*node.items(), *(inner[0].items() if len(inner) == 1 else ())]
    lists = {name: value for name, value in items if isinstance(value, list) and len(value) > 1}
    are_flat = not any(isinstance(value[0], dict | list) for value in lists.values())
    if len(lists) < 2 or len({len(value) for value in lists.values()}) > 1 or not are_flat:
        return []
    has_results = any(_has_fractions(value) or _is_timed({name: value[0]}) for name, value in lists.items())
    are_repeats = all(_has_fractions(value) and not _is_timed({name: 1}) for name, value in lists.items())
    if are_repeats or not has_results:
        return []
    return [dict(zip(lists, cells, strict=True)) for cells in zip(*lists.values(), strict=True)]


def _levels(parts: Mapping[str, list[Row]]) -> list[str]:
    """The keys under which the same things were measured. `{"time": {"mean": 2}, "rss": {"mean": 5}}` has none."""
    named = {name: rows[0].keys() for name, rows in parts.items() if rows and rows[0] and name not in SUMMARIES}
    shapes = sorted(list(named.values())[:SAMPLE_RECORDS], key=lambda keys: not _is_timed(dict.fromkeys(keys, 1)))
    for shape in shapes:
        alike = [name for name, keys in named.items() if 2 * len(keys & shape) > max(len(keys), len(shape))]
        are_measures = any(guess_measure(name).kind in (*TIMES, Kind.SPEED, Kind.MEMORY) for name in alike)
        if len(alike) > 1 and (not are_measures or _is_timed(dict.fromkeys(shape, 1))):
            return alike
    return []


def _heading(key: str, taken: set[str]) -> str:
    """For an object's keys: its own name if that is of a setting, as `threads` is."""
    names = [key] if key and hint_of(key) is Hint.SETTING else []
    names += [NAME, *(f"group {number}" if number > 1 else "group" for number in range(1, len(taken) + 2))]
    return next(name for name in names if name not in taken)


def _is_timed(row: Row) -> bool:
    measured = (name for name, value in row.items() if _is_number(value) and hint_of(name) is not Hint.REMARK)
    return any(guess_measure(name).kind in (*TIMES, Kind.SPEED) for name in measured)


def _has_fractions(items: list[Any]) -> bool:
    return any(isinstance(item, float) and not item.is_integer() for item in items[:SAMPLE_RECORDS])


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
