"""Effects in as few words as stay true, for a report's first screen."""

from collections.abc import Iterator, Sequence

from doe.analysis.anova.effects.results import Effect, Standing
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.report.page import Point
from doe.report.sentences.dependence import host_reversal
from doe.report.sentences.effects import limits, qualifications, stated_point
from doe.report.sentences.growth import curve_point, has_curve
from doe.report.sentences.phrases import compare
from doe.report.units import listing

MOST_NAMED = 5
UNSTATED = (Standing.UNCONFIRMED, Standing.LEAKED, Standing.UNKNOWN)


def stated_effects(anova: Anova) -> list[Effect]:
    """Those that get a sentence of their own, largest first."""
    return [one for one in anova.effects if one.is_real or one.standing in (Standing.BY_HOST, Standing.MEASURED)]


def groups_by_effect(findings: Findings, response: str) -> dict[str, Findings]:
    """The groups in which the response varies, from the largest effect that was shown down."""

    def largest(name: str) -> float:
        pairs = [pair for effect in stated_effects(findings.groups[name].anova[response]) for pair in effect.headline]
        return max((abs(pair.size) for pair in pairs if pair.is_measured), default=0)

    names = (name for name, group in findings.groups.items() if response in group.anova)
    return {name: findings.groups[name] for name in sorted(names, key=largest, reverse=True)}


def short_point(findings: Findings, anova: Anova, effect: Effect, *, alone: bool = True) -> Point:
    """The statement, and the details without which it would mislead. A response that is `alone` has more room."""
    doubts = [point.text for point in qualifications(anova, effect, dependence_stated=False)]
    if effect.by_host and effect.standing is not Standing.BY_HOST:
        doubts.append(host_reversal(effect, anova, findings.margin))
    if alone and has_curve(anova, effect) and (curve := curve_point(effect, anova)):
        return Point(curve.text, [*curve.details, *doubts])
    whole = stated_point(findings, anova, effect)
    if effect.standing is Standing.DEPENDS:
        return Point(whole.text, [*_each_way(findings, anova, effect), *doubts])
    if effect.standing is Standing.BY_HOST:
        return whole
    if effect.reverses:
        doubts.insert(0, f"The order of its levels changes with {listing(effect.partners)}.")
    if len(anova.effects) == 1 and alone:  # The other levels are then the rest of the answer.
        return Point(whole.text, list(dict.fromkeys([*(detail.text for detail in whole.subpoints), *doubts])))
    return Point(whole.text, doubts)


def _each_way(findings: Findings, anova: Anova, effect: Effect) -> Iterator[str]:
    """For each level that is worse somewhere, the place where it is so by most."""
    shown = sorted((pair for pair in effect.headline if pair.differs), key=lambda pair: abs(pair.size))
    for pair in {pair.level: pair for pair in shown}.values():
        yield compare(pair, anova, findings.margin, brief=True)


def other_factors(anova: Anova, effects: Sequence[Effect]) -> Iterator[str]:
    """Sentences that only name the factors, by their standing."""

    def names(chosen: Sequence[Effect], last: str) -> str:
        return listing((effect.factor for effect in chosen), MOST_NAMED, last)

    if smaller := [effect for effect in effects if effect in stated_effects(anova)]:
        yield f"Smaller effects come from {names(smaller, 'and')}."
    if doubtful := [effect for effect in effects if effect.standing in UNSTATED]:
        yield f"Still open: {names(doubtful, 'and')}."
    if alike := [effect for effect in effects if effect.standing is Standing.NEGLIGIBLE]:
        yield f"No practical difference from {names(alike, 'or')}."
    if unfound := [effect for effect in effects if effect.standing is Standing.NOT_FOUND]:
        yield f"No effect found for {names(unfound, 'or')} (up to {limits(unfound, anova)} could have been missed)."
