"""The schedule of a table whose plan has gained or lost settings: the runs that it has, and new blocks tied to them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any, Self

from doe.analysis.structure import INACTIVE
from doe.design.replicate import Replicate
from doe.design.schedule import ScheduledRun, randomize
from doe.plan.model import Plan
from doe.plan.space import Setting

LevelWords = dict[str, dict[str, list[str]]]
"""By factor and label, the words that a level stands for."""


@dataclass(frozen=True)
class Extension:
    """What the meta file keeps, since the plan and the seed no longer give these runs."""

    runs: list[ScheduledRun]
    settings: list[Setting]
    """One replicate from now on."""
    replicates: int
    """How many runs `runs` holds of each of them, at least."""
    last_old_block: int
    words: LevelWords
    """Of every level that a factor has ever had."""
    was: dict[str, tuple[str, int]]
    """For each factor that was added, the level of the runs before it, and their last block."""
    earlier_boundaries: Sequence[int] = ()
    """The `last_old_block` of each extension before this one."""

    @property
    def boundaries(self) -> list[int]:
        return sorted({*self.earlier_boundaries, self.last_old_block})

    @property
    def last(self) -> ScheduledRun:
        """How far the runs, blocks and plots are numbered."""
        columns = zip(*(run.numbers for run in self.runs), strict=True)
        order, block, plot, subplot = (max(number or 0 for number in column) for column in columns)
        return ScheduledRun(order, max(block, self.last_old_block), plot, subplot, {})

    @property
    def replicate(self) -> Replicate:
        return Replicate(self.settings)

    def stored(self, factors: Sequence[str]) -> dict[str, Any]:
        runs = [[*run.numbers, *(run.setting[name] for name in factors)] for run in self.runs]
        return vars(self) | {"factors": list(factors), "runs": runs}

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> Self:
        runs = [
            ScheduledRun(int(order), int(block), plot, subplot, dict(zip(stored["factors"], levels, strict=True)))
            for order, block, plot, subplot, *levels in stored["runs"]
        ]
        was = {name: (level, int(block)) for name, (level, block) in stored["was"].items()}
        settings, replicates, words = stored["settings"], stored["replicates"], stored["words"]
        earlier = [int(block) for block in stored.get("earlier_boundaries", ())]
        return cls(runs, settings, replicates, int(stored["last_old_block"]), words, was, earlier)

    def with_new_blocks(self, plan: Plan, seed: int, good: Sequence[Setting]) -> Self:
        """Each setting gets the runs that it lacks. Every new block also holds the same few `good` old settings."""
        made = Counter(levels_of(run.setting) for run in self.runs)
        needs = [(setting, made[levels_of(setting)]) for setting in self.settings]
        share = Counter(map(levels_of, self.settings))  # A design may list a setting more than once.
        runs, last = list(self.runs), self.last
        new = sum(count < self.replicates for _, count in needs)
        ties = _spread_out(good, math.ceil(math.sqrt(new)) + 1, Random(f"{seed}/ties/{last.block}"))
        for block in range(self.replicates):
            lacking = [one for one, count in needs if count // share[levels_of(one)] + block < self.replicates]
            if not lacking:
                break
            settings = lacking + [tie for tie in ties if tie not in lacking]
            runs += randomize(plan, Replicate(settings), seed, last, 1).runs
            last = runs[-1]
        return replace(self, runs=runs)


def levels_of(setting: Mapping[str, str]) -> frozenset[tuple[str, str]]:
    return frozenset(setting.items())


def can_run(plan: Plan, setting: Mapping[str, str]) -> bool:
    """Whether the plan still has this setting, or this row's."""
    is_known = all(setting[name] in factor.levels or setting[name] == INACTIVE for name, factor in plan.factors.items())
    return is_known and plan.space.allows(setting)


def _spread_out(settings: Sequence[Setting], count: int, random: Random) -> list[Setting]:
    """So many, sharing as few levels as they can. The square root is Dunnett's (1955) share for a common control."""
    left, chosen, used = random.sample(settings, len(settings)), [], Counter[tuple[str, str]]()
    for _ in range(min(count, len(left))):
        best = min(left, key=lambda setting: sum(used[level] for level in setting.items()))
        left.remove(best)
        chosen.append(best)
        used.update(best.items())
    return chosen
