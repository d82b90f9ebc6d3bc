"""A table's runs, as the settings that a prediction learns from."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from doe.analysis.linear.arrays import Bools, Floats
from doe.analysis.runs import Runs
from doe.analysis.structure import Scaling, Structure
from doe.errors import InputError
from doe.prediction.models.sum_of_parts import completed_shares
from doe.prediction.queueing import EvenLoad
from doe.prediction.result import QueryRoles
from doe.prediction.settings import MeasuredSettings, combinations, numeric_columns
from doe.prediction.timeouts import TimedOutSettings
from doe.tables.format import RUN_PREFIX, STATUS, Status
from doe.tables.meta import Meta
from doe.tables.parse.columns import label, looks_numeric, parse_numbers
from doe.tables.roles.measures import measured
from doe.tables.roles.scaling import scales_of
from doe.tables.roles.strata import statuses
from doe.tables.table import RawTable, place


def prepared_runs(table: RawTable, roles: QueryRoles) -> Runs:
    """The runs, with the response and every other column of numbers that may be a part of it.

    Their structure has no factors, since a prediction takes any number of sizes as numbers, and not as levels.
    """
    frame = table.frame
    free = [name for name in frame.columns if name not in (roles.response, *roles.inputs)]
    free = [name for name in free if not name.startswith(RUN_PREFIX) and looks_numeric(frame, name)]
    metrics = [name for name in free if not parse_numbers(frame, name)[1].any()]
    columns = {name: measured(table, name) for name in (roles.response, *metrics)}
    status = statuses(frame).to_numpy() if STATUS in frame else np.full(len(frame), Status.OK.value)
    typed = pd.DataFrame({STATUS: status} | {name: column.values for name, column in columns.items()}, frame.index)
    measures = {name: column.measure for name, column in columns.items()}
    return Runs.of(typed, Structure({}, (roles.response,), tuple(metrics), measures, status=STATUS))


def problem_sizes(table: RawTable, inputs: pd.DataFrame) -> list[str]:
    """The inputs that say how large the problem is, unlike a count of threads or a block size."""
    levels = {name: [label(float(value)) for value in np.unique(inputs[name])] for name in numeric_columns(inputs)}
    return [name for name, scaling in scales_of(levels, table.meta or Meta()).items() if scaling is Scaling.SIZE]


def counted_runs(runs: Runs, response: str) -> tuple[Bools, list[str]]:
    """The runs that finished with a positive response or timed out, and a note for each kind that is left out."""
    values = runs.values(response)
    finished = runs.usable(response) & runs.completed
    if (negative := finished & (values < 0)).any():
        raise InputError(
            f"{place(runs.frame, int(negative.argmax()))}: {response} is {values[negative][0]:g}. Predictions are "
            f"ratios, so it cannot be negative. Empty the cell if nothing was measured, or add --where '{response}>0'."
        )
    left_out = {
        f"that failed or have no {response}": ~finished & ~runs.timed_out,
        f"in which {response} is 0, since predictions are ratios": finished & (values == 0),
    }
    notes = [f"Left out {rows.sum():,} of {len(values):,} runs {why}." for why, rows in left_out.items() if rows.any()]
    if not (finished & (values > 0)).any():
        raise InputError(f"no run finished with a positive {response}, so there is nothing to learn from.")
    if runs.timed_out.any():
        use = "as lower bounds" if runs.structure.is_elapsed(response) else f"only as slow runs, with no {response}"
        notes.append(f"Runs that timed out count {use}: {runs.timed_out.sum():,} of {len(values):,}.")
    return (finished & (values > 0)) | runs.timed_out, notes


def observed(
    runs: Runs, rows: Bools, inputs: pd.DataFrame, response: str, parts: Mapping[str, Floats], load: EvenLoad | None
) -> tuple[MeasuredSettings, TimedOutSettings]:
    """The settings of the runs in `rows`, whose `inputs` are given. `parts` has a value for every run."""
    (setting,) = combinations(inputs)
    first = np.unique(setting, return_index=True)[1]
    distinct = inputs.iloc[first].reset_index(drop=True)
    values, stopped = runs.values(response)[rows], runs.timed_out[rows]
    finished = np.where(stopped, np.nan, values)
    logs = pd.Series(np.log(finished * load.factors if load else finished))
    load_variances = load.variances[first] if load else np.zeros(len(first))

    # A run that timed out is worse than all that finished. So the median is known just if most runs finished.
    worst = -np.inf if runs.structure.measure(response).higher_is_better else np.inf
    medians = np.asarray(logs.fillna(worst).groupby(setting).median(), float)
    is_known = np.isfinite(medians)
    repeats = logs.groupby(setting)
    shares = pd.DataFrame({name: part[rows] / finished for name, part in parts.items()}, logs.index)
    known = MeasuredSettings(
        distinct[is_known],
        medians[is_known],
        np.asarray(repeats.var().fillna(0), float)[is_known],
        load_variances[is_known],
        np.asarray(repeats.count(), np.intp)[is_known],
        completed_shares(shares.groupby(setting).mean()[is_known]),
    )

    is_bound = stopped & runs.usable(response)[rows] & (values > 0) & ~is_known[setting]
    bounds = np.asarray(pd.Series(np.where(is_bound, values, np.nan)).groupby(setting).min(), float)
    counts = np.bincount(setting[stopped], minlength=len(distinct))
    return known, TimedOutSettings(distinct[counts > 0], bounds[counts > 0], counts[counts > 0])
