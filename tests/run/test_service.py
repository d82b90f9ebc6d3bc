"""A plan's server: what is counted of it, how it fails, and that it never outlives its run."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import doe
from doe.errors import InputError

SERVER = """
import os, signal, socket, sys, time
def work(seconds):
    began = time.process_time()
    while time.process_time() - began < seconds:
        pass
def save(*_):
    with open("state.new", "w") as file:
        file.write(str(time.time()))
    os.replace("state.new", "state")
    sys.exit()
signal.signal(signal.SIGTERM, save)
open("state").read()
start_up = b"x" * 100_000_000
del start_up
work(0.15)
listener = socket.create_server("socket", family=socket.AF_UNIX)
open("listening", "w").close()
while True:
    with listener.accept()[0]:
        if not os.fork():
            work(float(sys.argv[1]))
            os._exit(0)
        os.wait()
"""
CLIENT = "import socket; s = socket.socket(socket.AF_UNIX); s.connect('socket'); s.recv(1)"
IN_BACKGROUND = "setsid sleep 300 & echo $! >> seen; touch up"


def living(pids):
    return [pid for pid in pids if Path(f"/proc/{pid}").exists()]


@pytest.fixture
def served(folder):
    Path("server.py").write_text(SERVER)
    Path("state").write_text("0")
    return {
        "service": {"command": "{python} server.py {a}", "ready": "test -e listening"},
        "command": ["{python}", "-c", CLIENT],
        "after": "rm socket listening",
        "factors": {"a": [0, 0.3]},
    }


def test_only_the_work_of_the_servers_tree_for_the_client_is_counted(run, served):
    idle, busy = run(**served, counters="task-clock")
    for row, seconds in ((idle, 0), (busy, 0.3)):
        assert float(row["service.user_s"]) + float(row["service.sys_s"]) == pytest.approx(seconds, abs=0.05)
        assert float(row["service.task-clock"]) == pytest.approx(1000 * seconds, abs=100)
        assert 1e6 < float(row["service.max_rss_bytes"]) < 60e6
    assert float(busy["user_s"]) + float(busy["sys_s"]) < 0.2
    declared = json.loads(Path("results.meta.json").read_text())["measures"]["service.user_s"]
    assert (declared["kind"], declared["region"]) == ("user_time", "service")


def test_an_edit_of_the_server_refuses_a_resume_and_its_own_state_does_not(run, served):
    served["factors"] = {"a": [0]}
    run(**served)
    assert [row["run_status"] for row in run(**served, replicates=2)] == ["ok", "ok"]
    with pytest.raises(InputError, match=r"service\.ready"):
        run(**served | {"service": served["service"] | {"ready": "true"}}, replicates=3)
    Path("server.py").write_text(SERVER + "# edited")
    with pytest.raises(InputError, match=r"server\.py has changed"):
        run(**served, replicates=3)


def test_a_server_in_the_background_is_ended_before_after(run, seen):
    service = {"command": IN_BACKGROUND, "ready": "test -e up"}
    rows = run(shell=True, service=service, after="rm up; ! kill -0 $(tail -1 seen)")
    assert [row["run_status"] for row in rows] == ["ok", "ok"]
    assert len(seen()) == 2


def test_a_talkative_server_is_never_blocked(run):
    service = {"command": "head -c 5000000 /dev/zero; touch up; sleep 300", "ready": "test -e up"}
    [row] = run(shell=True, factors={"a": [1]}, service=service)
    assert row["run_status"] == "ok"


@pytest.mark.parametrize(
    ("then", "ready", "client", "note"),
    [
        ("exit 3", "false", "true", "ended before it was ready: it exited with status 3: no room"),
        ("sleep 300", "false", "true", "not ready within 1 s"),
        ("sleep 300", "sleep 300", "true", "`ready` did not end"),
        ("sleep 300", "test -s pid", "exit 4", "the command exited with status 4"),
        (
            "exec sleep 300",
            "test -s pid",
            "kill -9 $(cat pid); while test -e /proc/$(cat pid); do sleep 0.01; done; false",
            "ended during the run: it was killed by signal 9",
        ),
    ],
)
def test_a_failure_comes_with_the_servers_output(run, then, ready, client, note):
    timeout = 1 if then == "sleep 300" and client == "true" else 60
    service = {"command": f"printf 'no %s\\n' room; echo $$ > pid; {then}", "ready": ready, "timeout": timeout}
    [row] = run(shell=True, factors={"a": [1]}, service=service, command=client)
    assert row["run_status"] == "failed"
    assert note in row["run_note"]
    assert "no room" in next(Path("results.doe").rglob("*.log")).read_text()
    assert not living(Path("pid").read_text().split())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("waiting", ["ready", "command"])
def test_the_server_ends_with_doe(seen, wait_for, number, waiting):
    steps = {"ready": "test -e up", "command": "true", waiting: "test -e up && touch waiting && sleep 300"}
    service = {"command": IN_BACKGROUND, "ready": steps["ready"]}
    keys = {"shell": True, "service": service, "command": steps["command"], "factors": {"a": [1]}, "counters": "none"}
    Path("plan.yaml").write_text(json.dumps(keys))
    with subprocess.Popen([sys.executable, "-m", "doe", "run", "plan.yaml"]) as process:
        wait_for(Path("waiting").exists)
        process.send_signal(number)
    wait_for(lambda: not living(seen()))
    assert len(seen()) == 1


@pytest.mark.parametrize("step", ["build", "before", "check", "after"])
def test_a_step_that_hangs_is_stopped(run, step):
    [row] = run(factors={"a": [1]}, step_timeout=0.2, **{step: "sleep 300"})
    assert row["run_status"] == "timeout"
    assert "`step_timeout` of 0.2 s" in row["run_note"]


def test_a_plan_can_say_not_to_keep_the_runs_folder(plan):
    doe.run_plan(plan(command="touch {run_dir}/large", check="test -e {run_dir}/large", keep_run_dir=False))
    assert not list(Path().rglob("large"))


def test_the_profile_and_the_reasons_are_the_servers(plan, served):
    Path("server.py").write_text(SERVER.replace("work(0.15)", "start_up = sum(range(3_000_000))"))
    # The client's own faults rise with the factor too, and cause nothing.
    client = f"import sys; held = b'x' * int(float(sys.argv[1]) * 1e8); {CLIENT}"
    doe.run_plan(plan(**served | {"command": ["{python}", "-c", client, "{a}"]}, replicates=4))
    findings = doe.analyze("results.csv")
    [where] = findings.hotspots
    assert " the service" in " ".join(str(findings).split()).partition("Where:")[2]
    assert where.functions[0].function == "work"
    named = [change.metric for one in findings.explanations for change in (*one.suspects, *one.moved)]
    assert all(name.startswith("service.") for name in named)
    assert not any(one.identity or one.gains for one in findings.explanations)


def test_a_daemons_settings_are_part_of_the_program_and_its_journal_is_not(run):
    Path("settings").write_text("1")
    start = "sleep 0.1; mkdir -p data; cat settings data/journal; mkfifo requests"
    serve = "read < requests; exec 3>> data/journal; echo x >&3; touch served; sleep 300"
    keys = {
        "shell": True,
        "service": {"command": f"({start}; {serve}) &", "ready": "test -p requests"},
        "command": "echo > requests; until test -e served; do sleep 0.01; done",
        "after": "rm requests served",
    }
    assert [row["run_status"] for row in run(**keys, replicates=2)] == ["ok"] * 4
    Path("settings").write_text("22")
    with pytest.raises(InputError, match="experiment: settings has changed"):
        run(**keys, replicates=3)


def test_the_winning_command_starts_the_server_with_its_level_and_ends_it(folder):
    service = {"command": "sh -c 'echo cost={mode} > up; exec sleep 300'", "ready": "test -s up"}
    keys = {"factors": {"mode": [2, 1]}, "metrics": {"cost": {"pattern": r"cost=(\d)"}}, "response": "cost"}
    plan = doe.make_plan(command="sh -c 'cat up; rm up'", service=service, outputs="up", **keys)
    line = doe.tune_plan(plan, budget=2, pairs=2).command
    # A server that lived on would hold the pipe open.
    done = subprocess.run(line, shell=True, capture_output=True, text=True, timeout=60, check=True)
    assert done.stdout == "cost=1\n"
