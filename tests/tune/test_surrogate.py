"""The Gaussian process and what it assumes, against the textbook's formulas."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from doe.tune.domain import TableDomain
from doe.tune.model.encoding import Aspect, Encoding
from doe.tune.model.prior import Prior
from doe.tune.model.surrogate import Surrogate


def grid(**levels):
    words = {name: [str(level) for level in each] for name, each in levels.items()}
    return TableDomain(words, pd.DataFrame(product(*words.values()), columns=list(words)).to_dict("list"))


def test_correlations_are_those_of_the_conditional_normal_law():
    domain, random = grid(block=[1, 2, 4, 6, 8], layout="abc"), np.random.default_rng(0)
    encoding = Encoding(domain, logarithms=True)
    points = random.permutation(encoding.coordinates(np.array(domain.rows)))
    model = Surrogate(encoding)
    model.fit(points[:9], random.normal(size=9), steps=10)

    *weights, noise = np.exp(model.log_weights)
    relevance, main_effect = np.reshape(weights, (2, -1))[:, encoding.aspect_of_column]
    distances = (points[:, None] - points) ** 2 @ relevance
    joint = (1 + distances / 2) ** -2 + points * main_effect @ points.T + noise * np.eye(len(points))
    given = joint[9:, 9:] - joint[9:, :9] @ np.linalg.solve(joint[:9, :9], joint[:9, 9:])
    deviations = np.sqrt(np.diag(given))
    assert model.correlations(points[9:]) == pytest.approx(given / np.outer(deviations, deviations), abs=1e-4)


@pytest.mark.parametrize(
    ("levels", "logarithms"),
    [([1, 2, 8, 16], [0, 1, 3, 4]), ([0, 1, 7, 15], [0, 1, 3, 4]), ([-1, 0, 2, 30], [0, 1, 2, 5])],
)
def test_a_logarithmic_axis_has_equal_steps_for_equal_ratios_and_takes_any_sign(levels, logarithms):
    domain = grid(threads=levels)
    encoding = Encoding(domain, logarithms=True)
    is_logarithm = encoding.aspect_of_column == encoding.aspects.index(Aspect.LOGARITHM)
    axis = encoding.coordinates(np.array(domain.rows))[:, is_logarithm][:, 0]
    assert (axis - axis[0]) / (axis[-1] - axis[0]) == pytest.approx(np.divide(logarithms, logarithms[-1]), abs=1e-6)


def test_weights_vary_together_by_the_parts_that_they_share():
    prior = Prior(spread=1, aspect_spread=2, factor_spread=3, kernel_spread=4)
    covariance = prior.covariance(Encoding(grid(layout="ab", order="cd")))
    # The layout's relevance with: itself, the order's, its own main effect, the order's main effect, and the noise.
    assert covariance[0].tolist() == [1 + 4 + 9 + 16, 16, 4 + 9, 0, 0]
