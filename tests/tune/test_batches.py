"""A search in batches, on a made-up cluster whose jobs end in any order."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import doe
from doe.errors import InputError
from doe.measure import Measure
from doe.report.tuning import tuning_outcome
from doe.tables.meta import Meta
from doe.tune.aims import Aims
from doe.tune.conclusion import conclude
from doe.tune.domain import PlanDomain
from doe.tune.history import History
from doe.tune.ledger import Ledger
from doe.tune.live.scheduler import SearchOptions, TuningScheduler
from doe.tune.run import Phase, Run
from doe.tune.search import STRATEGIES, Budget, search
from doe.tune.tables.rows import ledger_of

DOMAIN = PlanDomain(doe.make_plan(command="true", factors={"a": range(8), "b": range(8), "c": range(4)}).space)


def bowl(point):
    return 1 + ((point[0] - 5) ** 2 + (point[1] - 2) ** 2 + (point[2] - 1) ** 2) / 10


def on_cluster(value_of, slowness=(1, 1), runs=40, seed=0):
    """What was found, and the rows. `value_of` gives None for a run that fails."""
    read = partial(ledger_of, domain=DOMAIN, aims=Aims("y", Measure()), meta=Meta())
    scheduler = TuningScheduler(read, (0, 0, 0), SearchOptions("model", Budget(runs), 4, jobs=4), seed)
    random, rows = np.random.default_rng(seed), []
    while batch := scheduler.next_batch(rows):
        nodes = {run.block: random.integers(len(slowness)) for run in batch.runs}
        for run in (batch.runs[index] for index in random.permutation(len(batch.runs))):
            value, node = value_of(DOMAIN.point(run.setting), run), nodes[run.block]
            cells = {"run_status": "failed"}
            if value:
                cells = {"run_status": "ok", "y": str(value * slowness[node] * random.lognormal(0, 0.01))}
            rows.append(batch.cells(run) | run.setting | cells | {"run_host": f"node{node}"})
    return conclude(read(rows)), rows


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("jobs", [3, 20])
def test_every_strategy_spends_its_budget_and_tries_nothing_twice(strategy, jobs):
    history = History()
    for point in search(DOMAIN, history, strategy, Budget(50), 0, noisy=False, jobs=jobs):
        history.add(point, bowl(point))
    assert history.runs == len(history) == 50


@pytest.mark.parametrize("seed", range(3))
def test_nodes_that_differ_hide_neither_the_best_setting_nor_its_gain(seed):
    found, _ = on_cluster(lambda point, _: bowl(point), slowness=(1, 1.6), seed=seed)
    assert found.best == {"a": "5", "b": "2", "c": "1"}
    assert found.hosts["node1"] / found.hosts["node0"] == pytest.approx(1.6, rel=0.03)
    assert found.speedup.estimate == pytest.approx(4, rel=0.02)


def test_a_front_is_mapped_in_batches_too():
    table = pd.DataFrame(DOMAIN.listed + 1, columns=list("abc"))
    waste = 1 + (table.b - 4).abs() / 4 + (table.c - 2).abs() / 3
    table = table.assign(time=waste * 100 / table.a, size=waste * table.a)
    found = doe.tune_replay(table, factors=list("abc"), response=["time", "size"], budget=40, seed=0, jobs=4)
    assert sum((each.setting["b"], each.setting["c"]) == ("4", "2") for each in found.front) >= 7


def test_nodes_that_are_alike_are_not_said_to_differ():
    assert not any(on_cluster(lambda point, _: bowl(point), runs=24, seed=seed)[0].hosts for seed in range(5))


def test_a_winner_that_fails_in_one_pair_gives_its_other_pairs_to_nobody():
    def value_of(point, run):
        return None if point == (5, 2, 1) and run.phase == "winner" and run.order <= 42 else bowl(point)

    found, rows = on_cluster(value_of)
    assert (found.value, found.pairs, len(rows)) == (pytest.approx(1.1, rel=0.02), 4, 40 + 8 + 8)


@pytest.mark.parametrize(("options", "message"), [({"jobs": 2}, "needs --slurm"), ({"jobs": 0, "slurm": True}, "1 to")])
def test_a_bad_number_of_jobs_is_refused(folder, options, message):
    with pytest.raises(InputError, match=message):
        doe.tune_plan(doe.make_plan(command="true", factors={"a": [1, 2]}), **options)
    assert not list(folder.iterdir())


def test_a_setting_that_leads_only_by_noise_is_left_off_the_front():
    ledger = Ledger(DOMAIN, Aims("y", Measure(), ("m",), measures={"m": Measure()}))
    for a, times, memory in [(0, (1.00, 1.04, 0.96), 80), (1, (1.01, 1.05, 0.97), 10), (2, (2.0, 2.1), 5)]:
        for time in times:
            ledger.add(Run(Phase.SEARCH, (a, 0, 0), time, {"m": float(memory)}))
    found = conclude(ledger)
    assert [[each.setting["a"] for each in part] for part in (found.front, found.front_ties)] == [["1", "2"], ["0"]]
    assert "The best setting is one of those" in " ".join(repr(tuning_outcome(found)).split())
