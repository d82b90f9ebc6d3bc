"""The weights that the model of a front learns from many runs, which set its prior for when it has few.

    python benchmarks/tuning_prior.py

Only made-up spaces are used, with other seeds than those that `tuning_fronts.py` scores. Prints the mean shift of each
kind of aspect from an equal share, and the geometric mean of the noise.
"""

import numpy as np
import pandas as pd
from tuning_fronts import RESPONSES, SPACES

from doe.analysis.tradeoffs.dominance import undominated
from doe.tune.domain import TableDomain
from doe.tune.model.encoding import Encoding
from doe.tune.model.front_gain import gains
from doe.tune.model.prior import Prior
from doe.tune.model.warped import WarpedModel

SEEDS = range(100, 110)
RUNS = 150
VAGUE = Prior(noise=0.001, spread=2.5, factor_spread=2.5, kernel_spread=2, least_scale=0.01)


def learned(table, random):
    """A row for each response and aspect. Like a search's runs, most of the sample lies near the front."""
    factors = table.drop(columns=RESPONSES)
    levels = {name: [str(level) for level in sorted(set(factors[name]))] for name in factors}
    domain = TableDomain(levels, factors.astype(str).to_dict("list"))
    encoding, costs = Encoding(domain, logarithms=True), np.log(table[RESPONSES].to_numpy()) * [-1, 1]
    behind = (-gains(costs[undominated(costs)], costs)).clip(min=0)
    odds = 1 / (behind + 0.1)
    runs = random.choice(len(table), RUNS, replace=False, p=odds / odds.sum())
    for column in costs[runs].T:
        model = WarpedModel(encoding, VAGUE)
        for _ in range(3):  # The power and the weights are each chosen given the other.
            model.fit(encoding.coordinates(np.array(domain.rows)[runs]), column, behind[runs], steps=30)
        logs = model.surrogate.log_weights
        shifts = (logs - VAGUE.mean(encoding))[:-1].reshape(2, -1)
        for aspect, relevance, main_effect in zip(encoding.aspects, *shifts, strict=True):
            yield {"aspect": aspect.name, "relevance": relevance, "main effect": main_effect, "noise": logs[-1]}


if __name__ == "__main__":
    random = np.random.default_rng(0)
    rows = pd.DataFrame(row for make in SPACES.values() for seed in SEEDS for row in learned(make(seed), random))
    print(rows.drop(columns="noise").groupby("aspect", sort=False).mean().round(1))
    print(f"noise {np.exp(rows.noise.mean()):.1g}")
