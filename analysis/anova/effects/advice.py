"""The advice: the best choice for each size or environment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...linear.arrays import Bools, Floats, Ints, cross_count, mean_by, number_rows, renumber
from ...linear.terms import ancestors
from ...structure import Scaling
from ..response_model import ResponseModel
from ..results import TermTest
from .best import MOST_TIES_LISTED
from .predicted_best import predict_best
from .ranking import Choices
from .results import Advice, Effect, SettingMean, Standing

MOST_PREDICTIONS = 8
"""With more cases than this, no setting that was not run is sought for each."""
FARTHEST_TIE, FARTHEST_TIE_UNREPEATED = 1.5, 1.1
"""However great the noise, a choice that measured this many times worse is not advised."""


@dataclass(frozen=True, eq=False)
class _Standings:
    """How each choice does against the others in its circumstance. Each array has an entry a choice."""

    circumstance: Ints
    """The number of its levels of the given factors."""
    option: Ints
    """The number of its levels of the chosen ones."""
    is_good: Bools
    """It wins or ties."""
    regret: Floats
    """How far it is behind the winner."""

    @classmethod
    def of(cls, choices: Choices, effects: Sequence[Effect], given: Sequence[str], chosen: Sequence[str]) -> Self:
        model, circumstance, option = choices.model, _numbered(choices, given), _numbered(choices, chosen)
        outdone = choices.outdone([effect for effect in effects if effect.factor in chosen])
        is_good, regret = np.zeros(len(option), bool), np.zeros(len(option))
        tolerance = np.log1p(model.options.margin) if model.scale.logged else 0
        farthest = FARTHEST_TIE if model.sample.layout.pure_df else FARTHEST_TIE_UNREPEATED
        if any(effect.standing is Standing.MEASURED for effect in effects):
            farthest = 1 + model.options.margin  # The noise is unknown, so it excuses nothing.
        for members in _groups(circumstance, choices.finished):
            ranked = choices.rank(members, outdone, tolerance)
            regret[members] = model.scale.worse * (choices.means[members] - choices.means[ranked[0]])
            reach = np.log(farthest) if model.scale.logged else (farthest - 1) * abs(choices.means[ranked[0]])
            is_good[ranked] = regret[ranked] <= reach + model.rounding
        return cls(circumstance, option, is_good, regret)

    def good_throughout(self, members: Ints) -> list[int]:
        """One choice of each option that wins or ties in all the members' circumstances; the best on average first."""
        _, first, position = np.unique(self.option[members], return_index=True, return_inverse=True)
        qualifies = np.bincount(position, self.is_good[members]) == len(np.unique(self.circumstance[members]))
        order = np.argsort(np.bincount(position, self.regret[members]), kind="stable")
        return [int(members[first[at]]) for at in order if qualifies[at]]


def advise(model: ResponseModel, effects: Sequence[Effect], terms: Sequence[TermTest]) -> tuple[Advice, ...]:
    """As few pieces of advice as cover every size and environment. With no effect found, there is none."""
    given, chosen = _roles(model, effects)
    if not chosen:
        return ()
    choices = Choices.of(model, [*given, *chosen])
    standings = _Standings.of(choices, effects, given, chosen)
    circumstance, option, regret = standings.circumstance, standings.option, standings.regret
    named, groups, picks = _fewest_cases(choices, given, standings)
    advice = []
    for members, pick in zip(groups, picks, strict=True):
        if (candidates := len(np.unique(option[members]))) > 1 or not choices.finished.all():
            covered = np.unique(circumstance[members])
            piece = _advice(choices, pick, given, named, chosen, candidates)
            ruled_out = _ruled_out(choices, pick[0], circumstance, option, covered)
            advised = members[option[members] == option[pick[0]]]
            piece = replace(piece, leads=bool(regret[members].min() >= regret[advised].max()), ruled_out=ruled_out)
            piece = replace(piece, has_gaps=_has_gaps(choices, chosen, circumstance, covered))
            if not (piece.holds_for or model.options.require) and len(groups) <= MOST_PREDICTIONS:
                predicted = predict_best(model, terms, choices.codes[pick[0]], chosen)
                if predicted and not predicted.low <= piece.mean <= predicted.high:
                    piece = replace(piece, predicted=predicted)
            advice.append(piece)
    return tuple(piece for piece in advice if piece.candidates > 1 or piece.ruled_out)


def _fewest_cases(
    choices: Choices, given: list[str], standings: _Standings
) -> tuple[list[str], list[Ints], list[list[int]]]:
    """The fewest given factors that the advice must name, the choices in each of their cases, and the good ones."""

    def cases(named: list[str]) -> tuple[list[str], list[Ints], list[list[int]]]:
        groups = _groups(_numbered(choices, named), choices.finished)
        return named, groups, [standings.good_throughout(members) for members in groups]

    for fewer in ([], *([name] for name in given)):
        named, groups, picks = cases(fewer)
        if all(picks):
            return named, groups, picks
    return cases(given)


