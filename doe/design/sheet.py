"""The run sheet: a schedule as a table, to fill in by other means or to give to `doe run --sheet`."""

from itertools import repeat
from pathlib import Path

import pandas as pd

from doe.analysis.structure import INACTIVE
from doe.design.schedule import Schedule, ScheduledRun
from doe.errors import InputError, suggest
from doe.plan.model import Plan
from doe.plan.space import Setting
from doe.tables.format import BLOCK, DESIGN, ORDER, PLOT, SUBPLOT
from doe.tables.meta import Meta, read_meta, write_meta
from doe.tables.parse.columns import find_column, labels, numbers
from doe.tables.read import read_table
from doe.tables.roles.levels import respelled
from doe.tables.table import place
from doe.tables.write import write_table

PLACES = (ORDER, BLOCK, PLOT, SUBPLOT)


def sheet_of(schedule: Schedule) -> pd.DataFrame:
    """Places are whole numbers, and levels are text."""
    places = zip(*(run.numbers for run in schedule.runs), strict=True)
    settings = [run.setting for run in schedule.runs]
    columns = {name: cells for name, cells in zip(PLACES, places, strict=True) if cells[0] is not None}
    levels = {name: [setting[name] for setting in settings] for name in settings[0]}
    return pd.DataFrame({**columns, DESIGN: schedule.design, **levels})


def write_sheet(sheet: pd.DataFrame, path: Path, meta: Meta) -> None:
    """Replaces an earlier sheet only if nothing has been filled in. The meta file keeps the levels' order."""
    old = read_meta(path)
    if old and not old.is_run_sheet:
        raise InputError(f"{path} would share the meta file of an experiment that has results. Choose another name.")
    known = {*PLACES, DESIGN, *meta.roles["factors"], *(old.roles.get("factors", ()) if old else ())}
    write_table(sheet, path, text_columns=[DESIGN, *meta.levels], replace=_is_blank_sheet(path, known))
    if path.is_file() and not path.is_symlink():
        write_meta(path, meta)


def _is_blank_sheet(path: Path, known: set[str]) -> bool:
    try:
        return path.is_file() and {ORDER, DESIGN} <= set(read_table(path).columns) <= known
    except InputError:
        return False


def read_sheet(plan: Plan, path: Path) -> Schedule:
    """The runs of a table that has a column for each factor, in `run_order` or else as they stand."""
    frame = read_table(path)
    if frame.empty:
        raise InputError(f"{path} lists no runs.")
    orders = _whole_numbers(frame, ORDER) or list(range(1, len(frame) + 1))
    if (repeated := pd.Series(orders).duplicated()).any():
        raise InputError(f"{place(frame, int(repeated.argmax()))}: an earlier row has this {ORDER}. Renumber it.")
    blocks = _whole_numbers(frame, BLOCK) or [1] * len(frame)
    plots, subplots = (_whole_numbers(frame, name) or repeat(None) for name in (PLOT, SUBPLOT))
    runs = map(ScheduledRun, orders, blocks, plots, subplots, _settings(plan, frame, path))
    return Schedule(plan.design.type, plan.seed or 0, sorted(runs, key=lambda run: run.order))


def _whole_numbers(frame: pd.DataFrame, column: str) -> list[int]:
    values = numbers(frame, column).tolist() if column in frame else []
    for position, value in enumerate(values):
        if not (value >= 1 and value.is_integer()):
            raise InputError(f"{place(frame, position)}: {column} must be a whole number from 1.")
    return [int(value) for value in values]


def _settings(plan: Plan, frame: pd.DataFrame, path: Path) -> list[Setting]:
    columns = []
    for name, factor in plan.factors.items():
        cells = labels(frame, find_column(frame, name, str(path)))
        cells = cells.replace(respelled(cells, factor.labels, by_hand=False) | {"": INACTIVE if factor.only_if else ""})
        if (unknown := ~cells.isin([*factor.labels, INACTIVE])).any():
            where, label = place(frame, int(unknown.argmax())), cells[unknown].iloc[0]
            raise InputError(f"{where}: the plan's {name} has no level {label!r}. {suggest(label, factor.labels)}")
        columns.append(cells.tolist())
    settings = []
    for position, row in enumerate(zip(*columns, strict=True)):
        typed = dict(zip(plan.factors, row, strict=True))
        settings.append(setting := plan.space.reduce(typed))
        if lacking := [name for name in typed if typed[name] == INACTIVE != setting[name]]:
            raise InputError(f"{place(frame, position)}: {lacking[0]} is active in this run, so it needs a level.")
        if not plan.space.allows(setting):
            raise InputError(f"{place(frame, position)}: the plan's constraints forbid this setting.")
    return settings
