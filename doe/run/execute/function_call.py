"""What measuring a Python function adds to its plan, and the numbers of one call from those of its process."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from doe.collectors.execution import CALLS, QUEUED, Execution, Measurement
from doe.measure import Kind, Measure
from doe.profile.tally import NamedStack, Tally
from doe.run import call
from doe.run.call import REGION, TIMING, Timing, timed_round
from doe.run.execute.environment import PADDING, changed
from doe.tables.format import WALL_TIME

PEAK_MEMORY = "max_rss_bytes"
LONE_THREAD_SLACK = 0.02
"""The two clocks are read a moment apart."""
NOT_ADDITIVE = (Kind.RATIO, Kind.SPEED)


@dataclass(frozen=True)
class FunctionCall:
    file: Path
    content: bytes
    """What the plan's command expects in `file`."""
    server: Sequence[str]
    """The command of the Python that its runs are forked from. Without one, each starts its own."""

    def execution(self, plain: Execution) -> Execution:
        """A forked process has its server's stack, which no padding would move."""
        env = changed(plain.env, {PADDING: None}) if self.server else plain.env
        return replace(plain, env=env, server=self.server, sampled_region=REGION)


def take_timing(run_dir: Path) -> Timing | None:
    """None if the calls did not come to an end."""
    try:
        return Timing(**json.loads((run_dir / TIMING).read_bytes()))
    except (FileNotFoundError, ValueError):
        return None
    finally:
        (run_dir / TIMING).unlink(missing_ok=True)


def narrow_to_one_call(
    measurement: Measurement, timing: Timing | None, measure_of: Callable[[str], Measure | None]
) -> None:
    """Peak memory stays the process's, and so does the time of a run that was stopped."""
    whole, calls = measurement.values, timing.calls if timing else 1
    values = {}
    for name, value in whole.items():
        if "." in name and name not in (f"{REGION}.{CALLS}", f"{REGION}.{QUEUED}") and timing:
            is_additive = (measure := measure_of(name)) is None or measure.kind not in NOT_ADDITIVE
            values[name.removeprefix(f"{REGION}.")] = value / calls if is_additive else value
    if timing and WALL_TIME in whole:
        values[WALL_TIME] = float(f"{timing.wall_s / calls:.6g}")
        if QUEUED in whole and (queued_s := _queued_s(timing)) is not None:
            values[QUEUED] = float(f"{min(queued_s, whole[QUEUED]) / calls:.6g}")
    elif measurement.timed_out and WALL_TIME in whole:
        values[WALL_TIME] = whole[WALL_TIME]
    if PEAK_MEMORY in whole:
        values[PEAK_MEMORY] = timing.peak_bytes if timing and calls > 1 else whole[PEAK_MEMORY]
    measurement.values = values


def _queued_s(timing: Timing) -> float | None:
    """A lone thread that never waits of its own accord is either running or queued. Of others, it cannot be told."""
    if timing.waits or timing.other_cpu_s > LONE_THREAD_SLACK * timing.own_cpu_s:
        return None
    return max(0.0, timing.wall_s - timing.own_cpu_s)


def profile_of_one_call(tally: Tally, timing: Timing | None) -> Tally:
    calls = timing.calls if timing else 1
    one = Tally(rate=tally.rate * calls)
    for stack, seconds in tally.seconds.items():
        if own := _below_the_loop(stack):
            one.add(own, tally.samples[stack], seconds / calls)
    one.regions = {name: profile_of_one_call(part, timing) for name, part in tally.regions.items() if name != REGION}
    return one


def _below_the_loop(stack: NamedStack) -> NamedStack:
    """Nothing for a sample in doe's own frames, or in what `prepare` did just after a round."""
    ours = [position for position, site in enumerate(stack) if site.module == Path(call.__file__).name]
    loops = [position for position in ours if stack[position].function == timed_round.__name__]
    if loops:
        # A function that is built into Python has no frame of its own.
        return stack[loops[0] + 1 :] or (stack[-1]._replace(function=REGION, file=None, line=None),)
    return () if any(stack[position].function == call.measure.__name__ for position in ours) else stack
