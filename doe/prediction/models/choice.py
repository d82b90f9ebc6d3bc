"""Which predictor suits a question, and which parts of the question lie beyond what was measured."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from doe.errors import InputError
from doe.prediction.models.completion import MOST_ITEMS, MOST_TASKS, Completion
from doe.prediction.models.regression import Regression
from doe.prediction.models.scaling import LEAST_ON_A_LINE
from doe.prediction.settings import combinations, numeric_columns

MOST_SCALED_FACTORS = 3
LEAST_ALONE = LEAST_ON_A_LINE + 1
"""The sizes that a line needs to stand alone even when one is held out."""
FAR_RATIOS = (2.0, 10.0)


def curve_labels(known: pd.DataFrame, query: pd.DataFrame) -> list[str] | None:
    """The columns that tell scaling curves apart, if every row of the query lies on a curve that was measured."""
    varied = [name for name in numeric_columns(known) if known[name].nunique() > 1]
    least = {name: min(known[name].min(), query[name].min()) for name in varied}
    # A column with a 0 may be a switch or a level of optimisation, unless the question is about it.
    is_asked_about = {name: len(varied) == 1 or not query[name].isin(known[name]).all() for name in varied}
    sizes = [name for name in varied if least[name] > 0 or (least[name] == 0 and is_asked_about[name])]
    beyond = [name for name in sizes if not query[name].between(known[name].min(), known[name].max()).all()]
    if not sizes or (len(sizes) > MOST_SCALED_FACTORS and not beyond):
        return None
    # Any law passes through two values, so a number that is only asked about at those is better taken as a label.
    lawful = [name for name in sizes if known[name].nunique() > 2 or not query[name].isin(known[name]).all()]
    labels = _labels_beside(lawful, known, query, least=LEAST_ALONE) if 0 < len(lawful) < len(sizes) else None
    return labels or _labels_beside(sizes, known, query, least=2)


def _labels_beside(sizes: list[str], known: pd.DataFrame, query: pd.DataFrame, *, least: int) -> list[str] | None:
    """The other columns, if each curve that is asked about has at least so many values of every size."""
    others = [name for name in known.columns if name not in sizes]
    measured, wanted = combinations(known[others], query[others])
    is_curve = (known[sizes].groupby(measured).nunique() >= least).all(axis=1)
    return others if np.isin(wanted, is_curve.index[is_curve]).all() else None


def choose(
    known: pd.DataFrame, query: pd.DataFrame, factors: Sequence[str], *, described: bool
) -> Completion | Regression:
    """The predictor for a question that is about no scaling curve. `described` says that there are features."""
    text = [name for name in factors if name not in numeric_columns(known)]
    text.sort(key=lambda name: known[name].nunique(), reverse=True)
    new = {name: query[name][~query[name].isin(known[name])] for name in text}
    for name, levels in new.items():
        if len(levels) and not described:
            raise InputError(
                f"{name} = {levels.iloc[0]!r} has no finished run, so nothing is known of it. "
                "Check its spelling, measure it at least once, or describe it with --features."
            )
    input_name = next((name for name, levels in new.items() if len(levels) > len(query) / 2), None)
    if not input_name and len(text) == len(factors) > 1 and known[text[0]].nunique() <= MOST_ITEMS:
        measured, wanted = combinations(known[text[1:]], query[text[1:]])
        if np.isin(wanted, measured).all() and measured.max() < MOST_TASKS:
            return Completion(text[0], text[1:])
    return Regression(input_name)


def outside(known: pd.DataFrame, query: pd.DataFrame) -> list[str]:
    """For each row of the query, what in it is far from the measurements; else empty.

    Far is further out than the measured range is wide; for sizes, as a ratio that is kept within `FAR_RATIOS`.
    """
    reasons = [""] * len(query)
    for name in numeric_columns(known):
        measured, values = known[name].to_numpy(), query[name].to_numpy()
        low, high = measured.min(), measured.max()
        if low >= 0 and high > low:
            reach = np.clip(high / measured[measured > 0].min(), *FAR_RATIOS)
            far = (values > high * reach) | (values < low / reach)
        else:
            far = (values > 2 * high - low) | (values < 2 * low - high)
        for row in np.flatnonzero(far):
            reason = f"{name} = {values[row]:.12g} (measured: {low:.12g} to {high:.12g})"
            reasons[row] = f"{reasons[row]}; {reason}" if reasons[row] else reason
    return reasons
