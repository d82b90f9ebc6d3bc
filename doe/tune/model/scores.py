"""The scale on which the search models costs."""

import numpy as np
from scipy.special import ndtri

from doe.tune.model.encoding import Floats

SLACK = 0.5
SLACK_UNTIL = 40


def scores_of(costs: Floats) -> Floats:
    """Costs on a scale where a few terrible settings cannot drown the small differences among good ones.

    Ranks alone would do that, but they blow up the noise among near equals. So normal scores of the ranks are averaged
    with the logarithm of the gap to the best. Failures come last, which steers the search away from their like.
    """
    gaps = np.minimum(costs - costs.min(), np.ptp(costs[np.isfinite(costs)]) or 1)
    log_gaps = np.log(gaps + np.median(gaps[gaps > 0]) / 2)
    return np.asarray((ndtri(_percentiles(costs)) + (log_gaps - log_gaps.mean()) / log_gaps.std()) / 2)


def slack_of(scores: Floats) -> Floats:
    """The variance by which the model may miss each score: most for poor settings, and less as runs accrue.

    A few runs cannot tell which factor made a setting terrible, and an exact fit would blame them all.
    """
    return np.asarray(SLACK * max(1 - len(scores) / SLACK_UNTIL, 0) * _percentiles(scores) ** 2)


def failures_last(values: Floats) -> Floats:
    """The values, with the worst one seen in the place of each failure."""
    known = np.isfinite(values)
    return np.where(known, values, values[known].max() if known.any() else 0)


def _percentiles(values: Floats) -> Floats:
    """From 0 to 1, both left out. Equal values share one."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / (2 * len(values))
