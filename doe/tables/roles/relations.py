"""What the numbers of a table show about columns that nothing declared: how they go with the factors and each other."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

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
    centred = _centred(runs, pd.DataFrame({"x": x, "y": y}), held)
    spread = float((centred.x**2).sum())
    return float((centred.x * centred.y).sum()) / spread if spread > 1e-12 else math.nan


def _centred(runs: pd.DataFrame, points: pd.DataFrame, held: Sequence[str]) -> pd.DataFrame:
    logs = points.where(points > 0).dropna().apply(np.log)
    return logs - (logs.groupby([runs[name] for name in held]).transform("mean") if held else logs.mean())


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
    for name in structure.metrics:
        if not measures[name].parts and not measures[name].counter and _is_derived(name, structure, runs):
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


def _is_derived(metric: str, structure: Structure, runs: pd.DataFrame) -> bool:
    """Whether it is the response, or one over it, times something that only the settings fix."""
    measure, response = structure.measure(metric), structure.responses[0]
    if COMPARISONS & set(words_of(metric).split("_")) and measure.kind in (Kind.SPEED, Kind.RATIO):
        return "speedup" in words_of(metric) or Scaling.WORKERS in structure.scales.values()
    if measure.kind not in (Kind.UNKNOWN, Kind.SPEED, Kind.RATIO):
        return False
    points = runs[[metric, response]].set_axis(["x", "y"], axis="columns")
    for free in (None, *structure.factors):
        centred = _centred(runs, points, [name for name in structure.factors if name != free])
        moving = centred[centred.y.abs() > ROUNDING]
        misfit = min((moving.x + moving.y).abs().max(), (moving.x - moving.y).abs().max())
        if len(moving) > 2 and misfit < min(ROUNDING, moving.y.abs().max() / 20):
            return True
    return False
