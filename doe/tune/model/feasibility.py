"""The chance that a setting meets the requirements."""

import numpy as np
from scipy.special import ndtr

from doe.tune.domain import Points
from doe.tune.history import History
from doe.tune.model.encoding import Coordinates, Encoding, Floats
from doe.tune.model.scores import failures_last
from doe.tune.model.surrogate import Surrogate


class ColumnModel:
    """A surrogate for one column, in that column's own units. A failure counts as the worst value seen."""

    def __init__(self, encoding: Encoding) -> None:
        self._surrogate = Surrogate(encoding)

    def fit(self, coordinates: Coordinates, values: Floats, steps: int) -> None:
        values = failures_last(values)
        self._centre, self._spread = values.mean(), values.std() or 1
        self._surrogate.fit(coordinates, (values - self._centre) / self._spread, steps)

    def predict(self, coordinates: Coordinates) -> tuple[Floats, Floats]:
        """Of what a run would measure, so with the noise."""
        mean, deviation = self._surrogate.predict(coordinates)
        deviation = np.sqrt(deviation**2 + self._surrogate.noise_variance)
        return self._centre + self._spread * mean, self._spread * deviation


class Feasibility:
    """The chance that a setting meets every requirement, from a model of each one's excess (Gardner et al., 2014)."""

    def __init__(self, encoding: Encoding, history: History) -> None:
        self._encoding, self._history = encoding, history
        self._models: dict[str, ColumnModel] = {}

    def fit(self, coordinates: Coordinates, chosen: Points, steps: int) -> None:
        for text, excesses in self._history.excesses.items():
            values = np.array([excesses.get(point, np.inf) for point in self._history.values])
            if text not in self._models:
                self._models[text] = ColumnModel(self._encoding)
            self._models[text].fit(coordinates, values[chosen], steps)

    def chance(self, coordinates: Coordinates) -> Floats:
        chance = np.ones(len(coordinates))
        for model in self._models.values():
            mean, deviation = model.predict(coordinates)
            chance *= ndtr(-mean / deviation)
        return chance
