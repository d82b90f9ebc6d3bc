"""Every passage and table of a report. Each function gives a page, which prints as text and is HTML in Jupyter."""

from doe.report.pages.anova import anova, best, means, variation
from doe.report.pages.answer import answer, question
from doe.report.pages.design import design
from doe.report.pages.effects import effects, gate, groups, next_steps
from doe.report.pages.failures import failures
from doe.report.pages.methods import methods
from doe.report.pages.metrics import dimension, metric_summary, predictors, subset
from doe.report.pages.overview import small_print, summary
from doe.report.pages.regions import hotspots, regions
from doe.report.pages.tradeoffs import front
from doe.report.prediction import prediction_answer, prediction_details, prediction_summary

__all__ = [
    "anova",
    "answer",
    "best",
    "design",
    "dimension",
    "effects",
    "failures",
    "front",
    "gate",
    "groups",
    "hotspots",
    "means",
    "methods",
    "metric_summary",
    "next_steps",
    "prediction_answer",
    "prediction_details",
    "prediction_summary",
    "predictors",
    "question",
    "regions",
    "small_print",
    "subset",
    "summary",
    "variation",
]
