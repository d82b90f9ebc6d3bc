import itertools

import numpy as np
import pandas as pd
import pytest

import doe


def forecast(runs, values, query, factors, response="time"):
    """Columns other than `factors` are features."""
    features = [name for name in runs.columns if name not in factors]
    table = runs.assign(**{response: np.asarray(values, float)})
    return doe.predict(table, query, response=response, factors=factors, features=features)


def grid(**levels):
    frame = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    return frame.astype({name: float for name in levels if not isinstance(levels[name][0], str)})


def error(predicted, truth):
    return np.mean(abs(np.asarray(predicted) / np.asarray(truth) - 1))


@pytest.mark.parametrize(
    ("law", "formula"),
    [
        (lambda n: 2 * n**1.7, "2 * n^1.7"),
        (lambda n: 5 + 100 / n, "5 + 100 / n"),
        (lambda n: 40 + 0.5 * n**2, "40 + 0.5 * n^2"),
    ],
)
def test_an_exact_law_is_found_and_followed(law, formula):
    runs, query = grid(n=[2, 4, 8, 16, 32, 64, 128]), grid(n=[24, 256])
    found = forecast(runs, law(runs.n.to_numpy()), query, ["n"])
    assert found.table.predicted.to_numpy() == pytest.approx(law(query.n), rel=0.03)
    assert found.fits[0].formula == formula


def test_communication_that_overtakes_the_work_is_foreseen():
    def law(frame):
        return (frame.n**2 / frame.p + 0.3 * frame.n * np.log2(frame.p)).to_numpy()

    runs, query = grid(p=[2, 4, 8, 16, 32], n=[20, 40, 60, 80]), grid(p=[128], n=[40, 120])
    found = forecast(runs, law(runs), query, ["p", "n"])
    assert error(found.table.predicted.to_numpy(), law(query)) < 0.1 < 0.25 < error(found.table.baseline, law(query))
    assert found.fits[0].error < found.fits[0].baseline_error


def test_intervals_cover_about_nine_runs_in_ten():
    random = np.random.default_rng(0)
    runs, query = grid(n=[1, 2, 4, 8, 16, 32] * 3), grid(n=[6, 64, 128])
    covered = []
    for _ in range(40):
        n = np.concatenate([runs.n, query.n])
        cache = 1 + random.uniform(0, 1) / (1 + (random.uniform(4, 100) / n) ** 2)
        values = (random.uniform(0, 5) + n ** random.uniform(0.8, 2)) * cache * random.lognormal(0, 0.05, len(n))
        found = forecast(runs, values[:18], query, ["n"])
        covered += list((found.table.low.to_numpy() <= values[18:]) & (values[18:] <= found.table.high.to_numpy()))
    assert 0.82 <= np.mean(covered) <= 0.98


def test_units_and_row_order_change_nothing():
    runs, query = grid(kind=["a", "b"], n=[2, 4, 8, 16]), grid(kind=["b", "a"], n=[32])
    values = (runs.n * np.where(runs.kind == "a", 1, runs.n) + 3).to_numpy()
    found = forecast(runs, values, query, ["kind", "n"])
    again = forecast(runs[::-1], values[::-1] * 1000, query, ["kind", "n"])
    assert again.table.high.to_numpy() == pytest.approx(1000 * found.table.high.to_numpy())
    assert found.table.predicted.to_numpy() == pytest.approx([1027, 35], rel=0.05)


@pytest.mark.parametrize("share_known", [1, 0.7])
def test_an_application_on_new_machines_is_predicted_from_those_like_it(share_known):
    random = np.random.default_rng(0)
    table = grid(machine=[f"m{i}" for i in range(40)], application=list("abcdef"))
    core, memory = random.lognormal(0, 0.4, (2, 40, 1))
    memory_share = np.array([0.9, 0.1, 0.5, 0.8, 0.2, 1])
    values = ((core * (1 - memory_share) + memory * memory_share) * random.uniform(1, 9, 6)).ravel()
    asked = ((table.application == "a") & (table.index >= 6 * 12)).to_numpy()
    known = ~asked & (random.random(len(table)) < share_known)
    found = forecast(table[known], values[known], table[asked], ["machine", "application"])
    assert error(found.table.predicted.to_numpy(), values[asked]) < 0.6 * error(found.table.baseline, values[asked])
    assert np.mean((found.table.low.to_numpy() < values[asked]) & (values[asked] < found.table.high.to_numpy())) > 0.75


def test_new_inputs_are_predicted_from_features_and_tested_whole():
    random = np.random.default_rng(0)
    table = grid(input=[f"i{i}" for i in range(50)], method=["scan", "sort"])
    table["size"] = np.repeat(random.lognormal(8, 1, 50), 2)
    values = (table["size"] * np.where(table.method == "scan", 1 + 2 * (table["size"] > 3000), 2)).to_numpy()
    found = forecast(table[:80], values[:80], table[80:], ["input", "method"])
    assert error(found.table.predicted.to_numpy(), values[80:]) < 0.5 * error(found.table.baseline, values[80:])
    assert found.fits[0].held_out == 80


def test_noise_over_a_narrow_range_gives_a_wide_interval_and_no_overflow():
    found = forecast(grid(n=[1000, 1001, 1002]), np.array([1, 30, 400.0]), grid(n=[2000]), ["n"])
    assert found.table.low.to_numpy() * 100 < found.table.high.to_numpy() < 1e30


