"""Searches on the real two-node cluster that .ci/slurm starts."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest

import doe
from doe.errors import InputError

pytestmark = [pytest.mark.needs("slurm"), pytest.mark.usefixtures("jobs")]

KEYS = {"metrics": {"y": {"pattern": r"y=(\S+)"}}, "response": "y", "shell": True, "counters": "none"}


def test_the_winner_and_its_gain_are_right_though_one_node_is_three_times_worse():
    worse = "$(test $SLURMD_NODENAME = node2 && echo 3 || echo 1)"
    plan = doe.make_plan(
        build="echo {a} > {build_dir}/a",
        command=f"echo y=$(( $(cat {{build_dir}}/a) * {worse} ))",
        factors={"a": [20, 10, 11, 12]},
        slurm={"exclusive": True},
        **KEYS,
    )
    found = doe.tune_plan(plan, budget=12, pairs=3, seed=0, slurm=True, jobs=2)
    assert (found.best, found.pairs) == ({"a": "10"}, 3)
    assert (found.speedup.low, found.speedup.high) == pytest.approx((2, 2))
    assert found.hosts["node2"] / found.hosts["node1"] == pytest.approx(3, rel=0.02)
    assert "times worse on node2 than on node1" in repr(found)
    assert set(pd.read_csv("trials.csv").groupby("run_block").run_host.nunique()) == {1}
    assert subprocess.check_output(found.command, shell=True, text=True) == "y=10\n"
    assert doe.read_tuning("trials.csv").hosts == found.hosts


def test_jobs_that_outlive_doe_are_collected_and_none_is_run_twice(jobs):
    script = "echo {a} >> seen; while test -e hold; do sleep 0.1; done; echo y={a}"
    plan = doe.make_plan(command=script, factors={"a": [1, 2, 3]}, outputs=["hold", "seen"], **KEYS)

    def interrupt(progress):
        raise KeyboardInterrupt

    Path("hold").touch()
    with pytest.raises(KeyboardInterrupt):
        doe.tune_plan(plan, budget=3, slurm=True, jobs=3, progress=interrupt)
    assert len(jobs()) == 3
    with pytest.raises(InputError, match="scancel"):
        doe.tune_plan(plan, budget=3)
    Path("hold").unlink()
    assert doe.tune_plan(plan, budget=3, slurm=True, jobs=2).best == {"a": "1"}
    assert sorted(Path("seen").read_text().split()) == ["1", "2", "3"]


def test_a_cancelled_batch_can_be_finished_on_this_machine(jobs, wait_for):
    plan = doe.make_plan(command="echo y={a}", factors={"a": [3, 2, 1]}, slurm={"begin": "now+600"}, **KEYS)

    def interrupt(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        doe.tune_plan(plan, budget=3, pairs=2, slurm=True, progress=interrupt)
    subprocess.run(["scancel", *jobs()], check=True)
    wait_for(lambda: not jobs())
    found = doe.tune_plan(plan, budget=3, pairs=2)
    assert (found.best, len(found.trials), found.pairs) == ({"a": "1"}, 3, 2)


def test_a_rate_is_maximised_and_a_build_in_place_is_part_of_the_winning_command():
    keys = KEYS | {"metrics": {"work": {"pattern": r"\d", "unit": "ops/s"}}, "response": "work"}
    plan = doe.make_plan(build="echo {a} > product", command="cat product", factors={"a": [2, 1]}, **keys)
    found = doe.tune_plan(plan, budget=2, slurm=True, jobs=1)
    assert found.best == {"a": "2"}
    assert subprocess.check_output(found.command, shell=True, text=True) == "2\n"
