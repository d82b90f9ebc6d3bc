import re

import numpy as np
import pandas as pd
import pytest
import yaml

import doe
from doe.analysis.metrics.results import TimeFactor
from doe.report.sentences.metrics import counters_line
from doe.report.sentences.why import MEANINGS


def said(table, **options):
    return " ".join(str(doe.analyze(table, **options)).split())


def assert_says(text, pattern, *truths):
    """The pattern is there, and each # in it is within 6% of a planted number."""
    found = re.search(re.escape(pattern).replace(r"\#", r"(\d[\d.]*\d|\d)"), text)
    assert found, text
    assert [float(number) for number in found.groups()][: len(truths)] == pytest.approx(truths, rel=0.06)


def test_an_effect_comes_with_its_size_and_interval(planted):
    text = said(planted(lambda solver: {"direct": 0.021, "cg": 0.01}[solver], solver=["direct", "cg"]))
    assert_says(text, "solver = direct is # times slower than cg (# to #).", 2.1, 2.1, 2.1)
    assert_says(text, "Best of 2 settings: solver = cg. It has the lowest wall_s, # ms", 10)


def test_a_reversal_is_stated_at_each_level_and_never_as_an_average(planted):
    times = {("direct", "small"): 1, ("cg", "small"): 2, ("direct", "large"): 60, ("cg", "large"): 20}
    text = said(planted(lambda solver, mesh: times[solver, mesh], solver=["direct", "cg"], mesh=["small", "large"]))
    assert "Which level of solver is faster depends on mesh:" in text
    assert_says(text, "For mesh = small, cg is # times slower than direct", 2)
    assert_says(text, "For mesh = large, direct is # times slower than cg", 3)
    assert "solver = direct is" not in text


def test_a_reversal_over_many_levels_is_tallied(planted):
    table = planted(
        lambda cc, kernel: 2 if (cc == "gcc") == (kernel < "h") else 1, cc=["gcc", "icx"], kernel="abcdefghij"
    )
    assert "cc = gcc is slower than icx at 7 of the 10 levels of kernel, and faster at 3." in said(table)


def test_equivalence_is_claimed_only_when_the_noise_allows(planted):
    quiet, noisy = (said(planted(lambda opt: 1, 6, noise, opt=["O2", "O3"])) for noise in (0.002, 0.2))
    assert "No practical difference from opt: the levels are within 2%." in quiet
    assert_says(noisy, "No effect found for opt. A difference of up to #")
    assert "within 2%" not in noisy
    assert "replicates into a second table" in noisy
    assert "Best of" not in quiet + noisy


def test_equivalent_levels_are_named_even_when_neither_is_best(planted):
    text = said(planted(lambda opt: 1 if opt == "fast" else 2, noise=0.002, opt=["O2", "O3", "fast"]))
    assert re.search("O[23] and O[23] are equivalent: within 2% of each other", text)


def test_a_level_that_timed_out_is_never_called_faster_or_best():
    times = [0.5, 0.51, 0.49, 1.2, 1.2, 1.2, 1.0, 1.01, 0.99, 1.0, 1.02, 0.98]
    status = ["timeout" if time == 1.2 else "ok" for time in times]
    text = said(pd.DataFrame({"algo": ["wild"] * 6 + ["calm"] * 6, "run_status": status, "wall_s": times}))
    assert "Of 12 runs, 3 timed out." in text
    assert "cannot be compared with" in text
    assert not re.search("faster|calm is|algo = wild\\.", text)


def test_a_bound_is_worded_as_one_and_a_level_that_never_finished_is_only_said_to_have_failed(planted):
    table = planted(lambda algo: {"a": 1, "b": 5, "c": 2}[algo], 6, algo="abc")
    timed_out = (table["algo"] == "b") & (table.run_block > "3")
    table["run_status"] = np.select([timed_out, table["algo"] == "c"], ["timeout", "failed"], "ok")
    text = said(table)
    assert_says(text, "algo = b is at least # times slower than a", 5)
    assert "6 failed (left out) and 3 timed out" in text
    assert "algo = c never finished: of its 6 runs, 6 failed." in text
    assert text.count("algo = c") == 1
    assert "--fresh" not in text


