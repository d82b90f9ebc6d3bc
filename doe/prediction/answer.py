"""A table and a query to a `Prediction`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from doe.analysis.linear.arrays import Bools, Floats, Ints
from doe.analysis.parts import parts_of
from doe.analysis.runs import Runs
from doe.errors import InputError
from doe.measure import Measure
from doe.prediction.forecast import UPPER_END, forecast, quantile
from doe.prediction.functions import ProfileSource, with_functions
from doe.prediction.inputs import query_roles, typed_inputs
from doe.prediction.models.sum_of_parts import LEAST_SHARE
from doe.prediction.observed import counted_runs, observed, prepared_runs, problem_sizes
from doe.prediction.query import check_count
from doe.prediction.queueing import even_load, mixed_wait_note
from doe.prediction.result import BEST, FIGURES, LARGEST_PART, OUTSIDE, TIME_LIMIT, Prediction, QueryRoles
from doe.prediction.settings import MeasuredSettings, combinations
from doe.prediction.timeouts import TimedOutSettings, bounded
from doe.tables.parse.columns import find_column, labels, match_name
from doe.tables.table import RawTable

TIME_LIMIT_PROBABILITY = 0.99


@dataclass(frozen=True, kw_only=True)
class PredictionOptions:
    """Columns as the user named them. A role that is None comes from the meta file, or else is inferred."""

    response: str | None = None
    factors: Sequence[str] | None = None
    by: Sequence[str] = ()
    features: Sequence[str] = ()
    best: Sequence[str] = ()
    maximize: Sequence[str] = ()
    time_limit: bool = False


def answer(table: RawTable, query: pd.DataFrame, options: PredictionOptions, profile: ProfileSource) -> Prediction:
    chosen = [find_column(table.frame, name, "--best") for name in options.best]
    open_choices = [name for name in chosen if not match_name(name, query.columns)]
    headings = [*query.columns, *open_choices]
    roles, role_notes = query_roles(table, headings, options.response, options.factors, options.by, options.features)
    runs = prepared_runs(table, roles)
    measure = runs.structure.measure(roles.response)
    _check(query, roles, measure, chosen, options.time_limit)
    counted, run_notes = counted_runs(runs, roles.response)
    finished = table.frame[counted & runs.completed]
    left_open = [name for name in (*roles.by, *roles.factors) if not match_name(name, headings)]
    planned = table.meta.levels if table.meta else {}
    query, _ = _for_each_level(query, finished, left_open, planned)
    query, origins = _for_each_level(query, finished, open_choices, planned)
    inputs, asked, stand_ins = typed_inputs(table.frame[counted], query, roles)
    known, timed_out, learning_notes = _learnt(table, runs, counted, inputs, asked, roles, profile)

    found = forecast(known, asked, roles, measure)
    spreads = bounded(found.rows, asked, known, timed_out, roles, measure)
    rows = query.reset_index(drop=True).assign(
        **_figures(spreads), baseline=spreads["baseline"], outside=spreads[OUTSIDE]
    )
    notes = [*table.notes, *role_notes, *run_notes, *learning_notes, *stand_ins]
    if options.time_limit and not measure.seconds:
        notes.append(f"{roles.response} names no unit, so the time limit takes it to be in seconds.")
    if options.time_limit:
        rows[TIME_LIMIT] = list(map(_clock, quantile(spreads, TIME_LIMIT_PROBABILITY) * (measure.seconds or 1)))
    if chosen:
        higher = measure.higher_is_better or match_name(roles.response, options.maximize) is not None
        same_input = [name for name in (*roles.by, *roles.factors) if name not in chosen]
        rivals = origins if open_choices else combinations(asked[same_input])[0]
        wins = rows.predicted.groupby(rivals).rank(method="first", ascending=not higher) == 1
        rows = rows[wins] if open_choices else rows.assign(**{BEST: wins})
    parts = _parts(found.parts, spreads.loc[rows.index])
    # A function of one curve need not be a part of another, and a setting without samples has none.
    if known.samples is not None and not parts.empty:
        parts = parts[parts.measured_share > LEAST_SHARE].reset_index(drop=True)
    rows = rows.reset_index(drop=True)
    if not parts.empty and LARGEST_PART not in rows:
        rows[LARGEST_PART] = parts.groupby("row").part.first().reindex(rows.index, fill_value="")

    bounds = timed_out.inputs.assign(**{roles.response: timed_out.bounds}).dropna()
    return Prediction(
        rows,
        roles,
        found.fits,
        known.inputs.assign(**{roles.response: np.exp(known.logs)}).reset_index(drop=True),
        found.tested,
        tuple(notes),
        measure,
        parts,
        bounds.reset_index(drop=True),
    )


def _learnt(
    table: RawTable,
    runs: Runs,
    counted: Bools,
    inputs: pd.DataFrame,
    asked: pd.DataFrame,
    roles: QueryRoles,
    profile: ProfileSource,
) -> tuple[MeasuredSettings, TimedOutSettings, list[str]]:
    """The settings that finished, with their parts; those that timed out; and notes."""
    parts = parts_of(runs, roles.response)
    # Nothing says in which region a run waited.
    load = None if parts else even_load(runs, counted, inputs, roles.response, problem_sizes(table, inputs))
    known, timed_out = observed(runs, counted, inputs, roles.response, parts, load)
    notes: list[str] = []
    if known.part_shares.columns.empty and not roles.features:
        known, notes = with_functions(known, asked, runs, counted, inputs, profile)
    if load:
        notes.append(load.note)
    if note := mixed_wait_note(runs, counted, roles.response):
        notes.append(note)
    return known, timed_out, notes


def _check(query: pd.DataFrame, roles: QueryRoles, measure: Measure, chosen: list[str], time_limit: bool) -> None:
    if query.empty:
        raise InputError("the query has headings but no rows. Add a row for each prediction that you want.")
    added = [*FIGURES, OUTSIDE]
    if chosen:
        added.append(BEST)
    if time_limit:
        added.append(TIME_LIMIT)
    if taken := [name for name in added if name in query]:
        raise InputError(f"the query has a column {taken[0]!r}, which the prediction would overwrite. Rename it.")
    if strangers := [name for name in chosen if name not in (*roles.factors, *roles.by)]:
        raise InputError(f"--best {strangers[0]}: only a factor can be chosen. Add it to --factors.")
    if time_limit and not measure.is_wall_time:
        raise InputError(f"--time-limit needs a wall time as the response, and {roles.response!r} is not known as one.")


def _for_each_level(
    query: pd.DataFrame, runs: pd.DataFrame, chosen: list[str], planned: Mapping[str, Sequence[str]]
) -> tuple[pd.DataFrame, Ints]:
    """Each row once for each measured combination of these factors, and which row of the query each came from."""
    choices = pd.DataFrame({name: labels(runs, name) for name in chosen}).drop_duplicates()
    choices = choices.sort_values(chosen, key=lambda levels: _places(levels, planned.get(str(levels.name), ())))
    count = max(1, len(choices))
    check_count(len(query) * count)
    origins = np.repeat(np.arange(len(query)), count)
    return query.iloc[origins].assign(**{name: np.tile(choices[name], len(query)) for name in chosen}), origins


def _places(levels: "pd.Series[str]", planned: Sequence[str]) -> "pd.Series[int]":
    """In the plan's order, since doe shuffles its runs; else in the table's."""
    return levels.map({level: place for place, level in enumerate(dict.fromkeys([*planned, *levels]))})


def _figures(spreads: pd.DataFrame) -> dict[str, Floats]:
    probabilities = {"predicted": 0.5, "low": 1 - UPPER_END, "high": UPPER_END}
    return {name: quantile(spreads, probability) for name, probability in probabilities.items()}


def _parts(parts: pd.DataFrame, wholes: pd.DataFrame) -> pd.DataFrame:
    """The parts of these rows, renumbered. Where a timeout lifts the whole, nothing says which part took the time."""
    if parts.empty:
        return parts
    is_lifted = wholes.floor > wholes.centre
    parts = parts[parts.row.isin(wholes.index[~is_lifted])]
    row = wholes.index.get_indexer(pd.Index(parts.row))
    share = np.exp(parts.centre - wholes.centre.to_numpy()[row])
    table = pd.DataFrame({"row": row, "part": parts.part, **_figures(parts), "share": share})
    table["measured_share"] = parts.measured_share
    return table.sort_values(["row", "predicted"], ascending=[True, False], ignore_index=True)


def _clock(seconds: float) -> str:
    """Whole minutes, rounded up, as sbatch's --time takes them."""
    return "{}:{:02}:00".format(*divmod(math.ceil(seconds / 60), 60))
