"""Follows the system calls of an untimed step with ptrace(2).

A seccomp filter would stop the step less often, but it cannot be taken off again: it would disable sudo, and stay on a
server that a hook leaves running. A tracer can let go, and the kernel lets go of all when the tracer's thread ends.
"""

import ctypes
import errno
import os
import shutil
import signal
import stat
import struct
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from ..process import ptrace
from .system_calls import CALLS, SystemCall, Use
from .trace import Trace

# From linux/ptrace.h, linux/wait.h, linux/prctl.h, linux/fcntl.h and linux/limits.h.
OPTIONS = ptrace.MARK_SYSCALLS | ptrace.FOLLOW_FORK | ptrace.FOLLOW_VFORK | ptrace.FOLLOW_CLONE | ptrace.REPORT_EXEC
SYSCALL_STOP = signal.SIGTRAP | 0x80
SYSCALL_INFO = struct.Struct("=B3xI16xQ6Q")
"""ptrace_syscall_info: the kind of stop and the architecture, and at an entry the call's number and arguments."""
ENTRY = 1
ALL_OF_THIS_THREAD = 0x40000000 | 0x20000000  # __WALL | __WNOTHREAD
SET_PTRACER = 0x59616D61
AT_CWD = -100
LONGEST_PATH = 4096

LET_GO_EVERY_S = 0.01
HANDSHAKE = 'echo $$ >"$1"; read -r _ <"$2"; shift 2; exec "$@"'
DATE_READERS = ("make", "gmake", "ninja")
"""They build from a source's date, so a source that is up to date is never opened."""

_ptrace = ctypes.CDLL(None, use_errno=True).ptrace
_ptrace.argtypes, _ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long


@contextmanager
def traced(
    argv: Sequence[str], start_at: str | None = None, *, lives_on: bool = False
) -> Iterator[tuple[list[str], Trace]]:
    """A command to run in place of `argv`, and its trace, which is ready on leaving.

    Another process must start it: a thread that waits for it here would take the stops that are meant for the tracer.
    With `start_at`, nothing counts until the first process itself has opened that file. A command that `lives_on`,
    such as a server, is let go on leaving.
    """
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="doe-"))
        pipes, descriptors = [f"{folder}/pid", f"{folder}/go"], []
        for pipe in pipes:
            os.mkfifo(pipe)
            descriptors.append(os.open(pipe, os.O_RDWR))
            stack.callback(os.close, descriptors[-1])
        tracer = _Tracer(start_at, lives_on=lives_on)
        thread = threading.Thread(target=tracer.serve, args=descriptors, daemon=True)
        thread.start()
        # Unlike dash, `bash -p` hands on exported functions, such as `module`.
        shell = [bash, "--norc", "-p"] if (bash := shutil.which("bash")) else ["/bin/sh"]
        try:
            yield [*shell, "-c", HANDSHAKE, "doe", *pipes, *argv], tracer.trace
        finally:
            os.write(descriptors[0], b"\n")  # In case the command never started.
            while lives_on and thread.is_alive():
                tracer.let_go()
                thread.join(LET_GO_EVERY_S)
            thread.join()
            tracer.trace.finish()


