"""`doe.run_plan`."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from doe.api.analyze_arguments import options_for
from doe.plan.load import Levels, PlanSource, load_plan
from doe.report.page import Page
from doe.report.run import outcome_page, warnings_page
from doe.run.aim import Aim
from doe.run.progress import Watcher, ignore
from doe.run.resume import open_experiment
from doe.run.session import run_session
from doe.run.summary import Summary
from doe.tables.format import NOTE

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_OUTPUT = "results.csv"


@dataclass(frozen=True, repr=False)
class RunResult(Summary):
    """Stands for its table's path, so it can be given to `doe.analyze`."""

    @cached_property
    def table(self) -> "pd.DataFrame":
        """One row a run, with levels as text and measurements as numbers."""
        import pandas as pd

        text = dict.fromkeys([*self.factors, NOTE], str)
        return pd.read_csv(self.path, dtype=text, keep_default_na=False, na_values="")

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return repr(Page([*warnings_page(self), *outcome_page(self)]))


def run_plan(
    plan: PlanSource,
    output: str | os.PathLike[str] = DEFAULT_OUTPUT,
    *,
    fresh: bool = False,
    extend: bool = False,
    retry: bool = False,
    levels: Levels | None = None,
    max_time: float | None = None,
    slurm: bool = False,
    sheet: str | os.PathLike[str] | None = None,
    baseline: str | None = None,
    margin: float | str = "2%",
    fail_if_worse: float | str | None = None,
    progress: Watcher = ignore,
) -> RunResult:
    """Run a plan, writing each run to `output` as it ends. The same call again resumes.

    `fresh` renames old results and starts anew; `retry` runs failed and timed-out rows again; `levels` replaces the
    levels of some factors; `max_time`, in seconds, stops at a point that can be resumed; `sheet` is a table of runs to
    make in place of the plan's design; `progress` is called between runs. Failed runs raise nothing: see the result.
    `extend` keeps the table's runs although the plan has gained or lost settings, and makes those that it lacks.
    `baseline`, `margin` and `fail_if_worse` are those of `analyze`, whose answer `replicates: auto` then waits for.
    """
    runs = None if sheet is None else Path(sheet)
    plan = load_plan(plan, levels)
    aim = Aim(options_for(plan, baseline, margin, fail_if_worse))
    with open_experiment(plan, output, fresh=fresh, extend=extend, sheet=runs) as experiment:
        summary = run_session(experiment, progress, aim=aim, retry=retry, slurm=slurm, max_time=max_time, sheet=runs)
        return RunResult(**vars(summary))
