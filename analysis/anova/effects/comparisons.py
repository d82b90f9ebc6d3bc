"""One level against another: how large the difference is, and what can be said of it.

Every comparison is made here, and the same question always gets the same interval.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from ...linear.arrays import Bools, Floats, Ints
from ...linear.coding import AVERAGED
from ..distributions import each_of, t_critical, tukey_critical, tukey_tail
from ..response_model import Differences, ResponseModel, Sides
from .means import Held, MarginalMeans
from .results import Comparison, Limit, Verdict

MOST_LEVELS_PAIRED = 100
"""With more, only the worst level is compared with the best."""
MOST_LEVELS_PAIRED_APART = 8
"""Up to this many, each pair is compared on all that those two share."""

Estimator = Callable[[ResponseModel], Differences]


@dataclass(frozen=True, eq=False)
class Comparer:
    """Compares the levels of one factor on one response."""

    model: ResponseModel
    factor: str

    @property
    def labels(self) -> Sequence[str]:
        return self.model.coding.levels[self.factor]

    @property
    def baseline(self) -> int | None:
        """The code of the baseline, if that is a level of this factor."""
        factor, level = self.model.options.baseline or ("", "")
        return self.labels.index(level) if factor == self.factor and level in self.labels else None

    def all_pairs(self) -> list[Comparison]:
        """The worse level of each pair against the better, with intervals that hold at once (Tukey 1953)."""
        margins = self.model.margins
        codes = margins.shown_levels(self.factor)
        together = margins.shared(self.factor, codes)
        is_uneven = together.partial.any() or self.model.sample.censored.any()
        if is_uneven and len(codes) <= MOST_LEVELS_PAIRED_APART:
            sets = [margins.shared(self.factor, pair) for pair in combinations(codes, 2)]
        else:
            sets = [together]
        found = [pair for means in sets for pair in self._ranked_pairs(means, len(codes))]
        if self.baseline is None:
            return found
        fixed = {pair.level: pair for pair in self.against_baseline()}
        return [self._as_against_baseline(pair, fixed) for pair in found]

    def against_baseline(self) -> list[Comparison]:
        """Each other level that has runs, against the baseline."""
        base = self.baseline
        codes = [code for code in range(len(self.labels)) if code != base]
        if base is None or not codes:
            return []
        means = [self.model.margins.shared(self.factor, (code, base)) for code in codes]
        return self._of_marginal_pairs(means, [{}] * len(codes), self._alpha(codes[0], base, 1))

    def at_each(self, level: int, reference: int, partners: Sequence[str]) -> list[Comparison]:
        """One pair at each combination of the partners' levels, with intervals that hold at once (Šidák 1967)."""
        coding, margins = self.model.coding, self.model.margins
        holds_all = len(partners) == len(coding.factors) - 1 and not coding.continuous
        if holds_all and (found := self.at_each_setting(level, reference)):
            return found
        combined = product(*([(name, code) for code in margins.shown_levels(name)] for name in partners))
        held = {places: margins.shared(self.factor, (level, reference), places) for places in combined}
        held = {places: means for places, means in held.items() if not np.isnan(means.directions).any()}
        where = [{name: coding.levels[name][code] for name, code in places} for places in held]
        return self._of_marginal_pairs(list(held.values()), where, self._alpha(level, reference, len(held)))

    def at_each_setting(self, level: int, reference: int) -> list[Comparison]:
        """One pair at each setting of all the other factors that both levels completed."""
        levels, references = self.model.twins(self.factor, level, reference)
        settings = self.model.sample.layout.settings
        # A nested factor has its level on the side where it exists.
        shared = np.where(settings[levels] == AVERAGED, settings[references], settings[levels])
        named = [
            Comparison(self.factor, self.labels[level], self.labels[reference], where=self._others(codes))
            for codes in shared
        ]
        alpha = self._alpha(level, reference, len(named))
        return self._compare(named, lambda model: model.between_settings(levels, references), alpha)

    def held(self, pair: Comparison) -> Held:
        return tuple((name, self.model.coding.levels[name].index(level)) for name, level in pair.where.items())

    def weights(self, pair: Comparison) -> Floats:
        """A comparison's reference and its level, as two rows of weights on the settings' means."""
        codes = self.labels.index(pair.reference), self.labels.index(pair.level)
        means = self.model.margins.shared(self.factor, codes, self.held(pair))
        if pair.where and (means.total(np.ones(len(means.side))) == 1).all():
            return np.equal.outer([0, 1], means.side).astype(float)
        return self.model.errors.fit.setting_weights(means.directions)

    def _others(self, codes: Ints) -> dict[str, str]:
        return {name: level for name, level in self.model.coding.active(codes).items() if name != self.factor}

    def _alpha(self, level: int, reference: int, count: int) -> float:
        """The level of each of so many comparisons. Those with the baseline are one family, in all the analyses."""
        options = self.model.options
        if self.baseline in (level, reference) and not options.classic:
            count *= (len(self.labels) - 1) * options.families
        return each_of(count, options.alpha)

    def _as_against_baseline(self, pair: Comparison, fixed: Mapping[str, Comparison]) -> Comparison:
        if pair.level not in fixed:
            return fixed[pair.reference].turned()
        return pair if pair.reference in fixed else fixed[pair.level]

    def _ranked_pairs(self, means: MarginalMeans, levels: int) -> list[Comparison]:
        values = self.model.scale.worse * self.model.values(means)
        ranked = np.argsort(values)[: np.isfinite(values).sum()].tolist()
        if len(ranked) > MOST_LEVELS_PAIRED:
            ranked = [ranked[0], ranked[-1]]
        better, worse = np.array(list(combinations(ranked, 2)), np.intp).reshape(-1, 2).T
        named = [self._named(means, one, other, {}) for one, other in zip(worse, better, strict=True)]
        alpha = self.model.options.alpha
        return self._compare(named, lambda model: model.marginal([means], worse, better), alpha, levels)

    def _of_marginal_pairs(
        self, means: Sequence[MarginalMeans], where: Sequence[Mapping[str, str]], alpha: float
    ) -> list[Comparison]:
        named = [self._named(pair, 0, 1, place) for pair, place in zip(means, where, strict=True)]
        levels = 2 * np.arange(len(means))
        return self._compare(named, lambda model: model.marginal(means, levels, levels + 1), alpha)

    def _named(self, means: MarginalMeans, level: int, reference: int, where: Mapping[str, str]) -> Comparison:
        labels = self.labels[means.codes[level]], self.labels[means.codes[reference]]
        return Comparison(self.factor, *labels, where=where, shared_only=bool(means.partial.any()))

    def _compare(self, named: list[Comparison], estimate: Estimator, alpha: float, means: int = 2) -> list[Comparison]:
        """The comparisons, judged. Levels are alike only if they also are with the stray runs left as they were."""
        if not named:
            return []
        found = _judged(self.model, named, estimate(self.model), alpha, means)
        if self.model.stray.any() and any(pair.is_alike for pair in found):
            unpulled = _judged(self.model, named, estimate(self.model.unpulled), alpha, means)
            found = [
                replace(raw, with_strays=True) if pair.is_alike and not raw.is_alike else pair
                for pair, raw in zip(found, unpulled, strict=True)
            ]
        return found


