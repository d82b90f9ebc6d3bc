"""One run of a tuning, as the search reads it."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

from doe.plan.requirement import Cells
from doe.tune.domain import Point


class Phase(StrEnum):
    SEARCH = "search"
    WINNER = "winner"
    BASELINE = "baseline"


@dataclass(frozen=True)
class Run:
    phase: Phase
    point: Point
    value: float
    """The first response, less any queued time that is taken out. NaN if the run failed."""
    cells: Cells = field(default_factory=dict)
    """The other responses, and whatever a requirement names. Empty unless the run finished."""
    is_lower_bound: bool = False
    """It was stopped, and would have taken longer than `value`."""
    block: int = 1
    host: str = ""
    build_s: float = math.nan
    spent_s: float = math.nan
    """The machine's time apart from the build."""

    @property
    def failed(self) -> bool:
        return math.isnan(self.value)

    def measured(self, name: str) -> float:
        cell = self.cells.get(name)
        return cell if isinstance(cell, float) else math.nan
