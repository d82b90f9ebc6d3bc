"""Made-up files of kinds that public repositories hold, read with no options."""

import numpy as np
import pandas as pd
import pytest

import doe
from doe.errors import InputError
from doe.tables.load import load_table
from doe.tables.read import read_table


@pytest.fixture
def saved(tmp_path):
    def save(text, name="results.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def ab_report(rate, server="tiny/1.0", refused=0):
    return f"""
Server Software:        {server}
Document Path:          /index.html

Concurrency Level:      10
Failed requests:        0
{f"Non-2xx responses:      {refused}" if refused else ""}
Requests per second:    {rate:.2f} [#/sec] (mean)
Time per request:       {10_000 / rate:.3f} [ms] (mean)
Time per request:       {1000 / rate:.3f} [ms] (mean, across all concurrent requests)
"""


def test_each_report_of_apache_bench_is_one_run(saved):
    data = load_table(saved(ab_report(500) + ab_report(520) + ab_report(2000, server="", refused=7)))
    assert (data.structure.factors, data.structure.maximize) == (("server",), {"requests_per_s"})
    assert data.frame["requests_per_s"].tolist() == [500, 520, 2000]
    assert data.frame["latency_ms"].tolist() == [20, 19.231, 5]
    assert any("In 1 of the runs some requests failed" in note for note in data.notes)


def test_reports_that_are_alike_are_told_apart_by_their_headings(saved):
    data = load_table(saved(f"# before\n{ab_report(500)}\n# after\n{ab_report(900)}"))
    assert data.frame["section"].tolist() == ["before", "after"]


def test_the_time_of_a_simulation_is_not_the_time_that_it_took():
    steps = [(ranks, step) for ranks, count in ((1, 3), (2, 5), (4, 9)) for step in range(1, count + 1)]
    rows = [(0.0137 * step, 0.0137, 90.3 / ranks + step / 7, ranks) for ranks, step in steps]
    structure = load_table(pd.DataFrame(rows, columns=["Time", "dt", "ElapsedTime", "Rank"])).structure
    assert (structure.responses, structure.factors) == (("ElapsedTime",), ("Rank",))


def test_milli_is_a_unit_of_time(saved):
    data = load_table(saved("run,left_exec_milli,right_exec_milli\n1,41,93\n2,44,97\n3,43,91\n", "a.csv"))
    assert data.structure.levels == {"variant": ("left", "right")}


def test_a_variant_that_always_reads_zero_is_named(saved):
    data = load_table(saved("n,hash_ms,tree_ms,list_ms\n10,0,1.3,2.7\n100,0,11.9,28.1\n1000,0,131.2,301.4\n", "a.csv"))
    assert "Left out: hash_ms." in " ".join(data.notes)


@pytest.mark.parametrize(
    "text", ["tool,mean_ms\na,4.1 ± 0.2\nb,9.3 ± 0.4", "tool,mean_ms,std_ms\na,4.1,0.2\nb,9.3,0.41"]
)
def test_a_spread_that_cannot_be_used_is_owned_up_to(saved, text):
    assert "The spread beside each mean_ms was not used" in " ".join(load_table(saved(text, "a.csv")).notes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"a": 1.5\n}\n{\n"a": 2.5\n}\n', "goes on after its JSON has ended, at line 4"),
        ("commit,real,user\nabc,no,such,file,4.5,3.5\nabd,no,such,file,4.6,3.1\n", "line 2 has more cells than the 3"),
    ],
)
def test_a_refusal_names_the_true_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        load_table(saved(text))


def test_levels_that_exist_only_for_some_others_are_compared_only_where_both_were_run():
    times = {("rsa", "keygen"): 9000, ("rsa", "decrypt"): 40, ("dsa", "keygen"): 5, ("dsa", "sign"): 13}
    times |= {("kem", "keygen"): 1.5, ("kem", "unwrap"): 1.6}
    random = np.random.default_rng(0)
    rows = [(*key, time * random.lognormal(0, 0.01)) for key, time in times.items() for _ in range(3)]
    (anova,) = doe.analyze(pd.DataFrame(rows, columns=["algorithm", "operation", "time_ms"])).responses
    stated = [pair for effect in anova.effects for pair in effect.headline if np.isfinite(pair.ratio)]
    assert {(pair.level, pair.reference): pair.ratio for pair in stated if pair.factor == "operation"} == {
        ("keygen", "decrypt"): pytest.approx(9000 / 40, rel=0.05)
    }


