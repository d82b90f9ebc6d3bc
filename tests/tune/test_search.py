import math
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import doe
from doe.measure import Measure
from doe.tune import domain as domains
from doe.tune import search as searching
from doe.tune.aims import Aims
from doe.tune.conclusion import conclude
from doe.tune.domain import PlanDomain
from doe.tune.history import History
from doe.tune.ledger import Ledger
from doe.tune.model.encoding import Encoding
from doe.tune.model.modelled import MOST_MODELLED
from doe.tune.model.surrogate import Surrogate
from doe.tune.race import winner
from doe.tune.run import Phase, Run
from doe.tune.search import STRATEGIES, Budget, search


def domain_of(factors, **keys):
    return PlanDomain(doe.make_plan(command="true", factors=factors, **keys).space)


def searched(domain, response, runs, strategy="model", seed=0, noisy=False, history=None):
    history = History() if history is None else history
    for point in search(domain, history, strategy, Budget(runs), seed, noisy=noisy):
        history.add(point, response(point))
    return history


def bowl(point):
    return 1 + sum((at - (3 * index + 2) % 10) ** 2 for index, at in enumerate(point))


DEPENDENT = {"format": ["csr", "bcsr"], "tile": {"levels": [2, 4, 8], "only_if": "format == 'bcsr'"}, "n": range(1, 6)}


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("most_listed", [1000, 3])
def test_every_strategy_ends_having_run_each_allowed_setting_once(strategy, most_listed, monkeypatch):
    monkeypatch.setattr(domains, "MOST_LISTED", most_listed)
    domain = domain_of(DEPENDENT, constraints="tile * n <= 16")
    history = searched(domain, bowl, 100, strategy)
    assert sorted(history.values) == sorted(domain.points())
    assert history.runs == 5 + 5 + 4 + 2


@settings(max_examples=25)
@given(
    st.lists(st.integers(1, 5), min_size=1, max_size=4),
    st.sampled_from(list(STRATEGIES)),
    st.integers(1, 25),
    st.lists(st.sampled_from([math.nan, -1.0, 0.0, 1.0, 2.5, 1e30]), min_size=1, max_size=5),
)
def test_any_responses_keep_to_the_budget_and_never_let_a_failure_win(sizes, strategy, runs, values):
    domain = domain_of({f"f{index}": range(size) for index, size in enumerate(sizes)})
    history = searched(domain, lambda point: values[hash(point) % len(values)], runs, strategy, noisy=True)
    assert min(runs, domain.size) <= history.runs <= runs
    worked = [values[0] for values in history.values.values() if not math.isnan(values[0])]
    best = winner(history)
    assert (best and history.mean(best)) == min(worked, default=None)


def test_the_model_finds_the_bottom_of_a_bowl_that_chance_misses():
    domain = domain_of({name: range(10) for name in "abcd"})
    assert [bowl(winner(searched(domain, bowl, 45, seed=seed))) for seed in range(3)] == [1, 1, 1]
    assert bowl(winner(searched(domain, bowl, 45, "random"))) > 1


@pytest.mark.parametrize(("strategy", "runs"), [("individual", 65), ("gde3", 200)])
def test_the_classic_searches_close_in(strategy, runs):
    domain = domain_of({name: range(10) for name in "abcd"})
    assert np.median([bowl(winner(searched(domain, bowl, runs, strategy, seed))) for seed in range(5)]) <= 2


def test_a_million_million_constrained_settings_are_searched_without_listing_them():
    domain = domain_of({f"f{index}": range(10) for index in range(12)}, constraints="f0 + f1 == 7")
    history = searched(domain, bowl, 70)
    assert all(point[0] + point[1] == 7 for point in history.values)
    assert bowl(winner(history)) < bowl(winner(searched(domain, bowl, 700, "random"))) / 2


def test_a_factor_of_very_many_levels_is_narrowed_down():
    domain = domain_of({"size": {"from": 1, "to": 30_000}, "name": [f"n{index}" for index in range(100)]})
    assert abs(winner(searched(domain, lambda point: 1 + abs(point[0] - 12_345), 40))[0] - 12_345) < 300


def test_idle_factors_do_not_hold_the_search_at_one_level():
    domain = domain_of({"a": range(16), "b": range(16), "idle": list("uvwxyz"), "also": list("uvwxyz")})
    assert [winner(searched(domain, lambda point: bowl(point[:2]), 40, seed=seed))[:2] for seed in range(3)] == [
        (2, 5)
    ] * 3


