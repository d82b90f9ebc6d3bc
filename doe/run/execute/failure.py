"""Why a run failed: one line for the table, and the end of the output for a log."""

import os
import re
import shlex
import signal
from collections.abc import Mapping
from pathlib import Path

from doe.collectors.execution import Execution, Measurement
from doe.run.execute.missing_module import missing_module_advice
from doe.tables.format import Status

LONGEST_QUOTE = 200
LATER_PASS = "a pass for more counters or samples"
SHORTEST_HIDDEN = 6
"""Shorter values, such as `1`, `true` or `root`, are ordinary words in a message."""
SECRET_NAME = re.compile(r"PASS|SECRET|TOKEN|KEY|CREDENTIAL|AUTH|(?<![A-Z])(PIN|PW)(?![A-Z])", re.IGNORECASE)
SHORTEST_SECRET = 3
ERROR_LINE = re.compile(r"(?i:error:)|^ERROR\b", re.MULTILINE)
BANNER = re.compile(r"^-{74}\n(.*?)\n-{74}$", re.MULTILINE | re.DOTALL)
"""Open MPI's messages. Each begins with its point, and those after the first only say that the job was ended."""


class Failure(Exception):
    """A step of one run went wrong. The experiment goes on."""

    def __init__(self, cause: str, execution: Execution, measurement: Measurement) -> None:
        super().__init__(" ".join(cause.split()))
        self.execution, self.measurement = execution, measurement
        self.service: Measurement | None = None
        """Of the server whose client failed, for its output."""

    @property
    def status(self) -> Status:
        return Status.TIMEOUT if self.measurement.timed_out else Status.FAILED

    def write_log(self, path: Path, heading: str) -> None:
        """Adds to the log, so that a retry leaves the first attempt's output in place."""
        path.parent.mkdir(parents=True, exist_ok=True)
        streams = {"standard output": self.measurement.stdout_end, "standard error": self.measurement.stderr_end}
        if self.service:
            streams["the service's standard output"] = self.service.stdout_end
            streams["the service's standard error"] = self.service.stderr_end
        with path.open("a", encoding="utf-8", errors="replace") as log:
            log.write(f"== {heading}\n{self}\n$ {shlex.join(self.execution.argv)}\n")
            for name, end in streams.items():
                if end:
                    log.write(f"-- the end of {name}\n{without_values(_text(end), self.execution.env)}\n")


class TooSlow(Failure):
    """A trial has outlasted the search's limit. It ends as a run that times out does, but nothing went wrong."""


def bad_exit(step: str, execution: Execution, measurement: Measurement) -> Failure:
    """`the build exited with status 1: solver.c:3: error: ...`."""
    if measurement.exit >= 0:
        ending = f"exited with status {measurement.exit}"
    else:
        ending = f"was killed by signal {-measurement.exit} ({signal.strsignal(-measurement.exit)})"
    quote = _telling_line(without_values(_complaint(measurement), execution.env))
    if advice := missing_module_advice(quote, execution.argv):
        quote += f". {advice}"
    return Failure(f"{step} {ending}: {quote}" if quote else f"{step} {ending}", execution, measurement)


def without_values(text: str, env: Mapping[str, str]) -> str:
    """A program's words with `$NAME` in place of each variable's value, since notes are stored and shared."""
    names: dict[str, str] = {}
    for name, value in sorted([*os.environ.items(), *env.items()], key=lambda item: len(item[0])):
        shortest = SHORTEST_SECRET if SECRET_NAME.search(name) else SHORTEST_HIDDEN
        for line in map(str.strip, value.splitlines()):
            if len(line) >= shortest and line in text:
                names.setdefault(line, name)
    if not names:
        return text
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(longest_first, lambda match: f"${names[match[0]]}", text)


def _complaint(measurement: Measurement) -> str:
    """The output that is likeliest to hold the cause. A program's own words go before its launcher's."""
    errors, output = _text(measurement.stderr_end), _text(measurement.stdout_end)
    own = BANNER.sub("", errors)
    if own.strip() or not (banner := BANNER.search(errors)):
        return own.strip() or output
    return output if ERROR_LINE.search(output) else " ".join(banner[1].split("\n\n")[0].split())


def _telling_line(output: str) -> str:
    """The last line that reports an error, or else the last line."""
    lines = [line for line in output.splitlines()[-30:] if any(map(str.isalnum, line))]
    errors = [line for line in lines if ERROR_LINE.search(line)]
    line = (errors or lines or [""])[-1][:LONGEST_QUOTE]
    return "".join(letter if letter.isprintable() else " " for letter in line).strip()


def _text(output: bytes) -> str:
    return output.decode(errors="replace").rstrip()
