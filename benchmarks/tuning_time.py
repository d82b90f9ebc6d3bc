"""What a search costs in machine time and in runs, with the real scheduler and a simulated machine or cluster.

    python benchmarks/tuning_time.py time|builds|error|jobs|nodes [--seeds 30] [--first-seed 100] [TABLE.csv ...]

time:   a search that weighs and stops its trials, beside one that is told nothing of their time and lets all finish.
builds: the same, where two factors need a build that takes 20 times as long as the best run.
error:  the same for a response that is no time, where the best setting is the slowest: the worst case for thrift.
jobs:   how many runs a search with 4 or 8 jobs needs to do as well as one that runs a trial at a time.
nodes:  4 jobs on nodes that differ, allowing for that and not.

Each seed makes a new space of three kinds. A table of factors and `time`, as for tuning.py, takes their place. For
`time`, `builds` and `error` the values are stretched so that the best is 1 and the worst 100. Runs have 2% of noise. A
result is the optimum over the true value of the search's winner. The confirming pairs are left out.
"""

import argparse
import time
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tuning_spaces import branching, rugged, stencil

from doe.measure import Measure
from doe.tables.meta import Meta
from doe.tune.aims import Aims
from doe.tune.domain import TableDomain
from doe.tune.live.scheduler import SearchOptions, TuningScheduler
from doe.tune.search import Budget
from doe.tune.tables.rows import ledger_of

RUNS = 100
NOISE = 0.02
BUILD_S = 20


@dataclass
class Machine:
    """Makes a batch's rows from a table of true times."""

    table: pd.DataFrame
    seed: int
    knows_time: bool = True
    builds: str | None = None
    """`kept` or `in place`."""
    response: str = "wall_s"
    """Any other is better the longer its run takes."""
    slowness: tuple[float, ...] = (1,)
    """Of each node."""
    names_nodes: bool = True
    spent_s: float = 0
    built: list = field(default_factory=list)

    def __post_init__(self):
        factors = self.table.drop(columns="time")
        levels = {name: [str(level) for level in sorted(set(factors[name]))] for name in factors}
        self.domain = TableDomain(levels, {name: factors[name].astype(str).tolist() for name in factors})
        self.times = dict(zip(self.domain.rows, self.table["time"], strict=True))
        self.random = np.random.default_rng(self.seed)
        if self.builds:
            self.domain.build_factors, self.domain.keeps_builds = (0, 1), self.builds == "kept"

    def rows(self, batch):
        nodes = {run.block: self.random.integers(len(self.slowness)) for run in batch.runs}
        return [batch.cells(run) | run.setting | self._cells(run, nodes[run.block]) for run in batch.runs]

    def _cells(self, run, node):
        point = self.domain.point(run.setting)
        seconds = self.times[point] * self.slowness[node] * self.random.lognormal(0, NOISE)
        cells = {"run_status": "ok", "run_host": f"node{node}" if self.names_nodes else ""}
        if np.isnan(seconds):
            seconds, cells["run_status"] = 1, "failed"
        elif run.limit_s and seconds > run.limit_s:
            seconds, cells["run_status"], cells["run_limit_s"] = run.limit_s, "timeout", str(run.limit_s)
        cells[self.response] = str(seconds)
        if self.response != "wall_s":
            seconds = 100 / seconds
        ready = self.built if self.builds == "kept" else self.built[-1:]
        build_s = BUILD_S if self.builds and point[:2] not in ready else 0
        self.built.append(point[:2])
        self.spent_s += seconds + build_s
        if self.knows_time:
            cells |= {"run_spent_s": str(seconds), "run_build_s": str(build_s)}
        return cells