def test_a_query_far_outside_is_marked():
    runs = grid(n=[10, 20, 40])
    assert forecast(runs, runs.n.to_numpy(), grid(n=[80, 4000]), ["n"]).table.outside.tolist() == [
        "",
        "n = 4000 (measured: 10 to 40)",
    ]


def test_a_level_of_which_nothing_is_known_is_refused():
    runs = grid(kind=["a", "b"], n=[1, 2, 4])
    with pytest.raises(doe.InputError, match="'c' has no finished run"):
        forecast(runs, runs.n.to_numpy(), grid(kind=["c"], n=[8]), ["kind", "n"])


@pytest.mark.parametrize("at_zero", [0.01, 0])
def test_a_size_of_zero_is_an_ordinary_point(at_zero):
    runs = grid(n=[0, 100, 200, 400, 800])
    found = forecast(runs, at_zero + runs.n / 100, grid(n=[50, 1600]), ["n"]).table
    assert found.predicted.tolist() == pytest.approx([0.5, 16], rel=0.05)
    assert found.high[1] < 2 * found.low[1]


def test_the_fixed_part_is_predicted_at_a_size_of_zero():
    runs = grid(n=[100, 200, 400, 800])
    assert forecast(runs, 2 + runs.n / 100, grid(n=[0]), ["n"]).table.predicted[0] == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("power", [1, 2])
def test_memory_with_a_fixed_part_is_found_from_three_sizes(power):
    runs = grid(n=[10, 20, 40])
    found = forecast(runs, 500 + 100 * (runs.n / 40) ** power, grid(n=[640]), ["n"], "peak_rss_mib")
    assert found.table.predicted[0] == pytest.approx(500 + 100 * 16**power, rel=0.1)


def test_a_rate_levels_off_as_its_reciprocal_does():
    runs = grid(threads=[1, 2, 4, 8, 16])
    found = forecast(runs, 1 / (0.1 + 0.9 / runs.threads), grid(threads=[128]), ["threads"], "throughput")
    assert found.table.predicted[0] == pytest.approx(1 / (0.1 + 0.9 / 128), rel=0.05)
    assert found.fits[0].formula == "1 / (0.1 + 0.9 / threads)"


def test_noise_that_grows_with_size_is_wide_only_there():
    random, runs = np.random.default_rng(0), grid(n=[1, 2, 4, 8, 16, 32] * 12)
    found = forecast(runs, runs.n * random.lognormal(0, 0.008 * runs.n), grid(n=[1, 32]), ["n"]).table
    spread = np.log(found.high / found.low) / (2 * 1.645)
    assert spread[0] < 0.04
    assert 0.17 < spread[1] < 0.35


def test_a_curve_takes_a_hint_of_its_growth_from_the_others_whatever_is_asked():
    """Kernel a has only begun to rise above its fixed cost."""
    runs, query = grid(kernel=list("abcdefghijkl"), n=[1, 2, 4, 8, 16, 32]), grid(kernel=["a", "b"], n=[256])

    def predicted(exponent, rows):
        values = np.where(runs.kernel == "a", np.tile([100, 103, 98, 104, 110, 130], 12), 1 + runs.n**exponent)
        return forecast(runs, values, query[:rows], ["kernel", "n"]).table.predicted[0]

    assert predicted(2, rows=1) > 1.5 * predicted(1, rows=1)
    assert predicted(2, rows=1) == pytest.approx(predicted(2, rows=2))


def test_very_many_sizes_give_what_a_few_would():
    runs = grid(n=range(1, 1000))
    found = forecast(runs, 50 + runs.n, grid(n=range(500, 6000)), ["n"]).table
    assert found.predicted.to_numpy() == pytest.approx(50 + found.n.to_numpy(), rel=0.02)


def test_a_jump_at_the_last_size_is_not_taken_for_steep_growth():
    runs = grid(n=[8, 16, 32, 64, 128, 256])
    found = forecast(runs, [1, 1.04, 1.1, 1.13, 1.15, 5], grid(n=[1024]), ["n"])
    assert found.table.predicted[0] < 20


def test_a_size_that_is_slow_in_every_repeat_is_predicted_so():
    runs = grid(n=[100, 200, 256, 300, 400, 500], by=[0.99, 1, 1.01])
    found = forecast(runs[["n"]], runs.n * runs.by * np.where(runs.n == 256, 2, 1), grid(n=[256]), ["n"]).table
    assert 480 < found.low[0] < 512 < found.high[0] < 550


def test_no_workers_may_mean_that_the_program_works_alone():
    runs = grid(workers=[0, 1, 2, 4, 8])
    found = forecast(runs, 2 + 100 / runs.workers.clip(1), grid(workers=[0, 32]), ["workers"])
    assert found.table.predicted.tolist() == pytest.approx([102, 2 + 100 / 32], rel=0.1)
    assert found.fits[0].formula == "2 + 100 / max(workers, 1)"


def test_a_question_about_size_zero_leaves_the_baseline_of_the_others_alone():
    runs = grid(n=[0, 100, 200, 400])
    found = forecast(runs, (runs.n**2).clip(1), grid(n=[0, 800]), ["n"])
    assert found.table.baseline[1] == pytest.approx(800**2)


def test_a_cache_that_filled_at_the_last_size_is_not_taken_for_cubic_growth():
    runs = grid(n=[1, 4, 16, 64, 256])
    found = forecast(runs, runs.n * [1.01, 1, 1.02, 1.04, 1.5], grid(n=[4096]), ["n"]).table
    assert found.low[0] < 1.5 * 4096
    assert found.predicted[0] < 6 * 1.5 * 4096
