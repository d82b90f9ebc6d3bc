import pandas as pd
import pytest

import doe

LINEAR = [(n, 2 * n * by, "ok") for n in (1, 2, 4, 8, 16, 32) for by in (0.99, 1.01)]


def predicted(rows, sizes, **options):
    runs = pd.DataFrame(rows, columns=["n", "wall_s", "run_status"])
    return doe.predict(runs, pd.DataFrame({"n": sizes}), **options).table.set_index("n")


def test_a_timeout_bounds_its_size_and_larger_ones_and_leaves_the_smaller_alone():
    found = predicted([*LINEAR, *[(64, 3600, "timeout")] * 2], [12, 48, 64, 128], time_limit=True)
    assert found.predicted[12] == pytest.approx(24, rel=0.02)
    assert found.high[48] > 1000
    assert 3600 < found.low[64] < found.low[128]
    assert pd.to_timedelta(found.time_limit[64]) > pd.Timedelta(hours=1)
    assert found.outside.tolist() == ["", *["2 runs timed out at n = 64"] * 3]


def test_a_timeout_that_was_to_be_expected_changes_little():
    found = predicted([*LINEAR, (64, 70, "timeout")], [48, 64])
    assert found.predicted.tolist() == pytest.approx([96, 128], rel=0.02)
    assert found.high[64] < 200


def test_on_few_threads_the_harder_side_is_the_smaller():
    rows = [(n, 400 / n, "ok") for n in (4, 8, 16, 32)] + [(2, 900, "timeout")]
    found = predicted(rows, [1, 64])
    assert found.low[1] > 900
    assert found.predicted[64] == pytest.approx(6.25, rel=0.1)


def test_one_run_that_hung_is_named_and_moves_nothing():
    found = predicted([*LINEAR, (8, 3600, "timeout")], [8, 64])
    assert found.predicted.tolist() == pytest.approx([16, 128], rel=0.03)
    assert found.outside.tolist() == ["1 run timed out at n = 8", ""]


def test_the_run_that_escaped_a_timeout_does_not_make_its_setting_look_fast():
    found = predicted([*LINEAR, (64, 5, "ok"), (64, 100, "timeout")], [64])
    assert found.predicted[64] == pytest.approx(128, rel=0.03)


def test_a_timeout_bounds_no_other_response():
    runs = pd.DataFrame([*LINEAR, (64, 3600, "timeout")], columns=["n", "peak_rss_mib", "run_status"])
    found = doe.predict(runs, pd.DataFrame({"n": [64]}), response="peak_rss_mib").table
    assert found.predicted[0] == pytest.approx(128, rel=0.03)


def test_a_level_that_timed_out_is_not_chosen_for_larger_inputs():
    rows = [(solver, n, n * cost, "ok") for solver, cost in (("a", 1), ("b", 3)) for n in (1, 2, 4, 8)]
    runs = pd.DataFrame([*rows, ("a", 16, 600, "timeout")], columns=["solver", "n", "wall_s", "run_status"])
    assert doe.predict(runs, pd.DataFrame({"n": [6, 32]}), best="solver").table.solver.tolist() == ["a", "b"]


@pytest.mark.parametrize(("response", "hours"), [("runtime_min", 8), ("time_s", 8 / 60), ("time_hours", 480)])
def test_a_time_limit_follows_the_unit(response, hours):
    runs = pd.DataFrame({"n": [10, 20, 40, 80], response: [30, 60, 120, 240]})
    limit = doe.predict(runs, pd.DataFrame({"n": [160]}), time_limit=True).table.time_limit[0]
    assert hours < pd.to_timedelta(limit) / pd.Timedelta(hours=1) < 2 * hours


def test_a_time_limit_says_when_it_has_to_assume_seconds():
    def notes(response):
        runs = pd.DataFrame({"n": [1, 2, 4], response: [100, 200, 400]})
        return " ".join(doe.predict(runs, pd.DataFrame({"n": [8]}), time_limit=True).notes)

    assert "in seconds" in notes("time")
    assert "in seconds" not in notes("time_ms")
