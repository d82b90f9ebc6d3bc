"""Tables to their findings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd

from .anova.by_host import with_host_differences
from .anova.columns import ColumnFitter
from .errors import AnalysisError
from .failures import failing_levels, failing_settings
from .findings import Findings, Rows
from .gate.regression_gate import Fitted, judge, of_group
from .hotspots.by_setting import function_means, part_means
from .hotspots.functions import FunctionTimes
from .hotspots.profile import Profile
from .linear.threads import one_thread
from .metrics.subset.study import study_metrics
from .metrics.why.explain import explain
from .next_steps import response_steps, table_steps
from .options import Options
from .runs import Runs
from .structure import Structure
from .tradeoffs.front import find_fronts


@dataclass(frozen=True, eq=False)
class Observations:
    """A table, or one group of it."""

    name: str
    """What an error's message calls it."""
    frame: pd.DataFrame
    structure: Structure
    rows_read: int
    provisional: bool = False
    planned_runs: int | None = None
    profile: Profile | None = None


@one_thread()
def examine(groups: Mapping[str, Observations], options: Options) -> Findings:
    """The findings of the one group "", or of several with the gate over them all."""
    responses, is_whole_table = next(iter(groups.values())).structure.responses, "" in groups
    # Levels that would fail the gate are never called equivalent.
    margin = options.margin if options.fail_if_worse is None else min(options.margin, options.fail_if_worse)
    options = replace(options, families=len(groups) * max(len(responses), 1), margin=margin)
    found: dict[str, Findings] = {}
    fitted: dict[str, Fitted] = {}
    # What cannot be estimated is NaN throughout, and arises as 0/0.
    with np.errstate(all="ignore"):
        for name, group in groups.items():
            with _named(group.name):
                found[name], fitted[name] = _examine_group(group, options)
        gate = judge(fitted, options, provisional=any(group.provisional for group in groups.values()))
        for name, group in groups.items():
            own = replace(found[name], gate=of_group(gate, name, responses) if gate and not is_whole_table else gate)
            steps = [*table_steps(own, group.planned_runs)]
            steps += [step for pair in fitted[name].responses.values() for step in response_steps(own, *pair)]
            found[name] = replace(own, next_steps=tuple(steps))
    if is_whole_table:
        return found[""]
    return replace(_gathered(found), gate=gate)


@contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except AnalysisError as error:
        raise AnalysisError(f"{name}: {error}") from error


def _examine_group(group: Observations, options: Options) -> tuple[Findings, Fitted]:
    runs, structure = Runs.of(group.frame, group.structure), group.structure
    failing = failing_levels(runs)
    columns = ColumnFitter(runs, options, selective=any(level.failed for level in failing))
    responses = with_host_differences(columns)
    study = study_metrics(runs, transform=options.transform, keep=options.keep, resample=options.resample)
    explanations = [
        explanation
        for name, (table, model) in responses.items()
        for explanation in explain(table, model, study.restating.get(name, ()))
    ]
    anova = {name: table for name, (table, _) in responses.items()} | columns.metrics()
    findings = Findings(
        structure=structure,
        data=group.frame,
        rows=_count_rows(runs, group.rows_read),
        provisional=group.provisional,
        looks=options.looks,
        margin=options.margin,
        anova=anova,
        constant=tuple(name for name in (*structure.responses, *structure.metrics) if name not in anova),
        metrics=study,
        explanations=tuple(explanations),
        fronts=tuple(find_fronts({name: model for name, (_, model) in responses.items()})),
        part_times={name: means for name in responses if not (means := part_means(runs, name)).empty},
        failing_levels=failing,
        failing_settings=failing_settings(runs),
        unshuffled=runs.is_unshuffled and not structure.summarised,
        miscounted=tuple(np.flatnonzero(runs.miscounted).tolist()),
        baseline=options.baseline,
    )
    if group.profile and len(group.profile.row):
        findings = _with_hotspots(findings, Fitted(runs, responses), group.profile)
    return findings, Fitted(runs, responses)


def _with_hotspots(findings: Findings, fitted: Fitted, profile: Profile) -> Findings:
    # Most tables have no profile, and need not wait for the tracing to load.
    from .hotspots.trace import trace

    times = FunctionTimes.of(profile, len(findings.data))
    hotspots = tuple(entry for table, model in fitted.responses.values() for entry in trace(table, model, times))
    return replace(findings, hotspots=hotspots, profile=profile, function_times=function_means(fitted.runs, times))


def _gathered(groups: Mapping[str, Findings]) -> Findings:
    first = next(iter(groups.values()))
    levels: dict[str, tuple[str, ...]] = {}
    for group in groups.values():
        for factor, labels in group.structure.levels.items():
            levels[factor] = tuple(dict.fromkeys([*levels.get(factor, ()), *labels]))
    return Findings(
        structure=replace(first.structure, levels=levels),
        data=pd.concat([group.data for group in groups.values()], ignore_index=True),
        rows=Rows(*map(sum, zip(*(astuple(group.rows) for group in groups.values()), strict=True))),
        provisional=first.provisional,
        looks=first.looks,
        margin=first.margin,
        baseline=first.baseline,
        groups=groups,
    )


def _count_rows(runs: Runs, read: int) -> Rows:
    used = np.zeros(len(runs.placed), bool)
    for name in runs.structure.responses or runs.structure.metrics:
        used |= runs.comparable(name)
    empty = ~(used | runs.failed | runs.timed_out)
    counts = {"used": used, "failed": runs.failed, "timed_out": runs.timed_out, "empty": empty}
    return Rows(read, filtered=max(read - len(used), 0), **{kind: int(rows.sum()) for kind, rows in counts.items()})
