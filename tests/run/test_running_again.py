import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import doe
from doe.errors import InputError
from doe.run.resume import open_experiment


def snapshot():
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path().rglob("*") if path.is_file()}


def test_a_finished_experiment_changes_nothing_and_says_when_it_was_measured(plan):
    first = doe.run_plan(plan(command="touch ran"))
    before = snapshot()
    again = doe.run_plan(plan(command="touch ran"))
    assert snapshot() == before
    assert (first.new, again.new) == (2, 0)
    assert f"measured {first.first_started[:10]}" in repr(again)


def test_comments_and_key_order_may_change_and_replicates_add_blocks(write, rows):
    write("plan.yaml", "command: 'true'\nfactors: {a: [1, 2, 3], b: {levels: {x: [], y: [-y]}}}\nreplicates: 1\n")
    doe.run_plan("plan.yaml", max_time=0)
    first = rows()
    write(
        "plan.yaml", "replicates: 2  # more\nfactors: {b: {levels: {y: [-y], x: []}}, a: [1, 2, 3]}\ncommand: 'true'\n"
    )
    doe.run_plan("plan.yaml", max_time=0)
    doe.run_plan("plan.yaml")
    assert rows()[:1] == first
    assert len({(row["run_block"], row["a"], row["b"]) for row in rows()}) == len(rows()) == 12
    assert json.loads(Path("results.meta.json").read_text())["planned_runs"] == 12


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"factors": {"a": [1, 3]}}, r'`factors.a` was \["1", "2"\]'),
        ({"timeout": 1e-6}, "`timeout` is new"),
        ({"replicates": 1}, "may only grow"),
        ({"seed": 2}, "its seed is 1"),
    ],
)
def test_a_changed_plan_is_refused_by_name(plan, change, message):
    doe.run_plan(plan(replicates=2))
    before = snapshot()
    with pytest.raises(InputError, match=message):
        doe.run_plan(plan(**{"replicates": 2} | change))
    assert snapshot() == before


@pytest.mark.parametrize(
    "keys",
    [
        {"command": "sh -e work"},
        {"command": "./work"},
        {"command": "env X=1 nice ./work"},
        {"command": "work", "env": {"PATH": ".:$PATH"}},
        {"command": "true && sh work | cat > out", "shell": True},
        {"command": "sh {a}", "factors": {"a": ["/dev/null", "work"]}},
        {"build": "cp work {build_dir}/x"},
        {"build": ["sh", "-c", "cat w* > product"]},
        {"templates": {"deck": "work"}},
        {"stdin": "work", "inputs": "other"},
        {"inputs": ["**/w*"]},
    ],
    ids=str,
)
def test_a_changed_program_is_refused_but_a_touched_one_is_not(plan, write, keys):
    write("other", "")
    work = write("work", "#!/bin/sh\n")
    work.chmod(0o755)
    assert doe.run_plan(plan(**keys)).ok == 2
    os.utime(work, (1, 1))
    assert doe.run_plan(plan(**keys, replicates=2)).ok == 4
    work.write_text("#!/bin/sh\ntrue\n")
    with pytest.raises(InputError, match="work has changed"):
        doe.run_plan(plan(**keys, replicates=3))


@pytest.mark.parametrize(
    "keys",
    [
        {"command": "date +%N > out"},
        {"build": "date +'#%N {a}' | tee out", "command": "sh out"},
        {"before": "date +%N | tee out", "stdin": "out"},
        {"build": "date +%N | tee out new{a}.o", "inputs": "*"},
    ],
    ids=str,
)
def test_what_the_plan_itself_writes_is_not_a_changed_program(plan, write, keys):
    write("out", "# left from before\n")
    doe.run_plan(plan(shell=True, **keys))
    assert doe.run_plan(plan(shell=True, replicates=2, **keys)).ok == 4


