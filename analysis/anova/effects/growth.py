"""How a time or a speed goes with the number of workers, or with the size of the problem."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from doe.measure import Kind

from ...linear.arrays import Floats
from ...structure import Scaling
from .comparisons import Comparer
from .means import Held
from .results import Effect, Growth, Speedup, Standing

PAYING_SHARE = 0.25
"""More workers pay while they give this share of the ideal gain, in logarithms: 19% for twice as many."""
LEAST_EXPONENT, MOST_EXPONENT = 0.2, 5
"""Steeper growth is seldom a power of the size."""
OTHER_EXPONENT = 0.3
"""Exponents this far apart are unlike: ten times the size, and one takes twice as long as the other says."""
MOST_DOUBT = 0.25
"""An exponent is stated only if its interval reaches no farther, so that n, n^1.5 and n^2 are told apart."""
MOST_CURVES = 6
"""Up to this many are each stated. Of more, the extremes are."""


def find_growth(comparer: Comparer, effect: Effect) -> Iterator[Growth]:
    """The growth, from the same means as the factor's comparisons: on average, or beside each where that misleads."""
    scaling = comparer.model.sample.runs.structure.scales.get(effect.factor)
    is_stated = effect.standing in (Standing.DIFFERS, Standing.DEPENDS, Standing.MEASURED)
    if scaling is None or not is_stated or not comparer.model.scale.logged:
        return
    amounts = _amounts(comparer)
    if not (np.isfinite(amounts) & (amounts > 0)).all() or len(set(amounts)) < len(amounts):
        return
    is_apart = effect.varies or effect.standing is Standing.DEPENDS or any(pair.is_bound for pair in effect.simple)
    if not is_apart and (own := _unlike_growths(comparer, scaling)):
        ranked = sorted(own, key=_steepness, reverse=True)
        yield from own if len(own) <= MOST_CURVES else (ranked[0], ranked[-1])
        return
    places = effect.simple if len(effect.simple) <= MOST_CURVES else effect.varies or effect.headline
    for pair in places if is_apart else effect.headline:
        if growth := _growth(comparer, scaling, comparer.held(pair), pair.where):
            yield growth


def _unlike_growths(comparer: Comparer, scaling: Scaling) -> list[Growth]:
    """Those at another factor's levels, if their average is true of none. Without repeats no test would show that."""
    coding, margins = comparer.model.coding, comparer.model.margins
    if comparer.model.sample.layout.pure_df:
        return []
    for name in (name for name in coding.factors if name != comparer.factor):
        codes = margins.shown_levels(name)
        found = [_growth(comparer, scaling, ((name, code),), {name: coding.levels[name][code]}) for code in codes]
        growths = [growth for growth in found if growth]
        if growths and (len(growths) < len(found) or np.ptp(list(map(_steepness, growths))) > OTHER_EXPONENT):
            return growths
    return []


def _steepness(growth: Growth) -> float:
    """The exponent of the size or, for a speedup, of the number of workers."""
    if not growth.speedups:
        return growth.exponent
    last = growth.speedups[-1]
    return float(np.log(last.speedup) / np.log(last.speedup / last.efficiency))


def _growth(comparer: Comparer, scaling: Scaling, held: Held, where: Mapping[str, str]) -> Growth | None:
    model, measure = comparer.model, comparer.model.scale.measure
    codes = model.margins.shown_levels(comparer.factor)
    means = model.margins.shared(comparer.factor, codes, held)
    logs = model.values(means)
    measured = np.flatnonzero(np.isfinite(logs) & (means.total(model.sample.censored | model.readings.floored) == 0))
    amounts = _amounts(comparer)[list(codes)]
    rising = measured[np.argsort(amounts[measured])]
    labels, amounts, logs = [comparer.labels[codes[row]] for row in rising], amounts[rising], logs[rising]
    if len(labels) < 2:
        return None
    if scaling is Scaling.WORKERS and (measure.is_wall_time or measure.kind is Kind.SPEED):
        return _speedups(where, labels, amounts, model.scale.worse * (logs[0] - logs))
    if scaling is not Scaling.SIZE or measure.kind is Kind.SPEED:
        return None
    spans = np.log(amounts[-1] / amounts[:-1])
    is_known = np.ones(len(spans), bool)
    if model.sample.layout.pure_df:
        rises = model.errors.estimate(means.directions[rising[-1]] - means.directions[rising[:-1]], model.only)
        rise, _, high = rises.intervals(model.options.alpha)[:, :, 0]
        is_known = ~((high - rise) / spans > MOST_DOUBT)
    # Start-up flattens the small sizes, so the upper half says more of what is to come, unless noise hides its slope.
    starts = np.flatnonzero(is_known[: len(labels) // 2 + 1])
    if not len(starts):
        return None
    exponent = float((logs[-1] - logs[starts[-1]]) / spans[starts[-1]])
    is_power = LEAST_EXPONENT <= exponent <= MOST_EXPONENT
    curve = dict(zip(labels, np.exp(logs).tolist(), strict=True))
    return Growth(where, labels[starts[-1]], labels[-1], exponent=exponent, means=curve) if is_power else None


def _speedups(where: Mapping[str, str], labels: Sequence[str], workers: Floats, gains: Floats) -> Growth:
    """`gains` are the logarithms of the speedups."""
    ideal = np.log(workers / workers[0])
    figures = zip(labels, np.exp(gains).tolist(), np.exp(gains - ideal).tolist(), strict=True)
    speedups = [Speedup(*row) for row in figures]
    # With that share of the ideal gain as the price of more workers, the best number has most left over.
    best = int((gains - PAYING_SHARE * ideal).argmax())
    stops_paying = labels[best] if best < len(labels) - 1 else None
    return Growth(where, labels[0], labels[-1], speedups=tuple(speedups[1:]), stops_paying=stops_paying)


def _amounts(comparer: Comparer) -> Floats:
    """The number that each level stands for."""
    structure = comparer.model.sample.runs.structure
    return np.array([structure.amount(comparer.factor, label) for label in comparer.labels])
