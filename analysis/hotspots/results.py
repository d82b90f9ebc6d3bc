"""Where in the code an effect arises. Times are in seconds, for one run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..linear.arrays import Floats
from ..metrics.results import Change


@dataclass(frozen=True)
class Routine:
    """Native code beneath an interpreted function. Where no name is known, it is all of the module's unnamed code."""

    function: str | None
    module: str
    extra_s: float


@dataclass(frozen=True)
class Hotspot:
    """A function that was shown to take more CPU time of its own. What the program's files do not tell is None."""

    function: str | None
    module: str
    file: str | None
    line: int | None
    """The one that gained most."""
    extra_s: float
    low: float
    high: float
    share: float | None
    """Of the effect. None where the response did not show one, or is no time."""
    caller: str | None = None
    """The function through which most of the extra time came."""
    routines: tuple[Routine, ...] = ()
    """Those that hold a good part of the extra time, most first."""
    counts: tuple[Change, ...] = ()
    """The function's own simulated counts that rose and could cost its extra time."""


@dataclass(frozen=True)
class Hotspots:
    """Where `level` takes more time than `reference`, with other factors as in `within`."""

    factor: str
    level: str
    reference: str
    response: str
    within: Mapping[str, str]
    shown: bool
    """Whether the response itself showed this effect."""
    functions: tuple[Hotspot, ...] = ()
    """Largest first."""
    savings: tuple[Hotspot, ...] = ()
    """The functions that were shown to take less time, as `reference` against `level`."""
    kernel_share: float | None = None
    """Of the effect, where the time in the kernel clearly rose."""
    waiting_share: float | None = None
    """Of the effect, where the time in which the program did not run clearly rose."""
    queued_share: float | None = None
    """Of the effect, where the wait for a CPU was left in the response and clearly rose."""
    of_cpu_time: bool = False
    """CPU time rose much more than the response, as with threads, so the shares are of that rise."""
    of_whole_run: bool = False
    """The response covers only a part of the run, which has no samples of its own. The functions may lie outside it."""
    machine_ratio: float = 1.0
    """The unchanged functions' time at the level over that at the reference, which was taken for the machine's."""
    run_weights: Floats | None = field(default=None, repr=False, compare=False)
    """Two rows, which turn the runs' times into the reference's mean and the level's, at one speed of the machine."""
