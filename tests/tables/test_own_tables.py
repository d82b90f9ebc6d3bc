"""Tables as people lay them out, with no options."""

import numpy as np
import pandas as pd
import pytest

import doe
from doe.tables.load import load_table
from doe.tables.options import TableOptions


def measurements(headings):
    values = np.random.default_rng(0).lognormal(size=(6, len(headings)))
    return pd.concat([pd.DataFrame({"impl": list("aaabbb")}), pd.DataFrame(values, columns=headings)], axis=1)


@pytest.mark.parametrize(
    ("headings", "response"),
    [
        ("elapsed_time user_time sys_time", "elapsed_time"),
        ("min_ms mean_ms max_ms stddev_ms", "mean_ms"),
        ("setup_s solve_s total_s", "total_s"),
        ("ops_per_s p99_ms clock_mhz", "ops_per_s"),
        ("time_s gflops speedup", "time_s"),
        ("score error", "score"),
        ("cycles l2_error", "cycles"),
    ],
)
def test_the_response_is_the_one_that_an_engineer_would_pick(headings, response):
    assert load_table(measurements(headings.split())).structure.responses == (response,)


def test_a_fixed_duration_gives_way_to_the_throughput_and_the_choice_is_told():
    data = load_table(measurements(["requests_per_s"]).assign(duration_s=np.linspace(10, 10.1, 6)))
    assert data.structure.responses == ("requests_per_s",)
    assert "--response duration_s" in data.notes[0]


@pytest.mark.parametrize(
    ("text", "factors"),
    [
        ("threads,time_s\n1,100\n2,51\n4,26", ["threads"]),
        ("side,time_s,speedup\n10,1.5,1\n20,0.8,1.9\n40,0.5,3", ["side"]),
        ("algorithm,n,time\nslow,10,1.5\nslow,20,6.1\nfast,1000,2.5\nfast,2000,5.2", ["algorithm", "n"]),
        ("name,iterations,time\nfill,7000,1.5\nscan,512,20.5", ["name"]),
        ("solver,iterations,time\ncg,41,1.5\ncg,43,1.6\nlu,5,2.5\nlu,7,2.6", ["solver"]),
        ("| Command | Mean [ms] |\n|:---|---:|\n| a | 1.5 ± 0.1 |\n| b | 2.5 ± 0.2 |", ["Command"]),
        ("+-----+------+\n| n   | time |\n+=====+======+\n| 1   | 1.5  |\n+-----+------+\n| 2   | 2.5  |", ["n"]),
        ("fill: 994.3ms\n#####\nscan all: 8.2 s\n##\n", ["name"]),
        ("# on oak\n# threads time speedup\n1 10.5 1.0\n2 5.5 1.9\n4 3.1 3.4", ["threads"]),
        ("Run on oak, elm, ash\n\n| Method | Mean |\n|---|--:|\n| **a** | **1.5 us** |\n| b | 2.5 us |", ["Method"]),
        ("threads=1 n=100 time=10.5s\nthreads=2 n=100 time=5.5s", ["threads"]),
        ('{"quick": {"mean_ms": 1.5}, "merge": {"mean_ms": 2.5}}', ["name"]),
        ('{"size": [10, 20], "time": [1.5, 2.5]}', ["size"]),
        ('[{"algo": "a", "times": [1.5, 1.6]}, {"algo": "b", "times": [2.5, 2.6]}]', ["algo"]),
        ("Grid size    Run time (s)\n10           1.5\n20           6.1\n40           24.9", ["Grid size"]),
    ],
)
def test_a_table_with_one_row_a_level_has_its_factors(write, text, factors):
    assert list(load_table(write("t.csv", text)).structure.factors) == factors


