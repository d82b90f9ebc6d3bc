"""Metrics made comparable: counts as rates of the work done, logarithms, and a common scale."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from doe.measure import COUNTS, Kind

from ...errors import AnalysisError
from ...linear.arrays import Bools, Floats, known_mean_by
from ...runs import Runs
from ..results import Preparation

MAX_METRICS = 2000
"""The study takes time that grows as the cube of this."""
COMPLETE_SHARE = 0.8
"""Metrics with the most gaps are left out until this share of the runs has all the rest."""
RECURRING_SHARE = 0.6
"""An event recurs in a setting if more of its runs have it: two of three, and not one of two."""
LEAST_VARIATION = 1e-14
"""As a share of a metric's size. Less is the rounding of a float."""


@dataclass(frozen=True)
class Prepared:
    names: list[str]
    values: Floats
    """A standardised row for each name, and a column for each run in `rows`."""
    rows: Bools
    account: Preparation

    @cached_property
    def correlation(self) -> Floats:
        return self.values @ self.values.T


def prepare(runs: Runs, *, log: bool, divide: bool, without: Collection[str] = ()) -> Prepared:
    """The metrics, less those in `without`, which may still serve as divisors."""
    structure = runs.structure
    if len(structure.metrics) > MAX_METRICS:
        count = len(structure.metrics)
        raise AnalysisError(f"There are {count:,} metrics; the limit is {MAX_METRICS:,}. Choose with --metrics.")
    names = [name for name in structure.metrics if name not in structure.responses and name not in without]
    values = np.array([runs.values(name) for name in names]).reshape(len(names), len(runs.frame))
    gaps = np.isnan(values)
    sparse = np.asarray(gaps.all(axis=1))
    kept = ~sparse & varies(values)
    sporadic = kept & _are_sporadic(values, runs) & log
    kept &= ~sporadic
    sparse |= _too_sparse(gaps, kept)
    kept &= ~sparse
    rows = np.asarray(~gaps[kept].any(axis=0))
    values = values if rows.all() else values[:, rows]
    divisors = _divide(values, names, kept, runs.only(rows)) if divide and kept.any() else {}
    kept &= varies(values)
    values = values if kept.all() else values[kept]
    logged = take_logs(values) if log else np.zeros(len(values), dtype=bool)
    every = np.array(names, dtype=object)
    account = Preparation(
        rows=int(rows.sum()),
        divisors=divisors,
        logged=tuple(every[kept][logged]),
        constant=tuple(every[~kept & ~sparse & ~sporadic]),
        sparse=tuple(every[sparse]),
        sporadic=tuple(every[sporadic]),
        restating=tuple(name for name in structure.metrics if name in without),
    )
    return Prepared(list(every[kept]), standardise(values), rows, account)


def _too_sparse(gaps: Bools, kept: Bools) -> Bools:
    """The kept metrics to leave out, emptiest first, for enough of the runs to have all the rest."""
    left = kept.copy()
    wanted = COMPLETE_SHARE * (~gaps[kept].all(axis=0)).sum()
    for emptiest in np.argsort(-gaps.sum(axis=1), kind="stable"):
        if (~gaps[left].any(axis=0)).sum() >= wanted:
            break
        left[emptiest] = False
    return kept & ~left


def varies(values: Floats) -> Bools:
    high, low = np.fmax.reduce(values, axis=-1, initial=-np.inf), np.fmin.reduce(values, axis=-1, initial=np.inf)
    return np.asarray(high - low > LEAST_VARIATION * np.abs(high))


def take_logs(values: Floats) -> Bools:
    """Take the logarithms of the rows that are all positive, in place, and return which those were."""
    positive = np.asarray(~(values <= 0).any(axis=1))
    for row in np.flatnonzero(positive):
        np.log(values[row], out=values[row])
    return positive


def standardise(values: Floats) -> Floats:
    """Bring each row, in place, to mean 0 and length 1, so that `values @ values.T` is the correlation matrix."""
    if values.size:
        values -= values.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.einsum("ij,ij->i", values, values))
        values /= np.where(lengths > 0, lengths, 1)[:, None]
    return values


def _are_sporadic(values: Floats, runs: Runs) -> Bools:
    """Stray disk reads and migrations would each be a dimension of their own. Real events recur with their setting."""
    sporadic = np.asarray((values == 0).sum(axis=1) > len(runs.frame) / 2)
    if not sporadic.any() or not runs.structure.factors:
        return np.zeros_like(sporadic)
    happened = (values[sporadic] != 0).T
    always = known_mean_by(runs.setting, happened.astype(float))[runs.setting] > RECURRING_SHARE
    sporadic[sporadic] = (always & happened).sum(axis=0) < happened.sum(axis=0) / 2
    return sporadic


def _divide(values: Floats, names: list[str], kept: Bools, runs: Runs) -> dict[str, str]:
    """Raw counts all follow the size of the problem. Divide them, in place, by instructions or else CPU time."""
    structure = runs.structure

    @cache
    def work_of(region: str) -> str | None:
        kinds = (Kind.INSTRUCTIONS, Kind.CPU_TIME, Kind.USER_TIME)
        found = (structure.find(kind, place) for kind in kinds for place in (region, ""))
        return next((name for name in found if name and (runs.values(name) > 0).all()), None)

    divisors = {}
    for row in np.flatnonzero(kept):
        name, measure = names[row], structure.measure(names[row])
        divisor = work_of(measure.region)
        if (
            divisor
            and divisor != name
            and not measure.parts
            and _is_count(measure.kind, values[row], runs.values(divisor))
        ):
            values[row] /= runs.values(divisor)
            divisors[name] = divisor
    return divisors


def _is_count(kind: Kind, values: Floats, work: Floats) -> bool:
    """By its kind; or, where that is unknown, because it grows with the work."""
    if kind is not Kind.UNKNOWN or values.min() < 0:
        return kind in COUNTS and values.min() >= 0
    counted = values > 0
    return bool(np.log(values[counted] / work[counted]).var() < np.log(values[counted]).var())
