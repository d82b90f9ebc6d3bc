"""Why a factor matters: where the time goes, what it is made of, and the count whose cost fits every setting."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from doe.measure import SERVICE, TIMES, Kind

from ...anova.effects.comparisons import Comparer
from ...anova.effects.results import Comparison
from ...anova.response_model import ResponseModel
from ...anova.results import Anova
from ...linear.arrays import Floats
from ...parts import parts_of
from ...structure import Structure
from ..results import Contrast, Explanation
from .bottlenecks import bottleneck_shares, bottleneck_times
from .candidate_causes import COSTLY, CauseSearch
from .settings import SettingMetrics, Shift
from .time_breakdown import breakdown, processor_times

MOST_MOVED = 5
MOST_BASELINE_PAIRS = 12
LEAST_PART = 0.2
"""A part with less of the difference, either way, is not named."""


def explain(table: Anova, model: ResponseModel, restating: Collection[str]) -> list[Explanation]:
    """An explanation of each comparison that states an effect."""
    return list(explain_pairs(table.column, model, stated_pairs(table), restating))


def stated_pairs(table: Anova) -> list[Comparison]:
    """The comparisons that state an effect, worse level first. One that is only a bound cannot be explained."""
    headlines = [pair for effect in table.effects if effect.is_real for pair in effect.headline]
    pairs = [pair.worse_first() for pair in (*headlines, *table.comparisons[:MOST_BASELINE_PAIRS]) if pair.differs]
    distinct = {(pair.factor, pair.level, pair.reference, *pair.where.items()): pair for pair in pairs}
    return [pair for pair in distinct.values() if not pair.is_bound]


def explain_pairs(
    response: str, model: ResponseModel, pairs: Sequence[Comparison], restating: Collection[str]
) -> Iterator[Explanation]:
    runs, positions, structure = model.sample.runs, model.sample.positions, model.sample.runs.structure
    if not pairs or not structure.metrics or model.scale.measure.kind not in COSTLY:
        return

    def finished(name: str) -> Floats:
        counted = runs.usable(name) & runs.completed
        if counted.all() and len(positions) == len(counted):
            return runs.values(name)
        return np.where(counted, runs.values(name), np.nan)[positions]

    analysed = model.scale.back(model.errors.fit.batch.values[:, model.column])
    own = np.where(runs.completed[positions], analysed, np.nan)
    columns = {name: finished(name) for name in (*structure.metrics, *structure.responses)} | {response: own}
    columns |= processor_times(structure, columns.__getitem__, structure.explaining_region(response))
    settings = SettingMetrics(model, columns)
    parts = parts_of(runs, response) if model.scale.measure.kind in TIMES else {}
    in_parts = {name: np.where(np.isnan(own), np.nan, values[positions]) for name, values in parts.items()}
    part_settings = SettingMetrics(model, in_parts | {response: finished(response)}, log=False) if parts else None
    stalls = bottleneck_times(structure, response, columns.__getitem__) if model.scale.measure.kind in TIMES else {}
    stall_settings = SettingMetrics(model, stalls, log=False) if stalls else None
    told = {*restating, *parts}
    telling = _once(structure, [name for name in structure.metrics if name not in told], response)

    for pair in pairs:
        weights = Comparer(model, pair.factor).weights(pair)
        shifted = Shift.of(settings, weights)
        if response not in shifted.changes:
            continue
        search = CauseSearch(structure, response, pair.factor, shifted, [n for n in telling if n in shifted.changes])
        suspects = search.suspects()
        shares, clear = (
            _part_shares(structure, response, Shift.of(part_settings, weights)) if part_settings else ({}, [])
        )
        yield Explanation(
            response=response,
            contrast=Contrast(pair.factor, pair.level, pair.reference, pair.where),
            ratio=pair.ratio,
            identity=breakdown(structure, response, pair.ratio, shifted) if model.scale.logged else (),
            suspects=suspects,
            regions=shares,
            gains=tuple(name for name in clear if shares[name] >= LEAST_PART),
            savings=tuple(name for name in clear if shares[name] <= -LEAST_PART),
            bottlenecks=bottleneck_shares(Shift.of(stall_settings, weights)) if stall_settings else {},
            moved=search.others_moved(suspects)[:MOST_MOVED],
        )


def _part_shares(structure: Structure, response: str, shifted: Shift) -> tuple[dict[str, float], list[str]]:
    """Each part's share of the difference, most first, and the parts that clearly moved. Arithmetic means add up."""
    if response not in shifted.changes or not shifted.rise(response) > 0:
        return {}, []
    columns = sorted((name for name in shifted.changes if name != response), key=lambda name: -shifted.rise(name))
    names = {column: structure.measure(column).region or column for column in columns}
    shares = {names[column]: shifted.rise(column) / shifted.rise(response) for column in columns}
    return shares, [names[column] for column in columns if shifted.has_moved(column)]


def _once(structure: Structure, names: list[str], response: str) -> list[str]:
    """Each event under one name: that of the response's own region, else the whole program's; a counter's if any."""
    region = structure.explaining_region(response)
    if structure.has_service:  # A client's counts and its server's never explain each other.
        names = [name for name in names if (structure.measure(name).region == SERVICE) == (region == SERVICE)]
    nearest: dict[str, str] = {}
    for name in sorted(
        names, key=lambda name: (structure.measure(name).region != region, structure.measure(name).region)
    ):
        own_region = structure.measure(name).region
        event = name.removeprefix(f"{own_region}.") if own_region else name
        if own_region in (region, ""):
            nearest.setdefault(event, name)
        elif not region and event not in nearest:
            nearest[name] = name
    faults = [name for name in nearest.values() if structure.measure(name).kind is Kind.FAULT]
    counted = [name for name in faults if structure.measure(name).counter]
    kept = set(nearest.values()) - (set(faults) - set(counted) if counted else set())
    return [name for name in names if name in kept]
