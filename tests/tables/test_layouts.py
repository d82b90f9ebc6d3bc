import pytest

from doe.analysis.structure import Scaling
from doe.errors import InputError
from doe.measure import Kind
from doe.tables.load import load_table
from doe.tables.options import TableOptions

WEAK = "ranks,cells,seconds\n1,500,2.01\n2,1000,2.13\n4,2000,2.32\n16,8000,2.75\n"


@pytest.fixture
def load(tmp_path):
    def loaded(text, **options):
        path = tmp_path / "runs.csv"
        path.write_text(text)
        return load_table(path, TableOptions(**options))

    return loaded


def test_a_size_that_grows_with_the_workers_gives_cases_and_no_count_of_workers(load):
    data = load(WEAK)
    assert data.structure.scales == {"case": Scaling.WORKLOAD}
    assert data.structure.levels["case"][0] == "ranks 1 with cells 500"
    assert any("weak scaling" in note for note in data.notes)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (WEAK, {"factors": ["ranks"]}),
        (WEAK.replace("seconds", "gflops"), {}),
        ("ranks,cells,seconds\n1,8000,8.1\n2,4000,4.2\n4,2000,2.3\n", {}),
    ],
)
def test_workers_stay_if_named_or_beside_a_throughput_or_a_shrinking_share(load, text, options):
    assert load(text, **options).structure.scales == {"ranks": Scaling.WORKERS}


@pytest.mark.parametrize(
    ("text", "levels"),
    [
        ("n,omp_speedup,simd_speedup\n10,1.2,3.1\n20,1.7,3.6\n40,1.9,3.8\n", {"omp", "simd"}),
        ("n,scalar_ms,vector_ms\n1000,8.2,2.5\n", {"scalar", "vector"}),
        (
            "n,seq_s,omp_s,mpi_s,omp_mean_s,mpi_mean_s\n10,4.1,1.2,1.4,1.3,1.5\n20,8.3,2.2,2.5,2.4,2.6\n",
            {"seq", "omp", "mpi"},
        ),
    ],
)
def test_variants_in_columns(load, text, levels):
    assert set(load(text).structure.levels["variant"]) == levels


def test_a_comma_inside_a_headings_brackets_parts_no_columns(load):
    structure = load("Workers (p),time(n, p)\n1,8.1\n2,4.4\n4,2.6\n").structure
    assert structure.responses == ("time(n, p)",)
    assert structure.scales == {"Workers (p)": Scaling.WORKERS}


def test_when_a_request_was_sent_is_not_the_response(load):
    assert load("offset_ms,latency_ms\n0.5,3.1\n10.2,2.9\n20.7,3.4\n").structure.responses == ("latency_ms",)


def test_a_coarsely_rounded_phase_is_no_factor(load):
    short = [0.1, 0.1, 0.2, 0.1, 0.2, 0.1, 0.1, 0.2]
    rows = [f"{'ab'[i % 2]},{3.1 + i},{value},{9.7 + 2 * i}\n" for i, value in enumerate(short)]
    assert load("method,fetch,merge,total\n" + "".join(rows)).structure.factors == ("method",)


@pytest.mark.parametrize(
    ("name", "first", "second", "scaling"),
    [("requests", 100, 500, Scaling.SIZE), ("len_x", 8, 64, Scaling.SIZE), ("step", "sort", "scan", Scaling.WORKLOAD)],
)
def test_an_amount_or_a_part_of_the_work_is_no_choice(load, name, first, second, scaling):
    text = f"{name},time_ms\n{first},1.1\n{first},1.2\n{second},5.3\n{second},5.1\n"
    assert load(text).structure.scales == {name: scaling}


def test_roles_and_sizes_need_no_known_heading(load):
    rows = [
        f"{kind},{side},{cost * side**2 * 1.003},{side * 3 + 1}\n"
        for kind, cost in (("a", 1), ("b", 3))
        for side in (10, 20, 40)
    ]
    structure = load("zork,blip,quux_ms,frob\n" + "".join(rows)).structure
    assert (structure.factors, structure.scales) == (("zork", "blip"), {"blip": Scaling.SIZE})


