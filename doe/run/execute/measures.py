"""What each column of a plan's table measures: the meter's word, then the plan's, and last a guess from its name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from doe.measure import BYTES, DECIMAL_BYTES, JOULES, SECONDS, TIMES, Kind, Measure
from doe.plan.model import Plan
from doe.tables.format import RUN_PREFIX
from doe.tables.roles.guess import guess_measure


class DeclaresColumns(Protocol):
    """A meter, or what one has stored."""

    def measure_of(self, column: str, /) -> Measure | None: ...


@dataclass(frozen=True)
class StoredMeter:
    """Says what a meter would of the columns that it has measured."""

    measures: Mapping[str, Measure]

    def measure_of(self, name: str) -> Measure | None:
        return self.measures.get(name)


def measures_of(
    plan: Plan, meter: DeclaresColumns, columns: Iterable[str], *, per_call: bool = False
) -> dict[str, Measure]:
    """A mean `per_call` of a looped function is finer than the step of its instrument."""
    measures = {}
    for name in columns:
        if name.startswith(RUN_PREFIX) or name in plan.factors:
            continue
        if name in plan.metric_columns:
            measure = _of_metric(plan, meter, name)
        else:
            measure = _of_printed_region(plan, meter, name) or meter.measure_of(name) or guess_measure(name)
        if name in plan.maximize or name in plan.minimize:
            measure = replace(measure, higher_is_better=name in plan.maximize)
        measures[name] = replace(measure, resolution=None) if per_call else measure
    return measures


def marked_region_of_responses(plan: Plan, meter: DeclaresColumns) -> str | None:
    """The region that the program marks and every response lies in. No code outside it can explain an effect."""
    marked = (name for name in plan.response if name not in plan.metrics and not _of_printed_region(plan, meter, name))
    regions = [measure.region for measure in map(meter.measure_of, marked) if measure]
    if len(regions) < len(plan.response) or len(set(regions)) > 1:
        return None
    return regions[0] or None


def _of_printed_region(plan: Plan, meter: DeclaresColumns, column: str) -> Measure | None:
    tables = [name for name, metric in plan.metrics.items() if metric.reads_regions and column.endswith(f".{name}")]
    if not tables:
        return None
    name = max(tables, key=len)
    measure = replace(_of_metric(plan, meter, name), region=column.removesuffix(f".{name}"))
    if name in plan.maximize or name in plan.minimize:
        measure = replace(measure, higher_is_better=name in plan.maximize)
    return replace(measure, kind=Kind.CLOCK) if measure.kind is Kind.ELAPSED else measure


def _of_metric(plan: Plan, meter: DeclaresColumns, name: str) -> Measure:
    metric, measure = plan.metrics[name], guess_measure(name)
    measure = replace(measure, exact=False, simulated=False, counter="")
    if metric.unit:
        unit = {"us": "µs", "μs": "µs"}.get(metric.unit, metric.unit)
        kind = _kind_for(unit, measure.kind)
        measure = replace(measure, unit=unit, kind=kind, higher_is_better=kind is Kind.SPEED)
    if metric.formula:
        parts = tuple(metric.formula.names)
        measured = [part for part in parts if part not in plan.factors and part not in plan.derived]
        known = measures_of(plan, meter, measured).values()
        exact = bool(known) and all(part.exact for part in known)
        measure = replace(measure, parts=parts, exact=exact, simulated=any(part.simulated for part in known))
    return measure


def _kind_for(unit: str, guessed: Kind) -> Kind:
    """A declared unit overrules the name."""
    if unit in SECONDS:
        return guessed if guessed in TIMES else Kind.CLOCK
    if unit in BYTES or unit in DECIMAL_BYTES:
        return Kind.MEMORY
    if unit in JOULES:
        return Kind.ENERGY
    if unit.rpartition("/")[2] in SECONDS:
        return Kind.SPEED
    return Kind.UNKNOWN if guessed in TIMES else guessed
