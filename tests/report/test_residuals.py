"""The residual picture shows what was planted."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import doe
from doe.report import plot

REPEATS = 100


def picture(noise: np.ndarray):
    """Two settings take turns, and the second is twice as slow."""
    seconds = np.tile([1.0, 2.0], REPEATS) * np.exp(noise)
    return plot.residuals(doe.analyze(pd.DataFrame({"solver": ["cg", "lu"] * REPEATS, "wall_s": seconds}))).axes


def test_the_shading_is_as_wide_as_each_settings_noise():
    spreads = np.array([0.01, 0.04])
    by_fit, _, _ = picture(np.random.default_rng(1).normal(0, np.tile(spreads, REPEATS)))
    corners = by_fit.collections[-1].get_paths()[0].vertices
    widths = pd.Series(corners[:, 1]).groupby(corners[:, 0].round()).max()
    assert widths.to_numpy() == pytest.approx(100 * spreads * np.sqrt(2 / np.pi), rel=0.2)


def test_each_residual_stands_at_its_own_normal_quantile():
    _, by_normal, _ = picture(np.random.default_rng(2).normal(0, 0.02, 2 * REPEATS))
    quantiles, residuals = np.asarray(by_normal.collections[0].get_offsets()).T
    assert quantiles == pytest.approx(norm.ppf((pd.Series(residuals).rank() - 0.5) / len(residuals)))


def test_the_curve_follows_a_drift():
    drift = np.linspace(-0.03, 0.03, 2 * REPEATS)
    _, _, by_order = picture(drift + np.random.default_rng(3).normal(0, 0.01, 2 * REPEATS))
    assert np.asarray(by_order.lines[-1].get_ydata()) == pytest.approx(100 * drift, abs=0.6)
