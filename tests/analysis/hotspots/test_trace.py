"""Effects traced in simulated profiles, whose truth is known."""

import itertools
import json
import re

import numpy as np
import pandas as pd
import pytest

from doe.analysis.examine import Observations, examine
from doe.analysis.hotspots.profile import Frame, Profile
from doe.analysis.options import Options
from doe.report import plot, show
from doe.report.display import displayed
from doe.report.findings_json import findings_json
from doe.report.sentences.where import unshown_points
from doe.report.sentences.why import reasons_for
from doe.tables.load import load_groups
from doe.tables.options import TableOptions

PERIOD = 0.001
REVS = {"rev": ["old", "new"]}
MAIN = Frame("main", "solver", "src/main.c", 3)
PACK = Frame("pack", "solver", "src/io.c", 61, caller=0)
OTHERS = {Frame(f"f{rank}", "solver", "src/f.c", rank, caller=0): 0.06 / rank for rank in range(1, 101)}
"""0.31 s in all."""


def sampled(times, factors=REVS, *, replicates=10, drift=0.01, seed=0, outside=None, counts=None, frames=(MAIN,)):
    """The findings of runs that spend `times(**setting)` seconds in each frame, at a speed that varies by `drift`."""
    random, numbers, rows, entries = np.random.default_rng(seed), {frame: at for at, frame in enumerate(frames)}, [], []
    for block, levels in itertools.product(range(replicates), itertools.product(*factors.values())):
        setting, speed = dict(zip(factors, levels, strict=True)), random.lognormal(0, drift)
        spent = times(**setting)
        for frame, samples in zip(spent, random.poisson(np.array([*spent.values()]) * speed / PERIOD), strict=True):
            entries.append((len(rows), numbers.setdefault(frame, len(numbers)), samples))
        clocks = {"sys_s": 0.001, "asleep": 0.0, "threads": 1} | (outside(**setting) if outside else {})
        user, system = sum(spent.values()) * speed, clocks["sys_s"] * speed
        wall = (user + system) / clocks["threads"] + clocks["asleep"] + random.uniform(0, 1e-4)
        rows.append({"run_block": str(block), **setting, "wall_s": wall, "user_s": user, "sys_s": system})
        if "untimed" in clocks:
            rows[-1]["solve_s"] = wall - clocks["untimed"] * speed
        if "load" in clocks:
            queued = wall * clocks["load"] * random.lognormal(0, 0.02)
            rows[-1] |= {"wall_s": wall + queued, "queued_s": queued, "run_design": "full"}
    row, frame, samples = np.array(entries).T
    table, known = pd.DataFrame(rows), list(numbers)
    simulated = {
        name: np.array([count(known[at], rows[run]) for run, at in zip(row, frame, strict=True)], float)
        for name, count in (counts or {}).items()
    }
    table = table.assign(**{name: np.bincount(row, values) for name, values in simulated.items()})
    response = "solve_s" if "solve_s" in table else "wall_s"
    dataset = load_groups(table, TableOptions(factors=list(factors), response=[response]))[""]
    profile = Profile(known, row, frame, samples * PERIOD, samples.astype(float), simulated)
    observations = Observations("runs", dataset.frame, dataset.structure, len(table), profile=profile)
    return displayed(examine({"": observations}, Options()), dataset)


def slower_pack(extra):
    return lambda rev: OTHERS | {PACK: 0.01 + extra * (rev == "new")}


def names(findings, factor="rev"):
    return [spot.function for entry in findings.hotspots if entry.factor == factor for spot in entry.functions]


def said(findings):
    anova = findings.responses[0]
    return " ".join(map(str, reasons_for(findings, anova, anova.effects[0].headline[0])))


def test_the_function_its_line_and_its_caller_are_named():
    findings = sampled(slower_pack(0.04))
    (entry,) = json.loads(findings_json(findings))["hotspots"]
    (spot,) = entry["functions"]
    assert (entry["factor"], entry["level"], entry["reference"]) == ("rev", "new", "old")
    assert [spot[key] for key in ("function", "module", "file", "line")] == ["pack", "solver", "src/io.c", 61]
    assert 0 < spot["low"] < 0.04 < spot["high"] < 0.06
    assert 0.8 < spot["share"] <= 1
    assert "% of the extra time is in pack (src/io.c:61), called from main." in str(findings).replace("\n   ", "")


