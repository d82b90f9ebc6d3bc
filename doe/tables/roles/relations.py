"""What the numbers of a table show about columns that nothing declared: how they go with the factors and each other."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from doe.analysis.linear.arrays import Floats, Ints, mean_by, number_rows, renumber
from doe.analysis.structure import Scaling, Structure
from doe.measure import Kind, Measure
from doe.tables.roles.words import words_of

SAMPLE_ROWS = 2000
MOST_COLUMNS = 40
"""A table with more metrics holds counters, and few that a script worked out."""
ROUNDING = 0.01
"""In logarithms: how far a column printed to three digits may lie from its formula."""
LEAST_SCALING = 0.3
"""The power of the workers beyond which a response plainly rises or falls with them."""
UNTOLD = re.compile(r"value|total|mean|avg|average|median|best|min|t|column_\d+")
"""Headings that do not say what was measured."""
COMPARISONS = {"speedup", "efficiency"}


def sample_of(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.iloc[:: max(len(runs) // SAMPLE_ROWS, 1)].reset_index(drop=True)


def log_slope(runs: pd.DataFrame, x: "pd.Series[float]", y: "pd.Series[float]", held: Sequence[str]) -> float:
    """The power of x that y goes as, among runs that agree in the `held` factors; NaN if those leave x no room."""
    across, up = _centred(np.column_stack([x, y]).astype(float), _groups(runs, held))
    spread = float(across @ across)
    return float(across @ up) / spread if spread > 1e-12 else math.nan


def _groups(runs: pd.DataFrame, held: Sequence[str]) -> Ints:
    """A number for each run's levels of these factors."""
    codes = np.array([pd.factorize(runs[name])[0] for name in held], np.intp).reshape(len(held), len(runs))
    return number_rows(codes.T)[0]


def _centred(points: Floats, groups: Ints) -> Floats:
    """The logarithms of the positive points (rows), less their group's mean, with a row a coordinate."""
    kept = (points > 0).all(axis=1)
    if not kept.any():
        return points[:0].T
    logs, groups = np.log(points[kept]), renumber(groups[kept])
    return np.asarray(logs - mean_by(groups, logs)[groups]).T


def with_relations(structure: Structure, runs: pd.DataFrame, file: str) -> tuple[Structure, list[str]]:
    """The structure with the response's kind where its name hides it, and with the metrics computed from it marked."""
    if len(structure.responses) != 1 or len(structure.metrics) > MOST_COLUMNS:
        return structure, []
    response, runs, notes = structure.responses[0], sample_of(runs), []
    measures = dict(structure.measures)
    is_untold = measures[response] == Measure() and UNTOLD.fullmatch(words_of(response))
    if is_untold and (found := _kind_of_response(structure, runs) or _kind_of_file(file)):
        measures[response], reason = found
        notes.append(f"{response} was taken as a {'time' if measures[response].is_wall_time else 'speed'}, {reason}.")
    undeclared = [name for name in structure.metrics if not measures[name].parts and not measures[name].counter]
    frees = (None, *structure.factors) if undeclared else ()
    groupings = [_groups(runs, [name for name in structure.factors if name != free]) for free in frees]
    for name in undeclared:
        if _is_derived(name, structure, runs, groupings):
            # Its other part, a baseline or an amount of work, is in no column but its own.
            measures[name] = replace(measures[name], parts=(response, name))
    scales = dict(structure.scales)
    workers = [name for name, scaling in scales.items() if scaling is Scaling.WORKERS]
    words = set(words_of(file).split("_"))
    if "weak" in words and "strong" not in words and measures[response].is_wall_time and workers:
        scales |= dict.fromkeys(workers, Scaling.WORKLOAD)
        notes.append("The file's name says weak scaling, where equal times are perfect, so no speedup is given.")
    return replace(structure, measures=measures, scales=scales), notes


def _kind_of_response(structure: Structure, runs: pd.DataFrame) -> tuple[Measure, str] | None:
    response = structure.responses[0]
    for name in (name for name, scaling in structure.scales.items() if scaling is Scaling.WORKERS):
        workers = amounts_in(runs, name, structure.amounts.get(name, {}))
        slope = log_slope(runs, workers, runs[response], [other for other in structure.factors if other != name])
        if slope <= -LEAST_SCALING:
            return Measure(Kind.CLOCK), f"for it falls with more {name}"
        if slope >= LEAST_SCALING:
            return Measure(Kind.SPEED, higher_is_better=True), f"for it rises with more {name}; if not, give --minimize"
    return None


def _kind_of_file(file: str) -> tuple[Measure, str] | None:
    """A file called `speedup` holds times as often as not."""
    words = set(words_of(file).split("_"))
    if words & {"time", "times", "timing", "timings", "runtime", "runtimes", "latency"}:
        return Measure(Kind.CLOCK), "by the file's name"
    if words & {"throughput", "bandwidth", "gflops", "flops"}:
        return Measure(Kind.SPEED, higher_is_better=True), "by the file's name"
    return None


def amounts_in(runs: pd.DataFrame, factor: str, amounts: Mapping[str, float]) -> "pd.Series[float]":
    return runs[factor].map(amounts).astype(float)


def _is_derived(metric: str, structure: Structure, runs: pd.DataFrame, groupings: Sequence[Ints]) -> bool:
    """Whether it is the response, or one over it, times something that is fixed within the groups of some grouping."""
    measure, response = structure.measure(metric), structure.responses[0]
    if COMPARISONS & set(words_of(metric).split("_")) and measure.kind in (Kind.SPEED, Kind.RATIO):
        return "speedup" in words_of(metric) or Scaling.WORKERS in structure.scales.values()
    if measure.kind not in (Kind.UNKNOWN, Kind.SPEED, Kind.RATIO):
        return False
    points = np.column_stack([runs[metric], runs[response]]).astype(float)
    for groups in groupings:
        centred = _centred(points, groups)
        x, y = centred[:, np.abs(centred[1]) > ROUNDING]
        if len(y) > 2 and min(np.abs(x + y).max(), np.abs(x - y).max()) < min(ROUNDING, np.abs(y).max() / 20):
            return True
    return False
