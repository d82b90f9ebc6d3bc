"""The best setting that was measured."""

from collections.abc import Sequence

import numpy as np

from ...linear.arrays import Floats, Ints
from ..distributions import each_of, t_critical
from ..response_model import ResponseModel
from .ranking import Choices
from .results import Best, Effect, SettingMean

MOST_TIES_LISTED = 50


def find_best(model: ResponseModel, effects: Sequence[Effect]) -> Best | None:
    choices = Choices.of(model, model.coding.factors)
    candidates = np.flatnonzero(choices.finished)
    if not len(candidates) or not model.coding.factors:
        return None
    ranked = choices.rank(candidates, choices.outdone(effects))
    listed = ranked[: MOST_TIES_LISTED + 1]
    figures = np.maximum(model.scale.back(_intervals(choices, listed, len(ranked))), model.scale.floor)
    winner, *ties = (SettingMean(choices.labels(at), *row) for at, row in zip(listed, figures.T.tolist(), strict=True))
    return Best(winner, tuple(ties), len(ranked) - 1, len(candidates))


def _intervals(choices: Choices, listed: Ints, racing: int) -> Floats:
    """The winner of a close race was lucky, so the intervals hold for every setting in the race at once."""
    model = choices.model
    if len(model.coding.factors) == 1 and not model.coding.continuous:  # A setting is a level, and has its interval.
        directions = model.errors.fit.setting_directions(choices.codes[listed])
        return model.errors.estimate(directions, model.only).intervals(model.options.alpha)[:, :, 0]
    reach = t_critical(choices.df, each_of(racing, model.options.alpha)) * np.sqrt(choices.variances[listed])
    return choices.means[listed] + np.outer([0, -1, 1], reach)
