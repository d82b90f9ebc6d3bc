"""Tables of the metrics: their dimension, the subset, and those that go with a response."""

from collections.abc import Iterator
from functools import partial

from doe.analysis.findings import Findings
from doe.report.display import Analysis
from doe.report.page import Block, Note, Page, Table, headed
from doe.report.pages.anova import anova_of
from doe.report.sentences.metrics import kept_metrics, preparation_sentences, subset_blocks
from doe.report.sentences.source import counting_points
from doe.report.units import listing, percent, quantity

MOST_ROWS = 20
MOST_SUBSETS = 8
SMALLEST_SHARE = 0.02
RULES = {
    "kaiser": "Kaiser: eigenvalues above 1",
    "variance": "90% of the variance",
    "elbow": "the elbow of the eigenvalues",
    "parallel": "parallel analysis: above chance",
}


def metric_summary(findings: Analysis) -> Page:
    """Which few metrics tell the story, and what could not be counted."""
    return Page([*subset_blocks(findings), *counting_points(findings)])


def dimension(findings: Findings) -> Page:
    """In how many independent ways the metrics vary, by each rule."""
    if not (pca := findings.metrics.pca):
        return Page([])
    rows = [
        [RULES[rule], str(size), percent(min(1, sum(pca.variance_ratio[:size])))]
        for rule, size in pca.dimensions.items()
    ]
    return Page([Table(["rule", "dimensions", "variance kept"], rows), Note(" ".join(preparation_sentences(findings)))])


def subset(findings: Findings) -> Page:
    """The metrics that were kept, and the dropped ones that each stands for."""
    if not (chosen := findings.metrics.subset) or not chosen.stand_ins:
        return Page([])
    rows = []
    for metric in chosen.metrics:
        dropped = {
            name: stand_in.correlation for name, stand_in in chosen.stand_ins.items() if stand_in.metric == metric
        }
        closest = sorted(dropped, key=lambda name: -abs(dropped[name]))
        stands_for = listing((f"{name} ({dropped[name]:+.2f})" for name in closest), most=8)
        rows.append([metric, percent((chosen.stability or {}).get(metric)), stands_for])
    held_out = f" On runs that took no part in the choice: {percent(chosen.retained_held_out)}."
    retained = (
        f"These keep {percent(chosen.retained)} of the metrics' variance ({percent(chosen.retained_by_qr)} before "
        f"exchanges); as many principal components keep {percent(chosen.ceiling)}."
    )
    headings = ["kept", "chosen in resamples", "stands for (correlation)"]
    if chosen.retained_held_out is not None:
        retained += held_out
    return Page([retained, Table(headings, rows, (0, 2)).trimmed()])


def predictors(findings: Findings, response: str | None = None) -> Page:
    """For each size, the metrics that best fit a response."""
    anova = anova_of(findings, response)
    column = anova.column
    error = percent if anova.transform == "log" else partial(quantity, measure=anova.measure)
    fits = findings.metrics.best_subsets.get(column, ())[:MOST_SUBSETS]
    rows = [
        [str(len(fit.metrics)), percent(fit.r2), percent(fit.cv_r2), error(fit.cv_error), ", ".join(fit.metrics)]
        for fit in fits
    ]
    if not rows:
        return Page([])
    table = Table(["size", "fit (R²)", "on unseen settings", "error there", "metrics"], rows, left=(4,)).trimmed()
    searched = "" if all(fit.exact for fit in fits) else " The larger sets were found by search, so better may exist."
    caveat = f"A good fit is not a cause: metrics that merely grow with the work fit as well.{searched}"
    return headed(f"The metrics that best fit {column}", [table, Note(caveat)])


def kept_table(findings: Findings) -> Iterator[Block]:
    """For each kept metric, its correlation with the first response and the factors that move it."""
    study = findings.metrics
    kept = kept_metrics(findings) or findings.structure.metrics
    response, correlations = next(iter(study.correlations.items()), ("", {}))
    rows = [
        [metric, f"{correlations[metric]:+.2f}" if metric in correlations else "", movers(findings, metric)]
        for metric in kept[:MOST_ROWS]
        if metric in findings.anova and findings.structure.factors and not findings.tuning
    ]
    yield Table(["metric", f"r with {response}", "moved by (share of its variation)"], rows, left=(0, 2)).trimmed()
    if rows:
        yield Note(" ".join(preparation_sentences(findings)))


def movers(findings: Findings, metric: str) -> str:
    shares = {factor: findings.anova[metric].moved_by(factor) for factor in findings.structure.factors}
    largest = sorted((factor for factor in shares if shares[factor] >= SMALLEST_SHARE), key=lambda name: -shares[name])
    is_repeated = findings.anova[metric].runs > findings.anova[metric].settings
    none = "no factor found" if is_repeated else "unclear without repeats"
    return ", ".join(f"{factor} {percent(shares[factor])}" for factor in largest[:4]) or none
