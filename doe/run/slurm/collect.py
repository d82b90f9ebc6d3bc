"""Brings what jobs have measured into the table.

Each submission has a folder, in which each block's job keeps a table and a meta file of its own. Only the doe that
holds the lock writes the real table, so jobs need no locks across nodes, and a row is copied at most once.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from doe.errors import DoeError, InputError
from doe.run.changes.fingerprint import ProgramChanged, merged
from doe.run.execute.profiles import copy_profiles
from doe.run.slurm.queue import Job, cancel_command, own_jobs
from doe.run.store.files import OPEN_SUBMISSION, Files
from doe.run.store.journal import Journal, Row
from doe.run.store.store import Store
from doe.tables.format import BLOCK, META_SUFFIX, ORDER, beside
from doe.tables.meta import Meta, read_meta

ERROR_SUFFIX = ".error.json"
CLUSTER_FILE = "cluster"
"""In a submission's folder, where it did not go to the default cluster."""


@dataclass
class JobStates:
    """By block."""

    active: dict[int, Job] = field(default_factory=dict)
    ended: dict[int, str] = field(default_factory=dict)
    """The state in which the job ended, where Slurm still knows it."""
    errors: dict[int, DoeError] = field(default_factory=dict)


def block_table(submission: Path, block: int) -> Path:
    return submission / f"block-{block}.csv"


def collect(store: Store) -> JobStates:
    """Record the new rows of the experiment's jobs, if it has any, and say how the jobs stand."""
    states = JobStates()
    if store.is_new:
        return states
    submissions = sorted(listing.parent for listing in store.files.jobs.glob(f"*/{OPEN_SUBMISSION}"))
    # Asked first: a job that has ended by now writes nothing after its table has been read.
    queue = [job for cluster in set(map(_cluster_of, submissions)) for job in own_jobs(cluster)]
    recorded = set(map(_number, store.rows)) if submissions else set()
    for folder in submissions:
        jobs = {job.index: job for job in queue if job.script.parent.name == folder.name}
        for index, block in enumerate(json.loads((folder / OPEN_SUBMISSION).read_bytes())):
            table, job = block_table(folder, block), jobs.get(index)
            try:
                recorded |= _copy_rows(table, store, recorded)
            except ProgramChanged as change:
                states.errors[block] = change
                if not (job and job.active):
                    store.files.keep_copy(table)  # They are another program's rows, but they were measured.
            if job and job.active:
                states.active[block] = job
                continue
            states.ended[block] = job.state if job else "ENDED"
            store.sync()
            table.unlink(missing_ok=True)  # Or a row that `--retry` has withdrawn would come back from it.
            Files(table).profile.unlink(missing_ok=True)
            if error := _take_error(table):
                states.errors[block] = error
        if not any(job.active for job in jobs.values()):
            (folder / OPEN_SUBMISSION).unlink()
    return states


def with_inputs_of_jobs(inputs: dict[str, str], files: Files) -> dict[str, str]:
    """Adds what the jobs have seen of the program. A job that saw another version is left out, as its rows are."""
    for path in sorted(files.jobs.glob(f"*/*{META_SUFFIX}")):
        with suppress(ProgramChanged):
            inputs = merged(inputs, json.loads(path.read_bytes())["inputs"])
    return inputs


def refuse_while_jobs_run(states: JobStates, files: Files) -> None:
    if states.active:
        raise InputError(
            f"Slurm jobs are still measuring for {files.table}. Wait for them with their own command and --slurm, "
            f"or end them with `{cancel_command(states.active.values())}`."
        )


def _cluster_of(submission: Path) -> str:
    record = submission / CLUSTER_FILE
    return record.read_text() if record.exists() else ""


def _number(row: Row) -> tuple[str, str]:
    return row[BLOCK], row[ORDER]


def _copy_rows(table: Path, store: Store, recorded: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """Returns the numbers of those that were new."""
    rows = [row for row in Journal(table).rows if _number(row) not in recorded]
    if rows:
        if theirs := read_meta(table):
            _add_node_facts(store, theirs)
        copy_profiles(table, store.table, rows)
        store.record(*rows)
    return set(map(_number, rows))


def _add_node_facts(store: Store, theirs: Meta) -> None:
    """What only a compute node knows. The first node to say a thing is believed."""
    ours = store.meta
    store.update_meta(
        inputs=merged(ours.inputs, theirs.inputs),
        machine=ours.machine or theirs.machine,
        counters=theirs.counters | ours.counters,
        events=theirs.events | ours.events,
        uncounted=theirs.uncounted | ours.uncounted,
        parts=theirs.parts | ours.parts,
        measures=theirs.measures | ours.measures,
    )


def _take_error(table: Path) -> DoeError | None:
    """The mistake that a job has reported. It is told once, so that the next submission tries again."""
    if not (path := beside(table, ERROR_SUFFIX)).exists():
        return None
    report = json.loads(path.read_bytes())
    path.unlink()
    kind = InputError if report["exit_status"] == InputError.exit_status else DoeError
    return kind(report["message"])
