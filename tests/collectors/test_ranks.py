import os
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

import doe
from doe.collectors.execution import Execution
from doe.collectors.mpi.command import launcher_in_script, with_wrapper
from doe.collectors.mpi.ranks import combine
from doe.report.tuning import tuning_outcome

OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-np", "2"]
LAUNCHERS = [
    pytest.param(words, marks=pytest.mark.needs(words[0]), id=words[0])
    for words in (OPEN_MPI, ["mpiexec.mpich", "-n", "2"])
]
UNEQUAL = """
import doe, mmap, os
pages = 10_000 * (1 + 2 * int(os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ["PMI_RANK"]))
with doe.region("fill"), mmap.mmap(-1, pages * mmap.PAGESIZE) as memory:
    memory[:: mmap.PAGESIZE] = bytes(pages)
"""


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_ranks_are_summed_with_their_imbalance(bench, launcher):
    values = bench.values(sys.executable, "-c", UNEQUAL, mpi_launcher=launcher)
    assert values["fill.page-faults"] == pytest.approx(40_000, rel=0.01)
    assert values["fill.calls"] == 2
    assert 1.3 < values["page-faults_imbalance"] < 1.5
    assert values["max_rss_bytes"] > 40_000 * 4096
    assert not os.listdir()


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_command_that_begins_with_a_launcher_is_measured_without_it(bench, launcher):
    values = bench.values(*launcher, "true")
    assert values["page-faults"] < 600
    assert values["max_rss_bytes"] < 8e6


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_rank_keeps_its_output_and_its_failure(bench, launcher):
    measured = bench.once(*launcher, "sh", "-c", "echo hello; exit 3")
    assert measured.exit == 3
    assert b"hello" in measured.stdout_end


@pytest.mark.needs("mpiexec.mpich")
def test_a_launch_with_a_shell_s_pipes_and_variables_is_measured_too(bench):
    values = bench.values("bash", "-c", "n='2'; A=b mpiexec.mpich -n $n printenv A 2>&1 | sort > out")
    assert Path("out").read_text() == "b\nb\n"
    assert "page-faults_imbalance" in values


@pytest.mark.parametrize(
    "script", ["./prepare && srun a", "srun a; ./finish", "srun a\nsrun b", "echo srun", "srun 'a", "A=srun"]
)
def test_a_script_that_does_more_than_launch_is_left_alone(script):
    assert launcher_in_script(["bash", "-c", script]) is None


@pytest.mark.needs("mpiexec.mpich")
def test_a_rank_keeps_its_socket_to_the_launcher(bench):
    assert bench.once("mpiexec.mpich", "-n", "2", "sh", "-c", "test -S /proc/self/fd/$PMI_FD").exit == 0


def test_a_missing_rank_leaves_the_counts_empty(bench):
    measured = bench.once("true", mpi_launcher=["env", "PMI_SIZE=2"])
    assert list(measured.values) == ["wall_s"]
    assert "1 of 2 ranks reported" in str(measured.disturbances[-1])


def test_an_srun_inside_a_script_leaves_the_counts_empty(bench):
    Path("srun").symlink_to(shutil.which("sh"))
    measured = bench.once("sh", "-c", "./srun -c 'sleep 1; :'; :")
    assert list(measured.values) == ["wall_s"]
    assert "outside the process tree" in str(measured.disturbances[-1])


@pytest.mark.parametrize(
    "line",
    [
        "mpirun -np 2 @ cat -n cat",
        "mpirun --mca plm_rsh_agent sh -x env --oversubscribe @ cat",
        "mpiexec -genv MODE cat -genv A=cat -n 1 @ cat : -n 2 @ sh x",
        "srun -p test -J cat -H --ntasks=2 -N 1 @ /elsewhere/program",
        "/usr/bin/mpirun -wdir /elsewhere -np 2 @ ./program",
        "mpirun --app programs.txt",
    ],
)
def test_the_wrapper_goes_before_each_program(folder, line):
    execution = Execution(argv=line.replace("@ ", "").split(), env={"PATH": os.defpath}, cwd=folder)
    assert with_wrapper(execution, ["@"]) == line.split()


