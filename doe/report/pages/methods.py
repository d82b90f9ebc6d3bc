"""The methods that these findings rest on, for a reader who wants to check them."""

from collections.abc import Iterator

from doe import __version__
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.report.page import Note, Page, Point
from doe.report.units import count, listing, percent

ERRORS = {
    "welch": "Terms are tested against the spread between repeats, which may differ from setting to setting.",
    "pooled": "Terms are tested against the residual, with equal spread assumed.",
    "lenth": "With too little error to test by, effects are judged against the small ones (Lenth's SME).",
    "strata": "Each term of the split plot is tested against the error of its own stratum.",
    "reml": "The unbalanced split plot is fitted by REML, with Satterthwaite's degrees of freedom.",
    "misfit": "The surface misses the settings by more than their noise, so terms are tested against that miss.",
    "exact": "The counts are exact, so there is no error to test against.",
}
SUBSET = (
    "Metrics are standardised for principal components. The subset starts from pivoted QR of the leading singular "
    "vectors (Golub) and is improved by exchanges. The approach is that of Santiago, Rover and Rodriguez (2002)."
)
WHY = (
    "Percentages of an effect come only from an identity: time is the product of instructions, cycles per "
    "instruction, time per cycle and waiting, as far as those were measured. Other counts are ranked by whether one "
    "believable cost per event fits every setting."
)


def methods(findings: Findings) -> Page:
    """Only those that were used."""
    points = [" ".join(_model(anova, findings.rows.read)) for anova in findings.responses]
    if findings.responses:
        corrections = []
        if any(anova.method != "lenth" for anova in findings.responses):
            corrections.append("Holm's method over a response's terms")
        if findings.structure.metrics:
            corrections.append("Benjamini and Hochberg's over all the metrics' terms")
        how = f", by {listing(corrections)}" if corrections else ""
        points.append(
            f"Significance is at 5%{how}. Intervals are 95%, and between levels simultaneous (Tukey). Means weigh "
            f"every setting equally. Levels are equivalent only when shown to be within {percent(findings.margin)}."
        )
    if findings.metrics.subset:
        points.append(SUBSET)
    if findings.explanations:
        points.append(WHY)
    return Page([*map(Point, points), Note(f"Written by doe {__version__}.")])


def _model(anova: Anova, read: int) -> Iterator[str]:
    scale = "the natural logarithm of " if anova.transform == "log" else ""
    reach = f"interactions of up to {anova.order} factors" if anova.order > 1 else "main effects only"
    runs = count(read, "run") if anova.runs == read else f"{anova.runs:,} of the {count(read, 'run')}"
    yield f"Analysis of variance of {scale}{anova.column}, on {runs}, with {reach}."
    yield ERRORS.get(anova.method, "")
    if any(test.stratum == "host" for test in anova.terms):
        yield "Effects that vary between hosts are tested against that variation."
    if anova.drift and anova.drift.removed:
        yield "A linear trend over run order was removed."
    if anova.outliers:
        yield "Stray runs were pulled in towards their setting's median."
