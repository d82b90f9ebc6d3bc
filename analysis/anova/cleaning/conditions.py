"""Findings about the runs themselves: a level that is erratic, and tables, hosts or blocks that differ greatly."""

from collections.abc import Iterator

import numpy as np

from ...linear.arrays import Floats, Ints, mean_by, median_by, number_rows, renumber
from ...linear.coding import AVERAGED
from ...linear.layout import Layout
from ...options import ALPHA
from ...structure import Scaling
from ..batch import Batch
from ..distributions import each_of, t_critical, t_tails
from .results import Disparity, Erratic
from .sample import Sample

MUCH_WIDER = 3
"""A level with so many times the others' spread needs nine times their runs, which is worth a word."""
FEWEST_REPEATS = 4
"""On each side. Fewer deviations cannot show a spread at any useful level."""
GREATLY = 1.25
"""The least ratio between tables, hosts or blocks that is stated. One machine's speed moves by 20% in minutes."""


def erratic_levels(sample: Sample, logs: Floats) -> Iterator[Erratic]:
    """Each factor's widest level against the rest, by Brown and Forsythe's (1974) test on the deviations' roots."""
    layout, structure = sample.layout, sample.runs.structure
    # A level may be steady on each host and differ between them.
    cell = number_rows(np.column_stack([layout.setting, sample.hosts]))[0]
    deviations = logs - median_by(cell, logs[:, None])[cell, 0]
    # The median run says nothing of the spread, nor do those of a setting that timed out.
    telling = (deviations != 0) & ~sample.censored[layout.setting]
    squared = (logs - mean_by(cell, logs[:, None])[cell, 0]) ** 2
    df = (1 - 1 / np.bincount(cell))[cell]
    for factor, codes in zip(sample.coding.factors, layout.settings[layout.setting].T, strict=True):
        counted = ~sample.censored[layout.setting] & (codes != AVERAGED)
        if structure.scales.get(factor) is Scaling.SIZE or factor in structure.continuous or not counted.any():
            continue  # That short runs scatter more is no news.
        sums, dfs = (np.bincount(codes[counted], values[counted]) for values in (squared, df))
        widest = int(np.argmax(sums / np.maximum(dfs, 1)))
        own, rest = (
            np.sqrt(np.abs(deviations[counted & telling & side])) for side in (codes == widest, codes != widest)
        )
        if min(len(own), len(rest)) < FEWEST_REPEATS:
            continue
        spread = np.sqrt(sums[widest] / dfs[widest])
        others = np.sqrt((sums.sum() - sums[widest]) / (dfs.sum() - dfs[widest]))
        if spread > MUCH_WIDER * others and _welch_p(own, rest) < ALPHA / (len(sums) * len(sample.coding.factors)):
            yield Erratic(factor, sample.coding.levels[factor][widest], float(spread), float(others))


def _welch_p(one: Floats, other: Floats) -> float:
    variances = np.array([side.var(ddof=1) / len(side) for side in (one, other)])
    df = variances.sum() ** 2 / (variances**2 / [len(one) - 1, len(other) - 1]).sum()
    return float(t_tails((one.mean() - other.mean()) / np.sqrt(variances.sum()), df))


def disparities(sample: Sample, logs: Floats) -> Iterator[Disparity]:
    """Tables and hosts that differ greatly; or, if none do, blocks."""
    runs = sample.runs
    origin = runs.structure.origin if runs.structure.origin not in runs.structure.factors else None
    found = [_disparity(sample, logs, "table", origin), _disparity(sample, logs, "host", runs.host_column)]
    if not any(found):
        found = [_disparity(sample, logs, "block", runs.structure.block)]
    return filter(None, found)


def _disparity(sample: Sample, logs: Floats, kind: str, column: str | None) -> Disparity | None:
    groups: Ints = renumber(sample.runs.numbered(column)[sample.positions])
    if column is None or not groups.any():
        return None
    layout = sample.layout
    if not np.array_equal(groups, layout.block):
        layout = Layout(layout.settings[layout.setting], groups)
    batch = Batch(layout, [kind], logs[:, None])
    levels = mean_by(groups, batch.values - batch.setting_means[layout.setting])[:, 0]
    highest, lowest = levels.argmax(), levels.argmin()
    gap, pairs = levels[highest] - levels[lowest], len(levels) * (len(levels) - 1) // 2
    error = np.sqrt(batch.pure_ss[0] / layout.pure_df * (1 / layout.block_sizes[[highest, lowest]]).sum())
    if not (gap > np.log(GREATLY) and gap > t_critical(layout.pure_df, each_of(pairs)) * error):
        return None
    # A gap that a few settings make is theirs, and the effects cannot allow for it.
    high_means, low_means = (
        np.bincount(layout.setting, logs * (groups == group)) / np.bincount(layout.setting, groups == group)
        for group in (highest, lowest)
    )
    gaps = (high_means - low_means)[np.isfinite(high_means - low_means)]
    if len(gaps) and (gaps > gap / 2).mean() <= 0.5:
        return None
    labels = sample.runs.frame[column].iloc[sample.positions]
    high, low = (str(labels.iloc[int((groups == group).argmax())]) for group in (highest, lowest))
    return Disparity(kind, high, low, float(np.exp(gap)))
