"""The small process that starts every execution, and the handle on it.

`doe` may be a large, threaded process, such as a notebook's kernel. It must not adopt orphans or handle SIGCHLD, and
when it is killed, someone has to end the execution.
"""

import os
import pickle
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from subprocess import Popen
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

from ..errors import CollectorError
from ..execution import Execution, Measurement, Pass
from . import live_usage
from .launcher_process import take_or_start

if TYPE_CHECKING:
    from .service import RunningService
    from .waiting import Waiter

Result = TypeVar("Result")
ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
LONGEST_WAIT_S = 60
RENEW_EVERY = 2000
"""PAPI grows with each process that it attaches to, so the launcher is replaced after this many executions."""


class Launcher:
    """Its process starts on first use, and again after an interruption."""

    def __init__(self) -> None:
        self._process: Popen[bytes] | None = None
        self._measured = 0

    def measure(self, execution: Execution, wanted: Pass) -> Measurement:
        self._renew_if_due()
        self._measured += 1
        return cast(Measurement, self._ask("measure", execution.portable(), wanted))

    def fresh_ancestor(self) -> int:
        """The pid of a process from which the next execution will descend, by forks that are yet to happen."""
        self._renew_if_due()
        return cast(int, self._ask("fresh_ancestor"))

    def run(self, execution: Execution) -> Measurement:
        return cast(Measurement, self._ask("run", execution.portable()))

    def start_service(self, execution: Execution, wanted: Pass) -> None:
        self._renew_if_due()
        self._measured += 1
        self._ask("start_service", execution.portable(), wanted)

    def with_service(self, action: Callable[["RunningService"], Result]) -> Result:
        return cast(Result, self._ask("with_service", action))

    def open_for_writing(self) -> set[str]:
        return self.call(live_usage.open_for_writing) if self._process else set()

    def stop_service(self) -> Measurement:
        """After an interruption it has ended with the launcher, and nothing more is known of it."""
        return cast(Measurement, self._ask("stop_service")) if self._process else Measurement(exit=0)

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Call a function over there, where loading PAPI harms no one."""
        return cast(Result, self._ask(function, *arguments))

    def _renew_if_due(self) -> None:
        if self._measured >= RENEW_EVERY:
            self._measured = 0
            self.close()

    def _ask(self, *request: object) -> object:
        if self._process is None:
            self._process = take_or_start()
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        try:
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (EOFError, BrokenPipeError) as error:
            self.close()
            raise CollectorError("doe's launcher process was killed. Run the same command again to go on.") from error
        except BaseException:
            self.close()
            raise
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        """Returns once every process that it started has ended."""
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.terminate()


def main() -> None:
    from .supervisor import Supervisor

    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Libraries print.
    supervisor = Supervisor()
    # Nothing is sent during an execution, so this means that doe has gone.
    supervisor.waiter.add(requests.fileno(), _leave)
    try:
        for number in ENDING_SIGNALS:
            signal.signal(number, _leave)
        while True:
            action, *arguments = pickle.load(requests)
            answers.write(pickle.dumps(_answer(action if callable(action) else getattr(supervisor, action), arguments)))
            answers.flush()
            supervisor.get_ahead()
            if supervisor.service:
                _tend(supervisor.service, supervisor.waiter, requests.fileno())
    except (EOFError, BrokenPipeError, SystemExit):
        _ignore_signals()
    finally:
        supervisor.close()
    os._exit(0)


def _tend(service: "RunningService", waiter: "Waiter", requests: int) -> None:
    """Drain a server's output and logs, and reap its orphans, until the next request comes or doe has gone."""
    asked: list[bool] = []
    waiter.add(requests, lambda: asked.append(True))
    while not asked:
        waiter.wait(time.monotonic() + LONGEST_WAIT_S)
        service.reap()
    waiter.add(requests, _leave)


def _answer(function: Callable[..., object], arguments: list[Any]) -> object:
    try:
        return function(*arguments)
    except (CollectorError, OSError) as error:
        return error


def _ignore_signals() -> None:
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _leave(*_: object) -> NoReturn:
    _ignore_signals()
    sys.exit()
