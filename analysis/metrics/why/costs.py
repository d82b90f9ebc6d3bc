"""Whether one cost for each event of a count can account for the time in every setting."""

from dataclasses import dataclass

import numpy as np

from ...linear.arrays import Floats

MOST_COMPANIONS = 4
"""Enough counts of any kind fit any time."""
MOST_ERROR_LEFT = 0.7
"""A companion must leave less than this share of the squared error."""
LEAST_ERROR = 0.01
"""No cost is truly constant, so fits that differ by less are never told apart."""
TIE = 6.0
"""In error variances: about the 95% point of a likelihood ratio."""


@dataclass(frozen=True)
class CostFit:
    cost: float
    squares: float
    """The sum of squared relative errors."""
    terms: int


def fit_cost(count: Floats, companions: Floats, time: Floats) -> CostFit:
    """Least relative squares of time = cost x count + other costs, none negative, by forward selection.

    The companions, a row each, are what may cost time beside it: a fixed start, instructions, and counts that belong
    to other factors.
    """
    columns = np.vstack([count, companions]) / time
    lengths = np.maximum(np.linalg.norm(columns, axis=1), 1e-300)
    columns /= lengths[:, None]
    gram, sums = columns @ columns.T + 1e-10 * np.eye(len(columns)), columns.sum(axis=1)
    chosen, cost, squares = [0], sums[0], len(time) - sums[0] ** 2
    while len(chosen) <= min(MOST_COMPANIONS, max(len(time) // 2, 1), len(companions)):
        trials = np.array([[*chosen, row] for row in range(len(columns)) if row not in chosen])
        costs = np.linalg.solve(gram[trials[:, :, None], trials[:, None, :]], sums[trials][:, :, None])[:, :, 0]
        left = np.where((costs > 0).all(axis=1), len(time) - (costs * sums[trials]).sum(axis=1), np.inf)
        if (best := left.min()) > MOST_ERROR_LEFT * squares - 1e-9:
            break
        chosen, cost, squares = list(trials[left.argmin()]), costs[left.argmin(), 0], best
    return CostFit(float(cost / lengths[0]), max(float(squares), 0.0), len(chosen))


def tie_limit(best: CostFit, settings: int, noise: float) -> float:
    """The largest sum of squares that this design cannot tell from the best one's."""
    return best.squares + TIE * max(float(noise), best.squares / max(settings - best.terms, 1), LEAST_ERROR**2)
