"""`doe.tune_plan` and `doe.tune_replay`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from doe.errors import InputError
from doe.report.tuning import tuning_outcome
from doe.tables.options import TableOptions, texts
from doe.tune.confirm import DEFAULT_PAIRS
from doe.tune.result import Tuning
from doe.tune.search import DEFAULT_STRATEGY, MOST_RUNS, Budget, strategy_named

if TYPE_CHECKING:
    import pandas as pd

    from doe.plan.load import Levels, PlanSource
    from doe.run.progress import Watcher
    from doe.tables.read import Source

DEFAULT_OUTPUT = "trials.csv"
DEFAULT_JOBS = 4
MOST_JOBS = 100
"""The model believes its own guess of each pending run, and beyond this little else would be left."""


@dataclass(frozen=True, kw_only=True, repr=False)
class TuneResult(Tuning):
    @cached_property
    def table(self) -> "pd.DataFrame":
        """One row a trial, in order."""
        from doe.tune.tables.trials import trials_table

        return trials_table(self)

    def __repr__(self) -> str:
        return repr(tuning_outcome(self))

    def _repr_html_(self) -> str:
        return tuning_outcome(self)._repr_html_()


def tune_plan(
    plan: "PlanSource",
    output: str | os.PathLike[str] = DEFAULT_OUTPUT,
    *,
    budget: int | None = None,
    max_time: float | None = None,
    strategy: str | None = None,
    seed: int | None = None,
    pairs: int = DEFAULT_PAIRS,
    levels: "Levels | None" = None,
    require: Sequence[str] = (),
    fresh: bool = False,
    finish_slow: bool = False,
    slurm: bool = False,
    jobs: int | None = None,
    progress: "Watcher | None" = None,
) -> TuneResult:
    """Search for the plan's best setting, then confirm it against the baseline. The same call again resumes.

    The search ends after `budget` runs or `max_time` seconds; with neither, after 100 runs. `pairs` of runs outside
    the budget then measure the gain. `levels` replaces the levels of some factors, and `fresh` renames old trials.
    `require` adds conditions on measurements to the plan's. Unless `finish_slow`, a search for the least `wall_s` stops
    a trial that is already far slower than the best. With `slurm`, trials run on the cluster, `jobs` at a time.
    """
    from doe.plan.load import load_plan
    from doe.plan.requirement import required_names
    from doe.run.progress import ignore
    from doe.run.resume import open_experiment
    from doe.tune.live.scheduler import SearchOptions
    from doe.tune.live.session import tune_session

    loaded = load_plan(plan, levels)
    strategy = strategy_named(strategy or (loaded.mpi and loaded.mpi.search) or DEFAULT_STRATEGY)
    allowance = Budget.of(budget, max_time, strategy)
    if not 2 <= pairs <= MOST_RUNS:
        raise InputError(f"an interval needs from 2 to {MOST_RUNS:,} pairs of confirming runs")
    if strategy == "exhaustive" and not (budget or max_time) and any(islice(loaded.space.settings(), MOST_RUNS, None)):
        raise InputError(f"the plan has over {MOST_RUNS:,} settings, too many to try all. Choose another --strategy.")
    _check_seed(seed)
    if jobs is not None and not slurm:
        raise InputError("--jobs needs --slurm: on one machine, trials that ran at once would disturb each other")
    jobs = _checked_jobs(DEFAULT_JOBS if jobs is None else jobs) if slurm else None
    conditions = (*(each.text for each in loaded.require), *texts(require))
    for text in texts(require):
        required_names(text, ())  # Refuses what cannot be read, before anything is stored.
    fixed = {"strategy": strategy, "pairs": pairs}
    # Idle BLAS threads spin for a while, and would do so beside the run that is being timed.
    with (
        threadpool_limits(1),
        open_experiment(loaded, output, fresh=fresh, seed=seed, tuning=fixed) as opened,
    ):
        options = SearchOptions(strategy, allowance, pairs, conditions, jobs, finish_slow)
        found = tune_session(opened, options, progress or ignore)
    return TuneResult(**vars(found))


def tune_replay(
    table: "Source",
    output: str | os.PathLike[str] | None = None,
    *,
    factors: Sequence[str] | None = None,
    response: str | Sequence[str] | None = None,
    require: Sequence[str] = (),
    maximize: Sequence[str] = (),
    minimize: Sequence[str] = (),
    where: Sequence[str] = (),
    budget: int | None = None,
    strategy: str | None = None,
    seed: int | None = None,
    jobs: int = 1,
) -> TuneResult:
    """Search a fully measured table as if each row had to be run. The search sees only the rows that it tries.

    It chooses `jobs` settings at a time, as it would on a cluster.
    """
    from doe.run.store.provenance import chosen_seed
    from doe.tune.tables.replay import read_lookup_table, replay
    from doe.tune.tables.trials import write_trials

    strategy = strategy_named(strategy or DEFAULT_STRATEGY)
    allowance = Budget.of(budget, None, strategy)
    responses = None if response is None else texts(response)
    options = TableOptions(
        factors=factors, response=responses, metrics=(), maximize=maximize, minimize=minimize, where=where
    )
    _check_seed(seed)
    with threadpool_limits(1):
        lookup = read_lookup_table(table, options, texts(require))
        found = replay(lookup, strategy, allowance, chosen_seed(seed), _checked_jobs(jobs))
    if output is not None:
        write_trials(found, Path(output))
        found = replace(found, path=Path(output))
    return TuneResult(**vars(found))


def read_tuning(table: "Source") -> TuneResult:
    """What an earlier `doe tune` found, from its table of trials."""
    from doe.tune.tables.trials import read_trials

    return TuneResult(**vars(read_trials(table)))


def _checked_jobs(jobs: int) -> int:
    if not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"--jobs is the number of trials that run at once, from 1 to {MOST_JOBS}")
    return jobs


def _check_seed(seed: int | None) -> None:
    if seed is not None and seed < 0:
        raise InputError("a seed is a whole number from 0 up")
