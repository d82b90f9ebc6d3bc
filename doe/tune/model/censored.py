"""What the trials that were stopped would probably have cost. Models learn from this; no output shows it."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx

from doe.tune.model.encoding import Coordinates, Encoding, Floats
from doe.tune.model.surrogate import Surrogate

FIRST_GUESS = 0.7
"""How far above its bound each cost starts: twice the time."""


class Imputation:
    """Each lower bound gives way to the mean above it of what the other trials predict (Schmee and Hahn, 1979)."""

    def __init__(self, encoding: Encoding) -> None:
        self._surrogate = Surrogate(encoding)

    def costs(self, coordinates: Coordinates, costs: Floats, is_bound: NDArray[np.bool_], rounds: int) -> Floats:
        """A failure's infinite cost stays as it is."""
        ran = np.isfinite(costs)
        bounds, is_bound = costs[ran], is_bound[ran]
        guesses = bounds + FIRST_GUESS * is_bound
        if not (is_bound.any() and np.ptp(guesses)):
            return costs
        for _ in range(rounds):
            spread = guesses.std()
            self._surrogate.fit(coordinates[ran], (guesses - guesses.mean()) / spread, 1)
            means = guesses - spread * self._surrogate.held_out_errors()
            deviations = spread * self._surrogate.held_out_deviations()
            mills_ratio = np.sqrt(2 / np.pi) / erfcx((bounds - means) / deviations / np.sqrt(2))
            guesses = np.where(is_bound, means + deviations * mills_ratio, bounds)
        imputed = costs.copy()
        imputed[ran] = guesses
        return imputed
