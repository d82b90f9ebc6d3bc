"""Telling the best settings apart in spite of noise: which to measure again, and which has won."""

import math

from scipy.special import stdtrit

from doe.tune.domain import Point
from doe.tune.history import History

CONTENDERS = 5
MOST_RUNS_EACH = 5
"""A full race then takes 20 second runs: the last fifth of the default budget."""
CONFIDENCE = 0.95
FEWEST_REPEATS = 3
"""To put a size on the noise. With fewer, t is so large that settings which plainly differ would count as alike."""


def next_repeat(history: History) -> Point | None:
    """The least measured of the settings that may be the best, or None once the leader stands clear."""
    if not (still_in := next_heat(history)):
        return None
    leader, *rivals = still_in
    if len(history.values[leader]) == 1:
        return leader
    return min([*rivals, leader], key=lambda point: len(history.values[point]))


def next_heat(history: History) -> list[Point]:
    """The leader, then the settings that may yet beat it. Empty once it stands clear, or all have had their runs.

    A race (Maron and Moore, 1994): a rival drops out when a one-sided t test on the pooled spread puts it behind.
    """
    contenders = history.ranking()[:CONTENDERS]
    if len(contenders) < 2:
        return []
    runs = {point: len(history.values[point]) for point in contenders}
    leader, *rivals = contenders
    if history.pooled_spread()[1]:
        margin = margin_of_noise(history)
        errors = {point: math.sqrt(1 / runs[point] + 1 / runs[leader]) for point in rivals}
        rivals = [point for point in rivals if history.cost(point) - history.cost(leader) < margin * errors[point]]
    is_open = runs[leader] == 1 or (rivals and min(runs[point] for point in (leader, *rivals)) < MOST_RUNS_EACH)
    return [leader, *rivals] if is_open else []


def margin_of_noise(history: History) -> float:
    """How far noise may raise one run's cost, by a one-sided t test. 0 until some run has been repeated."""
    spread, freedom = history.pooled_spread()
    return float(stdtrit(freedom, CONFIDENCE) * spread) if freedom else 0


def winner(history: History) -> Point | None:
    """The lowest mean plus standard error, so that one lucky run does not beat a setting that proved itself."""
    spread, _ = history.pooled_spread()
    return min(
        history.ranking(),
        key=lambda point: history.cost(point) + spread / math.sqrt(len(history.values[point])),
        default=None,
    )
