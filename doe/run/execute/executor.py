"""One setting in, one row's cells out: build, warm-up, hooks, passes and metrics."""

import math
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Self

from doe.collectors.execution import Execution, Measurement, Pass, PassKind
from doe.collectors.meter import Meter
from doe.measure import Measure
from doe.plan.command import Command
from doe.plan.model import RUN_DIR, Plan
from doe.plan.space import Setting
from doe.plan.template import Words
from doe.profile.tally import Tally
from doe.run.changes.fingerprint import Fingerprint, ProgramChanged
from doe.run.changes.observer import Observer
from doe.run.execute.builds import Builds
from doe.run.execute.environment import Environment, Place, Variables
from doe.run.execute.failure import LATER_PASS, Failure, TooSlow, bad_exit, without_values
from doe.run.execute.function_call import FunctionCall, narrow_to_one_call, profile_of_one_call, take_timing
from doe.run.execute.invocation import execution_of, host_name, pasteable, uses_run_dir, write_templates
from doe.run.execute.kept_output import KeptOutput
from doe.run.execute.measures import marked_region_of_responses, measures_of
from doe.run.execute.metrics import STREAMS, Sources, put_away_earlier_files, with_formulas
from doe.run.execute.profiles import Profiles
from doe.run.execute.service import Server
from doe.run.execute.turns import Turns
from doe.run.progress import setting_text
from doe.run.store.files import Files
from doe.run.store.journal import Row
from doe.tables.format import EXIT, HOST, LIMIT, NOTE, STARTED, STATUS, Status
from doe.tables.spelling import number_text

MOST_KEPT_EXECUTIONS = 1000


class MadeRun(NamedTuple):
    cells: Row
    """All but the run's place in the schedule."""
    suspended: bool
    """Whether any pass stood still, so that the run is to be made again."""
    failed_exit: int | None
    """The exit status of the step or pass that failed, even a later pass, which does not fail the run."""
    profile: list[Tally]
    """Of each pass. A run that failed has none."""


@dataclass
class Attempt:
    """A run, or a warm-up, in the making."""

    setting: Setting
    order: int
    extra_env: Variables = field(default_factory=dict)
    passes: list[Measurement] = field(default_factory=list)
    """Those whose numbers go into the row."""
    profile: list[Tally] = field(default_factory=list)
    is_warm_up: bool = False
    limit_s: float | None = None
    suspended: bool = False
    failure: Failure | None = None


