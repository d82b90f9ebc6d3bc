"""The verdict over all groups, responses and levels.

A failure is a claim about one setting of many, so its interval allows for them all. A pass is a claim about every one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, product

import numpy as np

from ..anova.effects.clearance import clear, joined
from ..anova.response_model import ResponseModel
from ..anova.results import Anova
from ..errors import AnalysisError
from ..options import Options
from ..runs import Runs
from .evidence import Evidence, GatedLevel
from .results import Gate, Ground, Objection, Outcome


@dataclass(frozen=True, eq=False)
class Fitted:
    """A group's runs, with the table and the model of each response that varies."""

    runs: Runs
    responses: Mapping[str, tuple[Anova, ResponseModel]]


def judge(groups: Mapping[str, Fitted], options: Options, *, provisional: bool) -> Gate | None:
    """The gate, if one was asked for. A table that is not split is the one group ""."""
    if options.baseline is None or (margin := options.fail_if_worse) is None:
        return None
    factor, base = options.baseline
    responses = next(iter(groups.values())).runs.structure.responses
    if not responses:
        raise AnalysisError("--fail-if-worse needs a response. Name one with --response.")
    levels = dict.fromkeys(level for group in groups.values() for level in _levels(group.runs, factor) if level != base)
    objections: list[Objection] = []
    settings, together, could_miss = 0, 0, -np.inf
    for response in responses:
        for level in levels:
            found = {name: _evidence(group, response, factor, base, level, margin) for name, group in groups.items()}
            objections += [replace(one, group=name) for name, own in found.items() for one in own.objections]
            pending = [replace(one, group=name) for name, own in found.items() for one in own.pending]
            if pending:
                clearance = clear(joined([own.changes for own in found.values() if own.changes]), options.alpha)
                objections += compress(pending, ~(clearance.alone | clearance.together))
                settings, together = settings + len(pending), together + int(clearance.together.sum())
                could_miss = np.fmax(could_miss, clearance.could_miss * margin)
    if provisional and not objections:
        places = product(responses, levels, groups)
        objections = [Objection(Ground.UNFINISHED, response, level, group=name) for response, level, name in places]
    objections = _ranked(objections, groups)
    outcomes = {
        f"{response} ({name})" if name else response: _outcomes(objections, name, response, list(levels))
        for name in groups
        for response in responses
    }
    return Gate(margin, outcomes, tuple(objections), settings, together, float(could_miss) if together else np.nan)


def of_group(gate: Gate, name: str, responses: Sequence[str]) -> Gate:
    """One group's part of the verdict."""
    outcomes = {response: gate.outcomes[f"{response} ({name})"] for response in responses}
    return Gate(gate.margin, outcomes, tuple(one for one in gate.objections if one.group == name))


def _levels(runs: Runs, factor: str) -> Sequence[str]:
    """A group's levels. Where it has only one, the column is no factor."""
    return runs.structure.levels.get(factor) or runs.frame[factor].unique().tolist()


def _evidence(group: Fitted, response: str, factor: str, base: str, level: str, margin: float) -> Evidence:
    present = _levels(group.runs, factor)
    if level not in present or base not in present:
        return Evidence([Objection(Ground.MISSING if level not in present else Ground.NO_BASELINE, response, level)])
    return GatedLevel(group.runs, response, group.responses.get(response), factor, base, level, margin).evidence()


def _ranked(objections: Sequence[Objection], groups: Mapping[str, Fitted]) -> list[Objection]:
    """The gravest ground at each setting, gravest first, and among equals the worst."""

    def rank(objection: Objection) -> tuple[int, float]:
        pair, measure = objection.comparison, groups[objection.group].runs.structure.measure(objection.response)
        size = pair.size if pair and pair.is_measured else 0.0
        return -objection.ground.outcome.gravity, size if measure.higher_is_better else -size

    gravest: dict[object, Objection] = {}
    for one in sorted(objections, key=rank):
        gravest.setdefault((one.group, one.response, one.level, *one.where.items()), one)
    return list(gravest.values())


def _outcomes(objections: Sequence[Objection], group: str, response: str, levels: Sequence[str]) -> dict[str, Outcome]:
    """Each level's gravest outcome, from objections that are ranked."""
    own = [one for one in objections if (one.group, one.response) == (group, response)]
    return {level: next((one.ground.outcome for one in own if one.level == level), Outcome.PASS) for level in levels}
