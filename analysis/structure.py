"""What a table's columns mean: all that the analysis is told beside the numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from math import nan

from doe.measure import SERVICE, UNKNOWN, WALL_TIMES, Kind, Measure

INACTIVE = "(inactive)"


class Scaling(StrEnum):
    """What a factor changes, where that is known."""

    WORKERS = "workers"
    """The number of threads, ranks or nodes."""
    SIZE = "size"
    """The size of the problem."""
    WORKLOAD = "workload"
    """Which benchmark, input or machine: things that one does not choose between."""


@dataclass(frozen=True)
class Structure:
    """Describes a frame whose factors, blocks, plots and hosts are text and whose measurements are floats."""

    levels: Mapping[str, tuple[str, ...]]
    """Each factor's levels, low to high, without `INACTIVE`."""
    responses: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    measures: Mapping[str, Measure] = field(default_factory=dict)
    """What each response and metric is."""
    scales: Mapping[str, Scaling] = field(default_factory=dict)
    """The factors that are known to set the workers, the size or the workload."""
    amounts: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For a factor whose levels are all amounts, such as 8 or `4 KiB`, each level's number, in one unit."""
    continuous: frozenset[str] = frozenset()
    """Factors fitted as numbers: those of a response surface or a space-filling design."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """Factor to "code" or "environment", where known."""
    parents: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a factor with `INACTIVE` cells, the factors that decide whether it is active."""
    in_hooks: frozenset[str] = frozenset()
    """The factors that a plan's `setup` or `before` names. Those steps may start a load."""
    block: str | None = None
    plots: tuple[tuple[str, ...], ...] = ()
    """Outermost first: the columns that identify a plot within the stratum above."""
    status: str | None = None
    """The column that reads "ok", "failed" or "timeout"."""
    run_order: str | None = None
    host: str | None = None
    origin: str | None = None
    """In joined tables, the column that tells them apart."""
    summarised: bool = False
    """The rows stand in for runs of which a tool kept only the mean, the spread and the count."""
    design: str | None = None

    @property
    def factors(self) -> tuple[str, ...]:
        return tuple(self.levels)

    @property
    def is_tuning(self) -> bool:
        """Whether a search chose the settings. Its effects are described, and not tested."""
        return self.design == "tune"

    @property
    def maximize(self) -> frozenset[str]:
        """The responses for which higher is better."""
        return frozenset(name for name in self.responses if self.measure(name).higher_is_better)

    def measure(self, column: str) -> Measure:
        return self.measures.get(column, UNKNOWN)

    def amount(self, factor: str, level: str) -> float:
        """The number that a level stands for, or NaN."""
        try:
            return float(self.amounts.get(factor, {}).get(level, level))
        except ValueError:
            return nan

    def is_elapsed(self, column: str) -> bool:
        """Whether a column is the time of the whole run. A program's own clock is, only in a table with no other."""
        measure = self.measure(column)
        if measure.region or not measure.is_wall_time:
            return False
        return measure.kind is Kind.ELAPSED or (not self.find(Kind.ELAPSED) and column in self.responses)

    def find(self, kind: Kind, region: str = "") -> str | None:
        """The first column of a kind in a region. A real counter goes before a simulated one, or a program's own."""
        return self._first_of_kind.get((kind, region))

    @cached_property
    def _first_of_kind(self) -> dict[tuple[Kind, str], str]:
        first: dict[tuple[Kind, str], str] = {}
        for name, measure in sorted(self.measures.items(), key=lambda item: (item[1].simulated, not item[1].counter)):
            first.setdefault((measure.kind, measure.region), name)
        return first

    @property
    def has_service(self) -> bool:
        """Whether the runs were clients of a server. Unlike a region of that name, it has no elapsed time."""
        return bool(self.find(Kind.USER_TIME, SERVICE)) and not self.find(Kind.ELAPSED, SERVICE)

    def is_served(self, column: str) -> bool:
        """Whether a column is a time or a rate that a client got from a server, and not a count of either's own."""
        measure = self.measure(column)
        is_count = measure.counter or any(self.measure(part).counter for part in measure.parts)
        return measure.kind in (*WALL_TIMES, Kind.SPEED, Kind.UNKNOWN) and not is_count and self.has_service

    def explaining_region(self, response: str) -> str:
        """The region whose counts can be reasons for a response."""
        return SERVICE if self.is_served(response) else self.measure(response).region

    def is_given(self, factor: str) -> bool:
        """Whether the factor is a circumstance of the work, and no choice that could be advised."""
        return self.groups.get(factor) == "environment" or self.scales.get(factor) in (Scaling.SIZE, Scaling.WORKLOAD)
