"""A plan that asks something else of the same runs: other metrics, responses or directions."""

from collections.abc import Sequence
from dataclasses import replace

from doe.design.extension import can_run
from doe.plan.expression import Value
from doe.plan.level import Level
from doe.plan.model import Plan
from doe.run.changed_plan import refusal
from doe.run.execute.kept_output import kept_source
from doe.run.execute.measures import StoredMeter, measures_of
from doe.run.execute.metrics import unmeasured
from doe.run.execute.output import Ambiguous, Unread, read_metric, read_regions
from doe.run.store.journal import Row
from doe.run.store.provenance import with_directions, with_metrics
from doe.run.store.store import Store
from doe.tables.format import ORDER, STATUS, Status
from doe.tables.meta import Meta
from doe.tables.options import texts
from doe.tables.roles.guess import guess_measure
from doe.tables.spelling import as_number, number_text


def reread(plan: Plan, store: Store, rows: Sequence[Row], meta: Meta) -> tuple[list[Row], Meta]:
    """The rows with the plan's new and changed metrics, and `meta` with their roles. Nothing is written."""
    before, now = store.meta.plan.get("metrics", {}), plan.document.get("metrics", {})
    edited = [name for name in plan.metrics if _reading(before.get(name)) != _reading(now[name])]
    changed = [name for name in edited if name not in plan.formulas]
    for name, formula in plan.formulas.items():
        if name in edited or any(part in changed or part.rpartition(".")[2] in changed for part in formula.names):
            changed.append(name)
    _check_names(plan, store, changed)
    rows = [_with_metrics(row, plan, store, changed) for row in rows]
    columns = list(dict.fromkeys(name for row in rows for name in row))
    directed = [name for key in ("maximize", "minimize") for name in texts(store.meta.plan.get(key, []))]
    known = dict(meta.measures)
    for name in known.keys() & directed:
        known[name] = replace(known[name], higher_is_better=guess_measure(name).higher_is_better)
    measures = measures_of(plan, StoredMeter(known), columns)
    roles = meta.roles | {"response": list(plan.response), "maximize": list(plan.maximize)}
    parts = {name: names for name, names in meta.parts.items() if name not in changed}
    return rows, replace(
        meta,
        roles=with_directions(with_metrics(roles, columns), measures),
        measures=known | measures,
        parts=parts | {name: list(formula.names) for name, formula in plan.formulas.items()},
    )


def _reading(typed: object) -> object:
    """What decides a metric's numbers."""
    return {key: value for key, value in typed.items() if key != "unit"} if isinstance(typed, dict) else typed


def _check_names(plan: Plan, store: Store, changed: list[str]) -> None:
    for name in changed:
        if name in plan.metric_columns and name in store.meta.counters:
            raise plan.error("doe measures a column of this name. Choose another.", "metrics", name)
    if unknown := unmeasured(plan, [*store.columns, *plan.metrics], store.meta.uncounted):
        raise plan.error(f"{unknown.name!r} was not measured in {store.table}. {unknown.suggestion}", *unknown.location)


def _with_metrics(row: Row, plan: Plan, store: Store, changed: list[str]) -> Row:
    row, is_good = dict(row), row[STATUS] == Status.OK
    for name in changed:
        metric = plan.metrics[name]
        own = [column for column in row if column.endswith(f".{name}")] if metric.reads_regions else [name]
        if metric.reads_regions and own and name not in store.meta.plan.get("metrics", {}):
            raise plan.error(f"{store.table} has a column {own[0]}. Give the metric another name.", "metrics", name)
        values = _values(name, row, plan, store) if is_good else {}
        if is_good and not values and any(map(row.get, own)):
            cause = f"the metric {name} has changed, and run {row[ORDER]} would lose its value (a new name keeps both)"
            raise refusal(store.table, [cause])
        row |= dict.fromkeys(own, "") | {column: number_text(value) for column, value in values.items()}
    return row


def _values(name: str, row: Row, plan: Plan, store: Store) -> dict[str, float]:
    metric = plan.metrics[name]
    if metric.formula:
        known: dict[str, Value] = {part: as_number(row.get(part, "")) for part in metric.formula.names}
        for factor in known.keys() & plan.factors.keys():
            words = store.meta.extension.get("words", {}).get(factor, {}).get(row[factor])
            known[factor] = Level(row[factor], tuple(words)) if words else known[factor]
        if can_run(plan, row):
            known |= plan.space.values(row)
        value = metric.formula.number(known)
        return {} if value is None else {name: value}
    if path := kept_source(metric, store.files, int(row[ORDER])):
        try:
            if metric.reads_regions:
                return {f"{region}.{name}": value for region, value in read_regions(metric, path).items()}
            return {name: read_metric(metric, path)}
        except Ambiguous as problem:
            raise plan.error(f"in the output of run {row[ORDER]}, {problem}", "metrics", name) from None
        except Unread:
            return {}
    return {}
