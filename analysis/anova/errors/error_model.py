"""What every estimate of the error offers. Tests and intervals are written once, against this."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from ...linear.arrays import Bools, Floats, squares
from ...options import ALPHA
from ..distributions import f_tail, t_critical
from ..fit import Fit
from ..results import Stratum

ALL = slice(None)
DIRECTIONS_AT_ONCE = 256
"""Each takes a weight for every setting, so this bounds the memory."""


@dataclass(frozen=True)
class FTest:
    """One hypothesis, for each column."""

    F: Floats
    df_num: Floats
    df_den: Floats
    stratum: str | list[str] = "run"
    by_lenth: Bools | bool = False
    """Whether the verdict is `beyond_sme`, and not one on `p`."""
    beyond_sme: Bools | bool = False

    @property
    def p(self) -> Floats:
        return f_tail(self.F, self.df_num, self.df_den)


def f_test(
    ss: Floats, by_chance: Floats, df_num: Floats | float, df_den: Floats | float, stratum: str = "run"
) -> FTest:
    """A sum of squares over what noise alone would give. With no noise at all, any effect is certain."""
    statistic = np.where((ss == 0) & (by_chance == 0), 0, ss / by_chance)
    return FTest(statistic, np.zeros(len(ss)) + df_num, np.zeros(len(ss)) + df_den, stratum)


@dataclass(frozen=True)
class Estimates:
    """A row a direction and a column a column."""

    value: Floats
    error: Floats
    df: Floats

    def intervals(self, alpha: float = ALPHA) -> Floats:
        """The values, and the low and high ends of their intervals."""
        reach = t_critical(self.df, alpha) * self.error
        return np.array([self.value, self.value - reach, self.value + reach])


class ErrorModel(ABC):
    method: str

    def __init__(self, fit: Fit, *, pure: bool) -> None:
        """With `pure` the error is that between repeats of a setting; without, all that the model leaves."""
        self.fit, self.pure, self.coordinates = fit, pure, fit.coordinates
        self.df = fit.layout.pure_df if pure else fit.model.residual_df
        self.ss = fit.batch.pure_ss if pure else fit.batch.pure_ss + fit.misfit_ss

    @abstractmethod
    def f_ratio(self, hypothesis: Floats, ss: Floats) -> FTest:
        """The test of a term, from its directions and its sum of squares, before the batch's inflation."""

    @abstractmethod
    def variance(self, directions: Floats, columns: slice) -> tuple[Floats, Floats]:
        """The variance of each estimate, before the batch's inflation, with its degrees of freedom."""

    @abstractmethod
    def run_variance(self, column: int) -> tuple[Floats | float, float]:
        """The variance of one run, overall or at each setting, with its degrees of freedom."""

    def test(self, hypothesis: Floats, ss: Floats) -> FTest:
        test = self.f_ratio(hypothesis, ss)
        return replace(test, F=test.F / self.fit.batch.inflation)

    def strata(self, column: int) -> tuple[Stratum, ...]:
        """The strata's errors, outermost first. The last is that of single runs."""
        return (Stratum("run", self.df, float(self.ss[column]), self.ss[column] / self.df),)

    def lack_of_fit(self) -> FTest | None:
        """The test of what the model leaves out; None where no one error applies to all of that."""
        fit, df = self.fit, self.fit.layout.pure_df
        if fit.sample.plots or not df or not fit.misfit_df:
            return None
        return f_test(fit.misfit_ss, fit.misfit_df * fit.batch.pure_ss / df, fit.misfit_df, df)

    def estimate(self, directions: Floats, columns: slice = ALL) -> Estimates:
        parts = np.array_split(directions, len(directions) // DIRECTIONS_AT_ONCE + 1)
        variance, df = map(np.vstack, zip(*(self.variance(part, columns) for part in parts), strict=True))
        return Estimates(
            directions @ self.coordinates[:, columns], np.sqrt(variance * self.fit.batch.inflation[columns]), df
        )


class Refinement(ErrorModel):
    """An error that changes another's tests and intervals, and keeps its strata."""

    def __init__(self, base: ErrorModel) -> None:
        super().__init__(base.fit, pure=base.pure)
        self.base, self.method, self.coordinates = base, base.method, base.coordinates

    def run_variance(self, column: int) -> tuple[Floats | float, float]:
        return self.base.run_variance(column)

    def strata(self, column: int) -> tuple[Stratum, ...]:
        return self.base.strata(column)

    def lack_of_fit(self) -> FTest | None:
        return self.base.lack_of_fit()


class Untested(ErrorModel):
    """For settings that a search chose by their results: no error that ANOVA could estimate is valid."""

    method = "none"

    def f_ratio(self, hypothesis: Floats, ss: Floats) -> FTest:
        return f_test(ss, ss * np.nan, np.nan, np.nan)

    def variance(self, directions: Floats, columns: slice) -> tuple[Floats, Floats]:
        unknown = np.full((len(directions), len(self.ss[columns])), np.nan)
        return unknown, unknown

    def run_variance(self, column: int) -> tuple[float, float]:
        return np.nan, np.nan

    def lack_of_fit(self) -> None:
        return None


class Exact(ErrorModel):
    """For counts that a second run would repeat: there is no error, and any difference is certain."""

    method = "exact"

    def f_ratio(self, hypothesis: Floats, ss: Floats) -> FTest:
        return f_test(ss, np.zeros_like(ss), hypothesis.shape[1], 1)

    def variance(self, directions: Floats, columns: slice) -> tuple[Floats, Floats]:
        shape = len(directions), len(self.ss[columns])
        return np.zeros(shape), np.ones(shape)

    def run_variance(self, column: int) -> tuple[float, float]:
        return 0, 1

    def strata(self, column: int) -> tuple[Stratum, ...]:
        return (Stratum("run", self.df, float(self.ss[column]), 0),)


class Misfit(ErrorModel):
    """For a surface that misses its settings by more than their noise: that miss is the error.

    The truth at any one point lies off the surface by about as much, so no estimate is surer than that.
    """

    method = "misfit"

    def __init__(self, fit: Fit) -> None:
        super().__init__(fit, pure=False)
        self.df, self.ss = fit.misfit_df, fit.misfit_ss

    def f_ratio(self, hypothesis: Floats, ss: Floats) -> FTest:
        df = hypothesis.shape[1]
        return f_test(ss, df * self.ss / self.df, df, self.df)

    def variance(self, directions: Floats, columns: slice) -> tuple[Floats, Floats]:
        points = np.where(directions[:, 0] == 0, 2, 1)  # A contrast has no part in the grand mean.
        lengths = squares(directions.T) + points / self.fit.layout.counts.mean()
        variance = np.outer(lengths, self.ss[columns] / self.df)
        return variance, np.full(variance.shape, float(self.df))

    def run_variance(self, column: int) -> tuple[float, float]:
        df = self.fit.layout.pure_df
        return self.fit.batch.pure_ss[column] / df, df
