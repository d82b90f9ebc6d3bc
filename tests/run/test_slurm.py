"""On the real two-node cluster that .ci/slurm starts."""

import json
import shutil
import socket
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import doe
from doe.errors import DoeError, InputError
from doe.run.slurm.queue import own_jobs
from doe.tables.load import load_table

pytestmark = [pytest.mark.needs("slurm"), pytest.mark.usefixtures("jobs")]

# The third run of each block hangs for as long as the file `hold` exists.
HANGING = """
    echo $1 >> seen
    echo >> count.$SLURM_JOB_ID
    if [ -e hold -a $(wc -l < count.$SLURM_JOB_ID) = 3 ]; then trap 'exit 0' TERM; touch hanging; sleep 600 & wait; fi
    """
SERVER = """
    import socket, sys
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    open("listening", "w").close()
    while True:
        with listener.accept()[0] as client:
            client.sendall(sys.argv[2].encode())
    """
CLIENT = """
    import socket, sys, time
    time.sleep(0.5)
    print(socket.create_connection(("127.0.0.1", int(sys.argv[1]))).recv(9).decode())
    """


@pytest.fixture
def hanging(plan, write, wait_for):
    """A plan whose one job has been submitted, has made two runs, and hangs in its third."""
    write("work.sh", HANGING)
    write("hold", "")
    experiment = plan(command="sh work.sh {a}", factors={"a": [1, 2, 3, 4]})
    assert doe.run_plan(experiment, slurm=True, max_time=0).ending == "queued"
    wait_for(Path("hanging").exists)
    Path("hold").unlink()
    return experiment


def test_blocks_spread_over_nodes_share_kept_builds_and_match_a_local_run(plan, rows, seen):
    keys = {"build": "echo {a} | tee -a seen > {build_dir}/x", "command": "cat {build_dir}/x", "shell": True}
    keys |= {"metrics": {"x": {"pattern": r"\d"}}, "counters": "page-faults", "replicates": 2}
    assert doe.run_plan(plan(**keys, slurm={"exclusive": True, "partition": "test"}), slurm=True).ok == 4
    assert sorted(seen()) == ["1", "2"]
    assert len({(row["run_block"], row["run_host"]) for row in rows()}) == 2
    assert {row["run_host"] for row in rows()} <= {"node1", "node2"}
    doe.run_plan(plan(**keys), "local.csv")
    assert sorted((row["run_order"], row["a"], row["x"]) for row in rows()) == [
        (row["run_order"], row["a"], row["x"]) for row in rows("local.csv")
    ]
    there, here = (json.loads(Path(f"{name}.meta.json").read_text()) for name in ("results", "local"))
    assert (there["roles"], there["counters"]) == (here["roles"], here["counters"])


def test_a_cancelled_job_loses_and_doubles_nothing_and_its_block_stays_on_its_node(hanging, jobs, rows, seen, wait_for):
    subprocess.run(["scancel", *jobs()], check=True)
    wait_for(lambda: not jobs())
    assert doe.run_plan(hanging, slurm=True).ok == 4
    assert [row["a"] for row in rows()] == seen()[:2] + seen()[3:]
    assert seen()[2] == seen()[3]
    assert len({row["run_host"] for row in rows()}) == 1
    assert any("--nodelist=node" in script.read_text() for script in Path("results.doe/slurm").glob("*/*.sh"))


def test_running_jobs_are_not_submitted_again_nor_run_beside(hanging, jobs, plan):
    running = jobs()
    assert doe.run_plan(hanging, slurm=True, max_time=0).ok == 2
    assert jobs() == running
    for options in ({}, {"slurm": True, "fresh": True}):
        with pytest.raises(InputError, match=f"scancel {running[0]}"):
            doe.run_plan(hanging, **options)

    def cancel(_):
        subprocess.run(["scancel", *running], capture_output=True)

    with pytest.raises(DoeError, match=r"ended before its runs did \(CANCELLED\)"):
        doe.run_plan(hanging, slurm=True, progress=lambda progress: progress.activity and cancel(progress))
    assert doe.run_plan(hanging).ok == 4


def test_a_requeued_job_goes_on_where_it_was(hanging, jobs, rows, seen, wait_for):
    [job] = jobs()
    subprocess.run(["scontrol", "requeue", job], check=True)
    release = ["scontrol", "update", f"JobId={job}", "StartTime=now"]
    wait_for(lambda: subprocess.run(release, capture_output=True).returncode == 0)
    assert doe.run_plan(hanging, slurm=True).ok == 4
    assert len(seen()) == 5
    assert len({row["run_host"] for row in rows()}) == 1