def test_an_edit_during_the_experiment_stops_it_before_a_mixed_row(plan, write, rows):
    work = write("work.sh", "true\n")

    def edit(progress):
        if progress.done == 2:
            work.write_text("false\n")

    with pytest.raises(InputError, match=r"work\.sh changed while"):
        doe.run_plan(plan(command="sh work.sh", replicates=3), progress=edit)
    assert len(rows()) == 2
    work.write_text("true\n")
    assert doe.run_plan(plan(command="sh work.sh", replicates=3)).ok == 6


def test_an_experiment_resumes_after_its_folder_has_moved(plan, write, monkeypatch):
    write("old/work.sh", "true\n")
    keys = {"command": "sh {build_dir}/work.sh", "build": "cp work.sh {build_dir}"}
    monkeypatch.chdir("old")
    doe.run_plan(plan(**keys), max_time=0)
    monkeypatch.chdir(shutil.move(Path.cwd(), Path.cwd().with_name("new")))
    assert doe.run_plan(plan(**keys)).ok == 2


@pytest.mark.parametrize("content", ["someone's notes", "a,b\n1,2\n"])
def test_a_file_that_doe_did_not_write_is_never_overwritten(plan, write, content):
    path = write("results.csv", content)
    with pytest.raises(InputError, match="--fresh"):
        doe.run_plan(plan())
    assert doe.run_plan(plan(), fresh=True).set_aside.read_text() == content
    assert path.read_text() != content


def test_a_run_sheet_is_not_taken_for_results(plan):
    doe.plan_runs(plan(), "results.csv")
    with pytest.raises(InputError, match="run sheet"):
        doe.run_plan(plan())


def test_levels_that_a_spreadsheet_has_rewritten_are_noticed(plan):
    doe.run_plan(plan(factors={"a": ["3.10", "3.1"]}))
    Path("results.csv").write_text(Path("results.csv").read_text().replace(",3.10,", ",3.1,"))
    with pytest.raises(InputError, match="not a run of this plan"):
        doe.run_plan(plan(factors={"a": ["3.10", "3.1"]}, replicates=2))


def test_fresh_keeps_each_old_experiment_whole(plan, rows):
    for level in "123":
        doe.run_plan(plan(command="touch {run_dir}/{a}", factors={"a": [level]}), fresh=True)
    assert [rows(f"results{name}.csv")[0]["a"] for name in (".old1", ".old2", "")] == ["1", "2", "3"]
    assert json.loads(Path("results.old2.meta.json").read_text())["levels"] == {"a": ["2"]}
    assert Path("results.old2.doe/runs/0000001/2").exists()


def test_fresh_moves_nothing_if_the_new_plan_cannot_run(plan):
    doe.run_plan(plan())
    before = snapshot()
    with pytest.raises(InputError):
        doe.run_plan(plan(response="nothing"), fresh=True)
    assert snapshot() == before


def test_retry_repeats_what_went_wrong_and_keeps_every_attempt(plan, rows, seen):
    flaky = plan(shell=True, command="echo {a} >> seen; test {a} = 1 -o -e mended")
    doe.run_plan(flaky)
    doe.run_plan(flaky, retry=True)
    Path("mended").touch()
    assert doe.run_plan(flaky, retry=True).ok == len(rows()) == 2
    assert sorted(seen()) == ["1", "2", "2", "2"]
    assert [(row["a"], row["run_status"]) for row in rows("results.attempts.csv")] == [("2", "failed")] * 2


def test_a_retry_that_died_between_its_two_files_doubles_no_attempt(plan, rows):
    doe.run_plan(plan(command="false"))
    shutil.copy("results.csv", "results.attempts.csv")
    doe.run_plan(plan(command="false"), retry=True)
    assert len(rows("results.attempts.csv")) == len(rows()) == 2


def test_a_sheet_gives_the_runs_and_belongs_to_the_experiment(plan, write, rows):
    sheet = write("next.csv", "run_order,run_block,run_design,a\n7,4,full,2\n8,4,full,1\n9,5,full,2\n")
    doe.run_plan(plan(), sheet=sheet, max_time=0)
    with pytest.raises(InputError, match="--sheet is gone"):
        doe.run_plan(plan())
    doe.run_plan(plan(), sheet=sheet)
    assert [(row["run_order"], row["a"]) for row in rows()] == [("7", "2"), ("8", "1"), ("9", "2")]


