"""The gain of one frozen winner over the baseline, from pairs of runs whose number was fixed beforehand."""

import math
from collections.abc import Sequence
from statistics import fmean, geometric_mean

import numpy as np
from scipy.special import stdtrit

from doe.measure import Measure
from doe.tune.domain import Point
from doe.tune.model.encoding import Floats
from doe.tune.result import Interval, WinnerValue
from doe.tune.run import Phase, Run

DEFAULT_PAIRS = 10
CONFIDENCE = 0.95
LARGEST_LOG = 700
"""A float holds no more than e to the 709."""


class Confirmation:
    """The fresh runs so far. A pair is a block, so its two runs are made one after the other, on one node."""

    def __init__(self) -> None:
        self.blocks: dict[int, dict[Phase, Run]] = {}
        self.baseline_failed = False

    def add(self, run: Run) -> None:
        self.blocks.setdefault(run.block, {})[run.phase] = run
        self.baseline_failed |= run.failed

    def point(self, phase: Phase) -> Point | None:
        """The winner or the baseline, once it has run."""
        return next((block[phase].point for block in self.blocks.values() if phase in block), None)

    @property
    def pairs(self) -> list[tuple[Run, Run]]:
        """Each whole pair, winner first."""
        return [(block[Phase.WINNER], block[Phase.BASELINE]) for block in self.blocks.values() if len(block) == 2]


def winner_goes_first(pairs: int, seed: int) -> list[bool]:
    """In half of the pairs, chosen at random, so that neither drift nor a warm cache takes a side."""
    return [bool(place % 2) for place in np.random.default_rng(seed).permutation(pairs)]


def compared(winner: Sequence[float], baseline: Sequence[float], measure: Measure) -> WinnerValue:
    if ratio := speedup(winner, baseline, maximize=measure.higher_is_better):
        return WinnerValue(measure, geometric_mean(winner), geometric_mean(baseline), speedup=ratio)
    difference = gain(winner, baseline, maximize=measure.higher_is_better)
    return WinnerValue(measure, fmean(winner), fmean(baseline), gain=difference)


def speedup(winner: Sequence[float], baseline: Sequence[float], *, maximize: bool) -> Interval | None:
    """A paired t interval for the logarithm of the ratio (Student, 1908). None unless every value is positive."""
    if min(*winner, *baseline) <= 0:
        return None
    in_logs = gain(np.log(winner), np.log(baseline), maximize=maximize)
    return Interval(math.exp(in_logs.estimate), math.exp(in_logs.low), math.exp(min(in_logs.high, LARGEST_LOG)))


def gain(winner: Sequence[float] | Floats, baseline: Sequence[float] | Floats, *, maximize: bool) -> Interval:
    """A paired t interval for the difference."""
    gains = np.subtract(winner, baseline) * (1 if maximize else -1)
    margin = stdtrit(len(gains) - 1, (1 + CONFIDENCE) / 2) * gains.std(ddof=1) / math.sqrt(len(gains))
    return Interval(float(gains.mean()), float(gains.mean() - margin), float(gains.mean() + margin))
