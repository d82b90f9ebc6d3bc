"""The launcher's side of `doe.region`."""

import os
import socket
import struct
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, MutableSequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from operator import add

from ..counters import system
from ..counters.counting import Counting
from ..disturbances import Disturbance, Sign
from ..execution import QUEUED
from ..process.waiting import Waiter
from .marker import GO_ON, MESSAGE, MOST_DESCRIPTORS, USAGE_FIELDS, WAIT

MOST_REGIONS = 1000
"""Each adds columns. A program with more has put a loop's index in their names."""
MOST_SAMPLED_REGIONS = 20
"""Each has a profile of its own in every run."""
MOST_MESSAGES_AT_ONCE = 1000
"""From one process, so that a busy one cannot keep the launcher from the others or from the timeout."""
FEW_MESSAGES = MOST_MESSAGES_AT_ONCE // 10
"""Below this the launcher naps, so that it is not woken for each message of a program that need not wait."""
LONGEST_MESSAGE = 8192
CREDENTIALS = struct.Struct("iII")
"""Linux's struct ucred: process, user and group."""

Counts = dict[str, float]


@dataclass
class RegionTotals:
    """One region's time and counts. They run while it is open in at least one process, so nothing counts twice."""

    open_in: int = 0
    calls: int = 0
    wall_s: float = 0
    used: list[float] = field(default_factory=lambda: [0] * len(USAGE_FIELDS))
    counts: Counts | None = None
    began: float = inf
    at_opening: Counts = field(default_factory=dict)

    def open(self, now: Counts) -> None:
        self.open_in += 1
        if self.open_in == 1:
            self.began, self.at_opening = inf, now

    def close(self, now: Counts, ended: float, calls: int, began: float, *used: float) -> None:
        self.open_in -= 1
        self.calls += calls
        self.used = list(map(add, self.used, used))
        self.began = min(self.began, began)
        if self.open_in == 0:
            self.wall_s += ended - self.began
            so_far = dict.fromkeys(now, 0.0) if self.counts is None else self.counts
            whole = [name for name in so_far if name in now and name in self.at_opening]
            self.counts = {name: so_far[name] + now[name] - self.at_opening[name] for name in whole}

    def queued_s(self, of_run: float) -> float | None:
        """Code that never waits of its own accord is either running or queued. Of other code, it cannot be told."""
        used = system.named(*self.used)
        if used["voluntary_switches"]:
            return None
        return min(of_run, max(0.0, self.wall_s - used["user_s"] - used["sys_s"]))


def listen() -> tuple[socket.socket, str]:
    """A socket that serves one execution after another, and the address that programs are told."""
    address = f"doe-{os.urandom(8).hex()}"
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind("\0" + address)
    listener.listen()
    return listener, address


class RegionServer:
    """Listens during one execution."""

    def __init__(self, listener: socket.socket, waiter: Waiter, counting: Counting, sampled: str | None) -> None:
        self._sampled = sampled
        self.edges: dict[str, MutableSequence[float]] = {}
        """For the first regions, and the one that is `sampled`, the times at which each opened and closed, in turn."""
        self.disturbances: list[Disturbance] = []
        self._waiter = waiter
        self._counting = counting
        self._shared: list[int] | None = None
        self._regions: dict[str, RegionTotals] = defaultdict(RegionTotals)
        self._connections: list[socket.socket] = []
        self._listener = listener
        waiter.add(self._listener.fileno(), self._accept)

    def _accept(self) -> None:
        connection = self._listener.accept()[0]
        _, user, _ = CREDENTIALS.unpack(connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, CREDENTIALS.size))
        if user != os.geteuid():
            connection.close()
            return
        connection.setblocking(False)
        self._connections.append(connection)
        self._waiter.add(connection.fileno(), self._serve)
        shared = self._counting.descriptors()
        self._shared = shared if shared is not None and len(shared) <= MOST_DESCRIPTORS else None
        with suppress(ConnectionError):
            socket.send_fds(connection, [WAIT if self._shared is None else GO_ON], self._shared or [])

    def _serve(self) -> bool:
        """Take the waiting messages of all processes in the order of time. Tells whether there were any."""
        messages = [(MESSAGE.unpack_from(message), message, sender) for sender, message in self._receive()]
        for details, message, sender in sorted(messages, key=lambda entry: entry[0]):
            readings, _, name = message[MESSAGE.size :].rpartition(b"\0")
            now = self._counting.read_live() if self._shared is None else self._counting.decode(readings)
            if self._shared is None:
                with suppress(OSError):
                    sender.send(GO_ON)
            self._note(name.decode(), now, details)
        if self._shared is not None and 0 < len(messages) < FEW_MESSAGES:
            self._waiter.nap()
        return bool(messages)

    def _receive(self) -> Iterator[tuple[socket.socket, bytes]]:
        for connection in list(self._connections):
            with suppress(BlockingIOError, ConnectionError):
                for _ in range(MOST_MESSAGES_AT_ONCE):
                    if not (message := connection.recv(LONGEST_MESSAGE)):
                        self._drop(connection)
                        break
                    yield connection, message

    def _note(self, name: str, now: Counts, details: tuple[float, ...]) -> None:
        ended, calls, *rest = details
        if name not in self._regions and len(self._regions) == MOST_REGIONS:
            self.disturbances = [Disturbance(Sign.TOO_MANY_REGIONS, (MOST_REGIONS,))]
        elif calls:
            region = self._regions[name]
            region.close(now, ended, int(calls), *rest)
            is_sampled = name in self.edges or name == self._sampled or len(self.edges) < MOST_SAMPLED_REGIONS
            if is_sampled and not region.open_in:
                self.edges.setdefault(name, array("d")).extend((region.began, ended))
        else:
            self._regions[name].open(now)

    def _drop(self, connection: socket.socket) -> None:
        self._connections.remove(connection)
        self._waiter.remove(connection.fileno())
        connection.close()

    def columns(self, system_names: Collection[str], lost: Collection[str], queued_s: float | None) -> Counts:
        """Each region's columns, without the counters that are `lost`. `queued_s` is the whole run's."""
        while self._connections and self._serve():
            pass
        columns: Counts = {}
        for name, region in self._regions.items():
            if region.open_in:
                self.disturbances.append(Disturbance(Sign.REGION_NEVER_ENDED, (name,)))
                continue
            used = {column: value for column, value in system.named(*region.used).items() if column in system_names}
            values = {"wall_s": region.wall_s, **used, "calls": region.calls, **(region.counts or {})}
            if queued_s is not None and (own := region.queued_s(queued_s)) is not None:
                values[QUEUED] = own
            columns |= {f"{name}.{column}": round(value, 9) for column, value in values.items() if column not in lost}
        return columns

    def close(self) -> None:
        for connection in list(self._connections):
            self._drop(connection)
        self._waiter.remove(self._listener.fileno())
