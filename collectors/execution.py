"""What goes into one execution, and what comes out."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Self

from .disturbances import SUSPENSIONS, Disturbance
from .sampling.samples import LineCounts, Samples

QUEUED = "queued_s"
RANK_QUEUED = f"rank.{QUEUED}"
"""Its region is `doe.measure.RANK`, which the launcher does not import."""
SYSTEM_COLUMNS = (
    *("wall_s", QUEUED, "user_s", "sys_s", "max_rss_bytes", "minor_faults", "major_faults"),
    *("voluntary_switches", "involuntary_switches", "read_bytes", "written_bytes"),
)
"""Measured in every run, though `queued_s` cannot always be told."""
REGION_COLUMNS = ("user_s", "sys_s")
"""Those of them that each of Python's regions has, beside its `wall_s`."""
SERVICE_COLUMNS = ("user_s", "sys_s", "max_rss_bytes", "minor_faults", "major_faults", "read_bytes", "written_bytes")
"""Those of them that can be read from a server while it runs."""
CALLS = "calls"
IMBALANCE = "_imbalance"
SIMULATOR_START_S, SIMULATOR_SLOWDOWN = 10, 100
"""Valgrind's manual gives 20 to 100 times for Cachegrind."""


@dataclass(frozen=True, kw_only=True)
class Execution:
    argv: Sequence[str]
    env: Mapping[str, str]
    """The whole environment."""
    cwd: Path
    stdin: Path | None = None
    """Relative to `cwd`. The default is empty input."""
    stdout: Path | None = None
    """A file for the output. Without one, only its end is kept."""
    stderr: Path | None = None
    timeout_s: float | None = None
    cpus: Collection[int] | None = None
    limits: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    """Soft and hard limits, by `resource.RLIMIT_*`. The others are inherited."""
    umask: int | None = None
    mpi_launcher: Sequence[str] = ()
    """The words that start `argv` as ranks. An `argv` that itself begins with mpirun, mpiexec or srun needs none."""
    server: Sequence[str] = ()
    """A command that does the imports of a Python `argv` once, and forks its executions: see `process.preloaded`."""
    sampled_region: str | None = None
    """If given, only the samples that were taken while this `doe.region` was open are kept, if it ever was."""

    def running(self, argv: Sequence[str], more_env: Mapping[str, str]) -> Self:
        return replace(self, argv=argv, env={**self.env, **more_env})

    def portable(self) -> Self:
        """The same for a process with another working folder and another `os.environ`."""
        stdout, stderr = (path and path.absolute() for path in (self.stdout, self.stderr))
        return replace(self, env=dict(self.env), cwd=self.cwd.absolute(), stdout=stdout, stderr=stderr)


class SourceName(StrEnum):
    """Where counts come from."""

    SYSTEM = "operating system"
    PAPI = "PAPI"
    PERF_EVENT = "perf_event"
    ENERGY = "powercap"
    CACHEGRIND = "Cachegrind"


FOLLOWING_SOURCES = (SourceName.PAPI, SourceName.PERF_EVENT)
"""Those whose counters follow one process tree, and can be read while it runs."""


class PassKind(StrEnum):
    TIMED = "timed"
    """The first execution of a run, whose times and exit status are the run's."""
    COUNTED = "counted"
    """A further one at full speed, for counters that did not fit in the first."""
    SIMULATED = "simulated"
    """One under a simulator, which is far slower. Only its counters tell of the program."""
    SAMPLED = "sampled"
    """A further one, sampled too often to be timed. Only its samples tell of the program."""


@dataclass(frozen=True)
class Pass:
    """What one execution counts."""

    kind: PassKind = PassKind.TIMED
    counters: Mapping[SourceName, tuple[str, ...]] = field(default_factory=dict)
    """The names that each source counts for the whole process tree."""
    program_events: tuple[str, ...] = ()
    """The events that a program with PAPI's high-level regions is asked to count itself."""
    libpapi: str | None = None
    sample_period_s: float | None = None
    """The CPU time between samples, if it takes any."""

    @property
    def names(self) -> list[str]:
        return [name for names in self.counters.values() for name in names]

    def timeout_s(self, real_s: float | None) -> float | None:
        """The time allowed for a program that may really take `real_s`."""
        if real_s and self.kind is PassKind.SIMULATED:
            return SIMULATOR_START_S + SIMULATOR_SLOWDOWN * real_s
        return real_s


@dataclass(kw_only=True)
class Measurement:
    exit: int
    """The exit status, or minus the signal."""
    timed_out: bool = False
    values: dict[str, float] = field(default_factory=dict)
    """By column. What was not measured is absent."""
    disturbances: list[Disturbance] = field(default_factory=list)
    stdout_end: bytes = b""
    stderr_end: bytes = b""
    output_cut: bool = False
    """Whether a file of output reached its limit, and so lacks its middle."""
    papi_regions: bool = False
    """Whether the program marks regions with PAPI's high-level API."""
    libpapi: str | None = None
    """The path of the PAPI that it was seen to load."""
    levels: set[str] = field(default_factory=set)
    """Those of its events that are levels, such as watts, and so are averaged where counts are added."""
    programs: set[str] = field(default_factory=set)
    """The names of the processes that were seen in the tree."""
    samples: Samples | None = None
    """None if it was not sampled."""
    line_counts: LineCounts = field(default_factory=dict)
    """From a simulated pass."""

    @property
    def suspended(self) -> bool:
        """Whether it stood still for a while, so that its times and its timeout mean nothing."""
        return any(disturbance.sign in SUSPENSIONS for disturbance in self.disturbances)


def join(passes: Iterable[Measurement], needing: Collection[str] = ()) -> dict[str, float]:
    """One row from a run's passes, each value from the first pass that has it.

    The counters in `needing`, the parts of a formula, come from one pass if any has them all.
    """
    rows = [measurement.values for measurement in passes]
    joined: dict[str, float] = {}
    for values in rows:
        joined |= {name: value for name, value in values.items() if name not in joined}
    fullest = max(rows, key=lambda values: len(values.keys() & set(needing)), default={})
    return joined | {name: fullest[name] for name in needing if name in fullest}
