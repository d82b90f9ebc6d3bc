"""What is said of levels and settings. A missing number is NaN; the open end of an interval is infinite."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from math import inf, isfinite, isnan, log, nan

from ...linear.arrays import Floats


@dataclass(frozen=True, slots=True)
class Mean:
    """A level's mean over the settings that it completed, on the column's own scale, with its 95% interval."""

    level: str
    mean: float
    low: float
    high: float
    runs: int
    bound: bool = False
    """A run timed out, so the truth is at least this."""
    group: str = ""
    """Tukey's letters, for responses: levels that share one cannot be told apart."""
    partial: bool = False
    """It lacks settings that another level completed, so their means are not of the same work."""
    adjusted: bool = False
    """It lies outside the level's own runs, whose blocks or other factors were unlike the rest."""


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    NEGLIGIBLE = "negligible"
    """Different, and shown to be within the margin."""
    EQUIVALENT = "equivalent"
    UNDECIDED = "undecided"


class Limit(StrEnum):
    """What keeps a comparison from being a plain estimate with its interval."""

    TIMEOUTS = "timeouts"
    FAILURES = "failures"
    """Only the runs that survived were measured."""
    ZEROS = "zeros"
    """One side reads 0."""
    COARSE = "coarse"
    """Rounding is most of the interval."""
    NO_REPEATS = "no_repeats"
    NO_OVERLAP = "no_overlap"
    """The two levels completed no setting in common."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """`level` against `reference`, with 95% intervals."""

    factor: str
    level: str
    reference: str
    ratio: float = nan
    """NaN where the means are not both positive. So are its ends where either mean cannot be told from zero."""
    low: float = nan
    high: float = nan
    difference: float = nan
    """On the column's own scale. After logs its interval is that of the ratio, times the reference's mean."""
    difference_low: float = nan
    difference_high: float = nan
    p: float = nan
    verdict: Verdict = Verdict.UNDECIDED
    where: Mapping[str, str] = field(default_factory=dict)
    """For a simple effect, the levels at which other factors are held."""
    shared_only: bool = False
    """Some settings are missing, so only those that both levels completed are compared."""
    limit: Limit | None = None
    with_strays: bool = False
    """The levels are alike only if stray runs are pulled in, so these figures leave them as they were."""

    @property
    def differs(self) -> bool:
        return self.verdict in (Verdict.BETTER, Verdict.WORSE)

    @property
    def is_alike(self) -> bool:
        return self.verdict in (Verdict.EQUIVALENT, Verdict.NEGLIGIBLE)

    @property
    def is_bound(self) -> bool:
        """Whether an end of the interval is open, so that the estimate is only a bound."""
        return self.limit in (Limit.TIMEOUTS, Limit.FAILURES, Limit.ZEROS)

    @property
    def is_measured(self) -> bool:
        return isfinite(self.difference)

    @property
    def size(self) -> float:
        """For ranking: the logarithm of the ratio, or the difference where there is none."""
        return self.difference if isnan(self.ratio) else log(self.ratio)

    def turned(self) -> "Comparison":
        """The same comparison, of the reference against the level."""
        ratio, low, high = (1 / value if value else inf for value in (self.ratio, self.high, self.low))
        opposites = {Verdict.BETTER: Verdict.WORSE, Verdict.WORSE: Verdict.BETTER}
        return replace(
            self,
            level=self.reference,
            reference=self.level,
            ratio=ratio,
            low=low,
            high=high,
            difference=-self.difference,
            difference_low=-self.difference_high,
            difference_high=-self.difference_low,
            verdict=opposites.get(self.verdict, self.verdict),
        )

    def worse_first(self) -> "Comparison":
        return self.turned() if self.verdict is Verdict.BETTER else self


class Standing(StrEnum):
    """What the runs show of a factor."""

    DIFFERS = "differs"
    """One level is worse than another, and the average says so fairly."""
    DEPENDS = "depends"
    """The effect reverses, or lives in a corner, so it is stated at the levels of its partners."""
    JOINT = "joint"
    """A term that holds it is significant, but no two of its levels were told apart."""
    NEGLIGIBLE = "negligible"
    """All its levels were shown to be within the margin, and no setting stands out."""
    UNCONFIRMED = "unconfirmed"
    """It would pass as a lone test, but not among all those made."""
    LEAKED = "leaked"
    """An interaction of other factors, which this design partly confuses with it, could be all of it."""
    MEASURED = "measured"
    """Its levels measured differently, and no repeats tell the noise."""
    BY_HOST = "by_host"
    """It goes one way on some hosts and the other way on others, and no average was shown. See `Effect.by_host`."""
    NOT_FOUND = "not_found"
    """Nothing was shown either way, up to `could_miss`."""
    UNKNOWN = "unknown"
    """Timeouts, failures, a coarse clock or great noise hide the answer."""


@dataclass(frozen=True, slots=True)
class Speedup:
    """More workers against the fewest."""

    level: str
    speedup: float
    efficiency: float


@dataclass(frozen=True)
class Growth:
    """How a response goes with the number of workers, or with the size of the problem."""

    where: Mapping[str, str]
    start: str
    end: str
    """The levels between which it holds."""
    speedups: tuple[Speedup, ...] = ()
    """Over `start`."""
    stops_paying: str | None = None
    """The number of workers beyond which more gain little or nothing."""
    exponent: float = nan
    """The response is about the size to this power."""
    means: Mapping[str, float] = field(default_factory=dict)
    """Beside an exponent: the mean at each size that was measured."""


@dataclass(frozen=True)
class Effect:
    """What there is to say of one factor and one response."""

    factor: str
    standing: Standing
    headline: tuple[Comparison, ...]
    """The comparisons that state it: sentences, figures and explanations all take these."""
    matters: bool
    """Whether a term that holds it is significant."""
    share: float
    """Of the variation, in all the terms that hold it."""
    overall: Comparison | None
    """Its worst level against its best. None if no two levels can be compared."""
    could_miss: float
    """The largest ratio between two levels that the data do not rule out."""
    could_miss_difference: float
    pairs: tuple[Comparison, ...] = ()
    """Every pair of levels, with Tukey's simultaneous intervals."""
    partners: tuple[str, ...] = ()
    """The factors that change its effect most."""
    depends_on: str | None = None
    """The first of those."""
    simple: tuple[Comparison, ...] = ()
    """One pair of levels, at each combination of the partners' levels."""
    reverses: bool = False
    """The simple effects go both ways."""
    varies: tuple[Comparison, ...] = ()
    """Beside a headline that is an average: the simple effects that are worth stating apart."""
    growth: tuple[Growth, ...] = ()
    varies_by_host: bool = False
    """The hosts disagree on it by more than their noise, so more runs on the same hosts settle nothing."""
    by_host: tuple[Comparison, ...] = ()
    """If it reverses between hosts: one pair of levels on each host, from that host's runs alone."""

    @property
    def is_real(self) -> bool:
        return self.standing in (Standing.DIFFERS, Standing.DEPENDS, Standing.JOINT)


