import json
import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import doe
from doe.api.tune import read_tuning
from doe.cli.tune import command
from doe.errors import DoeError, InputError
from doe.plan.requirement import Requirement
from doe.report.tuning_figures import convergence, tried_front
from doe.tables.roles.guess import guess_measure
from doe.tune.search import STRATEGIES

SCRIPT = "echo t=$(( 840 / {n} + {pad} )) m=$(( 8 * {n} + {pad} ))"
METRICS = {"t": {"pattern": r"t=(\S+)"}, "m": {"pattern": r"m=(\S+)"}}
FACTORS = ["a", "b", "c"]


def plan(script=SCRIPT, **keys):
    defaults = {"factors": {"n": [1, 2, 4, 8], "pad": [0, 3]}, "metrics": METRICS, "response": "t"}
    return doe.make_plan(command=script, shell=True, counters="none", **defaults | keys)


@pytest.fixture(autouse=True)
def _in_a_folder(folder):
    pass


@pytest.fixture
def table():
    """Of 720 settings, those with b = 4 and c = 2 are the front."""
    frame = pd.DataFrame(product(range(1, 13), range(10), range(6)), columns=FACTORS)
    waste = 1 + (frame.b - 4).abs() / 4 + (frame.c - 2).abs() / 3
    return frame.assign(time=waste * 100 / frame.a, size=waste * frame.a)


def test_the_winner_is_compared_on_every_response_and_the_table_gives_the_same_again():
    found = doe.tune_plan(plan(response=["t", "m"]), budget=8, pairs=2)
    front = [({"n": str(n), "pad": "0"}, {"t": 840 / n, "m": 8 * n}) for n in (8, 4, 2, 1)]
    assert [(each.setting, each.values) for each in found.front] == front
    assert found.others["m"].speedup.estimate == pytest.approx(1 / 8)
    assert "But on m it is 8" in repr(found)
    stored = read_tuning("trials.csv")
    assert (stored.front, stored.others["m"].value) == (found.front, found.others["m"].value)
    assert len(tried_front(stored).axes[0].lines[0].get_xdata()) == 4


def test_the_winner_is_timed_though_time_is_no_response():
    slow = plan("sleep {n}; echo t=1{n} m=1", factors={"n": [0, 0.4]}, maximize="t")
    assert doe.tune_plan(slow, budget=2, pairs=2).others["wall_s"].value > 0.39


def test_a_changed_requirement_keeps_the_search_and_confirms_another_winner():
    for limit, best in [(40, "4"), (20, "2"), (99, "8")]:
        found = doe.tune_plan(plan(), budget=8, pairs=4, require=f"m < {limit}")
        assert (found.best, found.pairs, len(found.trials)) == ({"n": best, "pad": "0"}, 4, 8)
        assert found.speedup.estimate == pytest.approx(int(best))
        assert read_tuning("trials.csv").speedup == found.speedup
        assert f"/ {best}" in found.command


def test_a_winner_that_breaks_a_requirement_while_it_is_confirmed_gives_way():
    script = "test -e seen{n} && test {n} = 4 && m=99 || m=1; touch seen{n}; echo t=$(( 8 / {n} )) m=$m"
    found = doe.tune_plan(plan(script, factors={"n": [1, 2, 4]}, require="m < 5"), budget=3, pairs=2)
    assert (found.best, found.confirmed) == ({"n": "2"}, True)


def test_a_baseline_that_breaks_a_requirement_is_not_recommended():
    found = doe.tune_plan(plan(require="m < 20", baseline={"n": 8}), budget=8, pairs=2)
    assert (found.best["n"], found.baseline_breaks) == ("2", ("m < 20",))
    assert "The baseline is ruled out by a requirement." in repr(found)
    assert "No gain" not in repr(found)
    figure = convergence(found)
    assert np.nanmin(figure.axes[0].lines[0].get_ydata()) == 420
    figure.draw_without_rendering()
    assert figure.legends[0].get_window_extent().width < figure.bbox.width


