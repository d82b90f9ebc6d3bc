"""How much the repeats of a setting differ, which may change with its size."""

import numpy as np

from doe.analysis.linear.arrays import Floats, Ints
from doe.prediction.settings import smallest_positive

SLOPE_DOUBT = 1.0
"""The prior standard deviation of the variance's exponent. A fixed jitter on a linear time gives -2."""
FURTHEST = 4.0
"""Noise that grows is taken to go on growing up to this multiple of the measured sizes."""
MOST_STEPS = 20
SETTLED = 0.02


def run_variance(sizes: Floats, variances: Floats, counts: Ints, wanted: Floats) -> Floats:
    """The variance between the logarithms of repeats at each row of `wanted`: a power law in the sizes.

    It is a gamma regression of the settings' `variances`, by Fisher scoring, with the exponents shrunk towards 0.
    `sizes` has a column for each factor that is never negative, and may have none.
    """
    repeated = counts > 1
    if not variances.any():
        return np.zeros(len(wanted))
    sizes, variances, df = sizes[repeated], variances[repeated], counts[repeated] - 1
    least = smallest_positive(sizes)
    points, asked = np.log(np.where(sizes > 0, sizes, least / 2)), np.log(np.where(wanted > 0, wanted, least / 2))
    middle = points.mean(axis=0)
    design = np.column_stack([np.ones(len(points)), points - middle])
    penalty = np.diag([0.0] + [SLOPE_DOUBT**-2] * points.shape[1])
    information = design.T * (df / 2) @ design + penalty
    coefficients = np.zeros(design.shape[1])
    coefficients[0] = np.log(np.average(variances, weights=df))
    for _ in range(MOST_STEPS):
        score = design.T @ (df / 2 * (variances / np.exp(design @ coefficients) - 1)) - penalty @ coefficients
        step = np.linalg.solve(information, score)
        change = np.abs(design @ step).max()
        coefficients += step / max(1, change)
        if change < SETTLED:
            break

    def log_variance(margin: float) -> Floats:
        inside = asked.clip(points.min(axis=0) - margin, points.max(axis=0) + margin)
        return np.asarray(coefficients[0] + (inside - middle) @ coefficients[1:])

    return np.asarray(np.exp(np.maximum(log_variance(0), log_variance(np.log(FURTHEST)))))
