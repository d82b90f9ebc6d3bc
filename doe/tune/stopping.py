"""When a trial is so much slower than the best that it need not finish: adaptive capping (Hutter et al., 2009)."""

import math

from doe.tune.domain import Point
from doe.tune.history import History
from doe.tune.race import CONTENDERS, FEWEST_REPEATS, margin_of_noise

SLOWER = 1.5
"""How many times as long as the best setting a trial may last. benchmarks/tuning_time.py measures the effect."""
GRACE_S = 0.02
"""On top of that, since a short run is easily delayed by as much."""
SECOND_CHANCE = 3.0
"""A setting that was stopped too early gets this many times as long as it had, so that it is soon settled."""
CLEARLY_SLOWER = 1.2
"""A lower bound below this many times the best does not rule a setting out, however quiet the machine."""


def time_limit(history: History, point: Point, delay: float) -> float | None:
    """For the setting's next run, on any of the hosts seen. None if it has finished one, or no setting may win yet.

    `delay` is how many times longer than its value a run may last, for waiting or for an unknown node.
    """
    has_finished = point in history and point not in history.stopped
    if has_finished or not history.in_logs or (best := _best_cost(history)) == math.inf:
        return None
    allowed = SLOWER * math.exp(best)
    if point in history.stopped:
        allowed = max(allowed, SECOND_CHANCE * math.exp(history.cost(point)))
    slowest_host = math.exp(max(history.host_offsets.values(), default=0))
    return allowed * slowest_host * delay + GRACE_S


def in_doubt(history: History) -> list[Point]:
    """The stopped settings that may yet be the best, likeliest first.

    Noise, other programs or a slow node may have delayed them, or what they were held against has been ruled out.
    """
    if not history.stopped:
        return []
    best = _best_cost(history)
    clear = best + math.log(CLEARLY_SLOWER)
    if history.pooled_spread()[1] >= FEWEST_REPEATS:
        # Noise matters only for one that, had it finished then, would be in the race.
        costs = [history.cost(point) for point in history.ranking()]
        last_contender = costs[CONTENDERS - 1] if len(costs) >= CONTENDERS else math.inf
        clear = max(clear, min(best + margin_of_noise(history) * math.sqrt(2), last_contender))
    return sorted((point for point in history.stopped if history.cost(point) < clear), key=history.cost)


def _best_cost(history: History) -> float:
    return min(map(history.cost, filter(history.may_win, history.values)), default=math.inf)
