"""What there is to say of each factor: its standing, and the comparisons that state it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ..response_model import ResponseModel
from ..results import TermTest
from .clearance import clear
from .comparisons import Comparer
from .dependence import Dependence, find_dependence, partner_sets
from .results import Comparison, Effect, Limit, Standing
from .setting_changes import setting_changes

FEW_LEVELS = 5
"""Up to this many simple effects are each stated. Of more, the extremes are."""
MOST_SIZES = 3
"""Beside an average, up to this many simple effects are each stated."""
BLIND = 2.0
"""Without repeats, a design that could miss this ratio has not looked for an effect."""
VERY_BLIND = 10.0
"""With repeats, one that could miss this ratio has not."""
CONFINED = 0.5
"""An effect that is shown to be under this share of its average somewhere, and is not found there, is confined."""


def describe_effect(comparer: Comparer, terms: Sequence[TermTest]) -> Effect:
    factor = comparer.factor
    own = [test for test in terms if factor in test.factors and test.df]
    pairs = comparer.all_pairs() if any(test.factors == (factor,) for test in own) else []
    dependence = find_dependence(comparer, terms)
    ratios = [end for pair in pairs for end in (pair.high, np.divide(1, pair.low))]
    effect = Effect(
        factor,
        Standing.UNKNOWN,
        headline=(),
        matters=any(test.significant for test in own),
        share=min(1.0, sum(test.share for test in own)),
        overall=_widest(pairs, logged=comparer.model.scale.logged),
        could_miss=_largest(ratios) if (comparer.model.readings.values >= 0).all() else np.nan,
        could_miss_difference=_largest(
            [abs(end) for pair in pairs for end in (pair.difference_low, pair.difference_high)]
        ),
        pairs=tuple(pairs),
        partners=dependence.partners,
        depends_on=next(iter(dependence.partners), None),
        simple=dependence.simple,
        reverses=dependence.reverses,
    )
    return _with_standing(effect, comparer, terms, own)


def _with_standing(effect: Effect, comparer: Comparer, terms: Sequence[TermTest], own: Sequence[TermTest]) -> Effect:
    average = (effect.overall,) if effect.overall else ()
    interacting = partner_sets(comparer, terms)
    if any(test.leaks_from for test in own) and not effect.matters:
        return replace(effect, standing=Standing.LEAKED, headline=average)
    if effect.overall and _is_swamped(effect, comparer):
        return _as_measured(effect, effect.overall)
    # Averages within the margin prove nothing while an interaction that they hide is significant.
    if (
        effect.pairs
        and all(pair.is_alike for pair in (*effect.pairs, *effect.simple))
        and (effect.simple or not interacting)
    ):
        return _negligible(effect, comparer)

    # The baseline's factor was named beforehand, so its comparisons need not survive the other terms' tests.
    is_confirmed = effect.matters or bool(interacting) or comparer.baseline is not None
    if is_confirmed and _average_is_fair(effect, comparer, own):
        varies = _sizes_worth_stating(effect, comparer.model.options.margin)
        return replace(effect, standing=Standing.DIFFERS, headline=average, varies=varies)
    if is_confirmed and any(pair.differs for pair in effect.simple):
        most = 2 if effect.factor in comparer.model.coding.continuous else FEW_LEVELS
        stated = tuple(pair.worse_first() for pair in _telling(effect.simple, most))
        return replace(effect, standing=Standing.DEPENDS, headline=stated)
    if readable := _widest_above_zero(effect, comparer):
        return replace(_as_measured(effect, readable), pairs=())
    if not effect.overall or effect.overall.is_bound or effect.overall.limit is Limit.COARSE:
        differs = effect.overall and effect.overall.differs and not is_confirmed
        return replace(effect, standing=Standing.UNCONFIRMED if differs else Standing.UNKNOWN, headline=average)
    if effect.matters:
        partners = tuple(dict.fromkeys(name for names in interacting for name in names))
        return replace(effect, standing=Standing.JOINT, headline=average, partners=effect.partners or partners)
    return _unfound(effect, effect.overall, comparer.model)


def _is_swamped(effect: Effect, comparer: Comparer) -> bool:
    """Whether, without repeats, large interactions stand in for the noise. Even a clear effect has no interval then."""
    if comparer.model.sample.layout.pure_df or comparer.baseline is not None or effect.simple or not effect.overall:
        return False
    return not effect.overall.is_bound and effect.overall.high >= BLIND * effect.overall.ratio


def _widest_above_zero(effect: Effect, comparer: Comparer) -> Comparison | None:
    """Without repeats, where the smallest sizes read 0 and leave the extremes open: the widest other comparison."""
    overall = effect.overall
    if comparer.model.sample.layout.pure_df or not overall or overall.limit is not Limit.ZEROS or overall.differs:
        return None
    pairs = [pair for pair in effect.pairs if not pair.is_bound]
    if not pairs:
        codes = comparer.labels.index(overall.level), comparer.labels.index(overall.reference)
        pairs = [pair for pair in comparer.at_each_setting(*codes) if not pair.is_bound]
    widest = _widest(pairs, logged=comparer.model.scale.logged)
    return widest and widest.worse_first()


def _as_measured(effect: Effect, overall: Comparison) -> Effect:
    overall = _without_interval(overall)
    return replace(
        effect,
        standing=Standing.MEASURED,
        headline=(overall,),
        overall=overall,
        pairs=tuple(map(_without_interval, effect.pairs)),
        could_miss=np.nan,
        could_miss_difference=np.nan,
    )


def _unfound(effect: Effect, overall: Comparison, model: ResponseModel) -> Effect:
    # Without repeats, what stands in for noise may be interactions. Times lack a ratio if they cannot be told from 0.
    is_blind = effect.could_miss >= BLIND or (np.isnan(effect.could_miss) and model.scale.measure.is_wall_time)
    if overall.limit is Limit.NO_REPEATS or (is_blind and not model.sample.layout.pure_df):
        return _as_measured(effect, overall)
    if overall.differs:
        standing = Standing.UNCONFIRMED
    elif effect.could_miss >= VERY_BLIND or not np.isfinite(effect.could_miss_difference):
        standing = Standing.UNKNOWN
    else:
        standing = Standing.NOT_FOUND
    return replace(effect, standing=standing, headline=(overall,))


def _negligible(effect: Effect, comparer: Comparer) -> Effect:
    """Alike on average. Among many settings one can still differ greatly, and leave the interaction's test unmoved."""
    assert effect.overall
    odd: list[Comparison] = []
    for pair in effect.pairs if len(comparer.labels) <= FEW_LEVELS else [effect.overall]:
        codes = comparer.labels.index(pair.level), comparer.labels.index(pair.reference)
        for level, reference in (codes, codes[::-1]):
            changes = setting_changes(comparer, level, reference, comparer.model.options.margin)
            stands_out = clear(changes, comparer.model.options.alpha).stands_out
            if stands_out.any():
                odd += compress(comparer.at_each_setting(level, reference), stands_out)
    if not odd:
        return replace(effect, standing=Standing.NEGLIGIBLE, headline=(effect.overall,))
    worst = max(odd, key=lambda pair: (pair.differs, abs(pair.size)))
    if not worst.differs:
        return replace(effect, standing=Standing.UNCONFIRMED, headline=(worst,))
    simple = comparer.at_each_setting(comparer.labels.index(worst.level), comparer.labels.index(worst.reference))
    dependence = Dependence(tuple(worst.where), tuple(simple))
    return replace(
        effect,
        standing=Standing.DEPENDS,
        headline=tuple(pair.worse_first() for pair in _telling(simple, FEW_LEVELS)),
        partners=dependence.partners,
        depends_on=dependence.partners[0],
        simple=dependence.simple,
        reverses=dependence.reverses,
    )


