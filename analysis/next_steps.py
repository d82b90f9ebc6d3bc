"""What to run next, where the data cannot answer."""

from collections.abc import Iterator, Sequence
from math import expm1, isfinite, log1p

import numpy as np

from doe.measure import RANK, Kind

from .anova.effects.comparisons import Comparer
from .anova.effects.results import Effect, Limit, Standing
from .anova.effects.setting_changes import average_change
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
LARGEST_EFFECT = 10
"""In logarithms: 22,000 times. A larger one says no more, and may overflow."""
REPEATS_TO_START = 3
"""A plan's default."""
MOST_TUNING_SUBJECTS = 5
"""A full factorial of so many factors at two levels has 32 settings."""
FAR_STEADIER = 2
"""Half the noise decides in a quarter of the runs."""


def table_steps(findings: Findings, planned_runs: int | None) -> Iterator[NextStep]:
    """The steps that concern the runs themselves."""
    rows = findings.rows
    if findings.provisional and (rows.used or not rows.failed):  # While every run fails, more would fail too.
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
    else:
        yield from _more_runs(findings, table, model)


def _more_runs(findings: Findings, table: Anova, model: ResponseModel) -> Iterator[NextStep]:
    """More runs on the same hosts cannot settle what differs between them. That takes more hosts."""
    margin, unsettled = _unsettled(findings, table)
    if not margin:
        return
    by_host = [name for name in unsettled if table.effect(name).varies_by_host]
    by_noise = [name for name in unsettled if name not in by_host]
    if by_host:
        yield from _hosts(table, model, by_host, margin)
    if by_noise and table.noise > 0 and (steps := list(_replicates(findings, table, model, by_noise, margin))):
        yield from _cpu_time(findings, table)
        yield from steps


def _unsettled(findings: Findings, table: Anova) -> tuple[float, list[str]]:
    """The margin, and the factors that noise keeps from a verdict. With a gate, only its verdict counts."""
    gate = findings.gate
    if not (gate and findings.baseline):
        return findings.margin, [effect.factor for effect in table.effects if _is_hidden_by_noise(effect)]
    grounds = {one.ground for one in gate.objections if one.response == table.column}
    is_noisy = gate.outcome is Outcome.UNDECIDED and grounds & {Ground.NOISE, Ground.STRAYS}
    return gate.margin, [findings.baseline[0]] if is_noisy else []


def _is_hidden_by_noise(effect: Effect) -> bool:
    if effect.standing is Standing.UNKNOWN:
        return effect.overall is not None and effect.overall.limit is None
    return effect.standing in (Standing.NOT_FOUND, Standing.UNCONFIRMED)


def _hosts(table: Anova, model: ResponseModel, factors: Sequence[str], margin: float) -> Iterator[NextStep]:
    """Each host gives one difference between the levels, so hosts are the replicates of a paired test."""
    so_far, errors = int(model.sample.hosts.max()) + 1, []
    for factor in factors:
        if pair := table.effect(factor).overall:
            comparer = Comparer(model, factor)
            level, reference = comparer.labels.index(pair.level), comparer.labels.index(pair.reference)
            errors.append(float(average_change(comparer, level, reference, margin).error[0]))
    if errors:
        power = _power_of_one_setting(factors[0], so_far * max(errors) ** 2 / 2)
        if enough := _enough(power, factors[:1], model, margin, so_far):
            yield NextStep(Action.ADD_HOSTS, table.column, tuple(factors), *enough)


def _cpu_time(findings: Findings, table: Anova) -> Iterator[NextStep]:
    """With no subject, the machine was busy and CPU time is no steadier, which leaves counting instructions."""
    structure = findings.structure
    # Ranks spin while they wait, and a client's CPU time leaves out its server's.
    if not structure.is_elapsed(table.column) or structure.find(Kind.QUEUED, RANK) or structure.has_service:
        return
    cpu = findings.anova.get(structure.find(Kind.CPU_TIME, table.measure.region) or "")
    if cpu and cpu.transform == table.transform == "log" and FAR_STEADIER * cpu.noise < table.noise:
        yield NextStep(Action.USE_CPU_TIME, table.column, (cpu.column,))
    elif table.queueing:
        yield NextStep(Action.USE_CPU_TIME, table.column)


def _replicates(
    findings: Findings, table: Anova, model: ResponseModel, unsettled: Sequence[str], margin: float
) -> Iterator[NextStep]:
    """As many replicates as `doe plan` would ask for, given this noise."""
    # Stray runs that stand in the way of a verdict will come again.
    strays_count = any(pair.with_strays for name in unsettled for pair in table.effect(name).headline)
    source = model.unpulled if strays_count else model
    variances = [stratum.variance for stratum in source.errors.strata(source.column)]
    power = _power_of_one_setting(unsettled[0], sum(variances)) if findings.gate else _power(model, variances)
    if enough := _enough(power, unsettled, model, margin, round(table.runs / table.settings)):
        yield NextStep(Action.REPLICATE, table.column, tuple(unsettled), *enough)


def _enough(
    power: Power, factors: Sequence[str], model: ResponseModel, margin: float, so_far: int
) -> tuple[int, float] | None:
    """How many replicates find an effect of the margin, or as many as may be advised; and what those find."""
    typical = 1.0 if model.scale.logged else float(np.abs(model.setting_means).mean())
    most = MOST_GROWTH * so_far
    needed = [power.replicates_for(factor, log1p(margin) * typical, most) or most for factor in factors]
    count = max(*needed, so_far + 1)
    detects = max(power.detectable(factor, count) for factor in factors) / typical
    return (count, expm1(min(detects, LARGEST_EFFECT))) if isfinite(detects) else None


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
