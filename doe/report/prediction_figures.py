"""A prediction in pictures."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.markers import CARETUPBASE
from matplotlib.ticker import PercentFormatter

from doe.measure import UNKNOWN, Measure
from doe.prediction.inputs import typed_inputs
from doe.prediction.result import FIGURES, GroupFit, Prediction
from doe.prediction.settings import numeric_columns
from doe.report.figures.style import (
    BLUE,
    COLOURS,
    GREY,
    MARKERS,
    NARROW_INCHES,
    ORANGE,
    label,
    measure_axis,
    needed,
    panels,
    styled,
    tick_text,
)
from doe.report.prediction import (
    divided_rows,
    group_name,
    naming_columns,
    prediction_answer,
    prediction_details,
    row_name,
)
from doe.report.sections import Cell, Place, Section
from doe.tables.parse.columns import label as as_typed

MOST_PANELS = 12
MOST_ROWS = 40
MOST_DIVIDED_ROWS = 6
MOST_PARTS = 12
ZERO_GAP = 4
"""A logarithmic axis has no 0, so that size is drawn this many times below the next."""


def prediction_sections(prediction: Prediction) -> list[Section]:
    if any(fit.is_curve for fit in prediction.fits):
        figure = Cell(scaling_curves)
        guide = "Filled marks are measured, and hollow ones predicted, with 90% intervals. Crosses are the baseline."
        if not prediction.timeouts.empty:
            guide += " An arrowhead is a timeout: the truth lies above it."
    else:
        figure, guide = Cell(predicted_rows), "Lines are 90% intervals; grey crosses are the baseline."
    answer = Cell(prediction_answer)
    if len(prediction.fits) == 1 and prediction.fits[0].is_curve:
        sections = [Section("In short", guide, [answer, figure], Place.LEAD)]
    else:  # Several panels, or a line for each row, need the page's width.
        sections = [Section("In short", "", [answer], Place.LEAD), Section("Each prediction", guide, [figure])]
    sections.append(Section("Details", "", [Cell(prediction_details)]))
    if not prediction.parts.empty:
        guide = "Each part's share of the whole: at the nearest setting that was run, and as predicted."
        sections.append(Section("Parts", guide, [Cell(part_shares)]))
    if not prediction.tested.empty:
        guide = "Each mark is a setting that was hidden and then predicted. On the line, the prediction was exact."
        sections.append(Section("Held out", guide, [Cell(held_out)], Place.FOLDED))
    return sections


@styled
def scaling_curves(prediction: Prediction) -> Figure:
    """The measurements and the predictions against the factor that is extrapolated furthest, a panel a group."""
    fits = needed([fit for fit in prediction.fits if fit.is_curve][:MOST_PANELS], "scaling curves")
    roles, measure = prediction.roles, prediction.measure
    measured, asked, _ = typed_inputs(prediction.measured, prediction.table, roles)
    measured[roles.response] = prediction.measured[roles.response]
    asked = asked.join(prediction.table[list(FIGURES)])
    timeouts = measured[:0] if prediction.timeouts.empty else prediction.timeouts
    figure, axes = (
        panels(len(fits), height=3.2) if len(prediction.fits) > 1 else panels(height=3.8, width=NARROW_INCHES)
    )
    for fit, panel in zip(fits, axes, strict=True):
        sizes = [name for name in numeric_columns(measured[roles.factors]) if name not in fit.group]
        frames = [_of_group(frame, fit) for frame in (measured, timeouts, asked)]
        _draw_curves(panel, frames, sizes, roles.response, measure)
        panel.set_title(label(group_name(fit), 28 if len(fits) > 1 else 50))
    return figure


def _of_group(frame: pd.DataFrame, fit: GroupFit) -> pd.DataFrame:
    for name, level in fit.group.items():
        frame = frame[frame[name].map(as_typed) == level]
    return frame


def _draw_curves(panel: Axes, frames: list[pd.DataFrame], sizes: list[str], response: str, measure: Measure) -> None:
    """`frames` are the measured settings, those that timed out, and the predictions."""
    measured, _, asked = frames
    along = max(sizes, key=lambda name: asked[name].max() / measured[name].max())
    others = [name for name in sizes if name != along]
    shown = pd.concat(frame[along] for frame in frames)
    zero = shown[shown > 0].min() / ZERO_GAP
    frames = [frame.replace({along: {0: zero}}) for frame in frames]
    measured, _, asked = frames
    curves = asked[others].drop_duplicates().head(len(COLOURS)).to_dict("records") if others else [{}]
    if others and len(measured.merge(asked[others].drop_duplicates())) < len(measured):
        panel.plot(measured[along], measured[response], ".", color=GREY, markersize=3, label="other runs")
    for curve, colour, marker in zip(curves, COLOURS, MARKERS, strict=False):
        seen, stopped, new = (frame[(frame[others] == pd.Series(curve, dtype=float)).all(axis=1)] for frame in frames)
        name = label(", ".join(f"{other} = {tick_text(value)}" for other, value in curve.items()))
        panel.plot(seen[along], seen[response], marker=marker, color=colour, markersize=4, linewidth=1)
        panel.plot(stopped[along], stopped[response], linestyle="", marker=CARETUPBASE, color=colour, markersize=9)
        panel.vlines(new[along], new.low, new.high, color=colour, linewidth=1)
        panel.plot(new[along], new.predicted, marker, color=colour, markerfacecolor="white", markersize=5, label=name)
        panel.plot(new[along], new.baseline, "x", color=GREY, markersize=4)
    measure_axis(panel, "x", along, UNKNOWN, shown.replace(0, zero), log=True)
    measure_axis(panel, "y", response, measure, [*measured[response], *asked.predicted], log=True)
    if (shown == 0).any():
        ticks = [tick for tick in panel.get_xticks() if tick >= ZERO_GAP * zero]
        panel.set_xticks([zero, *ticks], ["0", *map(tick_text, ticks)])
    if others:
        rises = asked.predicted.median() > measured[response].median()
        panel.legend(fontsize="x-small", loc="upper left" if rises else "lower left")


@styled
def part_shares(prediction: Prediction) -> Figure:
    """Each part's predicted share beside its measured one, a panel a row of the query."""
    rows = needed(divided_rows(prediction, MOST_DIVIDED_ROWS), "parts")
    shown = prediction.parts[prediction.parts.row.isin(rows)]
    names = list(shown.groupby("part").share.max().nlargest(MOST_PARTS).index)
    positions = np.arange(len(names))
    figure, axes = panels(len(rows), height=1.4 + 0.35 * len(names), sharex=True, sharey=True)
    for row, panel in zip(rows, axes, strict=True):
        parts = shown[shown.row == row].set_index("part").loc[names]
        panel.barh(positions - 0.2, parts.measured_share, 0.38, color=GREY, label="nearest run")
        panel.barh(positions + 0.2, parts.share, 0.38, color=BLUE, label="predicted")
        panel.set_yticks(positions, [label(name) for name in names])
        panel.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel=label(f"share of {prediction.roles.response}"))
        panel.xaxis.set_major_formatter(PercentFormatter(1))
        panel.grid(visible=False, axis="y")
        panel.set_title(label(row_name(prediction, row), 28 if len(rows) > 1 else 90))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