@dataclass(frozen=True)
class Interaction:
    factors: tuple[str, str]
    means: Mapping[str, tuple[Mean, ...]]
    """For each level of the second factor, the means of the first."""


@dataclass(frozen=True, slots=True)
class SettingMean:
    setting: Mapping[str, str]
    mean: float
    low: float = nan
    high: float = nan


@dataclass(frozen=True)
class Best:
    """The best of the settings whose every run completed."""

    winner: SettingMean
    ties: tuple[SettingMean, ...]
    """The first of those that cannot be told from it, best first."""
    tie_count: int
    candidates: int


@dataclass(frozen=True)
class Optimum:
    """The best point that the model predicts: on a surface, within the ranges that were run, or else in a fraction."""

    setting: Mapping[str, float | str]
    mean: float
    low: float
    high: float
    at_edge: tuple[str, ...] = ()
    """Factors at an end of their range: better may lie beyond."""


@dataclass(frozen=True)
class Advice:
    """The levels to choose. Factors for which no effect was found are left out."""

    where: Mapping[str, str]
    """The size or environment that it is for."""
    holds_for: tuple[str, ...]
    """The sizes and environments that matter, at all of whose levels it holds."""
    setting: Mapping[str, str]
    mean: float
    """NaN if it holds for several."""
    leads: bool
    """No other choice that finished measured better, in any case. One that the effects call worse may have, by luck."""
    averaged_over: tuple[str, ...]
    """The factors that are left out."""
    ties: tuple[Mapping[str, str], ...]
    """The first of the other choices that cannot be told from it, or are within the margin."""
    tie_count: int
    candidates: int
    ruled_out: SettingMean | None = None
    """A choice that measured better, but did not always finish."""
    predicted: Optimum | None = None
    """In a fraction: a setting that was not run, and should do better."""
    has_gaps: bool = False
    """Some level that it passes over was never run at some of the sizes or environments that it holds for."""


@dataclass(frozen=True, eq=False)
class Surface:
    """The fitted response over two continuous factors, with the others at their centres."""

    factors: tuple[str, str]
    x: Floats
    y: Floats
    z: Floats
    """On the response's own scale; `z[j, i]` is at `x[i]`, `y[j]`."""
