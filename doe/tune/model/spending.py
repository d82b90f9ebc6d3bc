"""The machine time that trials have taken, and a model of what another would take."""

import math
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from doe.tune.domain import Point, Points, SearchDomain
from doe.tune.model.encoding import Coordinates, Encoding, Floats
from doe.tune.model.surrogate import Surrogate

THRIFT = 0.5
"""The power of a trial's time by which its promise is divided. In benchmarks/tuning_time.py, more than this saves more
builds, but finds less in the same runs."""
MOST_TIMED = 1000
"""Of the candidates. The rest count as typical, which bounds the time that a choice takes."""
LEAST_S = 0.1
"""No trial counts as shorter, so that the clock's jitter does not steer the search of a quick program."""
LEAST_RATIO = 2.0
"""Trials whose times are closer than this count as alike, for the same reason."""


@dataclass
class Spending:
    """In seconds. A replay, and a table from an earlier release, have none."""

    runs: dict[Point, float] = field(default_factory=dict)
    """Each setting's latest run, with its warm-ups, hooks and passes."""
    builds: list[float] = field(default_factory=list)
    latest: Point | None = None
    """The setting that ran last."""

    def add(self, point: Point, spent_s: float, build_s: float) -> None:
        self.latest = point
        if not math.isnan(spent_s):
            self.runs[point] = max(spent_s, LEAST_S)
        if build_s > 0:
            self.builds.append(build_s)


class TimeModel:
    """A trial takes its run's time, by a Gaussian process on the logarithm, and a build's if it needs one."""

    def __init__(self, domain: SearchDomain, encoding: Encoding, spending: Spending) -> None:
        self._domain, self._spending = domain, spending
        self._surrogate = Surrogate(encoding)

    def fit(self, points: Points, coordinates: Coordinates, steps: int) -> bool:
        """Returns whether trials differ enough in their time for that to be weighed."""
        logs = np.log([self._spending.runs.get(point, math.nan) for point in map(tuple, points.tolist())])
        if not (known := ~np.isnan(logs)).any():
            return False
        logs = logs[known]
        self._centre = logs.mean()
        self._spread = logs.std() if np.ptp(logs) > math.log(LEAST_RATIO) else 0
        if self._spread:
            self._surrogate.fit(coordinates[known], (logs - self._centre) / self._spread, steps)
        self._build_s = median(self._spending.builds or [0]) if self._domain.build_factors else 0
        if self._build_s < (LEAST_RATIO - 1) * math.exp(logs.min()):
            self._build_s = 0
        return bool(self._spread or self._build_s)

    def weighed(self, promise: Floats, points: Points, coordinates: Coordinates, pending: list[Point]) -> Floats:
        """Each candidate's promise for the time that it would take (Snoek, Larochelle and Adams, 2012)."""
        building_s = self._build_s * self._needs_build(points, pending)
        running_s = np.full(len(points), math.exp(self._centre))
        if self._spread:
            likeliest = np.argsort(-promise / (running_s + building_s) ** THRIFT)[:MOST_TIMED]
            running_s[likeliest] *= np.exp(self._spread * self._surrogate.predict(coordinates[likeliest])[0])
        return np.asarray(promise / (np.maximum(running_s, LEAST_S) + building_s) ** THRIFT)

    def _needs_build(self, points: Points, pending: list[Point]) -> Floats:
        factors, spending = list(self._domain.build_factors), self._spending
        if not self._build_s or spending.latest is None:
            return np.zeros(len(points))
        built = np.array([*spending.runs, *pending] if self._domain.keeps_builds else [spending.latest])
        # One number for each combination of levels. Random weights make a collision all but impossible.
        weights = np.random.default_rng(0).integers(2**63, size=len(factors))
        return np.isin(points[:, factors] @ weights, built[:, factors] @ weights, invert=True).astype(float)
