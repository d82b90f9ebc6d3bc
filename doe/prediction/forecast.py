"""Predictions with their intervals, tested on measurements that were held out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from doe.analysis.linear.arrays import Floats, Ints
from doe.errors import InputError
from doe.measure import Measure
from doe.prediction.models.baseline import LARGEST_LOG, baseline
from doe.prediction.models.choice import choose, curve_labels, outside
from doe.prediction.models.estimate import LogEstimate, Predictor
from doe.prediction.models.scaling import ScalingCurves
from doe.prediction.models.sum_of_parts import SumOfParts
from doe.prediction.noise import run_variance
from doe.prediction.result import OUTSIDE, GroupFit, QueryRoles, mean_errors
from doe.prediction.settings import MeasuredSettings, matching_rows, nearest_settings, size_columns
from doe.tables.parse.columns import label

COVERAGE = 0.9
UPPER_END = (1 + COVERAGE) / 2
TAIL_DF = 4
"""Errors of prediction are about normal up to the interval's ends, and beyond them as heavy as Student's t."""
T_SCALE = ndtri(UPPER_END) / stdtrit(TAIL_DF, UPPER_END)
PRIOR_POINTS = 5
"""How many held-out points a predictor's own idea of its error is worth."""
TESTED = ["measured", "predicted", "baseline"]


@dataclass(frozen=True)
class QueryForecast:
    rows: pd.DataFrame
    """For each row of the query: the arguments of `quantile`, `baseline` and `outside`."""
    parts: pd.DataFrame
    """For each row of the query and part: the arguments of `quantile`, `row`, `part` and `measured_share`."""
    fits: tuple[GroupFit, ...]
    tested: pd.DataFrame
    """For each setting held out: `measured`, `predicted` and `baseline`."""


def quantile(rows: pd.DataFrame, probability: float) -> Floats:
    """The value that one more run stays below with this probability.

    The columns are logarithms: `centre`, the standard deviations `below` and `above` it, and the `floor` that a
    timeout has shown the value to exceed, at which the distribution is cut off.
    """
    centre, below, above, floor = (rows[name].to_numpy(float) for name in ("centre", "below", "above", "floor"))
    floor_deviation = (floor - centre) / (T_SCALE * np.where(floor > centre, above, below))
    deviation = -stdtrit(TAIL_DF, (1 - probability) * stdtr(TAIL_DF, -floor_deviation))
    logs = centre + deviation * T_SCALE * np.where(deviation > 0, above, below)
    return np.asarray(np.exp(logs.clip(-LARGEST_LOG, LARGEST_LOG)))


class QueryBatch(NamedTuple):
    """What one predictor answers in one go."""

    predictor: Predictor
    known: MeasuredSettings
    query: pd.DataFrame
    labels: list[str]
    """The columns that tell its groups apart."""


def forecast(known: MeasuredSettings, query: pd.DataFrame, roles: QueryRoles, measure: Measure) -> QueryForecast:
    """`query` has the columns of the known settings' inputs. The rows keep its index."""
    found = [group for batch in _batches(known, query, roles, measure) for group in _forecast_groups(batch, roles)]
    parts = [group.parts for group in found if not group.parts.empty]
    return QueryForecast(
        pd.concat(group.rows for group in found).sort_index(),
        pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(),
        tuple(group.fits[0] for group in found),
        pd.concat((group.tested for group in found), ignore_index=True),
    )


def _batches(known: MeasuredSettings, query: pd.DataFrame, roles: QueryRoles, measure: Measure) -> Iterator[QueryBatch]:
    """All scaling curves of the table together, if that is what the query is about; else each group of `by`."""

    def as_curves(known: MeasuredSettings, query: pd.DataFrame) -> QueryBatch | None:
        if roles.features or (labels := curve_labels(known.inputs, query)) is None:
            return None
        curves = ScalingCurves(labels, measure)
        return QueryBatch(curves if known.part_shares.columns.empty else SumOfParts(curves), known, query, labels)

    if batch := as_curves(known, query):
        yield batch
        return
    for group, measured, wanted in _groups(known.inputs, query, roles.by):
        own, asked = known.take(measured), query.iloc[wanted]
        if len(own) < 2:
            where = "".join(f" where {name} = {level}" for name, level in group.items())
            raise InputError(
                f"2 settings with finished runs are needed{where}; the table has {len(own)}. Measure more."
            )
        yield as_curves(own, asked) or QueryBatch(
            choose(own.inputs, asked, roles.factors, described=bool(roles.features)), own, asked, roles.by
        )


def _groups(known: pd.DataFrame, query: pd.DataFrame, by: list[str]) -> Iterator[tuple[dict[str, str], Ints, Ints]]:
    """The levels of each group that the query asks about, and its rows in both tables."""
    for measured, wanted in matching_rows(known[by], query[by]):
        yield {name: label(query[name].iloc[wanted[0]]) for name in by}, measured, wanted