def searched(machine, runs=RUNS, jobs=None):
    """The result, the machine time, the best true time after each run as a result, and the CPU time of a choice."""
    read = partial(ledger_of, domain=machine.domain, aims=Aims(machine.response, Measure()), meta=Meta())
    options = SearchOptions("model", Budget(runs), 2, jobs=jobs, finish_slow=not machine.knows_time)
    baseline = machine.domain.rows[machine.random.integers(len(machine.table))]
    scheduler, rows, began = TuningScheduler(read, baseline, options, machine.seed), [], time.process_time()
    while (batch := scheduler.next_batch(rows)) and batch.runs[0].phase == "search":
        rows += machine.rows(batch)
    choosing_s = (time.process_time() - began) / len(rows)
    ledger, optimum = read(rows), machine.table["time"].min()
    ledger.level_hosts()
    so_far = np.fmin.accumulate([machine.times[run.point] for run in ledger.trials])
    return optimum / machine.times[ledger.winner], machine.spent_s, np.nan_to_num(optimum / so_far), choosing_s


def stretched(table):
    logs = np.log(table["time"] / table["time"].min())
    return table.assign(time=100 ** (logs / logs.max()))


def mean_and_error(values):
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.3f}"


def machine_time(spaces, builds=None, response="wall_s"):
    blind, aware = (
        np.array([searched(Machine(stretched(table), seed, knows, builds, response))[:2] for table, seed in spaces]).T
        for knows in (False, True)
    )
    print(
        f"  {builds or '':9}result {blind[0].mean():.3f} -> {aware[0].mean():.3f} "
        f"(change {mean_and_error(aware[0] - blind[0])}), "
        f"time {blind[1].mean():.0f} -> {aware[1].mean():.0f} s ({aware[1].sum() / blind[1].sum():.2f})"
    )


def with_builds(spaces):
    for builds in ("kept", "in place"):
        machine_time(spaces, builds)


def runs_needed(spaces):
    def mean_curve(runs, jobs):
        # The last fifth of a budget goes to second runs, so the budget is larger than what is compared.
        found = (searched(Machine(table, seed, False), runs * 5 // 4, jobs)[2][:runs] for table, seed in spaces)
        return np.mean(list(found), axis=0)

    alone = mean_curve(60, None)
    for jobs in (4, 8):
        together, needs = mean_curve(120, jobs), []
        for runs in (20, 40, 60):
            reached = np.flatnonzero(together >= alone[runs - 1])
            needs.append(f"{reached[0] + 1 if len(reached) else 'over 120'} for {runs} ({alone[runs - 1]:.3f})")
        print(f"  {jobs} jobs: {', '.join(needs)}")


def unequal_nodes(spaces):
    clusters = {"alike": (1, 1), "two, 1.5 apart": (1, 1.5), "eight, to 1.5": tuple(np.geomspace(1, 1.5, 8))}
    for name, slowness in clusters.items():
        blind, aware = (
            [searched(Machine(table, seed, slowness=slowness, names_nodes=names), jobs=4) for table, seed in spaces]
            for names in (False, True)
        )
        results = [mean_and_error([found[0] for found in each]) for each in (blind, aware)]
        choosing_ms = 1000 * np.mean([found[3] for found in aware])
        print(
            f"  {name:16}ignoring the nodes {results[0]}, allowing for them {results[1]}; {choosing_ms:.0f} ms a choice"
        )


QUESTIONS = {
    "time": machine_time,
    "builds": with_builds,
    "error": partial(machine_time, response="error"),
    "jobs": runs_needed,
    "nodes": unequal_nodes,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("question", choices=QUESTIONS)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=200, help="lower seeds were used to design the search")
    options = parser.parse_intermixed_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    kinds = {make.__name__: [(make(seed), seed) for seed in seeds] for make in (stencil, rugged, branching)}
    if options.tables:
        kinds = {"tables": [(pd.read_csv(path), seed) for path in options.tables for seed in seeds]}
    with threadpool_limits(1):
        for kind, spaces in kinds.items():
            print(kind, flush=True)
            QUESTIONS[options.question](spaces)
