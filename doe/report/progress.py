"""Progress on standard error. It is drawn only between runs, so that it never competes with the measured program."""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from doe.report.terminal import printable
from doe.report.units import duration
from doe.run.progress import InterimResult, Progress, Watcher

BAR_WIDTH = 20
USUAL_WIDTH = 80
REDRAW_S = 0.1
FIRST_LOG_INTERVAL_S = 5.0
LONGEST_LOG_INTERVAL_S = 300.0
CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress_display(*, quiet_start: bool = False) -> Iterator[Watcher]:
    """On a terminal, one line that is redrawn. In a log, a line now and then: with `quiet_start`, none at once."""
    display = Display(quiet_start=quiet_start)
    try:
        yield display.show
    finally:
        display.write("")


class Display:
    def __init__(self, *, quiet_start: bool = False) -> None:
        self._live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._interval_s = REDRAW_S if self._live else FIRST_LOG_INTERVAL_S
        self._shown_at = time.monotonic() if quiet_start and not self._live else -math.inf

    def show(self, progress: Progress) -> None:
        if progress.message:
            self.write(printable(progress.message) + "\n")
            self._shown_at = -math.inf if self._live else self._shown_at
            return
        # A long run is drawn even just after a short one, or the line would name the wrong setting all the while.
        is_slow = self._live and (progress.seconds_left or 0) > REDRAW_S * (progress.total - progress.done)
        if time.monotonic() - self._shown_at < self._interval_s and not is_slow:
            return
        self._shown_at = time.monotonic()
        if self._live:
            line = status_line(progress)
            if not progress.estimate:
                filled = BAR_WIDTH * progress.done // max(1, progress.total)
                line = f"[{'#' * filled}{'.' * (BAR_WIDTH - filled)}] {line}"
            self.write(line[: _terminal_width() - 1])
        else:
            self.write(status_line(progress) + "\n")
            self._interval_s = min(LONGEST_LOG_INTERVAL_S, 1.5 * self._interval_s)

    def write(self, text: str) -> None:
        with suppress(OSError):  # A terminal that has gone is no reason to stop measuring.
            print(CLEAR_LINE + text if self._live else text, end="", file=sys.stderr, flush=True)


def _terminal_width() -> int:
    try:
        return os.get_terminal_size(sys.stderr.fileno()).columns or USUAL_WIDTH
    except OSError:
        return USUAL_WIDTH


def status_line(progress: Progress) -> str:
    """`12/48 runs, 1 failed, about 3 min 20 s left: solver = cg`, or `12 runs so far: new is 4% slower (...)`."""
    parts = [f"{progress.done:,} runs so far" if progress.estimate else f"{progress.done:,}/{progress.total:,} runs"]
    if progress.failed:
        parts.append(f"{progress.failed:,} failed")
    if progress.estimate:
        return printable(f"{', '.join(parts)}: {_estimate(progress.estimate)}")
    if progress.seconds_left is not None:
        parts.append(f"about {duration(math.ceil(progress.seconds_left))} left")
    return printable(", ".join(parts) + (f": {progress.activity}" if progress.activity else ""))


def _estimate(estimate: InterimResult) -> str:
    """The figures come first, since a long level's name may be cut off."""
    from doe.report.sentences.phrases import setting, size  # The look has loaded their libraries.

    pair = estimate.comparison
    return f"{size(pair, estimate.measure)} with {setting({pair.factor: pair.level, **pair.where})}"
