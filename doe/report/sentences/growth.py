"""Speedup and parallel efficiency, and growth with the size of the problem."""

from collections.abc import Iterator

from doe.analysis.anova.effects.growth import PAYING_SHARE
from doe.analysis.anova.effects.results import Effect, Growth
from doe.analysis.anova.results import Anova
from doe.report.page import Point
from doe.report.sentences.phrases import setting
from doe.report.units import listing, number, percent

MOST_SPEEDUPS = 6
FEWEST_FOR_A_CURVE = 3
SMALL_GAIN = f"the gain is under {percent(2**PAYING_SHARE - 1)} per doubling"


def growth_points(effect: Effect, anova: Anova) -> Iterator[Point]:
    """Between two levels they add little to the comparisons, so several of them are minor."""
    minor = len(effect.growth) > 1 and not has_curve(anova, effect)
    for growth in effect.growth:
        text = _speedups(effect.factor, growth) if growth.speedups else _power(effect.factor, growth, anova)
        yield Point(_placed(growth, text), minor=minor)


def has_curve(anova: Anova, effect: Effect) -> bool:
    """Whether it is the effect of workers or of a size, with enough levels for a curve."""
    return bool(effect.growth) and len(anova.levels.get(effect.factor, ())) >= FEWEST_FOR_A_CURVE


def curve_point(effect: Effect, anova: Anova) -> Point | None:
    """What a scaling curve says: the gain from the workers that pay, or the growth. None if no more workers pay."""
    if all(growth.speedups and growth.stops_paying == growth.start for growth in effect.growth):
        return None
    sentences = [
        _placed(
            growth, _best_speedup(effect.factor, growth) if growth.speedups else _power(effect.factor, growth, anova)
        )
        for growth in effect.growth
    ]
    if len(sentences) == 1:
        return Point(sentences[0])
    return Point(f"How {anova.column} scales with {effect.factor}, by {listing(effect.growth[0].where)}:", sentences)


def sparing_point(effect: Effect) -> Point | None:
    """Where more workers stop paying in all circumstances. The fastest setting may still have more."""
    limits = {growth.stops_paying for growth in effect.growth}
    if len(limits) == 1 and (limit := limits.pop()):
        return Point(f"To spare processors, stop at {setting({effect.factor: limit})}: beyond it, {SMALL_GAIN}.")
    return None


def _placed(growth: Growth, clause: str) -> str:
    return f"For {setting(growth.where)}, {clause}" if growth.where else clause[0].upper() + clause[1:]


def _best_speedup(factor: str, growth: Growth) -> str:
    start, limit = setting({factor: growth.start}), growth.stops_paying or growth.end
    if limit == growth.start:
        return f"going beyond {start} does not pay."
    best = next(one for one in growth.speedups if one.level == limit)
    gain = f"going from {start} to {limit} makes it {number(best.speedup, 2)} times as fast"
    return f"{gain} ({percent(best.efficiency)} of the ideal){'; more does not pay' if growth.stops_paying else ''}."


def _power(factor: str, growth: Growth, anova: Anova) -> str:
    return (
        f"from {setting({factor: growth.start})} to {growth.end}, {anova.column} grows as "
        f"{factor}^{growth.exponent:.2f}: {number(2**growth.exponent, 2)} times for each doubling."
    )


def _speedups(factor: str, growth: Growth) -> str:
    shown = growth.speedups
    if len(shown) > MOST_SPEEDUPS:
        wanted = {shown[0].level, shown[len(shown) // 2].level, growth.stops_paying, shown[-1].level}
        shown = tuple(one for one in shown if one.level in wanted)
    first, *rest = shown
    steps = [
        f"{number(first.speedup, 2)} at {first.level} (parallel efficiency {percent(first.efficiency)})",
        *(f"{number(one.speedup, 2)} at {one.level} ({percent(one.efficiency)})" for one in rest),
    ]
    text = f"the speedup over {setting({factor: growth.start})} is {'; '.join(steps)}."
    if growth.stops_paying:
        text += f" Going beyond {setting({factor: growth.stops_paying})} does not pay: {SMALL_GAIN}."
    return text
