"""The scheduler of `replicates: auto`: rounds of blocks, with a look at the table after each.

The blocks are those of a fixed number of replicates, with the same numbers, less the settings that a round leaves out.
So a table can change from the one kind to the other, and the stored rounds say which runs it should hold.
"""

import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from doe.analysis.looks import Stop
from doe.analysis.structure import INACTIVE
from doe.design.kinds import lay_out
from doe.design.schedule import BEFORE_ANY_RUN, MOST_RUNS, Schedule, ScheduledRun, randomize
from doe.plan.space import Setting
from doe.run.aim import Aim
from doe.run.changed_plan import refusal
from doe.run.experiment import Experiment
from doe.run.extend import extended_schedule, stored_extension
from doe.run.fixed import FixedScheduler
from doe.run.interruption import undisturbed
from doe.run.loop import RunBatch
from doe.run.progress import InterimResult
from doe.run.store.journal import Row
from doe.tables.format import BLOCK

LOOKING_SHARE = 0.05
"""A round is made so long that the look after it takes no more than this share of its time."""
BLOCKS_BEFORE_GIVING_UP = 10
"""However slow the program, patience lasts for so many. It is the fewest runs that hyperfine makes."""


class RoundSizes(NamedTuple):
    """The blocks that a round adds, as shares of those before it."""

    least: float
    most: float


HERE = RoundSizes(0.1, 0.5)
ON_A_CLUSTER = RoundSizes(1.0, 1.0)
"""A round waits in the queue once, and its blocks run side by side."""


@dataclass(frozen=True)
class Round:
    last_block: int
    settings: Sequence[Setting] = ()
    """Each names some factors' levels, and stands for all the settings that have those. Empty for all."""