def test_a_job_past_its_time_limit_records_no_false_failure_and_is_followed_by_another(plan, write, rows):
    write(
        "expire.sh", "test -e expired || { touch expired; scontrol update job=$SLURM_JOB_ID EndTime=now+2; sleep 3; }\n"
    )
    assert doe.run_plan(plan(command="srun true", after="sh expire.sh", slurm={"time": 5}), slurm=True).ok == 2
    assert len(list(Path("results.doe/slurm").glob("*/*_submission.sh"))) == 2


def test_jobs_never_share_a_build_in_place_nor_take_its_product_for_a_changed_program(plan, seen, write):
    write("product", "left from a build by hand")
    keys = {"build": "echo $SLURM_JOB_ID >> seen; echo {a} | tee product", "command": "sleep 0.2; grep {a} product"}
    assert doe.run_plan(plan(**keys, shell=True, replicates=2), slurm=True).ok == 4
    assert seen()[0] == seen()[1] != seen()[2] == seen()[3]
    assert doe.run_plan(plan(**keys, shell=True, replicates=3)).ok == 6


def test_srun_takes_each_runs_share_of_the_allocation_and_its_ranks_are_measured(plan, rows, seen):
    work = "echo {a} $SLURMD_NODENAME >> seen; dd if=/dev/zero of=/dev/null bs=50M count=1"
    slurm = {"nodes": "{a}", "tasks": "{tasks}"}
    doe.run_plan(plan(command=["srun", "sh", "-c", work], slurm=slurm, derived={"tasks": "2 * a"}), slurm=True)
    assert [line[0] for line in sorted(seen())] == list("112222")
    assert len(set(seen())) == 3
    assert all(float(row["max_rss_bytes"]) > 50e6 for row in rows())


def test_counters_are_probed_on_the_node_and_a_mended_plan_needs_no_fresh_start(plan, jobs, wait_for):
    with pytest.raises(InputError, match=r"in the job of block 1.*PAPI_NO_SUCH"):
        doe.run_plan(plan(counters="PAPI_NO_SUCH"), slurm=True)
    assert doe.run_plan(plan()).ok == 2


def test_what_sbatch_refuses_is_bad_input(plan):
    with pytest.raises(InputError, match="invalid partition"):
        doe.run_plan(plan(slurm={"partition": "nowhere"}), slurm=True)


def test_retry_runs_failed_rows_on_the_cluster_whose_jobs_are_slow_to_end(plan, rows, monkeypatch):
    asked = Counter()

    def lingering(cluster):
        jobs = own_jobs(cluster)
        asked.update(job.id for job in jobs if not job.active)
        return [replace(job, state="COMPLETING") if 0 < asked[job.id] < 3 else job for job in jobs]

    monkeypatch.setattr("doe.run.slurm.collect.own_jobs", lingering)
    flaky = plan(command="test {a} = 1 -o -e mended")
    assert doe.run_plan(flaky, slurm=True).failed == 1
    Path("mended").touch()
    assert doe.run_plan(flaky, slurm=True, retry=True).ok == len(rows()) == 2


def test_inside_an_allocation_a_hidden_srun_gives_empty_cells_and_not_sruns_own(cli, write, rows):
    write("work.sh", "srun --ntasks=2 true\n")
    write("plan.yaml", "command: sh work.sh\nfactors: {a: [1, 2]}\nreplicates: 1\ncounters: page-faults\n")
    subprocess.run(["salloc", "--nodes=2", *cli.argv, "run", "plan.yaml"], check=True, stdin=subprocess.DEVNULL)
    assert [(row["run_status"], row["max_rss_bytes"], row["page-faults"]) for row in rows()] == [("ok", "", "")] * 2


def test_jobs_of_format_1_that_were_cancelled_are_collected_and_finished(folder, rows):
    shutil.copytree(Path(__file__).with_name("format1_slurm"), folder, dirs_exist_ok=True)
    made = [row for table in sorted(Path("results.doe/slurm").glob("*/*.csv")) for row in rows(table)]
    assert doe.run_plan("plan.yaml", slurm=True).ok == 6
    assert [row["run_started"] for row in rows()[:4]] == [row["run_started"] for row in made]
    assert sorted(row["run_order"] for row in rows()) == list("123456")
    assert len({(row["run_block"], row["run_host"]) for row in rows()}) == 2


@pytest.mark.needs("mpirun.openmpi", "mpiexec.hydra")
@pytest.mark.parametrize("launcher", ["mpirun.openmpi --allow-run-as-root --bind-to none", "mpiexec.hydra"])
def test_a_bare_mpirun_starts_each_runs_own_number_of_ranks(plan, write, seen, launcher):
    write("rank.sh", "echo $1 >> seen\n")
    scan = plan(command=f"{launcher} sh rank.sh {{a}}", factors={"a": [1, 2, 5]}, slurm={"tasks": "{a}"})
    assert doe.run_plan(scan, slurm=True).ok == 3
    assert "".join(sorted(seen())) == "12255555"


