"""Tail areas and quantiles, from scipy.special alone: scipy.stats takes longer to import than an analysis to run."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri, fdtrc, gammaln, ndtr, ndtri, stdtr, stdtrit

from ..linear.arrays import Floats
from ..options import ALPHA

MEDIAN_DEVIATION = float(ndtri(0.75))
"""The median distance of a normal value from its mean, in standard deviations."""
WIDEST_RANGE = 14
"""In standard deviations. A thousand normal values span more with a chance below 1e-16."""
FARTHEST_VALUE = 8
"""In standard deviations. One goes farther with a chance of 1e-15."""
QUANTILE_NODES = 24
"""The degrees of freedom at which Tukey's quantile is solved, for it to be interpolated between them."""
RANGE_STEP, STEPS_PER_NODE = 0.005, 40
"""The tail of the range is tabulated at this step, by integrating over the largest value in longer ones."""
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(96)


def f_tail(statistic: ArrayLike, df_num: ArrayLike, df_den: ArrayLike) -> Floats:
    return np.asarray(fdtrc(*(np.asarray(value, float) for value in (df_num, df_den, statistic))))


def t_tails(statistic: ArrayLike, df: ArrayLike) -> Floats:
    return np.asarray(2 * stdtr(np.asarray(df, float), -np.abs(statistic)))


def t_critical(df: ArrayLike, alpha: Floats | float = ALPHA) -> Floats:
    """For a two-sided interval."""
    return np.asarray(-stdtrit(np.asarray(df, float), alpha / 2))


def variance_quantile(df: ArrayLike, chance: float) -> Floats:
    """The multiple of the true variance that an estimate on `df` exceeds with this chance."""
    distinct, which = np.unique(np.asarray(df, float), return_inverse=True)  # Quantiles are slow, and df repeat.
    return np.asarray((chdtri(distinct, chance) / distinct)[which])


def each_of(count: int, alpha: float = ALPHA) -> float:
    """The level for each of several tests that keeps `alpha` over them all (Šidák 1967)."""
    return float(1 - (1 - alpha) ** (1 / max(count, 1)))


def tukey_tail(statistic: Floats, means: int, df: Floats) -> Floats:
    """The chance that the largest t between any two of so many means exceeds this (Tukey 1953), by quadrature."""
    if means <= 2:
        return t_tails(statistic, df)
    ranges, tail = _range_tail(means)
    observed, df = np.sqrt(2) * np.abs(statistic)[:, None], df[:, None]
    # Integrate over log s, only where both its density and the range's tail are worth counting.
    low, high = (np.log(chdtri(df, area) / df) / 2 for area in (1 - 1e-12, 1e-12))
    high = np.clip(np.log(WIDEST_RANGE / observed), low, high)
    log_s = (high + low) / 2 + (high - low) / 2 * _NODES
    density = 2 * np.exp(df / 2 * (np.log(df / 2) + 2 * log_s - np.exp(2 * log_s)) - gammaln(df / 2))
    area = (density * np.interp(observed * np.exp(log_s), ranges, tail) * (high - low) / 2) @ _WEIGHTS
    return np.asarray(np.clip(area, 0, 1))


def tukey_critical(means: int, df: Floats, alpha: float = ALPHA) -> Floats:
    """The t that gives simultaneous intervals for all pairs; with each pair's own df, Games and Howell's (1976)."""
    known = np.unique(df[np.isfinite(df)])
    if means <= 2 or not len(known):
        return t_critical(df, alpha)
    if len(known) == 1:
        return np.where(np.isfinite(df), _tukey_critical(means, float(known[0]), alpha), np.nan)
    # The ratio to the plain t is smooth in 1/df, so a fixed table serves every pair.
    nodes = np.linspace(1e-3, 1, QUANTILE_NODES) ** 2
    above = np.searchsorted(nodes, 1 / known)
    nodes = nodes[np.unique(np.clip([above - 1, above], 0, len(nodes) - 1))]  # Only those beside some pair.
    table = [_tukey_critical(means, 1 / node, alpha) for node in nodes] / t_critical(1 / nodes, alpha)
    return np.asarray(np.interp(1 / df, nodes, table) * t_critical(df, alpha))


def hypergeometric_tail(hits: int, draws: int, marked: int, total: int) -> float:
    """The chance of at least so many marked among the draws: one side of Fisher's exact test."""

    def log_choose(n: int, k: ArrayLike) -> Floats:
        return np.asarray(gammaln(n + 1) - gammaln(np.add(k, 1)) - gammaln(np.subtract(n + 1, k)))

    counts = np.arange(hits, min(draws, marked) + 1)
    ways = log_choose(marked, counts) + log_choose(total - marked, draws - counts)
    return float(np.exp(ways - log_choose(total, draws)).sum())


@cache
def _tukey_critical(means: int, df: float, alpha: float) -> float:
    low, high = t_critical(df, alpha), t_critical(df, alpha / means**2)
    for _ in range(4):
        tried = np.geomspace(low, high, 24)
        tails = tukey_tail(tried, means, np.array([df]))
        above = np.clip((tails > alpha).sum(), 1, len(tried) - 1)
        low, high = tried[above - 1], tried[above]
    return float(np.interp(-alpha, -tails, tried))


@cache
def _range_tail(means: int) -> tuple[Floats, Floats]:
    """The upper tail of the range of so many standard normal values."""
    ranges = np.linspace(0, WIDEST_RANGE, round(WIDEST_RANGE / RANGE_STEP) + 1)
    falling = np.arange(FARTHEST_VALUE, -FARTHEST_VALUE - WIDEST_RANGE - 1, -RANGE_STEP)
    below, tail = ndtr(falling), np.zeros(len(ranges))
    # Integrate over the largest value: the others all lie below it, and not all within the range of it.
    for largest in range(0, round(2 * FARTHEST_VALUE / RANGE_STEP) + 1, STEPS_PER_NODE):
        within = below[largest] - below[largest : largest + len(ranges)]
        tail += np.exp(-(falling[largest] ** 2) / 2) * (below[largest] ** (means - 1) - within ** (means - 1))
    return ranges, means * STEPS_PER_NODE * RANGE_STEP / np.sqrt(2 * np.pi) * tail