def test_a_sum_is_whole_or_absent_and_a_node_s_energy_counts_once():
    reports = [
        {
            "levels": (),
            "host": "a",
            "values": {"wall_s": 1, "cycles": 5, "energy_j": 7, "io.calls": 1, "io.wall_s": 0.5},
        },
        {"levels": (), "host": "a", "values": {"wall_s": 2, "cycles": 5, "energy_j": 6}},
        {"levels": (), "host": "b", "values": {"wall_s": 3, "energy_j": 2}},
    ]
    whole = {"wall_s": 3, "wall_s_imbalance": 1.5, "energy_j": 9}
    assert combine(reports) == whole | {"io.calls": 1, "io.wall_s": 0.5, "io.wall_s_imbalance": 1}


@pytest.mark.needs("mpirun.openmpi")
@pytest.mark.parametrize("start", [[], ["env"]], ids=["wrapped", "in a script"])
def test_a_rank_runs_on_the_plan_s_cpus_and_not_where_its_launcher_would_put_it(bench, start):
    cpu = max(os.sched_getaffinity(0))
    launch = [*start, "mpirun.openmpi", "--allow-run-as-root", "-np", "1"]
    measured = bench.once(*launch, "grep", "Cpus_allowed_list", "/proc/self/status", cpus={cpu})
    assert measured.stdout_end.split()[1] == b"%d" % cpu


@pytest.mark.needs("mpiexec.mpich")
def test_ranks_that_share_a_cpu_are_said_to_wait_and_keep_their_time(folder):
    command = "mpiexec.mpich -n 2 sh -c 'i=0; while [ $i -lt {work} ]; do i=$((i+1)); done'"
    cpu = str(min(os.sched_getaffinity(0)))
    results = doe.run_plan(doe.make_plan(command=command, factors={"work": [50_000, 100_000]}, cpus=cpu, replicates=2))
    assert results.table.queued_s.isna().all()
    assert (results.table["rank.queued_s"] < results.table.wall_s).all()
    findings = doe.analyze(results)
    queueing = findings.responses[0].queueing
    assert queueing.hindrance == "ranks"
    assert queueing.share > 0.25
    assert "A rank waited for a CPU" in str(findings)


@pytest.mark.needs("mpiexec.mpich")
def test_a_search_and_a_prediction_warn_of_waiting_ranks_too(folder):
    command = "mpiexec.mpich -n 2 sh -c 'i=0; while [ $i -lt {work} ]; do i=$((i+1)); done; echo took=$i'"
    keys = {"command": command, "factors": {"work": [20_000, 30_000, 40_000]}, "cpus": min(os.sched_getaffinity(0))}
    keys["metrics"] = {"loop_s": {"pattern": r"took=(\d+)", "take": "max"}}
    plan = doe.make_plan(**keys, response="loop_s", replicates=1)
    found = doe.tune_plan(plan, budget=3, pairs=2)
    for tuning in (found, doe.read_tuning(found.path)):
        assert "That is left in loop_s, and can hide a speedup." in " ".join(str(tuning_outcome(tuning)).split())
    predicted = doe.predict(doe.run_plan(plan), pd.DataFrame({"work": [80_000]}))
    assert "A rank waited for a CPU" in predicted.notes[-1]


@pytest.mark.needs("mpirun.openmpi")
def test_ranks_that_their_launcher_ends_were_not_suspended(bench):
    script = "[ $OMPI_COMM_WORLD_RANK = 0 ] && sleep 0.5 && exit 3; sleep 20"
    (measured,) = bench.passes("sh", "-c", script, mpi_launcher=OPEN_MPI)
    assert measured.exit == 3
    assert not measured.suspended
