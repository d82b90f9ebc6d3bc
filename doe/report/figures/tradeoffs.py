"""One response against another, with the settings that nothing beats on all."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from doe.analysis.findings import Findings
from doe.measure import Measure
from doe.report.figures.style import BLUE, GREY, NARROW_INCHES, entitle, label, measure_axis, needed, panels, styled
from doe.report.pages.tradeoffs import contested_fronts
from doe.report.sentences.phrases import setting

MOST_PANELS = 2
MOST_NUMBERED = 12
MOST_IN_KEY = 6
KEY_LETTERS = 66
KEY_LINE_INCHES = 0.16
NEAR = 0.05
"""Numbers that are closer than this share of the panel would cover one another."""
NamedPoint = tuple[str, Mapping[str, float]]
"""A setting in words, and the value of each response there."""


@styled
def front(findings: Findings) -> Figure:
    """Each further response against the first. The settings that nothing beats on all are numbered, as in the table."""
    fronts = needed(contested_fronts(findings) or findings.fronts, "front, which takes two responses")
    measures = {anova.column: anova.measure for anova in findings.responses}
    named = [[(setting(point.setting), point.values) for point in one.points] for one in fronts]
    return front_figure(measures, np.vstack([one.candidates for one in fronts]), named)


def front_figure(
    measures: Mapping[str, Measure], tried: NDArray[np.float64], fronts: Sequence[Sequence[NamedPoint]]
) -> Figure:
    """A panel for each response after the first. `tried` has a column for each of `measures`, and is drawn in grey."""
    first, *others = measures
    points = [point for one in fronts for point in one]
    key = _key([name for name, _ in points])
    count = min(len(others), MOST_PANELS)
    height = (2.2 if count > 1 else 3.4) + KEY_LINE_INCHES * len(key.splitlines()) / count
    figure, grid = panels(count, columns=1, height=height, width=NARROW_INCHES, sharex=True)
    for column, (axes, name) in enumerate(zip(grid, others, strict=False), start=1):
        axes.scatter(tried[:, 0], tried[:, column], s=16, facecolor="white", edgecolor=GREY)
        for one in fronts:
            places = np.array(sorted((values[first], values[name]) for _, values in one)).reshape(-1, 2)
            axes.plot(*places.T, color=BLUE, marker="o", linestyle="-" if len(others) == 1 else "", zorder=3)
        axes.margins(0.1)
        measure_axis(axes, "y", name, measures[name], tried[:, column], log=True)
        measure_axis(axes, "x", first, measures[first], tried[:, 0], log=True)
        if len(points) <= MOST_NUMBERED:
            _number(axes, [(values[first], values[name]) for _, values in points])
        axes.label_outer()
    entitle(figure, f"Trade-offs{_best_corner(measures[first], [measures[name] for name in others[:count]])}")
    if key:
        figure.supxlabel(key, x=0.01, ha="left", size="small", linespacing=1.4)
    return figure


def _best_corner(across: Measure, upwards: Sequence[Measure]) -> str:
    """In words, if it is the same in every panel."""
    sides = {"up" if measure.higher_is_better else "down" for measure in upwards}
    return f" (better is {sides.pop()} and {'right' if across.higher_is_better else 'left'})" if len(sides) == 1 else ""


def _key(names: Sequence[str]) -> str:
    if len(names) > MOST_IN_KEY:
        return ""
    lines = (f"{rank}  {label(name, KEY_LETTERS)}" for rank, name in enumerate(names, start=1))
    return "\n".join(line.replace("\n", "\n    ") for line in lines)


def _number(axes: Axes, places: Sequence[tuple[float, float]]) -> None:
    """Points that nearly coincide share one label."""
    shares = (axes.transScale + axes.transLimits).transform(places)
    labels: dict[int, list[str]] = {}
    for at, share in enumerate(shares):
        owner = next((other for other in labels if np.abs(shares[other] - share).max() < NEAR), at)
        labels.setdefault(owner, []).append(str(at + 1))
    for owner, ranks in labels.items():
        axes.annotate(", ".join(ranks), places[owner], (5, 4), textcoords="offset points", color=BLUE, weight="bold")
