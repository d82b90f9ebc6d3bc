"""What the processor did in the extra time: wait for memory, mend wrong guesses, wait for instructions, or work.

The shares are those of the top-down method (Yasin 2014), or come from the counts of stalled cycles.
"""

import re
from collections.abc import Callable

import numpy as np

from doe.measure import Kind

from ...linear.arrays import Floats
from ...structure import Structure
from ..results import Bottleneck
from .settings import Shift

WHOLE = "(all cycles)"
TOP_LEVEL = {
    Bottleneck.INSTRUCTIONS: "retiring",
    Bottleneck.BRANCHES: "bad_speculation",
    Bottleneck.FRONT_END: "frontend_bound",
    Bottleneck.BACK_END: "backend_bound",
}
MULTIPLEXING_SLACK = 0.1
"""Shares that are counted in turns add up to the whole only to within this."""
CYCLES_PER_BRANCH_MISS = 15
"""About the depth of a pipeline. It is less than most misses cost, so branches are not blamed too readily."""


def bottleneck_times(structure: Structure, response: str, values: Callable[[str], Floats]) -> dict[str, Floats]:
    """Each run's time or cycles under each bottleneck, and all of them as `WHOLE`; or nothing, if not measured."""
    region = structure.explaining_region(response)

    def event(*names: str) -> Floats | None:
        """By the names that perf, PAPI and the top-down method define."""
        pattern = re.compile(rf"(?i){re.escape(region + '.') if region else ''}(tma_|perf::)?({'|'.join(names)})(:u)?")
        return next((values(column) for column in structure.metrics if pattern.fullmatch(column)), None)

    shares = {bottleneck: share for bottleneck, name in TOP_LEVEL.items() if (share := event(name)) is not None}
    if len(shares) == len(TOP_LEVEL):
        cpu = structure.find(Kind.CYCLES, region) or structure.find(Kind.CPU_TIME, region) or response
        return _from_top_down(shares, event("memory_bound"), values(cpu))
    cycles = structure.find(Kind.CYCLES, region)
    front, back = event("stalled-cycles-frontend"), event("stalled-cycles-backend")
    if not cycles or (front is None and back is None):
        return {}
    return _from_stalls(values(cycles), front, back, event("branch-misses", "PAPI_BR_MSP"))


def _from_top_down(shares: dict[Bottleneck, Floats], memory: Floats | None, time: Floats) -> dict[str, Floats]:
    total = np.sum(list(shares.values()), axis=0)
    whole = np.where(total > 10, 100, 1)  # Tools print fractions or percentages.
    time = np.where(np.abs(total / whole - 1) <= MULTIPLEXING_SLACK, time, np.nan)
    if memory is not None:
        of_memory = np.clip(memory, 0, shares[Bottleneck.BACK_END])
        shares[Bottleneck.EXECUTION] = shares.pop(Bottleneck.BACK_END) - of_memory
        shares[Bottleneck.MEMORY] = of_memory
    return {WHOLE: time} | {name: time * share / total for name, share in shares.items()}


def _from_stalls(cycles: Floats, front: Floats | None, back: Floats | None, misses: Floats | None) -> dict[str, Floats]:
    """The front end also stalls while it recovers from a wrong guess, so those cycles are the branches'."""
    times: dict[str, Floats] = {WHOLE: cycles}
    recovery = np.zeros_like(cycles) if misses is None else np.minimum(CYCLES_PER_BRANCH_MISS * misses, cycles)
    if misses is not None:
        times[Bottleneck.BRANCHES] = recovery
    if front is not None:
        times[Bottleneck.FRONT_END] = np.maximum(front - recovery, 0)
    if back is not None:
        times[Bottleneck.BACK_END] = back
    return times


def bottleneck_shares(shifted: Shift) -> dict[Bottleneck, float]:
    """Of the extra cycles, most first, for those that clearly moved. Where others fell, shares are of all that rose."""
    if not shifted.has_moved(WHOLE) or shifted.rise(WHOLE) <= 0:
        return {}
    rises = {name: shifted.rise(name) for name in Bottleneck if shifted.has_moved(name) and shifted.rise(name) > 0}
    whole = max(shifted.rise(WHOLE), sum(rises.values()))
    return {name: rises[name] / whole for name in sorted(rises, key=lambda name: -rises[name])}
