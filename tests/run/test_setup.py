"""What `setup` leaves reaches its own runs, and no variable's value reaches a note."""

import os
import threading

import pytest

import doe
from doe.errors import InputError
from doe.measure import Kind
from doe.run.execute.turns import Turns
from doe.run.local import LocalRunner
from doe.run.progress import ignore
from doe.run.resume import open_experiment

VALUE = {"shell": True, "metrics": {"v": {"pattern": r"\d+"}}}


@pytest.mark.parametrize("setup", ["echo {a} > deck", "echo {a} > deck{a}; ln -sf deck{a} deck"])
def test_each_run_reads_the_file_of_its_own_setup(run, setup):
    rows = run(setup=setup, command="cat deck", replicates=3, **VALUE)
    assert [row["v"] for row in rows] == [row["a"] for row in rows]


def test_setup_is_not_repeated_for_a_file_that_comes_out_the_same(run, seen):
    run(setup="echo >> seen; echo 7 > deck", env={"A": "{a}"}, command="cat deck", replicates=3, **VALUE)
    assert len(seen()) == 2


def test_limits_and_the_umask_reach_the_hooks_and_the_run(run, seen):
    line = "echo $(ulimit -s) $(umask) >> seen"
    run(setup=["ulimit -s {a}", "umask 027"], before=line, command=line, shell=True, factors={"a": [2048, 4096]})
    assert sorted(seen()) == ["2048 0027"] * 2 + ["4096 0027"] * 2


def test_a_cd_that_could_not_reach_the_run_is_refused(run):
    with pytest.raises(InputError, match="set `cwd`"):
        run(setup="cd /")


def test_a_job_keeps_its_turn_until_it_knows_that_it_shares_no_file(plan, folder):
    first, second = (Turns(plan(before="touch {a}"), folder, in_job=True) for _ in range(2))
    events = []

    def other_job():
        with second.turn():
            events.append("second")

    with first.turn():
        (thread := threading.Thread(target=other_job)).start()
        thread.join(0.05)
        events.append("first")
        first.nothing_is_shared()
        thread.join()
    assert events == ["first", "second"]


def test_a_note_and_a_log_name_a_variable_in_place_of_its_value(plan, rows, monkeypatch):
    monkeypatch.setenv("DB_URL", "db://me:made-up@host")
    command = f"echo error: {'x' * 170} $DB_URL $LICENCE_KEY >&2; false"
    result = doe.run_plan(plan(shell=True, setup="export LICENCE_KEY=q$((6 * 7))", command=command))
    assert rows()[0]["run_note"].endswith("x $DB_URL $LICENCE_KEY")
    assert "made-up" not in result.troubles[0].log.read_text()


def test_the_pasteable_command_leaves_an_inherited_value_to_the_shell(plan, seen, monkeypatch):
    monkeypatch.setenv("TOKEN", "made-up")
    keys = {"env": {"TOKEN": "a b:$TOKEN", "FLAGS": "-O"}, "setup": 'export FLAGS="$FLAGS $TOKEN"', "shell": True}
    with (
        open_experiment(plan(command="echo $TOKEN >> seen", **keys), "results.csv") as experiment,
        LocalRunner(experiment, ignore) as runner,
    ):
        line = runner.start().command_line({"a": "1"})
    assert "made-up" not in line
    assert os.system(line) == 0
    assert seen() == ["a b:made-up"]


def test_a_plan_declares_its_metrics_units_and_directions(plan):
    metrics = {
        "solve": {"pattern": "1", "unit": "us"},
        "served": {"pattern": "1", "unit": "requests/s"},
        "drops_per_s": {"formula": "served / wall_s"},
    }
    with (
        open_experiment(plan(metrics=metrics, minimize="drops_per_s"), "results.csv") as experiment,
        LocalRunner(experiment, ignore) as runner,
    ):
        measures = runner.start().measures(["run_order", "a", "wall_s", *metrics])
    assert list(measures) == ["wall_s", *metrics]
    assert (measures["solve"].kind, measures["solve"].seconds) == (Kind.CLOCK, 1e-6)
    assert [measure.higher_is_better for measure in measures.values()] == [False, False, True, False]
    assert set(measures["drops_per_s"].parts) == {"served", "wall_s"}
