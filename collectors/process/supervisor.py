"""Runs and measures one execution at a time, in a small process whose only children are those executions."""

import os
import shutil
import signal
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from math import inf
from pathlib import Path

from ..counters.counting import Counting
from ..disturbances import Disturbance, Sign
from ..errors import CannotCount, CollectorError
from ..execution import (
    FOLLOWING_SOURCES,
    QUEUED,
    RANK_QUEUED,
    REGION_COLUMNS,
    SYSTEM_COLUMNS,
    Execution,
    Measurement,
    Pass,
    PassKind,
    SourceName,
)
from ..machine.strain import StrainGauge
from ..queueing.gauge import QueueGauge
from ..regions import papi_regions
from ..regions.marker import ADDRESS_VARIABLE
from ..regions.server import RegionServer, listen
from ..sampling.sampler import ALWAYS, Sampler
from . import held_process
from .fork_server import ForkServer
from .output import END_BYTES, Output
from .preloaded import PreloadedServer
from .service import RunningService
from .starting import raise_descriptor_limit, starting
from .tree import PAUSE_S, Tree, adopt_orphans, has_ended
from .tree_logs import TreeLogs, add_samples, keep_drained
from .tree_watch import FIRST_LOOK_S, TreeWatch
from .waiting import Waiter

STRAGGLER_S = 0.25
"""How long helpers, such as Python's resource tracker, get to follow their program."""
READ_EVERY_S = 30
FROZEN_S = 3
"""A sleeping thread that wakes this late was not merely waiting for a CPU."""
SIMPLE_SOURCES = {SourceName.SYSTEM, SourceName.PERF_EVENT}