def test_the_opening_favours_powers_of_two_only_where_a_factor_offers_several():
    domain = domain_of({"block": range(16, 257, 16), "size": [1, 10, 100, 1000], "idle": range(50)})
    opened = [domain.setting(point) for seed in range(10) for point in searched(domain, bowl, 8, seed=seed).values]
    assert 0.6 < np.mean([int(setting["block"]).bit_count() == 1 for setting in opened]) < 0.95  # 5 levels of 16.
    assert np.mean([setting["size"] == "1" for setting in opened]) == pytest.approx(0.25, abs=0.1)


def test_an_optimum_between_the_powers_of_two_is_still_found():
    domain = domain_of({"a": range(1, 17), "b": range(1, 17), "c": range(1, 7)})

    def response(point):
        return 1 + np.abs(np.subtract(point, (10, 12, 4))).sum()

    assert [winner(searched(domain, response, 40, seed=seed)) for seed in range(3)] == [(10, 12, 4)] * 3


def test_a_main_effect_carries_over_to_settings_unlike_any_seen():
    domain = domain_of({f"f{index}": ["off", "on"] for index in range(12)})
    encoding, points = Encoding(domain), np.random.default_rng(0).permutation(domain.listed)
    truth = (points - 0.5) @ np.linspace(-1, 1, 12)
    model = Surrogate(encoding)
    model.fit(encoding.coordinates(points[:20]), truth[:20], 30)
    assert np.corrcoef(model.predict(encoding.coordinates(points))[0], truth)[0, 1] > 0.97


def test_failures_steer_the_search_away():
    domain = domain_of({name: range(10) for name in "abc"})
    history = searched(domain, lambda point: math.nan if point[0] > 3 else bowl(point), 50)
    assert np.isinf(history.costs()[10:]).mean() < 0.25  # Of all settings, 60% fail.


def test_a_long_history_is_still_searched():
    domain = domain_of({name: range(10) for name in "abcde"})
    history = searched(domain, bowl, 2 * MOST_MODELLED, "random")
    assert bowl(winner(searched(domain, bowl, 2 * MOST_MODELLED + 8, history=history))) == 1


def test_measuring_again_picks_the_true_best_more_often():
    domain = domain_of({"a": range(8)})

    def wins(noisy, seed):
        noise = np.random.default_rng(seed)
        history = searched(
            domain, lambda point: (1 + 0.05 * point[0]) * noise.lognormal(0, 0.05), 30, "random", seed, noisy
        )
        return winner(history) == (0,)

    assert sum(wins(True, seed) for seed in range(100)) > sum(wins(False, seed) for seed in range(100)) + 15


def test_exact_responses_are_repeated_only_to_learn_that_they_are_exact():
    history = searched(domain_of({"a": range(10), "b": range(10)}), bowl, 30, noisy=True)
    assert len(history) == 29


def test_a_time_budget_ends_the_search_after_second_runs(monkeypatch):
    history, noise = History(), np.random.default_rng(0)
    monkeypatch.setattr(searching, "time", SimpleNamespace(monotonic=lambda: history.runs))
    for point in search(domain_of({"a": range(99)}), history, "random", Budget(1000, 20, 0), 0, noisy=True):
        history.add(point, noise.lognormal())
    assert history.runs == 20 > len(history)


def test_the_surrogates_gradient_is_that_of_its_likelihood():
    domain = domain_of({"a": [1, 2, 3, 4, 6], "b": ["x", "y", "z"]})
    encoding, targets = Encoding(domain), np.random.default_rng(0).normal(size=15)
    model = Surrogate(encoding)
    model.fit(encoding.coordinates(domain.listed), targets, 0)
    gradient, start = model._gradient(model._condition(targets)), model._logs

    def likelihood(logs):
        model._logs = logs
        model._condition(targets)
        return (np.linalg.slogdet(model._precision)[1] - 15 * np.log(model._scale)) / 2

    slopes = [(likelihood(start + step) - likelihood(start - step)) / 2e-5 for step in 1e-5 * np.eye(len(start))]
    assert gradient == pytest.approx(slopes, abs=1e-4)


def importance_of(response, seed=0):
    ledger = Ledger(domain_of({name: range(3) for name in "abc"}), Aims("y", Measure()))
    noise = np.random.default_rng(seed)
    for point in product(range(3), repeat=3):
        ledger.add(Run(Phase.SEARCH, point, math.exp(response(*point) + noise.normal(0, 0.01))))
    return conclude(ledger).importance


def test_shares_follow_the_planted_effects():
    assert importance_of(lambda a, b, c: 0.2 * a + 0.4 * c) == pytest.approx({"c": 0.8, "a": 0.2, "b": 0}, abs=0.05)


def test_noise_alone_seldom_names_a_factor():
    assert sum(bool(importance_of(lambda *_: 0, seed)) for seed in range(40)) <= 2
