"""`doe run --extend`: a plan with other levels or more factors goes on in the same table."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from doe.analysis.options import Options
from doe.analysis.structure import INACTIVE
from doe.design.extension import Extension, LevelWords, can_run, levels_of
from doe.design.kinds import lay_out
from doe.design.replicate import strata
from doe.design.schedule import Schedule, ScheduledRun, randomize
from doe.errors import InputError
from doe.plan.expression import Value
from doe.plan.level import Level
from doe.plan.load import make_plan
from doe.plan.model import Plan
from doe.plan.space import Setting
from doe.run.changed_plan import check_rows, refusal
from doe.run.store.journal import Row
from doe.run.store.provenance import derived_cells, meta_of, with_metrics
from doe.run.store.store import Store
from doe.tables.format import BLOCK, ORDER, PLOT, STATUS, SUBPLOT, Status
from doe.tables.meta import IN_HOOKS, LABELS, Meta

FRACTIONS = ("fractional", "plackett-burman")


def stored_extension(meta: Meta, table: Path) -> Extension | None:
    try:
        return Extension.read(meta.extension) if meta.extension else None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise refusal(table, ["`extension` in its meta file is not as doe wrote it"]) from None


def extended_schedule(plan: Plan, store: Store, extension: Extension, replicates: int) -> Schedule:
    """The stored runs, less dropped ones that have no row, and then whole blocks for any further replicates."""
    seed, made = store.meta.seed or 0, {row.get(ORDER) for row in store.rows}
    runs = [run for run in extension.runs if str(run.order) in made or can_run(plan, run.setting)]
    more = max(0, replicates - extension.replicates)
    runs += randomize(plan, extension.replicate, seed, extension.last, more).runs
    return Schedule(plan.design.type, seed, runs)


def extended_meta(plan: Plan, store: Store) -> Meta:
    """The meta file of the table with this plan. Nothing is written."""
    meta, seed = store.meta, store.meta.seed or 0
    old, earlier = make_plan(plan.folder, **meta.plan), stored_extension(meta, store.table)
    old_words = earlier.words if earlier else _words(old)
    _check_factors(plan, old, old_words, store)
    rows = with_added_factors(store, meta)
    check_rows(store.table, rows, lambda row: _is_known(row, old_words))
    words = {name: levels | old_words.get(name, {}) for name, levels in _words(plan).items()}
    made = {row[ORDER] for row in rows}
    # An earlier extension's blocks are finished as they were planned, since a part of one may lack its ties.
    rows += [run.place | run.setting for run in (earlier.runs if earlier else ()) if str(run.order) not in made]
    last_block = max(int(row[BLOCK]) for row in rows)
    was = dict(earlier.was) if earlier else {}
    for name, factor in plan.factors.items():
        if name not in old.factors:
            was[name] = factor.was or INACTIVE, last_block
        elif name in was and factor.was:
            was[name] = factor.was, was[name][1]
    runs = [_run_of(row, plan, words, was) for row in rows]
    succeeded = (run.setting for run, row in zip(runs, rows, strict=True) if row.get(STATUS) == Status.OK)
    good = [setting for setting in {levels_of(one): one for one in succeeded}.values() if can_run(plan, setting)]
    if not good:
        raise InputError(
            f"cannot extend {store.table}: the plan keeps no setting that has a good run there, so nothing could tie "
            "the new runs to the old. Keep one, or start anew with --fresh."
        )
    settings = _settings(plan, old, earlier, store)
    runs = [run for run in runs if str(run.order) in made or can_run(plan, run.setting)]
    extension = Extension(
        runs, settings, plan.replicates, last_block, words, was, earlier.boundaries if earlier else ()
    )
    extension = extension.with_new_blocks(plan, seed, good)
    fresh, used = meta_of(plan, seed), {level for run in runs for level in run.setting.items()}
    levels = {
        name: [label for label in words[name] if label in labels or (name, label) in used]
        for name, labels in fresh.levels.items()
    }
    roles = meta.roles | {role: names for role, names in fresh.roles.items() if role in ("factors", IN_HOOKS, LABELS)}
    return replace(
        meta,
        plan=plan.document,
        roles=with_metrics(roles, store.columns),
        levels=levels,
        groups=fresh.groups,
        parents=fresh.parents,
        planned_runs=len(extension.runs),
        stopping=meta.stopping and {"rounds": [], "stop": None},
        extension=extension.stored(list(plan.factors)),
    )


def with_added_factors(store: Store, meta: Meta) -> list[Row]:
    """The rows, the old ones with their `was`. This also mends a table whose extension was cut short."""
    extension = stored_extension(meta, store.table)
    if not (extension and extension.was):
        return list(store.rows)
    settings = {str(run.order): run.setting for run in extension.runs}
    rows = []
    for row in store.rows:
        setting = settings.get(row.get(ORDER, ""))
        rows.append(row | {name: setting[name] for name in extension.was} if setting else row)
    return rows


def with_derived_values(plan: Plan, meta: Meta, rows: list[Row]) -> list[Row]:
    """The rows, with the derived values that they lack. Those of a dropped setting stay empty."""
    if all(name in rows[0] for name in plan.derived):
        return rows
    blank = dict.fromkeys(meta.roles.get(LABELS, ()), "")
    found = (derived_cells(plan, meta.roles, row) if can_run(plan, row) else blank for row in rows)
    return [
        row | {name: cell for name, cell in cells.items() if name not in row}
        for row, cells in zip(rows, found, strict=True)
    ]


def _words(plan: Plan) -> LevelWords:
    return {
        name: {label: list(level.words) for label, level in factor.levels.items()}
        for name, factor in plan.factors.items()
    }


def _is_known(row: Row, words: LevelWords) -> bool:
    is_numbered = row.get(ORDER, "").isdecimal() and row.get(BLOCK, "").isdecimal()
    return is_numbered and all(row.get(name) in labels or row.get(name) == INACTIVE for name, labels in words.items())


def _check_factors(plan: Plan, old: Plan, old_words: LevelWords, store: Store) -> None:
    for name, before in old.factors.items():
        if name not in plan.factors:
            raise plan.error(
                f"{store.table} must say which level of {name} the new runs have. To drop the factor, keep it with "
                f"that one level, as in `{name}: [{before.labels[0]}]`.",
                "factors",
            )
        factor = plan.factors[name]
        for label, level in factor.levels.items():
            if old_words[name].get(label, list(level.words)) != list(level.words):
                raise plan.error(f"the level {label!r} stood for other words. Give it a new label.", "factors", name)
        if (factor.only_if and factor.only_if.text) != (before.only_if and before.only_if.text):
            raise plan.error("`only_if` has changed, so the old rows would say something false.", "factors", name)
        if plan.hardness[name] != old.hardness[name]:
            raise plan.error("it is not as hard to change as in the old runs, whose plots stay.", "factors", name)
    for name in plan.factors.keys() - old.factors.keys():
        if name in store.columns:
            raise plan.error(f"{store.table} has a column of this name. Choose another.", "factors", name)
    for name in plan.derived.keys() - old.derived.keys():
        if name in store.columns:
            raise plan.error(f"{store.table} has a column of this name. Choose another.", "derived", name)
    if len(strata(plan)) != sum(bool(store.rows[0].get(column)) for column in (PLOT, SUBPLOT)):
        raise plan.error(
            f"the factors that are hard to change would need other plots than those of {store.table}. "
            "Build into {build_dir}, or name another table with -o.",
            "factors",
        )


def _run_of(row: Row, plan: Plan, words: LevelWords, was: Mapping[str, tuple[str, int]]) -> ScheduledRun:
    """The row as a run of the new plan."""
    block = int(row[BLOCK])
    added = {name: level for name, (level, last_block) in was.items() if block <= last_block}
    setting = {name: added.get(name) or row[name] for name in plan.factors}
    for name in plan.space.parents:
        if name in added and (condition := plan.factors[name].only_if):
            if derived := set(condition.names) - setting.keys():
                raise plan.error(f"a new factor's `only_if` must name factors, not {min(derived)}.", "factors", name)
            values: dict[str, Value] = {
                other: None if label == INACTIVE else Level(label, tuple(words[other][label]))
                for other, label in setting.items()
            }
            if not condition.number(values):
                setting[name] = INACTIVE
                del added[name]
    for name, level in added.items():
        if level == INACTIVE:
            example = f"{name}: {{levels: [...], was: {plan.factors[name].labels[0]}}}"
            raise plan.error(f"say which level the earlier runs had, as in `{example}`.", "factors", name)
    plot, subplot = (int(row[column]) if row.get(column) else None for column in (PLOT, SUBPLOT))
    return ScheduledRun(int(row[ORDER]), block, plot, subplot, setting)


def _settings(plan: Plan, old: Plan, earlier: Extension | None, store: Store) -> list[Setting]:
    """One replicate of the grown design."""
    kind, seed = old.design.type, store.meta.seed or 0
    if plan.design.type != kind:
        raise plan.error(f"{store.table} holds a {kind} design, and one table cannot hold two types.", "design")
    if kind == "full":
        return list(lay_out(plan, seed).settings)
    if (
        kind not in FRACTIONS
        or _words(plan) != _words(old)
        or plan.document.get("constraints") != old.document.get("constraints")
    ):
        raise plan.error(
            f"each effect in a {kind} design rests on all its runs, so only a full factorial can gain or lose "
            "settings, and a fraction more `runs`. `doe plan --after` designs a follow-up for another table.",
            "design",
        )
    settings = earlier.settings if earlier else list(lay_out(old, seed).settings)
    if (more := (plan.design.runs or 0) - len(settings)) <= 0:
        raise plan.error(f"a fraction grows by more `runs`, and this one has {len(settings)}.", "design")
    from doe.design.follow_up import EarlierRuns, follow_up  # These need NumPy and pandas.
    from doe.run.look import findings_of

    try:
        added, _ = follow_up(EarlierRuns(plan, findings_of(store, Options())), more)
    except InputError as error:
        raise plan.error(f"{more} more runs cannot follow up these {len(settings)}: {error}", "design") from None
    return [*settings, *added.settings]