def test_a_printed_timer_has_shares_only_if_it_holds_the_runs_change():
    for untimed, label in {0.001: "Where", 0.1: "Where, over the whole run"}.items():
        inside = sampled(slower_pack(0.04), outside=lambda rev, untimed=untimed: {"untimed": untimed})
        assert re.match(rf"{label}: \d+% of the extra time is in pack", said(inside))
    partly = sampled(slower_pack(0.2), outside=lambda rev: {"untimed": 0.01 + 0.15 * (rev == "new")})
    assert said(partly).startswith("Where, over the whole run: ")
    assert partly.hotspots[0].functions[0].share is None
    assert "over the whole run" in " ".join(str(show.hotspots(partly)).split())


def test_each_factor_is_traced_to_its_own_function():
    def times(a, b):
        return OTHERS | {PACK: 0.01 + 0.03 * (a == "on"), Frame("parse", "solver"): 0.02 + 0.05 * (b == "on")}

    findings = sampled(times, {"a": ["off", "on"], "b": ["off", "on"]}, replicates=4)
    assert (names(findings, "a"), names(findings, "b")) == (["pack"], ["parse"])


def test_a_small_slowdown_is_found_on_a_machine_too_unsteady_for_the_clock():
    found = [sampled(slower_pack(0.016), drift=0.2, seed=seed) for seed in range(20)]
    assert sum(names(findings)[:1] == ["pack"] and findings.hotspots[0].level == "new" for findings in found) >= 19
    unshown = next(findings for findings in found if not findings.hotspots[0].shown)
    assert unshown.hotspots[0].functions[0].share is None
    (point,) = unshown_points(unshown, unshown.responses[0])
    assert point.lines[0].startswith("Where: rev = new spends ")


@pytest.mark.parametrize(("drift", "replicates"), [(0.01, 3), (0.2, 10)])
def test_an_unchanged_program_seldom_names_a_function(drift, replicates):
    found = [sampled(slower_pack(0), drift=drift, replicates=replicates, seed=seed) for seed in range(30)]
    assert sum(bool(names(findings)) for findings in found) <= 3


def test_functions_that_all_grow_alike_are_not_taken_for_the_machine():
    findings = sampled(lambda rev: {frame: time * (2 if rev == "new" else 1) for frame, time in OTHERS.items()})
    (entry,) = findings.hotspots
    assert (names(findings)[:2], entry.machine_ratio, entry.savings) == (["f1", "f2"], 1, ())
    assert entry.functions[0].extra_s == pytest.approx(0.06, rel=0.2)
    assert sum(spot.share for spot in entry.functions) <= 1


def test_a_function_that_is_most_of_the_program_is_not_its_own_control():
    findings = sampled(lambda rev: {PACK: 0.6 if rev == "new" else 0.5, MAIN: 0.05})
    assert (names(findings), findings.hotspots[0].savings) == (["pack"], ())


@pytest.mark.parametrize(("clock", "words"), [("asleep", "is spent waiting"), ("sys_s", "is in the kernel")])
def test_time_outside_the_program_is_blamed_on_no_function(clock, words):
    findings = sampled(slower_pack(0), outside=lambda rev: {clock: 0.2 if rev == "new" else 0.01})
    assert not names(findings)
    assert f"of the extra time {words}" in said(findings)


@pytest.mark.parametrize(("old_load", "is_left_in"), [(1, False), (0.2, True)])
def test_queued_time_has_its_share_only_where_it_is_left_in(old_load, is_left_in):
    findings = sampled(slower_pack(0.2), outside=lambda rev: {"load": 1 if rev == "new" else old_load})
    (entry,) = findings.hotspots
    assert entry.functions[0].share + (entry.queued_share or 0) == pytest.approx(1, abs=0.06)
    assert ("queued behind other programs" in said(findings)) == is_left_in


def test_with_threads_the_shares_are_of_the_cpu_time():
    findings = sampled(slower_pack(0.2), outside=lambda **_: {"threads": 4})
    assert 0.9 < findings.hotspots[0].functions[0].share <= 1
    assert "of the extra CPU time is in pack" in said(findings)


