import pytest

from doe.errors import InputError
from doe.run.slurm.options import allocation
from doe.run.slurm.placement import spread
from doe.run.slurm.queue import cancel_command, own_jobs
from doe.run.slurm.submit import takes_turns


def sized(plan):
    return allocation(plan, plan.space.settings())


@pytest.mark.parametrize(
    ("option", "levels", "largest"),
    [
        ("nodes", [2, 10, 9], "10"),
        ("mem", ["900M", "2G", "1500"], "2G"),
        ("gres", ["gpu:2", "gpu:10"], "gpu:10"),
        ("time", ["90", "100:00", "1:00:00"], "100:00"),
        ("time", ["23:00:00", "1-0"], "1-0"),
    ],
)
def test_an_allocation_fits_the_largest_run(plan, option, levels, largest):
    assert sized(plan(slurm={option: "{a}"}, factors={"a": levels})) == {option: largest}


def test_ranks_against_threads_ask_for_their_product_and_not_for_both_maxima(plan):
    slurm = {"tasks": "{a}", "cpus_per_task": "{threads}"}
    options = sized(plan(slurm=slurm, factors={"a": [1, 8, 64]}, derived={"threads": "64 / a"}))
    assert options == {"ntasks": "64", "cpus-per-task": "1", "mincpus": "64"}


def test_switches_are_given_or_left_out(plan):
    assert sized(plan(slurm={"exclusive": True, "contiguous": "no", "mail_type": "END"})) == {
        "exclusive": "true",
        "mail-type": "END",
    }


@pytest.mark.parametrize(
    ("slurm", "message"),
    [
        ({"partition": "p{a}"}, "share one allocation"),
        ({"array": "1-3"}, "doe sets itself"),
        ({"time": "1h"}, "1:30:00"),
        ({"nodes": "0.5"}, "whole number"),
        ({"comment": "x\nrm -rf y"}, "one line"),
    ],
)
def test_what_cannot_be_one_allocation_is_refused(plan, slurm, message):
    with pytest.raises(InputError, match=message):
        sized(plan(slurm=slurm))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"build": "make"}, True),
        ({"build": "make OUT={build_dir}"}, False),
        ({"metrics": {"x": {"json": "x", "from": "out.json"}}}, True),
        ({"metrics": {"x": {"json": "x", "from": "out.json"}}, "cwd": "{run_dir}"}, False),
        ({"metrics": {"x": {"json": "x", "from": "/data/out.json"}}, "cwd": "{run_dir}"}, True),
        ({"metrics": {"x": {"json": "x"}}}, False),
        ({"service": {"command": "serve", "ready": "ping"}}, True),
        ({"service": {"command": "serve --data {run_dir}", "ready": "ping"}}, False),
    ],
)
def test_jobs_take_turns_only_where_they_share_files(plan, keys, expected):
    assert takes_turns(plan(**keys)) is expected


@pytest.mark.parametrize(
    ("slurm", "levels"),
    [
        ({"gres": "gpu:{a}:1"}, ["a100", "v100"]),
        ({"gpus": "{a}:2"}, ["a100", "v100"]),
        ({"exclusive": "{a}"}, ["yes", "no"]),
    ],
)
def test_kinds_of_hardware_are_not_taken_for_amounts(plan, slurm, levels):
    with pytest.raises(InputError, match="share one allocation"):
        sized(plan(slurm=slurm, factors={"a": levels}))


@pytest.mark.parametrize(
    ("room", "tasks", "nodes", "slots"),
    [
        ([4, 4], 1, 2, {"a": 1}),
        ([4, 4], 5, 2, {"a": 3, "b": 2}),
        ([4, 1], 5, 2, {"a": 4, "b": 1}),
        ([1, 4], 3, 1, {"b": 3}),
        ([2, 2], 5, 2, {"a": 2, "b": 2}),
    ],
)
def test_tasks_are_spread_evenly_within_each_nodes_room(room, tasks, nodes, slots):
    assert spread(dict(zip("ab", room, strict=True)), tasks, nodes) == slots


def test_the_jobs_of_another_cluster_are_asked_for_and_cancelled_there(write, folder, monkeypatch):
    """A stand-in, since naming a cluster takes an accounting database."""
    answer = 'case "$*" in *--clusters=far*) echo "CLUSTER: far"; echo "7_0|0|RUNNING|None|/x/job.sh" ;; esac'
    write("squeue", f"#!/bin/sh\n{answer}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    assert own_jobs() == []
    assert cancel_command(own_jobs("far")) == "scancel --clusters=far 7"
