"""Starts a process that waits just before its exec, so that counters can attach and the clock can start.

The kernel charges a process with the peak memory of the image that it replaces. So it is forked by a shell, which is
smaller than any Python. The shell is then killed, and the process falls to us, since we adopt orphans.
"""

import os
import resource
import shlex
import shutil
import signal
from collections.abc import Callable, Collection, Mapping, Sequence

from ..errors import CannotCount, CollectorError, Reason
from . import libc
from .ptrace import CONTINUE, DETACH, EXEC_EVENT, REPORT_EXEC, SEIZE

SCRIPT = '({exports}kill -s STOP 0; exec "$@"); :'
RESET_SIGNALS = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}


def hold(argv: Sequence[str], env: Mapping[str, str], streams: Mapping[int, int], umask: int | None = None) -> int:
    """The pid of a stopped child, in a process group of its own, that will become `argv` when it is released."""
    later = [name for name in env if is_for_loader(name)]
    script = SCRIPT.format(exports="".join(f"export {name}={shlex.quote(env[name])}; " for name in later))
    if umask is not None:
        script = f"umask {umask:o}; {script}"
    group = spawn_shell(script, argv, {name: value for name, value in env.items() if name not in later}, streams)
    if not os.WIFSTOPPED(os.waitpid(group, os.WUNTRACED)[1]):
        raise CollectorError("No process could be started. The system may be out of memory or processes.")
    os.kill(group, signal.SIGKILL)
    os.waitpid(group, 0)
    held = os.waitid(os.P_PGID, group, os.WSTOPPED | os.WNOWAIT)
    assert held is not None
    return held.si_pid


def await_stop(pid: int) -> None:
    """Return once a child that is preparing to become the program has stopped itself."""
    change = os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    if change is None or change.si_code != os.CLD_STOPPED:
        raise ValueError("its folder, input or variables could not be set up")


def spawn_shell(script: str, arguments: Sequence[str], env: Mapping[str, str], streams: Mapping[int, int]) -> int:
    """The pid of a shell in a process group of its own. `streams` maps its descriptors to ours."""
    shell = _shell(env)
    return os.posix_spawn(
        shell[0],
        [*shell, "-c", script, "doe", *arguments],
        env,
        file_actions=[(os.POSIX_SPAWN_DUP2, descriptor, number) for number, descriptor in streams.items()],
        setpgroup=0,
        setsigdef=RESET_SIGNALS,
    )


def is_for_loader(name: str) -> bool:
    """The loader's variables are meant for the program, and must not load anything into the shell."""
    return name.startswith("LD_") and is_variable(name)


def _shell(env: Mapping[str, str]) -> list[str]:
    """dash drops names such as `a.b` and bash's exported functions, `module` among them. `bash -p` hands them on."""
    if not all(map(is_variable, env)) and (bash := shutil.which("bash")):
        return [bash, "--norc", "-p"]
    return ["/bin/sh"]


def is_variable(name: str) -> bool:
    return name.isascii() and name.isidentifier()


def confine(pid: int, limits: Mapping[int, tuple[int, int]], cpus: Collection[int] | None) -> None:
    """Give a held process its limits and its CPUs."""
    _limit(pid, limits)
    if cpus is not None:
        _pin(pid, cpus)


def _pin(pid: int, cpus: Collection[int]) -> None:
    try:
        os.sched_setaffinity(pid, cpus)
        # The kernel silently leaves out the CPUs that it cannot give.
        if os.sched_getaffinity(pid) == set(cpus):
            return
    except (OSError, ValueError, OverflowError):
        pass
    raise CollectorError(f"CPUs {sorted(cpus)} are not all available. Choose from {sorted(os.sched_getaffinity(0))}.")


def _limit(pid: int, limits: Mapping[int, tuple[int, int]]) -> None:
    for which, soft_and_hard in limits.items():
        try:
            resource.prlimit(pid, which, soft_and_hard)
        except (OSError, ValueError) as error:
            raise CollectorError(f"The limit {soft_and_hard} cannot be set for resource {which}: {error}") from error


def trace(pid: int) -> None:
    """Arrange for a held process to stop once more, just after its exec."""
    try:
        libc.call("ptrace", SEIZE, pid, 0, REPORT_EXEC)
    except OSError as error:
        raise CannotCount(Reason.NO_PTRACE, error.strerror) from error


def release(pid: int) -> None:
    os.kill(pid, signal.SIGCONT)


def catch_exec(pid: int, action: Callable[[], object]) -> None:
    """Act before the first instruction of a traced and released process, and let go of it. It may end instead."""
    while (change := os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)) and change.si_code == os.CLD_TRAPPED:
        if change.si_status >> 8 == EXEC_EVENT:
            action()
            libc.call("ptrace", DETACH, pid, 0, 0)
            return
        libc.call("ptrace", CONTINUE, pid, 0, 0)
