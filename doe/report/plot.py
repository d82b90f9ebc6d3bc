"""Every figure of a report. Each function takes findings or a prediction, and gives a matplotlib figure."""

from doe.report.figures.causes import why
from doe.report.figures.checks import failures, residuals
from doe.report.figures.components import biplot, loadings, scree
from doe.report.figures.effects import baseline, effects, groups
from doe.report.figures.hotspots import flame, functions, parts
from doe.report.figures.interactions import contours, interactions
from doe.report.figures.maps import correlations, factor_map
from doe.report.figures.means import means, ranking, regions
from doe.report.figures.scaling import scaling
from doe.report.figures.screening import half_normal
from doe.report.figures.tradeoffs import front
from doe.report.prediction_figures import held_out, part_shares, predicted_rows, scaling_curves

__all__ = [
    "baseline",
    "biplot",
    "contours",
    "correlations",
    "effects",
    "factor_map",
    "failures",
    "flame",
    "front",
    "functions",
    "groups",
    "half_normal",
    "held_out",
    "interactions",
    "loadings",
    "means",
    "part_shares",
    "parts",
    "predicted_rows",
    "ranking",
    "regions",
    "residuals",
    "scaling",
    "scaling_curves",
    "scree",
    "why",
]
