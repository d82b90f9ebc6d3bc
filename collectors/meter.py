"""The one object through which executions are measured."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from doe.measure import SERVICE, Measure

from .columns import MeterColumns
from .counters.probe import Probe, uses_hardware
from .counters.ratios import ratio_values
from .counters.selection import CounterSelection
from .disturbances import Disturbance, Sign
from .errors import CollectorError, Reason
from .execution import (
    FOLLOWING_SOURCES,
    IMBALANCE,
    SERVICE_COLUMNS,
    SYSTEM_COLUMNS,
    Execution,
    Measurement,
    Pass,
    PassKind,
    SourceName,
)
from .mpi.command import starts_ranks
from .mpi.ranks import LEAVE_PINNING, hides_ranks, measure_ranks, without_counts
from .process.launcher import Launcher
from .process.preloaded import ServerFailed
from .process.service import RunningService
from .regions.papi_regions import INSTANT, events_in
from .sampling.rates import SamplingRates
from .sampling.samples import Profiling

MOST_PRELOADED = 8
"""Each holds the memory of its libraries."""


class Meter:
    """Probes its counters once, then measures one execution at a time.

    `counters` is `["auto"]`, `["none"]` or names. Each group in `together` shares a pass. Ranks report through
    `shared_folder`, which their nodes must see; by default, through the folder that the command runs in. `cpus` are all
    that any execution will be pinned to, if each is; a counter need then only work on those. With `service`,
    each execution is the client of a server, which is counted too.
    """

    def __init__(
        self,
        counters: Sequence[str],
        *,
        together: Iterable[Collection[str]] = (),
        shared_folder: Path | None = None,
        cpus: Collection[int] | None = None,
        profile: Profiling = Profiling.NEVER,
        service: bool = False,
    ) -> None:
        self._shared_folder = shared_folder
        self._preloaded: dict[object, Launcher] = {}
        self._cannot_preload = False
        # Two, so that a server that a hook leaves running is no part of a measured tree.
        self._measuring, self._running = Launcher(), Launcher()
        self._serving, self._is_serving = Launcher(), False
        try:
            self._probe = probe = Probe(self._measuring, cpus)
            selection = CounterSelection(probe, counters, together)
            self._rates = SamplingRates(_possible(profile, probe))
        except BaseException:
            self.close()
            raise
        self._passes = selection.passes
        self._program_passes: list[Pass] = []
        self.sources = {name: choice.label for name, choice in selection.chosen.items()}
        self.events = {name: choice.event for name, choice in selection.chosen.items()}
        """What each counter really counts here."""
        self.uncounted = {name: str(failure) for name, failure in selection.uncounted.items()}
        """What `auto` would have liked to count, with the reason that it could not."""
        self.ratios = selection.ratios
        self.columns = [*SYSTEM_COLUMNS, *self.sources, *self.ratios]
        """Those known beforehand. Regions and ranks add theirs as they appear."""
        self._declared = MeterColumns(self.sources, self.ratios)
        if service:
            sources = (*FOLLOWING_SOURCES, SourceName.SYSTEM)
            counted = [name for name, choice in selection.chosen.items() if choice.source in sources]
            counted += [name for name, parts in self.ratios.items() if set(parts) <= set(counted)]
            self.columns += [f"{SERVICE}.{name}" for name in (*SERVICE_COLUMNS, *counted)]
            self._declared.add_service()

    def passes(self) -> Iterator[Pass]:
        """The executions of one run, the timed one first. What it shows may add more, so take them one at a time."""
        yield from self._passes
        yield from self._program_passes
        yield from self._rates.further_passes()

    def measure_of(self, column: str) -> Measure | None:
        """What one of this meter's columns is, be it of the whole run, a region or the ranks. None for any other."""
        return self._declared.measure_of(column)

    def launcher_pid(self, execution: Execution) -> int:
        """The process from which the next measured execution will descend, by forks that are yet to happen."""
        return self._launcher_for(execution).fresh_ancestor()

    def _launcher_for(self, execution: Execution) -> Launcher:
        """A preloaded server has a launcher of its own, and serves the executions that would load libraries alike."""
        if not execution.server or self._cannot_preload:
            return self._measuring
        cpus, env = frozenset(execution.cpus or ()), frozenset((LEAVE_PINNING | dict(execution.env)).items())
        key = (*execution.server, execution.cwd, env, cpus, frozenset(execution.limits.items()), execution.umask)
        launcher = self._preloaded[key] = self._preloaded.pop(key, Launcher())
        if len(self._preloaded) > MOST_PRELOADED:
            self._preloaded.pop(next(iter(self._preloaded))).close()
        return launcher

    def measure(self, execution: Execution, counting: Pass) -> Measurement:
        match counting.kind:
            case PassKind.TIMED:
                measured = self._timed(execution, replace(counting, sample_period_s=self._rates.timed_period_s()))
                self._rates.note_timed(measured)
            case PassKind.COUNTED if counting.counters:
                measured = self._measure(execution, counting)
            case PassKind.COUNTED:
                measured = _only(counting.program_events, self._measure(execution, counting))
            case PassKind.SAMPLED:
                measured = self._measure(execution, counting)
                self._rates.note_sampled(measured)
                measured.values = {}
            case PassKind.SIMULATED:
                slower = replace(execution, timeout_s=counting.timeout_s(execution.timeout_s))
                measured = _only(counting.names, self._measure(slower, counting))
        measured.values |= ratio_values(self.ratios, measured.values)
        return measured

    def _timed(self, execution: Execution, counting: Pass) -> Measurement:
        """A program's own PAPI needs the hardware counters to itself, so it gets passes in which we count nothing."""
        own_events = events_in(execution.env)
        for event in own_events:
            self._declared.add_program_event(event.removesuffix(INSTANT))
        if not _hardware(counting):
            counting, own_events = replace(counting, program_events=counting.program_events + own_events), ()
        measured = self._measure(execution, counting)
        if measured.libpapi and not measured.papi_regions:
            refusal = self._probe.program_papi_refusal(measured.libpapi)
            if refusal and refusal.reason is Reason.PAPI_LACKS_PROCESSOR:
                measured.disturbances.append(Disturbance(Sign.NO_PAPI_REGIONS, (refusal,)))
        shares = [*map(_hardware, self._passes), own_events] if measured.papi_regions else []
        self._program_passes = [Pass(PassKind.COUNTED, program_events=share) for share in shares if share]
        return measured

    def _measure(self, execution: Execution, counting: Pass) -> Measurement:
        if not self._is_serving:
            return self._measure_alone(execution, counting)
        self._serving.with_service(RunningService.begin_counting)
        measured = self._measure_alone(execution, replace(counting, sample_period_s=None))
        served = self._serving.with_service(RunningService.end_counting)
        measured.values |= {f"{SERVICE}.{name}": value for name, value in served.values.items()}
        measured.disturbances += served.disturbances
        measured.samples, measured.line_counts = served.samples, {}
        return measured

    def _measure_alone(self, execution: Execution, counting: Pass) -> Measurement:
        if execution.cpus is not None:
            execution = replace(execution, env=LEAVE_PINNING | dict(execution.env))
        if starts_ranks(execution):
            return measure_ranks(self._measuring, execution, counting, self._shared_folder or execution.cwd)
        if self._cannot_preload:
            execution = replace(execution, server=())
        try:
            measured = self._launcher_for(execution).measure(execution, counting)
        except ServerFailed:
            self._cannot_preload = True
            return self._measure_alone(execution, counting)
        if hides_ranks(measured):
            return without_counts(measured, Disturbance(Sign.RANKS_OUTSIDE))
        return measured

    def run(self, execution: Execution) -> Measurement:
        """Run a build or a hook, uncounted. What it leaves running lives until the meter closes."""
        return self._running.run(execution)

    def start_service(self, execution: Execution, counting: Pass) -> None:
        """Start a server. Until it is stopped, `measure` adds what it uses during the execution, as `service.NAME`.

        The samples are then the server's, and the execution is not sampled.
        """
        if counting.kind is PassKind.TIMED:
            counting = replace(counting, sample_period_s=self._rates.timed_period_s())
        self._serving.start_service(execution, counting)
        self._is_serving = True

    def service_has_ended(self) -> bool:
        return self._serving.with_service(RunningService.has_ended)

    def service_files(self) -> set[str]:
        """Those that the server holds open for writing."""
        return self._serving.open_for_writing() if self._is_serving else set()

    def stop_service(self) -> Measurement:
        """End the server's whole tree, if one was started. Returns its exit status and the end of its output."""
        was_serving, self._is_serving = self._is_serving, False
        return self._serving.stop_service() if was_serving else Measurement(exit=0)

    def close(self) -> None:
        for launcher in (self._measuring, self._running, self._serving, *self._preloaded.values()):
            launcher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _possible(profile: Profiling, probe: Probe) -> Profiling:
    if profile is Profiling.NEVER or not probe.sampling_refusal:
        return profile
    if profile is Profiling.AUTO:
        return Profiling.NEVER
    raise CollectorError(
        f"No profile can be taken: {probe.sampling_refusal}. `doe doctor` says how to allow it. "
        "Without `profile: true`, the experiment runs unsampled."
    )


def _hardware(counting: Pass) -> tuple[str, ...]:
    return tuple(name for source, names in counting.counters.items() for name in names if uses_hardware(source, name))


def _only(names: Collection[str], measured: Measurement) -> Measurement:
    """With the columns of some counters alone. The others would tell of the pass and not of the program."""
    endings = tuple(f".{name.removesuffix(INSTANT)}" for name in names)
    kept = [column for column in measured.values if f".{column.removesuffix(IMBALANCE)}".endswith(endings)]
    return replace(measured, values={column: measured.values[column] for column in kept})
