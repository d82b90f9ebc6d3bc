"""How a search converged."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from doe.report.figures.style import BLUE, GREEN, GREY, ORANGE, measure_axis, panels, styled
from doe.report.sections import Cell, Section
from doe.report.tuning import tuning_outcome
from doe.tune.result import Tuning

GUIDE = (
    "Each dot is one run, and the line is the best run so far. A line that is still moving at the right asks for a "
    "larger budget. The best of many noisy runs is lucky, so trust the fresh runs over the end of the line."
)
FRONT_GUIDE = (
    "Each dot is one run. No setting that was tried beats a blue one on every response, so choose among those: "
    "to gain on one response there is to lose on another."
)


@styled
def convergence(found: Tuning) -> Figure:
    """Each trial's response in order, the best so far, and the fresh runs of winner and baseline."""
    values = np.array([trial.value for trial in found.trials])
    runs, failed = np.arange(1, len(values) + 1), np.isnan(values)
    stopped, bounds = [each.place for each in found.stopped_trials], [each.at_least for each in found.stopped_trials]
    failed[stopped] = False
    figure, (axes,) = panels(height=3.6)
    broke = np.isin(np.arange(len(found.trials)), found.broken_trials)
    _draw_runs(axes, runs, values, broke)
    best_so_far = (np.fmax if found.maximize else np.fmin).accumulate(np.where(broke, np.nan, values))
    axes.step(runs, best_so_far, where="post", color=BLUE, linewidth=2, label="best so far")
    if stopped:
        axes.scatter(runs[stopped], bounds, s=14, marker="^", facecolors="none", edgecolors=GREY, label="stopped")
    if failed.any():
        edge = np.full(failed.sum(), 0.03 if found.maximize else 0.97)
        axes.plot(runs[failed], edge, "x", color=ORANGE, transform=axes.get_xaxis_transform(), label="failed")
    if found.baseline_value is not None:
        axes.axhline(found.baseline_value, color=ORANGE, linestyle=":", label="baseline, fresh runs")
        axes.axhline(found.value, color=GREEN, linestyle="--", label="winner, fresh runs")
    measure_axis(axes, "y", found.response, found.measure, np.append(values, bounds), log=True)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="run", title="Higher is better" if found.maximize else "Lower is better")
    figure.legend(loc="outside right upper")
    return figure


@styled
def tried_front(found: Tuning) -> Figure:
    """Each other response against the first, with the front and the winner marked."""
    figure, all_axes = panels(len(found.other_responses), height=3.6)
    firsts = np.array([trial.value for trial in found.trials])
    broke = np.isin(np.arange(len(found.trials)), found.broken_trials)
    for axes, name in zip(all_axes, found.other_responses, strict=True):
        values = np.array(found.trial_values[name])
        _draw_runs(axes, firsts, values, broke)
        front = np.array([(each.values[found.response], each.values[name]) for each in found.front])
        axes.scatter(front[:, 0], front[:, 1], s=30, color=BLUE, label="front")
        axes.plot(found.value, found.others[name].value, "*", markersize=12, color=GREEN, label="winner")
        measure_axis(axes, "x", found.response, found.measure, firsts, log=True)
        measure_axis(axes, "y", name, found.others[name].measure, values, log=True)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside right upper")
    return figure


def _draw_runs(axes: Axes, x: NDArray[Any], y: NDArray[Any], broke: NDArray[np.bool_]) -> None:
    axes.scatter(x[~broke], y[~broke], s=12, color=GREY, label="run")
    if broke.any():
        axes.scatter(x[broke], y[broke], s=12, facecolors="none", edgecolors=ORANGE, label="broke a requirement")


def tuning_sections(found: Tuning) -> list[Section]:
    return [
        Section("The best setting", "What the search found, and what fresh runs confirmed.", [Cell(tuning_outcome)]),
        *([Section("Trade-offs", FRONT_GUIDE, [Cell(tried_front)])] if found.front else []),
        Section("Convergence", GUIDE, [Cell(convergence)]),
    ]
