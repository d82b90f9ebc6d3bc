"""`doe.plan_runs`: a plan to its runs, and what they will be able to show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from doe.api.analyze_arguments import fraction
from doe.design.kinds import lay_out
from doe.errors import InputError
from doe.plan.load import Levels, PlanSource, load_plan
from doe.run.store.provenance import chosen_seed, meta_of

if TYPE_CHECKING:
    from doe.analysis.findings import Findings
    from doe.design.preview import Preview
    from doe.tables.read import Source

    Tables = Source | Sequence[Source]


def plan_runs(
    plan: PlanSource,
    output: str | PathLike[str] | None = None,
    *,
    levels: Levels | None = None,
    noise: float | str | None = None,
    run_time: float | None = None,
    pilot: Tables | None = None,
    effect: float | str | None = None,
    after: Tables | None = None,
    runs: int | None = None,
) -> Preview:
    """The design's runs, aliases and power. `output` gets the run sheet, as .csv or .xlsx. Nothing is run.

    `noise` and `effect` are "2%" or 0.02. A `pilot`'s results stand in for `noise` and `run_time`, which is in seconds.
    With `after`, the runs are those that best follow up these results, and `runs` is their number in one replicate.
    """
    plan = load_plan(plan, levels)
    spread = None if noise is None else _positive(fraction(noise, "--noise"), "--noise")
    wanted = None if effect is None else _positive(fraction(effect, "--effect"), "--effect")
    run_time = None if run_time is None else _positive(run_time, "--run-time")
    if after is None and runs is not None:
        raise InputError("--runs sizes a follow-up, so it needs --after. A first design's `runs` go in the plan.")
    if after is not None and (spread or wanted):
        raise InputError("--noise and --effect are for a first design. Size a follow-up with --runs.")
    seed = chosen_seed(plan.seed)
    replicate = lay_out(plan, seed) if after is None else None

    # A mistake in the plan is reported without waiting for pandas and SciPy.
    from doe.design.sheet import write_sheet
    from doe.design.survey import Expectations, survey, survey_follow_up

    known = Expectations(spread, run_time, None if pilot is None else _analyzed(pilot))
    if after is not None:
        preview = survey_follow_up(plan, _analyzed(after, list(plan.factors)), seed, known, runs)
    elif replicate:
        preview = survey(plan, replicate, seed, known, wanted)
    if output is not None:
        write_sheet(preview.sheet, Path(output), meta_of(plan, seed))
    return preview


def _analyzed(tables: Tables, factors: Sequence[str] | None = None) -> Findings:
    from doe.api.analyze import analyze  # Only a pilot or a follow-up needs the analysis.

    return analyze(tables, factors=factors, metrics="none")


def _positive(value: float, option: str) -> float:
    if not 0 < value < math.inf:
        raise InputError(f"{option} must be above 0.")
    return value
