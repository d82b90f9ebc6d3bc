"""`doe.analyze`: tables to findings."""

from collections.abc import Sequence
from dataclasses import replace

from doe.analysis.errors import AnalysisError
from doe.analysis.examine import Observations, examine
from doe.analysis.options import Options
from doe.api.analyze_arguments import find_baseline, find_terms, fraction, split_baseline
from doe.api.requirements import read_requirements
from doe.errors import as_input_error
from doe.report.display import Analysis, displayed
from doe.tables.load import Dataset, load_groups
from doe.tables.looks import allowing_for_looks
from doe.tables.options import Names, TableOptions, names, texts
from doe.tables.read import Source


def analyze(
    tables: Source | Sequence[Source],
    *,
    factors: Names | None = None,
    response: Names | None = None,
    metrics: Names | None = None,
    maximize: Names = (),
    minimize: Names = (),
    block: str | None = None,
    plots: Sequence[Names] = (),
    where: str | Sequence[str] = (),
    by: Names = (),
    pivot: Names = (),
    name_pattern: str | None = None,
    order: int | None = None,
    terms: Names | None = None,
    ss_type: int = 2,
    transform: str = "auto",
    classic: bool = False,
    margin: float | str = "2%",
    baseline: str | None = None,
    fail_if_worse: float | str | None = None,
    require: str | Sequence[str] = (),
    keep: int | None = None,
    resample: bool = False,
) -> Analysis:
    """Which factors matter, which metrics tell the story, and how the two relate.

    `tables` are paths or DataFrames. The other arguments are the options of `doe analyze`: names are a list or
    "a,b", `plots` has an entry for each `--plot`, and a margin is "2%" or 0.02.
    """
    base = split_baseline(baseline) if baseline else None
    with as_input_error(AnalysisError):
        options = Options(
            order=order,
            ss_type=ss_type,
            transform=transform,
            classic=classic,
            margin=fraction(margin, "--margin"),
            baseline=base,
            fail_if_worse=None if fail_if_worse is None else fraction(fail_if_worse, "--fail-if-worse"),
            keep=keep,
            resample=resample,
        )
    datasets = load_groups(
        tables,
        TableOptions(
            factors=None if factors is None else names(factors),
            response=None if response is None else names(response),
            metrics=None if metrics is None else names(metrics),
            maximize=names(maximize),
            minimize=names(minimize),
            block=block,
            plots=[names(plot) for plot in ([plots] if isinstance(plots, str) else plots)],
            where=texts(where),
            by=names(by),
            pivot=names(pivot),
            name_pattern=name_pattern,
            baseline_factor=base[0] if base else None,
        ),
    )
    structures = [dataset.structure for dataset in datasets.values()]
    with as_input_error(AnalysisError):
        options = replace(
            options,
            baseline=find_baseline(*base, structures) if base else None,
            terms=None if terms is None else find_terms(names(terms), structures),
            require=read_requirements(require, next(iter(datasets.values()))),
        )
        options = allowing_for_looks(options, datasets.values())
        findings = examine({name: _observations(name, dataset) for name, dataset in datasets.items()}, options)
    groups = {name: displayed(group, datasets[name]) for name, group in findings.groups.items()}
    return displayed(replace(findings, groups=groups), next(iter(datasets.values())))


def _observations(name: str, dataset: Dataset) -> Observations:
    planned_runs = dataset.meta.planned_runs if dataset.meta and not name else None
    source = name or ", ".join(dataset.sources)
    return Observations(
        source,
        dataset.frame,
        dataset.structure,
        dataset.rows_read,
        dataset.provisional,
        planned_runs,
        profile=dataset.profile,
    )
