"""A column of units, such as `unit` or `time_unit`, applied to the numbers that it describes."""

import re
from dataclasses import replace

import pandas as pd

from doe.tables.parse.columns import labels, looks_numeric, match_name
from doe.tables.roles.guess import guess_measure
from doe.tables.roles.words import words_of
from doe.tables.table import RawTable
from doe.tables.units import unit_named

UNIT_HEADING = re.compile(r"(?:(.+)_)?units?|units?_(?:of_)?(.+)")
VALUE_HEADING = re.compile(
    r"(.*_)?(value|result|score|measurement|mean|avg|average|median|min|max|std|stddev|stdev|error)(_.*)?"
)
MOST_UNITS = 100


def with_units_in_cells(table: RawTable, value_column: str | None = None) -> RawTable:
    """The table with `900` and `us` as `900 us`. `value_column` is that of a long table."""
    frame, unit_columns = table.frame, []
    for name in table.frame.columns:
        if not (heading := UNIT_HEADING.fullmatch(words_of(name))):
            continue
        cells = labels(frame, name)
        known = [spelling for spelling in cells.unique()[:MOST_UNITS] if unit_named(spelling)]
        if not known:
            continue
        unit_columns.append(name)
        # A count has no unit, and a long table says so in many ways.
        suffixes = (" " + cells).where(cells.isin(known), "")
        named = match_name(value_column, frame.columns) if value_column else None
        for column in [named] if named else _described(frame, name, heading[1] or heading[2]):
            numbers = labels(frame, column)
            frame = frame.assign(**{column: numbers.mask(numbers.str.contains(r"\d\.?$"), numbers + suffixes)})
    return replace(table, frame=frame, unit_columns=tuple(unit_columns))


def _described(frame: pd.DataFrame, unit_column: str, subject: str | None) -> list[str]:
    """The columns that share its name, else those named like a measurement, else its nearest neighbour."""
    names = list(frame.columns)
    numeric = [name for name in names if looks_numeric(frame, name) and not guess_measure(name).unit]
    if subject and (alike := [name for name in numeric if f"_{subject}_" in f"_{words_of(name)}_"]):
        return alike
    kinds = {unit.kind for spelling in labels(frame, unit_column).unique() if (unit := unit_named(spelling))}
    if values := [name for name in numeric if VALUE_HEADING.fullmatch(words_of(name))]:
        return values
    if values := [name for name in numeric if guess_measure(name).kind in kinds]:
        return values
    return sorted(numeric, key=lambda name: abs(names.index(name) - names.index(unit_column)))[:1]
