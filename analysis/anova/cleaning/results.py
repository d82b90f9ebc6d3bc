"""What disturbed a response's runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

NOTABLE_QUEUEING = 0.05


@dataclass(frozen=True)
class Drift:
    """A trend over run order, within blocks."""

    change: float
    """From the first run to the last, on the analysed scale."""
    p: float
    removed: bool
    """False where the run order follows the factors, so that drift may pass for an effect."""


@dataclass(frozen=True)
class Stray:
    """A run far from its setting's others, which was pulled in towards them."""

    position: int
    """In `Findings.data`."""
    setting: Mapping[str, str]
    value: float
    usual: float
    """The median of its setting."""


@dataclass(frozen=True)
class Erratic:
    """A level whose repeats scatter far more than the factor's other levels'."""

    factor: str
    level: str
    spread: float
    """The standard deviation of a run's logarithm: 0.05 is about 5%."""
    others: float


@dataclass(frozen=True)
class Disparity:
    """Two tables, hosts or blocks in which the same settings gave very different values."""

    kind: str
    """Which of the three: "table", "host" or "block"."""
    highest: str
    lowest: str
    ratio: float


class Hindrance(StrEnum):
    """Why queued time was left in."""

    FOLLOWS_A_FACTOR = "follows_a_factor"
    UNKNOWN = "unknown"
    """It could not be measured in the runs of some setting."""
    OTHER_CLOCK = "other_clock"
    """The response's own part of the waiting is not known, as for a time that the program prints."""
    RANKS = "ranks"
    """MPI ranks also wait for each other, so what the run would have taken without it is not known."""
    SERVICE = "service"
    """A client also waits behind its own server, and that wait is part of what is measured."""


@dataclass(frozen=True)
class Queueing:
    """Other programs kept the runs waiting for a CPU. Unless something hindered it, that time was taken out."""

    share: float
    """Of the elapsed time, on average."""
    hindrance: Hindrance | None = None
    factor: str | None = None

    @property
    def is_taken_out(self) -> bool:
        return self.hindrance is None

    @property
    def disturbs(self) -> bool:
        """Whether enough is left in to warn of."""
        return not self.is_taken_out and self.share >= NOTABLE_QUEUEING