def _judged(
    model: ResponseModel, named: Sequence[Comparison], found: Differences, alpha: float, means: int
) -> list[Comparison]:
    """The comparisons with their figures. Intervals hold at once for all pairs among so many `means`."""
    difference = found.level.mean - found.reference.mean
    difference[np.abs(difference) <= model.rounding] = 0
    statistic = np.where((difference == 0) & (found.error == 0), 0, difference / found.error)
    p = tukey_tail(statistic, means, found.df)
    critical = tukey_critical(means, found.df, alpha)
    ratios, differences = _intervals(model, found, difference, critical)

    # That two levels are alike is one claim however many are made, so it takes the plain interval (Berger 1982).
    plain = _intervals(model, found, difference, t_critical(found.df, model.options.alpha))[0]
    within = (np.abs(np.log(plain[1:])) < np.log1p(model.options.margin)).all(axis=0)
    within |= (differences == 0).all(axis=0)
    signs = model.scale.worse * ((differences[1] > 0).astype(int) - (differences[2] < 0))
    limits = _limits(found, critical)
    rows = zip(named, ratios.T.tolist(), differences.T.tolist(), p.tolist(), signs, within, limits, strict=True)
    return [
        Comparison(
            pair.factor,
            pair.level,
            pair.reference,
            ratio=ratio,
            low=low,
            high=high,
            difference=gap,
            difference_low=gap_low,
            difference_high=gap_high,
            p=chance,
            verdict=_verdict(sign, is_close),
            where=pair.where,
            shared_only=pair.shared_only,
            limit=limit,
        )
        for pair, (ratio, low, high), (gap, gap_low, gap_high), chance, sign, is_close, limit in rows
    ]