def test_the_requirement_that_nothing_meets_is_named():
    with pytest.raises(DoeError, match=r"meets m < 2 in every run.*n=1, pad=0.*m = 8") as raised:
        doe.tune_plan(plan(require=["t > 0", "m < 2"]), budget=8)
    assert raised.value.exit_status == 1


def test_an_unknown_name_stops_the_search_at_its_first_run(table):
    with pytest.raises(InputError, match=r"'max_rss_byte' is not a measured column.*max_rss_bytes"):
        doe.tune_plan(plan(), require=["max_rss_byte < 2e9"], pairs=2)
    assert len(pd.read_csv("trials.csv")) == 1
    assert doe.tune_plan(plan(), require=["max_rss_bytes < 2e9"], budget=8, pairs=2).best["n"] == "8"
    with pytest.raises(InputError, match="Did you mean 'size'"):
        doe.tune_replay(table, factors=FACTORS, response="time", require=["sise < 3"])


@pytest.mark.parametrize(
    ("text", "m", "excess"),
    [
        ("m <= 4", 8.0, math.log(2)),
        ("2 * m > 4", 8.0, -math.log(4)),
        ("(m < 4)", 8.0, 1),
        ("not m < 4", 8.0, -1),
        ("1 < m < 9", 8.0, -1),
        ("m < 4", None, 1),
    ],
)
def test_the_excess_is_above_0_where_a_requirement_is_broken(text, m, excess):
    requirement = Requirement(text, ["m"], guess_measure)
    assert (requirement.excess({"m": m}), requirement.is_met({"m": m})) == (pytest.approx(excess), excess < 0)


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_best_within_a_limit_that_few_settings_meet(table, seed):
    found = doe.tune_replay(table, factors=FACTORS, response="time", require=["size <= 3"], budget=35, seed=seed)
    assert found.best == {"a": "3", "b": "4", "c": "2"}


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_most_of_a_front(table, seed):
    found = doe.tune_replay(table, factors=FACTORS, response=["time", "size"], budget=40, seed=seed)
    assert sum((each.setting["b"], each.setting["c"]) == ("4", "2") for each in found.front) >= 9


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_front_holds_just_the_allowed_trials_that_none_beats(table, strategy):
    table = table.assign(size=table["size"].mask(table.c == 0) - 5, time=table.time.mask(table.b == 9))
    options = {"response": ["time", "size"], "require": ["time < 60"], "strategy": strategy}
    found = doe.tune_replay(table, "out.csv", factors=FACTORS, **options, budget=70, seed=0)
    runs = zip(found.trials, found.trial_values["size"], strict=True)
    tried = {(each.value, size) for each, size in runs if each.value < 60 and each.setting["c"] != "0"}
    best = {one for one in tried if not any(other != one and min(np.subtract(one, other)) >= 0 for other in tried)}
    assert {tuple(each.values.values()) for each in found.front} == best
    assert [each.setting for each in read_tuning("out.csv").front] == [each.setting for each in found.front]


def test_a_space_too_large_to_list_has_a_front_too():
    factors = {"n": range(1, 841), "pad": range(100)}
    found = doe.tune_plan(plan(factors=factors, response=["t", "m"], require="m < 3000"), budget=14, pairs=2, seed=0)
    assert len(found.front) > 1
    assert all(each.values["m"] < 3000 for each in found.front)


def test_the_command_takes_several_responses_and_requirements(table):
    table.query("b == 4 and c == 2").to_csv("space.csv", index=False)
    words = ["--replay", "space.csv", "--factors", "a", "--response", "time,size", "--require", "size < 3", "--json"]
    assert json.loads(CliRunner().invoke(command, words).stdout)["front"] == [
        {"setting": {"a": "2"}, "values": {"time": 50, "size": 2}},
        {"setting": {"a": "1"}, "values": {"time": 100, "size": 1}},
    ]
