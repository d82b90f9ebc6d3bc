"""Samples a process tree by the kernel's CPU clock, which needs neither root nor hardware counters."""

import os
import re
import struct
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from math import inf
from typing import TypeVar

from ..counters import perf_event
from ..counters.records import (
    BY_EXEC,
    COMM,
    EXIT,
    FORK,
    LOST,
    MMAP2,
    SAMPLE,
    TASK,
    THROTTLE,
    WITH_COMM,
    WITH_MMAP,
    WITH_MMAP2,
    WITH_TASK,
    Records,
    text_in,
)
from ..errors import CannotCount, Reason
from .address_space import AddressSpace
from .python_looks import PythonLooks
from .samples import Address, Module, Samples, Stack

# From linux/perf_event.h.
MAPPED = struct.Struct("16xQQQ8xQ16x")
"""Of MMAP2: the address, size, offset and inode. The path follows."""
LOST_COUNT = struct.Struct("16xQ")
POINTERS_AT = 40
"""In a sample: past the header, the ids, the time, the number of pointers, and the mark that opens user mode."""
CODE_LINE = re.compile(rb"^(\w+)-(\w+) ..x. (\w+) \S+ (\d+) *(.*)", re.MULTILINE)
"""In /proc/PID/maps."""
NOT_FILES = ("//anon", "/memfd:", "/dev/zero", "/anon_hugepage", "[heap", "[stack", "[anon")

MOST_SAMPLES = 2**16
"""Past this, every other one is dropped. It leaves a share of 1% known to a twentieth."""
RING_BYTES, MANY_CPUS, SMALL_RING_BYTES = 256 * 2**10, 8, 64 * 2**10
"""A user may lock 516 KiB for each CPU, and 8 MiB for each process, by default."""
MOST_LOST_SHARE = 0.01
ALWAYS = (0, inf)

Item = TypeVar("Item")
Edges = Sequence[float]
"""Spans of time, whose beginnings and ends alternate."""


class Sampler:
    """For one execution, from the exec of a process that is held just before it."""

    def __init__(self, pid: int, period_s: float, *, timed: bool) -> None:
        cpus = os.sched_getaffinity(0) | os.sched_getaffinity(pid)
        flags = perf_event.FROM_EXEC | WITH_MMAP | WITH_MMAP2 | WITH_COMM | WITH_TASK
        ring_bytes = RING_BYTES if len(cpus) <= MANY_CPUS else SMALL_RING_BYTES
        self.records = Records(pid, cpus, flags, ring_bytes, round(period_s * 1e9))
        self._period_s = period_s
        self._spaces: dict[int, AddressSpace] = {}
        self._kept: list[tuple[float, Stack]] = []
        self._newest: dict[tuple[int, int], tuple[float, Address]] = {}
        self._python = PythonLooks(period_s, timed)
        self._seen = self._lost = 0
        self._stride = 1
        self._throttled = False

    @property
    def due(self) -> float:
        """When `look` should next be called."""
        return self._python.due

    def look(self) -> None:
        self._newest.clear()
        self.drain()
        self._python.look(self._newest)

    def drain(self) -> None:
        for time_ns, kind, flags, pid, tid, record in self.records.take():
            if kind == SAMPLE:
                self._seen += 1
                if self._seen % self._stride == 0:
                    self._keep(time_ns / 1e9, pid, tid, record)
            elif kind == MMAP2:
                self._map(pid, record)
            elif kind == COMM and flags & BY_EXEC:
                self._spaces[pid] = AddressSpace(pid)
            elif kind == FORK:
                self._fork(*TASK.unpack_from(record)[:2])
            elif kind == EXIT:
                self._exit(pid)
            elif kind == LOST:
                self._lost += LOST_COUNT.unpack_from(record)[0]
            elif kind == THROTTLE:
                self._throttled = True

    def _space(self, pid: int) -> AddressSpace:
        if pid not in self._spaces:
            self._spaces[pid] = AddressSpace(pid)
        return self._spaces[pid]

    def _keep(self, taken: float, pid: int, tid: int, record: bytes) -> None:
        if stack := self._space(pid).stack(memoryview(record)[POINTERS_AT:].cast("Q")):
            self._kept.append((taken, stack))
            self._newest[pid, tid] = taken, stack[0]
        if len(self._kept) >= MOST_SAMPLES:
            del self._kept[::2]
            self._stride *= 2

    def _map(self, pid: int, record: bytes) -> None:
        start, size, offset, inode = MAPPED.unpack_from(record)
        self._add_code(pid, start, size, offset, inode, text_in(record, MAPPED.size))

    def adopt_mappings(self, pid: int) -> None:
        """For a process that will not exec, and so has mapped its code already."""
        with open(f"/proc/{pid}/maps", "rb") as maps:
            for start, end, offset, inode, path in CODE_LINE.findall(maps.read()):
                start, end, offset = (int(number, 16) for number in (start, end, offset))
                self._add_code(pid, start, end - start, offset, int(inode), os.fsdecode(path) or NOT_FILES[0])
        self._python.due = time.monotonic()

    def _add_code(self, pid: int, start: int, size: int, offset: int, inode: int, path: str) -> None:
        self._python.note_mapped(path)
        self._space(pid).map(start, size, offset, None if path.startswith(NOT_FILES) else Module(path, inode))

    def _fork(self, pid: int, parent: int) -> None:
        if pid == parent:
            self._space(pid).threads += 1
        else:
            self._spaces[pid] = AddressSpace(pid, self._spaces.get(parent))

    def _exit(self, pid: int) -> None:
        space = self._space(pid)
        space.threads -= 1
        if not space.threads:
            del self._spaces[pid]

    def finish(self, edges: Edges = ALWAYS) -> Samples:
        """The samples in `edges`. Raises `CannotCount` if so many are missing that they would understate the time."""
        self.drain()
        if self._throttled or self._lost > MOST_LOST_SHARE * self._seen:
            raise CannotCount(Reason.SAMPLES_LOST)
        return self.during(edges)

    def during(self, edges: Edges) -> Samples:
        return Samples(self._period_s * self._stride, _within(edges, self._kept), _within(edges, self._python.pairs))


def _within(edges: Edges, timed: Iterable[tuple[float, Item]]) -> Counter[Item]:
    return Counter(item for taken, item in timed if bisect_right(edges, taken) % 2)


def try_sampling() -> None:
    """Raises `CannotCount` if the kernel will not sample for this user."""
    Sampler(os.getpid(), 1.0, timed=True).records.close()