class _Tracer:
    def __init__(self, start_at: str | None, *, lives_on: bool) -> None:
        self.trace = Trace()
        self._start_at = start_at
        self._lives_on, self._is_leaving = lives_on, False
        self._followed: set[int] = set()
        self._programs: dict[int, str] = {}
        self._info = ctypes.create_string_buffer(SYSCALL_INFO.size)
        self._info_address = ctypes.addressof(self._info)

    def let_go(self) -> None:
        """Called from another thread. SIGCONT wakes the tracer, and means nothing to a process that is running."""
        self._is_leaving = True
        for pid in self._followed.copy():
            with suppress(OSError):
                os.kill(pid, signal.SIGCONT)

    def serve(self, announcement: int, permission: int) -> None:
        """Seize the process that announces itself, and follow its tree until it ends."""
        words = os.read(announcement, 64).split()
        root = int(words[0]) if words else 0
        self.trace.complete = bool(root) and _ptrace(ptrace.SEIZE, root, 0, OPTIONS) == 0
        if self.trace.complete:
            _ptrace(ptrace.INTERRUPT, root, 0, 0)
        os.write(permission, b"\n")
        following = self.trace.complete
        while following and not self._is_leaving:
            try:
                pid, status = os.waitpid(-1, ALL_OF_THIS_THREAD)
            except ChildProcessError:
                return
            if self._start_at and pid != root:
                _ptrace(ptrace.DETACH, pid, 0, 0)  # A login shell's many helpers need not be slowed.
            elif self._resume(pid, status):
                self._followed.add(pid)
            else:
                self._followed.discard(pid)
                following = pid != root or self._lives_on  # A server may go on in the background.

    def _resume(self, pid: int, status: int) -> bool:
        """Whether the process is still followed."""
        if not os.WIFSTOPPED(status):
            self._programs.pop(pid, None)
            return False
        number, event = os.WSTOPSIG(status), status >> 16
        if number == SYSCALL_STOP and not self._on_system_call(pid):
            self.trace.complete = False
            _ptrace(ptrace.DETACH, pid, 0, 0)
            return False
        if event == ptrace.EXEC_EVENT:
            self._on_exec(pid)
        if event == ptrace.STOP_EVENT and number != signal.SIGTRAP:
            _ptrace(ptrace.LISTEN, pid, 0, 0)  # Job control has stopped it, and it stays so until SIGCONT.
        else:
            _ptrace(ptrace.SYSCALL, pid, 0, 0 if event or number == SYSCALL_STOP else number)
        return True

    def _on_system_call(self, pid: int) -> bool:
        """False if the process has to be let go. Linux tells of system calls in this way since 5.3."""
        if _ptrace(ptrace.GET_SYSCALL_INFO, pid, SYSCALL_INFO.size, self._info_address) < 0:
            return ctypes.get_errno() == errno.ESRCH  # It has just been killed.
        kind, architecture, number, *arguments = SYSCALL_INFO.unpack(self._info)
        if architecture not in CALLS:
            return False
        if kind != ENTRY or not (call := CALLS[architecture].get(number)):
            return True
        if call.use in (Use.TRACE, Use.PRCTL):
            # A process can have only one tracer, and debuggers and LeakSanitizer need that place.
            return call.use is Use.PRCTL and arguments[0] != SET_PTRACER
        try:
            return self._on_file(pid, call, arguments)
        except (OSError, OverflowError):
            return True  # It has been killed, or it passed a bad address.

    def _on_file(self, pid: int, call: SystemCall, arguments: list[int]) -> bool:
        program = self._program(pid)
        if call.use is Use.LOOK and program not in DATE_READERS:
            return True
        path = _path(pid, call, arguments)
        if self._start_at:
            self._start_at = None if path == self._start_at else self._start_at
        elif call.use is Use.REPLACE:
            self.trace.note_target(path)
        elif call.use in (Use.EXECUTE, Use.LOOK):
            self.trace.note_read(path)
        else:
            flags = arguments[call.path + 1]
            if call.use is Use.OPEN_HOW:
                flags = struct.unpack("Q", _memory(pid, flags, 8).ljust(8, b"\0"))[0]
            self._on_open(program, path, flags)
        return call.use is not Use.EXECUTE or not _gains_privileges(path)

    def _on_open(self, program: str, path: str, flags: int) -> None:
        """git reads every edited file, notes too, to see whether it is edited. What it gives out comes from commits."""
        if program == "touch" and os.path.exists(path):
            return  # It opens for writing, but leaves a source a source.
        if not program.startswith("git") or flags & os.O_ACCMODE != os.O_RDONLY:
            self.trace.note_open(path, flags)
        elif path.endswith("/HEAD"):
            self.trace.git_folders.add(os.path.dirname(path))

    def _on_exec(self, pid: int) -> None:
        self._programs.pop(pid, None)
        with suppress(OSError):
            if not self._start_at and self._program(pid) == "git":
                with open(f"/proc/{pid}/cmdline", "rb") as file:
                    self.trace.git_arguments.update(os.fsdecode(file.read()).split("\0")[1:-1])

    def _program(self, pid: int) -> str:
        if pid not in self._programs:
            self._programs[pid] = os.path.basename(os.readlink(f"/proc/{pid}/exe"))
        return self._programs[pid]


def _memory(pid: int, address: int, size: int) -> bytes:
    descriptor = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(descriptor, size, address)
    finally:
        os.close(descriptor)


def _path(pid: int, call: SystemCall, arguments: list[int]) -> str:
    path = os.fsdecode(_memory(pid, arguments[call.path], LONGEST_PATH).partition(b"\0")[0])
    if not path.startswith("/"):
        start = ctypes.c_int(arguments[call.path - 1]).value if call.at else AT_CWD
        folder = os.readlink(f"/proc/{pid}/cwd" if start == AT_CWD else f"/proc/{pid}/fd/{start}")
        path = f"{folder}/{path}"
    # After a symbolic link, `..` does not undo the step before it.
    before, dots, after = path.rpartition("/../")
    if dots and os.path.exists(path):
        path = f"{os.path.realpath(before + dots)}/{after}"
    return os.path.normpath(path)


def _gains_privileges(program: str) -> bool:
    """A traced program would run without them."""
    if os.geteuid() == 0:
        return False
    return bool(os.stat(program).st_mode & (stat.S_ISUID | stat.S_ISGID)) or "security.capability" in os.listxattr(
        program
    )
