"""Tables of numbers as colours: how metrics go together, and which factors move them."""

import math
from collections.abc import Collection

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from doe.analysis.findings import Findings
from doe.report.figures.labels import metric_label, note_divisors
from doe.report.figures.style import DIVERGING, WIDTH_INCHES, inches, label, needed, panels, styled
from doe.report.sentences.metrics import kept_metrics, of_the_metrics

MOST_ROWS = 30
MOST_NAMED = 45
MOST_CORRELATED = 300
"""More would be thinner than the figure's pixels, and slow to draw."""
MOST_FACTORS = 20


def heat_map(findings: Findings, table: pd.DataFrame, title: str, *, signed: bool) -> Figure:
    """A row a metric: correlations if `signed`, else percentages. Of many, the kept and each column's strongest."""
    chosen = _telling_rows(table, kept_metrics(findings))
    title += f" ({of_the_metrics(findings, len(chosen))})"
    table = table.loc[chosen]
    rows, columns = table.shape
    names = [metric_label(findings, name, 40) if signed else label(name, 40, 1) for name in table.index]
    slanted = not signed and columns > 4 and columns * max(map(len, table.columns)) > 60
    width = min(WIDTH_INCHES, 2.2 + 0.075 * max(map(len, names)) + (0.8 if signed else 1.05) * columns)
    margins = 2.1 if slanted else 1.3
    figure, (axes,) = panels(height=margins + 0.22 * max(4, rows), width=max(5.5, width))
    colours = {"cmap": DIVERGING, "vmin": -1, "vmax": 1} if signed else {"cmap": "Blues", "vmin": 0, "vmax": 100}
    _draw_map(axes, table, "correlation" if signed else "% of variation", linewidths=0.5, **colours)
    for (row, column), value in np.ndenumerate(table.to_numpy()):
        if abs(value) >= (0.3 if signed else 1):
            ink = "white" if abs(value) > (0.6 if signed else 60) else "black"
            text = f"{value:.2f}" if signed else f"{value:.0f}"
            axes.text(column + 0.5, row + 0.5, text, color=ink, ha="center", va="center", size=7.5, in_layout=False)
    middles = np.arange(columns) + 0.5
    if slanted:
        axes.set_xticks(middles, [label(name, 24, 1) for name in table.columns], rotation=40, ha="right")
    else:
        axes.set_xticks(middles, table.columns if signed else [label(name, 12, 3) for name in table.columns])
    axes.set_yticks(np.arange(rows) + 0.5, names)
    _embolden(axes, list(table.index), kept_metrics(findings))
    axes.set_title(title)
    if signed:
        note_divisors(figure, findings)
    return figure


def _telling_rows(table: pd.DataFrame, kept: Collection[str]) -> pd.Index:
    """The kept metrics, then each column's strongest in turn; grouped by the column in which each is strongest."""
    rows = pd.DataFrame({"home": table.abs().to_numpy().argmax(axis=1), "strength": table.abs().max(axis=1)})
    is_empty = rows["strength"] == 0
    rows.loc[is_empty, "home"] = table.shape[1]
    turn = rows.groupby("home")["strength"].rank(ascending=False)
    turn[is_empty] = np.inf
    turn[rows.index.isin(kept)] = 0
    chosen = rows.loc[turn.sort_values(kind="stable").index[:MOST_ROWS]]
    return chosen.sort_values(["home", "strength"], ascending=[True, False]).index


def _draw_map(axes: Axes, table: pd.DataFrame, meaning: str, **options: object) -> None:
    bar = {"label": meaning, "aspect": 25, "shrink": min(1, 2.4 / inches(axes)[1])}
    sns.heatmap(table.to_numpy(), xticklabels=False, yticklabels=False, cbar_kws=bar, ax=axes, **options)


def _embolden(axes: Axes, names: list[str], bold: Collection[str]) -> None:
    for name, tick in zip(names, axes.get_yticklabels(), strict=True):
        tick.set_fontweight("bold" if name in bold else "normal")


@styled
def factor_map(findings: Findings) -> Figure:
    """The share of each metric's variation that each factor moves. Of many metrics, the kept and the most moved."""
    shares = 100 * needed(findings.moves.dropna(axis=1), "metrics")
    return heat_map(findings, shares[shares.sum().nlargest(MOST_FACTORS).index], "What moves each metric", signed=False)


@styled
def correlations(findings: Findings) -> Figure:
    """Correlations between metrics, ordered by average-linkage clustering so that those alike form squares."""
    runs = needed(findings.metrics.standardised, "metrics")
    needed(runs.columns[1:], "second metric")
    table = _clustered(runs, kept_metrics(findings))
    named = _spaced(list(table.index), kept_metrics(findings))
    side = float(np.clip(2.6 + 0.2 * len(table), 4, 7.8))
    figure, (axes,) = panels(height=side, width=side + 1.2)
    gaps = 0.3 if len(table) <= MOST_NAMED else 0
    _draw_map(axes, table, "correlation", cmap=DIVERGING, vmin=-1, vmax=1, linewidths=gaps)
    at, names = np.array(list(named)) + 0.5, [metric_label(findings, name, 28) for name in named.values()]
    axes.set_yticks(at, names, size=7.5)
    axes.set_xticks(at, names, size=7.5, rotation=90)
    _embolden(axes, list(named.values()), kept_metrics(findings))
    note_divisors(figure, findings)
    title = f"Correlations of {of_the_metrics(findings, len(table))}"
    if len(named) < len(table):
        title += ", some named"
    axes.set_title(title)
    return figure


def _clustered(runs: pd.DataFrame, kept: Collection[str]) -> pd.DataFrame:
    """The correlations in the order of the clustering. Of very many metrics, the kept and an even spread."""
    table = pd.DataFrame(np.corrcoef(runs.to_numpy(), rowvar=False), runs.columns, runs.columns)
    distances = squareform(1 - table.abs().to_numpy().clip(max=1), checks=False)
    order = leaves_list(linkage(distances, "average", optimal_ordering=len(table) <= MOST_CORRELATED))
    step = math.ceil(len(order) / MOST_CORRELATED)
    names = table.index[order]
    shown = names[(np.arange(len(names)) % step == 0) | names.isin(kept)]
    return table.reindex(index=shown, columns=shown)


def _spaced(names: list[str], first: Collection[str]) -> dict[int, str]:
    """As many names as fit without touching, with those in `first` placed before the others."""
    taken: list[int] = []
    for position in sorted(range(len(names)), key=lambda at: names[at] not in first):
        if all(abs(position - other) >= len(names) / MOST_NAMED for other in taken):
            taken.append(position)
    return {position: names[position] for position in sorted(taken)}
