"""Whether the analysis can be trusted: residuals, drift, and the runs that did not finish."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.report.figures.style import AMBER, BLUE, GREY, ORANGE, label, measure_axis, needed, panels, styled, with_unit
from doe.report.pages.anova import anova_of
from doe.report.pages.failures import endings_by_level
from doe.report.sentences.phrases import setting
from doe.report.units import unit_of
from doe.tables.format import Status

MOST_POINTS = 4000
"""More only blacken the picture."""
EXTREME_QUANTILE = 2.8
"""Of the normal distribution. The one run in 200 beyond it is always drawn, since the picture is for those."""
MOST_BARS = 20
FEWEST_TO_SMOOTH = 20
"""With fewer points, a smoother follows their noise."""
SMOOTHER_SPAN = 2 / 3
"""The share of the points behind each smoothed value, as in R's diagnostic plots."""


@styled
def residuals(findings: Findings, response: str | None = None) -> Figure:
    """What the model leaves unexplained: against the fitted value, against a normal curve, and over run order.

    The shading is the usual size of a residual, and the curve is their trend. Both leave out the stray runs.
    """
    anova = anova_of(findings, response)
    runs, scale = _runs(findings, anova)
    is_kept = np.arange(len(runs)) % (len(runs) // MOST_POINTS + 1) == 0
    shown = runs[is_kept | (runs["normal"].abs() > EXTREME_QUANTILE)]
    usual = runs[is_kept & ~runs["stray"]]
    figure, (by_fit, by_normal, by_order) = panels(3, height=2.9, sharey=True)
    for axes, across in ((by_fit, "fitted"), (by_normal, "normal"), (by_order, "order")):
        _draw_runs(axes, shown, across)

    if len(usual) >= FEWEST_TO_SMOOTH:
        fitted = usual["fitted"].astype("float32")  # One setting's runs differ in the last digits of a double.
        size = _smoothed(usual["residual"].abs().groupby(fitted).mean(), robust=False)
        by_fit.fill_between(size.index, -size, size, color=GREY, alpha=0.25, linewidth=0, zorder=0.9)
    measure_axis(by_fit, "x", anova.column, anova.measure, runs["fitted"], log=anova.transform == "log")
    by_fit.set(title="Even spread?", xlabel=f"fitted {by_fit.get_xlabel()}", ylabel=with_unit("residual", scale))

    quartiles = runs["residual"].quantile([0.25, 0.75]).to_numpy()
    by_normal.axline((0, quartiles.mean()), slope=np.ptp(quartiles) / (2 * ndtri(0.75)), color=GREY, linewidth=1)
    by_normal.set(title="Normal?", xlabel="normal quantile")

    in_order = usual.groupby("order")["residual"].mean()
    if len(in_order) >= FEWEST_TO_SMOOTH:
        by_order.plot(_smoothed(in_order, robust=True), color=ORANGE, linewidth=1.5)
    by_order.set(title="Steady?", xlabel="run order" if findings.structure.run_order else "row of the table")
    by_order.locator_params("x", integer=True, nbins=5)
    return figure


def _runs(findings: Findings, anova: Anova) -> tuple[pd.DataFrame, str]:
    """A row a run, with its place in each of the three panels, and the residuals' unit."""
    from statsmodels.graphics.gofplots import ProbPlot  # Only this picture pays for loading statsmodels.

    fit = needed(anova.fit, "residuals").dropna().sort_values("residual")
    if anova.transform == "log":
        fitted, residual, scale = np.exp(fit["fitted"]), 100 * np.expm1(fit["residual"]), "%"
    else:
        unit = unit_of(anova.measure, float(fit["residual"].abs().max()))
        fitted, residual, scale = fit["fitted"], fit["residual"] / unit.size, unit.name
    order = findings.structure.run_order
    columns = {
        "fitted": fitted,
        "residual": residual,
        "normal": ProbPlot(fit["residual"].to_numpy(), a=0.5).theoretical_quantiles,
        "order": findings.data.loc[fit.index, order] if order else fit.index + 1,
        "stray": fit.index.isin(anova.outliers),
    }
    return pd.DataFrame(columns, fit.index).sort_index(), scale


def _smoothed(values: "pd.Series[float]", *, robust: bool) -> "pd.Series[float]":
    """Cleveland's LOWESS over a sorted index, or the values themselves if few. `robust` discounts far values."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    if len(values) < FEWEST_TO_SMOOTH:
        return values
    at = values.index.to_numpy(float)
    # The iterations and the step within which it interpolates are those of R's lowess.
    smooth = lowess(values, at, frac=SMOOTHER_SPAN, it=3 if robust else 0, delta=np.ptp(at) / 100, return_sorted=False)
    return pd.Series(smooth, values.index)


def _draw_runs(axes: Axes, runs: pd.DataFrame, across: str) -> None:
    axes.axhline(0, color="black", linewidth=0.6)
    size = 18 if len(runs) < 300 else 5
    usual, strays = runs[~runs["stray"]], runs[runs["stray"]]
    axes.scatter(usual[across], usual["residual"], s=size, alpha=0.7, linewidth=0, color=BLUE)
    axes.scatter(strays[across], strays["residual"], s=size + 6, marker="x", linewidth=1, color=ORANGE)


@styled
def failures(findings: Findings) -> Figure:
    """The share of runs that failed or timed out, at the levels where it is greatest."""
    needed(findings.failing_settings, "failed or timed-out runs")
    endings = endings_by_level(findings).head(MOST_BARS)
    shares = 100 * endings[[Status.FAILED, Status.TIMEOUT]].div(endings.sum(axis=1), axis=0)
    figure, (axes,) = panels(height=1.1 + 0.24 * len(shares), width=7.5)
    at = np.arange(len(shares))
    if shares[Status.FAILED].any():
        axes.barh(at, shares[Status.FAILED], color=BLUE, label="failed")
    if shares[Status.TIMEOUT].any():
        axes.barh(at, shares[Status.TIMEOUT], left=shares[Status.FAILED], color=AMBER, hatch="//", label="timed out")
    axes.set_yticks(at, [label(setting({factor: level}), 44, 1) for factor, level in shares.index])
    axes.set(xlabel="% of that level's runs", xlim=(0, 100), ylim=(len(at) - 0.4, -0.6))
    axes.grid(False, axis="y")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
