"""Means at each level: of one column, and of the time in each of the program's regions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from doe.analysis.anova.effects.results import Mean
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.report.figures.forest import draw_forest, forest_height
from doe.report.figures.labels import level_label
from doe.report.figures.rows import Row, draw_rows, rows_height
from doe.report.figures.style import BLUE, GREY, NARROW_INCHES, entitle, label, measure_axis, needed, panels, styled
from doe.report.pages.anova import anova_of
from doe.report.pages.regions import region_times
from doe.report.sentences.phrases import mean_text
from doe.report.units import known

MOST_FACTORS = 20
MOST_LEVELS = 12
MOST_RANKED = 8
MOST_REGIONS = 4
MOST_REGION_FACTORS = 6
MOST_REGION_LEVELS = 5


@styled
def means(findings: Findings, column: str | None = None) -> Figure:
    """The mean of a response or a metric at each level, with its 95% interval."""
    anova = anova_of(findings, column)
    factors = [effect.factor for effect in anova.effects] or list(anova.levels)
    rows = _rows(anova, _some_levels(anova, factors[:MOST_FACTORS], MOST_LEVELS), remarks=True)
    figure, (axes,) = panels(height=rows_height(rows))
    draw_rows(axes, rows)
    measure_axis(axes, "x", anova.column, anova.measure, _values(rows), log=anova.transform == "log")
    entitle(figure, f"Mean {anova.column} at each level")
    return figure


@styled
def ranking(findings: Findings, response: str | None = None) -> Figure:
    """The levels of the factor that matters most, from the best mean to the worst, with 95% intervals."""
    anova = anova_of(findings, response)
    factor = needed(anova.effects, "factor")[0].factor
    measured = needed([mean for mean in anova.levels.get(factor, ()) if known(mean.mean)], "levels")
    ranked = sorted(measured, key=lambda mean: mean.mean, reverse=anova.measure.higher_is_better)
    shown = ranked if len(ranked) <= MOST_RANKED else [*ranked[: MOST_RANKED - 1], ranked[-1]]
    names = [mean.level for mean in shown]
    colour = BLUE if anova.effects[0].is_real else GREY
    rows = [("", replace(_row(anova, mean, level_label(mean.level, names, 40)), colour=colour)) for mean in shown]
    figure, (axes,) = panels(height=forest_height(rows), width=NARROW_INCHES)
    draw_forest(axes, rows, origin=None)
    measure_axis(axes, "x", anova.column, anova.measure, [mean.mean for mean in shown], log=anova.transform == "log")
    extent = f" (the best {len(shown) - 1} and the worst of {len(ranked):,})" if len(shown) < len(ranked) else ""
    entitle(figure, f"Mean {anova.column} by {factor}{extent}")
    return figure


@styled
def regions(findings: Findings) -> Figure:
    """The time in the program's longest regions, at each level of the factors that move them most."""
    times = dict(list(needed(region_times(findings), "regions").items())[:MOST_REGIONS])
    factors = sorted(findings.structure.factors, key=lambda name: -max(one.moved_by(name) for one in times.values()))
    levels = _some_levels(next(iter(times.values())), factors[:MOST_REGION_FACTORS], MOST_REGION_LEVELS)
    columns = [_rows(anova, levels, remarks=False) for anova in times.values()]
    figure, grid = panels(len(times), columns=MOST_REGIONS, height=rows_height(columns[0]), sharex=True)
    for axes, region, rows in zip(grid, times, columns, strict=True):
        draw_rows(axes, rows, named=axes is grid[0])
        axes.set_title(label(region, 16, 1))
    for axes in grid:
        measure_axis(
            axes,
            "x",
            "time",
            next(iter(times.values())).measure,
            [value for rows in columns for value in _values(rows)],
            log=True,
        )
    return figure


def _some_levels(anova: Anova, factors: Sequence[str], most: int) -> dict[str, list[str]]:
    """Each factor's levels in their order or, of many, an even spread from the lowest mean to the highest."""
    chosen = {}
    for factor in factors:
        shown: Sequence[Mean] = anova.levels.get(factor, ())
        if len(shown) > most:
            ranked = sorted(shown, key=lambda mean: (not known(mean.mean), mean.mean))
            shown = [ranked[at] for at in np.linspace(0, len(ranked) - 1, most).round().astype(int)]
        chosen[factor] = [mean.level for mean in shown]
    return chosen


def _rows(anova: Anova, levels: Mapping[str, Sequence[str]], *, remarks: bool) -> dict[str, list[Row]]:
    groups = {}
    for factor, shown in levels.items():
        found = {mean.level: mean for mean in anova.levels.get(factor, ())}
        colour, rows = BLUE if anova.moved_by(factor) else GREY, []
        for level in shown:
            mean = found.get(level, Mean(level, np.nan, np.nan, np.nan, 0))
            row = _row(anova, mean, level_label(level, shown, 32))
            rows.append(replace(row, colour=colour, remark=row.remark if remarks else ""))
        groups[f"{factor}\n({len(shown)} of {len(found):,} levels)" if len(shown) < len(found) else factor] = rows
    return groups


def _row(anova: Anova, mean: Mean, name: str) -> Row:
    remark = mean_text(mean, anova.measure)
    if mean.partial and known(mean.mean):
        remark += ", on fewer settings"
    return Row(name, mean.mean, mean.low, mean.high, remark, filled=not (mean.bound or mean.partial))


def _values(groups: Mapping[str, Sequence[Row]]) -> list[float]:
    return [row.value for rows in groups.values() for row in rows]
