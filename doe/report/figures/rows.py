"""Estimates drawn one a line, in named groups. Lines leave room for long names, and for any number of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes

from doe.report.figures.style import BLUE, label, round_ticks
from doe.report.units import is_telling, known

LINE_INCHES = 0.24
FRAME_INCHES = 0.9
GAP = 0.45
"""Between groups, in lines."""


@dataclass(frozen=True)
class Row:
    name: str
    """Ready to draw: the user's text in it has been through `label`."""
    value: float
    low: float = math.nan
    high: float = math.nan
    remark: str = ""
    colour: str = BLUE
    filled: bool = True

    @property
    def lines(self) -> float:
        return 1 + 0.55 * self.name.count("\n")


Groups = Mapping[str, Sequence[Row]]


def rows_height(groups: Groups) -> float:
    return FRAME_INCHES + LINE_INCHES * max(2, sum(GAP + sum(row.lines for row in rows) for rows in groups.values()))


def draw_rows(axes: Axes, groups: Groups, *, named: bool = True, stems_from: float | None = None) -> None:
    """Group names and row names on the left, remarks on the right."""
    placed: list[tuple[float, Row]] = []
    centres, top = [], 0.0
    for number, rows in enumerate(groups.values()):
        start, top = top, top + GAP / 2
        for row in rows:
            placed.append((top + row.lines / 2, row))
            top += row.lines
        top += GAP / 2
        centres.append((start + top) / 2)
        if number % 2 == 0:
            axes.axhspan(start, top, color="black", alpha=0.04, linewidth=0)
    for height, row in placed:
        if stems_from is not None:
            axes.plot([stems_from, row.value], [height, height], color=row.colour, linewidth=0.8)
        draw_estimate(axes, height, row)
        remark = label(row.remark, 40, 1)
        axes.text(1.015, height, remark, transform=axes.get_yaxis_transform(), va="center", size="small")
    axes.set_ylim(max(top, 1), 0)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    if named:
        axes.set_yticks([height for height, _ in placed], [row.name for _, row in placed])
        axes.grid(False, axis="y")
        _name_groups(axes, dict(zip(groups, centres, strict=True)))


def draw_estimate(axes: Axes, height: float, row: Row) -> None:
    """An arrowhead for a marker means that the truth lies somewhere beyond it."""
    low, high = (end if known(end) else row.value for end in (row.low, row.high))
    marker = ">" if row.high == math.inf else "<" if row.low == -math.inf else "o"
    face = row.colour if row.filled else "white"
    if is_telling(low, high):
        axes.plot([low, high], [height, height], color=row.colour, linewidth=2, solid_capstyle="butt")
    else:  # Its ends would squeeze all the other rows into a corner, so it only runs off both sides.
        axes.plot([0, 1], [height, height], ":", color=row.colour, transform=axes.get_yaxis_transform())
    axes.plot(row.value, height, marker, color=row.colour, markerfacecolor=face, markersize=6, markeredgewidth=1.3)


def _name_groups(axes: Axes, centres: Mapping[str, float]) -> None:
    """The names are minor ticks, set to the left of the widest row name."""
    widest = max((tick.get_window_extent().width for tick in axes.get_yticklabels()), default=0)
    names = ["\n".join(label(line, 26, 1) for line in name.split("\n")[:2]) for name in centres]
    axes.yaxis.remove_overlapping_locs = False
    axes.tick_params("y", which="minor", pad=widest * 72 / axes.figure.dpi + 20, left=False)
    axes.set_yticks(list(centres.values()), names, minor=True, fontweight="bold", fontsize="small")


def ratio_axis(axes: Axes, text: str) -> None:
    """Logarithmic, so that twice and half lie equally far from 1."""
    axes.axvline(1, color="black", linewidth=0.8, zorder=1)
    round_ticks(axes, "x", log=True)
    axes.set_xlabel(text)
