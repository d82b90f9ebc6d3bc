"""An error for split plots in which some setting scatters more than the others.

Variances have a row a setting and a column a column of the batch. Shares have a row a setting and a column an estimate.
"""

from dataclasses import replace

import numpy as np

from ...linear.arrays import Floats, squares
from ..batch import Batch
from .error_model import ALL, ErrorModel, FTest, Refinement
from .noisy_settings import FEWEST_SETTINGS, excess_variances, most_understated
from .welch import squared_norms


class UnequalSpreads(Refinement):
    """A run's variance is one that all settings share, and an excess that only its own setting's runs measure.

    An excess costs degrees of freedom as in Welch's error. A column without one keeps the strata's tests as they are.
    """

    def __init__(self, equal: ErrorModel) -> None:
        super().__init__(equal)
        self._layout = layout = self.fit.sample.within_plots
        batch = Batch(layout, self.fit.batch.names, self.fit.batch.values)
        self._pooled = batch.pure_ss / layout.pure_df
        self._repeats = np.maximum(layout.counts - 1, 1)[:, None]

        # Plot means spread a loud setting's noise over the others in its plots. This takes it back (Grubbs 1948).
        variances, plot_sizes = batch.setting_variances, layout.incidence @ layout.block_sizes / layout.counts
        taken_back = np.where(plot_sizes >= FEWEST_SETTINGS, 1 / (plot_sizes - 2), 0)[:, None]
        own = np.maximum(variances + taken_back * (variances - layout.component_means(variances)), 0)
        self._excess = excess_variances(batch, own)
        self._wary = self._excess * most_understated(batch)
        self._has_suspect = np.asarray(self._excess.any(axis=0))

    def f_ratio(self, hypothesis: Floats, ss: Floats) -> FTest:
        test = self.base.f_ratio(hypothesis, ss)
        if test.stratum != "run" or not self._has_suspect.any():
            return test
        weights = self._within_plots(hypothesis.T)
        shares = squares(weights.T)
        by_chance = shares.sum() * self._pooled
        (widened,), (df_den,) = self._widen(by_chance[None], test.df_den[None], shares[:, None], ALL)
        variances = np.maximum(self._pooled - self._excess.mean(axis=0), 0) + self._wary
        df_num = np.clip((shares @ variances) ** 2 / squared_norms(weights, variances), 1, test.df_num)  # Box (1954).
        return replace(
            test,
            F=np.where(self._has_suspect, test.F * by_chance / widened, test.F),
            df_num=np.where(self._has_suspect, df_num, test.df_num),
            df_den=df_den,
        )

    def variance(self, directions: Floats, columns: slice) -> tuple[Floats, Floats]:
        variance, df = self.base.variance(directions, columns)
        if not self._has_suspect[columns].any():
            return variance, df
        return self._widen(variance, df, self._within_plots(directions) ** 2, columns)

    def _within_plots(self, directions: Floats) -> Floats:
        """The part of each direction that compares settings of the same plots, as weights on settings."""
        root = np.sqrt(self._layout.counts)[:, None]
        weights = self.fit.on_settings(directions)
        return np.asarray(weights - root * self._layout.component_means(weights / root))

    def _widen(self, variance: Floats, df: Floats, shares: Floats, columns: slice) -> tuple[Floats, Floats]:
        """Variances of estimates (rows) and their Satterthwaite's df, with the excess. No interval gets narrower."""
        excess = self._excess[:, columns]
        own = shares.T @ excess
        # The pooled variance already holds the average excess.
        total = variance + np.maximum(own - np.outer(shares.sum(axis=0), excess.mean(axis=0)), 0)
        shared, wary = total - own, self._wary[:, columns]
        spread = shared**2 / df + shares.T**2 @ (wary**2 / self._repeats)
        return total, np.where(own > 0, np.fmin((shared + shares.T @ wary) ** 2 / spread, df), df)
