"""What `doe run` has to show for itself."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from doe.analysis.looks import Stop
from doe.plan.space import Setting
from doe.run.cold_runs import ColdRun
from doe.run.experiment import Experiment
from doe.run.identical_builds import unexpectedly_identical
from doe.run.local import LocalRunner
from doe.run.loop import Ending
from doe.run.store.journal import Row
from doe.run.ties import tie_mismatches
from doe.tables.format import NOTE, ORDER, STARTED, STATUS, Status
from doe.tables.meta import stored_stop


@dataclass(frozen=True)
class Trouble:
    """The runs that have one note: a cause of failure, or a disturbance."""

    status: Status
    note: str
    runs: tuple[int, ...]
    shared_levels: Setting
    """The levels that all these runs have."""
    log: Path | None
    """The end of the first one's output."""


@dataclass(frozen=True)
class Summary:
    path: Path
    factors: tuple[str, ...]
    ending: Ending
    planned: int
    ok: int
    failed: int
    timed_out: int
    new: int
    """The runs that this call added."""
    first_started: str | None
    last_started: str | None
    seed: int
    counters: dict[str, str]
    """Each counter's source."""
    uncounted: dict[str, str]
    troubles: tuple[Trouble, ...]
    unread: dict[str, str]
    """The plan's metrics that some good runs lack, each with the reason."""
    identical_builds: list[list[Setting]]
    set_aside: Path | None
    """The new name of the results that stood here before."""
    watching: str | None
    """What was found to make up the program, if this call added runs."""
    displaced: tuple[Path, ...]
    """Copies of what other programs wrote over the table or the meta file meanwhile."""
    stop: Stop | None
    """With `replicates: auto`, why no more blocks were added."""
    cold: tuple[ColdRun, ...] = ()
    """The first runs that were made again."""
    contradictions: tuple[str, ...] = ()
    """After an extension, how the old settings that were run again differ from their old runs."""

    @property
    def recorded(self) -> int:
        return self.ok + self.failed + self.timed_out

    @property
    def is_whole(self) -> bool:
        """Whether the table holds all the runs that it must, so that its findings are not provisional."""
        return self.recorded >= self.planned


def summarize(
    experiment: Experiment, planned: int, ending: Ending, new: int, here: LocalRunner | None = None
) -> Summary:
    store = experiment.store
    rows, meta = store.rows, store.meta
    statuses = Counter(row[STATUS] for row in rows)
    return Summary(
        path=store.table,
        factors=tuple(experiment.plan.factors),
        ending=ending,
        planned=planned,
        ok=statuses[Status.OK],
        failed=statuses[Status.FAILED],
        timed_out=statuses[Status.TIMEOUT],
        new=new,
        first_started=min((row[STARTED] for row in rows), default=None),
        last_started=max((row[STARTED] for row in rows), default=None),
        seed=experiment.seed,
        counters=meta.counters,
        uncounted=meta.uncounted,
        troubles=tuple(
            sorted(_troubles(experiment), key=lambda trouble: (trouble.status == Status.OK, -len(trouble.runs)))
        ),
        unread=dict(_unread(experiment, here.unread if here else {})),
        identical_builds=unexpectedly_identical(experiment),
        set_aside=store.set_aside,
        watching=(here.watching if here else None) or _watched_by_jobs(experiment, new),
        displaced=tuple(store.displaced),
        stop=stored_stop(meta),
        contradictions=tuple(mismatch.text for mismatch in tie_mismatches(experiment).values()),
    )


def displaced_note(copy: Path) -> str:
    return f"Another program wrote over doe's results, and doe has put them back. What it wrote is now {copy}."


def _watched_by_jobs(experiment: Experiment, new: int) -> str | None:
    if not new:
        return None
    experiment.fingerprint.join(experiment.store.meta.inputs)
    return f"{experiment.fingerprint.summary()} for changes."


def _troubles(experiment: Experiment) -> Iterator[Trouble]:
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in experiment.store.rows:
        if row[NOTE]:
            groups.setdefault((row[STATUS], row[NOTE]), []).append(row)
    varied = [name for name, factor in experiment.plan.factors.items() if len(factor.levels) > 1]
    for (status, note), rows in groups.items():
        shared = {name: rows[0][name] for name in varied if all(row[name] == rows[0][name] for row in rows)}
        log = experiment.store.files.log(int(rows[0][ORDER]))
        yield Trouble(
            Status(status), note, tuple(int(row[ORDER]) for row in rows), shared, log if log.exists() else None
        )


def _unread(experiment: Experiment, reasons: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    good = [row for row in experiment.store.rows if row[STATUS] == Status.OK]
    for name, metric in experiment.plan.metrics.items():
        columns = [name]
        if metric.reads_regions:
            columns = [column for column in experiment.store.columns if column.endswith(f".{name}")]
        if lacking := sum(not any(map(row.get, columns)) for row in good):
            yield name, f"has no value in {lacking} of {len(good)} good runs. {reasons.get(name, '')}".strip()
