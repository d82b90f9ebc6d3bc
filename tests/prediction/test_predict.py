import pandas as pd
import pytest

import doe

RUNS = "solver,n,time\n" + "".join(f"direct,{n},{n**2 / 100}\nIterative,{n},{2 * n}\n" for n in (10, 20, 40, 80, 160))


@pytest.fixture(autouse=True)
def runs(write):
    write("runs.csv", RUNS)


def test_the_query_comes_back_as_typed_and_in_order_with_no_options(cli, write):
    write("query.csv", "N;Solver;label\n3.2e2;iterative;010\n320;direct;x\n")
    shown = cli("predict", "runs.csv", "--at", "query.csv", "-o", "out.csv", "--time-limit").stdout
    out = pd.read_csv("out.csv", dtype=str)
    assert out.iloc[:, :3].to_numpy().tolist() == [["3.2e2", "iterative", "010"], ["320", "direct", "x"]]
    assert out.predicted.astype(float).tolist() == pytest.approx([640, 1024], rel=0.01)
    assert (pd.to_timedelta(out.time_limit).dt.total_seconds() > out.high.astype(float)).all()
    assert "0.01 * n^2" in shown


def test_the_best_setting_is_chosen_for_each_input():
    sizes = pd.DataFrame({"n": [100, 400]})
    assert doe.predict("runs.csv", sizes, best=["solver"]).table.solver.tolist() == ["direct", "Iterative"]
    assert doe.predict("runs.csv", sizes, best=["solver"], maximize=["time"]).table.solver[0] == "Iterative"


def test_only_an_earlier_prediction_is_overwritten(folder):
    query = pd.DataFrame({"solver": ["direct"], "n": [50]})
    for size in (50, 60):
        doe.predict("runs.csv", query.assign(n=size), output="out.csv")
    assert pd.read_csv("out.csv").n.tolist() == [60]
    with pytest.raises(doe.InputError, match="holds something else"):
        doe.predict("runs.csv", query, output="runs.csv")
    assert (folder / "runs.csv").read_text() == RUNS


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("solver,n\ndirect,5o0", {}, "line 2, column 'n'"),
        ("solver,n\ndirect,", {}, "is empty"),
        ("solver,size\ndirect,5", {"factors": ["solver", "n"]}, "no column 'n'"),
        ("solver,n\nmultigrid,5", {"by": ["solver"]}, "solver = multigrid"),
        ("solver,n,low\ndirect,5,1", {}, "would overwrite"),
    ],
)
def test_a_bad_query_is_named(write, query, options, message):
    with pytest.raises(doe.InputError, match=message):
        doe.predict("runs.csv", write("query.csv", query + "\n"), **options)


@pytest.mark.parametrize("options", [{}, {"factors": ["solver"], "features": ["n"]}])
def test_a_prediction_has_a_report(folder, options):
    doe.predict("runs.csv", pd.DataFrame({"solver": ["direct"], "n": [320]}), output="out.csv", **options)
    doe.write_report("out.csv", "report.html")
    assert (folder / "report.html").read_text().count("<img") == 2


def test_names_may_be_one_text_as_in_analyze():
    sizes = pd.DataFrame({"n": [100, 400]})
    found = doe.predict("runs.csv", sizes, factors="solver,n", best="solver", where="n>10")
    assert found.table.solver.tolist() == ["direct", "Iterative"]


def test_each_level_of_a_factor_that_the_query_leaves_open_is_predicted_and_ranked(cli, write):
    write("query.csv", "n\n1000\n")
    shown = cli("predict", "runs.csv", "--at", "query.csv", "--factors", "solver,n", "-o", "out.csv").stdout
    out = pd.read_csv("out.csv").set_index("solver")
    assert out.predicted.to_dict() == pytest.approx({"direct": 10000, "Iterative": 2000}, rel=0.02)
    assert 0 < shown.index("direct: ") < shown.index("Iterative: ")


def test_a_rate_is_best_when_highest_without_being_told():
    runs = pd.read_csv("runs.csv").rename(columns={"time": "throughput"})
    assert doe.predict(runs, pd.DataFrame({"n": [100]}), best="solver").table.solver[0] == "Iterative"


