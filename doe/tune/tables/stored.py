"""What the meta file knows of a tuning beyond its rows."""

from dataclasses import replace

from doe.run.store.store import Store
from doe.tables.meta import Meta
from doe.tune.aims import Aims
from doe.tune.result import EagerAdvice, Interval, Tuning

NO_CHANGE = Interval(1.0, 1.0, 1.0)
NOT_PROFILED = (
    "Message sizes could not be profiled, which takes Open MPI's pml monitoring and a run without --slurm, "
    "so every eager limit was kept."
)


def store_facts(store: Store, **facts: object) -> None:
    store.update_meta(tuning=store.meta.tuning | facts)


def stored_advice(meta: Meta) -> EagerAdvice | None:
    stored = meta.tuning.get("eager")
    return EagerAdvice(**stored | {"sizes": stored["sizes"] and tuple(stored["sizes"])}) if stored else None


def as_searched(aims: Aims, meta: Meta) -> Aims:
    """The aims, with the direction in which the winner was sought from the first run on."""
    if not meta.tuning:
        return aims
    maximize = meta.tuning.get("maximize", aims.response in meta.roles.get("maximize", ()))
    return replace(aims, measure=replace(aims.measure, higher_is_better=maximize))


def with_stored(found: Tuning, meta: Meta) -> Tuning:
    stored = meta.tuning
    baseline = stored.get("baseline", found.baseline)
    return replace(
        found,
        speedup=NO_CHANGE if baseline == found.best else found.speedup,
        baseline=baseline,
        command=stored.get("command"),
        strategy=stored.get("strategy"),
        seed=meta.seed,
        settings=stored.get("settings"),
        identical_builds=meta.identical_builds,
        eager=stored_advice(meta),
        notes=(NOT_PROFILED,) if stored.get("eager", True) is None else (),
    )
