"""The one loop of every experiment: a scheduler says what to run next, a runner runs it, and the store keeps it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from doe.design.schedule import ScheduledRun
from doe.run.store.journal import Row
from doe.run.store.store import Store
from doe.tables.format import DESIGN, PHASE


class Ending(StrEnum):
    FINISHED = "finished"
    OUT_OF_TIME = "out of time"
    FAILING = "failing"
    QUEUED = "queued"
    """Jobs are still waiting or running on the cluster."""
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class RunBatch:
    """Runs that can all be made before any of their results is needed. A block's runs are made in this order."""

    runs: Sequence[ScheduledRun]
    design: str
    runs_after: int = 0
    """How many more the scheduler expects to ask for."""

    def cells(self, run: ScheduledRun) -> Row:
        """The cells that give a run its place in the table."""
        cells = run.place | {DESIGN: self.design}
        if run.phase:
            cells[PHASE] = run.phase
        return cells


class Scheduler(Protocol):
    def next_batch(self, rows: Sequence[Row]) -> RunBatch | None:
        """What to run after these rows, whichever session made them. None when the experiment is complete."""


class Runner(Protocol):
    def run(self, batch: RunBatch) -> Ending:
        """Records each run in the store as it ends. `FINISHED` says that the whole batch is there."""


def work_through(store: Store, scheduler: Scheduler, runner: Runner) -> Ending:
    while batch := scheduler.next_batch(store.rows):
        if (ending := runner.run(batch)) != Ending.FINISHED:
            return ending
    return Ending.FINISHED
