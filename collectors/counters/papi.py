"""PAPI's presets and native events, for a whole process tree."""

from collections.abc import Sequence

from . import libpapi
from .events import CLOCK
from .perf_event import PerfEvent
from .source import CounterSource

SLACK, SLACK_NS = 0.02, 20_000
"""Before Linux 6.2 the two clocks start and stop a moment apart at each context switch."""


class Papi(CounterSource):
    """One PAPI event set. It gives no counts unless it ran the whole time.

    If another user, such as the NMI watchdog, holds a counter that a set needs, the kernel stops the whole set, and
    PAPI reports what it has without a word. So one clock runs inside the set and one outside, and they must agree.
    """

    live = True
    needs_start = True  # PAPI has no enable_on_exec, and an earlier start would count the launch.

    def __init__(self, names: Sequence[str], path: str | None) -> None:
        super().__init__(names)
        library = libpapi.load(path)
        self._events = libpapi.EventSet(library)
        self._added = [*names, CLOCK] if library.knows(CLOCK) else names
        self._outside = PerfEvent([CLOCK])
        self._started_ns = 0.0

    def attach(self, pid: int) -> None:
        self._events.follow(pid)
        for name in self._added:
            self._events.add(name)
        self._outside.attach(pid)

    def start(self) -> None:
        self._events.start()
        self._started_ns = self._outside_ns()

    def read(self) -> dict[str, float]:
        due_ns = self._outside_ns() - self._started_ns
        counts: dict[str, float] = dict(zip(self._added, self._events.read(), strict=False))
        return counts if counts.pop(CLOCK, due_ns) >= (1 - SLACK) * due_ns - SLACK_NS else {}

    def _outside_ns(self) -> float:
        return self._outside.read().get(CLOCK, 0)

    def close(self) -> None:
        self._outside.close()
        self._events.close()


# The launcher calls these by name, so that PAPI is loaded there and never in doe's own process.


def describe(path: str | None) -> tuple[str, list[str]]:
    """The library's name with its version, and its presets."""
    library = libpapi.load(path)
    return library.name, library.presets()


def knows(path: str | None, name: str) -> bool:
    return libpapi.load(path).knows(name)


def definition(path: str | None, name: str) -> str:
    return libpapi.load(path).definition(name)


def check_processor(path: str | None) -> None:
    libpapi.load(path).check_processor()
