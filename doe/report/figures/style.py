"""What all figures share: the look, colours that colour-blind readers can tell apart, and labels that stay text."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from functools import wraps
from typing import Any, Literal, ParamSpec, TypeVar

import matplotlib as mpl
import numpy as np
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import FuncFormatter, Locator, LogLocator, MaxNLocator, NullLocator

from doe.errors import InputError
from doe.measure import Measure
from doe.report.terminal import printable
from doe.report.units import number, unit_of

# Okabe and Ito's palette. Series differ in marker too, so colour is never the only cue.
BLUE, ORANGE, GREEN, PINK, SKY, AMBER, BLACK = COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#E69F00",
    "#000000",
)
GREY = "#8C8C8C"
MARKERS = "osD^vPX"
DIVERGING = "RdBu_r"
LOG_STEPS = [(1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3)]
WIDTH_INCHES = 9.0
NARROW_INCHES = 5.0
"""A figure this wide can be read on a phone, and stands beside the text on the first screen."""
DOTS_ACROSS = 1350
TITLE_LETTERS_AN_INCH = 10.5
CJK_FONTS = {"Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Microsoft YaHei"}
LOOK = {
    **sns.axes_style("whitegrid"),
    **sns.plotting_context("paper", font_scale=1.05),
    "font.family": ["DejaVu Sans", *sorted(CJK_FONTS & set(get_font_names()))],
    "grid.color": "#E8E8E8",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "figure.titleweight": "bold",
    "figure.titlesize": "medium",
    "legend.frameon": False,
    "text.usetex": False,
}

Arguments = ParamSpec("Arguments")
Part = TypeVar("Part", bound=Sized)


class Picture(Figure):
    """A figure that Jupyter shows without pyplot, which would keep every figure alive."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return as_png(self), {"width": shown_width(self)}


@contextmanager
def _look() -> Iterator[None]:
    """A letter that no installed font has is drawn as a box, which says as much as a warning for each would."""
    with mpl.rc_context(LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def as_png(figure: Figure) -> bytes:
    image = io.BytesIO()
    with _look():
        figure.savefig(image, format="png", dpi=DOTS_ACROSS / max(figure.get_figwidth(), NARROW_INCHES))
    return image.getvalue()


def shown_width(figure: Figure) -> int:
    """In a browser's pixels. The image has more, to stay sharp on a dense screen."""
    return round(100 * figure.get_figwidth())


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Draw in the project's look, and leave the user's own matplotlib settings as they were."""

    @wraps(draw)
    def draw_styled(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with _look():
            return draw(*args, **kwargs)

    return draw_styled


def panels(
    count: int = 1, *, columns: int = 3, height: float = 3.0, width: float = WIDTH_INCHES, **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, in rows that are each `height` inches high."""
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    figure = Picture(figsize=(width, rows * height), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def entitle(figure: Figure, title: str) -> None:
    """Across the top of a figure, shortened to its width."""
    figure.suptitle(label(title, int(TITLE_LETTERS_AN_INCH * figure.get_figwidth()), 2), x=0.01, ha="left")


def inches(axes: Axes) -> tuple[float, float]:
    """A panel's width and height, roughly: the layout comes later."""
    return axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi


def needed(part: Part | None, what: str) -> Part:
    """The part of the findings that a figure shows, or an error that says which is missing."""
    if part is None or not len(part):
        raise InputError(f"These findings have no {what} to draw.")
    return part


def label(text: str, width: int = 32, lines: int = 2) -> str:
    """A user's name, wrapped and never read as a formula. A long one loses its middle, since ends differ most."""
    text = printable(text)
    if len(text) > (room := width * lines):
        text = f"{text[: room // 2 - 1]}…{text[-(room // 2) :]}"
    parts = textwrap.wrap(text, width)
    if len(parts) > lines:
        parts = [text[start : start + width] for start in range(0, len(text), width)]
    return "\n".join(parts).replace("$", r"\$")


def with_unit(text: str, unit: str) -> str:
    return f"{text} ({unit})" if unit else text


def legend_beside(axes: Axes, handles: Sequence[Artist], names: Sequence[str], title: str) -> None:
    axes.legend(handles, names, title=title, loc="upper left", bbox_to_anchor=(1, 1), alignment="left")


def measure_axis(
    axes: Axes, which: Literal["x", "y"], column: str, measure: Measure, values: Iterable[float], *, log: bool
) -> None:
    """Label an axis with a column's name and tick it in a human unit. Call it after drawing `values` on it."""
    sizes = np.fromiter(values, float)
    sizes = sizes[np.isfinite(sizes)]
    unit = unit_of(measure, float(np.median(np.abs(sizes))) if sizes.size else 0)
    axis = axes.xaxis if which == "x" else axes.yaxis
    round_ticks(axes, which, unit.size, log=log and sizes.size > 0 and sizes.min() > 0)
    axis.set_label_text(with_unit(label(column, 40 if which == "x" else 26), unit.name))


def round_ticks(axes: Axes, which: Literal["x", "y"], unit: float = 1, *, log: bool) -> None:
    """Tick an axis at plain round multiples of `unit`, whether it spans a few percent or many decades."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    if log:
        axes.set(**{f"{which}scale": "log"})
        axes.autoscale_view()
        axis.set_minor_locator(NullLocator())
    low, high = sorted(end / unit for end in axis.get_view_interval())
    width, height = inches(axes)
    most = int(np.clip(width / 0.55 if which == "x" else height / 0.3, 3, 8))
    locators: list[Locator] = [MaxNLocator(most - 1, steps=[1, 2, 2.5, 5, 10])]
    if log and high / low > 3:
        locators = [*(LogLocator(subs=steps, numticks=999) for steps in LOG_STEPS), LogLocator(numticks=most)]
    choices = [[tick for tick in locator.tick_values(low, high) if low <= tick <= high] for locator in locators]
    axis.set_ticks([tick * unit for tick in next((ticks for ticks in choices if len(ticks) <= most), choices[-1])])
    axis.set_major_formatter(FuncFormatter(lambda tick, _: tick_text(tick / unit)))


def tick_text(value: float) -> str:
    return f"{float(f'{value:.10g}'):,.10g}" if 1e-4 <= abs(value) < 1e6 else number(value).replace(".00e", "e")
