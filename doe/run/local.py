"""The runner that makes a batch's runs on this machine, one after the other."""

import math
import time
from contextlib import ExitStack

from doe.collectors.errors import CollectorError
from doe.collectors.machine.description import describe_machine
from doe.collectors.machine.kernel_files import parse_cpus
from doe.collectors.meter import Meter
from doe.design.schedule import ScheduledRun
from doe.errors import as_input_error
from doe.plan.model import Plan
from doe.run.aim import Aim
from doe.run.changes.git import git_commit
from doe.run.early_failure import EarlyFailureRule
from doe.run.execute.builds import sole_builder_in
from doe.run.execute.executor import Executor
from doe.run.execute.function_call import FunctionCall
from doe.run.execute.invocation import check_before_running
from doe.run.execute.measures import measures_of
from doe.run.execute.metrics import check_names
from doe.run.execute.profiles import Profiles
from doe.run.execute.settings import telling_settings
from doe.run.experiment import Experiment
from doe.run.interruption import raise_if_cut_short
from doe.run.loop import Ending, RunBatch
from doe.run.progress import Progress, TimeLeft, Watcher, setting_text
from doe.run.store.journal import Row
from doe.run.store.provenance import derived_cells
from doe.tables.format import BUILD_TIME, DESIGN, LIMIT, NOTE, PLOT, SPENT_TIME, STATUS, TUNING, WALL_TIME, Status
from doe.tables.spelling import as_number

MOST_CAUSES_ANNOUNCED = 5
MOST_ATTEMPTS = 3
"""Of a run that is suspended each time. A program may stop itself, so the last is kept, with its note."""