def test_the_plan_beats_the_shells_sbatch_variables_which_fill_in_the_rest(plan, write, seen, monkeypatch):
    inherited = {"EXPORT": "NONE", "PARTITION": "nowhere", "TIMELIMIT": "1", "ARRAY_INX": "5-9", "ACCOUNT": "ours"}
    for name, value in inherited.items():
        monkeypatch.setenv(f"SBATCH_{name}", value)
    write("rank.sh", "echo $V $SLURM_JOB_ACCOUNT $(squeue --noheader --jobs=$SLURM_JOB_ID --format=%l) >> seen\n")
    doe.run_plan(plan(command="srun sh rank.sh", env={"V": "{a}"}, slurm={"partition": "test", "time": 7}), slurm=True)
    assert sorted(seen()) == ["1 ours 7:00", "2 ours 7:00"]


def test_env_reaches_the_ranks_of_a_job_that_exports_nothing(plan, write, seen):
    write("rank.sh", "echo $V >> seen\n")
    doe.run_plan(
        plan(command="srun /bin/sh rank.sh", env={"V": "{a}"}, slurm={"export": "PATH,SLURM_CONF"}), slurm=True
    )
    assert sorted(seen()) == ["1", "2"]


def test_a_job_in_a_hidden_partition_is_waited_for(plan, seen):
    """Root sees such a job in any case, so this tests most as an ordinary user."""
    slow = plan(shell=True, command="echo {a} >> seen; sleep 0.5", slurm={"partition": "hidden"})
    assert doe.run_plan(slow, slurm=True).ok == len(seen()) == 2


def test_a_folder_that_slurm_would_misread_is_refused_and_one_with_spaces_works(plan):
    with pytest.raises(InputError, match="holds '%'"):
        doe.run_plan(plan(), "5%jitter/results.csv", slurm=True)
    assert doe.run_plan(plan(), "my runs/results.csv", slurm=True).ok == 2


def test_each_jobs_profiles_come_to_the_table_with_its_rows(plan):
    counting = "i=0; while [ $i -lt {a}0000 ]; do i=$((i + 1)); done"
    doe.run_plan(plan(command=["sh", "-c", counting], factors={"a": [4, 5]}, replicates=2), slurm=True)
    assert set(load_table("results.csv").profile.row) == {0, 1, 2, 3}


def test_rounds_of_blocks_are_submitted_until_the_limit_also_by_a_doe_that_does_not_wait(
    plan, write, rows, jobs, wait_for
):
    write("work.sh", "echo t=$(( 1000 + $(basename $1 | cksum | cut -c1-3) ))")
    keys = {"command": "sh work.sh {run_dir} {a}", "metrics": {"t": {"pattern": r"t=(\d+)"}}, "response": "t"}
    experiment = plan(**keys, replicates={"from": 2, "to": 5})
    for planned in (4, 8):
        assert doe.run_plan(experiment, slurm=True, max_time=0).planned == planned
        wait_for(lambda: not jobs())
    result = doe.run_plan(experiment, slurm=True)
    assert (result.stop, result.ok) == ("most", 10)
    assert sorted(int(row["run_order"]) for row in rows()) == list(range(1, 11))
    assert "work.sh" in result.watching
    assert doe.analyze(result).looks.blocks == 5


def test_an_extension_and_its_new_metric_run_on_the_cluster(plan, rows):
    doe.run_plan(plan(command="echo u={a}"), slurm=True)
    factors, metrics = {"a": [1, 2], "b": {"levels": [1, 5], "was": 1}}, {"u": {"pattern": r"u=(\d)"}}
    assert (
        doe.run_plan(plan(command="echo u={a} {b}", factors=factors, metrics=metrics), slurm=True, extend=True).ok == 6
    )
    assert [row["u"] for row in rows()] == [row["a"] for row in rows()]


def test_each_client_meets_its_own_server_though_all_jobs_name_one_port(plan, write, rows):
    write("server.py", SERVER)
    write("client.py", CLIENT)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    served = plan(
        service={"command": f"{{python}} server.py {port} {{a}}", "ready": "test -e listening"},
        command=f"{{python}} client.py {port}",
        cwd="{run_dir}",
        metrics={"answer": {"pattern": r"\d"}},
        replicates=3,
    )
    assert doe.run_plan(served, slurm=True).ok == 6
    assert all(row["answer"] == row["a"] and float(row["service.max_rss_bytes"]) > 0 for row in rows())
