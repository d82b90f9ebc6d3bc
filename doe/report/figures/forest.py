"""Estimates in a figure that is narrow enough for a phone: each lies on a track, beneath its name and its size."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from doe.report.figures.rows import Row, draw_estimate

TEXT_INCHES = 0.17
TRACK_INCHES = 0.16
GAP_INCHES = 0.13
FRAME_INCHES = 0.85
NamedRow = tuple[str, Row]
"""A row, after the name in bold of what it belongs to. That is ready to draw, like the row's own name."""


def _inches(row: Row) -> float:
    return GAP_INCHES + TEXT_INCHES * (1 + row.name.count("\n")) + TRACK_INCHES


def forest_height(rows: Sequence[NamedRow]) -> float:
    return FRAME_INCHES + sum(_inches(row) for _, row in rows)


def draw_forest(axes: Axes, rows: Sequence[NamedRow], *, origin: float | None) -> None:
    """`origin` is the value that means no difference, if one does. The vertical axis is in inches, downwards."""
    across, top = axes.get_yaxis_transform(), 0.0
    for owner, row in rows:
        baseline, bottom = top + GAP_INCHES + 0.7 * TEXT_INCHES, top + _inches(row)
        first, *others = row.name.split("\n")
        bold = axes.text(0, baseline, owner, transform=across, weight="bold", in_layout=False)
        beside = {"xycoords": (bold, "data"), "textcoords": "offset points", "annotation_clip": False}
        axes.annotate(first, (1, baseline), (5, 0), in_layout=False, **beside)  # type: ignore[arg-type]
        for nth, line in enumerate(others, start=1):
            axes.text(0, baseline + nth * TEXT_INCHES, line, transform=across, in_layout=False)
        axes.text(1, baseline, row.remark, transform=across, ha="right", color=row.colour, in_layout=False)
        middle = bottom - TRACK_INCHES / 2
        axes.axhspan(bottom - TRACK_INCHES, bottom, color="#EFF2F5", linewidth=0, zorder=0)
        if origin is not None:
            track = (bottom - TRACK_INCHES, bottom)
            axes.fill_between([origin, row.value], *track, color=row.colour, alpha=0.25, linewidth=0)
            axes.vlines(origin, *track, color="black", linewidth=1)
        draw_estimate(axes, middle, row)
        top = bottom
    axes.set_ylim(top + GAP_INCHES / 2, GAP_INCHES / 2)
    axes.set_yticks([])
    axes.grid(False)
    axes.spines["left"].set_visible(False)
    axes.tick_params("x", bottom=True, color="#B0B0B0", length=3)
