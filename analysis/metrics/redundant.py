"""Metrics that only say the response again, and so explain nothing."""

import numpy as np

from doe.measure import COUNTS, TIMED, TIMES, Kind

from ..linear.arrays import Bools, Floats, Ints, known_mean_by
from ..runs import Runs
from ..structure import Structure

SAMPLE_RUNS = 1000
"""So many give a correlation to within about 0.03."""
LEAST_REPEATS = 8
"""With fewer, two columns' noise may agree by chance."""
LEAST_CORRELATION = 0.7
"""A clock that shares less than half its variance with the response says something else."""
LEFT_OF_NOISE = 0.2
"""A column that leaves this share of the response's noise, a correlation of 0.98, comes from the same reading."""
LEFT_OF_ALL = 1e-3
"""One that leaves this share of all its variation is the response in another unit, rounded."""


def restating(runs: Runs, response: str) -> tuple[str, ...]:
    """Clocks and speeds that follow a timed response; the response rescaled, or a piece of it; and their formulas."""
    structure = runs.structure
    names = [name for name in structure.metrics if name != response and not np.isnan(runs.values(name)).all()]
    kinds = {name: structure.measure(name).kind for name in names}
    sources = {response, *structure.measure(response).parts}
    found = {name for name in names if name == f"{structure.measure(name).region}.{response}"}
    found |= {name for name in names if kinds[name] is Kind.QUEUED}  # It is of other programs.
    if any(structure.measure(name).kind in TIMED | {Kind.UNKNOWN} for name in sources):
        found |= _correlated(runs, response, [name for name in names if kinds[name] in TIMED])
    found |= _rescaled(runs, response, [name for name in names if name not in found and kinds[name] not in COUNTS])
    # A ratio of ranks, such as an imbalance, is made of a clock and still says something new.
    formulas = {
        name: set(structure.measure(name).parts) for name in names if set(structure.measure(name).parts) - {name}
    }
    while more := {name for name, parts in formulas.items() if len(parts) > 1 and parts & {response, *found}} - found:
        found |= more
    return tuple(name for name in names if name in found | sources)


def region_clocks(structure: Structure) -> set[str]:
    """The times of regions, beside a response that is a time. They tell where it goes, and each comes in copies."""
    if not any(structure.measure(name).kind in TIMES for name in structure.responses):
        return set()
    measures = {name: structure.measure(name) for name in structure.metrics}
    return {name for name, measure in measures.items() if measure.region and measure.kind in TIMES}


def _logs(runs: Runs, names: list[str], rows: Ints) -> Floats:
    """A column a name. What has no logarithm is NaN."""
    values = np.array([runs.values(name)[rows] for name in names]).T
    return np.log(np.where(values > 0, values, np.nan))


def _correlated(runs: Runs, response: str, names: list[str]) -> set[str]:
    rows = np.arange(0, len(runs.frame), len(runs.frame) // SAMPLE_RUNS + 1)
    if not names or len(rows) < 3:
        return set(names)
    ranks = runs.frame[[response, *names]].iloc[rows].rank()
    # Ranks, since a clock that reads 0 has no logarithm, and one large size would decide a plain correlation.
    correlations = ranks.corr().to_numpy()[0, 1:]
    return {name for name, r in zip(names, correlations, strict=True) if abs(r) >= LEAST_CORRELATION}


def _rescaled(runs: Runs, response: str, names: list[str]) -> set[str]:
    """Those proportional to the response or its inverse: throughout, or within each setting, noise and all."""
    if not names or len(runs.frame) < 3:
        return set()
    rows = np.argsort(runs.setting, kind="stable")[:SAMPLE_RUNS]
    logs, settings = _logs(runs, [response, *names], rows), runs.setting[rows]
    same = _follows(logs, np.zeros_like(rows), LEFT_OF_ALL)
    if runs.structure.factors and len(rows) - settings.max() > LEAST_REPEATS:
        same |= _follows(logs, settings, LEFT_OF_NOISE)
    return {name for name, found in zip(names, same, strict=True) if found}


def _follows(logs: Floats, groups: Ints, tolerance: float) -> Bools:
    """Whether each further column deviates from its group's mean as the first does, or oppositely."""
    deviations = np.nan_to_num(logs - known_mean_by(groups, logs)[groups])
    first, rest = deviations[:, :1], deviations[:, 1:]
    left = np.minimum(np.linalg.norm(rest - first, axis=0), np.linalg.norm(rest + first, axis=0))
    return np.asarray(left < tolerance * np.linalg.norm(first) - 1e-9)