def _forecast_groups(batch: QueryBatch, roles: QueryRoles) -> Iterator[QueryForecast]:
    predictor, known, query, labels = batch
    curves = predictor.curves if isinstance(predictor, SumOfParts) else predictor
    estimate = predictor.predict(known, query)
    trials = list(_trials(batch))
    factors = [name for name in roles.factors if name not in labels]
    sizes = size_columns(known.inputs[factors])
    for group, measured, wanted in _groups(known.inputs, query, labels):
        own, asked = known.take(measured), query.iloc[wanted]
        simple = _baseline_columns(own.inputs, asked, factors, roles.features)
        tested = _tested(own, simple, [trial[measured] for trial in trials])
        noise = run_variance(own.inputs[sizes].to_numpy(), own.variances, own.counts, asked[sizes].to_numpy())
        noise += own.load_variances.mean()
        if isinstance(curves, ScalingCurves):
            # The far end of a curve is a single test, which says too little to change an interval.
            formula, widening = curves.formula(own, asked, estimate.centre[wanted]), 1.0
        else:
            formula, widening = None, _widening(tested)
        whole = _of_one_run(estimate, wanted, widening, noise)
        parts = {name: _of_one_run(part, wanted, widening, noise) for name, part in estimate.parts.items()}
        plain = np.exp(baseline(own.inputs[simple], own.logs, asked[simple]))
        rows = pd.DataFrame({**whole, "baseline": plain, OUTSIDE: outside(own.inputs, asked)}, asked.index)
        held_out = pd.DataFrame(np.exp(tested[:, : len(TESTED)]), columns=TESTED)
        fit = GroupFit(group, predictor.name, formula, len(own), len(held_out), *mean_errors(held_out))
        yield QueryForecast(rows, _part_rows(parts, own, asked, sizes), (fit,), held_out)


def _of_one_run(estimate: LogEstimate, rows: Ints, widening: float, noise: Floats) -> dict[str, Floats]:
    """The arguments of `quantile` for these rows: the doubt about their medians, and the variance between runs."""
    return {
        "centre": estimate.centre[rows],
        "below": np.sqrt((widening * estimate.below[rows]) ** 2 + noise).clip(1e-9),
        "above": np.sqrt((widening * estimate.above[rows]) ** 2 + noise).clip(1e-9),
        "floor": np.full(len(rows), -np.inf),
    }


def _baseline_columns(known: pd.DataFrame, query: pd.DataFrame, factors: list[str], features: list[str]) -> list[str]:
    """The factors; and the features too, where the factors alone leave the baseline with nothing to go on."""
    if features and factors and all(query[name].isin(known[name]).all() for name in factors):
        return factors
    return [*factors, *features]


def _trials(batch: QueryBatch) -> Iterator[Floats]:
    """For each set of settings that is held out: each setting's centre and spread, or NaN where it was not hidden."""
    predictor, known, query, _ = batch
    for hidden in predictor.held_out(known.inputs, query):
        if hidden.any() and (~hidden).sum() > 1:
            estimate = predictor.predict(known.take(~hidden), known.inputs[hidden])
            trial = np.full((len(known), 2), np.nan)
            trial[hidden] = np.column_stack([estimate.centre, estimate.above])
            yield trial


def _tested(known: MeasuredSettings, simple: Sequence[str], trials: Sequence[Floats]) -> Floats:
    """A row for each setting held out: the logarithms in `TESTED`, and the predictor's spread."""
    results, inputs = [np.empty((0, 4))], known.inputs[list(simple)]
    for centre, spread in (trial.T for trial in trials):
        if (hidden := ~np.isnan(centre)).any():
            plain = baseline(inputs[~hidden], known.logs[~hidden], inputs[hidden])
            results.append(np.column_stack([known.logs[hidden], centre[hidden], plain, spread[hidden]]))
    return np.vstack(results)


def _widening(tested: Floats) -> float:
    """By how much the held-out errors say that the predictor misjudges its own, shrunk towards not at all."""
    if not len(tested):
        return 1.0
    measured, predicted, _, spread = tested.T
    needed = np.quantile(np.abs(measured - predicted) / spread.clip(1e-6), COVERAGE) / ndtri(UPPER_END)
    return float(np.clip(needed, 0.1, 100) ** (len(tested) / (len(tested) + PRIOR_POINTS)))


def _part_rows(
    parts: Mapping[str, Mapping[str, Floats]], known: MeasuredSettings, query: pd.DataFrame, sizes: list[str]
) -> pd.DataFrame:
    """Each part's columns, with the share that it had at the nearest measured setting."""
    if not parts:
        return pd.DataFrame()
    nearest = known.part_shares.iloc[nearest_settings(known.inputs, query, sizes)[1]]
    return pd.concat(
        pd.DataFrame({"row": query.index, "part": name, "measured_share": nearest[name].to_numpy(), **columns})
        for name, columns in parts.items()
    )
