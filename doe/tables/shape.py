"""Files to one table with a row for each run that the user asked for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from doe.errors import InputError
from doe.tables.filters import filtered
from doe.tables.format import DESIGN, WALL_TIME
from doe.tables.join import names_of, read_all
from doe.tables.options import TableOptions
from doe.tables.parse.columns import match_name
from doe.tables.parse.pivot import pivoted
from doe.tables.parse.unit_columns import with_units_in_cells
from doe.tables.read import Source
from doe.tables.roles.layouts import (
    with_metrics_as_columns,
    with_serial_as_one_worker,
    with_speeds_in_full,
    with_speedup_named,
    without_amounts_in_names,
    without_comparing_row,
    without_summary_rows,
)
from doe.tables.roles.outcomes import with_status_column
from doe.tables.roles.reshape import long_columns, with_variants_as_levels
from doe.tables.roles.weak_scaling import with_weak_scaling_as_cases
from doe.tables.table import RawTable


def shaped(sources: Sequence[Source], options: TableOptions) -> tuple[RawTable, int]:
    """The tables joined, reshaped and filtered, and the number of runs before the filters."""
    table = read_all(sources, options.name_pattern)
    if table.frame.empty:
        raise InputError(f"{', '.join(names_of(sources))} has headings but no runs. Measure some first.")
    if options.pivot:
        table = _pivoted(table, options.pivot)
    elif not table.meta and DESIGN not in table.frame:
        table = _of_own_layout(table, options)
    frame = filtered(table.frame, options.where)
    if dropped := len(table.frame) - len(frame):
        note = f"--where {' and '.join(options.where)} left out {dropped:,} of {len(table.frame):,} rows."
        table = replace(table, notes=(*table.notes, note))
    return replace(table, frame=frame), len(table.frame)


def _pivoted(table: RawTable, pivot: Sequence[str]) -> RawTable:
    table = with_units_in_cells(table, value_column=pivot[-1])
    frame, names, notes = pivoted(table.frame, pivot)
    return replace(table, frame=frame, notes=(*table.notes, *notes), measured=tuple(names))


def _of_own_layout(table: RawTable, options: TableOptions) -> RawTable:
    """A table that nothing describes. No column that an option names is reshaped away."""
    named = _named_columns(options)
    upright = without_summary_rows(with_status_column(table, named))
    table = with_metrics_as_columns(upright, named)
    is_turned = table is not upright
    long = long_columns(table.frame)
    if long and not {name.casefold() for name in long} & {name.casefold() for name in named}:
        with suppress(InputError):  # Rows that do not pair up into runs are read as they stand.
            wide = _pivoted(table, long)
            note = f"Each {long[0]} was made a column, as with --pivot {','.join(long)}."
            return replace(wide, notes=(*wide.notes, note))
    table = with_speeds_in_full(with_units_in_cells(without_comparing_row(table)))
    table = without_amounts_in_names(table, named)
    has_response = any(match_name(name, table.frame.columns) for name in options.response or ())
    if not (WALL_TIME in table.frame or table.unit_columns or is_turned or has_response):
        table = with_speedup_named(with_variants_as_levels(table, named), named)
    return with_weak_scaling_as_cases(with_serial_as_one_worker(table), named, options.response or ())


def _named_columns(options: TableOptions) -> list[str]:
    named = [re.split(r"[!<>=]", condition)[0].strip() for condition in options.where]
    for names in (options.factors, options.response, options.metrics, options.maximize, options.minimize, options.by):
        named += names or ()
    named += [name for plot in options.plots for name in plot]
    return named + [name for name in (options.block, options.baseline_factor) if name]
