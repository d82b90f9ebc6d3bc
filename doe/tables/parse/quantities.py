"""Numbers as tools print them: `12 ms`, `1,850.0 ns`, `1m3.2s`, `1:03.20`, `12.1 ± 0.3`, `inf`."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from doe.tables.units import Unit, unit_named

NOT_MEASURED = ["", "-", "--", "\u2013", "\u2014", "?", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "<na>"]
NOT_MEASURED += ["<not counted>", "<not supported>"]
FAILURE_MARK = (
    r"(?i)^([-+]?(inf|infinity|∞)|oom|dnf|out of memory|timed?[ _-]?out|>.{1,20}\((timed?[ _-]?out|killed)[a-z, ]*\)|"
    r"> ?\d{1,6} ?(s|sec|min|h)|[a-z ]{0,40}(fail|error|crash|invalid|killed|segfault)[a-z ]{0,40}(:.{0,200})?)$"
)
"""What a script or a tuner writes in place of the result of a run that gave none."""

GROUPED = r"\d{1,3}(?:,\d{3})+\.\d+|\d{1,3}(?:,\d{3}){2,}"
"""Only where the commas cannot mark decimals. `parse.decimals` settles the rest from the whole file."""
NUMBER = rf"[-+]?(?:{GROUPED}|\d+(?:\.\d*)?|\.\d+)(?:[eEdD][-+]?\d+)?"
GAP = "[ \t\u00a0\u202f]"
UNIT = "%|\u00d7|[A-Za-zµμ\u0430-\u044f秒/]+"
SPREAD = rf"\(? ?(?:±|\+/-|\+-) ?[\d.,]+(?:[eE][-+]?\d+)? ?(?:%|(?P<shared_unit>{UNIT}))?\)?"
QUANTITY = rf"^[~≈]?(?P<number>{NUMBER}){GAP}*(?P<unit>{UNIT})?(?:\s*{SPREAD})?(?: +\([^()]*\))?$"
"""A remark in brackets may follow, as in `3.4 s (-24%)`."""
CLOCK_FACE = r"^(?:(?P<days>\d+)(?:-| days?,? ))?(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>[0-5]\d(?:\.\d+)?)$"
SPELT_DURATION = (
    r"^(?:(?P<days>\d+) ?d ?)?(?:(?P<hours>\d+) ?h ?)?(?P<minutes>\d+) ?m(?:in)? ?(?P<seconds>\d+(?:\.\d+)?) ?s(?:ec)?$"
)
DURATION_PARTS = {"days": 86400.0, "hours": 3600.0, "minutes": 60.0, "seconds": 1.0}
LONGEST_NUMBER = 80


@dataclass(frozen=True)
class Quantities:
    """A column's cells as numbers in one unit."""

    values: NDArray[np.float64]
    """NaN for a cell that is empty, failed or stray."""
    stray: NDArray[np.bool_]
    """The cells that are no number, or whose unit does not convert to the others'."""
    failed: NDArray[np.bool_]
    """The cells that hold a mark of failure."""
    unit: Unit | None = None
    """None if the cells name none."""


def is_printed_number(cell: str) -> bool:
    """Whether it is a number with no unit or a known one. `2d` and `4k` are words."""
    if len(cell) > LONGEST_NUMBER:
        return False
    if found := re.match(QUANTITY, cell):
        return not found["unit"] or unit_named(found["unit"]) is not None
    return bool(re.match(CLOCK_FACE, cell) or re.match(SPELT_DURATION, cell))


def of_floats(values: NDArray[np.float64]) -> Quantities:
    infinite = np.isinf(values)
    finite = np.where(infinite, np.nan, values) if infinite.any() else values
    return Quantities(finite, np.zeros(len(values), np.bool_), infinite)


