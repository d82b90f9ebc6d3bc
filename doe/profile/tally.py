"""One run's named samples and simulated counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

MOST_STACKS = 10_000
"""Of one run that keep their callers. A flame graph has fewer pixels across."""


class Site(NamedTuple):
    """A place in the code. What the program's files do not tell is None."""

    function: str | None
    module: str
    file: str | None = None
    line: int | None = None
    interpreted: bool = False


NamedStack = tuple[Site, ...]
"""Outermost first."""


@dataclass
class Tally:
    seconds: dict[NamedStack, float] = field(default_factory=dict)
    """The CPU time of one execution in each stack's last site."""
    samples: Counter[NamedStack] = field(default_factory=Counter)
    counts: dict[NamedStack, Counter[str]] = field(default_factory=dict)
    """The simulated counts, by column."""
    rate: float = 0
    """The samples taken for each second of one execution's CPU time."""
    regions: dict[str, "Tally"] = field(default_factory=dict)
    """The samples of each region that the program marked."""

    def __bool__(self) -> bool:
        return bool(self.samples or self.counts)

    def add(self, stack: NamedStack, samples: int, seconds: float) -> None:
        self.samples[stack] += samples
        self.seconds[stack] = self.seconds.get(stack, 0.0) + seconds


def of_one_run(passes: Sequence[Tally]) -> Tally:
    """The mean of a run's executions, each weighted by how densely it was sampled.

    The rarest stacks of a long run lose their callers, and keep their time.
    """
    whole = Tally(rate=sum(tally.rate for tally in passes))
    samples = sum((tally.samples for tally in passes), Counter[NamedStack]())
    rare = {stack for stack, _ in samples.most_common()[MOST_STACKS:]}
    for tally in passes:
        whole.counts |= tally.counts
        for stack, seconds in tally.seconds.items():
            kept = _without_callers(stack) if stack in rare else stack
            whole.add(kept, tally.samples[stack], seconds * tally.rate / whole.rate)
    for name in {name for tally in passes for name in tally.regions}:
        whole.regions[name] = of_one_run([tally.regions[name] for tally in passes if name in tally.regions])
    return whole


def _without_callers(stack: NamedStack) -> NamedStack:
    """The innermost site alone, except that a native routine stays beneath its line of Python."""
    interpreted = [site for site in stack if site.interpreted]
    if interpreted and not stack[-1].interpreted:
        return interpreted[-1], stack[-1]
    return stack[-1:]