def _average_is_fair(effect: Effect, comparer: Comparer, own: Sequence[TermTest]) -> bool:
    """Whether the worst level against the best is a fair headline."""
    overall = effect.overall
    if not overall or not overall.differs:
        return False
    # Among many levels some pair nearly always changes places, which says less than the spread of them all.
    main_share = sum(test.share for test in own if test.factors == (effect.factor,))
    if len(comparer.labels) > FEW_LEVELS and main_share > effect.share / 2:
        return True
    return not effect.reverses and not _is_confined(effect.simple, overall)


def _is_confined(simple: Sequence[Comparison], overall: Comparison) -> bool:
    same_pair = [pair for pair in simple if {pair.level, pair.reference} == {overall.level, overall.reference}]
    absent = [pair for pair in same_pair if not pair.differs]
    if not any(pair.differs for pair in same_pair):
        return False
    if np.isnan(overall.ratio):
        reaches = [np.abs([pair.difference_low, pair.difference_high]).max() for pair in absent]
    else:
        reaches = [np.abs(np.log([pair.low, pair.high])).max() for pair in absent]
    return any(pair.is_alike for pair in absent) or any(reach < CONFINED * abs(overall.size) for reach in reaches)


def _telling(simple: Sequence[Comparison], most: int) -> list[Comparison]:
    """All the simple effects or, of many, the extremes among those where a difference was shown."""
    if len(simple) <= most:
        return list(simple)
    shown = [pair for pair in simple if pair.differs]
    return _extremes([pair for pair in shown if not pair.is_bound] or shown)


def _extremes(pairs: Sequence[Comparison]) -> list[Comparison]:
    """The largest, then the smallest."""
    ranked = sorted((pair for pair in pairs if pair.is_measured), key=lambda pair: pair.size)
    return [ranked[-1], ranked[0]] if len(ranked) > 1 else ranked


def _sizes_worth_stating(effect: Effect, margin: float) -> tuple[Comparison, ...]:
    """The simple effects, if they differ beyond the margin and their noise. A timeout can make an interaction."""
    if effect.reverses:
        return tuple(_telling(effect.simple, 2))
    measured = [pair for pair in effect.simple if pair.is_measured and not pair.is_bound]
    if len(measured) < 2:
        return ()
    most, least = _extremes(measured)
    apart = most.ratio > least.ratio * (1 + margin) and most.ratio > least.high and least.ratio < most.low
    if not (apart or most.verdict != least.verdict or np.isnan(most.ratio * least.ratio)):
        return ()
    return effect.simple if len(effect.simple) <= MOST_SIZES else (most, least)


def _widest(pairs: Sequence[Comparison], *, logged: bool) -> Comparison | None:
    """The pair that lies farthest apart; one that was told apart goes before one that was not."""
    measured = [pair for pair in pairs if pair.is_measured]
    return max(measured, key=lambda pair: (pair.differs, abs(pair.size if logged else pair.difference)), default=None)


def _largest(ends: Sequence[float]) -> float:
    return float(np.max(ends)) if ends else np.nan


def _without_interval(pair: Comparison) -> Comparison:
    kept = pair.factor, pair.level, pair.reference, pair.ratio
    return Comparison(
        *kept, difference=pair.difference, where=pair.where, shared_only=pair.shared_only, limit=Limit.NO_REPEATS
    )