def open_ends(model: ResponseModel, found: Differences) -> tuple[Bools, Bools]:
    """Whether each difference may be any amount lower, and any amount higher, than it measured."""

    def may_be_higher(side: Sides) -> Bools:
        return side.censored | (side.thinned & (model.scale.worse > 0))

    def may_be_lower(side: Sides) -> Bools:
        return side.floored | (side.thinned & (model.scale.worse < 0))

    return (
        may_be_lower(found.level) | may_be_higher(found.reference),
        may_be_higher(found.level) | may_be_lower(found.reference),
    )


def _intervals(model: ResponseModel, found: Differences, difference: Floats, t: Floats) -> tuple[Floats, Floats]:
    """The ratios and the differences, each as three rows: the estimate, and its low and high ends."""
    blur = found.level.blur + found.reference.blur
    below, above = open_ends(model, found)
    reach = t * found.error + blur
    analysed = np.array(
        [difference, np.where(below, -np.inf, difference - reach), np.where(above, np.inf, difference + reach)]
    )
    if model.scale.logged:
        ratios = np.exp(analysed)
        return ratios, np.exp(found.reference.mean) * (ratios - 1)
    ratios = _fieller(found, t, model.rounding) + np.outer([0, -1, 1], blur / np.abs(found.reference.mean))
    ratios[1] = np.where(below & (ratios[0] > 0), 0, ratios[1])
    ratios[2] = np.where(above & (ratios[0] > 0), np.inf, ratios[2])
    return ratios, analysed


def _fieller(found: Differences, t: Floats, rounding: float) -> Floats:
    """Fieller's (1954) interval for a ratio of means. It has no ends unless both can be told from zero."""
    top, bottom = found.level, found.reference
    covariance = (top.variance + bottom.variance - found.error**2) / 2
    # The ends are the roots in r of (top - r bottom)² = t² variance(top - r bottom).
    cross = top.mean * bottom.mean - t**2 * covariance
    constant, leading = top.mean**2 - t**2 * top.variance, bottom.mean**2 - t**2 * bottom.variance
    root = np.sqrt(np.maximum(cross**2 - constant * leading, 0))
    ratio = np.where((top.mean > rounding) & (bottom.mean > rounding), top.mean / bottom.mean, np.nan)
    has_ends = (ratio > 0) & (constant > 0) & (leading > 0)
    return np.array([ratio, *np.where(has_ends, [(cross - root) / leading, (cross + root) / leading], np.nan)])


def _limits(found: Differences, critical: Floats) -> list[Limit | None]:
    level, reference = found.level, found.reference
    applies = {
        Limit.NO_OVERLAP: np.isnan(level.mean - reference.mean),
        Limit.TIMEOUTS: level.censored | reference.censored,
        Limit.FAILURES: level.thinned | reference.thinned,
        Limit.ZEROS: level.floored | reference.floored,
        Limit.NO_REPEATS: np.isnan(found.error),
        Limit.COARSE: level.blur + reference.blur > critical * found.error,
    }
    choices = [*applies, None]
    first = np.array([*applies.values(), np.ones(len(found.error), bool)]).argmax(axis=0)
    return [choices[at] for at in first]


def _verdict(sign: int, within_margin: bool) -> Verdict:
    if within_margin:
        return Verdict.NEGLIGIBLE if sign else Verdict.EQUIVALENT
    if not sign:
        return Verdict.UNDECIDED
    return Verdict.WORSE if sign > 0 else Verdict.BETTER
