"""The functions of a stored profile, as the parts of a time that has no others."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from doe.analysis.anova.cleaning.queueing import waiting_shares
from doe.analysis.hotspots.functions import FunctionTimes
from doe.analysis.hotspots.places import Places
from doe.analysis.hotspots.profile import Profile
from doe.analysis.hotspots.results import Hotspot
from doe.analysis.hotspots.unsampled import MOST_CPU_SHARE
from doe.analysis.linear.arrays import Bools, Floats, Ints
from doe.analysis.runs import Runs
from doe.measure import Kind
from doe.prediction.models.choice import curve_labels
from doe.prediction.models.sum_of_parts import REST
from doe.prediction.settings import MeasuredSettings, combinations, matching_rows, nearest_settings, size_columns

SAMPLED_KINDS = (Kind.ELAPSED, Kind.CPU_TIME, Kind.USER_TIME)
LEAST_SAMPLES = 5
"""In all runs of a setting. Cochran's rule: a smaller count is too far from normal to be fitted as one."""
SAMPLES_FOR_THREADS = 100
"""With fewer, a setting's samples may exceed its elapsed time by chance."""
LEAST_SETTINGS = 3
"""Any law passes through two."""
MOST_LONGEST, MOST_STEEPEST = 4, 3
CLEAR_RISE = 3
"""In standard deviations of a count of samples."""
NOTABLE_SHARE = 0.01
"""A function with less is a part only if its share rises."""
WEIGHTY_SHARE = 0.1
"""A function with as much may take over, also if its samples are too few to show a rise."""
MORE_SAMPLES = "Measure larger sizes, or with `profile: true`."


class ProfileSource(NamedTuple):
    read: Callable[[], Profile | None]
    """The samples of the table's rows. It is called only if they are needed."""
    name: Callable[[Hotspot], str]


class NoLawsError(Exception):
    """Why the samples cannot say which function will be the largest."""


def with_functions(
    known: MeasuredSettings,
    query: pd.DataFrame,
    runs: Runs,
    counted: Bools,
    inputs: pd.DataFrame,
    source: ProfileSource,
) -> tuple[MeasuredSettings, list[str]]:
    """The settings with functions as their parts, or as they are; and notes. `inputs` are those of the counted runs."""
    response = runs.structure.responses[0]
    measure, labels = runs.structure.measure(response), curve_labels(known.inputs, query)
    if measure.kind not in SAMPLED_KINDS or measure.region or not measure.seconds or labels is None:
        return known, []
    if (profile := source.read()) is None:
        return known, []
    times = FunctionTimes.of(profile, len(counted))
    setting = np.full(len(counted), -1)
    own, of_runs = combinations(known.inputs, inputs)
    setting[counted] = pd.Index(own).get_indexer(pd.Index(of_runs))
    rows = np.flatnonzero((setting >= 0) & runs.completed & times.sampled)
    if not len(rows):
        return known, []

    def by_setting(values: Floats) -> Floats:
        sums = np.zeros((len(known), *values.shape[1:]))
        np.add.at(sums, setting[rows], values[rows])
        return sums

    # The wait for a CPU delays all functions alike, so it is no part of its own.
    unqueued = runs.values(response) * measure.seconds * (1 - np.nan_to_num(waiting_shares(runs, response)))
    seconds, whole = by_setting(times.seconds), by_setting(unqueued)
    samples = by_setting(times.seconds / np.where(times.sampled, times.period, 1)[:, None])
    sampled_s, taken = seconds.sum(axis=1), samples.sum(axis=1)
    try:
        if measure.is_wall_time and ((taken >= SAMPLES_FOR_THREADS) & (sampled_s > MOST_CPU_SHARE * whole)).any():
            raise NoLawsError("threads ran at once, so their times do not add up to it. Predict a CPU time for them.")
        chosen = _chosen(known, query, labels, samples[:, :-1], lambda function: _names(times, [function], source)[0])
    except NoLawsError as reason:
        return known, [f"{response} is not divided among functions: {reason}"]

    whole = np.where(taken > 0, np.maximum(whole, sampled_s), np.nan)
    worth = taken * whole / np.where(taken > 0, sampled_s, np.nan)  # The samples that all of the time would have.
    functions = np.flatnonzero(chosen.any(axis=0))
    shares = pd.DataFrame((seconds[:, :-1] * chosen)[:, functions] / whole[:, None], known.inputs.index)
    shares = shares.T.groupby(np.array(_names(times, functions.tolist(), source))).sum(min_count=1).T
    shares[REST] = np.maximum(1 - shares.sum(axis=1), 1 / (1 + worth))  # Less than one sample cannot be seen.
    return replace(known, part_shares=shares.div(shares.sum(axis=1), axis=0), samples=worth / known.counts), []


def _chosen(
    known: MeasuredSettings, query: pd.DataFrame, labels: list[str], samples: Floats, name: Callable[[int], str]
) -> Bools:
    """For each setting and function, whether the function is a part of that setting's curve."""
    chosen = np.zeros(samples.shape, bool)
    if not (sizes := size_columns(known.inputs.drop(columns=labels))):
        raise NoLawsError("no size is predicted.")
    for rows, wanted in matching_rows(known.inputs[labels], query[labels]):
        distances, nearest = nearest_settings(known.inputs.iloc[rows], query.iloc[wanted], sizes)
        is_sampled = samples[rows[nearest]].any(axis=1)
        if not is_sampled.any():
            raise NoLawsError(f"the runs nearest to the questions have no samples. {MORE_SAMPLES}")
        last = int(nearest[is_sampled][distances[is_sampled].argmax()])
        chosen[np.ix_(rows, _of_one_curve(samples[rows], last, name))] = True
    return chosen


def _of_one_curve(samples: Floats, last: int, name: Callable[[int], str]) -> Ints:
    """The longest functions at the setting `last`, and those whose share has risen most there."""
    has_law = (samples.round() >= LEAST_SAMPLES).sum(axis=0) >= max(LEAST_SETTINGS, samples.any(axis=1).sum() / 2)
    if not has_law.any():
        raise NoLawsError(f"each has too few samples at most sizes. {MORE_SAMPLES}")
    at_last, totals = samples[last], samples.sum(axis=0)
    fraction = at_last.sum() / totals.sum()
    rises = at_last - fraction * totals > CLEAR_RISE * np.sqrt(totals * fraction * (1 - fraction))
    is_large = at_last >= NOTABLE_SHARE * at_last.sum()
    longest = np.argsort(-at_last)
    may_lead = (rises & is_large) | (at_last >= WEIGHTY_SHARE * at_last.sum())
    if doubtful := longest[(may_lead & ~has_law)[longest]].tolist():
        raise NoLawsError(f"{name(doubtful[0])} may take over, but has too few samples at most sizes. {MORE_SAMPLES}")
    steepest = np.argsort(-at_last / totals.clip(1))
    return np.union1d(
        longest[(has_law & is_large)[longest]][:MOST_LONGEST], steepest[(has_law & rises)[steepest]][:MOST_STEEPEST]
    )


def _names(times: FunctionTimes, functions: list[int], source: ProfileSource) -> list[str]:
    """Each with the line that has most of its time."""
    from_nothing = np.array([np.zeros(len(times.sampled)), times.sampled])
    places = Places.of(times, np.array(functions, np.intp), from_nothing, None)
    lines = map(places.line, functions)
    return [source.name(Hotspot(function, *line, np.nan, np.nan, np.nan, share=None)) for function, line in lines]