def of_text(cells: pa.Array, heading_unit: Unit | None) -> Quantities:
    """Cells with units are converted to the heading's unit where they can be."""
    try:
        has_gaps = pc.min(pc.binary_length(cells)).as_py() == 0
        return of_floats(_floats(pc.if_else(pc.equal(cells, ""), None, cells) if has_gaps else cells))
    except pa.ArrowInvalid:
        pass
    if cells.null_count or not (found := _in_one_spelling(cells)):
        cells = pc.replace_substring(pc.utf8_trim_whitespace(cells.fill_null("")), "\u2212", "-")
        found = _numbers_and_units(cells)
    values, spellings = found
    values, unit = _in_one_unit(values, spellings, heading_unit)
    failed, stray = np.isinf(values), np.isnan(values)
    words = cells.filter(pa.array(stray))
    is_mark = np.asarray(pc.match_substring_regex(words, FAILURE_MARK), np.bool_)
    is_gap = np.asarray(pc.is_in(pc.utf8_lower(words), pa.array(NOT_MEASURED, cells.type)), np.bool_)
    failed[stray] = is_mark
    stray[stray.copy()] = ~is_mark & ~is_gap
    return Quantities(np.where(failed, np.nan, values), stray, failed, unit)


def _in_one_spelling(cells: pa.Array) -> tuple[NDArray[np.float64], "pd.Series[str]"] | None:
    """The fast way, for plain numbers that all end like the first."""
    found = re.match(QUANTITY, cells[0].as_py()[:LONGEST_NUMBER])
    if not found or not found["unit"] or not pc.all(pc.ends_with(cells, found["unit"])).as_py():
        return None
    try:
        values = _floats(pc.utf8_rtrim(pc.utf8_slice_codeunits(cells, 0, -len(found["unit"])), " "))
    except pa.ArrowInvalid:
        return None
    return values, pd.Series(pd.Categorical.from_codes(np.zeros(len(cells), np.int8), pd.Index([found["unit"]])))


def _numbers_and_units(cells: pa.Array) -> tuple[NDArray[np.float64], "pd.Series[str]"]:
    parts = pc.extract_regex(cells, QUANTITY)
    digits = pc.replace_substring(pc.struct_field(parts, "number"), ",", "")
    values = _floats(pc.replace_substring(pc.ascii_lower(digits), "d", "e"))
    own, shared = pc.struct_field(parts, "unit"), pc.struct_field(parts, "shared_unit")
    spellings = pd.Series(pc.if_else(pc.equal(own, ""), shared, own).to_pandas())
    if not np.isnan(values).any():
        return values, spellings
    for pattern in (CLOCK_FACE, SPELT_DURATION):
        seconds = _seconds(pc.extract_regex(cells, pattern))
        values = np.where(np.isnan(seconds), values, seconds)
        spellings = spellings.where(np.isnan(seconds), "s")
    return values, spellings


def _seconds(parts: pa.Array) -> NDArray[np.float64]:
    total = np.zeros(len(parts))
    for name, length in DURATION_PARTS.items():
        digits = pc.struct_field(parts, name)
        total += length * _floats(pc.if_else(pc.equal(digits, ""), "0", digits))
    return total


def _in_one_unit(
    values: NDArray[np.float64], spellings: "pd.Series[str]", heading_unit: Unit | None
) -> tuple[NDArray[np.float64], Unit | None]:
    """The values in the unit that is returned; NaN for those that do not convert to the most usual one."""
    counts = spellings.value_counts()
    units = {str(spelling): unit for spelling in counts.index if (unit := unit_named(str(spelling)))}
    if not units:
        return np.where(spellings == "", values, np.nan), None
    usual = next(iter(units.values()))
    convertible = {spelling: unit for spelling, unit in units.items() if unit.base == usual.base}
    if heading_unit and heading_unit.base == usual.base:
        target = convertible[""] = heading_unit
    elif counts.index[0] == "":
        return np.where(spellings == "", values, np.nan), None
    elif usual.base == "s" and len(set(convertible.values())) > 1:
        target = unit_named("s") or usual
    else:
        target = min(convertible.values(), key=lambda unit: unit.size)
    converted = np.where(values == 0, 0.0, np.nan)
    for spelling, unit in convertible.items():
        np.multiply(values, unit.size / target.size, out=converted, where=(spellings == spelling).to_numpy())
    return converted, target


def _floats(cells: pa.Array) -> NDArray[np.float64]:
    return np.asarray(pc.cast(cells, pa.float64()), dtype=np.float64)
