"""The runs in the order in which they are made: randomised blocks, with plots for hard-to-change factors."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from random import Random
from typing import NamedTuple

from doe.design.kinds import lay_out
from doe.design.replicate import Replicate, strata
from doe.plan.model import Plan
from doe.plan.space import Setting
from doe.tables.format import BLOCK, ORDER, PLOT, SUBPLOT

MOST_RUNS = 1_000_000


class ScheduledRun(NamedTuple):
    order: int
    block: int
    plot: int | None
    """Plots and subplots are numbered through the whole schedule. None where the design has none."""
    subplot: int | None
    setting: Setting
    phase: str = ""
    """Of a tuning: whether it searches or confirms."""
    limit_s: float | None = None
    """Of a tuning: the time after which it can no longer be the best, and is stopped."""

    @property
    def numbers(self) -> tuple[int, int, int | None, int | None]:
        return self.order, self.block, self.plot, self.subplot

    @property
    def place(self) -> dict[str, str]:
        """Its numbers, as cells of a table."""
        numbers = {ORDER: self.order, BLOCK: self.block, PLOT: self.plot, SUBPLOT: self.subplot}
        return {column: str(number) for column, number in numbers.items() if number is not None}


BEFORE_ANY_RUN = ScheduledRun(0, 0, 0, 0, {})


@dataclass(frozen=True)
class Schedule:
    design: str
    seed: int
    runs: list[ScheduledRun]

    @property
    def first_block(self) -> list[ScheduledRun]:
        return list(takewhile(lambda run: run.block == self.runs[0].block, self.runs))


def build_schedule(plan: Plan, seed: int) -> Schedule:
    """The same plan and seed give the same schedule, and more replicates only add blocks to its end."""
    return randomize(plan, lay_out(plan, seed), seed)


def randomize(
    plan: Plan, replicate: Replicate, seed: int, after: ScheduledRun = BEFORE_ANY_RUN, blocks: int | None = None
) -> Schedule:
    """The replicate once for each block, each time in its own random order, numbered on from `after`."""
    blocks = plan.replicates if blocks is None else blocks
    if (total := len(replicate.settings) * blocks) > MOST_RUNS:
        raise plan.error(f"that makes {total:,} runs, and {MOST_RUNS:,} is the most. Use fewer.", "replicates")
    fixed = strata(plan)
    places: Sequence[Sequence[Hashable]] = replicate.plots or [
        [tuple(setting[name] for name in names) for names in fixed] for setting in replicate.settings
    ]
    runs: list[ScheduledRun] = []
    plot, subplot = after.plot or 0, after.subplot or 0
    for block in range(after.block + 1, after.block + 1 + blocks):
        random = Random(f"{seed}/{block}")
        for in_plot in _shuffled_groups(range(len(places)), places, 0, random):
            plot += 1
            for in_subplot in _shuffled_groups(in_plot, places, 1, random):
                subplot += 1
                random.shuffle(in_subplot)
                place = (block, plot if fixed else None, subplot if len(fixed) > 1 else None)
                for index in in_subplot:
                    runs.append(ScheduledRun(after.order + len(runs) + 1, *place, replicate.settings[index]))
    return Schedule(plan.design.type, seed, runs)


def _shuffled_groups(
    indices: Sequence[int], places: Sequence[Sequence[Hashable]], depth: int, random: Random
) -> Iterator[list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for index in indices:
        groups.setdefault(tuple(places[index][: depth + 1]), []).append(index)
    yield from random.sample(list(groups.values()), len(groups))
