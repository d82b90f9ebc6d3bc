"""What each key of a plan does to a run."""

import os
from pathlib import Path

import pytest

import doe
from doe.errors import InputError
from doe.run.local import LocalRunner
from doe.run.resume import open_experiment


def column(rows, name):
    return [row[name] for row in rows]


def test_steps_come_in_order_and_warm_ups_are_made_once_a_setting(run, seen):
    steps = {key: f"echo {key} >> seen" for key in ("build", "before", "command", "check", "after")}
    rows = run(shell=True, factors={"a": [1]}, replicates=2, warmup=1, **steps)
    recorded = ["before", "command", "check", "after"]
    assert seen() == ["build", "before", "command", "after", *recorded, *recorded]
    assert len(rows) == 2


def test_hooks_are_not_measured(run):
    [row] = run(factors={"a": [1]}, before="dd if=/dev/zero of=/dev/null bs=40M count=1")
    assert float(row["max_rss_bytes"]) < 10e6


def test_the_check_reads_the_output_and_fails_the_run(run):
    rows = run(command="echo answer={a}", check="grep -q answer=1")
    assert column(rows, "run_status") == ["ok", "failed"]
    assert rows[1]["run_note"] == "the check exited with status 1"


def test_after_cleans_up_after_a_failure_without_hiding_its_cause(run, seen):
    rows = run(shell=True, command="echo no memory >&2; exit 3", after="echo cleaned >> seen; false")
    assert seen() == ["cleaned"] * 2
    assert {(row["run_exit"], row["run_note"]) for row in rows} == {
        ("3", "the command exited with status 3: no memory")
    }


def test_a_server_that_before_starts_lives_through_the_run(run):
    hooks = {"before": "sleep 60 & echo $! > pid", "after": "kill $(cat pid)"}
    assert column(run(shell=True, command="kill -0 $(cat pid)", **hooks), "run_status") == ["ok", "ok"]


def test_ok_exit_decides_what_has_failed(run):
    rows = run(command=["sh", "-c", "exit {a}"], factors={"a": [0, 1, 2]}, ok_exit=[0, 2])
    assert column(rows, "run_status") == ["ok", "failed", "ok"]


def test_a_crash_keeps_its_signal_and_the_end_of_its_output(plan, rows):
    result = doe.run_plan(plan(command=["sh", "-c", r"seq 100000; printf '\377 last\n'; kill -SEGV $$"]))
    assert column(rows(), "run_exit") == ["-11", "-11"]
    assert "Segmentation fault" in result.troubles[0].note
    assert "100000\n\ufffd last" in result.troubles[0].log.read_text()
    assert result.troubles[0].log.stat().st_size < 100_000


def test_a_timeout_is_recorded_with_the_time_until_then(run):
    [row] = run(command="sleep 60", factors={"a": [1]}, timeout=0.1)
    assert row["run_status"] == "timeout"
    assert float(row["wall_s"]) >= 0.1


def test_variables_are_set_unset_and_extended(run, seen, monkeypatch):
    monkeypatch.setenv("MODE", "inherited")
    monkeypatch.setenv("LIBS", "/usr/lib")
    factors = {"mode": {"levels": {"usual": [], "quick": ["a b"]}}}
    run(
        shell=True,
        command="echo ${MODE-unset} $LIBS >> seen",
        env={"MODE": "{mode}", "LIBS": "lib:$LIBS"},
        factors=factors,
    )
    assert sorted(seen()) == ["a b lib:/usr/lib", "unset lib:/usr/lib"]
    assert os.environ["MODE"] == "inherited"


def test_a_longer_level_does_not_shift_the_stack(run, seen):
    script = "cat /proc/$$/environ /proc/$$/cmdline | wc -c >> seen"
    run(command=["sh", "-c", script, "{a}"], env={"A": "{a}"}, factors={"a": ["x", "y" * 50]})
    assert len({int(size) % 4096 for size in seen()}) == 1


def test_setup_runs_once_for_each_text_and_keeps_the_users_path(run, seen, monkeypatch, folder):
    monkeypatch.setenv("PATH", f"{folder}/tools:{os.environ['PATH']}")
    setup = ["echo setup >> seen", 'export VERSION={a} THREADS=99 FLAGS="$FLAGS -g"', "(cd /)"]
    command = "echo $VERSION $THREADS $FLAGS ${PATH%%:*} >> seen"
    run(shell=True, setup=setup, command=command, env={"THREADS": "4", "FLAGS": "-O2"}, replicates=2)
    assert sorted(seen()) == [f"{version} 4 -O2 -g {folder}/tools" for version in "1122"] + ["setup"] * 2


def test_a_failing_line_of_setup_fails_its_runs_but_one_inside_a_sourced_file_does_not(run, write):
    write("vendor.sh", "false\nexport READY=1\n")
    rows = run(setup=["source vendor.sh", "test {a} = 1", "true"], command="printenv READY")
    assert column(rows, "run_status") == ["ok", "failed"]
    assert rows[1]["run_note"].startswith("setup exited with status 1")
    assert rows[1]["wall_s"] == ""


def test_a_deck_is_filled_in_and_what_a_run_writes_beside_it_is_kept(run, write):
    write("deck.in", "cells={a} {{fixed}}\n")
    rows = run(templates={"in/deck": "deck.in"}, stdin="{run_dir}/in/deck", command="tee {run_dir}/copy", warmup=1)
    copies = [Path(f"results.doe/runs/{int(row['run_order']):07}/copy").read_text() for row in rows]
    assert copies == ["cells=1 {fixed}\n", "cells=2 {fixed}\n"]


