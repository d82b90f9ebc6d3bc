"""What a search on Slurm needs beyond the rows: the batch that is under way, and the winner's command."""

from collections.abc import Sequence

from doe.design.schedule import ScheduledRun
from doe.plan.space import Setting
from doe.run.experiment import Experiment
from doe.run.loop import RunBatch, Scheduler
from doe.run.store.journal import Row
from doe.run.store.store import Store
from doe.tables.format import ORDER, TUNING
from doe.tune.tables.stored import store_facts


class StoredBatches:
    """Keeps a cluster's batch in the meta file until its rows are in. Its jobs outlive doe, and end in any order."""

    def __init__(self, scheduler: Scheduler, store: Store, *, on_cluster: bool) -> None:
        """A batch that an earlier session has left is finished first, on the cluster or here."""
        self._scheduler, self._store, self._on_cluster = scheduler, store, on_cluster

    def next_batch(self, rows: Sequence[Row]) -> RunBatch | None:
        if stored := stored_batch(self._store):
            recorded = {row[ORDER] for row in rows}
            if missing := [run for run in stored if str(run.order) not in recorded]:
                return RunBatch(missing, TUNING)
            store_facts(self._store, batch=None)
        batch = self._scheduler.next_batch(rows)
        if batch and self._on_cluster:
            store_facts(self._store, batch=[run._asdict() for run in batch.runs])
        return batch


def stored_batch(store: Store) -> list[ScheduledRun]:
    return [ScheduledRun(**run) for run in store.meta.tuning.get("batch") or ()]


def command_from_jobs(experiment: Experiment, setting: Setting) -> str | None:
    """As the setting's latest job wrote it. Only a node can say, since `setup` and the build are made there."""
    orders = (int(row[ORDER]) for row in reversed(experiment.store.rows) if experiment.setting_of(row) == setting)
    files = map(experiment.store.files.command, orders)
    return next((file.read_text() for file in files if file.exists()), None)
