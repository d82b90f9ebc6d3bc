import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

import doe
from doe.errors import InputError
from doe.run.store.journal import Journal
from doe.tables.meta import read_meta

TIME = {"t": {"pattern": r"t=(\d+)"}}


@pytest.fixture
def timed(plan, monkeypatch):
    """A plan whose `t` is a formula of its factors, times $SLOW, with 1% of noise."""
    monkeypatch.setenv("SLOW", "2")

    def make(formula="{a}", **keys):
        command = f"echo t=$(( ({formula}) * SLOW * (1000 + RANDOM % 10) ))"
        return plan(**{"command": command, "shell": True, "metrics": TIME, "response": "t", "replicates": 3} | keys)

    return make


def ratios(cli, baseline):
    found = cli.json("analyze", "results.csv", "--baseline", baseline)
    return {row["level"]: row["ratio"] for row in found["anova"]["t"]["comparisons"]}


def test_a_slower_machine_does_not_pass_for_the_effect_of_a_new_level(timed, rows, cli, monkeypatch):
    doe.run_plan(timed(factors={"a": [1, 2, 3, 4]}))
    old, wider = rows(), timed(factors={"a": [1, 2, 3, 4, 9]})
    with pytest.raises(InputError, match="--extend"):
        doe.run_plan(wider)
    monkeypatch.setenv("SLOW", "3")
    result = doe.run_plan(wider, extend=True)
    assert rows()[:12] == old
    assert (result.new, result.planned) == (9, 21)
    assert "machine seems to have changed" in repr(result)
    assert read_meta(Path("results.csv")).contradictions == {}
    assert ratios(cli, "a=1") == pytest.approx({"2": 2, "3": 3, "4": 4, "9": 9}, rel=0.02)
    assert doe.run_plan(wider, extend=True).new == doe.run_plan(wider).new == 0


def test_the_plain_command_resumes_an_extension_and_adds_replicates(timed, rows):
    doe.run_plan(timed())
    factors = {"a": [1, 2], "b": {"levels": [1, 5], "was": 1}}
    assert doe.run_plan(timed("{a} * {b}", factors=factors), extend=True, max_time=0).new == 1
    result = doe.run_plan(timed("{a} * {b}", factors=factors))
    assert (result.ok, result.contradictions) == (18, ())
    assert {row["b"] for row in rows()[:6]} == {"1"}
    assert list(doe.analyze(shutil.copy("results.csv", "alone.csv")).structure.factors) == ["a", "b"]
    assert doe.run_plan(timed("{a} * {b}", factors=factors, replicates=4)).new == 4
    assert doe.run_plan(timed("{a} * {b}", factors=factors, replicates="auto")).stop == "clear"
    assert len({row["run_order"] for row in rows()}) == len(rows())


def test_a_table_that_ran_until_clear_is_extended_and_goes_on_so(timed, rows):
    doe.run_plan(timed(replicates="auto"))
    result = doe.run_plan(timed(replicates="auto", factors={"a": [1, 2, 3]}), extend=True)
    assert (result.stop, result.is_whole) == ("clear", True)
    assert Counter(row["a"] for row in rows())["3"] >= 3


def test_an_extension_cut_short_between_its_two_files_is_mended(timed, rows, monkeypatch):
    doe.run_plan(timed())
    wider = timed("{a} * {b}", factors={"a": [1, 2], "b": {"levels": [1, 5], "was": 1}})
    with monkeypatch.context() as patch:
        patch.delattr(Journal, "revise")
        with pytest.raises(AttributeError):
            doe.run_plan(wider, extend=True)
    assert doe.run_plan(wider).ok == 18
    assert {row["b"] for row in rows()[:6]} == {"1"}


def test_a_second_extension_finishes_the_blocks_of_the_first(timed, rows):
    doe.run_plan(timed(replicates=1))
    doe.run_plan(timed(replicates=1, factors={"a": [1, 2, 3]}), extend=True, max_time=0)
    doe.run_plan(timed(replicates=1, factors={"a": [1, 2, 3, 4]}), extend=True)
    assert Counter(row["run_block"] for row in rows()) == {"1": 2, "2": 3, "3": 3}


def test_a_wrong_was_is_named_and_can_be_mended(timed, rows):
    doe.run_plan(timed("{a} * 5"))
    wrong, right = (timed("{a} * {b}", factors={"a": [1, 2], "b": {"levels": [1, 5], "was": was}}) for was in (1, 5))
    assert "look like b = 5" in doe.run_plan(wrong, extend=True).contradictions[0]
    assert "look like b = 5" in read_meta(Path("results.csv")).contradictions["t"]
    assert "look like b = 5" in " ".join(str(doe.analyze("results.csv")).split())
    assert doe.run_plan(right, extend=True).contradictions == ()
    assert read_meta(Path("results.csv")).contradictions == {}
    assert {row["b"] for row in rows()[:6]} == {"5"}


def test_ties_that_have_moved_differently_contradict_the_old_runs(timed, monkeypatch):
    doe.run_plan(timed("{a} ** SLOW"))
    monkeypatch.setenv("SLOW", "3")
    result = doe.run_plan(timed("{a} ** SLOW", factors={"a": [1, 2, 3]}), extend=True)
    assert "contradict their old runs" in repr(result)
    later = doe.run_plan(timed("{a} ** SLOW", factors={"a": [1, 2, 3, 4]}), extend=True)
    assert "contradict their old runs" in repr(later)


