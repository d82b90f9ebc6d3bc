"""The columns that are parts of a response: regions of the program, and timers that add up to it."""

from collections.abc import Iterator, Mapping

import numpy as np

from doe.measure import SERVICE, UNIT_FAMILIES, Kind, Measure

from .linear.arrays import Bools, Floats
from .runs import Runs

SLACK = 0.05
"""Printed timers are rounded and miss the time between them, so they add up only to within this share."""
MOST_RUNS = 0.75
"""The share of the runs in which they must. A disturbed run may lose its time between the timers."""
FEWEST_RUNS_FOR_A_SUM = 4
"""In fewer, some columns add up by chance."""
MOST_CANDIDATES = 200
"""The search for a sum takes time that grows as the square of this."""


def parts_of(runs: Runs, response: str) -> dict[str, Floats]:
    """Each part's values in the response's unit, by column. Only regions may overlap or leave a remainder."""
    whole = runs.structure.measure(response)
    rows = runs.completed & np.isfinite(runs.values(response))
    total = runs.values(response)[rows]
    candidates = {}
    for name in (*runs.structure.metrics, *runs.structure.responses):
        if runs.structure.has_service and runs.structure.measure(name).region == SERVICE:
            continue  # A server runs beside its client, and is no part of it.
        if name != response and (size := _size_in(runs.structure.measure(name), whole)):
            values = size * np.nan_to_num(runs.values(name))  # A run that never entered a part spent nothing there.
            fits = (values[rows] >= 0).all() and (values[rows] <= total * (1 + SLACK)).all()
            is_copy = (values[rows] >= total * (1 - SLACK)).all()  # Such as the last line of a table of timers.
            if values[rows].any() and fits and not is_copy:
                candidates[name] = values
    regions = {name: values for name, values in candidates.items() if runs.structure.measure(name).region}
    if whole.region or (whole.kind is Kind.CLOCK and not runs.structure.is_elapsed(response)):
        regions = {}  # Only their sum can show that regions lie within another, or within a time that was printed.
    if regions or not 2 <= len(candidates) <= MOST_CANDIDATES or len(total) < FEWEST_RUNS_FOR_A_SUM:
        return regions
    summands = _summands(np.array([values[rows] for values in candidates.values()]), total)
    return {name: values for at, (name, values) in enumerate(candidates.items()) if at in summands}


def disjoint(parts: Mapping[str, Floats], total: Floats, rows: Bools) -> list[str]:
    """The parts that fit into the total together in all these rows. Of nested regions, that keeps the inner ones."""
    chosen, left = [], total[rows] * (1 + SLACK)
    for name in sorted(parts, key=lambda name: parts[name][rows].sum()):
        if (parts[name][rows] <= left).all():
            chosen.append(name)
            left = left - parts[name][rows]
    return chosen


def _size_in(part: Measure, whole: Measure) -> float | None:
    """The part's unit in the whole's, if the two are of a kind that can add up."""
    alike = (part.is_wall_time and whole.is_wall_time) or part.kind is whole.kind
    unnamed = part.kind is Kind.UNKNOWN and not part.unit and not part.region
    if not (alike or unnamed) or part.parts or whole.kind in (Kind.SPEED, Kind.RATIO):
        return None
    if part.unit == whole.unit or not (part.unit and whole.unit):
        return 1.0
    family = next((family for family in UNIT_FAMILIES if {part.unit, whole.unit} <= set(family)), None)
    return family[part.unit] / family[whole.unit] if family else None


def _summands(candidates: Floats, total: Floats) -> list[int]:
    """Two or more rows of `candidates` whose sum is the total in most runs, or none."""
    shares = candidates / np.maximum(total, np.finfo(float).tiny)
    sets = [rows for rows in (*_greedy_sets(shares), _fitted_set(shares)) if len(rows) > 1]
    misses = [float(np.quantile(np.abs(1 - shares[rows].sum(axis=0)), MOST_RUNS)) for rows in sets]
    return min(zip(misses, sets, strict=True))[1] if sets and min(misses) <= SLACK else []


def _greedy_sets(shares: Floats) -> Iterator[list[int]]:
    """Each row is tried as the largest part, and smaller ones join while they fit. That passes over a subtotal."""
    by_size = np.argsort(-shares.sum(axis=1)).tolist()
    for start in range(len(by_size)):
        chosen, left = [], np.ones(shares.shape[1])
        for row in by_size[start:]:
            if (shares[row] <= left + SLACK).all():
                chosen.append(row)
                left = left - shares[row]
        yield chosen


def _fitted_set(shares: Floats) -> list[int]:
    """The rows that least squares gives a weight of about 1. That passes over a time of something else."""
    weights = np.linalg.lstsq(shares.T, np.ones(shares.shape[1]), rcond=None)[0]
    return np.flatnonzero(np.round(weights) == 1).tolist()
