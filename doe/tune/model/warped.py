"""A model of one of several responses, on the scale where its runs are best explained."""

import numpy as np

from doe.tune.model.encoding import Aspect, Coordinates, Encoding, Floats
from doe.tune.model.prior import Prior
from doe.tune.model.surrogate import Surrogate

POWERS = np.array([0.01, 0.15, 0.3, 0.5, 0.75, 1, 1.5, 2])
"""From nearly the logarithm of a time, through its rate, to the rate's square. Each compresses poor values more."""
SHIFTS = {
    Aspect.CHOICE: (0.0, 1.0),
    Aspect.VALUE: (-1.5, 0.1),
    Aspect.TREND: (-0.9, 1.1),
    Aspect.STAIRS: (-1.5, 0.7),
    Aspect.ALIGNMENT: (-0.9, 0.6),
    Aspect.LOGARITHM: (-0.8, 0.9),
}
"""As `benchmarks/tuning_prior.py` finds them, with the noise, on made-up spaces."""
WIDE_PRIOR = Prior(noise=0.004, aspect_spread=1, factor_spread=2, kernel_spread=1, shifts=SHIFTS, least_scale=0.01)
"""A front spans orders of magnitude by one factor, and is won by some percent in the others: weights differ widely."""
SLACK = 0.1
"""The variance by which the model may miss a run, for each square of its distance behind the front."""
TINY = 1e-9


class WarpedModel:
    """A Gaussian process of a power of the response (Box and Cox, 1964), chosen by its likelihood at each fit.

    Ranks would also tame the cliffs, but they lose the gaps between the parts of a front, and all beyond its ends.
    """

    def __init__(self, encoding: Encoding, prior: Prior = WIDE_PRIOR) -> None:
        self.surrogate = Surrogate(encoding, prior)

    def fit(self, coordinates: Coordinates, costs: Floats, behind: Floats, steps: int) -> None:
        """`behind` is each run's distance behind the front. An exact fit would blame a cliff on all of its levels."""
        self._seen, self._best = coordinates, costs.min()
        self._slack = SLACK * (behind / (costs.std() or 1)) ** 2 / self.surrogate.scale
        self._power = self._likeliest_power(costs - self._best)
        warped = _warped(costs - self._best, self._power)
        self._spread = warped.std() or TINY
        self._targets = warped / self._spread
        self.surrogate.fit(coordinates, self._targets, steps, self._slack)

    def believe(self, pending: Coordinates) -> Floats:
        """The costs expected of runs under way, which the model then takes as seen. A later call replaces them."""
        self.surrogate.fit(self._seen, self._targets, 0, self._slack)
        means = self.surrogate.predict(pending)[0]
        slack = np.append(self._slack, np.zeros(len(pending)))
        self.surrogate.fit(np.vstack([self._seen, pending]), np.append(self._targets, means), 0, slack)
        return self.costs(means)

    def predict(self, coordinates: Coordinates) -> tuple[Floats, Floats]:
        """The mean and standard deviation of what a run would measure, on the model's own scale."""
        mean, deviation = self.surrogate.predict(coordinates)
        return mean, np.sqrt(deviation**2 + self.surrogate.noise_variance)

    def costs(self, targets: Floats) -> Floats:
        """From the model's own scale."""
        return np.asarray(self._best - np.log((1 - self._power * self._spread * targets).clip(min=TINY)) / self._power)

    def _likeliest_power(self, excess: Floats) -> float:
        """Under the weights of the last fit."""
        self.surrogate.fit(self._seen, excess, 0, self._slack)
        warped = np.array([_warped(excess, power) for power in POWERS])
        misfit = ((warped @ self.surrogate.residual_precision()) * warped).sum(axis=1)
        # The second term is the Jacobian, without which the strongest compression would always win.
        return float(POWERS[np.argmin(np.log(misfit.clip(min=TINY**2)) / 2 + POWERS * excess.mean())])


def _warped(excess: Floats, power: float) -> Floats:
    """`excess` is the logarithm of each value's ratio to the best."""
    return -np.expm1(-power * excess) / power
