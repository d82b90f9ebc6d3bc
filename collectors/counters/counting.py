"""All the sources of one pass, as one. A source that fails costs its own counts and never the execution."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from doe.measure import MOST_IPC

from ..disturbances import Disturbance, Sign, not_counted
from ..errors import CannotCount, Reason
from ..execution import SYSTEM_COLUMNS, Pass, SourceName
from ..process import held_process, preloaded
from ..sampling.samples import LineCounts, added_up
from .cachegrind import Cachegrind
from .energy import Energy
from .meaning import Quantity, meaning_of
from .papi import Papi
from .perf_event import PerfEvent
from .source import CounterSource
from .system import SystemUsage

Result = TypeVar("Result")


class Counting:
    """Counts one execution. The methods are called in this order."""

    def __init__(self, wanted: Pass, folder: Path) -> None:
        self.disturbances: list[Disturbance] = []
        self._sources: list[CounterSource] = []
        for source, names in wanted.counters.items():
            try:
                self._sources.append(_make(source, names, wanted, folder))
            except CannotCount as refusal:
                self.disturbances.append(not_counted(names, refusal))
        self._working = list(self._sources)
        self._readable: list[PerfEvent] = []
        self._early: list[CounterSource] = []
        self._traced = False

    def _each(self, sources: Sequence[CounterSource], step: Callable[[CounterSource], Result]) -> list[Result]:
        """The results of a step. A source that refuses it is left out from then on."""
        results = []
        for source in list(sources):
            try:
                results.append(step(source))
            except CannotCount as refusal:
                self._give_up(source, refusal)
        return results

    def _give_up(self, source: CounterSource, refusal: CannotCount) -> None:
        if source in self._working:
            self._working.remove(source)
            self.disturbances.append(not_counted(source.names, refusal))

    def command(self, argv: Sequence[str]) -> Sequence[str]:
        for source in self._sources:
            argv = source.command(argv)
        return argv

    def attach_early(self, pid: int) -> None:
        """Attach the sources that wait for an exec, to a process that is not yet held and will keep its CPUs."""
        self._early = [source for source in self._working if isinstance(source, PerfEvent)]
        self._each(self._early, lambda source: source.attach(pid))

    def attach(self, pid: int, *, will_exec: bool = True) -> None:
        self._each([each for each in self._working if each not in self._early], lambda source: source.attach(pid))
        starting = [source for source in self._working if source.needs_start]
        if will_exec:
            self._traced = bool(self._each(starting, lambda _: held_process.trace(pid)))
        else:
            preloaded.start_events()
            self._each(starting, lambda source: source.start())

    def release(self, pid: int) -> None:
        held_process.release(pid)
        if self._traced:
            held_process.catch_exec(pid, lambda: self._each(self._working, lambda source: source.start()))

    def descriptors(self) -> list[int] | None:
        """Those of the live counters, if the program could read them all by itself."""
        live = [source for source in self._working if source.live]
        self._readable = [source for source in live if isinstance(source, PerfEvent)]
        if self._readable != live:
            return None
        return [number for source in self._readable for number in source.descriptors]

    def decode(self, readings: bytes) -> dict[str, float]:
        return self._readable[0].decode(readings) if self._readable else {}

    def read_live(self) -> dict[str, float]:
        return self._read([source for source in self._working if source.live])

    def _read(self, sources: list[CounterSource]) -> dict[str, float]:
        counts: dict[str, float] = {}
        for found in self._each(sources, lambda source: source.read()):
            counts |= found
        return counts

    def lose_tree(self, refusal: CannotCount) -> list[str]:
        """Give up the kernel's counters, which may not have followed the whole tree. Returns their names."""
        following = [source for source in self._working if isinstance(source, Papi | PerfEvent)]
        for source in following:
            self._give_up(source, refusal)
        return [name for source in following for name in source.names]

    def read_final(self) -> dict[str, float]:
        """Only counts that are whole and possible. What happened to the others joins the disturbances."""
        counts = self._read(self._working)
        if missing := [name for source in self._working for name in source.names if name not in counts]:
            self.disturbances.append(not_counted(missing, CannotCount(Reason.INCOMPLETE)))
        for name in impossible(counts):
            self.disturbances.append(Disturbance(Sign.IMPOSSIBLE_COUNT, (name, counts.pop(name))))
        return counts

    def line_counts(self) -> LineCounts:
        return added_up(source.line_counts for source in self._working)

    def close(self) -> None:
        self._each(self._sources, lambda source: source.close())


def _make(source: SourceName, names: Sequence[str], wanted: Pass, folder: Path) -> CounterSource:
    match source:
        case SourceName.SYSTEM:
            return SystemUsage(names)
        case SourceName.PAPI:
            return Papi(names, wanted.libpapi)
        case SourceName.PERF_EVENT:
            return PerfEvent(names)
        case SourceName.ENERGY:
            return Energy(names)
        case SourceName.CACHEGRIND:
            return Cachegrind(names, folder)


def impossible(counts: Mapping[str, float]) -> list[str]:
    """The counts that cannot be true: below 0, no instructions or cycles, or too few cycles for the instructions."""
    meanings = {name: meaning_of(name) for name in counts if name not in SYSTEM_COLUMNS}
    instructions = {
        scope: counts[name] for name, (quantity, scope) in meanings.items() if quantity is Quantity.INSTRUCTIONS
    }
    wrong = []
    for name, (quantity, scope) in meanings.items():
        never_zero = quantity in (Quantity.INSTRUCTIONS, Quantity.CYCLES)
        too_fast = quantity is Quantity.CYCLES and instructions.get(scope, 0) > MOST_IPC * counts[name]
        if counts[name] < 0 or (never_zero and counts[name] == 0) or too_fast:
            wrong.append(name)
    return wrong
