"""What to run next, where the data cannot answer."""

from collections.abc import Iterator, Sequence
from math import expm1, isfinite, log1p

import numpy as np

from doe.measure import Kind

from .anova.effects.results import Limit, Standing
from .anova.response_model import ResponseModel
from .anova.results import Anova
from .findings import Action, Findings, NextStep
from .gate.results import Ground, Outcome
from .linear.arrays import Ints, renumber
from .linear.coding import Coding
from .linear.layout import Layout
from .linear.model import Model
from .linear.selection import build_model
from .power import Power

MOST_GROWTH = 10
"""No advice multiplies the experiment by more."""
REPEATS_TO_START = 3
"""A plan's default."""
MOST_TUNING_SUBJECTS = 5
"""A full factorial of so many factors at two levels has 32 settings."""
FAR_STEADIER = 2
"""Half the noise decides in a quarter of the runs."""


def table_steps(findings: Findings, planned_runs: int | None) -> Iterator[NextStep]:
    """The steps that concern the runs themselves."""
    rows = findings.rows
    if findings.provisional:
        left = planned_runs - rows.read if planned_runs and planned_runs > rows.read else None
        yield NextStep(Action.FINISH, count=left)
    if findings.tuning:
        return
    if rows.failed:
        yield NextStep(Action.MEND_FAILURES, count=rows.failed)
    if rows.timed_out:
        yield NextStep(Action.RAISE_TIMEOUT, count=rows.timed_out)
    if findings.unshuffled or any(table.drift and not table.drift.removed for table in findings.responses):
        yield NextStep(Action.RANDOMISE)


def response_steps(findings: Findings, table: Anova, model: ResponseModel) -> Iterator[NextStep]:
    name = table.column
    if findings.tuning:
        yield NextStep(Action.RUN_DESIGN, name, tuple(effect.factor for effect in table.effects[:MOST_TUNING_SUBJECTS]))
    if findings.tuning or findings.provisional:
        return
    if aliased := tuple(test.term for test in table.terms if test.significant and test.aliases):
        yield NextStep(Action.BREAK_ALIASES, name, aliased)
    if leaked := tuple(effect.factor for effect in table.effects if effect.standing is Standing.LEAKED):
        yield NextStep(Action.SEPARATE_LEAKS, name, leaked)
    # Where runs failed, the gaps are theirs, and the advice to mend them has been given.
    if (unknown := tuple(test.term for test in table.terms if not test.df)) and model.sample.runs.completed.all():
        yield NextStep(Action.FILL_GAPS, name, unknown)
    if any(
        pair.limit is Limit.COARSE and not (pair.differs or pair.is_alike)
        for one in table.effects
        for pair in one.headline
    ):
        yield NextStep(Action.REFINE_CLOCK, name)
    if table.lenth or any(effect.standing is Standing.MEASURED for effect in table.effects):
        yield NextStep(Action.REPLICATE, name, count=REPEATS_TO_START)
    elif table.method == "misfit":
        yield NextStep(Action.NARROW_RANGES, name)
    elif steps := list(_replicates(findings, table, model)):
        yield from _cpu_time(findings, table)
        yield from steps


def _cpu_time(findings: Findings, table: Anova) -> Iterator[NextStep]:
    """With no subject, the machine was busy and CPU time is no steadier, which leaves counting instructions."""
    if not findings.structure.is_elapsed(table.column):
        return
    cpu = findings.anova.get(findings.structure.find(Kind.CPU_TIME, table.measure.region) or "")
    if cpu and cpu.transform == table.transform == "log" and FAR_STEADIER * cpu.noise < table.noise:
        yield NextStep(Action.USE_CPU_TIME, table.column, (cpu.column,))
    elif table.queueing:
        yield NextStep(Action.USE_CPU_TIME, table.column)


def _replicates(findings: Findings, table: Anova, model: ResponseModel) -> Iterator[NextStep]:
    """As many as `doe plan` would ask for, given this noise."""
    margin, open_standings = findings.margin, (Standing.NOT_FOUND, Standing.UNCONFIRMED)
    unsettled = [effect.factor for effect in table.effects if effect.standing in open_standings]
    gate = findings.gate
    is_gated = bool(
        gate
        and any(one.response == table.column and one.ground in (Ground.NOISE, Ground.STRAYS) for one in gate.objections)
    )
    if gate and findings.baseline:
        if gate.outcome is not Outcome.UNDECIDED or not is_gated:
            return
        margin, unsettled = gate.margin, [findings.baseline[0]]
    # More runs on the same hosts cannot settle what differs between them.
    unsettled = [
        name for name in unsettled if not any(t.stratum == "host" and t.factors == (name,) for t in table.terms)
    ]
    if not unsettled or not table.noise > 0 or not margin:
        return
    typical = 1.0 if model.scale.logged else float(np.abs(model.setting_means).mean())
    # Stray runs that stand in the way of a verdict will come again.
    strays_count = any(pair.with_strays for name in unsettled for pair in table.effect(name).headline)
    source = model.unpulled if strays_count else model
    variances = [stratum.variance for stratum in source.errors.strata(source.column)]
    power = _power_of_one_setting(unsettled[0], sum(variances)) if gate else _power(model, variances)
    so_far = round(table.runs / table.settings)
    most = MOST_GROWTH * so_far
    needed = [power.replicates_for(factor, log1p(margin) * typical, most) or most for factor in unsettled]
    count = max(*needed, so_far + 1)
    detects = max(power.detectable(factor, count) for factor in unsettled) / typical
    if isfinite(detects):
        yield NextStep(Action.REPLICATE, table.column, tuple(unsettled), count, expm1(min(detects, 10)))


def _power(model: ResponseModel, variances: Sequence[float]) -> Power:
    """The power that `doe plan` would give for replicates of these settings, so with its terms and not the fit's."""
    layout = model.sample.layout
    rows = _one_replicate(layout)
    plots = [renumber(plot[rows]) for plot in model.sample.plots]
    if any(plot.max() + 1 in (1, len(rows)) for plot in plots):
        plots, variances = [], [sum(variances)]
    return Power(build_model(model.coding, Layout(layout.settings[layout.setting[rows]])), plots, variances)


def _one_replicate(layout: Layout) -> Ints:
    """The runs of the fullest block, if there are blocks and it has every setting; else one run of each setting."""
    fullest = np.flatnonzero(layout.block == layout.block_sizes.argmax())
    if len(layout.block_sizes) > 1 and len(set(layout.setting[fullest])) == len(layout.settings):
        return fullest
    return np.unique(layout.setting, return_index=True)[1]


def _power_of_one_setting(factor: str, variance: float) -> Power:
    """The gate must decide each setting, so it gains nothing from the others' runs."""
    layout = Layout(np.arange(2)[:, None])
    return Power(Model(Coding({factor: ("baseline", "level")}), layout, [(factor,)]), [], [variance])
