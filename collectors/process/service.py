"""A server that runs beside a measured execution, under a launcher of its own, and is counted only during it."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from ..counters.counting import Counting
from ..counters.system import under_perfs_names
from ..errors import CannotCount
from ..execution import FOLLOWING_SOURCES, Measurement, Pass, SourceName
from ..sampling.sampler import Sampler
from . import live_usage
from .output import Output
from .tree import Tree
from .tree_logs import TreeLogs, add_samples
from .tree_watch import TreeWatch
from .waiting import Waiter


class RunningService:
    """Its counters run from its start, since only then do they follow every thread and child, and are read twice."""

    def __init__(self, pid: int, tree: Tree, outputs: list[Output], stack: ExitStack) -> None:
        """`pid` is held. Leaving the stack ends its tree."""
        self._pid, self._tree, self._outputs, self._stack = pid, tree, outputs, stack

    def start(self, wanted: Pass, waiter: Waiter, folder: Path, sampler: Sampler | CannotCount | None) -> None:
        self._sampler = sampler
        following = {source: names for source, names in wanted.counters.items() if source in FOLLOWING_SOURCES}
        self._aliases = wanted.counters.get(SourceName.SYSTEM, ())
        self._counting = self._stack.enter_context(closing(Counting(replace(wanted, counters=following), folder)))
        self._counting.attach(self._pid)
        self._logs = self._stack.enter_context(TreeLogs(waiter, self._pid, execs=bool(following), switches=False))
        self._logs.begin()
        self._counting.release(self._pid)

    def reap(self) -> None:
        self._tree.reap()

    def has_ended(self) -> bool:
        """A first process that exits with 0 and leaves others running has only put the server in the background."""
        return not self._tree.any_left() or bool(self._tree.exits.get(self._pid))

    def begin_counting(self) -> None:
        self._tree.reap()
        self._knows_peak = live_usage.reset_peaks()
        self._watch = TreeWatch(None)
        self._watch.start()
        self._stack.callback(self._watch.stop)
        self._before = live_usage.used_so_far() | self._counting.read_live()
        self._began = time.monotonic()

    def end_counting(self) -> Measurement:
        """What it has used since `begin_counting`, under the columns' plain names."""
        ended = time.monotonic()
        if refusal := self._logs.end()[0]:
            self._counting.lose_tree(refusal)
        self._tree.reap()
        now = self._counting.read_final() | live_usage.used_so_far()
        self._watch.stop()
        grown = {name: round(value - self._before[name], 6) for name, value in now.items() if name in self._before}
        # A total falls if a parent discards its children's accounts, by ignoring SIGCHLD.
        values = {name: value for name, value in grown.items() if value >= 0}
        values |= {name: value for name, value in under_perfs_names(values).items() if name in self._aliases}
        if self._knows_peak and (peak_bytes := live_usage.largest_peak_bytes()):
            values["max_rss_bytes"] = max(peak_bytes, self._watch.together_bytes)
        measurement = Measurement(exit=0, values=values, disturbances=self._counting.disturbances)
        add_samples(measurement, self._sampler, (self._began, ended), {})
        return measurement

    def end(self) -> Measurement:
        """End its tree, and return its exit status and the end of its output."""
        self._stack.close()
        stdout_end, stderr_end = (output.end for output in self._outputs)
        return Measurement(exit=self._tree.exits.get(self._pid, 0), stdout_end=stdout_end, stderr_end=stderr_end)