def test_a_dropped_level_keeps_its_rows_and_is_never_run_again(plan, rows):
    keys = {"command": "test {a} != 3"}
    doe.run_plan(plan(**keys, factors={"a": [1, 2, 3]}))
    old = rows()
    assert doe.run_plan(plan(**keys), extend=True).new == 0
    assert doe.run_plan(plan(**keys, replicates=2), retry=True).new == 2
    assert rows()[:3] == old
    assert json.loads(Path("results.meta.json").read_text())["levels"] == {"a": ["1", "2", "3"]}


def test_an_old_failure_is_retried_in_an_extended_table(plan):
    keys = {"command": "test {a} != 2 -o -d ready"}
    doe.run_plan(plan(**keys))
    assert doe.run_plan(plan(**keys, factors={"a": [1, 2, 3]}), extend=True).failed == 1
    Path("ready").mkdir()
    assert doe.run_plan(plan(**keys, factors={"a": [1, 2, 3]}), retry=True).ok == 4


def test_a_new_dependent_factor_is_inactive_in_old_runs_without_its_parent(plan, rows):
    doe.run_plan(plan())
    doe.run_plan(plan(factors={"a": [1, 2], "b": {"levels": [1, 5], "was": 1, "only_if": "a == 2"}}), extend=True)
    assert {(row["a"], row["b"]) for row in rows()[:2]} == {("1", "(inactive)"), ("2", "1")}


def test_plots_are_numbered_on(plan, rows):
    doe.run_plan(plan(factors={"a": {"levels": [1, 2], "hard_to_change": True}, "b": [1, 2]}))
    doe.run_plan(plan(factors={"a": {"levels": [1, 2, 3], "hard_to_change": True}, "b": [1, 2]}), extend=True)
    assert len({(row["run_plot"], row["run_block"], row["a"]) for row in rows()}) == 5
    assert {row["run_plot"] for row in rows()} == set("12345")


def test_a_fraction_grows_by_the_runs_that_break_its_aliases(timed, rows):
    formula, factors = "{a} * {b} * {c} + 3 * {a} * {b}", {name: [1, 2] for name in "abc"}
    doe.run_plan(timed(formula, factors=factors, design={"type": "fractional", "runs": 4}))
    grown = timed(formula, factors=factors, design={"type": "fractional", "runs": 8})
    doe.run_plan(grown, extend=True)
    counts = Counter((row["a"], row["b"], row["c"]) for row in rows())
    assert (len(counts), min(counts.values())) == (8, 3)
    assert doe.run_plan(grown).new == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"factors": {"a": [1, 2], "b": [1, 2]}}, "which level the earlier runs had"),
        ({"factors": {"b": {"levels": [1, 2], "was": 1}}}, "keep it with that one level"),
        ({"factors": {"a": [3, 4]}}, "nothing could tie"),
        ({"factors": {"a": {"levels": {"1": "x", "2": "2"}}}}, "stood for other words"),
        ({"factors": {"a": [1, 2, 3]}, "command": "false"}, "`command` was"),
        ({"factors": {"a": [1, 2], "b": {"levels": [1, 2], "was": 1, "hard_to_change": True}}}, "other plots"),
        ({"design": {"type": "optimal", "runs": 4}}, "two types"),
    ],
)
def test_what_cannot_be_extended_is_refused_with_its_cause(plan, change, message):
    doe.run_plan(plan())
    before = [Path(name).read_bytes() for name in ("results.csv", "results.meta.json")]
    with pytest.raises(InputError, match=message):
        doe.run_plan(plan(**change), extend=True)
    assert [Path(name).read_bytes() for name in ("results.csv", "results.meta.json")] == before


def test_a_table_of_the_first_release_is_extended(folder, rows):
    shutil.copytree(Path(__file__).parent / "format1", folder, dirs_exist_ok=True)
    old, (name, factor) = rows("finished.csv"), next(iter(doe.load_plan("plan.yaml").factors.items()))
    assert doe.run_plan("plan.yaml", "finished.csv", extend=True, levels={name: [*factor.labels, "7"]}).new
    assert [{column: row[column] for column in old[0]} for row in rows("finished.csv")[: len(old)]] == old


def test_derived_values_are_columns_to_predict_from_and_no_measurements(timed, rows, write):
    doe.run_plan(timed("{cells}", factors={"a": [1, 2, 4], "b": [3, 5]}, derived={"cells": "a * b"}))
    assert all(int(row["cells"]) == int(row["a"]) * int(row["b"]) for row in rows())
    structure = doe.analyze("results.csv").structure
    assert "cells" not in (*structure.metrics, *structure.factors)
    found = doe.predict("results.csv", write("at.csv", "cells\n40\n"), factors="cells")
    assert found.table.predicted[0] == pytest.approx(80_000, rel=0.05)


def test_old_rows_get_a_derived_value_that_comes_with_a_new_factor(plan, rows):
    doe.run_plan(plan())
    factors = {"a": [1, 2], "b": {"levels": [3, 5], "was": 3}}
    doe.run_plan(plan(command="true {cells}", factors=factors, derived={"cells": "a * b"}), extend=True)
    assert [int(row["cells"]) for row in rows()] == [int(row["a"]) * int(row["b"]) for row in rows()]
