"""What the analysis of one column gives. A missing number is NaN; the open end of an interval is infinite."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from math import nan

import pandas as pd

from doe.measure import Measure

from .cleaning.results import Disparity, Drift, Erratic, Queueing, Stray
from .effects.results import Advice, Best, Comparison, Effect, Interaction, Mean, Optimum, Surface


@dataclass(frozen=True, slots=True)
class TermTest:
    term: str
    factors: tuple[str, ...]
    df: int
    """0 for a term that cannot be estimated."""
    ss: float = nan
    share: float = nan
    """Of the column's total sum of squares. Terms that overlap divide what they explain together."""
    F: float = nan
    df_num: float = nan
    """The numerator df of `p`: below `df` where the spread differs between settings."""
    df_den: float = nan
    p: float = nan
    significant: bool = False
    effect: float = nan
    """High minus low, on the analysed scale, for two-level and continuous factors."""
    low: float = nan
    high: float = nan
    ratio: float = nan
    aliases: tuple[str, ...] = ()
    stratum: str = "run"
    """Whose error tests it: "run", "subplot", "plot" or "host"."""
    by_lenth: bool = False
    """The verdict is Lenth's, and does not follow from `p`."""
    p_averaged: float = nan
    """Without balance, the p of the effect averaged equally over the other factors (type 3)."""
    leaks_from: tuple[str, ...] = ()
    """Interactions that the model leaves out, and whose leak into this term could be all of it."""


@dataclass(frozen=True, slots=True)
class Remainder:
    """A line of the ANOVA table that is no term: the blocks, or an error."""

    df: float
    ss: float
    F: float = nan
    p: float = nan


@dataclass(frozen=True, slots=True)
class Lenth:
    """Lenth's pseudo standard error and margins of error, in the units of `TermTest.effect`."""

    pse: float
    me: float
    sme: float


@dataclass(frozen=True, slots=True)
class Stratum:
    name: str
    df: float
    ss: float
    variance: float = nan
    """That which this stratum adds to a run."""
    lenth: Lenth | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Anova:
    column: str
    measure: Measure
    transform: str
    """"log" or "none"."""
    runs: int
    settings: int
    has_unfinished: bool = False
    """Whether a run failed or timed out. If not, a setting that is missing was never run, or gave no value."""
    order: int
    method: str
    """The error: "welch", "pooled", "lenth", "strata", "reml", "misfit", "exact", or "none" for tuning trials."""
    terms: tuple[TermTest, ...]
    residual: Remainder
    """What terms in the stratum of single runs are tested against."""
    pure_error: Remainder | None = None
    lack_of_fit: Remainder | None = None
    blocks: Remainder | None = None
    lenth: Lenth | None = None
    strata: tuple[Stratum, ...] = ()
    """In a split plot, outermost first."""
    noise: float = nan
    """The standard deviation of one run, on the analysed scale."""
    levels: Mapping[str, tuple[Mean, ...]]
    variation: Mapping[str, float]
    """Shares that add up to 1: "code", "environment", "code:environment", "other factors", "blocks", "unexplained"."""

    # The rest is for responses only.
    effects: tuple[Effect, ...] = ()
    """Largest first."""
    interactions: tuple[Interaction, ...] = ()
    """The significant ones between two factors, largest first."""
    comparisons: tuple[Comparison, ...] = ()
    """Each other level against the baseline."""
    simple_comparisons: tuple[Comparison, ...] = ()
    """The same at each level of the factors that change the answer."""
    best: Best | None = None
    """The best of all settings, whatever their size or environment."""
    required: tuple[str, ...] = ()
    """The requirements, if some setting breaks them. The best and the advice are among those that meet them."""
    advice: tuple[Advice, ...] = ()
    """What to choose, for each circumstance in which the answer differs."""
    confounded: tuple[str, ...] = ()
    """Factors with a level that ran in blocks of its own, so that its effect includes all else that changed."""
    erratic: tuple[Erratic, ...] = ()
    disparities: tuple[Disparity, ...] = ()
    zeros: int = 0
    """Runs that read 0, and count as half a step of the instrument so that logarithms can be taken."""
    queueing: Queueing | None = None
    drift: Drift | None = None
    strays: tuple[Stray, ...] = ()
    surfaces: tuple[Surface, ...] = ()
    optimum: Optimum | None = None
    fit: pd.DataFrame | None = field(default=None, repr=False)
    """`observed`, `fitted` and `residual` on the analysed scale, indexed by position in `Findings.data`."""

    @property
    def table(self) -> pd.DataFrame:
        """A row a term."""
        return pd.DataFrame(map(asdict, self.terms), index=[test.term for test in self.terms]).iloc[:, 2:]

    @property
    def outliers(self) -> tuple[int, ...]:
        """The stray runs' positions in `Findings.data`."""
        return tuple(stray.position for stray in self.strays)

    def effect(self, factor: str) -> Effect:
        return {effect.factor: effect for effect in self.effects}[factor]

    def term(self, name: str) -> TermTest:
        return {test.term: test for test in self.terms}[name]

    def moved_by(self, factor: str) -> float:
        """The factor's share of the variation, in significant terms.

        The factors of an interaction divide it equally, so that all the factors' shares add up to at most 1.
        """
        own = [test for test in self.terms if test.significant and factor in test.factors]
        return min(1.0, sum(test.share / len(set(test.factors)) for test in own))