def test_two_runs_on_one_table_do_not_mix(plan):
    with open_experiment(plan(), "results.csv"), pytest.raises(InputError, match="another doe"):
        doe.run_plan(plan(), fresh=True)
    assert doe.run_plan(plan()).ok == 2


def test_a_plan_whose_first_runs_all_fail_stops_early_and_can_be_told_to_go_on(plan):
    broken = plan(command=["sh", "-c", "echo no licence >&2; exit 1"], factors={"a": range(100), "b": [1, 2]})
    result = doe.run_plan(broken)
    assert (result.ending, result.failed) == ("failing", 10)
    assert "no licence" in repr(result)
    assert doe.run_plan(broken).failed == 20


def test_one_bad_level_at_the_start_does_not_stop_it(plan, rows):
    factors = {"a": {"levels": [1, 2], "hard_to_change": True}, "b": range(20)}
    for bad in "12":
        result = doe.run_plan(plan(command=f"test {{a}} != {bad}", factors=factors), fresh=True)
        assert (result.ok, result.failed) == (20, 20)
        assert result.troubles[0].shared_levels == {"a": bad}


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], capture_output=True, text=True, check=True).stdout.strip()


@pytest.mark.needs("git")
@pytest.mark.parametrize(("repository", "call"), [(".", "git"), ("code", "git -C code")])
def test_a_branch_that_has_moved_is_a_changed_program(plan, repository, call):
    commit = ["-C", repository, "commit", "--allow-empty", "-m"]
    git("init", "--initial-branch=feature", repository)
    git(*commit, "first")
    git("-C", repository, "tag", "old")
    compared = plan(build=f"{call} log {{a}} > {{build_dir}}/log", shell=True, factors={"a": ["old", "feature"]})
    with pytest.raises(InputError, match=r"revision feature.* moved"):
        doe.run_plan(compared, progress=lambda progress: progress.done and git(*commit, "second"))
    doe.run_plan(compared, fresh=True)
    assert doe.run_plan(compared).new == 0
    git(*commit, "third")
    with pytest.raises(InputError, match=r"revision feature.* has changed"):
        doe.run_plan(compared)


@pytest.mark.needs("git")
def test_the_meta_file_names_the_commit_and_holds_no_secret(plan, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    git("init")
    git("commit", "--allow-empty", "-m", "first")
    doe.run_plan(plan(setup="export LICENCE=$TOKEN", build="touch {build_dir}/x", command="test {a} = 1"))
    assert json.loads(Path("results.meta.json").read_text())["machine"]["git_commit"] == git("rev-parse", "HEAD")
    assert not any(b"hunter2" in content for content, _ in snapshot().values())


@pytest.mark.parametrize("retry", [False, True])
def test_a_mended_plan_sets_aside_a_table_of_nothing_but_failures(plan, rows, retry):
    doe.run_plan(plan(command="false"))
    mended = doe.run_plan(plan(command="test {a} = 1"), retry=retry)
    assert (mended.ok, mended.failed) == (1, 1)
    assert [row["run_status"] for row in rows(mended.set_aside)] == ["failed"] * 2
    with pytest.raises(InputError, match="--fresh"):
        doe.run_plan(plan(command="true"))


@pytest.mark.needs("mpirun.openmpi")
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--host localhost:1 -np 2 true", "not enough slots"),
        ("-np 1 sh -c 'echo ERROR: no input; exit 1'", "ERROR: no input"),
    ],
)
def test_the_cause_of_a_failure_is_found_among_open_mpis_messages(plan, words, cause):
    failed = doe.run_plan(plan(command=f"mpirun.openmpi --allow-run-as-root {words}", factors={"a": [1]}))
    assert cause in failed.table.run_note[0]
