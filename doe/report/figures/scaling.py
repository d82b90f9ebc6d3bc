"""Scaling curves: the speedup with more workers, or the growth with the size of the problem."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from doe.analysis.anova.effects.results import Effect, Mean
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.report.figures.style import (
    BLACK,
    COLOURS,
    GREY,
    MARKERS,
    NARROW_INCHES,
    entitle,
    label,
    measure_axis,
    needed,
    panels,
    round_ticks,
    styled,
)
from doe.report.pages.anova import anova_of
from doe.report.sentences.growth import has_curve
from doe.report.sentences.phrases import setting
from doe.report.units import is_telling, known

MOST_LINES = 5
MOST_TICKS = 8


def scaling_effects(anova: Anova) -> list[Effect]:
    """The effects of workers or of a size that have enough levels for a curve, largest first."""
    return [effect for effect in anova.effects if has_curve(anova, effect)]


@styled
def scaling(findings: Findings, response: str | None = None) -> Figure:
    """The speedup with more workers beside the ideal, or the mean at each size of the problem."""
    anova = anova_of(findings, response)
    effect = needed(scaling_effects(anova), "curve over workers or sizes")[0]
    amounts = {mean.level: findings.structure.amount(effect.factor, mean.level) for mean in anova.levels[effect.factor]}
    figure, (axes,) = panels(height=3.7, width=NARROW_INCHES)
    if effect.growth[0].speedups:
        _draw_speedups(axes, effect, amounts)
        entitle(figure, f"Speedup in {anova.column} with more {effect.factor}")
    else:
        _draw_growth(axes, anova, effect, amounts)
        entitle(figure, f"How {anova.column} grows with {effect.factor}")
    ticks = _spaced(amounts)
    axes.set_xscale("log")
    axes.set_xticks([amounts[level] for level in ticks], [label(level, 9, 1) for level in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(label(effect.factor, 40, 1))
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left")
    return figure


def _spaced(amounts: Mapping[str, float]) -> list[str]:
    """The levels whose labels have room on a logarithmic axis."""
    first, *levels = sorted(amounts, key=amounts.__getitem__)
    least_ratio, ticks = (amounts[levels[-1]] / amounts[first]) ** (1 / MOST_TICKS), [first]
    for level in levels:
        if amounts[level] >= least_ratio * amounts[ticks[-1]]:
            ticks.append(level)
    return ticks


def _draw_speedups(axes: Axes, effect: Effect, amounts: Mapping[str, float]) -> None:
    """From the same figures as the sentence. A dot that is ringed is where more workers stop paying."""
    curves, limits = effect.growth[:MOST_LINES], []
    for nth, growth in enumerate(curves):
        speedups = {growth.start: 1.0} | {one.level: one.speedup for one in growth.speedups}
        name = label(setting(growth.where), 36, 1) or "measured"
        axes.plot(
            [amounts[level] for level in speedups],
            [*speedups.values()],
            color=COLOURS[nth],
            marker=MARKERS[nth],
            label=name,
        )
        if growth.stops_paying:
            limits.append((amounts[growth.stops_paying], speedups[growth.stops_paying]))
    if limits:
        x, y = np.transpose(limits)
        axes.scatter(x, y, s=170, facecolor="none", edgecolor=BLACK, label="more does not pay")
    for nth, (start, end) in enumerate(dict.fromkeys((amounts[one.start], amounts[one.end]) for one in curves)):
        axes.plot([start, end], [1, end / start], "--", color=GREY, zorder=1, label="" if nth else "ideal")
    round_ticks(axes, "y", log=True)
    axes.set_ylabel("times faster")


def _draw_growth(axes: Axes, anova: Anova, effect: Effect, amounts: Mapping[str, float]) -> None:
    """A mean that a timeout bounds, or that lacks settings, is not of the same work, so it stands off the line."""
    values: list[float] = []
    for nth, (name, line) in enumerate(list(_lines(anova, effect).items())[:MOST_LINES]):
        means = {amounts[mean.level]: mean for mean in line if known(mean.mean)}
        whole = sorted((size, mean.mean) for size, mean in means.items() if not (mean.bound or mean.partial))
        axes.plot(*np.reshape(whole, (-1, 2)).T, color=COLOURS[nth], marker=MARKERS[nth], label=label(name, 36, 1))
        for size, mean in means.items():
            if mean.bound or mean.partial:
                axes.plot(size, mean.mean, color=COLOURS[nth], marker=MARKERS[nth], fillstyle="none", markeredgewidth=1)
                remark = "at least" if mean.bound else "fewer settings"
                axes.annotate(remark, (size, mean.mean), (-7, 0), textcoords="offset points", ha="right", va="center")
            elif is_telling(mean.low, mean.high):
                axes.vlines(size, mean.low, mean.high, linewidth=1, color=COLOURS[nth])
        values += [mean.mean for mean in means.values()]
    measure_axis(axes, "y", anova.column, anova.measure, values, log=True)


def _lines(anova: Anova, effect: Effect) -> Mapping[str, Sequence[Mean]]:
    """One for each level of the factor that changes the growth most, or else the average."""
    for found in anova.interactions:
        first, second = found.factors
        if first == effect.factor:
            return {setting({second: level}): means for level, means in found.means.items()}
        if second == effect.factor:
            lines: dict[str, list[Mean]] = {}
            for size, means in found.means.items():
                for mean in means:
                    lines.setdefault(setting({first: mean.level}), []).append(replace(mean, level=size))
            return lines
    if len(effect.growth) > 1:  # Without repeats no test shows the interaction, though the exponents differ.
        return {
            setting(one.where): [Mean(level, mean, np.nan, np.nan, runs=1) for level, mean in one.means.items()]
            for one in effect.growth
        }
    return {"": anova.levels[effect.factor]}