def test_headings_in_another_language(load):
    structure = load("Hilos,Ejecución,Tiempo (segundos)\n1,1,8.1\n1,2,8.3\n2,1,4.2\n2,2,4.4\n").structure
    assert (structure.scales, structure.factors) == ({"Hilos": Scaling.WORKERS}, ("Hilos",))
    assert structure.measure("Tiempo (segundos)").unit == "s"


def test_levels_with_units_are_amounts_in_order(load):
    structure = load("size,time\n1 MiB,260.5\n16 KiB,4.2\n4 KiB,1.1\n").structure
    assert structure.levels == {"size": ("4 KiB", "16 KiB", "1 MiB")}
    assert structure.amounts == {"size": {"4 KiB": 4, "16 KiB": 16, "1 MiB": 1024}}


def test_a_column_computed_from_the_response_is_marked(load):
    times = [(1, 8.13), (2, 4.41), (4, 2.62), (8, 1.93)]
    rows = [f"{threads},{time},{8.13 / time:.3f},{900 + threads**3}\n" for threads, time in times]
    structure = load("threads,time,gain,spins\n" + "".join(rows)).structure
    assert ("time" in structure.measure("gain").parts, structure.measure("spins").parts) == (True, ())


@pytest.mark.parametrize(("values", "higher"), [((8.13, 4.41, 2.62), False), ((2.62, 4.41, 8.13), True)])
def test_an_unnamed_result_is_better_in_the_direction_that_threads_take_it(load, values, higher):
    rows = [f"{2**i},{value},{value * 1.13:.2f}\n" for i, value in enumerate(values)]
    assert load("threads,mine,theirs\n" + "".join(rows)).structure.measure("value").higher_is_better is higher


def test_metrics_down_the_side(load):
    data = load("Metric,Before,After,Change\nTime (s),9.5,4.5,-53%\nMemory (MB),100,120,20%\n")
    assert (list(data.frame.variant), list(data.frame["Time (s)"])) == (["Before", "After"], [9.5, 4.5])


def test_a_mean_among_the_repeats_is_no_run(load):
    data = load("impl,run,time\na,1,1.5\na,2,1.7\na,mean,1.6\nb,1,2.5\nb,2,2.7\nb,mean,2.6\n")
    assert (data.structure.factors, list(data.frame.time)) == (("impl",), [1.5, 1.7, 2.5, 2.7])


def test_a_name_that_repeats_the_threads_is_crossed_with_them(load):
    structure = load("name,threads,time\nomp_1,1,9.1\nomp_2,2,5.1\ntbb_1,1,9.4\ntbb_2,2,4.9\n").structure
    assert structure.levels == {"name": ("omp", "tbb"), "threads": ("1", "2")}


def test_a_hash_table_is_a_variant_and_no_checksum(load):
    assert load("n,tree_us,hash_us\n10,1.5,0.7\n20,2.5,0.8\n").structure.levels["variant"] == ("hash", "tree")


def test_a_load_test_is_judged_by_its_throughput(load):
    text = "clients,duration_s,req_per_s,p99_ms\n1,0.5,200.5,6.1\n10,2.1,480.5,31.2\n"
    assert load(text).structure.responses == ("req_per_s",)


@pytest.mark.parametrize("text", ["1,1.0\n2,1.91\n3,2.72\n4,3.43\n", "n,mpi1,mpi2,mpi4\n10,1,1.7,2.9\n20,1,1.8,3.4\n"])
def test_unnamed_results_that_rise_from_one_are_speedups(load, text):
    structure = load(text).structure
    assert structure.responses == ("speedup",)
    assert Scaling.WORKERS in structure.scales.values()


def test_results_that_outgrow_the_first_column_are_no_speedups(load):
    assert load("1,1.0\n2,4.1\n3,9.2\n4,16.3\n").structure.responses == ("column 2",)


def test_medians_side_by_side_are_variants(load):
    structure = load("run,oldMedian,plainMedian\n1,0.39,0.73\n2,0.33,0.64\n3,0.34,0.63\n").structure
    assert len(structure.levels["variant"]) == 2


LEAGUE = (
    "## {}\n\n| Rank | Library | Time |\n|---|---|---|\n| 1st | [{}](a.md) | 1,5 s |\n| 2nd | [{}](b.md) | {} |\n\n"
)


