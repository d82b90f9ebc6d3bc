"""Which factors mattered, as far as trials that a search chose can tell."""

import math

import numpy as np

from doe.tune.domain import SearchDomain
from doe.tune.history import History
from doe.tune.model.censored import Imputation
from doe.tune.model.encoding import Encoding, Floats
from doe.tune.model.modelled import modelled
from doe.tune.model.surrogate import Surrogate

FEWEST_SETTINGS = 4
FIT_STEPS = 30
CHANGES = 600
"""The settings, among those tried, at which each factor is changed."""
LEAST_EVIDENCE = 6.0
"""The log likelihood by which the model must beat a constant, on settings held out. Noise seldom does."""


def importance(domain: SearchDomain, history: History) -> dict[str, float]:
    """Each factor's total effect on a Gaussian process of the costs (Jansen, 1999), as shares that sum to 1."""
    random = np.random.default_rng(0)
    worked = np.isfinite(history.costs())
    costs, points = history.costs()[worked], np.array(list(history.values))[worked]
    if len(costs) < FEWEST_SETTINGS or not np.ptp(costs):
        return {}
    chosen = modelled(costs, random)
    encoding, points = Encoding(domain), points[chosen]
    coordinates, is_stopped = encoding.coordinates(points), history.is_stopped()[worked][chosen]
    costs = Imputation(encoding).costs(coordinates, costs[chosen], is_stopped, FIT_STEPS)
    targets = (costs - costs.mean()) / costs.std()
    model = Surrogate(encoding)
    model.fit(coordinates, targets, FIT_STEPS)
    if _evidence(targets, model.held_out_errors()) < LEAST_EVIDENCE:
        return {}

    def at_other_levels(factor: int) -> Floats:
        changed = around.copy()
        if len(levels := np.setdiff1d(points[:, factor], domain.sizes[factor])):
            is_active = around[:, factor] < domain.sizes[factor]
            changed[is_active, factor] = random.choice(levels, is_active.sum())
        return model.predict(encoding.coordinates(changed))[0]

    around = np.resize(points, (CHANGES, points.shape[1]))
    effects = [np.mean((at_other_levels(factor) - at_other_levels(factor)) ** 2) for factor in range(points.shape[1])]
    shares = {name: float(effect / sum(effects)) for name, effect in zip(domain.levels, effects, strict=True)}
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def _evidence(targets: Floats, errors: Floats) -> float:
    return len(targets) / 2 * math.log(targets.var() / max(np.mean(errors**2), np.finfo(float).tiny))
