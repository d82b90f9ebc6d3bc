"""A plan's own metrics: read from a run's output and files, or computed from the other numbers."""

import os
import shutil
import time
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from doe.collectors.execution import IMBALANCE, Measurement, join
from doe.collectors.meter import Meter
from doe.collectors.observe.stamps import Stamp, stamp
from doe.errors import suggest
from doe.plan.model import RUN_DIR, Plan
from doe.plan.space import Setting
from doe.plan.template import Words
from doe.run.execute.output import Ambiguous, Unread, read_metric, read_regions

STREAMS = ("stdout", "stderr")
COARSEST_CLOCK_NS = 2_000_000_000


class Sources:
    """Where one execution's metrics are read. Make it before the execution, to tell old files from new."""

    def __init__(self, plan: Plan, words: Words, cwd: Path, streams: dict[str, Path]) -> None:
        self._metrics = {name: metric for name, metric in plan.metrics.items() if not metric.formula}
        self._paths = {
            name: streams.get(metric.source.text) or cwd / metric.source.fill(words)
            for name, metric in self._metrics.items()
        }
        files = set(self._paths.values()) - set(streams.values())
        self._before = {path: _backdated_stamp(path) for path in files}
        self.problems: dict[str, Unread] = {}

    def read(self, measurement: Measurement, names: Iterable[str] | None = None) -> None:
        """Adds the metrics to the measurement's values, and the reason for each that is missing to `problems`."""
        for name in list(self._metrics if names is None else names):
            self.problems.pop(name, None)
            try:
                measurement.values |= self._read(name, measurement)
            except Unread as problem:
                self.problems[name] = type(problem)(f"{name}, from {self._metrics[name].source.text}: {problem}")

    @property
    def ambiguity(self) -> Unread | None:
        return next((problem for problem in self.problems.values() if isinstance(problem, Ambiguous)), None)

    def why_no(self, response: str, values: Iterable[str], notes: Iterable[str]) -> str:
        if response in self.problems:
            return f"there is no response {self.problems[response]}"
        regions = [name for name in values if "." in name]
        hint = [suggest(response, regions) if regions else "The run reported no region."] if "." in response else []
        return f"there is no response {response}. " + " ".join([*map(str, self.problems.values()), *notes, *hint])

    def _read(self, name: str, measurement: Measurement) -> dict[str, float]:
        metric, path = self._metrics[name], self._paths[name]
        if path in self._before and not _was_written(path, self._before[path]):
            raise Unread("the run did not write this file")
        if path not in self._before and measurement.output_cut and metric.take not in (None, "first", "last"):
            raise Unread("the output was too long to keep whole. Have the program write a file.")
        if not metric.reads_regions:
            return {name: read_metric(metric, path)}
        columns = {f"{region}.{name}": value for region, value in read_regions(metric, path).items()}
        if measured := sorted(columns.keys() & measurement.values.keys()):
            raise Ambiguous(f"doe measures {measured[0]} too. Give the metric another name.")
        return columns


def put_away_earlier_files(plan: Plan, words: Words, cwd: Path, store: Path) -> None:
    """A program may append to its file, and `take` would then reach back into earlier runs."""
    for metric in plan.metrics.values():
        reaches_back = (metric.skip or metric.take not in (None, "last")) and metric.source.text not in STREAMS
        if reaches_back and RUN_DIR not in metric.source.names and (path := cwd / metric.source.fill(words)).is_file():
            store.mkdir(exist_ok=True)
            shutil.move(path, store / f"{time.time_ns()}-{path.name}")


def _was_written(path: Path, before: Stamp | None) -> bool:
    now = stamp(path)
    return now is not None and (before is None or before.is_rewritten(now))


def _backdated_stamp(path: Path) -> Stamp | None:
    """A file's clock ticks coarsely, so one that is rewritten at once would look untouched if it kept its time."""
    if (before := stamp(path)) and before.modified_ns > (long_ago := time.time_ns() - COARSEST_CLOCK_NS):
        os.utime(path, ns=(long_ago, long_ago))
    return stamp(path)


def with_formulas(plan: Plan, setting: Setting, passes: Sequence[Measurement]) -> dict[str, float]:
    """One row from a run's passes. A formula's counters come from one pass."""
    values = join(passes)
    levels = plan.space.values(setting) if plan.formulas else {}
    computed: dict[str, float | None] = {}
    for name, formula in plan.formulas.items():
        computed[name] = formula.number({**join(passes, needing=formula.names), **levels, **computed})
    return {name: value for name, value in {**values, **computed}.items() if value is not None}


def check_names(plan: Plan, meter: Meter) -> None:
    """Refuse a name that nothing will measure, and a name that would stand for two columns."""
    for key, names in (("factors", plan.factors), ("derived", plan.derived), ("metrics", plan.metric_columns)):
        for name in names:
            if name in meter.columns and not (key == "metrics" and name in meter.ratios):
                raise plan.error("doe measures a column of this name. Choose another.", key, name)
    if unknown := unmeasured(plan, [*meter.columns, *plan.metric_columns], meter.uncounted):
        mend = meter.uncounted.get(unknown.name) or f"{unknown.suggestion} A counter must be listed in `counters`."
        raise plan.error(f"{unknown.name!r} is not measured. {mend}", *unknown.location)


class Unmeasured(NamedTuple):
    name: str
    suggestion: str
    location: tuple[str, ...]


def unmeasured(plan: Plan, columns: Sequence[str], uncounted: Collection[str]) -> Unmeasured | None:
    """The first name that the plan uses and that is none of the columns."""
    # With `counters: auto`, a plan may go on naming what only other machines count, unless it is the response.
    optional = [*columns, *plan.metrics, *uncounted]
    wanted: list[tuple[Iterable[str], Sequence[str], tuple[str, ...]]] = [
        (plan.response, columns, ("response",)),
        (plan.maximize, optional, ("maximize",)),
        (plan.minimize, optional, ("minimize",)),
    ]
    for metric, formula in plan.formulas.items():
        known = [*columns, *plan.factors, *plan.derived, *uncounted]
        wanted.append((formula.names, known, ("metrics", metric, "formula")))
    for used, allowed, location in wanted:
        for name in used:
            # Only a run shows which regions and ranks there are.
            if name not in allowed and "." not in name and name.removesuffix(IMBALANCE) not in allowed:
                return Unmeasured(name, suggest(name, allowed), location)
    return None
