"""The runner that makes a batch's runs on a cluster: submit what is missing, wait, collect."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from statistics import fmean

from doe.design.schedule import ScheduledRun
from doe.errors import DoeError
from doe.run.experiment import Experiment
from doe.run.loop import Ending, RunBatch
from doe.run.progress import Progress, Watcher
from doe.run.slurm.collect import JobStates, collect
from doe.run.slurm.options import Options, allocation
from doe.run.slurm.queue import NoAnswer, cancel, nodes_are_up
from doe.run.slurm.submit import MOST_BLOCKS_IN_AN_ARRAY, Blocks, check_paths, cluster_of, submit
from doe.tables.format import BLOCK, ORDER, WALL_TIME
from doe.tables.spelling import as_number

# The pause grows with the time waited, since a cluster's controller serves everyone.
SHORTEST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 60
PAUSE_SHARE = 0.1
MOST_UNANSWERED = 10
LONGEST_END_S = 30


class SlurmRunner:
    """One job a block. A job that ends early is followed by another while that makes progress."""

    def __init__(
        self,
        experiment: Experiment,
        options: Options | None,
        jobs: JobStates,
        watch: Watcher,
        deadline: float = math.inf,
        *,
        most_at_once: int = MOST_BLOCKS_IN_AN_ARRAY,
    ) -> None:
        """Without `options`, each batch gets what its own runs need. `jobs` are those of earlier sessions."""
        check_paths(experiment.store.files)
        self._experiment, self._store, self._options = experiment, experiment.store, options
        self._jobs, self._watch, self._deadline, self._most_at_once = jobs, watch, deadline, most_at_once

    def run(self, batch: RunBatch) -> Ending:
        began, total = time.monotonic(), len(self._store.rows) + len(batch.runs) + batch.runs_after
        left_at_start: dict[int, int] = {}  # For each block, the runs that it lacked when its job began.
        given_up: dict[int, DoeError] = {}
        settings = (run.setting for run in batch.runs)
        needed = allocation(self._experiment.plan, settings) if self._options is None else self._options
        while missing := self._missing(batch):
            given_up = self._hopeless(missing, left_at_start) | given_up
            if given_up and self._jobs.errors and not self._store.has_good_run:
                cancel(self._jobs.active.values())  # Nothing has worked, so the others would only repeat the error.
                break
            waiting = (block for block in missing if block not in self._jobs.active and block not in given_up)
            room = MOST_BLOCKS_IN_AN_ARRAY - len(self._jobs.active)
            ready = {block: missing[block] for block in islice(waiting, room)}
            for blocks, options in self._placed(ready, needed, total):
                submit(self._experiment, blocks, options, self._most_at_once)
            if not (ready or self._jobs.active):
                break
            for block, part in missing.items():
                if block in ready or block not in left_at_start:
                    left_at_start[block] = len(part.runs)
            progress = self._progress(total, len(ready))
            # Later batches wait in the queue anew, for a time that nobody knows.
            self._watch(replace(progress, seconds_left=None) if batch.runs_after else progress)
            if time.monotonic() >= self._deadline:
                return Ending.QUEUED
            self._jobs = self._wait_and_collect(began)
        if missing:
            raise given_up[min(given_up)]
        self._let_jobs_end({run.block for run in batch.runs})
        return Ending.FINISHED

    def _let_jobs_end(self, blocks: set[int]) -> None:
        """A job outlives its last row by a moment, in which the next command would take it to be measuring still."""
        began = time.monotonic()
        while blocks & self._jobs.active.keys() and time.monotonic() < min(self._deadline, began + LONGEST_END_S):
            self._jobs = self._wait_and_collect(began)

    def _missing(self, batch: RunBatch) -> Blocks:
        recorded = {(int(row[BLOCK]), int(row[ORDER])) for row in self._store.rows}
        runs: dict[int, list[ScheduledRun]] = {}
        for run in batch.runs:
            if (run.block, run.order) not in recorded:
                runs.setdefault(run.block, []).append(run)
        return {block: replace(batch, runs=part) for block, part in runs.items()}

    def _hopeless(self, missing: Blocks, left_at_start: dict[int, int]) -> dict[int, DoeError]:
        """The blocks whose job has reported a mistake, has ended without one more run, or was cancelled just now."""
        jobs, found = self._jobs, {}
        for block in (missing.keys() & jobs.ended.keys()) - jobs.active.keys():
            is_stuck = left_at_start.get(block) == len(missing[block].runs)
            was_cancelled = block in left_at_start and jobs.ended[block] == "CANCELLED"
            if error := jobs.errors.get(block):
                found[block] = type(error)(f"in the job of block {block}, {error}")
            elif is_stuck or was_cancelled:
                found[block] = self._ended_early(block, jobs.ended[block])
        return found

    def _ended_early(self, block: int, state: str) -> DoeError:
        files = self._store.files
        mend = "If it ran out of time, raise `time` under `slurm`. The" if state in ("TIMEOUT", "COMPLETED") else "The"
        return DoeError(
            f"the job of block {block} ended before its runs did ({state}); its log is under {files.jobs}. "
            f"Every finished run is in {files.table}. {mend} same command submits what is missing."
        )

    def _placed(self, blocks: Blocks, options: Options, total: int) -> Iterator[tuple[Blocks, Options]]:
        """The rest of a block goes back to the nodes that ran its beginning. Whole blocks go anywhere, as one array."""
        begun = {int(row[BLOCK]) for row in self._store.rows}
        anywhere = dict(blocks)
        for block in sorted(begun & blocks.keys()):
            if not (record := self._store.files.nodes(block)).exists():
                continue
            if nodes_are_up(nodes := record.read_text(), cluster_of(options)):
                yield {block: anywhere.pop(block)}, options | {"nodelist": nodes}
            else:
                message = f"Block {block} began on {nodes}, which is down, and goes on elsewhere. See run_host."
                self._watch(Progress(len(self._store.rows), total, message=message))
        if anywhere:
            yield anywhere, options

    def _wait_and_collect(self, began: float) -> JobStates:
        unanswered = 0
        while True:
            pause = min(LONGEST_PAUSE_S, SHORTEST_PAUSE_S + PAUSE_SHARE * (time.monotonic() - began))
            time.sleep(max(0, min(pause, self._deadline - time.monotonic())))
            try:
                return collect(self._store)
            except NoAnswer:  # A busy controller drops a question now and then.
                unanswered += 1
                if unanswered == MOST_UNANSWERED:
                    raise

    def _progress(self, total: int, submitted: int) -> Progress:
        rows, jobs = self._store.rows, self._jobs.active.values()
        states = Counter(submitted=submitted) + Counter(job.state.lower() for job in jobs)
        activity = "jobs: " + ", ".join(f"{count} {state}" for state, count in states.items())
        if reasons := {job.reason for job in jobs if job.state == "PENDING"} - {"None"}:
            activity += f" ({', '.join(sorted(reasons))})"
        times = [seconds for row in rows if (seconds := as_number(row.get(WALL_TIME, "")))]
        left = (total - len(rows)) * fmean(times) / states["running"] if times and states["running"] else None
        return Progress(len(rows), total, len(self._store.failed), left, activity)
