"""Where the time goes: stacked bars for each setting, and flame graphs of what each effect changes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from doe.analysis.findings import Findings
from doe.analysis.hotspots.by_setting import REMAINDERS
from doe.analysis.hotspots.results import Hotspots
from doe.analysis.hotspots.stacks import Call, call_tree
from doe.measure import Measure
from doe.report.figures.labels import contrast_title, level_label
from doe.report.figures.style import (
    COLOURS,
    DIVERGING,
    entitle,
    label,
    legend_beside,
    measure_axis,
    needed,
    panels,
    styled,
)
from doe.report.pages.anova import anova_of
from doe.report.sentences.where import located_effects, place
from doe.report.units import IN_SECONDS, quantity

MOST_BARS = 32
MOST_FACTORS_NAMED = 8
NAME_ROOM = 72
"""The letters that the levels of one setting share."""
FILLS = (*COLOURS[:-1], "#F0E442", "#332288", "#882255")
"""Okabe and Ito's, then two of Paul Tol's."""
GREYS = dict(zip(REMAINDERS, ("#D0D0D0", "#6E6E6E", "#D0D0D0"), strict=True))
MOST_FLAMES = 6
MOST_DEPTH = 24
LEAST_CHANGE = 0.1
"""Of the largest change in the graph."""
NARROWEST = 0.004
"""Of the graph's width."""
LETTERS_ACROSS = 140
ROW_INCHES = 0.2


@styled
def functions(findings: Findings) -> Figure:
    """The CPU time of each setting, divided among the functions that take longest."""
    return _stacked(needed(findings.function_times, "samples"), "CPU time", IN_SECONDS)


@styled
def parts(findings: Findings, response: str | None = None) -> Figure:
    """The response at each setting, divided among the regions or the timers that add up to it."""
    anova = anova_of(findings, response)
    return _stacked(needed(findings.part_times.get(anova.column), "parts"), anova.column, anova.measure)


def _stacked(times: pd.DataFrame, column: str, measure: Measure) -> Figure:
    """A bar a setting, shortest first. Of many, an even spread."""
    ranked = times.iloc[np.argsort(times.sum(axis=1).to_numpy(), kind="stable")]
    shown = ranked.iloc[np.unique(np.linspace(0, len(ranked) - 1, MOST_BARS).round().astype(int))]
    figure, (axes,) = panels(height=1.3 + 0.21 * max(len(shown), len(shown.columns)))
    at, left, bars = np.arange(len(shown)), np.zeros(len(shown)), []
    for number, (name, widths) in enumerate(shown.items()):
        fill = GREYS.get(str(name), FILLS[number % len(FILLS)])
        bars.append(axes.barh(at, widths, left=left, color=fill, edgecolor="white", linewidth=0.5)[0])
        left = left + widths.to_numpy()
    axes.set_yticks(at, _setting_names(shown.index.to_frame()), size="small")
    axes.set_ylim(len(at) - 0.4, -0.6)
    axes.grid(False, axis="y")
    measure_axis(axes, "x", column, measure, left, log=False)
    legend_beside(axes, bars, [label(name, 28, 1) for name in shown.columns], "")
    title = f"{column} by {', '.join(map(str, shown.index.names[:MOST_FACTORS_NAMED]))}"
    if len(shown) < len(times):
        title += f" ({len(shown)} of {len(times):,} settings)"
    entitle(figure, title)
    return figure


