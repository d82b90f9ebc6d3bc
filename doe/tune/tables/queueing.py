"""Whether a search may take the time that other programs held the CPUs out of its trials' times."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from doe.analysis.anova.cleaning.queueing_rules import (
    LEAST_KNOWN,
    SURER,
    is_negligible,
    load_differs,
    loads_of,
    mixed_queueing,
    queued_shares,
    with_gaps_filled,
)
from doe.analysis.anova.cleaning.results import Hindrance, Queueing
from doe.analysis.anova.distributions import each_of
from doe.analysis.linear.arrays import Floats, Ints
from doe.analysis.options import Options
from doe.tables.format import QUEUED_TIME, RANK_QUEUED_TIME, STATUS, WALL_TIME, Status
from doe.tables.meta import IN_HOOKS, Meta
from doe.tables.spelling import as_number
from doe.tune.aims import Aims

Row = Mapping[str, str]


def queueing_of(rows: Sequence[Row], aims: Aims, meta: Meta) -> Queueing | None:
    """None where it is not worth a word, or cannot change the response."""
    if not aims.measure.follows_the_clock:
        return None
    factors, in_hooks = meta.roles.get("factors", ()), meta.roles.get(IN_HOOKS, ())
    good = [row for row in rows if row.get(STATUS) == Status.OK]
    elapsed = column_of(good, WALL_TIME)
    queued = column_of(good, QUEUED_TIME)
    shares = queued_shares(queued, elapsed)
    if is_negligible(shares):
        return mixed_queueing(column_of(good, RANK_QUEUED_TIME), elapsed, Hindrance.RANKS)
    if meta.plan.get("service"):
        return mixed_queueing(queued, elapsed, Hindrance.SERVICE)
    known = ~np.isnan(shares)
    share = float(shares[known].mean())
    if aims.response != WALL_TIME:
        return Queueing(share, Hindrance.OTHER_CLOCK)
    loads = loads_of(elapsed, shares, column_of(good, "user_s") + column_of(good, "sys_s"))
    for factor in factors:
        levels = _groups(good, [factor])
        if (np.bincount(levels, known) < LEAST_KNOWN * np.bincount(levels)).any():
            return Queueing(share, Hindrance.UNKNOWN)
        if factor in in_hooks or _differs_by_level(loads[known], levels[known], len(factors)):
            return Queueing(share, Hindrance.FOLLOWS_A_FACTOR, factor)
    return Queueing(share)


def unqueued_times(rows: Sequence[Row], factors: Sequence[str]) -> Floats:
    elapsed = column_of(rows, WALL_TIME)
    shares = queued_shares(column_of(rows, QUEUED_TIME), elapsed)
    return elapsed * (1 - with_gaps_filled(shares, _groups(rows, factors))) if rows else elapsed


def column_of(rows: Sequence[Row], name: str) -> Floats:
    """NaN where a cell is no number."""
    return np.array([math.nan if (value := as_number(row.get(name, ""))) is None else value for row in rows])


def _groups(rows: Sequence[Row], factors: Sequence[str]) -> Ints:
    """One number for the rows that share their levels of these factors."""
    numbers: dict[tuple[str, ...], int] = {}
    keys = (tuple(row.get(name, "") for name in factors) for row in rows)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _differs_by_level(loads: Floats, levels: Ints, factors: int) -> bool:
    """A search seldom repeats a setting, so the noise is the spread within the factor's levels."""
    counts, defaults = np.bincount(levels), Options()
    means = np.bincount(levels, loads) / counts
    df = len(loads) - len(means)
    variance = ((loads - means[levels]) ** 2).sum() / max(df, 1)
    alpha = each_of(factors, defaults.alpha / SURER)
    shared_df = np.full(len(means), df / 2)  # Any two levels have the pooled variance's between them.
    return load_differs(means, variance / counts, shared_df, least_ratio=1 + defaults.margin, alpha=alpha)
