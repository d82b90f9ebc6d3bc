"""What a column of measurements is: declared once by whatever measured it, and read by every later stage.

Collectors, importers and plans declare a `Measure`. Only `doe.tables.roles.guess` reads anything from a name.
"""

from dataclasses import dataclass
from enum import StrEnum

SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
BYTES = {"B": 1.0, "KiB": 2.0**10, "MiB": 2.0**20, "GiB": 2.0**30, "TiB": 2.0**40}
DECIMAL_BYTES = {"B": 1.0, "kB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12}
JOULES = {"µJ": 1e-6, "mJ": 1e-3, "J": 1.0, "kJ": 1e3, "MJ": 1e6}
UNIT_FAMILIES = (SECONDS, BYTES, DECIMAL_BYTES, JOULES)
"""The units that convert, each with its size in the family's base unit."""
MOST_IPC = 16
"""Twice the width of the widest processor. More instructions a cycle show a counter that went wrong."""
SERVICE = "service"
"""The region of the columns that count a plan's server, and not its client."""
RANK = "rank"
"""The region of the column with an MPI rank's wait for a CPU. Unlike a run's, it cannot be taken out of a time."""


class Kind(StrEnum):
    """What is measured. The values are stored in meta files."""

    ELAPSED = "elapsed"
    """The wall time of the whole run or region, over which its counters count."""
    CLOCK = "clock"
    """Any other wall time, such as one that the program printed, or a latency."""
    CPU_TIME = "cpu_time"
    USER_TIME = "user_time"
    SYSTEM_TIME = "system_time"
    QUEUED = "queued"
    """The part of the elapsed time by which other programs delayed the run, by holding the CPUs."""
    SPEED = "speed"
    """Work over time, or over cycles: a throughput, a bandwidth, a speedup, IPC."""
    RATIO = "ratio"
    """Does not grow with the work: a share, misses per instruction, a frequency, a temperature."""
    ACCURACY = "accuracy"
    """How good the program's answer is, which no event of the machine causes."""
    ENERGY = "energy"
    MEMORY = "memory"
    """A size in bytes."""
    CYCLES = "cycles"
    INSTRUCTIONS = "instructions"
    HARDWARE = "hardware"
    """A count of any other event of the processor: misses, branches, operations."""
    FAULT = "fault"
    """A count of page faults."""
    PREEMPTION = "preemption"
    """A count of times that the scheduler took the CPU away."""
    WAIT = "wait"
    """A count of events after which the program stands still for any length of time: reads, sleeps, major faults."""
    UNKNOWN = "unknown"


WALL_TIMES = frozenset({Kind.ELAPSED, Kind.CLOCK})
TIMES = WALL_TIMES | {Kind.CPU_TIME, Kind.USER_TIME, Kind.SYSTEM_TIME, Kind.QUEUED}
TIMED = TIMES | {Kind.CYCLES, Kind.SPEED}
"""The kinds that follow from how long something took."""
COSTS = TIMED | {Kind.ENERGY}
"""The kinds that the program's work, and the machine's events, are a cause of."""
COUNTS = frozenset({Kind.CYCLES, Kind.INSTRUCTIONS, Kind.HARDWARE, Kind.FAULT, Kind.PREEMPTION, Kind.WAIT})


@dataclass(frozen=True)
class Measure:
    """One column's meaning. The default says that nothing is known of it."""

    kind: Kind = Kind.UNKNOWN
    unit: str = ""
    """A key of one of `UNIT_FAMILIES`, any other unit as it is to be shown (`ops/s`), or "" for none."""
    higher_is_better: bool = False
    region: str = ""
    """The part of the program that it covers, whose name and a dot open the column's; "" for the whole."""
    parts: tuple[str, ...] = ()
    """For a formula or a ratio, the columns that it is computed from."""
    resolution: float | None = None
    """The step of the instrument, in `unit`. Where it is None, the analysis takes the step that the values show."""
    exact: bool = False
    """A second run would give the same value, so one run decides."""
    simulated: bool = False
    counter: str = ""
    """What a plan's `counters:` lists to measure it; "" if it comes unasked."""

    @property
    def is_wall_time(self) -> bool:
        """Whether more of it is "slower". More CPU time is not: it could be more threads."""
        return self.kind in WALL_TIMES

    @property
    def follows_the_clock(self) -> bool:
        """Whether a wait for a CPU changes it."""
        return self.is_wall_time or self.kind is Kind.SPEED

    @property
    def seconds(self) -> float | None:
        """The length of its unit, for a time whose unit is known."""
        return SECONDS.get(self.unit)


UNKNOWN = Measure()
