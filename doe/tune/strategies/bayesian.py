"""The default strategy: try the setting from which a model of the runs so far expects most."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.special import ndtr

from doe.tune.domain import Point, Points, SearchDomain
from doe.tune.history import History
from doe.tune.model.censored import Imputation
from doe.tune.model.encoding import Coordinates, Encoding, Floats
from doe.tune.model.feasibility import Feasibility
from doe.tune.model.front_gain import FrontGain
from doe.tune.model.modelled import modelled
from doe.tune.model.scores import scores_of, slack_of
from doe.tune.model.spending import TimeModel
from doe.tune.model.surrogate import Surrogate
from doe.tune.strategies.initial_design import initial_design

# The figures in docs/methods/tuning.md were measured with these sizes: measure again after a change.
INITIAL_RUNS = 8
FIRST_STEPS = 15
STEPS = 3
LEAST_GAIN = 0.25
"""In scores. Without it, the search would repeat its best setting at every level of a factor that does nothing."""

# The candidates in a space that is too large to list.
POOL = 200
POOL_RENEWED = 3
PARENTS = 5
MUTANTS = 400
MUTANTS_CHECKED = 15


def bayesian(domain: SearchDomain, history: History, random: np.random.Generator) -> Iterator[Point]:
    """Expected improvement (Jones, Schonlau and Welch, 1998) under a Gaussian process."""
    acquisition = Acquisition(domain, history, random)
    first, draws = acquisition.initial_design(), domain.shuffled(random)
    while (len(history) + len(history.pending) < INITIAL_RUNS or not history) and (point := next(first, None)):
        yield point
    while point := acquisition.choose() or next(draws, None):
        yield point


class Acquisition:
    """Weighs every setting of a space that is listed; of a larger one, a random pool and changes to the best."""

    def __init__(self, domain: SearchDomain, history: History, random: np.random.Generator) -> None:
        self._domain, self._history, self._random = domain, history, random
        self._encoding = Encoding(domain, logarithms=bool(history.others))
        self._surrogate = Surrogate(self._encoding)
        self._feasibility = Feasibility(self._encoding, history)
        self._front_gain = FrontGain(self._encoding, history, random) if history.others else None
        self._imputation = Imputation(self._encoding)
        self._time_model = TimeModel(domain, self._encoding, history.spending)
        self._weighs_time = False
        self._steps = FIRST_STEPS
        self._fitted_at: int | None = None
        """The number of runs at the last fit."""
        self._draws = domain.shuffled(random)
        self._pool = list(islice(self._draws, POOL))
        self._listed = None if domain.listed is None else self._encoding.coordinates(domain.listed)

    def initial_design(self) -> Iterator[Point]:
        return initial_design(self._domain, self._encoding, self._pool, self._random)

    def choose(self) -> Point | None:
        """None where there is nothing to learn from, or no untried candidate."""
        if self._fitted_at != self._history.runs and not self._fit():
            return None
        if self._history.pending:
            self._believe(self._encoding.coordinates(np.array(self._history.pending)))
        candidates = self._domain.listed
        if candidates is None:
            self._pool = [*islice(self._draws, POOL_RENEWED), *self._pool][:POOL]
            candidates = np.array([*self._pool, *self._nearby()])
        return next(self._by_promise(candidates, self._listed), None)

    def _fit(self) -> bool:
        """Returns whether there was anything to learn."""
        history, costs = self._history, self._history.costs()
        chosen = modelled(costs, self._random)
        is_level = costs[chosen].min() == costs[chosen].max()
        if is_level and not (self._front_gain or history.broken):
            return False
        tried = np.array(list(history.values))
        self._seen = self._encoding.coordinates(tried[chosen])
        is_stopped = history.is_stopped()[chosen]
        imputed = self._imputation.costs(self._seen, costs[chosen], is_stopped, STEPS)
        self._scores = np.zeros(len(chosen)) if is_level else scores_of(imputed)
        may_win = np.array([history.may_win(point) for point in history.values])[chosen]
        self._record = self._scores[may_win].min() if may_win.any() else None
        self._leaders = tried[chosen][np.argsort(self._scores)[:PARENTS]]
        if history.broken:
            self._leaders = np.array(sorted(history.values, key=history.standing)[:PARENTS])
        self._feasibility.fit(self._seen[~is_stopped], chosen[~is_stopped], self._steps)
        if self._front_gain:
            self._front_gain.fit(self._seen, chosen, self._steps)
            if (on_front := history.on_front()).any():
                self._leaders = tried[on_front]
        else:
            self._surrogate.fit(self._seen, self._scores, self._steps, slack_of(self._scores))
        # A front has its slow end too, so only the search for one best is thrifty.
        self._weighs_time = not self._front_gain and self._time_model.fit(tried[chosen], self._seen, self._steps)
        self._steps, self._fitted_at = STEPS, history.runs
        return True

    def _believe(self, pending: Coordinates) -> None:
        """Takes the model's own means for the results of a batch's runs so far (Ginsbourger et al., 2010)."""
        if self._front_gain:
            self._front_gain.expect(pending)
            return
        believed = self._surrogate.predict(pending)[0]
        slack = np.append(slack_of(self._scores), np.zeros(len(pending)))
        self._surrogate.fit(np.vstack([self._seen, pending]), np.append(self._scores, believed), 0, slack)
        if self._record is not None and not self._history.excesses:
            self._record = min(self._record, believed.min())

    def _promise(self, candidates: Points, coordinates: Coordinates) -> Floats:
        chance = self._feasibility.chance(coordinates)
        if self._front_gain:
            return self._front_gain.promise(candidates, coordinates, chance)
        if self._record is None:
            return chance
        mean, deviation = self._surrogate.predict(coordinates)
        lead = (self._record - LEAST_GAIN - mean) / deviation
        return np.asarray(deviation * (lead * ndtr(lead) + np.exp(-(lead**2) / 2) / np.sqrt(2 * np.pi)) * chance)

    def _by_promise(self, candidates: Points, coordinates: Coordinates | None = None) -> Iterator[Point]:
        """The untried candidates, best first."""
        coordinates = self._encoding.coordinates(candidates) if coordinates is None else coordinates
        promise = self._promise(candidates, coordinates)
        if self._weighs_time:
            promise = self._time_model.weighed(promise, candidates, coordinates, self._history.pending)
        return filter(self._history.is_new, (tuple(candidates[index].tolist()) for index in np.argsort(-promise)))

    def _nearby(self) -> list[Point]:
        """Promising allowed points: changes to the best settings, and then changes to the best of those."""
        found: list[Point] = []
        parents = self._leaders
        for _ in range(2):
            mutants = self._by_promise(self._mutants(parents))
            allowed = list(islice(filter(None, map(self._domain.settle, mutants)), MUTANTS_CHECKED))
            found += allowed
            parents = np.array(allowed[:PARENTS]) if allowed else parents
        return found

    def _mutants(self, parents: Points) -> Points:
        """Copies in which about two factors move, by a stride that is as likely to be short as long."""
        random, sizes = self._random, self._domain.sizes
        copies = random.choice(parents, MUTANTS)
        changed = random.random(copies.shape) < 1 / len(sizes)
        changed[np.arange(MUTANTS), random.integers(len(sizes), size=MUTANTS)] = True
        strides = np.floor(sizes ** random.random(copies.shape)).astype(int) * random.choice([-1, 1], copies.shape)
        return np.where(changed, (copies + strides) % sizes, copies)
