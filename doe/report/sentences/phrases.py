"""The phrases that sentences are built of: settings, means and comparisons."""

import math
from collections.abc import Callable, Mapping
from functools import partial

from doe.analysis.anova.effects.results import Comparison, Limit, Mean, Verdict
from doe.analysis.anova.results import Anova
from doe.analysis.structure import INACTIVE
from doe.measure import Measure
from doe.report.units import change, directions, interval, is_telling, known, number, percent, quantity

TOO_WIDE = "very uncertain"
HINDRANCES = {
    Limit.TIMEOUTS: "runs timed out",
    Limit.FAILURES: "runs did not finish",
    Limit.ZEROS: "one of them reads 0",
}


def level_name(level: str) -> str:
    return level or '""'


def setting(levels: Mapping[str, str] | Mapping[str, float | str]) -> str:
    """`format = csr, threads = 2`."""
    shown = {factor: level if isinstance(level, str) else number(level) for factor, level in levels.items()}
    return ", ".join(f"{factor} = {level_name(level)}" for factor, level in shown.items() if level != INACTIVE)


def other_level(factor: str, level: str) -> str:
    """A second level in a sentence. A word can stand alone, but a bare number would read as a measurement."""
    return level if level.lstrip("-")[:1].isalpha() else f"{factor} = {level_name(level)}"


def mean_text(mean: Mean, measure: Measure) -> str:
    if not known(mean.mean):
        return "no result"
    return f"at least {quantity(mean.mean, measure)}" if mean.bound else quantity(mean.mean, measure)


def mean_remark(mean: Mean) -> str:
    """Why a mean is not what its runs, or its neighbours, would suggest."""
    if mean.partial and known(mean.mean):
        return "lacks settings: not comparable"
    return "adjusted for blocks and other factors" if mean.adjusted else ""


def as_ratio(comparison: Comparison) -> bool:
    """A ratio needs positive means, and an interval unless the difference has none either."""
    has_interval = comparison.low > 0 or comparison.is_bound or not known(comparison.difference_low)
    return known(comparison.ratio) and comparison.ratio > 0 and has_interval


def size(comparison: Comparison, measure: Measure, than: str = "") -> str:
    """`2.1 times slower (1.9 to 2.3)`, or a difference in the column's unit where there is no ratio."""
    if comparison.is_bound:
        return _bounded_size(comparison, measure, than)
    if as_ratio(comparison):
        if known(comparison.low) and not is_telling(comparison.low, comparison.high):
            return f"{change(comparison.ratio, time=measure.is_wall_time, than=than)} ({TOO_WIDE})"
        return change(comparison.ratio, comparison.low, comparison.high, time=measure.is_wall_time, than=than)
    rise = comparison if comparison.difference >= 0 else comparison.turned()
    amount = _difference(comparison.difference, measure, than)
    if not rise.difference_low < rise.difference_high:
        return amount
    if rise.difference_low < 0:
        low, high = (_difference(end, measure) for end in (comparison.difference_low, comparison.difference_high))
        return f"{amount} (from {low} to {high})"
    return f"{amount} ({interval(rise.difference_low, rise.difference_high, measure)})"


def _difference(difference: float, measure: Measure, than: str = "") -> str:
    more, less = directions(measure)
    return f"{quantity(abs(difference), measure)} {more if difference >= 0 else less} {than}".rstrip()


def _bounded_size(comparison: Comparison, measure: Measure, than: str) -> str:
    """Only the closed end of the interval is known."""
    if not comparison.differs:
        return f"unknown, because {_hindrance(comparison)}"
    rises = math.isinf(comparison.difference_high)
    ratio = comparison.low if rises else comparison.high
    if known(ratio) and ratio > 0:
        return f"at least {change(ratio, time=measure.is_wall_time, than=than)}"
    return f"at least {_difference(comparison.difference_low if rises else comparison.difference_high, measure, than)}"


def _hindrance(comparison: Comparison) -> str:
    assert comparison.limit
    return HINDRANCES[comparison.limit]


def _names(comparison: Comparison, brief: bool) -> tuple[str, str]:
    factor, level = comparison.factor, comparison.level
    return other_level(factor, level) if brief else setting({factor: level}), other_level(factor, comparison.reference)


def claim(
    comparison: Comparison, anova: Anova, amount: Callable[[str], str], *, brief: bool = False, verb: str = "is"
) -> str:
    """That one level differs from another. `amount` places the words "than ..." within its own."""
    level, reference = _names(comparison, brief)
    if anova.measure.is_wall_time:
        return f"{level} {verb} {amount(f'than {reference}')}"
    than = f"with {level} than with {level_name(comparison.reference)}"
    return f"{'it' if brief else anova.column} {verb} {amount(than)}"


def compare(comparison: Comparison, anova: Anova, margin: float, *, brief: bool = False) -> str:
    """A whole sentence, worded by the verdict. A `brief` one leans on the sentence above it for the names."""
    clause = _clause(comparison, anova, margin, brief)
    if comparison.shared_only and comparison.is_measured and not brief:
        clause += f", on the settings that both {'completed' if anova.has_unfinished else 'have'}"
    if comparison.with_strays:
        clause += ", counting its stray runs"
    if comparison.is_bound and comparison.differs:
        clause += f". The gap may be far larger, because {_hindrance(comparison)}"
    if comparison.where:
        return f"For {setting(comparison.where)}, {clause}."
    return f"I{clause[1:]}." if clause.startswith("it ") else f"{clause}."


def _clause(comparison: Comparison, anova: Anova, margin: float, brief: bool) -> str:
    level, reference = _names(comparison, brief)
    amount = partial(size, comparison, anova.measure)
    match comparison.verdict, comparison.limit:
        case Verdict.BETTER | Verdict.WORSE, _:
            return claim(comparison, anova, amount, brief=brief)
        case Verdict.EQUIVALENT, _:
            return f"{level} and {reference} are equivalent: within {percent(margin)} of each other"
        case Verdict.NEGLIGIBLE, _:
            return f"{level} and {reference} differ by less than {percent(margin)}, which is negligible"
        case _, Limit.NO_OVERLAP:
            return f"{level} cannot be compared with {reference}: they completed no setting in common"
        case _, Limit.TIMEOUTS | Limit.FAILURES | Limit.ZEROS:
            return f"{level} cannot be compared with {reference}, because {_hindrance(comparison)}"
        case _, Limit.COARSE:
            return f"{level} cannot be told from {reference}: {anova.column} is rounded too coarsely"
        case _, Limit.NO_REPEATS if comparison.difference:
            return claim(comparison, anova, amount, brief=brief, verb="measured")
    if not comparison.difference:
        return f"{level} cannot be told from {reference}: they measured the same"
    return f"{level} cannot be told from {reference}: it measured {amount()}"