@pytest.mark.parametrize(("name", "levels"), [("solver", ["direct", "iterative"]), ("threads", ["1", "4"])])
def test_a_factor_that_the_query_does_not_name_is_never_pooled(write, name, levels):
    rows = [f"{level},{n},{cost * n}\n" for level, cost in zip(levels, (4.1, 1.1), strict=True) for n in (10, 20, 40)]
    found = doe.predict(write("two.csv", f"{name},n,time\n" + "".join(rows)), pd.DataFrame({"n": [100]})).table
    assert found[name].tolist() == levels
    assert found.predicted.tolist() == pytest.approx([410, 110], rel=0.05)


def test_numbered_repeats_and_a_name_for_each_size_do_not_split_a_curve(write):
    rows = [f"mesh{n},{n},{repeat},{n + repeat / 10}\n" for n in (10, 20, 40) for repeat in (1, 2, 3)]
    found = doe.predict(write("t.csv", "mesh,n,repeat,time\n" + "".join(rows)), pd.DataFrame({"n": [100]})).table
    assert found.predicted.tolist() == pytest.approx([100], rel=0.05)


def test_variants_side_by_side_are_each_predicted_unless_one_is_named(write):
    table, query = (
        write("wide.csv", "n,gpu,cpu\n1,2.5,3.1\n2,3.5,6.2\n4,5.5,12.4\n8,9.5,24.8\n"),
        pd.DataFrame({"n": [32]}),
    )
    assert doe.predict(table, query).table.predicted.tolist() == pytest.approx([33.5, 99], rel=0.05)
    assert doe.predict(table, query, response="gpu").table.predicted.tolist() == pytest.approx([33.5], rel=0.05)


def test_weak_scaling_is_followed(write):
    table = write("weak.csv", "threads,n,time\n1,100,3.0\n2,200,3.2\n4,400,3.4\n8,800,3.6\n")
    found = doe.predict(table, pd.DataFrame({"threads": [32], "n": [3200]})).table
    assert found.predicted[0] == pytest.approx(4, rel=0.1)


def test_typed_settings_are_asked_in_every_combination(cli):
    cli("predict", "runs.csv", "--at", "N=3.2e2, 640,solver=direct,iterative", "-o", "out.csv")
    assert pd.read_csv("out.csv").predicted.tolist() == pytest.approx([1024, 640, 4096, 1280], rel=0.02)


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ("n=5,n=6", "--at.*'n'"),
        ("n=", "is empty"),
        ("runs/n=5.csv", "does not exist"),
        ("n=320,solvr=direct", "'solvr'.*solver"),
        ("n=10,000", "'10,000' is two"),
        ("n=1,048,576", "without commas"),
    ],
)
def test_bad_typed_settings_are_named(at, message):
    with pytest.raises(doe.InputError, match=message):
        doe.predict("runs.csv", at)


def test_a_file_goes_before_settings_of_the_same_spelling(write):
    write("n=5", "n,solver\n320,direct\n")
    assert doe.predict("runs.csv", "n=5").table.predicted.tolist() == pytest.approx([1024], rel=0.02)


def test_a_number_with_two_values_gets_no_exponent():
    rows = [{"threads": threads, "n": n, "time_s": n**2 / threads**0.6} for threads in (10, 2) for n in (1, 2, 4, 8)]
    found = doe.predict(pd.DataFrame(rows), "n=16,threads=10,2")
    assert list(found.table.predicted) == pytest.approx([256 / 10**0.6, 256 / 2**0.6], rel=0.03)
    assert [fit.formula.partition(" * ")[2] for fit in found.fits] == ["n^2", "n^2"]
    assert [fit.formula for fit in doe.predict(pd.DataFrame(rows).query("n < 8"), "n=16,threads=2").fits] == [""]


def test_open_levels_come_in_the_plans_order():
    plan = doe.make_plan(
        command="echo {n} {kind}",
        factors={"kind": list("zyxwv"), "n": [1, 2, 4]},
        metrics={"work": {"pattern": r"\d"}},
        response="work",
        replicates=1,
        seed=1,
    )
    doe.run_plan(plan, "results.csv")
    assert list(doe.predict("results.csv", "n=8").table.kind) == list("zyxwv")


def test_a_number_that_the_query_leaves_open_is_predicted_at_its_measured_levels():
    runs = pd.DataFrame([(n, cores, n / cores) for n in (10, 20, 40, 80) for cores in (1, 2, 4)])
    found = doe.predict(runs.set_axis(["n", "cores", "time"], axis=1), "n=800", factors="n,cores").table
    assert found.cores.tolist() == ["1", "2", "4"]
    assert found.predicted.tolist() == pytest.approx([800, 400, 200], rel=0.02)
