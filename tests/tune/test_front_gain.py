from itertools import product

import numpy as np
import pandas as pd
import pytest

import doe
from doe.tune.model.front_gain import gains


def test_a_gain_is_the_rise_in_every_cost_that_the_front_would_just_beat():
    front = np.array([[0.0, 4], [4, 0]])
    costs = np.array([[1.0, 1], [-1, 9], [0, 4], [6, 5]])
    assert gains(front, costs).tolist() == [3, 1, 0, -2]


def server():
    """Each window is a part of the front, far from the next. Too few workers make both responses 30 times worse."""
    levels = {"window": [1, 10, 100, 1000], "workers": [1, 2, 4, 6, 8, 12], "buffer": range(1, 7), "idle": range(5)}
    table = pd.DataFrame(product(*levels.values()), columns=list(levels))
    throughput = table.window**0.3 / (1 + (table.buffer - 4).abs() / 10) / np.where(table.workers < 4, 30, 1)
    return table.assign(throughput=throughput, latency=table.window / throughput), list(levels)


@pytest.mark.parametrize("seed", range(4))
def test_cliffs_hide_no_part_of_the_front(seed):
    table, factors = server()
    responses = {"response": ["throughput", "latency"], "maximize": ["throughput"]}
    found = doe.tune_replay(table, factors=factors, **responses, budget=35, seed=seed)
    parts = {(each.setting["window"], each.setting["buffer"]) for each in found.front}
    assert parts == {(window, "4") for window in ("1", "10", "100", "1000")}


def test_a_third_response_that_never_varies_leaves_the_front_to_the_others():
    table, factors = server()
    table = table.assign(time=1 / table.throughput, errors=0)
    found = doe.tune_replay(table, factors=factors, response=["time", "latency", "errors"], budget=35, seed=0)
    assert {each.setting["window"] for each in found.front} == {"1", "10", "100", "1000"}