def test_why_gives_the_region_the_identity_and_the_count_that_fits(counted):
    text = said(counted)
    assert "Why: the extra time is in sum (100%). Instructions are unchanged, so all of it is lower IPC." in text
    assert_says(text, "The count that fits best is cache-misses (# times higher)", 9)
    assert "association, not proof" in text
    assert "branch-misses (" not in text


def test_every_part_of_the_identity_has_words():
    assert set(MEANINGS) == set(TimeFactor)


@pytest.mark.parametrize(
    ("slowdown", "noise", "verdict"),
    [
        (1, 0.001, "Gate passed: no level is worse than rev = main by more than 2%."),
        (1.3, 0.001, "Gate failed: rev = new did worse than rev = main by more than 2%."),
        (1, 0.2, "Gate undecided: cannot tell whether rev = new is worse"),
    ],
)
def test_the_gate_comes_before_the_findings(planted, slowdown, noise, verdict):
    table = planted(lambda rev: slowdown if rev == "new" else 1, noise=noise, rev=["main", "new"])
    text = said(table, baseline="rev=main", fail_if_worse="2%")
    assert text.index(verdict) < text.index("wall_s against rev = main")


def test_a_response_that_is_no_time_is_higher_or_lower_and_its_direction_is_owned_up(planted):
    table = planted(lambda pool: {"on": 300, "off": 100}[pool], response="score", pool=["on", "off"])
    guessed, told = said(table), said(table, maximize="score")
    assert "Inferred: response score; factors pool." in guessed
    assert "Lower score is taken as better" in guessed
    assert_says(told, "score is # times lower with pool = off than with on", 3)
    assert "pool = on. It has the highest score" in told


def test_values_below_zero_are_compared_by_their_difference():
    text = said(pd.DataFrame({"a": [*"xxxyyy"], "drift": [-1, -1.1, -0.9, 2, 2.1, 1.9]}))
    assert_says(text, "drift is # higher with a = y than with x (# to #)", 3)


def test_an_aliased_effect_is_not_claimed_alone(planted):
    table = planted(lambda a, b, c, **_: np.exp(a + b + (a == b)), a=[0, 1], b=[0, 1], c=[0, 1], d=[0, 1])
    text = said(table[table[[*"abcd"]].sum(axis=1) % 2 == 0].assign(run_design="fractional"))
    assert "This design cannot tell a:b from c:d." in text


def test_each_group_has_its_own_findings(planted):
    table = planted(lambda opt, app: 2 if (opt, app) == ("O0", "x") else 1, opt=["O0", "O2"], app="xy", noise=0.002)
    groups = dict(re.findall(r"app=(.) (.*?)(?= app=|$)", said(table, by="app")))
    assert_says(groups["x"], "opt = O0 is # times slower than O2", 2)
    assert "No practical difference" in groups["y"]


def test_the_counters_line_is_yaml_whatever_the_names():
    names = ("PAPI_TOT_INS", "perf::L1-DCACHE-LOADS", "cpu/event=0x3c,umask=0/")
    assert yaml.safe_load(counters_line(names)) == {"counters": list(names)}


def test_the_command_prints_tables_only_on_request_and_no_control_characters(planted, cli):
    planted(lambda a: len(a), a=["[red]x", "\x1b[2Jyy\x07"]).to_csv("table.csv", index=False)
    brief, text = cli("analyze", "table.csv").stdout, cli("analyze", "table.csv", "--full").stdout
    assert text.startswith(brief)
    assert "Analysis of variance" not in brief
    assert text.index("slower than") < text.index("Analysis of variance") < text.index("95% interval ")
    assert "[red]x" in text
    assert r"\x1b[2Jyy\x07" in text


def test_a_time_that_a_coarse_timer_reads_as_zero_gives_a_difference_and_no_wild_ratio():
    table = pd.DataFrame(
        {"index": ["none"] * 6 + ["built"] * 6, "query_s": [0.12, 0.15, 0.1, 0.2, 0.14, 0.13] + [0] * 5 + [0.001]}
    )
    assert_says(said(table), "index = none is # ms slower than built", 140)
