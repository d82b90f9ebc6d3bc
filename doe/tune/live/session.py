"""One call of `doe tune` on a real program: from an open experiment to what was found."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial

from doe.analysis.structure import INACTIVE
from doe.collectors.counters.events import GENERIC
from doe.errors import DoeError
from doe.measure import UNKNOWN, Measure
from doe.plan.checks import unused_factors
from doe.plan.load import load_plan
from doe.plan.mpi.catalog import EAGER_LIMIT
from doe.plan.mpi.library import library_name
from doe.plan.space import Setting
from doe.run.changed_plan import refusal
from doe.run.execute.measures import StoredMeter, measures_of
from doe.run.experiment import Experiment
from doe.run.identical_builds import store_identical_builds
from doe.run.local import LocalRunner
from doe.run.loop import Runner, work_through
from doe.run.progress import Progress, Watcher
from doe.run.slurm.collect import JobStates, collect, refuse_while_jobs_run
from doe.run.store.journal import Row
from doe.run.store.store import Store
from doe.run.summary import displaced_note
from doe.tables.format import NOTE, WALL_TIME
from doe.tune.aims import Aims
from doe.tune.conclusion import conclude, why_no_winner
from doe.tune.domain import PlanDomain
from doe.tune.ledger import Ledger
from doe.tune.live import eager
from doe.tune.live.cluster import StoredBatches, command_from_jobs, stored_batch
from doe.tune.live.scheduler import SearchOptions, TuningScheduler
from doe.tune.result import EagerAdvice, Tuning
from doe.tune.tables.rows import StrayRow, ledger_of
from doe.tune.tables.stored import as_searched, store_facts, stored_advice, with_stored


def tune_session(experiment: Experiment, options: SearchOptions, watch: Watcher) -> Tuning:
    store, plan = experiment.store, experiment.plan
    resumed_at, jobs = len(store.rows), collect(store)
    baseline = plan.space.reduce(plan.baseline) if plan.space.allows(plan.baseline) else plan.space.example
    with LocalRunner(experiment, watch) as local:
        here = None if options.jobs else local
        runner = _runner(experiment, options, jobs, local, watch)
        _store_requirements(store, options.require)
        domain = _domain(experiment, here, baseline)
        read = partial(_ledger_of_rows, experiment, domain)
        scheduler = TuningScheduler(read, domain.point(baseline), options, experiment.seed)
        work_through(store, StoredBatches(scheduler, store, on_cluster=not here), runner)
        found = _concluded(read(store.rows), store)
        if store.meta.tuning.get("runs") != len(store.rows):
            store_facts(
                store,
                runs=len(store.rows),
                baseline=baseline,
                command=here.start().command_line(found.best) if here else command_from_jobs(experiment, found.best),
                settings=domain.size if domain.size < math.inf else None,
            )
        watching = [local.watching] if local.watching else []
    store_identical_builds(experiment)
    found = with_stored(found, store.meta)
    return replace(found, path=store.table, notes=(*found.notes, *watching, *_notes(experiment, found, resumed_at)))


def _runner(
    experiment: Experiment, options: SearchOptions, jobs: JobStates, local: LocalRunner, watch: Watcher
) -> Runner:
    store = experiment.store
    if not options.jobs:
        refuse_while_jobs_run(jobs, store.files)
        if not store.rows:
            local.start()  # What it refuses leaves old results in their place.
        return local
    from doe.run.slurm.runner import SlurmRunner  # A local search starts sooner without it.
    from doe.run.slurm.submit import takes_turns

    if options.jobs > 1 and takes_turns(experiment.plan):
        cure = "Build into {build_dir}, and keep the runs' files in {run_dir}"
        watch(Progress(len(store.rows), 0, message=f"The jobs share files, so they run one at a time. {cure}."))
    return SlurmRunner(experiment, None, jobs, watch, most_at_once=options.jobs)


def _concluded(ledger: Ledger, store: Store) -> Tuning:
    if ledger.winner is not None:
        return conclude(ledger)
    if ledger.history.broken or ledger.history.stopped:
        raise DoeError(f"{why_no_winner(ledger)} See {store.table}.")
    cause = store.unsuccessful[0][NOTE]
    raise DoeError(f"every setting that was tried failed. The first: {cause}. See {store.table}.")


def _store_requirements(store: Store, require: tuple[str, ...]) -> None:
    """Under other requirements the search's runs still count, but the winner is chosen and confirmed anew."""
    if list(require) != store.meta.tuning.get("require", []):
        asked_for = max([len(store.rows), *(run.order for run in stored_batch(store))])
        store_facts(store, require=list(require), aims_since=asked_for, runs=None)


