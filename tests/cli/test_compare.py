import subprocess
from pathlib import Path

import pytest

import doe
from doe.api.compare_plan import needs_shell


def test_the_screen_has_the_verdict_the_sizes_and_a_chart_and_no_file_is_left(cli, folder):
    commands = [f"echo t=$(( {size} + RANDOM % 9 ))" for size in (1000, 2000)]
    done = cli("compare", *commands, "--metric", r"t=t=(\d+)", "--response", "t", "--fail-if-worse", "5%", status=3)
    assert done.stdout.startswith("! Gate failed")
    assert "times higher" in done.stdout
    assert done.stdout.count("█" * 20) == 1
    assert "count" not in done.stdout + done.stderr
    assert len(done.stdout.splitlines()) <= 24
    assert not list(folder.iterdir())


def test_identical_builds_are_named_once(cli):
    build = "echo true > {build_dir}/x; true {a}"
    done = cli("compare", "sh {build_dir}/x", "--factor", "a=1,2", "--shell", "--build", build, "--replicates", 2)
    assert done.stdout.count("identical") == 1


def test_a_written_plan_continues_the_kept_table(cli):
    options = ["--factor", "n=1,2", "--env", "A=b=c", "--replicates", 2, "-o", "r.csv", "--write-plan", "plan.yaml"]
    found = cli.json("compare", "test {n} -gt 0", "test {n} != {x}", *options)
    assert found["roles"]["factors"] == ["command", "n"]
    assert found["anova"]["wall_s"]["comparisons"][0]["reference"] == "test {n} -gt 0"
    assert cli.json("run", "plan.yaml", "-o", "r.csv")["new"] == 0
    assert "holds another plan" in cli("compare", "true", "true", "--write-plan", "plan.yaml", status=2).stderr


TYPED = [
    "{x} {} {{y}} a}b",
    "'{print $1}' '$HOME' \\$HOME",
    '"$HOME" "it\'s ${HOME}" ~ ${nothing:-${HOME}}',
    "{a,b} {1..3} $(echo one two) `echo three`",
    "*.txt 'a  b' # a comment",
]


@pytest.mark.parametrize("arguments", TYPED)
@pytest.mark.parametrize("case", ["one command", "two commands", "two commands with a placeholder"])
def test_braces_and_dollars_do_what_they_do_in_bash(write, arguments, case):
    write("show", '#!/bin/sh\nshift; printf "%s\\n" "$@" > seen.log\n').chmod(0o755)
    write("a.txt", "")
    subprocess.run(["bash", "-c", f"./show 0 {arguments}"], check=True)
    expected = Path("seen.log").read_text()
    Path("seen.log").unlink()
    commands = [f"./show {0 if case == 'two commands' else '{n}'} {arguments}"]
    if case != "one command":
        commands.append("true")
    doe.compare(commands, factors=None if case == "two commands" else {"n": [1, 2]}, replicates=1, counters="none")
    assert Path("seen.log").read_text() == expected


def test_only_a_command_that_needs_a_shell_pays_for_one():
    assert not any(map(needs_shell, ["./a --n={n} -x 'b|c'", "awk '{print $1}' f", 'grep "a*" f', "git log HEAD~2"]))
    assert all(map(needs_shell, ["a | b", "A=1 b", "a > f", 'a "$B"', "cd x", "for i in 1; do a; done"]))


def test_a_reader_that_has_had_enough_is_no_failure(folder):
    assert doe.compare("yes | head -1", "true", replicates=1).rows.used == 2


def test_a_failing_command_ends_it_at_once_with_its_output(folder):
    failing = "echo x >> tries.log; echo the input is gone >&2; exit 7"
    with pytest.raises(doe.DoeError, match=r"(?s)exit 7: the command exited with status 7.*\n  the input is gone"):
        doe.compare("true", failing)
    assert Path("tries.log").read_text() == "x\n"
    assert doe.compare("true", failing, keep_going=True).rows.failed == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["true"], "nothing to compare"), (["true", "no-such-program"], "no-such-program"), (["true", "a 'b"], "quot")],
)
def test_a_mistake_is_named_before_any_run(folder, arguments, cause):
    with pytest.raises(doe.InputError, match=cause):
        doe.compare(*arguments)


def test_a_cold_first_run_is_made_again_and_kept_aside(folder):
    """Where the machine is so busy that the later runs scatter by a tenth of a second, this cannot be seen."""
    cold = "test -e warm.log || { touch warm.log; sleep 1.5; }"
    findings = doe.compare(cold, "true", replicates=3, output="r.csv", counters="none")
    assert f"The first run with command = {cold} took" in " ".join(repr(findings).split())
    assert len(findings.data) == 6
    assert findings.data.wall_s.max() < 1.5
    assert cold in Path("r.attempts.csv").read_text()


def test_each_level_is_built_once_and_a_program_that_did_not_change_is_said_so(write):
    build = "echo {rev} >> builds.log && cp /bin/true {build_dir}/p"
    findings = doe.compare("{build_dir}/p", factors={"rev": ["a", "b"]}, build=build, replicates=2)
    assert sorted(Path("builds.log").read_text().split()) == ["a", "b"]
    assert "built identical programs" in repr(findings)


def test_an_interrupt_gives_what_is_known_so_far(folder):
    def interrupt(progress):
        if progress.done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        doe.compare("true", "true", progress=interrupt)
    assert caught.value.findings.rows.used == 5
    assert "Provisional" in repr(caught.value.findings)


def test_with_no_time_each_command_still_runs_and_the_gate_is_undecided(folder):
    findings = doe.compare("true", "true 2", max_time=0, fail_if_worse="2%")
    assert (findings.rows.used, findings.gate.outcome) == (2, "undecided")
    assert "The time was up" in repr(findings)