def test_a_program_beside_the_plan_can_run_in_its_run_dir(run, write):
    write("deck.in", "cells={a}\n")
    write("solve.sh", "cp deck fort.6\n")
    metrics = {"cells": {"pattern": r"\d+", "from": "fort.6"}}
    rows = run(cwd="{run_dir}", templates={"deck": "deck.in"}, command="sh solve.sh", metrics=metrics)
    assert column(rows, "cells") == ["1", "2"]


def test_a_run_in_its_own_folder_reads_an_input_beside_the_plan(run, write):
    write("mesh 2.dat", "cells=64\n")
    rows = run(cwd="{run_dir}", command="cat '{plan_dir}/mesh {a}.dat'", metrics={"cells": {"pattern": r"=(\d+)"}})
    assert [(row["run_status"], row["cells"]) for row in rows] == [("failed", ""), ("ok", "64")]


def test_cpus_pin_the_run(run, seen):
    cpu = max(os.sched_getaffinity(0))
    run(shell=True, command="grep Cpus_allowed_list /proc/self/status >> seen", cpus=cpu)
    assert {line.split()[-1] for line in seen()} == {str(cpu)}


def test_a_file_from_an_earlier_run_is_never_read_as_this_runs(run):
    metrics = {"x": {"pattern": r"\d", "from": "out"}}
    rows = run(shell=True, command="test {a} = 2 || echo 7 > out", metrics=metrics, response="x", replicates=10)
    assert [(row["run_status"], row["x"]) for row in rows] == [("ok", "7")] * 10 + [("failed", "")] * 10
    assert "did not write" in rows[-1]["run_note"]


@pytest.mark.parametrize("redirection", [">", ">>"])
def test_a_sum_over_a_file_holds_this_run_alone_and_the_older_file_is_kept(run, write, redirection):
    write("log", "100\n")
    metrics = {"total": {"pattern": r"\d+", "from": "log", "take": "sum"}}
    rows = run(shell=True, command=f"seq {{a}} {redirection} log", metrics=metrics, replicates=2)
    assert column(rows, "total") == ["1", "1", "3", "3"]
    assert min(Path("results.doe/earlier").iterdir()).read_text() == "100\n"


def test_after_may_remove_one_metrics_file_and_write_anothers(run):
    metrics = {"x": {"pattern": r"\d", "from": "out"}, "size": {"pattern": r"\d", "from": "size"}}
    rows = run(shell=True, command="echo {a} > out", after="wc -c < out > size; rm out", metrics=metrics)
    assert [(row["x"], row["size"]) for row in rows] == [("1", "2"), ("2", "2")]


def test_formulas_use_factors_metrics_and_each_other(run):
    metrics = {"twice": {"formula": "2 * rate"}, "rate": {"formula": "x / (a - 1)"}, "x": {"pattern": r"\d+"}}
    assert column(run(command="echo 6", metrics=metrics), "twice") == ["", "12"]


def test_a_missing_metric_is_empty_and_pointed_out(plan, rows):
    result = doe.run_plan(plan(metrics={"x": {"pattern": r"\d"}}))
    assert [(row["run_status"], row["x"]) for row in rows()] == [("ok", "")] * 2
    assert "nothing matches" in result.unread["x"]


@pytest.mark.needs("valgrind")
def test_each_pass_has_its_own_hooks_and_folder_and_they_make_one_row(run, seen):
    keys = {"command": "mkdir {run_dir}/out", "before": ["sh", "-c", "echo before >> seen"], "factors": {"a": [1]}}
    metrics = {"per_fault": {"formula": "sim_instructions / minor_faults"}}
    [row] = run(counters=["sim_instructions"], metrics=metrics, **keys)
    assert seen() == ["before"] * 2
    assert float(row["per_fault"]) == pytest.approx(int(row["sim_instructions"]) / int(row["minor_faults"]))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"response": "wall"}, "Did you mean 'wall_s'"),
        ({"metrics": {"x": {"formula": "user_s / cyles"}}}, "'cyles' is not measured"),
        ({"factors": {"minor_faults": [1, 2]}}, "doe measures a column of this name"),
        ({"command": "no-such-program"}, "no program 'no-such-program'"),
        ({"stdin": "{a}.txt"}, r"no file .*1\.txt"),
        ({"templates": {"deck": "deck.in"}}, "cannot read the template"),
        ({"templates": {"../deck": "deck.in"}}, "within it"),
        ({"cpus": "1000"}, "processor 1000 is not available"),
        ({"inputs": ["*.c"]}, r"no file matches '\*\.c'"),
        ({"counters": ["PAPI_NO_SUCH"]}, "PAPI_NO_SUCH"),
    ],
)
def test_a_mistake_is_named_before_anything_is_run_or_written(plan, folder, keys, message):
    with pytest.raises(InputError, match=message):
        doe.run_plan(plan(**{"command": "touch ran"} | keys))
    assert not list(folder.iterdir())


def test_the_pasteable_command_does_what_the_run_does(plan, seen, write):
    write("in.txt", "text\n")
    keys = {"command": ["sh", "-c", 'echo "$V $W $0" $(cat) >> seen', "{a}"], "env": {"V": "{a}"}, "stdin": "in.txt"}
    with (
        open_experiment(plan(factors={"a": ["x; y"]}, setup="export W=w", **keys), "results.csv") as experiment,
        LocalRunner(experiment, print) as runner,
    ):
        runner.start().run({"a": "x; y"}, 1, None)
        assert os.system(runner.start().command_line({"a": "x; y"})) == 0
    assert seen() == ["x; y w x; y text"] * 2
