"""When queued time may be taken out, and how much. The tuner follows these too, without loading the analysis."""

import numpy as np

from ...linear.arrays import Floats, Ints, known_mean_by
from ..distributions import each_of, t_tails
from .results import Hindrance, Queueing

LEAST_SHARE, LEAST_PEAK = 0.01, 0.05
"""Queueing that is less on average, and in every run, is not worth a word."""
LEAST_KNOWN = 0.8
"""The share of the runs whose queued time must have been measured."""
LEAST_LEFT = 0.01
SURER = 5
"""A false alarm of a load lets its noise pass for an effect, so that test gets a fifth of the error rate."""


def queued_shares(queued: Floats, elapsed: Floats) -> Floats:
    """The share of each run's time that it waited for a CPU. NaN where that was not measured."""
    shares = queued / elapsed
    return np.where(np.isfinite(shares), np.clip(shares, 0, 1 - LEAST_LEFT), np.nan)


def is_negligible(shares: Floats) -> bool:
    known = shares[~np.isnan(shares)]
    return not len(known) or bool(known.mean() < LEAST_SHARE and known.max() < LEAST_PEAK)


def mixed_queueing(queued: Floats, elapsed: Floats, hindrance: Hindrance) -> Queueing | None:
    """A wait behind both other programs and the run's own ranks or server. The two cannot be told apart."""
    shares = queued_shares(queued, elapsed)
    return None if is_negligible(shares) else Queueing(float(np.nanmean(shares)), hindrance)


def with_gaps_filled(shares: Floats, setting: Ints) -> Floats:
    """A run that lacks its share waited as its setting's others did. With no such others, it keeps its whole time."""
    of_setting = known_mean_by(setting, shares[:, None])[setting, 0]
    return np.nan_to_num(np.where(np.isnan(shares), of_setting, shares))


def loads_of(elapsed: Floats, shares: Floats, cpu_time: Floats) -> Floats:
    """The logarithm of how many programs wanted each run's CPU. `cpu_time`, where known, tells work from sleep."""
    left = elapsed * (1 - shares)
    demand = np.maximum(np.fmin(cpu_time, left), LEAST_LEFT * left)
    return np.asarray(np.log1p(elapsed * shares / demand))


def load_differs(means: Floats, variances: Floats, df: Floats, *, least_ratio: float, alpha: float) -> bool:
    """Whether a factor's busiest level differs from its quietest, by more than `least_ratio` and the noise.

    Each level has a mean load, that mean's variance, and degrees of freedom. With none, the gap alone decides.
    """
    ends = [means.argmax(), means.argmin()]
    gap = means[ends[0]] - means[ends[1]]
    if gap <= np.log(least_ratio):
        return False
    if not df.any() or not variances[ends].any():
        return True
    pairs = len(means) * (len(means) - 1) // 2
    chance = t_tails(gap / np.sqrt(variances[ends].sum()), df[ends].sum() or df.sum())
    return bool(chance < each_of(pairs, alpha))
