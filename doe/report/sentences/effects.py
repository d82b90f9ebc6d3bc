"""Which factors move a response, by how much, and which do not. Each sentence follows from an effect's standing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from doe.analysis.anova.effects.factors import FEW_LEVELS
from doe.analysis.anova.effects.results import Comparison, Effect, Standing
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.report.page import Point
from doe.report.sentences.dependence import dependence_point, host_point, host_reversal, varying_size
from doe.report.sentences.growth import growth_points
from doe.report.sentences.phrases import compare
from doe.report.sentences.why import reasons_for
from doe.report.units import TIMES_FROM, known, listing, number, percent, quantity

MOST_EFFECTS_IN_FULL = 6
MOST_FACTORS_NAMED = 20
MOST_SHARES = 4
MOST_LIMITS = 3
SMALLEST_SHARE = 0.01
NO_REPEATS = "The table holds no repeats, so the noise is unknown: a small difference may be chance."
KINDS = {"code": "the code", "environment": "the environment", "code:environment": "how the two combine"}


def effect_points(findings: Findings, anova: Anova) -> Iterator[Point]:
    """The largest effect first; then the factors that were shown not to matter, and those that were not shown to.

    The baseline's factor has a passage of its own.
    """
    effects = [
        effect for effect in anova.effects if not anova.comparisons or effect.factor != anova.comparisons[0].factor
    ]
    for rank, effect in enumerate(effect for effect in effects if effect.is_real):
        point = stated_point(findings, anova, effect)
        if rank >= MOST_EFFECTS_IN_FULL and effect.standing is Standing.DIFFERS:
            point = Point(point.text)
        details = [*point.details, *qualifications(anova, effect, dependence_stated=bool(point.details))]
        if reversal := host_reversal(effect, anova, findings.margin):
            details.insert(0, reversal)
        yield replace(point, details=details, factor=effect.factor)
    for standing in Standing:
        if alike := [effect for effect in effects if effect.standing is standing and not effect.is_real]:
            yield from _not_found(findings, anova, standing, alike)


def stated_point(findings: Findings, anova: Anova, effect: Effect) -> Point:
    """An effect that has a sentence of its own, with all its details."""
    sentences = [compare(pair, anova, findings.margin) for pair in effect.headline]
    match effect.standing:
        case Standing.DIFFERS:
            details: list[str | Point] = [*_other_levels(findings, anova, effect)]
            if varying := varying_size(effect, anova, findings.margin):
                details.append(Point(varying, minor=not effect.reverses))
            details += growth_points(effect, anova)
            return Point(sentences[0], details, reasons=reasons_for(findings, anova, effect.headline[0]))
        case Standing.DEPENDS:
            return dependence_point(findings, anova, effect)
        case Standing.BY_HOST:
            return host_point(effect, anova, findings.margin)
        case Standing.MEASURED:
            return Point(sentences[0], [*_other_levels(findings, anova, effect), *growth_points(effect, anova)])
        case _ if effect.partners:
            statement = f"{effect.factor} matters in combination with {listing(effect.partners)}."
            return Point(statement, [f"On average, {sentence}" for sentence in sentences])
    return Point(f"{effect.factor} matters, though no two of its levels were told apart.", sentences)


def _not_found(findings: Findings, anova: Anova, standing: Standing, effects: Sequence[Effect]) -> Iterator[Point]:
    """Finding no effect is not finding that there is none, so each comes with what could have been missed."""
    margin, names = findings.margin, listing((effect.factor for effect in effects), MOST_FACTORS_NAMED, "or")
    seen = [compare(pair, anova, margin) for effect in effects for pair in effect.headline][:MOST_EFFECTS_IN_FULL]
    match standing:
        case Standing.NEGLIGIBLE:
            extent = " on average, and no setting stands out" if len(anova.effects) > 1 else ""
            yield Point(f"No practical difference from {names}: the levels are within {percent(margin)}{extent}.")
        case Standing.UNCONFIRMED:
            yield Point("Not confirmed, since among this many tests it could be chance:", seen)
        case Standing.LEAKED:
            sources = listing(
                dict.fromkeys(term for one in effects for term in anova.term(one.factor).leaks_from), 2, "or"
            )
            yield Point(f"Not shown to matter: {names}. An interaction such as {sources} leaks as much into them here.")
        case Standing.BY_HOST:
            yield from (replace(stated_point(findings, anova, one), factor=one.factor) for one in effects)
        case Standing.MEASURED:
            yield from (replace(stated_point(findings, anova, one), factor=one.factor) for one in effects)
            yield Point(NO_REPEATS)
        case Standing.NOT_FOUND:
            missed = limits(effects, anova)
            varying = listing(effect.factor for effect in effects if effect.varies_by_host)
            details = [f"The hosts disagree on the effect of {varying}."] if varying else []
            yield Point(f"No effect found for {names}. A difference of up to {missed} could have been missed.", details)
        case _:
            yield Point(f"These runs cannot tell whether {names} matters.", seen)


def qualifications(anova: Anova, effect: Effect, *, dependence_stated: bool) -> Iterator[Point]:
    for test in (test for test in anova.terms if test.significant):
        rivals = listing(test.aliases, 2, "or")
        if test.factors == (effect.factor, effect.factor):
            yield Point("The effect is curved, so two levels do not tell all of it.")
        elif test.factors == (effect.factor,) and rivals:
            yield Point(f"This design cannot tell it from {rivals}.")
        elif set(test.factors) == {effect.factor, *effect.partners} and rivals and dependence_stated:
            text = (
                f"This design cannot tell its dependence on {listing(effect.partners)} from the interaction {rivals}."
            )
            yield Point(text, minor=effect.standing is Standing.DIFFERS)


def _other_levels(findings: Findings, anova: Anova, effect: Effect) -> Iterator[str]:
    """With more than two levels the statement is of two, so place the rest against the better of those."""
    overall, levels = effect.headline[0], len(anova.levels.get(effect.factor, ()))
    if effect.factor in findings.structure.continuous or any(one.speedups for one in effect.growth):
        return
    others = [pair for pair in effect.pairs if pair.reference == overall.reference and pair.level != overall.level]
    others.sort(key=lambda pair: -abs(pair.size) if pair.is_measured else 0)
    if levels <= FEW_LEVELS or not effect.pairs:
        alike = [pair for pair in effect.pairs if pair.is_alike and pair not in others]
        yield from (compare(pair, anova, findings.margin, brief=True) for pair in [*others, *alike])
        return
    text = f"These are the extremes of {levels:,} levels."
    if effect.standing is Standing.DIFFERS and (close := listing(_close_to_best(others), most=3)):
        text += f" {close} cannot be told from {overall.reference}."
    yield text


def _close_to_best(others: Sequence[Comparison]) -> list[str]:
    return [pair.level for pair in reversed(others) if pair.is_measured and not pair.differs and not pair.is_bound]


def limits(effects: Sequence[Effect], anova: Anova) -> str:
    """What could have been missed: a limit for each of a few factors, else the largest."""
    each = {effect.factor: _could_miss(effect, anova) for effect in effects}
    if len(each) <= MOST_LIMITS and len(set(each.values())) > 1:
        return listing(f"{limit} for {factor}" for factor, limit in each.items())
    ratios = all(known(effect.could_miss) for effect in effects)
    return each[max(effects, key=lambda one: one.could_miss if ratios else one.could_miss_difference).factor]


def _could_miss(effect: Effect, anova: Anova) -> str:
    if not known(ratio := effect.could_miss):
        return quantity(effect.could_miss_difference, anova.measure)
    return f"{number(ratio, 2)} times" if ratio >= TIMES_FROM else percent(ratio - 1)


def variation_points(anova: Anova) -> Iterator[Point]:
    """The largest terms; and code against environment, where the plan says which factor is which."""
    terms = sorted((t for t in anova.terms if t.significant and t.share >= SMALLEST_SHARE), key=lambda t: -t.share)
    if not terms or len(anova.effects) < 2:
        return
    names = [" with ".join(t.factors) if len(set(t.factors)) > 1 else t.term for t in terms[:MOST_SHARES]]
    shares = ", ".join(f"{name} {percent(test.share)}" for name, test in zip(names, terms, strict=False))
    if anova.variation.get("unexplained"):
        shares += f"; unexplained {percent(anova.variation['unexplained'])}"
    kinds = [f"{name} {percent(anova.variation[kind])}" for kind, name in KINDS.items() if anova.variation.get(kind)]
    details = [f"By kind: {', '.join(kinds)}."] if len(kinds) > 1 else []
    yield Point(f"Shares of the variation: {shares}.", details, minor=True)
