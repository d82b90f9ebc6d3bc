"""An effect that depends on other factors is stated at their levels, since its average can mislead."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from doe.analysis.anova.effects.results import Comparison, Effect
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.report.page import Point
from doe.report.sentences.growth import growth_points
from doe.report.sentences.phrases import claim, compare, other_level, setting, size
from doe.report.sentences.why import reasons_for
from doe.report.units import directions, listing


def dependence_point(findings: Findings, anova: Anova, effect: Effect) -> Point:
    details = [*local_points(findings, anova, sorted(effect.headline, key=lambda pair: not pair.differs))]
    return Point(_dependence(effect, anova), [*details, *growth_points(effect, anova)])


def _dependence(effect: Effect, anova: Anova) -> str:
    """That the answer depends on the partners or, over many levels, how often it goes each way."""
    partners = listing(effect.partners)
    if len(effect.headline) == len(effect.simple):
        if not effect.reverses:
            return f"The effect of {effect.factor} depends on {partners}:"
        return _which_is_better(effect, anova, partners)
    rises = [pair.difference > 0 for pair in effect.simple if pair.differs]
    tallies = zip((sum(rises), len(rises) - sum(rises)), directions(anova.measure), strict=True)
    (most, usual), (fewest, opposite) = sorted(tallies, reverse=True)
    places = "levels" if len(effect.partners) == 1 else "settings"
    where = f"at {most:,} of the {len(effect.simple):,} {places} of {partners}"
    if fewest:
        where += f", and {opposite} at {fewest:,}"
    lead = ". The extremes:" if len(rises) > len(effect.headline) else ":"
    return f"{claim(effect.simple[0], anova, lambda than: f'{usual} {than}')} {where}{lead}"


def _which_is_better(effect: Effect, anova: Anova, depending_on: str) -> str:
    better = "is faster" if anova.measure.is_wall_time else "does better"
    return f"Which level of {effect.factor} {better} depends on {depending_on}:"


def host_point(effect: Effect, anova: Anova, margin: float) -> Point:
    """An effect that reverses between hosts, on the two that disagree most."""
    ranked = sorted((pair for pair in effect.by_host if pair.differs), key=lambda pair: pair.size)
    extremes = [
        replace(pair.worse_first(), where={"host": "".join(pair.where.values())}) for pair in (ranked[-1], ranked[0])
    ]
    sentences = [compare(pair, anova, margin, brief=True) for pair in extremes]
    return Point(_which_is_better(effect, anova, "the host"), sentences)


def host_reversal(effect: Effect, anova: Anova, margin: float) -> str:
    """The same in one passage, to stand beside an average. Empty if the effect does not reverse."""
    if not effect.by_host:
        return ""
    point = host_point(effect, anova, margin)
    return " ".join([point.text, *point.lines])


def local_points(findings: Findings, anova: Anova, pairs: Iterable[Comparison]) -> Iterator[Point]:
    """Comparisons at the levels of other factors, which lean on the statement above them for the names."""
    for pair in pairs:
        yield Point(compare(pair, anova, findings.margin, brief=True), reasons=reasons_for(findings, anova, pair))


def varying_size(effect: Effect, anova: Anova, margin: float) -> str:
    """What the average hides."""
    if not effect.varies or not effect.overall:
        return ""
    partners = listing(effect.partners)
    if effect.reverses:
        swaps = (compare(pair.worse_first(), anova, margin, brief=True) for pair in effect.varies)
        return f"Their order changes with {partners}. {' '.join(swaps)}"
    span = "; ".join(f"{_brief(pair, anova)} for {setting(pair.where)}" for pair in effect.varies)
    if len(effect.varies) < len(effect.simple):
        span += " (the extremes)"
    pair = effect.varies[0]
    if (pair.level, pair.reference) != (effect.overall.level, effect.overall.reference):
        span = f"against {other_level(pair.factor, pair.reference)}, {other_level(pair.factor, pair.level)} is {span}"
    return f"How much depends on {partners}: {span}."


def _brief(pair: Comparison, anova: Anova) -> str:
    if pair.differs or pair.is_bound:
        return size(pair, anova.measure)
    return "about equal" if pair.is_alike else "not clearly different"
