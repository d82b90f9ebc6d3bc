"""How a search converged."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from doe.report.figures.style import BLUE, GREEN, GREY, NARROW_INCHES, ORANGE, measure_axis, panels, styled
from doe.report.figures.tradeoffs import front_figure
from doe.report.sections import Cell, Place, Section
from doe.report.sentences.phrases import setting
from doe.report.tuning import tuning_outcome
from doe.tune.result import Tuning

GUIDE = (
    "Convergence of the search: a dot is a run, a triangle one that was stopped, and the line the best so far. "
    "A line that is still moving at the right asks for a larger budget. "
    "The best of many noisy runs is lucky, so trust the fresh runs over the end of the line."
)
FRONT_GUIDE = (
    "Each dot is one run that met the requirements, and the star is the winner. No setting that was tried beats a blue "
    "one on every response, so choose among those: to gain on one response there is to lose on another."
)


@styled
def convergence(found: Tuning) -> Figure:
    """Each trial's response in order, the best so far, and the fresh runs of winner and baseline."""
    values = np.array([trial.value for trial in found.trials])
    runs, failed = np.arange(1, len(values) + 1), np.isnan(values)
    stopped, bounds = [each.place for each in found.stopped_trials], [each.at_least for each in found.stopped_trials]
    failed[stopped] = False
    figure, (axes,) = panels(height=4, width=NARROW_INCHES)
    broke = np.isin(np.arange(len(found.trials)), found.broken_trials)
    axes.scatter(runs[~broke], values[~broke], s=12, color=GREY, label="run")
    if broke.any():
        axes.scatter(
            runs[broke], values[broke], s=12, facecolors="none", edgecolors=ORANGE, label="broke a requirement"
        )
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
    figure.legend(loc="outside lower center", ncols=2)
    return figure


@styled
def tried_front(found: Tuning) -> Figure:
    """Each other response against the first, with the front and the winner marked."""
    measures = {found.response: found.measure} | {name: found.others[name].measure for name in found.other_responses}
    columns = [[trial.value for trial in found.trials], *(found.trial_values[name] for name in found.other_responses)]
    tried = np.delete(np.column_stack(columns), found.broken_trials, axis=0)
    front = [(setting(each.setting), each.values) for each in found.front]
    figure = front_figure(measures, tried[~np.isnan(tried).any(axis=1)], [front])
    for axes, name in zip(figure.axes, found.other_responses, strict=False):
        axes.plot(found.value, found.others[name].value, "*", markersize=12, color=GREEN, zorder=4)
    return figure


def tuning_sections(found: Tuning) -> list[Section]:
    """The first screen has the answer beside the front or, with one response, beside the search's course."""
    if not found.front:
        return [
            Section("Convergence to the best setting", GUIDE, [Cell(tuning_outcome), Cell(convergence)], Place.LEAD)
        ]
    return [
        Section("The best setting", FRONT_GUIDE, [Cell(tuning_outcome), Cell(tried_front)], Place.LEAD),
        Section("Convergence", GUIDE, [Cell(convergence)]),
    ]