def test_a_stray_run_of_a_table_without_factors_is_named_in_a_whole_sentence():
    findings = doe.analyze(pd.DataFrame({"time_s": [1.9, *np.random.default_rng(0).normal(1, 0.01, 15)]}))
    assert "One gave 1.90 s" in str(findings)


def test_timings_that_are_named_after_their_values_are_no_repeats(saved):
    lines = (f"n = {n}\nPass: {n * 0.013} ms GPU, {n * 0.021} ms CPU, {n * 0.7} s total wall\n" for n in (10, 20, 40))
    frame = read_table(saved("".join(lines)))
    assert (len(frame), frame["total wall"].tolist()) == (3, ["7.0 s", "14.0 s", "28.0 s"])


def test_each_leaf_of_divans_tree_is_a_run_under_its_path(saved):
    tree = """
lists       fastest   │ slowest  │ median   │ mean     │ samples │ iters
├─ fill               │          │          │          │         │
│  ├─ 10    1.1 µs    │ 3 µs     │ 1.2 µs   │ 1.5 µs   │ 100     │ 100
│  │        9 MB/s    │ 3 MB/s   │ 8 MB/s   │ 6 MB/s   │         │
│  ╰─ 100   0.9 ms    │ 3 ms     │ 1.2 ms   │ 2 ms     │ 100     │ 100
╰─ scan               │          │          │          │         │
   ╰─ 10    600 ns    │ 900 ns   │ 650 ns   │ 700 ns   │ 100     │ 100
"""
    frame = read_table(saved(tree))
    assert (frame["benchmark"] + " " + frame["arg1"]).tolist() == ["lists/fill 10", "lists/fill 100", "lists/scan 10"]
    assert frame["wall_s"].tolist() == pytest.approx([1.5e-6, 2e-3, 7e-7])


@pytest.mark.parametrize("seed", range(5))
def test_a_saturated_model_does_not_claim_to_leave_nothing_unexplained(seed):
    table = pd.DataFrame({"program": np.repeat(list("abcd"), 3), "compiler": list("xyz") * 4})
    seconds = np.tile([6, 10, 0.8], 4) * np.random.default_rng(seed).lognormal(0, 0.05, 12)
    assert "unexplained 0%" not in " ".join(str(doe.analyze(table.assign(time_s=seconds))).split())


def test_a_variant_is_compared_where_the_smallest_sizes_read_0(saved):
    findings = doe.analyze(saved("n,bubble,quick\n10,0,0\n100,3,1\n1000,290,4\n10000,30000,50\n", "a.csv"))
    (pair,) = findings.responses[0].effect("variant").headline
    assert (pair.level, pair.where, pair.ratio) == ("bubble", {"n": "10000"}, pytest.approx(600))
    assert findings.responses[0].advice[0].setting == {"variant": "quick"}


def test_a_hash_table_is_a_variant_and_its_collisions_are_not(saved):
    text = "n,list,tree,hash,collisions\n100,211,93,57,3\n1000,1987,171,63,17\n10000,20443,259,71,131\n"
    assert load_table(saved(text, "a.csv")).structure.levels["variant"] == ("hash", "list", "tree")


@pytest.mark.parametrize("mark", [">60s", "> 2 h", "Workload failed: No such file or directory"])
def test_a_time_limit_or_a_message_in_place_of_a_time_is_a_failed_run(saved, mark):
    findings = doe.analyze(saved(f"solver,time_s\na,1.51\na,1.62\nb,3.13\nb,3.24\nc,{mark}\n", "a.csv"))
    assert (findings.rows.used, findings.rows.failed) == (4, 1)
