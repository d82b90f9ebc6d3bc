"""Which few metrics tell the story."""

import json
import re
from collections.abc import Iterator

from doe.analysis.findings import Findings
from doe.analysis.metrics.results import Pca
from doe.analysis.metrics.subset.choice import counters_behind
from doe.measure import Kind, Measure
from doe.report.page import Block, Code, Point
from doe.report.units import count, listing, percent

MOST_KEPT_NAMED = 10
MOST_FITTED = 3


def kept_metrics(findings: Findings) -> tuple[str, ...]:
    return findings.metrics.subset.metrics if findings.metrics.subset else ()


def subset_blocks(findings: Findings) -> Iterator[Block]:
    study = findings.metrics
    if study.pca and study.subset and len(study.subset.metrics) < len(study.pca.metrics):
        kept = study.subset.metrics
        yield Point(
            f"{_spread(findings, study.pca)} "
            f"{'This one carries' if len(kept) == 1 else f'These {len(kept)} carry'} "
            f"{percent(study.subset.retained)} of what they say: {listing(kept, MOST_KEPT_NAMED)}."
        )
        causes = [found.suspects[0].metric for found in findings.explanations if found.suspects]
        counters = tuple(dict.fromkeys([*study.subset.counters, *counters_behind(causes, findings.structure)]))
        if counters and any(one.counter not in ("", *counters) for one in _scarce(findings)):
            yield Point("To count only what they and the explanations need, put this in the next plan:")
            yield Code(counters_line(counters))
    for response, fits in study.best_subsets.items():
        if fits and not findings.structure.factors:
            each = [f"{listing(fit.metrics)} ({percent(fit.r2)})" for fit in (*fits[:1], *fits[1:MOST_FITTED][-1:])]
            yield Point(f"What best fits {response}: {'; together, '.join(each)}. A fit is not a cause.")
    for restating in dict.fromkeys(filter(None, study.restating.values())):
        responses = listing(name for name, names in study.restating.items() if names == restating)
        if following := [name for name in restating if findings.structure.measure(name).kind is not Kind.QUEUED]:
            yield Point(f"Left out for seeming only to follow {responses}: {listing(following, 4)}.", minor=True)


def of_the_metrics(findings: Findings, how_many: int) -> str:
    """`17 of the 44 metrics`. Every count of metrics is given against the table's, so that no two seem to disagree."""
    total = len(findings.structure.metrics)
    return f"{how_many:,} of the {count(total, 'metric')}" if how_many < total else count(total, "metric")


def _spread(findings: Findings, pca: Pca) -> str:
    ways = f"vary in about {pca.dimension} independent ways" if pca.dimension > 1 else "share one main trend"
    if pca.eigenvalues[0] <= pca.chance_eigenvalues[0]:
        ways = "show no common trend beyond chance"
    studied = of_the_metrics(findings, len(pca.metrics))
    if len(pca.metrics) == len(findings.structure.metrics):
        return f"The {studied} {ways}."
    return f"{studied} say something new, and they {ways}."


def _scarce(findings: Findings) -> list[Measure]:
    """The counts that take one of the processor's few counters."""
    kinds = (Kind.CYCLES, Kind.INSTRUCTIONS, Kind.HARDWARE)
    return [measure for measure in findings.structure.measures.values() if measure.kind in kinds]


def counters_line(counters: tuple[str, ...]) -> str:
    """A line of YAML. A name with a comma or a bracket is quoted."""
    names = (
        name if re.fullmatch(r"\w[\w.:=/-]*\w", name) else json.dumps(name, ensure_ascii=False) for name in counters
    )
    return f"counters: [{', '.join(names)}]"


def divisor_names(findings: Findings) -> str:
    """Each region's counts are divided by its own measure of work, which is named once."""
    divisors = findings.metrics.preparation.divisors.values()
    return listing(
        dict.fromkeys(name.removeprefix(f"{findings.structure.measure(name).region}.") for name in divisors), 2, "or"
    )


def preparation_sentences(findings: Findings) -> Iterator[str]:
    prepared = findings.metrics.preparation
    if prepared.divisors:
        divided = f"{count(len(prepared.divisors), 'count')} went in divided by {divisor_names(findings)}"
        yield f"Raw counts all grow with the amount of work, so {divided}."
    if prepared.logged:
        yield f"{of_the_metrics(findings, len(prepared.logged))} went in as logarithms."
    if prepared.restating:
        yield f"Left out as the times of regions, or for following a response: {listing(prepared.restating)}."
    if prepared.constant:
        yield f"Left out because they never vary: {listing(prepared.constant)}."
    if prepared.sporadic:
        yield f"Left out because they are mostly zero and follow no factor: {listing(prepared.sporadic)}."
    if prepared.sparse:
        yield f"Left out because too many runs lack them: {listing(prepared.sparse)}."