def _setting_names(settings: pd.DataFrame) -> list[str]:
    named = settings.iloc[:, :MOST_FACTORS_NAMED]
    width = max(NAME_ROOM // max(named.shape[1], 2), 10)
    columns = [[level_label(level, set(levels), width) for level in levels] for _, levels in named.items()]
    return [", ".join(levels) for levels in zip(*columns, strict=True)]


@styled
def flame(findings: Findings, response: str | None = None) -> Figure:
    """For each of the largest effects, a flame graph of the difference: red calls take longer, and blue ones less."""
    effects = needed(located_effects(findings, anova_of(findings, response))[:MOST_FLAMES], "effect in a function")
    layouts = [list(_boxes(_tree(findings, effect), 0.0, 0)) for effect in effects]
    heights = [0.45 + ROW_INCHES * (1 + max(depth for _, _, depth in boxes)) for boxes in layouts]
    figure, grid = panels(len(effects), columns=1, height=sum(heights) / len(heights), height_ratios=heights)
    for axes, effect, boxes in zip(grid, effects, layouts, strict=True):
        _draw_flame(axes, boxes)
        axes.set_title(contrast_title(effect.factor, effect.level, effect.reference, effect.within), pad=4)
        axes.set_title(label(f"most in {place(effect.functions[0])}", 56, 1), loc="right", size=8, weight="normal")
    return figure


def _tree(findings: Findings, effect: Hotspots) -> Call:
    assert findings.profile
    assert effect.run_weights is not None
    root = call_tree(findings.profile, effect.run_weights)
    root.name = "all"
    _prune(root)
    return root


def _prune(root: Call) -> None:
    """Drop the calls that are too narrow to see or only pass their time on, and the detail of what hardly changed."""
    narrowest, calls = NARROWEST * root.span, [root]
    for call in calls:
        callees = [callee for callee in call.callees.values() if callee.span >= narrowest]
        while len(callees) == 1 and _only_passes_on(callees[0], narrowest):
            callees = [callee for callee in callees[0].callees.values() if callee.span >= narrowest]
        call.callees = {callee.name: callee for callee in callees}
        calls += callees
    largest: dict[Call, float] = {}
    for call in reversed(calls):
        largest[call] = max([abs(call.after - call.before), *(largest[callee] for callee in call.callees.values())])
    for call in calls:
        if largest[call] < LEAST_CHANGE * largest[root]:
            call.callees = {}


def _only_passes_on(call: Call, narrowest: float) -> bool:
    """The last caller in such a chain is kept, since it tells what the time is for."""
    heir = max(call.callees.values(), key=lambda callee: callee.span, default=None)
    return heir is not None and call.span - heir.span < narrowest and bool(heir.callees)


def _boxes(call: Call, left: float, depth: int) -> Iterator[tuple[Call, float, int]]:
    """Each call with its left edge and its row. Callees are in the order of their names, as flame graphs have them."""
    yield call, left, depth
    for name in sorted(call.callees) if depth < MOST_DEPTH else ():
        yield from _boxes(call.callees[name], left, depth + 1)
        left += call.callees[name].span


def _draw_flame(axes: Axes, boxes: list[tuple[Call, float, int]]) -> None:
    calls, lefts, depths = zip(*boxes, strict=True)
    changes = np.array([call.after - call.before for call in calls])
    # Only the pale part of the scale is used, to keep black text readable.
    colours = ScalarMappable(CenteredNorm(halfrange=np.abs(changes).max() / 0.6), DIVERGING).to_rgba(changes)
    spans = [call.span for call in calls]
    axes.barh(depths, spans, height=1, left=lefts, color=colours, edgecolor="#B0B0B0", linewidth=0.4)
    for (call, left, depth), change in zip(boxes, changes, strict=True):
        if text := _box_text(call.name, change, int(LETTERS_ACROSS * call.span / spans[0]) - 1):
            axes.text(left + 0.003 * spans[0], depth, text, va="center", size=7, in_layout=False)
    axes.set(xlim=(0, spans[0]), ylim=(-0.5, max(depths) + 0.5))
    axes.set_axis_off()


def _box_text(name: str, change: float, room: int) -> str:
    """The name and the change, or as much as fits into so many letters."""
    amount = f" {'+' if change > 0 else '-'}{quantity(abs(change), IN_SECONDS)}"
    if len(name + amount) <= room:
        return label(name + amount, room, 1)
    return label(name, room, 1) if room >= min(len(name), 6) else ""
