"""Which comparisons more runs would still make clearer."""

from collections.abc import Iterator, Sequence
from math import isfinite, log, log1p

from .anova.effects.factors import FEW_LEVELS
from .anova.effects.results import Comparison, Effect, Limit, Standing
from .anova.results import Anova
from .findings import Findings
from .gate.results import Ground, Outcome

KNOWN_WELL = 0.25
"""A difference is known well when its interval reaches no more than this share of it, or the margin, to each side."""
MENDED_BY_RUNS = (Ground.NOISE, Ground.STRAYS, Ground.NO_REPEATS)

Question = tuple[Anova, Comparison]


def open_questions(findings: Findings) -> list[Question]:
    """With a gate, those that keep it undecided. Without, all that the findings state and do not yet know well."""
    if findings.gate is None:
        return [
            (table, pair)
            for table in findings.responses
            for effect in table.effects
            for pair in _stated(findings, table, effect)
            if _can_be_narrowed(table, effect, pair) and not _is_settled(effect, pair, findings.margin)
        ]
    if findings.gate.outcome is not Outcome.UNDECIDED:
        return []
    return [
        (findings.anova[objection.response], objection.comparison)
        for objection in findings.gate.objections
        if objection.ground in MENDED_BY_RUNS and objection.comparison
    ]


def is_clear(findings: Findings) -> bool:
    """Once no question is open: whether that is because all were answered."""
    if findings.gate:
        return findings.gate.outcome is not Outcome.UNDECIDED
    return all(
        _is_settled(effect, pair, findings.margin)
        for table in findings.responses
        for effect in table.effects
        for pair in _stated(findings, table, effect)
    )


def _stated(findings: Findings, table: Anova, effect: Effect) -> Iterator[Comparison]:
    if effect.standing is Standing.BY_HOST:
        return  # That it reverses is the answer.
    if effect.standing is Standing.DEPENDS:
        yield from effect.simple
    elif findings.baseline and findings.baseline[0] == effect.factor:
        yield from table.comparisons
    else:
        yield from effect.headline
        if effect.overall and not findings.structure.is_given(effect.factor):
            yield from _against_the_best(effect.pairs, effect.overall.reference)


def _against_the_best(pairs: Sequence[Comparison], best: str) -> list[Comparison]:
    """Among many levels some two are always close, and no sentence tells those apart."""
    found = [pair for pair in pairs if best in (pair.level, pair.reference)]
    return found if len(found) < FEW_LEVELS else []


def _can_be_narrowed(table: Anova, effect: Effect, pair: Comparison) -> bool:
    if table.method == "misfit" or effect.standing is Standing.LEAKED:
        return False
    return pair.is_measured and pair.limit in (None, Limit.NO_REPEATS)


def _is_settled(effect: Effect, pair: Comparison, margin: float) -> bool:
    is_shown = pair.differs and effect.is_real
    if pair.is_alike or (is_shown and pair.is_bound):
        return True
    if not (pair.low > 0 and isfinite(pair.high)):
        return is_shown and (pair.difference_high - pair.difference_low) / 2 <= KNOWN_WELL * abs(pair.difference)
    reach = log(pair.high / pair.low) / 2
    # An interval as narrow as the margin cannot hold both no difference and one beyond the margin.
    return reach <= (max(log1p(margin), KNOWN_WELL * abs(pair.size)) if is_shown else log1p(margin) / 2)
