"""For each size, the metrics that best explain a response by least squares."""

import numpy as np

from ...linear.arrays import Floats
from .exchange import NOTHING_NEW, SubsetSearch

MAX_EXACT_METRICS = 20
"""These have a quarter of a million subsets of up to `LARGEST_SIZE`, and each further metric adds half again."""
LARGEST_SIZE = 8
"""About as many counters as a processor can count at once."""
POOL, WIDE_POOL = 16, 32
"""The metrics that are searched in full, about 40,000 subsets, and those that backward elimination starts from."""


def best_subsets(selection: SubsetSearch, largest: int) -> list[list[int]]:
    """Exact for few metrics. For more, exact within two pools of good ones, and then improved by exchanges.

    Forward selection fills one pool. Backward elimination fills the other, with metrics that only help together.
    """
    if len(selection.among) <= MAX_EXACT_METRICS:
        return _exhaustive(selection, list(range(len(selection.among))), largest)
    wide: list[int] = []
    while len(wide) < min(WIDE_POOL, len(selection.among)):
        wide = selection.extended(wide)
    survivors = wide
    while len(survivors) > POOL:
        survivors = selection.reduced(survivors)
    winners = []
    for starts in zip(*(_exhaustive(selection, pool, largest) for pool in (wide[:POOL], survivors)), strict=True):
        first, second = map(selection.exchanged, starts)
        winners.append(sorted(first if selection.r2(first) >= selection.r2(second) else second))
    return winners


def _exhaustive(selection: SubsetSearch, pool: list[int], largest: int) -> list[list[int]]:
    """Every subset by sweeps (Furnival 1971), breadth first so that NumPy does each level at once.

    Each subset of the columns seen so far holds what it leaves of the correlations among the rest and the response.
    """
    target = selection.with_targets[:, pool]
    left: Floats = np.block([[selection.among[np.ix_(pool, pool)], target.T], [target, np.ones((1, 1))]])[:, :, None]
    members, sizes = np.zeros(1, dtype=np.int32), np.zeros(1, dtype=np.int8)
    for position in range(len(pool)):
        grows = np.flatnonzero(sizes < largest)
        pivot, column, rest = left[0, 0, grows], left[1:, 0, grows], left[1:, 1:]
        swept = rest[:, :, grows] - column[:, None] * (column / np.where(pivot > NOTHING_NEW, pivot, np.inf))
        left = np.concatenate([rest, swept], axis=2)
        members = np.concatenate([members, members[grows] | 1 << position])
        sizes = np.concatenate([sizes, sizes[grows] + 1])
    winners = (members[np.where(sizes == size, left[0, 0], np.inf).argmin()] for size in range(1, largest + 1))
    return [[column for position, column in enumerate(pool) if winner >> position & 1] for winner in winners]
