"""What a setting is expected to add to the front of several responses."""

import numpy as np

from doe.tune.domain import Points
from doe.tune.history import History
from doe.tune.model.encoding import Coordinates, Encoding, Floats
from doe.tune.model.scores import failures_last
from doe.tune.model.warped import WarpedModel

# These bound the time that a choice takes. The responses share the first two.
MOST_PREDICTIONS = 24_000
SHORTLIST = 400
DRAWS = 64

HOPE = 2.0
"""The standard deviations by which a candidate is taken to beat its mean, to make the shortlist."""
FREEDOM = 3
"""Of the Student's t that outcomes are drawn from. Programs surprise a model far more often than a normal law says."""
EXTRA_STEPS = 2
"""Under a wide prior, the weights have this many times as far to climb."""


class FrontGain:
    """Expected maximin improvement (Svenson and Santner, 2016): by how much a run would beat the front so far.

    Costs are logarithms, so the gain is a ratio, as in the epsilon indicator (Zitzler et al., 2003).
    The largest expected gain often lies in a lone corner, whose run says little about any other setting. So a run is
    credited with each candidate's squared gain, by the share of that one's variance that it would remove: integrated
    variance reduction (Cohn, 1996), weighted towards the front (Picheny et al., 2010). Its own share is 1.
    """

    def __init__(self, encoding: Encoding, history: History, random: np.random.Generator) -> None:
        self._history, self._random = history, random
        self._models = [WarpedModel(encoding) for _ in range(1 + len(history.others))]

    def fit(self, coordinates: Coordinates, chosen: Points, steps: int) -> None:
        history = self._history
        costs = np.column_stack([_comparable_costs(each) for each in (history, *history.others.values())])
        self._front = self._measured_front = costs[history.on_front()]
        costs = costs[chosen]
        behind = (-gains(self._front, costs)).clip(min=0) if len(self._front) else np.zeros(len(costs))
        for model, column in zip(self._models, costs.T, strict=True):
            model.fit(coordinates, column, behind, EXTRA_STEPS * steps)

    def expect(self, pending: Coordinates) -> None:
        """Takes the models' means for the results of all the runs under way (Ginsbourger et al., 2010)."""
        believed = np.column_stack([model.believe(pending) for model in self._models])
        if not self._history.excesses:  # Or they may break a requirement, and leave their part of the front open.
            self._front = np.vstack([self._measured_front, believed])

    def promise(self, candidates: Points, coordinates: Coordinates, chance: Floats) -> Floats:
        """Each candidate's promise. `chance` is its chance to meet the requirements.

        Of too many candidates a fresh sample is weighed each time, and the rest come last.
        """
        if not len(self._front):
            return chance
        weighed, most = np.arange(len(chance)), MOST_PREDICTIONS // len(self._models)
        if len(weighed) > most:
            weighed = self._random.choice(weighed, most, replace=False)
        promise = np.full(len(chance), -np.inf)
        promise[weighed] = self._weigh(candidates[weighed], coordinates[weighed], chance[weighed])
        return promise

    def _weigh(self, candidates: Points, coordinates: Coordinates, chance: Floats) -> Floats:
        mean, deviation = np.stack([model.predict(coordinates) for model in self._models], axis=-1)
        hoped = gains(self._front, self._costs(mean - HOPE * deviation))
        hoped = np.where(hoped > 0, hoped * chance, hoped + chance - 1)
        short = self._shortlist(candidates, hoped)
        outcomes = mean[short] + self._luck()[:, None] * deviation[short]
        drawn = gains(self._front, self._costs(outcomes.reshape(-1, len(self._models))))
        expected = drawn.clip(min=0).reshape(DRAWS, len(short)).mean(axis=0) * chance[short]
        short, expected = short[expected > 0], expected[expected > 0]
        # The rest follow in the order of their hopes.
        promise: Floats = hoped - hoped.max()
        promise[short] = self._shares_told(coordinates[short]) @ expected**2 * chance[short]
        return promise

    def _shortlist(self, candidates: Points, hoped: Floats) -> Points:
        """The places of some untried candidates with high hopes, each setting once."""
        most = SHORTLIST // len(self._models)
        places = {tuple(candidates[at].tolist()): at for at in np.argsort(-hoped)[: 3 * most]}
        short = np.array([at for point, at in places.items() if self._history.is_new(point)], int)
        # The highest hopes are often near copies of one setting, so some lower ones take their places.
        return short[np.argsort(np.arange(len(short)) * self._random.random(len(short)) ** 2)[:most]]

    def _shares_told(self, coordinates: Coordinates) -> Floats:
        """The share of each setting's variance that a run at each other would remove, over all the responses."""
        return np.asarray(np.mean([model.surrogate.correlations(coordinates) ** 2 for model in self._models], axis=0))

    def _luck(self) -> Floats:
        """A row a draw and a column a response, in standard deviations."""
        normal = self._random.standard_normal((DRAWS, len(self._models)))
        return np.asarray(normal / np.sqrt(self._random.chisquare(FREEDOM, (DRAWS, 1)) / FREEDOM))

    def _costs(self, targets: Floats) -> Floats:
        return np.column_stack([model.costs(column) for model, column in zip(self._models, targets.T, strict=True)])


def gains(front: Floats, costs: Floats) -> Floats:
    """By how much all of a row's costs could rise before a point of the front beat it. Below 0 where one does."""
    columns = np.ascontiguousarray(costs.T)
    least = np.full(len(costs), np.inf)
    for point in front:
        np.minimum(least, (point[:, None] - columns).max(axis=0), out=least)
    return least


def _comparable_costs(history: History) -> Floats:
    """A response that reaches 0 has no ratios, so its range sets its scale."""
    costs = failures_last(history.costs())
    return costs if history.in_logs else costs / (np.ptp(costs) or 1)