class Supervisor:
    def __init__(self, *, as_rank: bool = False) -> None:
        """A rank keeps the streams and the process group that its MPI launcher gave."""
        adopt_orphans()
        self.waiter = Waiter()
        self._as_rank = as_rank
        self._strain = StrainGauge()
        self._listener, self._address = listen()
        self._server: ForkServer | PreloadedServer | None = None
        self._logs: TreeLogs | None = None
        self._queue = QueueGauge()
        self._inherited_limits = raise_descriptor_limit()
        self._likely: Pass | None = None
        self._ahead: Counting | None = None
        """It counts what the next execution is likely to want, and is attached to the server's spare."""
        self.service: RunningService | None = None
        # Made by whoever needs it, so that a rank that mpirun kills leaves nothing behind.
        self._folder = Path(tempfile.gettempdir(), f"doe-{os.urandom(12).hex()}")

    def close(self) -> None:
        self.start_afresh()
        shutil.rmtree(self._folder, ignore_errors=True)

    def start_afresh(self) -> int:
        """End every child, so that the next execution descends from this process as it is now. Returns its pid."""
        self._drop_ahead()
        if self._logs:
            self._logs.close()
        if self._server:
            self._server.close()
        self._server = self._logs = None
        Tree().end_older_too()
        return os.getpid()

    def fresh_ancestor(self) -> int:
        """A process from which the next execution will descend, by forks that are yet to happen."""
        if isinstance(self._server, PreloadedServer) and self._server.serves(None):
            return self._server.pid
        return self.start_afresh()

    def run(self, execution: Execution) -> Measurement:
        """Without counting, and without ending what it leaves behind."""
        with ExitStack() as stack:
            tree = Tree()
            outputs = self._outputs(execution, tree, stack)
            pid = self._hold_alone(execution, outputs)
            began = time.monotonic()
            held_process.release(pid)
            timed_out = self._wait(pid, tree, began + (execution.timeout_s or inf)) is None
            measurement = Measurement(exit=0, timed_out=timed_out, values={"wall_s": time.monotonic() - began})
            if timed_out:
                tree.end()
        return _completed(measurement, tree.exits.get(pid), outputs)

    def start_service(self, execution: Execution, wanted: Pass) -> None:
        """Start a server, which is then this process's only business until `stop_service`."""
        with ExitStack() as stack:
            tree = Tree()
            outputs = self._outputs(execution, tree, stack)
            stack.callback(tree.end)
            pid = self._hold_alone(execution, outputs)
            sampler = self._sampler(pid, wanted, stack)
            self.service = RunningService(pid, tree, outputs, stack.pop_all())
        self.service.start(wanted, self.waiter, self._folder, sampler)

    def with_service(self, action: Callable[[RunningService], object]) -> object:
        assert self.service is not None
        return action(self.service)

    def stop_service(self) -> Measurement:
        assert self.service is not None
        service, self.service = self.service, None
        return service.end()

    def _hold_alone(self, execution: Execution, outputs: list[Output]) -> int:
        """Without a fork server."""
        with starting(execution), open(execution.stdin or os.devnull, "rb", buffering=0) as stdin:
            streams = {0: stdin.fileno(), 1: outputs[0].writer, 2: outputs[1].writer}
            pid = held_process.hold(execution.argv, execution.env, streams, execution.umask)
        held_process.confine(pid, self._inherited_limits | dict(execution.limits), execution.cpus)
        return pid

    def get_ahead(self) -> None:
        """While the caller is busy with the last execution's results, prepare for another like it."""
        if self._likely and self._ahead is None and isinstance(self._server, ForkServer):
            try:
                spare = self._server.take_spare()
            except (CollectorError, OSError):
                self.start_afresh()
                return
            self._ahead = Counting(self._likely, self._folder)
            self._ahead.attach_early(spare)

    def _drop_ahead(self) -> None:
        if self._ahead:
            self._ahead.close()
        self._likely = self._ahead = None

    def _counting(self, execution: Execution, wanted: Pass, env: Mapping[str, str]) -> Counting:
        """The one that was prepared, if it fits."""
        ahead, likely, server = self._ahead, self._likely, self._server
        same_counters = likely and likely.counters == wanted.counters and execution.cpus is None
        if ahead and same_counters and not execution.server and server and server.serves({**execution.env, **env}):
            self._likely = self._ahead = None
            return ahead
        self._drop_ahead()
        return Counting(wanted, self._folder)

    def measure(self, execution: Execution, wanted: Pass) -> Measurement:
        with ExitStack() as stack:
            env = {**papi_regions.environment(wanted, self._folder), ADDRESS_VARIABLE: self._address}
            counting = stack.enter_context(closing(self._counting(execution, wanted, env)))
            regions = stack.enter_context(
                closing(RegionServer(self._listener, self.waiter, counting, execution.sampled_region))
            )
            pid, tree, outputs = self._hold(execution.running(counting.command(execution.argv), env), wanted, stack)
            held_process.confine(pid, self._inherited_limits | dict(execution.limits), execution.cpus)
            sampler = self._sampler(pid, wanted, stack)
            if execution.server and isinstance(sampler, Sampler):
                sampler.adopt_mappings(pid)
            counting.attach(pid, will_exec=not execution.server)

            assert self._logs is not None
            self._logs.begin()
            self._queue.attach(pid, self._logs.switches)
            measurement = self._time(pid, tree, counting, execution.timeout_s or inf)
            if self._server and not tree.any_left():
                self._server.order_spare()
                if execution.cpus is None and wanted.counters.keys() <= SIMPLE_SOURCES:
                    self._likely = wanted
            refusal, measurement.libpapi = self._logs.end()
            lost = counting.lose_tree(refusal) if refusal else []
            measurement.values |= counting.read_final()
            measurement.line_counts = counting.line_counts()
            self._add_queued(measurement, wanted)
            aliases = set(wanted.counters.get(SourceName.SYSTEM, ())) - set(SYSTEM_COLUMNS)
            measurement.values |= regions.columns({*REGION_COLUMNS, *aliases}, lost, measurement.values.get(QUEUED))
            add_samples(measurement, sampler, regions.edges.get(execution.sampled_region or "", ALWAYS), regions.edges)
            measurement.disturbances += counting.disturbances + regions.disturbances
        papi_regions.collect(wanted, self._folder, measurement, execution.cpus)
        return _completed(measurement, tree.exits.get(pid), outputs)

    def _hold(self, execution: Execution, wanted: Pass, stack: ExitStack) -> tuple[int, Tree, list[Output]]:
        """The process, stopped before its exec. Leaving the stack ends its tree."""
        followed = not wanted.counters.keys().isdisjoint(FOLLOWING_SOURCES)
        if self._as_rank:
            tree = Tree()
            stack.callback(tree.end)
            with starting(execution):
                pid = held_process.hold(execution.argv, execution.env, {})
            os.setpgid(pid, os.getpgrp())
            held_process.confine(pid, {}, execution.cpus)  # First, since its execs are logged on its CPUs alone.
            self._logs = TreeLogs(self.waiter, pid, execs=followed, switches=False)
            return pid, tree, []
        with starting(execution):
            server = self._server_for(execution, followed)
            try:
                pid = server.take_spare()
            except CollectorError:
                self.start_afresh()
                raise
            tree = Tree(first=pid, helper=server.pid)
            outputs = self._outputs(execution, tree, stack)
            stack.callback(tree.end)
            server.hold(pid, execution, outputs[0].writer, outputs[1].writer)
        return pid, tree, outputs

    def _server_for(self, execution: Execution, followed: bool) -> ForkServer | PreloadedServer:
        if self._server and self._logs and self._server.serves(execution.env) and followed == self._logs.execs_wanted:
            return self._server
        self.start_afresh()
        self._server = PreloadedServer(execution) if execution.server else ForkServer(execution.env)
        self._logs = TreeLogs(self.waiter, self._server.pid, execs=followed, switches=True)
        return self._server

    def _sampler(self, pid: int, wanted: Pass, stack: ExitStack) -> Sampler | CannotCount | None:
        if wanted.sample_period_s is None:
            return None
        try:
            sampler = Sampler(pid, wanted.sample_period_s, timed=wanted.kind is PassKind.TIMED)
        except CannotCount as refusal:
            return refusal
        keep_drained(self.waiter, sampler.records, sampler.drain, stack)
        self.waiter.chore = sampler
        stack.callback(setattr, self.waiter, "chore", None)
        return sampler

    def _add_queued(self, measurement: Measurement, wanted: Pass) -> None:
        values = measurement.values
        queued_s = self._queue.queued_s(values.get("user_s", inf) + values.get("sys_s", inf))
        # Ranks wait for each other, and a quota holds a program back for its own use of the CPUs.
        own_doing = self._as_rank or any(disturbance.sign is Sign.QUOTA for disturbance in measurement.disturbances)
        if wanted.kind is PassKind.TIMED and queued_s is not None and not own_doing:
            values[QUEUED] = queued_s
        if wanted.kind is PassKind.TIMED and self._as_rank and (waited_s := self._queue.waited_s()) is not None:
            values[RANK_QUEUED] = waited_s

    def _time(self, pid: int, tree: Tree, counting: Counting, timeout_s: float) -> Measurement:
        """Let the process go, and return its time and memory once its whole tree has ended."""
        watch = None
        self._strain.start()
        self.waiter.continued = False
        began = time.monotonic()
        self._queue.start(began)
        counting.release(pid)
        ended_at = self._wait(pid, tree, began + min(timeout_s, FIRST_LOOK_S))
        if ended_at is None:
            watch = TreeWatch(self._server.pid if self._server else None)
            watch.start()
            try:
                ended_at = self._follow(pid, tree, began + timeout_s, counting)
            finally:
                watch.stop()
        timed_out = ended_at is None
        if ended_at is None:
            self._queue.cut_short(ended_at := time.monotonic())
        wall_s = ended_at - began

        disturbances = self._strain.stop(wall_s)
        if self.waiter.continued or pid in tree.stopped:
            disturbances.append(Disturbance(Sign.STOPPED))
        elif watch and watch.overslept_s > FROZEN_S:
            disturbances.append(Disturbance(Sign.FROZEN, (watch.overslept_s,)))
        if tree.any_left():
            disturbances += [] if timed_out else self._stragglers(tree)
            tree.end()
        peak_bytes = max(tree.largest_bytes, watch.together_bytes if watch else 0)
        return Measurement(
            exit=0,
            timed_out=timed_out,
            values={"wall_s": round(wall_s, 7), "max_rss_bytes": peak_bytes},
            disturbances=disturbances,
            programs=watch.names if watch else set(),
        )

    def _outputs(self, execution: Execution, tree: Tree, stack: ExitStack) -> list[Output]:
        outputs = []
        for path in (execution.stdout, execution.stderr):
            outputs.append(output := Output(path))
            stack.callback(output.close, tree.any_left)
            self.waiter.add(output.reader, partial(self._drain, output))
            stack.callback(self.waiter.remove, output.reader)
        return outputs

    def _drain(self, output: Output) -> None:
        if output.drain() < END_BYTES // 2:
            self.waiter.nap()

    def _wait(self, pid: int, tree: Tree, until: float) -> float | None:
        """The time at which the process was found to have ended, or None if it still runs at `until`."""
        while (now := time.monotonic()) < until:
            self.waiter.wait(min(until, now + READ_EVERY_S))
            # The clock is read before reaping, which takes a twentieth as long as a short program.
            self._queue.looking()
            if has_ended(pid):
                self._queue.stop(ended_at := time.monotonic())
                tree.reap()
                return ended_at
            self._queue.still_running()
            tree.reap(sparing=pid)
        return None

    def _follow(self, pid: int, tree: Tree, until: float, counting: Counting) -> float | None:
        """Like `_wait`, for a run of any length."""
        while (ended_at := self._wait(pid, tree, min(until, time.monotonic() + READ_EVERY_S))) is None:
            if time.monotonic() >= until:
                break
            counting.read_live()  # Energy counters wrap round.
        return ended_at

    def _stragglers(self, tree: Tree) -> list[Disturbance]:
        until = time.monotonic() + STRAGGLER_S
        while tree.any_left() and time.monotonic() < until:
            self.waiter.wait(min(until, time.monotonic() + PAUSE_S))
        names = sorted({process.name for process in tree.living()})
        return [Disturbance(Sign.LEFT_RUNNING, (", ".join(names),))] if names else []


def _completed(measurement: Measurement, status: int | None, outputs: list[Output]) -> Measurement:
    """With its exit status and the end of its output."""
    measurement.exit = -signal.SIGKILL if status is None else status  # It is stuck in the kernel, with SIGKILL pending.
    if outputs:
        measurement.stdout_end, measurement.stderr_end = (output.end for output in outputs)
        measurement.output_cut = any(output.cut for output in outputs)
    return measurement