class UntilClear:
    def __init__(self, experiment: Experiment, aim: Aim, growth: RoundSizes, begun: Collection[int]) -> None:
        """`begun` are the blocks that jobs are at work on. Nothing is written before the first look."""
        self._experiment, self._store, self._options, self._growth = experiment, experiment.store, aim.options, growth
        self._blocks = aim.blocks(experiment.plan)
        extension = stored_extension(self._store.meta, self._store.table)
        self._replicate = extension.replicate if extension else lay_out(experiment.plan, experiment.seed)
        self._gives_up_at = time.monotonic() + aim.patience_s
        self._rounds: list[Round] = []
        self._runs: list[ScheduledRun] = []
        self._last = BEFORE_ANY_RUN
        self._since: tuple[float, int] = time.monotonic(), len(self._store.rows)
        """When the last look ended, and how many rows it saw."""
        self._stopped = False
        self.estimate: InterimResult | None = None
        self._surplus = 0
        """The blocks that extensions have made beyond the replicates that a setting has."""
        if extension:
            self._runs = extended_schedule(experiment.plan, self._store, extension, 0).runs
            self._last, self._surplus = extension.last, extension.last.block - extension.replicates

        rounds = self._stored_rounds()
        if not rounds:
            made = (int(row[BLOCK]) for row in self._store.rows if row.get(BLOCK, "").isdecimal())
            rounds = [Round(min(max([0, *made, *begun]), self._most_blocks))]
        for one in [*rounds, Round(self._blocks.first + self._surplus)]:
            self._add(one)
        self._fixed = FixedScheduler(RunBatch(self._runs, experiment.plan.design.type))

    @property
    def schedule(self) -> Schedule:
        """The runs that have been asked for so far."""
        return Schedule(self._experiment.plan.design.type, self._experiment.seed, self._runs)

    def has_in_its_place(self, row: Row) -> bool:
        return self._fixed.has_in_its_place(row)

    def next_batch(self, rows: Sequence[Row]) -> RunBatch | None:
        if (missing := self._fixed.next_batch(rows)) or self._stopped:
            return missing
        if stop := self._add_a_round(rows):
            self.stop(stop)
            return None
        self.store_rounds()
        self._fixed = FixedScheduler(RunBatch(self._runs, self._experiment.plan.design.type))
        return self._fixed.next_batch(rows)

    def store_rounds(self) -> None:
        self._store.update_meta(planned_runs=len(self._runs), stopping=self._stopping(None))

    def stop(self, reason: Stop) -> None:
        """The table is whole as it stands, unless it lacks some of the blocks that are run in any case."""
        required = sum(run.block <= self._blocks.first + self._surplus for run in self._runs)
        self._stopped = True
        self._store.update_meta(planned_runs=max(len(self._store.rows), required), stopping=self._stopping(reason))

    def _add_a_round(self, rows: Sequence[Row]) -> Stop | None:
        """Or else say why not."""
        if not self._store.has_good_run:
            return Stop.FUTILE
        running_s, made = time.monotonic() - self._since[0], len(rows) - self._since[1]
        # Its libraries take half a second, which a fixed experiment does without. Cut short, they never load again.
        with undisturbed():
            from doe.run.look import look_at

        self.store_rounds()  # The look reads there that the table is one to allow for looks.
        began = time.monotonic()
        sighting = look_at(self._store, self._options, self._experiment.plan)
        self._since, self.estimate = (time.monotonic(), len(rows)), sighting.estimate
        blocks, most = self._last.block, min(self._blocks.most + self._surplus, self._most_blocks)
        if not sighting.open_settings:
            return Stop.CLEAR if sighting.is_clear else Stop.FUTILE
        if blocks >= most:
            return Stop.MOST
        if blocks >= BLOCKS_BEFORE_GIVING_UP and time.monotonic() > self._gives_up_at:
            return Stop.TIME

        chosen = self._chosen(sighting.open_settings)
        is_part = len(chosen) < len(self._replicate.settings)
        block_s = running_s / made * len(chosen) if made else math.inf
        worth_a_look = (time.monotonic() - began) / LOOKING_SHARE / block_s
        added = math.ceil(min(max(worth_a_look, self._growth.least * blocks), self._growth.most * blocks))
        self._add(Round(min(blocks + added, most), sighting.open_settings if is_part else ()))
        return None

    def _add(self, one: Round) -> None:
        if one.last_block <= self._last.block:
            return
        plan, blocks = self._experiment.plan, one.last_block - self._last.block
        runs = randomize(plan, self._replicate, self._experiment.seed, self._last, blocks).runs
        chosen = {tuple(setting.values()) for setting in self._chosen(one.settings)}
        self._runs += [run for run in runs if tuple(run.setting.values()) in chosen]
        self._last = runs[-1]
        if self._rounds and list(self._rounds[-1].settings) == list(one.settings):
            self._rounds.pop()
        self._rounds.append(one)

    def _chosen(self, wanted: Sequence[Setting]) -> Sequence[Setting]:
        """Only a full factorial can spare settings. In any other design, each effect rests on all of them."""
        settings = self._replicate.settings
        if self._experiment.plan.design.type != "full":
            return settings
        by_names: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
        for levels in wanted:
            by_names.setdefault(tuple(levels), set()).add(tuple(levels.values()))

        def is_wanted(setting: Setting) -> bool:
            for names, levels in by_names.items():
                own = tuple(setting.get(name, "") for name in names)
                # A factor that is nested in the one compared has no level on one side.
                if own in levels or INACTIVE in own:
                    return True
            return False

        return [setting for setting in settings if is_wanted(setting)] or settings

    @property
    def _most_blocks(self) -> int:
        return MOST_RUNS // len(self._replicate.settings)

    def _stopping(self, stop: Stop | None) -> dict[str, Any]:
        rounds = [{"last_block": one.last_block, "settings": list(one.settings)} for one in self._rounds]
        return {"rounds": rounds, "stop": stop and stop.value}

    def _stored_rounds(self) -> list[Round]:
        try:
            stored = self._store.meta.stopping.get("rounds", ())
            return [Round(int(one["last_block"]), [dict(levels) for levels in one["settings"]]) for one in stored]
        except (KeyError, TypeError, ValueError):
            raise refusal(self._store.table, ["`stopping` in its meta file is not as doe wrote it"]) from None