class LocalRunner(ExitStack):
    def __init__(
        self,
        experiment: Experiment,
        watch: Watcher,
        deadline: float = math.inf,
        *,
        proven: bool = False,
        call: FunctionCall | None = None,
        aim: Aim | None = None,
    ) -> None:
        """`proven` says that the plan has worked elsewhere, so that failures are no reason to stop."""
        super().__init__()
        self._experiment, self._store = experiment, experiment.store
        self._watch, self._deadline, self._proven = watch, deadline, proven
        self._call, self._aim = call, aim or Aim()
        self._profiles = self.enter_context(Profiles(experiment.plan.folder, self._store.files, self._store.table))
        self._executor: Executor | None = None
        self._time_left = TimeLeft()
        self._announced: set[str] = set()
        self._failed = 0
        self._has_run = False
        self._building_s = 0.0
        """As much of the builds' time as the rows hold."""

    @property
    def unread(self) -> dict[str, str]:
        """For each of the plan's metrics that a good run has lacked, the first reason."""
        return self._executor.unread if self._executor else {}

    @property
    def watching(self) -> str | None:
        """One line on what has been found to make up the program, once a run has been made."""
        return self._executor.watching() if self._executor and self._has_run else None

    def start(self) -> Executor:
        """Probe the counters and check what depends on this machine. Old results are untouched if that fails."""
        if self._executor:
            return self._executor
        plan, files = self._experiment.plan, self._store.files
        check_before_running(plan)
        if plan.builds_in_place:
            self.enter_context(sole_builder_in(plan.folder))
        with as_input_error(CollectorError, where="counters"):
            together = [formula.names for formula in plan.formulas.values()]
            meter = self.enter_context(
                Meter(
                    plan.counters,
                    together=together,
                    shared_folder=files.scratch,
                    cpus=_pinned_cpus(plan),
                    profile=plan.profile,
                    service=plan.service is not None,
                )
            )
        check_names(plan, meter)
        processor = self._describe(meter)
        files.make_work_folder()
        executor = self.enter_context(
            Executor(plan, files, meter, self._experiment.fingerprint, processor, self._profiles, self._call)
        )
        if self._call:
            self._call.file.write_bytes(self._call.content)
        self._executor = executor
        return executor

    def run(self, batch: RunBatch) -> Ending:
        if not self._has_run:
            self._learn_from_rows()
        total = len(self._store.rows) + len(batch.runs) + batch.runs_after
        self._time_left.expect(map(_levels, batch.runs), batch.runs_after)
        rule = EarlyFailureRule(batch.runs)
        for run in batch.runs:
            if not self._has_time_for(run):
                return Ending.OUT_OF_TIME
            activity = f"{run.phase}: {setting_text(run.setting)}" if run.phase else setting_text(run.setting)
            self._show(total, activity=activity)
            row = self._measure(run, batch.cells(run), total)
            if row[STATUS] == Status.OK:
                self._proven = True
            if row[STATUS] == Status.OK or row.get(LIMIT):
                continue
            self._failed += 1
            if self._aim.stop_at_a_failure and row[STATUS] == Status.FAILED:
                return Ending.FAILING
            if row[NOTE] not in self._announced and len(self._announced) < MOST_CAUSES_ANNOUNCED:
                self._announced.add(row[NOTE])
                self._show(total, message=f"Run {run.order} ({setting_text(run.setting)}): {row[NOTE]}")
            if not self._proven and rule.stops_after(run.setting) and run is not batch.runs[-1]:
                return Ending.FAILING
        return Ending.FINISHED

    def _has_time_for(self, run: ScheduledRun) -> bool:
        """The first run is always made, or a limit shorter than one run would never let the experiment end."""
        if not self._has_run or (self._aim.is_quick and run.block == 1):
            return True
        return time.monotonic() + self._time_left.seconds_for(_levels(run)) <= self._deadline

    def _measure(self, run: ScheduledRun, cells: Row, total: int) -> Row:
        executor, plot = self.start(), cells.get(PLOT)
        self._has_run, began, built_before = True, time.monotonic(), executor.building_s
        try:
            executor.prepare(run.setting, run.order, plot)
            self._store_inputs()  # At once, or resuming would take what the build has written for a changed program.
            for attempt in range(1, MOST_ATTEMPTS + 1):
                started = time.monotonic()
                outcome = executor.run(run.setting, run.order, plot, limit_s=run.limit_s)
                raise_if_cut_short(outcome.failed_exit)
                if not outcome.suspended or attempt == MOST_ATTEMPTS:
                    break
                began += time.monotonic() - started
                self._show(total, message=f"Run {run.order} was suspended, and is made again.")
        finally:
            self._store_inputs()
        row = cells | outcome.cells | derived_cells(self._experiment.plan, self._store.meta.roles, run.setting)
        if cells[DESIGN] == TUNING:
            spent_s = time.monotonic() - began - (executor.building_s - built_before)
            row |= {BUILD_TIME: f"{executor.building_s - self._building_s:.4g}", SPENT_TIME: f"{spent_s:.4g}"}
            self._building_s = executor.building_s
        self._profiles.save(row, outcome.profile)
        added = self._store.new_columns(row)
        self._store.record(row, measures=executor.measures(added) if added else None)
        self._time_left.finish(_levels(run), time.monotonic() - started, preparing_s=started - began)
        return row

    def _store_inputs(self) -> None:
        if (digests := self._experiment.fingerprint.entries) != self._store.meta.inputs:
            self._store.update_meta(inputs=dict(digests))

    def _describe(self, meter: Meter) -> str:
        """Put the machine, its counters and the columns' measures in the meta file, and return its processor."""
        plan, meta, machine = self._experiment.plan, self._store.meta, describe_machine()
        first, now = meta.machine.get("processor"), str(machine["processor"])
        if first not in (None, now):
            self._show(
                meta.planned_runs or 0,
                message=f"The earlier runs were made on {first}, and these are on {now}. See run_host.",
            )
        parts = {**meter.ratios, **{name: formula.names for name, formula in plan.formulas.items()}}
        measures = measures_of(
            plan,
            meter,
            [*plan.response, *meter.columns, *plan.metric_columns, *self._store.columns],
            per_call=bool(self._call),
        )
        self._store.update_meta(
            measures=measures | meta.measures,
            machine=meta.machine or machine | {"git_commit": git_commit(plan.folder)},
            counters=meter.sources | meta.counters,
            events=meter.events | meta.events,
            uncounted=meter.uncounted,
            parts=meta.parts | {name: list(names) for name, names in parts.items()},
        )
        return now

    def _learn_from_rows(self) -> None:
        self._failed = len(self._store.failed)
        self._proven = self._proven or self._store.has_good_run
        for row in self._store.rows:
            if seconds := as_number(row.get(WALL_TIME, "")):
                self._time_left.learn(tuple(self._experiment.setting_of(row).values()), seconds)

    def _show(self, total: int, *, activity: str = "", message: str = "") -> None:
        self._watch(Progress(len(self._store.rows), total, self._failed, self._time_left.seconds, activity, message))


def _pinned_cpus(plan: Plan) -> set[int] | None:
    """All that any run is pinned to, if every run is."""
    if not plan.cpus:
        return None
    texts = {plan.cpus.fill_or_drop(words) for words in telling_settings(plan, "cpus")}
    return {cpu for text in texts if text for cpu in parse_cpus(text)} if all(texts) else None


def _levels(run: ScheduledRun) -> tuple[str, ...]:
    return tuple(run.setting.values())
