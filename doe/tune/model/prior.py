"""What a surrogate assumes of standardised targets before it sees any."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from doe.tune.model.encoding import Aspect, Encoding, Floats

TOTAL_RELEVANCE = 1.5
TOTAL_MAIN_EFFECTS = 2.0


@dataclass(frozen=True)
class Prior:
    """A normal law for the logarithms of each aspect's relevance, then of each one's main effect, then of the noise.

    Each spread is the standard deviation of a part of those logarithms, which a group of them has in common.
    """

    noise: float = 0.005
    spread: float = 1.0
    """Of each one's own part."""
    aspect_spread: float = 0.0
    """An aspect that matters alone tends to matter in interactions too."""
    factor_spread: float = 1.0
    """An idle factor is dropped as a whole."""
    kernel_spread: float = 0.0
    """Some programs are nearly additive, and others far from it."""
    shifts: Mapping[Aspect, tuple[float, float]] = field(default_factory=dict)
    """How far a kind of aspect's relevance and main effect lie from an equal share, in logarithms."""
    least_scale: float = 1.0
    """Runs that differ only in an idle factor would shrink the scale, until nothing new seemed worth a try."""

    def mean(self, encoding: Encoding) -> Floats:
        share = 1 / max(encoding.factors, 1)
        equal = np.log([share * TOTAL_RELEVANCE, share * TOTAL_MAIN_EFFECTS])
        by_aspect = equal + np.array([self.shifts.get(aspect, (0, 0)) for aspect in encoding.aspects])
        return np.append(by_aspect.T, np.log(self.noise))

    def covariance(self, encoding: Encoding) -> Floats:
        count = len(encoding.aspects)
        parts = [
            (self.aspect_spread, np.tile(np.arange(count), 2)),
            (self.factor_spread, np.tile(encoding.factor_of_aspect, 2)),
            (self.kernel_spread, np.repeat([0, 1], count)),
        ]
        covariance = self.spread**2 * np.eye(2 * count + 1)
        for spread, groups in parts:
            covariance[:-1, :-1] += spread**2 * np.equal.outer(groups, groups)
        return covariance


USUAL_PRIOR = Prior()
"""For the scores of one response."""
