"""The time by which other programs delayed an execution, by holding the CPUs. Times are in nanoseconds."""

import os
from contextlib import suppress
from typing import NamedTuple

from .switch_log import SwitchLog
from .timeline import Timeline

DOUBT_SHARE, DOUBT_NS = 0.02, 1_000_000
"""A delay is given only if it is known to within this share of the time that remains, or this long."""


class Scheduled(NamedTuple):
    """One thread's totals, from its `schedstat` file."""

    ran: int
    waited: int


class QueueGauge:
    """For one execution at a time, in the thread that times it. The methods are called in this order."""

    def __init__(self) -> None:
        self._own = _open_schedstat("thread-self")
        self._first: int | None = None
        self._before = self._after = self._own_before = self._own_after = Scheduled(0, 0)
        self._log: SwitchLog | None = None
        self._pid = self._cpus = self._began = self._ended = 0
        self._is_cut_short = False

    def attach(self, pid: int, log: SwitchLog | None) -> None:
        """`pid` is held before its exec."""
        if self._first is not None:
            os.close(self._first)
        self._pid, self._log, self._first = pid, log, _open_schedstat(pid)
        self._cpus = len(os.sched_getaffinity(pid))
        self._before, self._own_before = _read(self._first), _read(self._own)

    def start(self, began_s: float) -> None:
        self._began, self._ended, self._is_cut_short = round(began_s * 1e9), 0, False
        if self._log:
            self._log.begin(self._pid, self._began, self._cpus)

    def looking(self) -> None:
        """We are about to see whether it has ended."""
        self._own_after = _read(self._own)

    def still_running(self) -> None:
        """So our own waits until then did not lengthen it."""
        self._own_before = self._own_after

    def stop(self, ended_s: float) -> None:
        """The process has ended, and is not yet reaped."""
        self._ended, self._after = round(ended_s * 1e9), _read(self._first)

    def cut_short(self, now_s: float) -> None:
        """In place of `stop`: the process is out of time, and its delay counts up to now."""
        self.stop(now_s)
        self._is_cut_short = True

    def waited_s(self) -> float | None:
        """How long the first thread was ready and had no CPU, whoever held it. None where the kernel does not tell."""
        return round((self._after.waited - self._before.waited) / 1e9, 7) if self._ended and self._after.ran else None

    def queued_s(self, tree_cpu_s: float) -> float | None:
        """None where it cannot be told."""
        timeline = self._log.end(self._ended) if self._log else None
        if not (self._ended and self._after.ran):
            return None
        ran, waited = self._after.ran - self._before.ran, self._after.waited - self._before.waited
        wall, late = self._ended - self._began, self._own_after.waited - self._own_before.waited
        if self._is_cut_short:
            late = 0  # It went on working while we waited.
            waited += timeline.cut_short(self._ended) if timeline else 0
        if timeline is None or timeline.ended is None:
            queued, doubt = waited, tree_cpu_s * 1e9 - ran
        else:
            queued, doubt = delay_of_tree(timeline, waited)
            late = min(late, self._ended - timeline.ended)
        queued = max(0, min(queued + late, wall - ran))
        return round(queued / 1e9, 7) if doubt <= max(DOUBT_NS, DOUBT_SHARE * (wall - queued)) else None


def delay_of_tree(timeline: Timeline, first_waited: int) -> tuple[int, int]:
    """The delay that is certain, and how much more lost parallel work may have added."""
    if not timeline.forked:
        return first_waited, 0
    after_waking = max(0, first_waited - timeline.first_waited)
    certain = timeline.stalled + min(after_waking, timeline.before_first_woke)
    # Threads that take turns on an idle machine do so by their own design.
    contention = timeline.stalled + timeline.held_back + after_waking
    return certain, min(timeline.serialized, contention)


def _open_schedstat(who: int | str) -> int | None:
    try:
        return os.open(f"/proc/{who}/schedstat", os.O_RDONLY)
    except OSError:
        return None


def _read(descriptor: int | None) -> Scheduled:
    """Zeros where the kernel keeps no such totals."""
    if descriptor is not None:
        with suppress(OSError):
            ran, waited, _ = os.pread(descriptor, 128, 0).split()
            return Scheduled(int(ran), int(waited))
    return Scheduled(0, 0)
