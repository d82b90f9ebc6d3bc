"""An error that lets each setting have its own spread.

Variances have a row a setting and a column a column of the batch. Shares have a row a setting and a column an estimate:
the estimate's variance is the sum of the settings' variances times their shares.
"""

from functools import cached_property

import numpy as np

from ...linear.arrays import Floats, mean_by, squares, sum_by
from ...options import ALPHA
from ..distributions import variance_quantile
from ..fit import Fit
from .error_model import ALL, ErrorModel, FTest, f_test
from .noisy_settings import ENOUGH_MISFIT_DF, unseen_variances, wary_variances, widening

MANY_SETTINGS = 7.5
"""An estimate that weighs eight or more settings alike. It lies between two counts so that rounding cannot decide."""
CLOSE_FIT = 4
"""The largest ratio of the misfit's mean square to the pooled variance at which no setting lies off the model.

It is about the 2% point of F on 4 and 12 df, the fewest with which it is used.
"""
ROWS_AT_ONCE = 500
"""Of a matrix of settings by settings, to bound the memory."""


class Welch(ErrorModel):
    """The ANOVA-type statistic of Brunner, Dette and Munk (1997), and Welch's (1947) intervals.

    For two settings it is Welch's t-test. A setting that ran once is given the pooled variance.
    """

    method = "welch"

    def __init__(self, fit: Fit) -> None:
        super().__init__(fit, pure=True)
        self._df = np.array(fit.batch.setting_df)
        self._once = self._df == 0
        self._inverse_df = np.divide(1, self._df, out=np.zeros(len(self._df)), where=~self._once)
        self._pooled = self.ss / self.df
        self._variances = fit.batch.setting_variances
        has_misfit = fit.misfit_df >= ENOUGH_MISFIT_DF
        if has_misfit:
            self._unseen, self._wary = unseen_variances(fit, self._misfit_shares), self._variances
        else:
            self._unseen, self._wary = np.zeros_like(self._variances), wary_variances(fit.batch)
        self._has_suspect = np.asarray((self._wary > self._variances).any(axis=0))
        # A squared sample variance overstates the squared variance by this share of itself.
        self._bias = np.where(self._once, 0, 2 / (self._df + 2))
        # That makes Welch's df far too low with few replicates, which is also what guards against a noisy setting
        # whose runs agree by luck. Such a setting would lie off the model, so where none does, the bias is removed.
        self._on_model = has_misfit & (fit.misfit_ss < CLOSE_FIT * fit.misfit_df * self._pooled)

    def f_ratio(self, hypothesis: Floats, ss: Floats) -> FTest:
        """For the covariance C of the term's directions: F = ss / tr(C), with tr(C)² / tr(C²) df above (Box 1954)."""
        weights = self.fit.on_settings(hypothesis.T)
        shares = squares(weights.T)
        (by_chance,), (df_den,) = self._combine(shares[:, None], ALL)
        df = hypothesis.shape[1]
        if df == 1:
            return f_test(ss, by_chance, 1, df_den)
        variances = self._variances + self._unseen
        bias = (shares**2 * self._bias) @ self._variances**2
        df_num = ((shares @ variances) ** 2 - bias) / (squared_norms(weights, variances) - bias)
        return f_test(ss, by_chance, np.where(df_num > 0, np.clip(df_num, 1, df), 1), df_den)

    def lack_of_fit(self) -> FTest | None:
        """As `f_ratio`, with tr(C²) taken from the diagonal alone, as the misfit may span thousands of directions."""
        fit = self.fit
        if not fit.misfit_df:
            return None
        shares = self._misfit_shares
        (by_chance,), (df_den,) = self._combine(shares[:, None], ALL)
        variances = self._variances + self._unseen
        df_num = (shares @ variances) ** 2 / ((shares * (1 - self._bias)) @ variances**2)
        return f_test(fit.misfit_ss, by_chance, np.fmax(np.minimum(df_num, fit.misfit_df), 1), df_den)

    def variance(self, directions: Floats, columns: slice) -> tuple[Floats, Floats]:
        shares = self.fit.on_settings(directions) ** 2
        # With unequal blocks the grand mean overlaps the effects, so the shares are scaled to the known total.
        return self._combine(shares * squares(directions.T) / shares.sum(axis=0), columns)

    def run_variance(self, column: int) -> tuple[Floats, float]:
        """A few runs can look steady by luck, so a setting is below the average only as far as its runs prove."""
        layout, values = self.fit.layout, self.fit.batch.values[:, [column]]
        # Block means carry the noise of loud settings into quiet ones, so a setting's raw spread may be the smaller.
        raw_ss = sum_by(layout.setting, (values - mean_by(layout.setting, values)[layout.setting]) ** 2)[:, 0]
        own = np.fmin(self._variances[:, column], raw_ss / (layout.counts - 1))
        tick = np.diff(np.unique(values)).min(initial=np.ptp(values))
        shown = np.maximum(own, tick**2 / 12)  # What a coarse clock's rounding hides.
        at_most = shown / variance_quantile(self._df, 1 - ALPHA)
        return np.maximum(own, np.fmin(at_most, self._pooled[column])), self.df

    @cached_property
    def _misfit_shares(self) -> Floats:
        """Each setting's share in the misfit: one less its leverage."""
        leverages = self.fit.mean_on_settings**2 + squares(self.fit.model.basis.T)
        shares = np.maximum(1 - leverages, 0)
        return np.asarray(shares * self.fit.misfit_df / shares.sum())

    def _combine(self, shares: Floats, columns: slice) -> tuple[Floats, Floats]:
        """The variance of each estimate (rows) in each column, and its degrees of freedom."""
        if self._once.any():
            # Those that ran once have the pooled variance, so their shares go to the settings that it came from.
            passed_on = np.outer(self._df / self.df, shares[self._once].sum(axis=0))
            shares = np.where(self._once[:, None], 0, shares) + passed_on
        total = shares.T @ (self._variances[:, columns] + self._unseen[:, columns])
        df = self._satterthwaite(shares, self._variances, columns)
        if self._has_suspect[columns].any():
            total = total * widening(df, self._satterthwaite(shares, self._wary, columns))
        # Repeats that agree exactly, among others that do not, show a coarse clock and not an absence of noise.
        pooled = np.outer(shares.sum(axis=0), self._pooled[columns])
        steady = total <= 1e-16 * pooled
        return np.where(steady, pooled, total), np.where(steady, self.df, df)

    def _satterthwaite(self, shares: Floats, variances: Floats, columns: slice) -> Floats:
        """Satterthwaite's (1946) degrees of freedom: (Σ w v)² / Σ (w² v² / df), for shares w and variances v."""
        squared_shares, squared_variances = shares.T**2, variances[:, columns] ** 2
        squared_total = (shares.T @ variances[:, columns]) ** 2
        df = squared_total / (squared_shares @ (self._inverse_df[:, None] * squared_variances))
        is_broad = shares.sum(axis=0) ** 2 > MANY_SETTINGS * squares(shares)
        remove_bias = np.outer(is_broad, self._on_model[columns])
        if not remove_bias.any():
            return np.asarray(df)
        above = squared_total - squared_shares @ (self._bias[:, None] * squared_variances)
        below = squared_shares @ ((self._inverse_df * (1 - self._bias))[:, None] * squared_variances)
        return np.asarray(np.where(remove_bias, np.minimum(above / below, self.df), df))


def squared_norms(weights: Floats, variances: Floats) -> Floats:
    """For each column v of the variances, tr(C²) for C = W' diag(v) W, by the cheaper of two routes."""
    settings, df = weights.shape
    columns = variances.shape[1]
    if df**2 * columns <= settings * (df + columns):
        return np.array([((weights.T * column @ weights) ** 2).sum() for column in variances.T])
    # tr(C²) is also v' P v, where P holds the squares of W W', which all columns share.
    total = np.zeros(columns)
    for rows in np.array_split(np.arange(settings), settings // ROWS_AT_ONCE + 1):
        total += np.einsum("ij,ij->j", variances[rows], (weights[rows] @ weights.T) ** 2 @ variances)
    return total