def test_builds_are_matched_by_name_and_stripped_code_by_module():
    def times(rev):
        return {Frame("solve", f"solver-{rev}", f"{rev}.c"): 0.3, Frame(None, "libz.so"): 0.1 + 0.1 * (rev == "new")}

    findings = sampled(times)
    assert [(spot.function, spot.module) for spot in findings.hotspots[0].functions] == [(None, "libz.so")]
    assert "in unnamed code of libz.so" in said(findings)


def test_one_name_in_two_modules_of_a_run_is_two_functions():
    findings = sampled(
        lambda rev: (
            OTHERS
            | {Frame("init", "a.so"): 0.1 + 0.1 * (rev == "new"), Frame("init", "b.so"): 0.2 - 0.05 * (rev == "new")}
        )
    )
    assert [spot.module for spot in (*findings.hotspots[0].functions, *findings.hotspots[0].savings)] == [
        "a.so",
        "b.so",
    ]
    assert "less in init (b.so)" in said(findings)
    assert "%" not in said(findings).split("Why")[0]


def test_a_hot_line_that_an_edit_moved_is_not_blamed():
    lines = {"old": {20: 0.02, 30: 0.2}, "new": {20: 0.02, 25: 0.06, 31: 0.2}}
    findings = sampled(lambda rev: OTHERS | {Frame("pack", "m", "io.c", at): time for at, time in lines[rev].items()})
    assert findings.hotspots[0].functions[0].line == 25


def test_a_python_function_is_given_with_the_routine_beneath():
    script = [Frame("main", "run.py", "run.py", 9, interpreted=True), Frame("factor", "run.py", "run.py", 4, 0, True)]

    def times(rev):
        return {script[0]: 0.2, script[1]: 0.01, Frame("dgemm", "libblas.so", caller=1): 0.1 + 0.2 * (rev == "new")}

    assert "in factor (run.py:4), called from main, down in dgemm." in said(sampled(times, frames=script))


def test_the_caller_of_a_python_package_is_the_first_from_outside_it():
    files = {"main": "run.py", "solve": "run.py", "dispatch": "scipy/base.py", "matvec": "scipy/sparse/coo.py"}
    chain = [Frame(name, file, file, 1, at - 1, True) for at, (name, file) in enumerate(files.items())]
    findings = sampled(lambda rev: {chain[0]: 0.2, chain[-1]: 0.3 if rev == "new" else 0.1}, frames=chain)
    assert findings.hotspots[0].functions[0].caller == "solve"


def test_the_guilty_functions_own_counts_are_given():
    counts = {
        "sim_instructions": lambda *_: 1e6,
        "sim_l1d_misses": lambda frame, run: 8e6 if frame == PACK and run["rev"] == "new" else 1e6,
        "sim_branch_misses": lambda frame, run: 90 if frame == PACK and run["rev"] == "new" else 1,
    }
    assert "sim_l1d_misses is 8 times higher in pack (src/io.c:61)." in said(sampled(slower_pack(0.04), counts=counts))


def test_a_count_is_withheld_if_part_of_it_lost_its_line():
    lineless = Frame("main", "solver", "src/main.c")
    counts = {"sim_l1d_misses": lambda frame, run: 4e6 if frame in (PACK, lineless) and run["rev"] == "new" else 1e6}
    findings = sampled(lambda rev: slower_pack(0.04)(rev) | {lineless: 0}, counts=counts)
    assert not findings.hotspots[0].functions[0].counts


@pytest.mark.filterwarnings("error")
def test_the_pictures_show_each_settings_functions_and_the_call_that_grew():
    findings = sampled(slower_pack(0.1))
    (bars,) = plot.functions(findings).axes
    assert [tick.get_text() for tick in bars.get_yticklabels()] == ["old", "new"]
    assert max(bar.get_x() + bar.get_width() for bar in bars.patches) == pytest.approx(0.42, rel=0.05)
    (flame,) = plot.flame(findings).axes
    (grown,) = (text.get_text() for text in flame.texts if text.get_text().startswith("pack +"))
    assert float(grown.split()[1]) == pytest.approx(100, rel=0.15)
    assert "pack (src/io.c:61)" in str(show.hotspots(findings))
