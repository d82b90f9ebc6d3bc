"""The kernel's logs of a process and of all that it forks, kept drained."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress

from ..counters.exec_log import ExecLog
from ..counters.records import Records
from ..disturbances import Disturbance, Sign
from ..errors import CannotCount, Reason
from ..execution import Measurement
from ..queueing.switch_log import SwitchLog
from ..sampling.sampler import Edges, Sampler
from .waiting import Waiter


class TreeLogs(ExitStack):
    """One serves all the executions of a fork server, since opening it costs more than a short run."""

    def __init__(self, waiter: Waiter, pid: int, *, execs: bool, switches: bool) -> None:
        super().__init__()
        self.execs_wanted = execs
        self._execs: ExecLog | None = None
        self._refusal: CannotCount | None = None
        self.switches: SwitchLog | None = None
        if execs:
            try:
                self._execs = ExecLog(pid)
                keep_drained(waiter, self._execs.records, self._execs.drain, self)
            except CannotCount as refusal:
                self._refusal = refusal
        if switches:
            with suppress(CannotCount):  # The kernel's totals still tell how long a single thread waited.
                self.switches = SwitchLog(pid)
                keep_drained(waiter, self.switches.records, self.switches.drain, self)

    def begin(self) -> None:
        """An execution is held, and what follows is its own."""
        if self._execs:
            self._execs.begin()
        if self.switches:
            self.switches.records.skip()

    def end(self) -> tuple[CannotCount | None, str | None]:
        """Why the kernel's counters may not have followed every program, and the libpapi that any loaded."""
        if not self._execs:
            return self._refusal, None
        self._execs.drain()
        lost = ", ".join(sorted(self._execs.lost))
        return CannotCount(Reason.LOST_PROGRAM, lost) if lost else None, self._execs.libpapi


def keep_drained(waiter: Waiter, records: Records, drain: Callable[[], None], stack: ExitStack) -> None:
    """Until the stack is left, which closes the records."""
    stack.callback(records.close)
    for descriptor in records.descriptors:
        waiter.add_until_hangup(descriptor, drain)
        stack.callback(waiter.remove, descriptor)


def add_samples(
    measurement: Measurement, sampler: Sampler | CannotCount | None, edges: Edges, regions: Mapping[str, Edges]
) -> None:
    try:
        if isinstance(sampler, CannotCount):
            raise sampler
        if sampler:
            measurement.samples = sampler.finish(edges)
            measurement.samples.regions = {name: sampler.during(spans) for name, spans in regions.items()}
    except CannotCount as refusal:
        measurement.disturbances.append(Disturbance(Sign.NOT_SAMPLED, (refusal,)))