@pytest.mark.parametrize(
    ("headings", "levels", "response"),
    [
        ("n,gpu,cpu", {"variant": ("cpu", "gpu")}, "value"),
        ("n,naive_ms,blocked_ms", {"variant": ("blocked", "naive")}, "time_ms"),
        ("n,CPU time (s),GPU time (s)", {"variant": ("cpu", "gpu")}, "time_s"),
        ("n,threads_1,threads_8", {"threads": ("1", "8")}, "value"),
        ("n,std_sort_s,radix_s", {"variant": ("radix", "std_sort")}, "time_s"),
        ("n,run1,run2", {}, "value"),
        ("n,setup_ms,total_ms", {}, "total_ms"),
        ("n,mean_ms,median_ms", {}, "mean_ms"),
    ],
)
def test_variants_in_columns_are_levels(write, headings, levels, response):
    structure = load_table(write("t.csv", f"{headings}\n10,1.5,2.5\n20,1.7,9.1\n40,2.1,38.5\n")).structure
    assert (structure.levels, structure.responses) == ({"n": ("10", "20", "40"), **levels}, (response,))


def test_a_column_that_an_option_names_is_no_variant(write):
    path = write("t.csv", "n,gpu,cpu\n10,1.5,2.5\n20,1.7,9.1\n")
    assert load_table(path, TableOptions(response=["gpu"])).structure.metrics == ("cpu",)


def test_a_row_for_each_metric_is_pivoted_unasked_with_its_units(write):
    path = write("t.csv", "impl,metric,value,unit\na,time,1.5,ms\na,peak,30,MB\nb,time,2.5,ms\nb,peak,20,MB\n")
    structure = load_table(path).structure
    assert (structure.factors, structure.responses, structure.measures["peak"].unit) == (("impl",), ("time",), "MB")


def test_a_summarys_spread_is_used_only_with_its_count(write):
    rows = "a,1.5 ms,20 us,4\nb,2.5 ms,50 us,4\n"
    data = load_table(write("t.csv", "impl,mean,stddev,runs\n" + rows))
    assert list(data.frame.groupby("impl")["mean"].std()) == pytest.approx([0.02, 0.05])
    assert len(load_table(write("t.csv", "impl,mean,stddev,other\n" + rows)).frame) == 2


def test_a_column_of_outcomes_marks_the_failures_and_is_no_factor(write):
    data = load_table(write("t.csv", "impl,status,time\na,OK,1.5\na,OK,1.6\nb,FAILED,0.1\nb,OK,2.5\n"))
    assert (data.structure.factors, list(data.frame.run_status)) == (("impl",), ["ok", "ok", "failed", "ok"])


def test_an_import_keeps_a_mark_of_failure(write):
    doe.import_tables(write("t.csv", "impl,time\na,1.5\na,inf\nb,2.5\nb,2.6\n"), "out.csv")
    assert list(load_table("out.csv").frame.run_status) == ["ok", "failed", "ok", "ok"]


def test_a_time_of_minus_one_was_not_measured(write):
    data = load_table(write("t.csv", "n,time_ms\n10,1.5\n20,6.5\n40,-1\n"))
    assert (list(data.frame.time_ms.isna()), data.notes) == (
        [False, False, True],
        ("time_ms: -1 counts as not measured.",),
    )


def test_variants_are_compared_by_one_statistic(write):
    text = "n,cpu_mean_ms,cpu_median_ms,gpu_mean_ms,gpu_median_ms\n10,1.5,1.4,0.5,0.4\n20,3.5,3.4,0.7,0.6\n"
    data = load_table(write("t.csv", text))
    assert (data.structure.levels["variant"], list(data.frame.mean_ms)) == (("cpu", "gpu"), [1.5, 3.5, 0.5, 0.7])


def test_a_single_run_still_has_its_time_as_the_response(write):
    assert load_table(write("t.csv", "workers,seconds,efficiency\n1,0.73,1.0\n")).structure.responses == ("seconds",)


