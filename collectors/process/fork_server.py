"""A shell that stays, and forks the process of each measured execution ahead of time.

It gives the same held process as `held_process.hold`, without the half millisecond that starting a shell takes.
"""

import os
import shlex
import signal
from collections.abc import Mapping
from contextlib import suppress

from ..errors import CollectorError
from ..execution import Execution
from . import held_process

# For each line of input, the shell forks twice. The inner fork, the spare, kills the outer one and so falls to us. A
# fork learns its pid by entering /proc/self. The spare then waits for a line on descriptor 3 and runs the script on 4.
SCRIPT = (
    "while read -r _doe; do "
    '(cd -P /proc/self; (kill -s KILL "${PWD##*/}"; cd -P /proc/self; echo "$PWD"; '
    "read -r _doe <&3 && . /proc/self/fd/4); :); "
    "echo $?; done"
)
KILLED = str(128 + signal.SIGKILL).encode()


class ForkServer:
    """Serves the executions whose variables a script can reach from `env`. It ends when this process does."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = dict(env)
        self._inherited = {name: value for name, value in env.items() if not held_process.is_for_loader(name)}
        self._all_variables = all(map(held_process.is_variable, env))
        self._script = os.memfd_create("doe-script")
        their_orders, self._orders = os.pipe()
        self._answers, their_answers = os.pipe()
        their_go, self._go = os.pipe()
        theirs = {0: their_orders, 1: their_answers, 2: os.open(os.devnull, os.O_WRONLY), 3: their_go}
        try:
            self.pid = held_process.spawn_shell(SCRIPT, (), self._inherited, theirs | {4: self._script})
        finally:
            for descriptor in theirs.values():
                os.close(descriptor)
        self._ordered = False
        self._spare: int | None = None
        self._last_env: Mapping[str, str] | None = None
        self._last_variables: list[str] = []

    def serves(self, env: Mapping[str, str]) -> bool:
        """A script cannot set names such as `a.b`, nor bash's read-only variables, nor bring back the default PATH."""
        if "PATH" in self._env and "PATH" not in env:
            return False
        return env == self._env or (self._all_variables and all(map(held_process.is_variable, env)))

    def order_spare(self) -> None:
        """Have the next process forked while we do other things."""
        if not self._ordered and self._spare is None:
            self._ordered = True
            with suppress(BrokenPipeError):  # `take_spare` will say so.
                os.write(self._orders, b"\n")

    def take_spare(self) -> int:
        """The pid of a child of ours, in a process group of its own, that waits for `hold`: the same until then."""
        if self._spare is not None:
            return self._spare
        self.order_spare()
        self._ordered = False
        said = b""
        while len(lines := sorted(said.split())) < 2:
            said += (more := os.read(self._answers, 64))
            if not more or any(line.isdigit() and line != KILLED for line in more.split()):
                raise CollectorError("No process could be started. The system may be out of memory or processes.")
        self._spare = int(lines[0].removeprefix(b"/proc/"))
        os.setpgid(self._spare, self._spare)
        return self._spare

    def hold(self, spare: int, execution: Execution, stdout: int, stderr: int) -> None:
        """Return once the spare has stopped, just before it becomes the program."""
        self._spare = None
        script = os.fsencode(self._preparation(execution, stdout, stderr))
        if b"\0" in script:
            raise ValueError("embedded null byte")
        os.ftruncate(self._script, os.pwrite(self._script, script, 0))
        os.write(self._go, b"\n")
        held_process.await_stop(spare)

    def _preparation(self, execution: Execution, stdout: int, stderr: int) -> str:
        env, ours = execution.env, f"/proc/{os.getpid()}/fd"
        folder = _logical_path(execution)
        steps = [f"cd {shlex.quote(folder)}" if folder == env.get("PWD") else f"cd -P {shlex.quote(folder)}"]
        if env != self._last_env:
            self._last_env, self._last_variables = env, self._variables(env)
        steps += self._last_variables
        if execution.umask is not None:
            steps.append(f"umask {execution.umask:o}")
        stdin = shlex.quote(os.fspath(execution.stdin or os.devnull))
        steps.append(f"exec <{stdin} >{ours}/{stdout} 2>{ours}/{stderr} 3<&- 4<&-")
        return " && ".join([*steps, "kill -s STOP 0", f"exec {shlex.join(execution.argv)}"])

    def _variables(self, env: Mapping[str, str]) -> list[str]:
        """The steps that lead from the server's variables to these, after a `cd`."""
        steps = [f"unset {name}" for name in self._inherited.keys() - env.keys() | {"OLDPWD"} if name != "PWD"]
        return steps + [
            f"export {name}={shlex.quote(value)}"
            for name, value in env.items()
            if name == "OLDPWD" or (name != "PWD" and self._inherited.get(name) != value)
        ]

    def close(self) -> None:
        """The shell and its spare end by themselves, on finding their pipes closed."""
        for descriptor in (self._orders, self._go, self._answers, self._script):
            os.close(descriptor)


def _logical_path(execution: Execution) -> str:
    """The working folder as a new shell would name it: by the inherited PWD, if that leads there."""
    folder = os.fspath(execution.cwd)
    inherited = execution.env.get("PWD", "")
    with suppress(OSError):
        if inherited != folder and inherited.startswith("/") and os.path.samefile(inherited, folder):
            return inherited
    return folder
