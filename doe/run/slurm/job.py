"""What a job does on its node: one block, into a table of its own."""

import json
import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from doe.collectors.errors import CollectorError
from doe.errors import DoeError, InputError, as_input_error
from doe.plan.load import make_plan
from doe.run.changes.fingerprint import Fingerprint
from doe.run.execute.executor import Executor
from doe.run.execute.failure import Failure
from doe.run.execute.invocation import host_name
from doe.run.experiment import Experiment
from doe.run.fixed import FixedScheduler
from doe.run.interruption import full_disk_explained
from doe.run.local import LocalRunner
from doe.run.loop import Ending, RunBatch, work_through
from doe.run.progress import ignore
from doe.run.slurm.collect import ERROR_SUFFIX, with_inputs_of_jobs
from doe.run.store.files import Files
from doe.run.store.journal import Journal
from doe.run.store.store import Store
from doe.tables.format import NOTE, TUNING, beside
from doe.tables.meta import Meta, replace_file

SETTLING_S = 2


class Continued(KeyboardInterrupt):
    """SIGCONT: Slurm has either suspended the job or is about to end it. Either spoils the run in progress."""


@dataclass(frozen=True)
class BlockJob:
    folder: Path
    """The plan's."""
    files: Files
    meta: Meta
    batch: RunBatch
    table: Path
    proven: bool

    def __call__(self) -> None:
        # These replace submitit's handlers, which ignore SIGTERM.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        signal.signal(signal.SIGCONT, _raise_continued)
        try:
            with suppress(KeyboardInterrupt), full_disk_explained(self.table), as_input_error(CollectorError):
                while not self._attempt():
                    pass
        except DoeError as error:
            report = {"message": str(error), "exit_status": error.exit_status}
            replace_file(beside(self.table, ERROR_SUFFIX), json.dumps(report).encode())
            raise

    def _attempt(self) -> bool:
        try:
            self._measure()
        except Continued:
            signal.signal(signal.SIGCONT, signal.SIG_IGN)
            time.sleep(SETTLING_S)
            signal.signal(signal.SIGCONT, _raise_continued)
            return False
        return True

    def _measure(self) -> None:
        plan = make_plan(self.folder, **self.meta.plan)
        nodes, earlier = os.environ["SLURM_JOB_NODELIST"], self.files.nodes(self.batch.runs[0].block)
        if Journal(self.table).rows and earlier.read_text() != nodes:
            return  # Slurm has requeued the job elsewhere. doe will submit the rest to the block's own nodes.
        replace_file(earlier, nodes.encode())
        fingerprint = Fingerprint(plan, self.files, node=host_name())
        shared = with_inputs_of_jobs(self.meta.inputs, self.files)
        if changes := fingerprint.differences(shared):
            raise InputError(f"{changes[0]} since the job was submitted. Put it back, or start anew with --fresh.")
        fingerprint.adopt(shared, Journal(self.files.table).rows)
        store = Store(self.files, replace(self.meta, inputs=shared), is_new=False, part=self.table)
        with store, LocalRunner(Experiment(plan, store, fingerprint), ignore, proven=self.proven) as runner:
            if self.batch.design == TUNING:
                self._leave_commands(runner.start())
            if work_through(store, FixedScheduler(self.batch), runner) == Ending.FAILING:
                raise DoeError(f"its first runs all failed: {store.rows[-1][NOTE]}")

    def _leave_commands(self, executor: Executor) -> None:
        """Any trial may win, and by then its job is gone. One that cannot be set up will say why when it runs."""
        for run in self.batch.runs:
            (file := self.files.command(run.order)).parent.mkdir(exist_ok=True)
            with suppress(Failure, InputError):
                replace_file(file, executor.command_line_for_later(run.setting, file.with_suffix("")).encode())


def _raise_continued(*_: object) -> None:
    raise Continued