@pytest.mark.parametrize(
    ("text", "factors"),
    [
        (",old,new\n400,9.5,7.5\n200,4.5,3.5\n100,2.5,1.5", ["column 1", "variant"]),
        (",impl,time\n0,a,9.5\n2,a,9.4\n4,b,2.5\n6,b,2.6", ["impl"]),
        ("impl,time_10,time_10000\na,1.5,900.5\nb,2.5,700.5", ["impl", "size"]),
        ("shelf,time,origin\n10,0.5,timed\n50,2.5,timed twice\n900,40.5,guessed", ["shelf"]),
        ("place,impl,time\n1,a,0.5\n2,b,2.5\n3,c,40.5", ["impl"]),
        ("codec,video_s,render_s\na,60.5,2.5\nb,61.5,4.5", ["codec"]),
        ("quick,1.5\nquick,1.6\n\nmerge,2.5\nmerge,2", ["name"]),
    ],
)
def test_what_a_row_is_of_is_found_wherever_it_stands(write, text, factors):
    assert list(load_table(write("t.csv", text)).structure.factors) == factors


def test_a_count_that_two_factors_fix_is_no_factor():
    rows = [(job, n, cache) for job in ("fill", "find", "walk") for n in (10, 20) for cache in ("on", "off")]
    frame = pd.DataFrame(rows, columns=["job", "n", "cache"])
    frame = frame.assign(calls=frame.n.where(frame.job == "fill", 5), time=np.linspace(1.5, 9, len(frame)))
    assert load_table(frame).structure.factors == ("job", "n", "cache")


def test_columns_that_come_and_go_with_the_outcome_are_no_factors(write):
    rows = "a,1,,0,1.5\na,1,,1,1.6\na,0,oom,,\nb,1,,0,2.5\nb,1,,1,2.6\nb,0,oom,,\n"
    data = load_table(write("t.csv", "impl,success,why,spills,time\n" + rows))
    assert (data.structure.factors, list(data.frame.run_status)) == (("impl",), ["ok", "ok", "failed"] * 2)


@pytest.mark.parametrize(
    "text",
    [
        "impl=a time=12.5 ms\nimpl=b time=1250.5 ms",
        "impl=a time=12,5\nimpl=b time=1250,5",
        "impl=a,time=12.5\nimpl=b,time=1,250.5",
        'impl="a" time=12.5 note="first try"\nImpl=b Time=1250.5 note=',
        "Results\nimpl = a, time = 12.5\nimpl = b, time = 1250.5",
    ],
)
def test_pairs_are_read_however_they_are_typed(write, text):
    frame = load_table(write("t.txt", text)).frame
    assert (list(frame.impl), list(frame.time)) == (["a", "b"], [12.5, 1250.5])


@pytest.mark.parametrize(
    "text",
    [
        "a: 12,5 ms\nb: 1250,5 ms",
        "a: 12.5 ms\nb: 1,250.5 ms",
        "a: 1.25E+01 MS\nb: 1.2505 Seconds",
        "# old: 3 ms\na: 12.5 ms\nb: 1250.5 ms\nTotal: 1263 ms",
    ],
)
def test_timings_are_read_however_they_are_typed(write, text):
    frame = load_table(write("t.txt", text)).frame
    assert (list(frame.name), list(frame.wall_s)) == (["a", "b"], pytest.approx([0.0125, 1.2505]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("impl=a time=1 time=4\nimpl=b time=2 time=7", "line 1: 'time' stands twice"),
        ("impl=a time=1,200\nimpl=b time=2,400", "decimals or thousands"),
        ("a: 1,200 ms\nb: 2,400 ms", "line 1: '1,200' is unclear"),
    ],
)
def test_an_unclear_line_is_named(write, text, message):
    with pytest.raises(doe.errors.InputError, match=message):
        load_table(write("t.txt", text))


def test_a_size_may_say_what_it_counts(write):
    data = load_table(write("t.csv", "time,Input size (tokens)\n1.5,100\n3.5,200\n"))
    assert data.structure.factors == ("Input size (tokens)",)