def _roles(model: ResponseModel, effects: Sequence[Effect]) -> tuple[list[str], list[str]]:
    """The factors that the advice is given for, and those that it is about."""
    coding, sample, structure = model.coding, model.sample, model.sample.runs.structure
    real = {effect.factor for effect in effects if effect.is_real or effect.standing is Standing.MEASURED}
    real |= {partner for effect in effects if effect.is_real for partner in effect.partners}
    if structure.is_tuning or (real and coding.continuous) or model.unmet.any():
        real = set(coding.factors)
    # A choice is sound only with the other levels that it finishes with.
    troubled = np.vstack([sample.lost, sample.layout.settings[sample.censored | sample.thinned]])
    if real and len(troubled):
        counts = zip(coding.factors, troubled.T, strict=True)
        real |= {name for name, codes in counts if len(set(codes)) < len(coding.levels[name])}
    real |= ancestors(real, coding.parents)
    given = [name for name in coding.factors if structure.is_given(name) and not _buys_a_requirement(model, name)]
    if len(given) == len(coding.factors):  # With no code to choose, the environment is the choice.
        given = [name for name in given if structure.scales.get(name) in (Scaling.SIZE, Scaling.WORKLOAD)]
    return [name for name in given if name in real], [name for name in coding.factors if name in real - set(given)]


def _buys_a_requirement(model: ResponseModel, factor: str) -> bool:
    """Whether it is a size whose cheapest level never meets the requirements. It is chosen then, as a mesh is."""
    if model.sample.runs.structure.scales.get(factor) is not Scaling.SIZE or not model.unmet.any():
        return False
    levels = renumber(model.sample.layout.settings[:, model.coding.factors.index(factor)])
    cheapest = mean_by(levels, model.scale.worse * model.setting_means[:, None]).argmin()
    return bool(model.unmet[levels == cheapest].all())


def _numbered(choices: Choices, factors: Sequence[str]) -> Ints:
    return number_rows(choices.codes[:, np.isin(choices.model.coding.factors, factors)])[0]


def _groups(numbers: Ints, kept: Bools) -> list[Ints]:
    """The kept positions that have each number."""
    positions = np.flatnonzero(kept)
    positions = positions[np.argsort(numbers[positions], kind="stable")]
    return np.split(positions, np.flatnonzero(np.diff(numbers[positions])) + 1) if len(positions) else []


def _advice(
    choices: Choices,
    pick: Sequence[int],
    given: Sequence[str],
    named: Sequence[str],
    chosen: Sequence[str],
    candidates: int,
) -> Advice:
    def levels(choice: int, factors: Sequence[str]) -> dict[str, str]:
        setting = choices.model.coding.active(choices.codes[choice])
        return {name: level for name, level in setting.items() if name in factors}

    winner, *ties = pick
    mean = choices.means[winner]
    if abs(mean) <= choices.model.rounding:
        mean = 0.0
    return Advice(
        where=levels(winner, named),
        holds_for=tuple(name for name in given if name not in named),
        setting=levels(winner, chosen),
        mean=float(choices.model.scale.back(np.array(mean))) if len(named) == len(given) else np.nan,
        leads=True,
        averaged_over=_varying(choices, winner, [*given, *chosen]),
        ties=tuple(levels(tie, chosen) for tie in ties[:MOST_TIES_LISTED]),
        tie_count=len(ties),
        candidates=candidates,
    )


def _varying(choices: Choices, choice: int, fixed: Sequence[str]) -> tuple[str, ...]:
    """The other factors that take several levels among a choice's settings."""
    factors, settings = choices.model.coding.factors, choices.model.sample.layout.settings
    own = settings[(settings == choices.codes[choice])[:, np.isin(factors, fixed)].all(axis=1)]
    return tuple(name for name, codes in zip(factors, own.T, strict=True) if len(set(codes)) > 1)


def _has_gaps(choices: Choices, chosen: Sequence[str], circumstance: Ints, covered: Ints) -> bool:
    """Whether a level of a chosen factor was measured in some of these circumstances and not in others."""
    rows = np.isin(circumstance, covered)
    codes = choices.codes[rows][:, np.isin(choices.model.coding.factors, chosen)]
    return not all(cross_count(renumber(circumstance[rows]), renumber(levels)).all() for levels in codes.T)


def _ruled_out(choices: Choices, winner: int, circumstance: Ints, option: Ints, covered: Ints) -> SettingMean | None:
    """The unfinished choice that measured best against the winner, in the same circumstances."""
    advised = np.full(circumstance.max() + 1, np.nan)
    same = (option == option[winner]) & np.isin(circumstance, covered)
    advised[circumstance[same]] = choices.means[same]
    lead = choices.model.scale.worse * (advised[circumstance] - choices.means)
    lead[choices.finished] = np.nan
    if not (lead > 0).any():
        return None
    best = int(np.nanargmax(lead))
    setting = choices.model.coding.active(choices.codes[best])
    return SettingMean(setting, float(choices.model.scale.back(choices.means[best])))
