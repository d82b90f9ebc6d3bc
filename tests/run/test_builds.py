import shutil
from pathlib import Path

import pytest

import doe
from doe.errors import InputError
from doe.run.execute.builds import sole_builder_in

BUILT = {"built": {"pattern": r"\d+"}}
KEPT = {"shell": True, "build": "echo {a} | tee -a seen > {build_dir}/product", "command": "cat {build_dir}/product"}
IN_PLACE = {"shell": True, "build": "echo {a} | tee -a seen > product", "command": "cat product"}


def test_a_kept_build_is_made_once_even_across_sessions(run, seen):
    run(**KEPT, metrics=BUILT, factors={"a": [1, 2], "b": [1, 2]})
    rows = run(**KEPT, metrics=BUILT, factors={"a": [1, 2], "b": [1, 2]}, replicates=2)
    assert sorted(seen()) == ["1", "2"]
    assert [row["built"] for row in rows] == [row["a"] for row in rows]


def test_a_new_experiment_never_takes_over_old_builds(run, seen):
    run(**KEPT)
    Path("results.csv").unlink()
    run(**KEPT)
    assert len(seen()) == 4


def test_a_build_in_place_is_made_for_each_plot_and_again_on_resuming(plan, rows, seen):
    experiment = plan(**IN_PLACE, metrics=BUILT, factors={"a": [1, 2], "b": [1, 2]}, replicates=2)
    doe.run_plan(experiment, max_time=0)
    Path("product").write_text("9")
    doe.run_plan(experiment)
    assert [row["built"] for row in rows()] == [row["a"] for row in rows()]
    assert len(seen()) == 4 + 1


def test_a_failed_build_fails_only_its_own_runs_and_is_tried_once(run, seen):
    build = "echo {a} >> seen; test {a} = 1 || (echo 'x.c:3: error: no such flag'; echo 'make: stop'; false)"
    rows = run(shell=True, build=f"{build} && touch {{build_dir}}/x", replicates=2)
    assert [row["run_status"] for row in rows] == ["ok", "ok", "failed", "failed"]
    assert rows[-1]["run_note"] == "the build exited with status 1: x.c:3: error: no such flag"
    assert sorted(seen()) == ["1", "2"]


@pytest.mark.needs("cc")
@pytest.mark.parametrize("product", ["{build_dir}/main", "./main"])
def test_builds_that_come_out_identical_are_reported(plan, write, product):
    write("main.c", "int main(void) { return USED; }")
    factors = {"flag": {"levels": {"plain": ["-DUSED=0"], "ignored": ["-DUSED=0", "-DOTHER"], "real": ["-DUSED=1"]}}}
    result = doe.run_plan(
        plan(build=f"cc {{flag}} main.c -o {product}", command=product, factors=factors, ok_exit=[0, 1])
    )
    assert result.identical_builds == [[{"flag": "ignored"}, {"flag": "plain"}]]
    assert "identical" in repr(result)


@pytest.mark.parametrize(("variable", "groups"), [("OMP_NUM_THREADS", []), ("CFLAGS", [[{"a": "1"}, {"a": "2"}]])])
def test_a_variable_for_run_time_is_not_expected_to_change_the_build(plan, variable, groups):
    build = f"cp {shutil.which('env')} {{build_dir}}/env"
    result = doe.run_plan(plan(build=build, command="{build_dir}/env", env={variable: "{a}"}))
    assert result.identical_builds == groups
    assert ("identical" in str(doe.analyze("results.csv"))) == bool(groups)


def test_a_build_that_leaves_an_old_binary_alone_is_reported_but_a_mere_script_is_not(plan, write):
    shutil.copy(shutil.which("env"), "main")
    write("run.sh", "true\n")
    assert doe.run_plan(plan(build="true {a}", command="./main")).identical_builds
    assert not doe.run_plan(plan(build="true {a}", command="sh run.sh", inputs="main"), fresh=True).identical_builds


def test_two_experiments_never_build_in_one_place_at_once(plan, folder):
    with sole_builder_in(folder), pytest.raises(InputError, match="another doe builds"):
        doe.run_plan(plan(**IN_PLACE))
