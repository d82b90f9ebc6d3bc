"""What the runs so far say of each setting."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from doe.analysis.tradeoffs.dominance import undominated
from doe.tune.domain import Point
from doe.tune.model.spending import Spending


class History:
    """A setting's cost is its mean, on a scale where lower is better. One failure makes it infinite."""

    def __init__(self, *, maximize: bool = False, others: Mapping[str, "History"] | None = None) -> None:
        self.others = others or {}
        """The same settings' histories on the other responses."""
        self.broken: dict[Point, set[str]] = {}
        """The requirements that a setting broke, in any of its runs."""
        self.excesses: dict[str, dict[Point, float]] = {}
        """For each requirement, the worst `Requirement.excess` of each setting that ran."""
        self.values: dict[Point, list[float]] = {}
        """As measured."""
        self.hosts: dict[Point, list[str]] = {}
        """Where each of those was measured."""
        self.host_offsets: Mapping[str, float] = {}
        """What a host adds to the cost of any run. It is taken out of every cost."""
        self.stopped: set[Point] = set()
        """The settings whose only run was stopped, so that their value is a lower bound."""
        self.pending: list[Point] = []
        """The new settings of a batch that is being chosen."""
        self.spending = Spending()
        self.runs = 0
        self._sign = -1 if maximize else 1
        self._costs: dict[Point, float] = {}
        self.in_logs = True
        """Ratios are what matters in performance, but they need positive values."""

    def __contains__(self, point: Point) -> bool:
        return point in self.values

    def __len__(self) -> int:
        return len(self.values)

    def is_new(self, point: Point) -> bool:
        return point not in self.values and point not in self.pending

    def add(self, point: Point, value: float, host: str = "", *, is_lower_bound: bool = False) -> None:
        """A failed run's value is NaN. A run takes the place of its setting's lower bound."""
        self.runs += 1
        if point not in self.values or point in self.stopped:
            self.values[point], self.hosts[point] = [], []
            self.stopped.discard(point)
        if is_lower_bound:
            self.stopped.add(point)
        self.values[point].append(value)
        self.hosts[point].append(host)
        if self.in_logs and value <= 0:
            self.in_logs = False
            self.level_hosts({})
        self._update(point)

    def rule_out(self, point: Point) -> None:
        """For a setting that failed outside the search."""
        self.values[point].append(math.nan)
        self.hosts[point].append("")
        self._update(point)

    def level_hosts(self, offsets: Mapping[str, float]) -> None:
        self.host_offsets = offsets
        for point in self.values:
            self._update(point)

    def _update(self, point: Point) -> None:
        mean = float(self.run_costs(point).mean())
        self._costs[point] = math.inf if math.isnan(mean) else mean

    def scaled(self, values: Sequence[float]) -> NDArray[np.float64]:
        return self._sign * (np.log(values) if self.in_logs else np.array(values))

    def run_costs(self, point: Point) -> NDArray[np.float64]:
        return self.scaled(self.values[point]) - [self.host_offsets.get(host, 0) for host in self.hosts[point]]

    def cost(self, point: Point) -> float:
        return self._costs[point]

    def costs(self) -> NDArray[np.float64]:
        """In the order of `values`."""
        return np.fromiter(self._costs.values(), float)

    def is_stopped(self) -> NDArray[np.bool_]:
        """In the order of `values`."""
        return np.array([point in self.stopped for point in self.values])

    def mean(self, point: Point) -> float:
        """On the response's own scale."""
        values = self.values[point]
        if min(values) == max(values) and not self.host_offsets:
            return values[0]
        return math.exp(self._sign * self.cost(point)) if self.in_logs else self._sign * self.cost(point)

    def pooled_spread(self) -> tuple[float, int]:
        """The standard deviation between the costs of one setting's runs, and its degrees of freedom."""
        repeated = [
            self.run_costs(point)
            for point, values in self.values.items()
            if len(values) > 1 and self.cost(point) < math.inf
        ]
        freedom = sum(len(costs) - 1 for costs in repeated)
        return math.sqrt(sum(costs.var() * len(costs) for costs in repeated) / max(freedom, 1)), freedom

    def ranking(self) -> list[Point]:
        """The settings that may win, best first."""
        return sorted(filter(self.may_win, self.values), key=self.standing)

    def may_win(self, point: Point) -> bool:
        """Whether it has finished a run, and never failed or broke a requirement."""
        return self._costs[point] < math.inf and point not in self.broken and point not in self.stopped

    def standing(self, point: Point) -> tuple[float, ...]:
        """A key that sorts by how far requirements are broken, then by each response in turn."""
        excess = sum(max(each.get(point, math.inf), 0) for each in self.excesses.values())
        return (not self.may_win(point), excess, self.cost(point), *(each.cost(point) for each in self.others.values()))

    def all_costs(self) -> NDArray[np.float64]:
        """A row a setting, in the order of `values`, and a column a response."""
        return np.column_stack([each.costs() for each in (self, *self.others.values())])

    def on_front(self) -> NDArray[np.bool_]:
        """Whether each setting may win, and no other such beats it on every response."""
        costs = self.all_costs()
        kept = np.asarray(np.isfinite(costs).all(axis=1)) & np.array([self.may_win(point) for point in self.values])
        kept[kept] = undominated(costs[kept])
        return np.asarray(kept)
