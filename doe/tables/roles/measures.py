"""What a table's columns are: as the meta file or the importer declared, else as their names and cells suggest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from doe.collectors.counters.ratios import ratios_of
from doe.measure import TIMES, Kind, Measure
from doe.tables.format import DESIGN, QUEUED_TIME
from doe.tables.meta import Meta
from doe.tables.parse.columns import checked_quantities
from doe.tables.roles.assign import Roles
from doe.tables.roles.guess import guess_measure
from doe.tables.table import RawTable
from doe.tables.units import Unit

SENTINEL = -1
SAMPLE_CELLS = 50
FIXED_POINT = re.compile(r"-?\d+(?:\.(\d+))?(?: ?([^\d\s]+))?")


@dataclass(frozen=True)
class MeasuredColumn:
    values: NDArray[np.float64]
    """In the measure's unit; NaN where nothing was measured or the run failed."""
    failed: NDArray[np.bool_]
    """The cells that hold a mark such as `inf` or `RuntimeFailedConfig`."""
    measure: Measure
    has_sentinel: bool = False
    """Some cells held -1, which programs print for a time or a speed that they did not measure."""


def measured(table: RawTable, name: str, roles: Roles | None = None) -> MeasuredColumn:
    """A column's numbers and what they are. `roles` adds the directions that the user gave."""
    meta = table.meta or Meta()
    cells = checked_quantities(table.frame, name)
    measure = meta.measures.get(name) or _guessed(table, name, cells.unit)
    if cells.unit and cells.unit.name != measure.unit:
        measure = _guessed(table, name, cells.unit)
    if name in meta.parts and not measure.parts:
        measure = replace(measure, parts=tuple(meta.parts[name]))
    if name in (roles.maximize if roles else meta.roles.get("maximize", [])):
        measure = replace(measure, higher_is_better=True)
    if roles and name in roles.minimize:
        measure = replace(measure, higher_is_better=False)
    is_never_negative = measure.kind in (*TIMES, Kind.SPEED) and not measure.parts
    if is_never_negative and set(cells.values[cells.values < 0]) == {SENTINEL}:
        return MeasuredColumn(np.where(cells.values < 0, np.nan, cells.values), cells.failed, measure, True)
    return MeasuredColumn(cells.values, cells.failed, measure)


def _guessed(table: RawTable, name: str, unit: Unit | None) -> Measure:
    measure = guess_measure(name, unit)
    region, _, last = name.rpartition(".")
    if last == QUEUED_TIME and DESIGN in table.frame:
        measure = replace(measure, kind=Kind.QUEUED, region=region)
    if measure.kind in (Kind.RATIO, Kind.SPEED):
        return replace(measure, parts=_ratio_parts(name, measure.region, list(table.frame.columns)))
    if measure.kind in TIMES:
        return replace(measure, resolution=_written_step(table, name, unit))
    return measure


def _ratio_parts(name: str, region: str, columns: Sequence[str]) -> tuple[str, ...]:
    """The counts behind a ratio that the collectors add, such as `ipc`."""
    prefix = f"{region}." if region else ""
    ratios = ratios_of([column.removeprefix(prefix) for column in columns if column.startswith(prefix)])
    return tuple(prefix + part for part in ratios.get(name.removeprefix(prefix), ()))


def _written_step(table: RawTable, name: str, unit: Unit | None) -> float | None:
    """0.01 where the cells are written like `0.02` throughout. Padding, as in `0.020000`, shows no step."""
    cells = [cell for cell in table.frame[name].array[:SAMPLE_CELLS] if isinstance(cell, str) and cell]
    matches = [found for cell in cells if (found := FIXED_POINT.fullmatch(cell))]
    if not matches or len(matches) < len(cells) or {found[2] for found in matches} != {unit.name if unit else None}:
        return None
    decimals = [found[1] or "" for found in matches]
    if len({len(digits) for digits in decimals}) > 1 or all(digits[-1:] in ("", "0") for digits in decimals):
        return None
    return 10.0 ** -len(decimals[0])
