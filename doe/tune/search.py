"""The search: new settings from a strategy, and towards the end, second runs of the best."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random

import numpy as np

from doe.errors import InputError, suggest
from doe.tune.domain import Point, SearchDomain
from doe.tune.history import History
from doe.tune.race import next_heat, next_repeat
from doe.tune.stopping import in_doubt
from doe.tune.strategies.bayesian import bayesian
from doe.tune.strategies.classic import at_random, exhaustive, gde3, individual

STRATEGIES: dict[str, Callable[[SearchDomain, History, np.random.Generator], Iterator[Point | None]]] = {
    "model": bayesian,
    "exhaustive": exhaustive,
    "random": at_random,
    "individual": individual,
    "gde3": gde3,
}
STOPPING_STRATEGIES = ("model", "random")
"""The classic searches steer by comparing poor settings, and an exhaustive one is asked for every value."""
DEFAULT_STRATEGY = "model"
DEFAULT_RUNS = 100
MOST_RUNS = 100_000
REPEATS_FROM = 0.8
"""The share of the budget after which the best settings are measured again."""
HEATS_AT_ONCE = 2
"""More would spend those runs before any contender could drop out."""

Job = list[Point]
"""Runs that are made one after the other, on one node."""


@dataclass(frozen=True)
class Budget:
    runs: int
    seconds: float = math.inf
    started: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, runs: int | None, seconds: float | None, strategy: str) -> "Budget":
        if runs is not None and not 1 <= runs <= MOST_RUNS:
            raise InputError(f"the budget is a number of runs, from 1 to {MOST_RUNS:,}")
        if seconds is not None and not seconds > 0:
            raise InputError("the time for the search is a number of seconds above 0")
        return cls(runs or (MOST_RUNS if seconds or strategy == "exhaustive" else DEFAULT_RUNS), seconds or math.inf)

    def runs_left(self, runs: int, seconds_a_run: float | None) -> int:
        seconds_left = max(self.seconds - (time.monotonic() - self.started), 0)
        return math.ceil(min(self.runs - runs, seconds_left / (seconds_a_run or 1)))

    def spent(self, runs: int) -> float:
        """From 0 to 1."""
        return max(runs / self.runs, (time.monotonic() - self.started) / self.seconds)


def strategy_named(name: str) -> str:
    if name.lower() not in STRATEGIES:
        raise InputError(f"there is no strategy {name!r}. {suggest(name, STRATEGIES)}")
    return name.lower()


def search(
    domain: SearchDomain, history: History, strategy: str, budget: Budget, seed: int, *, noisy: bool, jobs: int = 1
) -> Iterator[Point]:
    """What to run, until the budget or the space is spent. The caller adds each run to the history."""
    for batch in Search(domain, history, strategy, budget, seed, noisy=noisy, jobs=jobs).batches():
        for job in batch:
            yield from job


class Search:
    """Gives a batch of up to `jobs` jobs at a time. `noisy` says that a second run may differ from the first."""

    def __init__(
        self,
        domain: SearchDomain,
        history: History,
        strategy: str,
        budget: Budget,
        seed: int,
        *,
        noisy: bool,
        jobs: int,
    ) -> None:
        self._domain, self._history, self._budget = domain, history, budget
        self._noisy, self._jobs = noisy, jobs
        self._proposals = STRATEGIES[strategy](domain, history, np.random.default_rng(seed))
        self._shuffler = Random(seed)
        self._tries_all = strategy == "exhaustive" or (domain.size <= budget.runs and budget.seconds == math.inf)

    def batches(self, first: Point | None = None) -> Iterator[list[Job]]:
        """Each batch's runs must be in the history before the next is asked for. A new search begins with `first`."""
        history = self._history
        while (spent := self._budget.spent(history.runs)) < 1 or not history:
            room = self._budget.runs - history.runs
            is_ending = len(history) >= self._domain.size or (spent >= REPEATS_FROM and not self._tries_all)
            batch = self._second_runs(room) if self._noisy and is_ending else []
            if first and not history:
                history.pending.append(first)
            batch = batch or [[point] for point in self._new_settings(min(self._jobs, room))]
            if not batch:
                return
            yield batch

    def _new_settings(self, most: int) -> list[Point]:
        history = self._history
        while len(history.pending) < most and len(history) + len(history.pending) < self._domain.size:
            try:
                point = next(self._proposals)
            except StopIteration:
                break
            if point is None and history.pending:  # The strategy needs their results.
                break
            if point and history.is_new(point):
                history.pending.append(point)
        chosen, history.pending = history.pending, []
        return chosen

    def _second_runs(self, room: int) -> list[Job]:
        """Of the settings that were stopped too early, and then of the best."""
        if doubtful := in_doubt(self._history):
            return [[point] for point in doubtful[: min(self._jobs, room)]]
        if self._jobs == 1:
            point = next_repeat(self._history)
            return [[point]] if point else []
        # Nodes may differ, so the contenders meet in one job.
        heat = next_heat(self._history)[:room]
        heats = min(self._jobs, HEATS_AT_ONCE, room // len(heat)) if heat else 0
        return [self._shuffler.sample(heat, len(heat)) for _ in range(heats)]
