"""An error for experiments that ran on several machines, where an effect may differ from one to the next."""

import numpy as np

from ...linear.arrays import Bools, Floats, squares, sum_by
from ...options import ALPHA
from ..distributions import f_tail
from .error_model import ALL, ErrorModel, FTest, Refinement, f_test

ENOUGH_DF = 1.5
"""Two hosts give one df, against which next to nothing can be shown. They are used only where they disagree."""


class AcrossHosts(Refinement):
    """Each term against its variation between hosts: the cluster-robust variance of Bell and McCaffrey (2002).

    When hosts ran equal shares, that is the F-test against the term's interaction with the host.
    """

    def __init__(self, within: ErrorModel) -> None:
        super().__init__(within)
        fit, hosts = self.fit, self.fit.sample.hosts
        shares = np.bincount(hosts) / len(hosts)
        basis = fit.layout.unwhiten(fit.model.basis)
        self._deviations = np.zeros((len(shares), *fit.coordinates.shape))
        """Hosts by coordinates by columns: how far each host's residuals would move each coordinate."""
        for host, share in enumerate(shares):
            totals = sum_by(fit.layout.setting[hosts == host], fit.batch.pure_error[hosts == host])
            # The fit has absorbed a host's own share of its deviation. Coordinate 0 is the grand mean.
            self._deviations[host, 1:] = basis[: len(totals)].T @ totals / np.sqrt(1 - share)
        # Satterthwaite's df are tr(C)² / tr(C²) for the deviations' covariance C, whose trace is 1.
        covariance = (np.diag(shares) - np.outer(shares, shares)) / np.sqrt(np.outer(1 - shares, 1 - shares))
        self._host_df = float(1 / (covariance**2).sum())

    def f_ratio(self, hypothesis: Floats, ss: Floats) -> FTest:
        within, df = self.base.f_ratio(hypothesis, ss), hypothesis.shape[1]
        deviations = (hypothesis.T @ self._deviations).transpose(2, 0, 1)  # Columns by hosts by the term's df.
        by_chance = (deviations**2).sum(axis=(1, 2))
        # One level alone may vary by host, and then the deviations span fewer dimensions than the term has.
        # Greenhouse and Geisser's count of those, with Huynh and Feldt's correction as Lecoutre (1991) amended it.
        spanned = by_chance**2 / ((deviations @ deviations.mT) ** 2).sum(axis=(1, 2))
        corrected = ((self._host_df + 1) * spanned - 2) / np.maximum(self._host_df - spanned, 1e-6)
        df_num = np.fmin(np.fmax(corrected, 1), df)
        across = f_test(ss, by_chance, df_num, df_num * self._host_df)
        used = self._hosts_matter(by_chance, df, ALL)
        return FTest(
            np.where(used, across.F, within.F),
            np.where(used, across.df_num, within.df_num),
            np.where(used, across.df_den, within.df_den),
            np.where(used, "host", within.stratum).tolist(),
        )

    def variance(self, directions: Floats, columns: slice) -> tuple[Floats, Floats]:
        within, df = self.base.variance(directions, columns)
        across = ((directions @ self._deviations[:, :, columns]) ** 2).sum(axis=0)
        used = self._hosts_matter(across / squares(directions[:, 1:].T)[:, None], 1, columns)
        # The grand mean is that of these hosts, which are blocks.
        mean = self.base.variance(np.eye(1, directions.shape[1]), columns)[0] * directions[:, :1] ** 2
        return np.where(used, across + mean, within), np.where(used, self._host_df, df)

    def disagree(self, hypothesis: Floats) -> Bools:
        """For each column, whether a term differs between the hosts by more than the noise within them."""
        return self._exceeds_noise(((hypothesis.T @ self._deviations) ** 2).sum(axis=(0, 1)), hypothesis.shape[1], ALL)

    def _hosts_matter(self, between: Floats, df: int, columns: slice) -> Bools:
        """Whether to use this variation between hosts, a sum of squares on `df`."""
        if self._host_df >= ENOUGH_DF or self.fit.layout.pure_df - df < 1:
            return between > 1e-16 * self.fit.batch.pure_ss[columns]  # Always, unless it is only rounding.
        return self._exceeds_noise(between, df, columns)

    def _exceeds_noise(self, between: Floats, df: int, columns: slice) -> Bools:
        """The F test of a term's interaction with the host. Where that is all the pure error, there is none."""
        rest_df = self.fit.layout.pure_df - df * round(self._host_df)
        within_hosts = np.maximum(self.fit.batch.pure_ss[columns] - between * round(self._host_df), 0) / rest_df
        return f_tail(between / df / within_hosts, df * round(self._host_df), rest_df) < ALPHA
