"""The settings that no other beats on every response."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from doe.measure import Kind

from ..anova.distributions import t_critical
from ..anova.effects.ranking import Choices
from ..anova.response_model import ResponseModel
from ..linear.arrays import Floats, Ints, mean_by, number_rows, positions_in, renumber
from ..structure import INACTIVE, Scaling
from .dominance import beyond_noise, undominated

MOST_TIES_LISTED = 10
FEWEST_FOR_A_PRICE = 3


@dataclass(frozen=True)
class Tradeoff:
    """A setting on a front, with the mean of each response."""

    setting: Mapping[str, str]
    values: Mapping[str, float]
    ties: tuple[Mapping[str, str], ...] = ()
    """Settings that measured better on some response, but by no more than the noise."""


@dataclass(frozen=True, eq=False)
class Front:
    where: Mapping[str, str]
    """The size, workload or environment that it is for."""
    points: tuple[Tradeoff, ...]
    """From the best on the first response to the worst."""
    candidates: Floats
    """The values of all the settings that finished and met the requirements, with a column a response."""
    price: float = nan
    """With two responses: how many times worse the first gets, on average, for a second that is twice as good."""


def find_fronts(models: Mapping[str, ResponseModel]) -> Iterator[Front]:
    """One for each circumstance, since a smaller problem would beat everything."""
    if len(models) < 2 or not (first := next(iter(models.values()))).coding.factors:
        return
    choices = [Choices.of(model, model.coding.factors) for model in models.values()]
    rows = np.array([positions_in(choices[0].codes, own.codes) for own in choices])
    usable = np.all([(at >= 0) & own.finished[at] for own, at in zip(choices, rows, strict=True)], axis=0)
    if not usable.any():
        return
    codes, own_rows = choices[0].codes[usable], list(zip(choices, rows[:, usable], strict=True))
    costs = np.column_stack([own.model.scale.worse * own.means[at] for own, at in own_rows])
    values = np.column_stack([own.model.scale.back(own.means[at]) for own, at in own_rows])
    reaches = np.column_stack([_reach(own)[at] for own, at in own_rows])
    given = _circumstances(list(models.values()), codes, costs)

    def setting(row: int) -> dict[str, str]:
        return {name: level for name, level in first.coding.decode(codes[row]).items() if level != INACTIVE}

    circumstance = number_rows(codes[:, np.isin(first.coding.factors, given)])[0]
    for members in np.split(np.argsort(circumstance, kind="stable"), np.cumsum(np.bincount(circumstance))[:-1]):
        ties = beyond_noise(members[undominated(costs[members])], costs, reaches)
        ranked = sorted(ties, key=lambda row: costs[row, 0])
        points = [
            Tradeoff(
                setting(row),
                dict(zip(models, values[row].tolist(), strict=True)),
                tuple(map(setting, ties[row][:MOST_TIES_LISTED])),
            )
            for row in ranked
        ]
        where = {name: level for name, level in points[0].setting.items() if name in given}
        price = _price(costs[ranked]) if all(model.scale.logged for model in models.values()) else nan
        yield Front(where, tuple(points), values[members], price)


def _reach(choices: Choices) -> Floats:
    """How far noise may have moved each mean. Without repeats that is unknown, and the values stand as measured."""
    model = choices.model
    noise = t_critical(choices.df, model.options.alpha) * np.sqrt(choices.variances)
    return np.nan_to_num(noise) * (model.sample.layout.pure_df > 0) + model.rounding


def _circumstances(models: Sequence[ResponseModel], codes: Ints, costs: Floats) -> list[str]:
    """The factors that one does not choose. A size is chosen after all if it buys something, as a finer mesh does."""
    structure, given = models[0].sample.runs.structure, []
    has_accuracy = any(model.scale.measure.kind is Kind.ACCURACY for model in models)
    for name, levels in zip(models[0].coding.factors, codes.T, strict=True):
        may_be_traded = has_accuracy or structure.scales.get(name) is Scaling.SIZE
        if structure.is_given(name) and not (may_be_traded and undominated(mean_by(renumber(levels), costs)).sum() > 1):
            given.append(name)
    return given


def _price(logs: Floats) -> float:
    """From the front's ends, if they lie at least twofold apart."""
    if logs.shape[1] != 2 or len(logs) < FEWEST_FOR_A_PRICE or logs[0, 1] - logs[-1, 1] < np.log(2):
        return nan
    return float(2 ** ((logs[-1, 0] - logs[0, 0]) / (logs[0, 1] - logs[-1, 1])))