def test_league_tables_compare_their_names_under_each_title(load):
    structure = load(
        LEAGUE.format("Maps", "ash", "oak", "2,5 s") + LEAGUE.format("Photos", "oak", "ash", "4 s")
    ).structure
    assert {name: set(own) for name, own in structure.levels.items()} == {
        "section": {"Maps", "Photos"},
        "Library": {"ash", "oak"},
    }
    assert structure.scales == {"section": Scaling.WORKLOAD}


def test_a_row_between_bars_is_not_dropped_for_an_odd_cell(load):
    with pytest.raises(InputError, match="'4 or so' is not a number"):
        load(LEAGUE.format("Maps", "ash", "oak", "2,5 s") + LEAGUE.format("Photos", "oak", "ash", "4 or so"))


def test_numbers_for_headings_are_sizes_if_the_time_grows(load):
    assert load("sort,100,200,400\nheap,1.1,2.3,4.9\nshell,1.4,3.5,8.8\n").structure.scales == {
        "parameter": Scaling.SIZE
    }


def test_rows_beneath_rival_columns_are_workloads(load):
    structure = load("algorithm,cpu_ms,gpu_ms,speedup\nblur,12.5,2.5,5.0\nsharpen,8.2,4.1,2.0\n").structure
    assert structure.scales == {"algorithm": Scaling.WORKLOAD}


def test_a_row_that_compares_the_others_is_no_run(load):
    data = load("server,req/s,p99\nold,1.5k,45 ms\nnew,~2k,36 ms\nImprovement,+33%,-20%\n")
    assert data.frame["req/s"].tolist() == [1500, 2000]
    assert any("Improvement" in note for note in data.notes)


def test_words_in_a_column_of_comparisons_do_not_stop_the_analysis(load):
    data = load("tool,time_s,vs ash\nash,2.5,baseline\noak,3.5,+40%\nelm,5.1,+104%\n")
    assert data.structure.metrics == ()
    assert any("vs ash" in note for note in data.notes)


def test_a_whole_number_shows_that_commas_group_thousands(load):
    data = load("| batch | msg/s |\n|---|---|\n| 1 | 412 |\n| 8 | 2,950 |\n| 64 | ~17,300 |\n")
    assert data.frame["msg/s"].tolist() == [412, 2950, 17300]


def test_a_name_that_starts_like_a_phase_is_a_variant(load):
    structure = load("query,postgres_ms,presto_ms\nscan,12.5,40.1\njoin,80.2,61.7\n").structure
    assert set(structure.levels["variant"]) == {"postgres", "presto"}


def test_spaces_group_thousands_where_a_group_starts_with_zero(load):
    assert load("sort,comparisons\nheap,19 363\nbubble,1 999 000\n").frame["comparisons"].tolist() == [19363, 1999000]


def test_a_drawn_table_without_plain_numbers_is_refused_for_that(load):
    with pytest.raises(InputError, match="one number in each cell"):
        load("| query | p50 / p95 |\n|---|---|\n| scan | 0.2 / 0.4 |\n| join | 1.2 / 1.9 |\n")


@pytest.mark.parametrize("title", ["", "Counters\n\n"])
def test_a_table_of_very_long_lines_keeps_its_headings(load, title):
    rows = [",".join(["opt", *(f"y{i}" for i in range(400))])]
    rows += [",".join(["ab"[row % 2], *(str((row + i + 1) ** 0.37) for i in range(400))]) for row in range(72)]
    assert len(load(title + "\n".join(rows), factors=["opt"], response=["y399"], metrics=[]).frame) == 72


def test_queued_times_of_doe_s_own_table_are_known_without_its_meta_file(load):
    rows = "".join(f"{'ab'[i % 2]},full,{2 + i / 7},{i / 90},{i / 80}\n" for i in range(6))
    measures = load("opt,run_design,wall_s,queued_s,solve.queued_s\n" + rows).structure.measures
    found = [(measures[name].kind, measures[name].region) for name in ("queued_s", "solve.queued_s")]
    assert found == [(Kind.QUEUED, ""), (Kind.QUEUED, "solve")]
