"""Opening an experiment: a new one, or the one that a table already holds."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from doe.collectors.errors import CollectorError
from doe.errors import NEEDS_LINUX, DoeError, InputError
from doe.plan.model import Plan
from doe.run.changed_plan import READINGS, SETTINGS, check_rows, has_changed, in_stored_order, plan_changes, refusal
from doe.run.changes.fingerprint import Fingerprint
from doe.run.experiment import Experiment
from doe.run.extend import extended_meta, with_added_factors, with_derived_values
from doe.run.identical_builds import store_identical_builds
from doe.run.interruption import full_disk_explained, signals_as_interrupts
from doe.run.reread import reread
from doe.run.slurm.collect import collect, refuse_while_jobs_run, with_inputs_of_jobs
from doe.run.store.files import Files
from doe.run.store.journal import Journal
from doe.run.store.lock import TableLock
from doe.run.store.provenance import chosen_seed, meta_of, with_metrics
from doe.run.store.store import Store
from doe.run.ties import store_contradictions
from doe.tables.format import ORDER, STATUS, Status, home_of
from doe.tables.meta import Meta, read_meta


@contextmanager
def open_experiment(
    plan: Plan,
    output: str | os.PathLike[str],
    *,
    fresh: bool = False,
    extend: bool = False,
    seed: int | None = None,
    tuning: Mapping[str, Any] | None = None,
    sheet: Path | None = None,
) -> Iterator[Experiment]:
    """Lock the table, and refuse it if it holds the results of another plan, program, seed or kind of `tuning`."""
    if extend and (fresh or sheet):
        raise InputError("--extend goes on with a plan's own design in its table, so it takes no --fresh or --sheet.")
    files = _files_of(Path(output))
    seed = plan.seed if seed is None else seed
    with signals_as_interrupts(), full_disk_explained(files.table), TableLock(files.table) as lock:
        fingerprint = Fingerprint(plan, files, sheet)
        if not fresh and (stored := _continued(plan, files, fingerprint, seed, tuning or {}, extend=extend)):
            if not (extend and has_changed(plan, stored, SETTINGS)):
                plan = in_stored_order(plan, stored)
            store = Store(files, stored, is_new=False, lock=lock)
            _take_up(plan, store, extend=extend)
            fingerprint.adopt(stored.inputs, store.rows)
        else:
            _close_old_jobs(files)
            meta = meta_of(plan, chosen_seed(seed))
            roles = with_metrics(meta.roles, ())
            meta = replace(meta, roles=roles, inputs=dict(fingerprint.entries), tuning=dict(tuning or {}))
            store = Store(files, meta, is_new=True, lock=lock)
        experiment = Experiment(plan, store, fingerprint)
        with store:
            try:
                yield experiment
            except CollectorError as error:
                raise DoeError(str(error)) from error
            finally:
                store_identical_builds(experiment)
                store_contradictions(experiment)


def _take_up(plan: Plan, store: Store, *, extend: bool) -> None:
    """Bring the table and its meta file into line with the plan. Whatever is refused, is so before any write."""
    stored = store.meta
    grows, is_read_anew = extend and has_changed(plan, stored, SETTINGS), has_changed(plan, stored, READINGS)
    if not (grows or is_read_anew or stored.extension):
        store.meta = replace(stored, plan=plan.document)
        return
    if grows or has_changed(plan, stored, ["metrics"]):
        refuse_while_jobs_run(collect(store), store.files)
    if grows and not store.rows:
        raise InputError(f"{store.table} holds no run to extend. Start anew with --fresh.")
    meta = extended_meta(plan, store) if grows else replace(store.meta, plan=plan.document)
    rows = with_added_factors(store, meta)
    if meta.extension and rows:
        rows = with_derived_values(plan, meta, rows)
    if is_read_anew:
        check_rows(store.table, rows, lambda row: row.get(ORDER, "").isdecimal())
        rows, meta = reread(plan, store, rows, meta)
    if grows:
        # Each step can be redone from the files that the one before has left.
        readings = {key: stored.plan[key] for key in READINGS if key in stored.plan}
        others = {key: value for key, value in meta.plan.items() if key not in READINGS}
        store.update_meta(**vars(meta) | {"plan": others | readings})
    store.revise(rows)
    if grows or is_read_anew:
        store.update_meta(**vars(meta))
    store.meta = meta


def _close_old_jobs(files: Files) -> None:
    """Results are set aside with all their rows, and never while a job still writes for them."""
    if files.has_open_jobs():
        meta = read_meta(files.table) or Meta(roles={"factors": [], "response": []})
        with Store(files, meta, is_new=False) as old:
            refuse_while_jobs_run(collect(old), files)


def _files_of(table: Path) -> Files:
    if sys.platform != "linux":
        raise InputError(NEEDS_LINUX)
    if table.suffix.lower() != ".csv" or table.is_dir():
        raise InputError(f"cannot write results to {table}: they grow a row at a time, so name a .csv file.")
    return Files(home_of(table))


def _continued(
    plan: Plan, files: Files, fingerprint: Fingerprint, seed: int | None, tuning: Mapping[str, Any], *, extend: bool
) -> Meta | None:
    """The stored meta file if its experiment goes on; None where there is nothing to lose by starting anew."""
    if not (files.holds_rows() or files.has_open_jobs()):
        return None
    stored, can_extend, has_results = read_meta(files.table), False, files.holds_rows()
    if stored is None or not stored.plan:
        changes = [f"there is no {files.meta.name} to say that doe ran it"]
    elif stored.is_run_sheet:
        changes = ["it is a run sheet from `doe plan`, which --sheet can run into another table"]
    else:
        stored = replace(stored, inputs=with_inputs_of_jobs(stored.inputs, files))
        changes = plan_changes(plan, stored, files, seed, tuning, extend=extend and files.holds_rows())
        if changes and not tuning and has_changed(plan, stored, SETTINGS):
            can_extend = not plan_changes(plan, stored, files, seed, tuning, extend=True)
        changes = changes or fingerprint.differences(stored.inputs)
        if changes and not extend and _has_only_failures(files):
            has_results = False  # The change is an attempt to mend them.
    if changes and has_results:
        raise refusal(files.table, changes, can_extend=can_extend)
    return None if changes else stored


def _has_only_failures(files: Files) -> bool:
    return not files.has_open_jobs() and {row.get(STATUS) for row in Journal(files.table).rows} == {Status.FAILED}
