"""A time as a product: instructions x cycles per instruction x time per cycle x elapsed time per CPU second."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from doe.measure import Kind

from ...linear.arrays import Floats
from ...structure import Structure
from ..results import Part, TimeFactor
from .settings import Shift

CPU, OVER_USER = "(CPU time)", "(CPU time over user time)"
LEAST_USER_SHARE = 0.02
"""Of the CPU time. The kernel splits that by sampling, so a short run may show no user time at all."""
LEAST_KERNEL_SHARE = 0.1
"""Of the effect. With less, the kernel gets no term of its own."""
LEAST_EFFECT = 1e-6
"""In logarithms. Shares of less would be shares of rounding."""
CPU_CLOCKS = (Kind.CPU_TIME, Kind.USER_TIME, Kind.SYSTEM_TIME)
CHAIN = (Kind.INSTRUCTIONS, Kind.CYCLES, Kind.CPU_TIME, Kind.ELAPSED)
QUOTIENTS: dict[tuple[Kind | None, Kind | None], TimeFactor] = {
    (None, Kind.INSTRUCTIONS): TimeFactor.INSTRUCTIONS,
    (None, Kind.CYCLES): TimeFactor.CYCLES,
    (None, Kind.CPU_TIME): TimeFactor.CPU_TIME,
    (Kind.INSTRUCTIONS, Kind.CYCLES): TimeFactor.CYCLES_PER_INSTRUCTION,
    (Kind.INSTRUCTIONS, Kind.CPU_TIME): TimeFactor.TIME_PER_INSTRUCTION,
    (Kind.INSTRUCTIONS, Kind.ELAPSED): TimeFactor.TIME_PER_INSTRUCTION,
    (Kind.CYCLES, Kind.CPU_TIME): TimeFactor.TIME_PER_CYCLE,
    (Kind.CYCLES, Kind.ELAPSED): TimeFactor.TIME_PER_CYCLE,
    (Kind.CPU_TIME, Kind.ELAPSED): TimeFactor.WAITING,
}
"""What each link of the chain is, over the nearest earlier one that was measured."""

Powers = dict[str, int]
"""A product of columns, each to the power 1 or -1."""


def link_of(structure: Structure, response: str) -> Kind | None:
    """The response's place in the chain. A printed time, or a client's, covers other work than the counters do."""
    measure = structure.measure(response)
    if structure.is_served(response):
        return None
    if structure.is_elapsed(response):
        return Kind.ELAPSED
    is_the_one = structure.find(measure.kind, measure.region) == response
    return measure.kind if measure.kind in CHAIN[1:] and is_the_one else None


def cpu_is_in_seconds(structure: Structure, region: str) -> bool:
    """Whether the units of the CPU times are known. If not, their ratios still hold, and no cost follows from them."""
    return all(structure.measure(name).seconds for kind in CPU_CLOCKS if (name := structure.find(kind, region)))


def processor_times(structure: Structure, values: Callable[[str], Floats], region: str) -> dict[str, Floats]:
    """CPU time, and its ratio to user time, where they were measured. It is in seconds if `cpu_is_in_seconds`."""
    clock, user, system = (structure.find(kind, region) for kind in CPU_CLOCKS)

    def seconds(name: str) -> Floats:
        unit = structure.measure(name).seconds
        return values(name) * unit if unit else values(name)

    times = {}
    if user and system:
        times[CPU] = seconds(user) + seconds(system)
        times[OVER_USER] = times[CPU] / np.maximum(seconds(user), LEAST_USER_SHARE * times[CPU] + 1e-300)
    if clock and (structure.measure(clock).counter or not times):
        times[CPU] = seconds(clock)
    return times


def breakdown(structure: Structure, response: str, ratio: float, shifted: Shift) -> tuple[Part, ...]:
    """From ratios of geometric means, for which the product is exact. It is the response's `ratio`."""
    link, region = link_of(structure, response), structure.measure(response).region
    if link is None or response not in shifted.logs or not abs(total := math.log(ratio)) >= LEAST_EFFECT:
        return ()
    columns = {kind: CPU if kind is Kind.CPU_TIME else structure.find(kind, region) for kind in CHAIN}
    earlier = [(kind, name) for kind in CHAIN[: CHAIN.index(link)] if (name := columns[kind]) and name in shifted.logs]
    if not earlier:
        return ()
    factors: dict[TimeFactor, Powers] = {QUOTIENTS[None, earlier[0][0]]: {earlier[0][1]: 1}}
    for (inner, below), (outer, above) in pairwise([*earlier, (link, response)]):
        factors[QUOTIENTS[inner, outer]] = {above: 1, below: -1}

    # Work in the kernel would pass for slow instructions where only the program's own are counted.
    counts_kernel = any(name != CPU and not structure.measure(name).simulated for _, name in earlier)
    is_kernel = shifted.logs.get(OVER_USER, 0) / total >= LEAST_KERNEL_SHARE and shifted.has_moved(OVER_USER)
    if is_kernel and not counts_kernel:
        if TimeFactor.CPU_TIME in factors:
            factors = {TimeFactor.USER_TIME: factors.pop(TimeFactor.CPU_TIME), **factors}
        holder = TimeFactor.USER_TIME if TimeFactor.USER_TIME in factors else TimeFactor.TIME_PER_INSTRUCTION
        factors[holder][OVER_USER] = -1  # The kernel's time is divided out of the term that held it.
        factors[TimeFactor.KERNEL] = {OVER_USER: 1}

    logs = shifted.logs | {response: total}
    steps = {factor: sum(power * logs[name] for name, power in powers.items()) for factor, powers in factors.items()}
    return tuple(
        Part(factor, math.exp(step), step / total, shifted.is_clear(factors[factor])) for factor, step in steps.items()
    )