class Executor:
    def __init__(
        self,
        plan: Plan,
        files: Files,
        meter: Meter,
        fingerprint: Fingerprint,
        processor: str,
        profiles: Profiles,
        call: FunctionCall | None = None,
    ) -> None:
        self._plan, self._files, self._meter, self._profiles = plan, files, meter, profiles
        self._observer = Observer(plan, fingerprint, meter)
        self._environment = Environment(plan, self._observer)
        self._turns = Turns(plan, files.work, in_job=fingerprint.node is not None)
        self._builds = Builds(plan, files.builds, self._environment, self._observer, self._turns, processor)
        self._server = Server(plan, meter, self._observer)
        self._uses_run_dir = uses_run_dir(plan)
        self._before_varies = bool(plan.factors_reaching("before"))
        wanted = {metric.source.text for metric in plan.metrics.values() if not metric.formula}
        self._kept_streams = [name for name in STREAMS if name in wanted or (plan.check and name == "stdout")]
        steps = (plan.setup, plan.before, plan.after, plan.check, plan.stdin, plan.service)
        self._is_bare = not (any(steps) or wanted or self._uses_run_dir)
        self._bare: dict[tuple[str, ...], tuple[Execution, Sources]] = {}
        self._blank = dict.fromkeys([*meter.columns, *plan.metric_columns], "")
        self._warm: set[tuple[str, ...]] = set()
        self._call = call
        self._output = KeptOutput(plan, files)
        self._sampled_region = marked_region_of_responses(plan, meter)
        self.unread: dict[str, str] = {}
        """For each metric that a good run has lacked, the first reason."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._observer.close()

    def measures(self, columns: Iterable[str]) -> dict[str, Measure]:
        return measures_of(self._plan, self._meter, columns, per_call=bool(self._call))

    @property
    def building_s(self) -> float:
        """The time that all its builds have taken."""
        return self._builds.seconds

    def watching(self) -> str:
        """One line on what has been found to make up the program."""
        return self._observer.summary()

    def prepare(self, setting: Setting, order: int, plot: str | None) -> None:
        """Build and warm up, as far as that is still to do. If it fails, `run` will say why."""
        if not (self._plan.build or self._plan.warmup):
            return
        with suppress(Failure):
            words = self._builds.words(setting, plot)
            if self._plan.warmup and (key := tuple(setting.values())) not in self._warm:
                self._warm.add(key)
                for _ in range(self._plan.warmup):
                    attempt = Attempt(setting, order, is_warm_up=True)
                    self._execute(attempt, words, next(self._meter.passes()), recorded=False)

    def run(
        self,
        setting: Setting,
        order: int,
        plot: str | None,
        extra_env: Variables | None = None,
        limit_s: float | None = None,
    ) -> MadeRun:
        """Raises `ProgramChanged` rather than measure another program. `extra_env` has the last word on variables.

        The timed pass is stopped after `limit_s`, unless the plan's timeout comes first.
        """
        self.prepare(setting, order, plot)
        attempt, status, stopped = Attempt(setting, order, extra_env or {}), Status.OK, {}
        if limit_s and limit_s < (self._plan.timeout or math.inf):
            attempt.limit_s = limit_s
        started = datetime.now().astimezone().isoformat(timespec="milliseconds")
        try:
            notes = self._run_passes(attempt, self._builds.words(setting, plot))
        except TooSlow as stop:
            status, notes, stopped = stop.status, [str(stop)], {LIMIT: f"{limit_s:.4g}"}
        except Failure as failure:
            failure.write_log(self._files.log(order), f"run {order} at {started}: {setting_text(setting)}")
            attempt.failure, status, notes = failure, failure.status, [str(failure)]
        passes = attempt.passes
        cells = {STATUS: status.value, EXIT: str(passes[0].exit) if passes else "", HOST: host_name(), STARTED: started}
        values = {name: number_text(value) for name, value in with_formulas(self._plan, setting, passes).items()}
        cells |= stopped | setting | self._blank | values | {NOTE: "; ".join(dict.fromkeys(notes))}
        failed_exit = attempt.failure.measurement.exit if attempt.failure else None
        return MadeRun(cells, attempt.suspended, failed_exit, attempt.profile if status is Status.OK else [])

    def command_line(self, setting: Setting) -> str:
        """What a user would type to run the setting. Its build and its input decks are left ready."""
        return self._command_line(self._builds.words(setting, None), self._files.run_dir(0, kept=True))

    def command_line_for_later(self, setting: Setting, run_dir: Path) -> str:
        """The same, for after other settings have run. A build in place will be gone by then, so the line makes it."""
        in_place = self._plan.builds_in_place
        words = self._plan.words(setting) if in_place else self._builds.words(setting, None)
        with self._turns.turn():
            return self._command_line(words, run_dir, with_build=in_place)

    def _command_line(self, words: Words, run_dir: Path, *, with_build: bool = False) -> str:
        words = {**words, RUN_DIR: (str(run_dir),)}
        if self._uses_run_dir:
            run_dir.mkdir(parents=True, exist_ok=True)
            write_templates(self._plan, words, run_dir)
        return pasteable(self._plan, words, self._environment.place(words), with_build=with_build)

    def _run_passes(self, attempt: Attempt, words: Words) -> list[str]:
        """Returns what disturbed the passes. Only the timed one decides whether the program works."""
        countings = self._meter.passes()
        execution, sources = self._execute(attempt, words, next(countings), recorded=True)
        for counting in countings:
            finished = len(attempt.passes)
            try:
                self._execute(attempt, words, counting, recorded=False)
            except Failure as failure:
                failure.write_log(self._files.log(attempt.order), f"run {attempt.order}, {LATER_PASS}")
                attempt.failure = failure
                del attempt.passes[finished:], attempt.profile[finished:]
                break
        notes = [str(disturbance) for measurement in attempt.passes for disturbance in measurement.disturbances]
        if attempt.failure:
            notes.append(f"in {LATER_PASS}, {attempt.failure}")
        values = with_formulas(self._plan, attempt.setting, attempt.passes)
        for name in self._plan.response:
            if name not in values:
                cause = without_values(sources.why_no(name, values, notes), execution.env)
                raise Failure(cause, execution, attempt.passes[0])
        for name, problem in sources.problems.items():
            if name not in self.unread:
                self.unread[name] = without_values(str(problem), execution.env)
        self._output.keep(attempt.order, execution, attempt.passes[0])
        return notes

    def _execute(self, attempt: Attempt, words: Words, counting: Pass, *, recorded: bool) -> tuple[Execution, Sources]:
        """One execution with its hooks, and then a traced one if a file has changed for a reason that is unclear."""
        try:
            result = self._execute_once(attempt, words, counting, recorded=recorded)
        except Failure:
            self._look_into_suspects(attempt, words)
            raise
        self._look_into_suspects(attempt, words)
        return result

    def _execute_once(
        self, attempt: Attempt, words: Words, counting: Pass, *, recorded: bool
    ) -> tuple[Execution, Sources]:
        """The measurement joins the attempt's passes even if it then fails."""
        if self._is_bare and not attempt.extra_env:
            return self._execute_bare(attempt, words, counting)
        with (
            self._streams(attempt.order, keep=recorded) as streams,
            self._staged(words, attempt.order, keep=recorded and self._plan.keep_run_dir) as (words, place),
        ):
            with self._hooks(words, place), self._server.serving(words, place, counting):
                sources = Sources(self._plan, words, place.cwd, streams)
                execution = execution_of(self._plan, words, place, streams, attempt.extra_env)
                measurement = self._measure(attempt, words, execution, counting)
                self._judge(execution, measurement, counting)
                if recorded:
                    sources.read(measurement)
                    self._hook("the check", self._plan.check, words, place, streams.get("stdout"))
            if self._plan.after or self._plan.service:
                sources.read(measurement, sources.problems)  # It may have been they that write the file.
        if sources.ambiguity:
            raise Failure(without_values(str(sources.ambiguity), execution.env), execution, measurement)
        return execution, sources

    def _execute_bare(self, attempt: Attempt, words: Words, counting: Pass) -> tuple[Execution, Sources]:
        """With nothing to stage or read, a setting's execution is always the same, and is worked out once."""
        if (key := tuple(attempt.setting.values())) not in self._bare:
            if len(self._bare) == MOST_KEPT_EXECUTIONS:
                self._bare.clear()
            place = self._environment.place(words)
            sources = Sources(self._plan, words, place.cwd, {})
            self._bare[key] = execution_of(self._plan, words, place, {}, {}), sources
        execution, sources = self._bare[key]
        self._judge(execution, self._measure(attempt, words, execution, counting), counting)
        return execution, sources

    def _measure(self, attempt: Attempt, words: Words, execution: Execution, counting: Pass) -> Measurement:
        modules, began_s = sys.path if self._call else [], time.time()
        if self._call:
            execution = self._call.execution(execution)
        if self._sampled_region:
            execution = replace(execution, sampled_region=self._sampled_region)
        limit_s = None if attempt.passes else attempt.limit_s
        if limit_s:
            execution = replace(execution, timeout_s=limit_s)
        with self._observer.execution(attempt.setting, words, execution, modules) as runs:
            measurement = self._meter.measure(execution, counting)
        self._builds.identify(runs.loaded, runs.named)
        tally = Tally() if attempt.is_warm_up else self._profiles.name(measurement, began_s, runs.loaded)
        if self._call:
            timing = take_timing(Path(words[RUN_DIR][0]))
            narrow_to_one_call(measurement, timing, self._meter.measure_of)
            tally = profile_of_one_call(tally, timing)
        attempt.passes.append(measurement)
        attempt.profile.append(tally)
        attempt.suspended |= measurement.suspended
        if limit_s and measurement.timed_out:
            raise TooSlow(f"stopped after {limit_s:.3g} s, as it could no longer be the best", execution, measurement)
        return measurement

    def _look_into_suspects(self, attempt: Attempt, words: Words) -> None:
        if not self._observer.has_suspects:
            return
        staged = self._staged(words, attempt.order, keep=False)
        with (
            suppress(Failure),
            staged as (words, place),
            self._hooks(words, place),
            self._server.serving(words, place, Pass()),
        ):
            self._observer.look_into_suspects(execution_of(self._plan, words, place, {}, attempt.extra_env))
        self._observer.refuse_any_suspects()

    def _judge(self, execution: Execution, measurement: Measurement, counting: Pass) -> None:
        if measurement.timed_out:
            under = " under the simulator" if counting.kind is PassKind.SIMULATED else ""
            cause = f"stopped at the timeout of {counting.timeout_s(self._plan.timeout):g} s{under}"
            raise Failure(cause, execution, measurement)
        if measurement.exit not in self._plan.ok_exit:
            raise bad_exit("the command", execution, measurement)

    @contextmanager
    def _staged(self, words: Words, order: int, *, keep: bool) -> Iterator[tuple[Words, Place]]:
        """The words and the place of one execution, with its set-up done and its decks written."""
        with self._turns.turn(), self._run_dir(order, keep=keep) as run_dir:
            words = {**words, RUN_DIR: (str(run_dir),)}
            place = self._environment.place(words)
            put_away_earlier_files(self._plan, words, place.cwd, self._files.earlier)
            write_templates(self._plan, words, run_dir)
            try:
                yield words, place
            finally:
                self._environment.setup_files.accept()

    @contextmanager
    def _hooks(self, words: Words, place: Place) -> Iterator[None]:
        """`after` cleans up, so it runs whatever happened, and its own failure never hides an earlier one."""
        try:
            wrote_shared_file = self._hook("`before`", self._plan.before, words, place)
            if not ((wrote_shared_file and self._before_varies) or self._environment.setup_files):
                self._turns.nothing_is_shared()
            yield
        except (Failure, ProgramChanged, KeyboardInterrupt):
            with suppress(Failure, ProgramChanged):
                self._hook("`after`", self._plan.after, words, place)
            raise
        self._hook("`after`", self._plan.after, words, place)

    def _hook(self, step: str, command: Command | None, words: Words, place: Place, stdin: Path | None = None) -> bool:
        """Whether it may have written over a file that other runs use too."""
        if not command:
            return False
        trace = self._environment.run(step, place.execution(command.argv(words), stdin), words)
        is_scratch = self._observer.fingerprint.names.is_scratch
        return not trace.complete or not all(map(is_scratch, trace.replaced))

    @contextmanager
    def _run_dir(self, order: int, *, keep: bool) -> Iterator[Path]:
        """Fresh for each execution. What a recorded one writes there stays."""
        folder = self._files.run_dir(order, kept=keep)
        if not self._uses_run_dir:
            yield folder
            return
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            if not (keep and any(folder.glob("*"))):
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _streams(self, order: int, *, keep: bool) -> Iterator[dict[str, Path]]:
        """Files for the output that a metric or the check will read."""
        paths = {name: self._files.scratch / f"{order}.{name}" for name in (self._kept_streams if keep else ())}
        try:
            yield paths
        finally:
            for path in paths.values():
                path.unlink(missing_ok=True)