def _measure_of(experiment: Experiment, column: str) -> Measure:
    """As `doe analyze` takes it. Until a run has stored it, it is what the plan says."""
    plan, stored = experiment.plan, experiment.store.meta.measures
    measure = stored.get(column) or measures_of(plan, StoredMeter(stored), [column]).get(column, UNKNOWN)
    if column in (*plan.maximize, *plan.minimize):
        return replace(measure, higher_is_better=column in plan.maximize)
    return measure


def _ledger_of_rows(experiment: Experiment, domain: PlanDomain, rows: Sequence[Row]) -> Ledger:
    plan, meta = experiment.plan, experiment.store.meta
    aims = Aims.of(
        plan.response,
        meta.tuning.get("require", ()),
        {*meta.measures, *plan.metrics, *domain.levels, *GENERIC, WALL_TIME},
        domain.levels,
        partial(_measure_of, experiment),
        meta.tuning.get("aims_since", 0),
    )
    try:
        return ledger_of(rows, domain, as_searched(aims, meta), meta)
    except StrayRow as stray:
        raise refusal(experiment.store.table, [f"line {stray.index + 2} is not a trial of this plan"]) from None


def _domain(experiment: Experiment, here: LocalRunner | None, baseline: Setting) -> PlanDomain:
    """The plan's settings, with only the eager limits that are worth a try."""
    plan = experiment.plan
    if advice := _eager_advice(experiment, here, baseline):
        levels = eager.narrowed(plan.factors[EAGER_LIMIT].labels, baseline[EAGER_LIMIT], advice)
        plan = load_plan(plan, {EAGER_LIMIT: levels})
    return PlanDomain(plan.space, plan.build_factors, keeps_builds=not plan.builds_in_place)


def _eager_advice(experiment: Experiment, here: LocalRunner | None, baseline: Setting) -> EagerAdvice | None:
    """Profiled once, and then kept with the trials. Nothing is run on a cluster's login node."""
    store, plan = experiment.store, experiment.plan
    if not plan.mpi or EAGER_LIMIT not in plan.mpi.sets or baseline.get(EAGER_LIMIT, INACTIVE) == INACTIVE:
        return None
    if "eager" not in store.meta.tuning:
        histogram: eager.Histogram = {}
        if here:
            library = plan.mpi.library or library_name(plan.mpi.launcher[0].fill(plan.words(baseline)))
            if library in (None, "openmpi"):
                histogram = eager.profile(experiment, here.start(), baseline)
        store_facts(store, eager=asdict(eager.advise(histogram)) if histogram else None)
    return stored_advice(store.meta)


def _notes(experiment: Experiment, found: Tuning, resumed_at: int) -> Iterator[str]:
    store = experiment.store
    if found.maximize != _measure_of(experiment, found.response).higher_is_better:
        sought, other = ("highest", "lowest") if found.maximize else ("lowest", "highest")
        yield f"This search began as one for the {sought} {found.response}, and stays so. --fresh seeks the {other}."
    if store.set_aside:
        yield f"The old trials are now {store.set_aside}."
    yield from map(displaced_note, store.displaced)
    if unused := unused_factors(experiment.plan):
        yield f"No command names {', '.join(unused)}, so any level is as good as another."
    if resumed_at == len(store.rows):
        yield "Nothing was left to run. A larger --budget searches on, and --fresh starts anew."
