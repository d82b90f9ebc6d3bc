"""The best setting of a fraction, which is often one that was not run."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from ...linear.arrays import Floats, Ints, cross_count
from ...linear.coding import AVERAGED
from ..response_model import ResponseModel
from ..results import TermTest
from .results import Optimum

LEAST_GAIN = 1000
"""In multiples of the fit's rounding, so that rounding cannot keep the search going in a circle."""


def predict_best(
    model: ResponseModel, terms: Sequence[TermTest], start: Ints, chosen: Collection[str]
) -> Optimum | None:
    """From a setting that was run, change one chosen factor at a time while the significant terms promise a gain."""
    fit, coding, settings = model.errors.fit, model.coding, model.sample.layout.settings
    significant = [test.factors for test in terms if test.significant]
    is_plain = not (coding.parents or coding.continuous or len(model.sample.lost) or model.sample.unfinished.any())
    if not (significant and chosen and is_plain and _is_fraction(settings)):
        return None
    kept = np.isin(np.arange(len(fit.model.centre)), [at for term in significant for at in fit.model.columns[term]])

    def directions(rows: Ints) -> Floats:
        return fit.directions(np.where(kept, coding.matrix(rows, fit.model.terms), fit.model.centre))

    moves = np.array(
        [(coding.factors.index(name), code) for name in chosen for code in range(len(coding.levels[name]))]
    )
    setting = start[None]
    while True:
        near = np.where(np.arange(setting.shape[1]) == moves[:, :1], moves[:, 1:], setting)
        gains = model.scale.worse * (directions(setting) - directions(near)) @ model.errors.coordinates[:, model.column]
        if not gains.max() > LEAST_GAIN * model.rounding:
            break
        setting = near[[gains.argmax()]]
    named = setting[0] != AVERAGED
    if (settings == setting)[:, named].all(axis=1).any():
        return None
    predicted = model.errors.estimate(directions(setting), model.only).intervals(model.options.alpha)
    mean, low, high = model.scale.back(predicted.ravel()).tolist()
    return Optimum(coding.active(setting[0]), mean, low, high) if low >= model.scale.floor else None


def _is_fraction(settings: Ints) -> bool:
    """Settings are missing, yet any two levels occur together, so no constraint seems to rule them out."""
    complete = len(settings) == np.prod(settings.max(axis=0) + 1.0)
    return not complete and all(cross_count(one, other).all() for one, other in combinations(settings.T, 2))
