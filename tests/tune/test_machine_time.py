"""Trials that are stopped as too slow, and builds that are worth avoiding."""

import math
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

import doe
from doe.report.tuning_figures import convergence
from doe.tune.domain import PlanDomain
from doe.tune.history import History
from doe.tune.search import Budget, search
from doe.tune.stopping import in_doubt, time_limit

pytestmark = pytest.mark.usefixtures("folder")


def sleeper(pauses, **keys):
    script = "sleep {s}; echo m=$(test {s} = 0 && echo 9 || echo 1)"
    keys |= {"metrics": {"m": {"pattern": r"m=(\d)"}}, "shell": True, "counters": "none"}
    return doe.make_plan(command=script, factors={"s": pauses}, **keys)


def test_a_far_slower_trial_is_stopped_and_is_a_lower_bound_and_no_failure():
    found = doe.tune_plan(sleeper([0, 600], after="echo >> cleaned"), budget=2, pairs=2)
    (stopped,) = found.stopped_trials
    assert (found.best, stopped.place) == ({"s": "0"}, 1)
    assert math.isnan(found.trials[1].value)
    assert "It stopped 1 run" in repr(found)
    assert "failed" not in repr(found)
    assert Path("cleaned").read_text() == "\n\n"
    row = pd.read_csv("trials.csv").iloc[1]
    assert (row.run_status, row.wall_s >= 0.999 * row.run_limit_s) == ("timeout", True)
    assert not Path("trials.doe/logs").exists()
    assert doe.read_tuning("trials.csv").stopped_trials == found.stopped_trials
    assert "failed" not in convergence(found).axes[0].get_legend_handles_labels()[1]


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ({"response": "m"}, {}),
        ({"response": ["wall_s", "m"]}, {}),
        ({"maximize": "wall_s"}, {}),
        ({"require": "m < 5"}, {}),
        ({}, {"finish_slow": True}),
        ({}, {"strategy": "exhaustive"}),
    ],
)
def test_a_slow_trial_that_may_be_wanted_finishes(keys, options):
    assert not doe.tune_plan(sleeper([0, 0.15], **keys), budget=2, pairs=2, **options).stopped_trials


def test_a_stopped_trial_runs_again_once_a_requirement_rules_out_the_best():
    assert doe.tune_plan(sleeper([0, 0.5]), budget=2, pairs=2).stopped_trials
    with pytest.raises(doe.DoeError, match="1 more were stopped"):
        doe.tune_plan(sleeper([0, 0.5]), budget=2, pairs=2, require="m < 5")
    found = doe.tune_plan(sleeper([0, 0.5]), budget=3, pairs=2, require="m < 5")
    assert (found.best, found.value > 0.45, found.in_doubt) == ({"s": "0.5"}, True, ())


def test_a_builds_time_is_kept_apart_from_its_runs():
    doe.tune_plan(sleeper([0, 0.001], build="sleep 0.1 # {build_dir}"), budget=2, pairs=2, finish_slow=True)
    built = pd.read_csv("trials.csv").run_build_s
    assert (built[0] >= 0.1, built[1]) == (True, 0)


@pytest.mark.parametrize("keeps_builds", [True, False])
def test_slow_builds_are_made_less_often_and_the_best_is_still_found(keeps_builds):
    space = doe.make_plan(command="true", factors={"flag": range(30), "a": range(8), "b": range(8)}).space
    domain = PlanDomain(space, ["flag"], keeps_builds=keeps_builds)

    def builds(build_s, seed):
        history = History()
        for point in search(domain, history, "model", Budget(50), seed, noisy=False):
            history.add(point, 100 + abs(point[0] - 11) + 10 * abs(point[1] - 5) + 10 * abs(point[2] - 2))
            history.spending.add(point, 1, build_s)
        assert min(map(history.mean, history.values)) <= 104
        flags = [point[0] for point in history.values]
        return len(set(flags)) if keeps_builds else sum(one != other for one, other in pairwise(flags))

    assert sum(builds(100, seed) for seed in range(3)) < 0.85 * sum(builds(0, seed) for seed in range(3))


def test_a_trial_that_was_stopped_too_early_gets_longer_but_not_for_ever():
    history = History()
    history.add((0,), 10)
    history.add((1,), 11, is_lower_bound=True)
    history.add((2,), 15, is_lower_bound=True)
    assert in_doubt(history) == [(1,)]
    limits = [time_limit(history, point, 1) for point in [(0,), (1,), (3,)]]
    assert limits == [None, pytest.approx(33, rel=0.01), pytest.approx(15, rel=0.01)]
