"""The scheduler of a tuning: search, freeze the winner, confirm it. Every step is a row, so any can be resumed."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass

from doe.design.schedule import ScheduledRun
from doe.plan.requirement import check_names
from doe.run.loop import RunBatch
from doe.run.store.journal import Row
from doe.tables.format import STATUS, TUNING, Status
from doe.tune.confirm import winner_goes_first
from doe.tune.domain import Point
from doe.tune.ledger import Ledger
from doe.tune.run import Phase
from doe.tune.search import STOPPING_STRATEGIES, Budget, Search
from doe.tune.stopping import time_limit
from doe.tune.tables.rows import enter

MOST_FAILED_WINNERS = 3
NODES_MAY_DIFFER = 2
"""A cluster's trials get this many times as long: a node whose runs were all stopped would never be found slow."""
REVIEW_GROWTH = 1.1
"""All rows are read anew whenever they have grown by this factor, so that the cost of that stays linear."""


@dataclass(frozen=True)
class SearchOptions:
    strategy: str
    budget: Budget
    pairs: int
    """Of confirming runs."""
    require: tuple[str, ...] = ()
    jobs: int | None = None
    """How many run at once on a cluster. None on this machine."""
    finish_slow: bool = False


class TuningScheduler:
    """Asks for one run at a time, or for one batch of jobs, since each choice rests on all the runs before it."""

    def __init__(
        self, read: Callable[[Sequence[Row]], Ledger], baseline: Point, options: SearchOptions, seed: int
    ) -> None:
        """`read` gives the ledger of all the rows so far."""
        self._read, self._baseline, self._options, self._seed = read, baseline, options, seed
        self._batches = self._all_batches()
        self._rows: Sequence[Row] = ()
        self._names_checked = False

    def next_batch(self, rows: Sequence[Row]) -> RunBatch | None:
        self._rows = rows
        return next(self._batches, None)

    def _all_batches(self) -> Iterator[RunBatch]:
        self._resumed_at, self._started = len(self._rows), time.monotonic()
        ledger = self._read(self._rows)
        while revised := (yield from self._search(ledger)):
            ledger = revised
        yield from self._confirm(self._read(self._rows))

    def _search(self, ledger: Ledger) -> Generator[RunBatch, None, Ledger | None]:
        """Returns a ledger to go on from, as after a resume, once the rows must be read in another way."""
        options, reviewed_at = self._options, ledger.runs
        search = Search(
            ledger.domain,
            ledger.history,
            options.strategy,
            options.budget,
            self._seed,
            noisy=True,
            jobs=options.jobs or 1,
        )
        self._catch_up(ledger)
        for jobs in search.batches(first=self._baseline):
            yield self._trials(ledger, jobs)
            self._catch_up(ledger)
            if ledger.runs > REVIEW_GROWTH * reviewed_at:
                reviewed_at = ledger.runs
                if revised := self._revised(ledger):
                    return revised
        return self._revised(ledger)

    def _revised(self, old: Ledger) -> Ledger | None:
        """A new ledger, if queued time must now be taken out or put back, or a run has declared what a column is."""
        new = self._read(self._rows)
        return None if (new.takes_out_queueing, new.aims) == (old.takes_out_queueing, old.aims) else new

    def _catch_up(self, ledger: Ledger) -> None:
        enter(ledger, self._rows[ledger.runs :])
        ledger.level_hosts()
        if not self._names_checked and any(row[STATUS] == Status.OK for row in self._rows):
            # Only a run shows all the columns: regions and counters bring their own.
            columns = sorted({name for row in self._rows for name in row})
            check_names([each.text for each in ledger.aims.require], columns)
            self._names_checked = True

    def _trials(self, ledger: Ledger, jobs: Sequence[Sequence[Point]]) -> RunBatch:
        options, history = self._options, ledger.history
        runs: list[ScheduledRun] = []
        for job in jobs:
            block = ledger.runs + len(runs) + 1 if options.jobs else 1
            for point in job:
                run = _run(ledger, len(runs), block, Phase.SEARCH, point)
                runs.append(run._replace(limit_s=self._time_limit(ledger, point)))
        made = ledger.runs - self._resumed_at
        seconds_a_run = (time.monotonic() - self._started) / made if made else None
        searching = max(options.budget.runs_left(history.runs, seconds_a_run) - len(runs), 0)
        return RunBatch(runs, TUNING, runs_after=searching + 2 * options.pairs)

    def _time_limit(self, ledger: Ledger, point: Point) -> float | None:
        """With several responses a slow run may be on the front, so none is stopped."""
        options, aims = self._options, ledger.aims
        may_stop = not options.finish_slow and options.strategy in STOPPING_STRATEGIES
        if not (may_stop and aims.seeks_least_time and not aims.other_responses):
            return None
        delay = 1 / (1 - ledger.queueing.share) if ledger.queueing and ledger.queueing.is_taken_out else 1
        return time_limit(ledger.history, point, delay * (NODES_MAY_DIFFER if options.jobs else 1))

    def _confirm(self, ledger: Ledger) -> Iterator[RunBatch]:
        """A winner that fails is ruled out, and the next starts with no runs to its credit."""
        orders = [
            (Phase.WINNER, Phase.BASELINE) if is_first else (Phase.BASELINE, Phase.WINNER)
            for is_first in winner_goes_first(self._options.pairs, self._seed)
        ]
        while True:
            self._catch_up(ledger)
            best, done = ledger.winner, len(ledger.confirmation.pairs)
            is_hopeless = ledger.confirmation.baseline_failed or ledger.failed_winners >= MOST_FAILED_WINNERS
            if is_hopeless or done >= len(orders) or best is None or best == self._baseline:
                return
            points = {Phase.WINNER: best, Phase.BASELINE: self._baseline}
            next_runs = _all_pairs if self._options.jobs else _one_run
            yield next_runs(ledger, points, orders[done:])


def _all_pairs(ledger: Ledger, points: Mapping[Phase, Point], orders: Sequence[Sequence[Phase]]) -> RunBatch:
    """A job for each pair, so that one node makes both of its runs, and all wait in the queue together."""
    runs: list[ScheduledRun] = []
    for order in orders:
        block = ledger.runs + len(runs) + 1
        for phase in order:
            runs.append(_run(ledger, len(runs), block, phase, points[phase]))
    return RunBatch(runs, TUNING)


def _one_run(ledger: Ledger, points: Mapping[Phase, Point], orders: Sequence[Sequence[Phase]]) -> RunBatch:
    """The second run of the last pair, or else the first of a new one."""
    blocks = ledger.confirmation.blocks
    block = max(blocks, default=0)
    if len(blocks.get(block, ())) != 1:
        block += 1
    due = [phase for phase in orders[0] if phase not in blocks.get(block, ())]
    run = _run(ledger, 0, block, due[0], points[due[0]])
    return RunBatch([run], TUNING, runs_after=len(due) - 1 + 2 * len(orders[1:]))


def _run(ledger: Ledger, place: int, block: int, phase: Phase, point: Point) -> ScheduledRun:
    """`place` is within its batch, from 0."""
    return ScheduledRun(ledger.runs + place + 1, block, None, None, ledger.domain.setting(point), phase.value)
