"""When a trial is so much slower than the best that it need not finish: adaptive capping (Hutter et al., 2009)."""

import math

from doe.tune.domain import Point
from doe.tune.history import History
from doe.tune.race import FEWEST_REPEATS, margin_of_noise

SLOWER = 1.5
"""How many times as long as the best setting a trial may last. benchmarks/tuning_time.py measures the effect."""
GRACE_S = 0.02
"""On top of that, since a short run is easily delayed by as much."""
CLEARLY_SLOWER = 1.2
"""A lower bound below this many times the best does not rule a setting out, however quiet the machine."""


def time_limit(history: History, delay: float = 1) -> float | None:
    """For a setting's first run, on any of the hosts seen. None while no setting may win.

    `delay` is how many times longer than its value a run lasts, where the time that it queued is taken out.
    """
    if (best := _best_cost(history)) == math.inf or not history.in_logs:
        return None
    slowest_host = max(history.host_offsets.values(), default=0)
    return SLOWER * delay * math.exp(best + slowest_host) + GRACE_S


def in_doubt(history: History) -> list[Point]:
    """The stopped settings that may yet be the best, likeliest first.

    Noise, other programs or a slow node may have delayed them, or what they were held against has been ruled out.
    """
    if not history.stopped:
        return []
    noise = margin_of_noise(history) * math.sqrt(2) if history.pooled_spread()[1] >= FEWEST_REPEATS else 0
    clear = _best_cost(history) + max(math.log(CLEARLY_SLOWER), noise)
    return sorted((point for point in history.stopped if history.cost(point) < clear), key=history.cost)


def _best_cost(history: History) -> float:
    return min(map(history.cost, filter(history.may_win, history.values)), default=math.inf)
