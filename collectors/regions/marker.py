"""Marks the parts of a program that doe is to measure: `with region("solve"):`. Without doe it does nothing.

This file is `doe.region`, and `doe init region` copies it as `doe_region.py` for a program whose Python has no doe.
So it stands alone, runs on Python 3.7 and later, and its messages never change: copies outlive releases.
It imports little, since a measured program's imports are measured too. It is under doe's MIT licence.
"""

from __future__ import annotations

import os
import struct
import sys
from _thread import RLock
from operator import add, attrgetter, sub
from time import monotonic

TYPE_CHECKING = False  # Importing it from typing would take several milliseconds.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Function = TypeVar("Function", bound=Callable[..., Any])

ADDRESS_VARIABLE = "DOE_REGIONS"
USAGE_FIELDS = ("ru_utime", "ru_stime", "ru_minflt", "ru_majflt", "ru_nvcsw", "ru_nivcsw")
MESSAGE = struct.Struct(f"dqd{len(USAGE_FIELDS)}d")
"""The time, then the calls, the start and the usage of a visit that ends, or zeros for one that begins.
The counters' readings follow, a NUL and the name."""
WAIT, GO_ON = b"w", b"g"
"""The launcher's greeting. Either it reads the counters while the program waits, or it hands over their descriptors."""
MOST_DESCRIPTORS = 128
"""Linux passes at most 253 in a message."""
MOST_NAME_CHARACTERS = 200
CLOSE_ON_EXEC = 0x40000000
"""Linux's MSG_CMSG_CLOEXEC."""
GENERATOR, COROUTINE = 0x20, 0x80
"""A code object's flags, as in `inspect`, which is slow to import."""


class region:
    """Measures a block or, as a decorator, a function. Its columns are `NAME.wall_s`, `NAME.PAPI_TOT_INS` and so on.

    Regions may nest, repeat, and be open in several threads or processes at once. A region covers all that the program
    does, in any thread, while it is open anywhere. Outside an experiment it does nothing.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str) or not 0 < len(name) <= MOST_NAME_CHARACTERS or not name.isprintable():
            raise ValueError(f"A region's name is a line of 1 to {MOST_NAME_CHARACTERS} characters, not {name!r}.")
        self.name = name

    def __enter__(self) -> None:
        if _reporter:
            _reporter.open(self.name)

    def __exit__(self, *_: object) -> None:
        if _reporter:
            _reporter.close(self.name)

    def __call__(self, function: Function) -> Function:
        """The function with its body in this region. A generator's or coroutine's body runs only after the call."""
        from functools import wraps

        def call(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        def iterate(*args: Any, **kwargs: Any) -> Any:
            with self:
                return (yield from function(*args, **kwargs))

        async def wait(*args: Any, **kwargs: Any) -> Any:
            with self:
                return await function(*args, **kwargs)

        flags = function.__code__.co_flags if hasattr(function, "__code__") else 0
        wrapper = {GENERATOR: iterate, COROUTINE: wait}.get(flags & (GENERATOR | COROUTINE), call)
        return wraps(function)(wrapper)  # type: ignore[return-value]


class _Visit:
    """A stretch of time in which a region is open somewhere in this process."""

    depth = calls = 1

    def __init__(self, used: list[float]) -> None:
        self.used = used
        self.began = monotonic()


class _Reporter:
    """Tells the launcher, whose counters follow every thread. Nothing waits for the exit, which workers skip."""

    _OPENING = (0,) * (2 + len(USAGE_FIELDS))

    def __init__(self) -> None:
        import _socket  # The `socket` module takes ten times as long to import.
        import resource

        self._resource, self._fields = resource, attrgetter(*USAGE_FIELDS)
        self._lock = RLock()
        self._visits: dict[str, _Visit] = {}
        self._socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        self._greeting = b""
        self._counters: list[int] = []

    def open(self, name: str) -> None:
        with self._lock:
            visit = self._visits.get(name)
            if visit:
                visit.depth += 1
                visit.calls += 1
            else:
                self._send(MESSAGE.pack(monotonic(), *self._OPENING), name)
                self._visits[name] = _Visit(self._usage())

    def close(self, name: str) -> None:
        with self._lock:
            ended = monotonic()
            visit = self._visits.get(name)
            if not visit:
                return  # Opened before a fork.
            visit.depth -= 1
            if not visit.depth:
                used = map(sub, self._usage(), visit.used)
                self._send(MESSAGE.pack(ended, visit.calls, visit.began, *used), name)
                del self._visits[name]

    def _usage(self) -> list[float]:
        own = self._resource.getrusage(self._resource.RUSAGE_SELF)
        reaped = self._resource.getrusage(self._resource.RUSAGE_CHILDREN)
        return list(map(add, self._fields(own), self._fields(reaped)))

    def _send(self, message: bytes, name: str) -> None:
        try:
            if not self._greeting:
                self._connect()
            for counter in self._counters:
                message += os.read(counter, 64)
            self._socket.send(message + b"\0" + name.encode())
            if self._greeting == WAIT:
                self._socket.recv(1)
        except OSError:
            return  # A program that cannot reach the launcher, from another node say, runs on unmeasured.

    def _connect(self) -> None:
        self._socket.connect("\0" + _address)
        self._greeting, parcels, *_ = self._socket.recvmsg(1, 64 + 4 * MOST_DESCRIPTORS, CLOSE_ON_EXEC)
        self._counters = [counter for _, _, parcel in parcels for counter in memoryview(parcel).cast("i")]


class unreported:
    """Within it no region counts, here or in the processes that start meanwhile."""

    def __enter__(self) -> None:
        global _reporter
        self._reporter, _reporter = _reporter, None
        self._address = os.environ.pop(ADDRESS_VARIABLE, None)

    def __exit__(self, *_: object) -> None:
        global _reporter
        _reporter = self._reporter
        if self._address:
            os.environ[ADDRESS_VARIABLE] = self._address


def _begin_in_child() -> None:
    global _reporter
    _reporter = _reporter and _Reporter()


# Where doe calls a function, its own module is loaded first, and only that one knows which calls are warm-ups.
_original = sys.modules.get("doe.collectors.regions.marker")
if _original:
    region = _original.region  # type: ignore[misc]

_address = os.environ.get(ADDRESS_VARIABLE, "")
_reporter = _Reporter() if _address else None
if _address:
    os.register_at_fork(after_in_child=_begin_in_child)