@styled
def predicted_rows(prediction: Prediction) -> Figure:
    """The query's first rows, each with its interval."""
    rows, roles = prediction.table.head(MOST_ROWS), prediction.roles
    columns = naming_columns(prediction)
    figure, (panel,) = panels(height=1 + 0.2 * len(rows))
    positions = np.arange(len(rows))
    panel.hlines(positions, rows.low, rows.high, color=BLUE)
    panel.plot(rows.predicted, positions, "o", color=BLUE, markersize=4)
    panel.plot(rows.baseline, positions, "x", color=GREY, markersize=4)
    panel.set_yticks(positions, [label(", ".join(map(as_typed, row)), 60, 1) for row in rows[columns].to_numpy()])
    panel.set_ylim(len(rows) - 0.5, -0.5)
    measure_axis(panel, "x", roles.response, prediction.measure, rows.predicted, log=True)
    return figure


@styled
def held_out(prediction: Prediction) -> Figure:
    """Predicted against measured for the settings that were held out, the model beside the baseline."""
    tested, response = prediction.tested, prediction.roles.response
    figure, axes = panels(2, height=3.8, sharex=True, sharey=True)
    ends = [tested.to_numpy().min(), tested.to_numpy().max()]
    for panel, column, colour in zip(axes, ("predicted", "baseline"), (BLUE, ORANGE), strict=True):
        panel.plot(ends, ends, color=GREY, linewidth=1)
        panel.plot(tested.measured, tested[column], "o", color=colour, markersize=4, alpha=0.6)
        panel.set_title("Model" if column == "predicted" else "Baseline")
        measure_axis(panel, "x", f"measured {response}", prediction.measure, ends, log=True)
        measure_axis(panel, "y", f"predicted {response}", prediction.measure, ends, log=True)
    return figure
