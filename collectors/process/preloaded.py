"""A Python that has done a program's imports, and forks the process of each measured execution.

It gives a held process as `ForkServer` does, but one that never execs: released, it goes on as the program.
"""

import os
import pickle
import signal
from contextlib import suppress

from ..errors import CollectorError
from ..execution import Execution
from . import held_process, libc

ORDERS, ANSWERS, GO, DETAILS = 3, 4, 5, 6
"""The server's descriptors."""
MOST_FORKS = 32
"""A server's forks share its addresses and hash seed, which may be lucky for one setting, so it is replaced."""
ENABLE_EVENTS = 32
"""PR_TASK_PERF_EVENTS_ENABLE, from linux/prctl.h."""
FORK_SAFE_THREADS = {"jemalloc_bg_thd"}
"""Arrow's allocator stops this one before a fork."""


class ServerFailed(CollectorError):
    """The execution has to start its own Python."""


class PreloadedServer:
    """The launcher's handle on the command `execution.server`, which calls `fork_executions`."""

    def __init__(self, execution: Execution) -> None:
        """Libraries read their variables, limits and CPUs as they load, so the server has those of the execution."""
        self._forks = 0
        their_orders, self._orders = os.pipe()
        self._answers, their_answers = os.pipe()
        their_go, self._go = os.pipe()
        self._details = os.memfd_create("doe-execution")
        theirs = {ORDERS: their_orders, ANSWERS: their_answers, GO: their_go, 0: os.open(os.devnull, os.O_RDWR)}
        streams = theirs | {1: theirs[0], 2: theirs[0], DETAILS: self._details}
        try:
            self.pid = held_process.hold(execution.server, execution.env, streams, execution.umask)
        finally:
            for descriptor in theirs.values():
                os.close(descriptor)
        held_process.confine(self.pid, execution.limits, execution.cpus)
        held_process.release(self.pid)

    def serves(self, _env: object) -> bool:
        """Executions that need other variables have another launcher."""
        return self._forks < MOST_FORKS

    def order_spare(self) -> None:
        """None is forked ahead, so that whoever starts to follow the server sees the next execution."""

    def take_spare(self) -> int:
        """The pid of a child of ours, in a process group of its own, that waits for `hold`."""
        self._forks += 1
        with suppress(BrokenPipeError):  # Reading will say so.
            os.write(self._orders, b"\n")
        said = b""
        while not said.endswith(b"\n"):
            said += (more := os.read(self._answers, 64))
            if not more or said == b"\n":
                raise ServerFailed
        os.setpgid(int(said), int(said))
        return int(said)

    def hold(self, spare: int, execution: Execution, stdout: int, stderr: int) -> None:
        """Return once the spare has stopped, just before it goes on as the program."""
        ours = f"/proc/{os.getpid()}/fd"
        streams = [os.path.abspath(execution.stdin or os.devnull), f"{ours}/{stdout}", f"{ours}/{stderr}"]
        details = pickle.dumps((list(execution.argv), dict(execution.env), os.fspath(execution.cwd), streams))
        os.ftruncate(self._details, os.pwrite(self._details, details, 0))
        os.write(self._go, b"\n")
        held_process.await_stop(spare)

    def close(self) -> None:
        for descriptor in (self._orders, self._go, self._answers, self._details):
            os.close(descriptor)


def start_events() -> None:
    """Start the perf events that this process has opened, which would wait in vain for an exec."""
    libc.call("prctl", ENABLE_EVENTS, 0, 0, 0, 0)


def fork_executions() -> list[str]:
    """Returns only in a forked execution that has been released, with its arguments."""
    if _has_other_threads():
        os._exit(1)
    while os.read(ORDERS, 1):
        # The outer fork ends at once, so that the inner one falls to the launcher.
        if not (outer := os.fork()):
            try:
                if not (spare := os.fork()):
                    return _become_execution()
                os.write(ANSWERS, str(spare).encode())
            except OSError:
                os._exit(1)
            os._exit(0)
        os.waitpid(outer, 0)
        os.write(ANSWERS, b"\n")
    os._exit(0)


def _has_other_threads() -> bool:
    """A fork would lack them, and might wait for them for ever. OpenBLAS ends its own at the first fork."""
    if not (trial := os.fork()):
        os._exit(0)
    os.waitpid(trial, 0)
    for thread in set(os.listdir("/proc/self/task")) - {str(os.getpid())}:
        with suppress(OSError), open(f"/proc/self/task/{thread}/comm") as name:
            if name.read().strip() not in FORK_SAFE_THREADS:
                return True
    return False


def _become_execution() -> list[str]:
    if not os.read(GO, 1):
        os._exit(0)
    argv, env, folder, streams = pickle.loads(os.pread(DETAILS, os.fstat(DETAILS).st_size, 0))
    os.closerange(ORDERS, DETAILS + 1)
    os.chdir(folder)
    for number, path in enumerate(streams):
        os.dup2(opened := os.open(path, os.O_WRONLY if number else os.O_RDONLY), number)
        os.close(opened)
    os.environ.update(env)
    os.kill(os.getpid(), signal.SIGSTOP)
    return list(argv)
