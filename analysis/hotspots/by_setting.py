"""How each setting's time divides among the longest functions, or among the response's parts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from doe.measure import TIMES, Kind

from ..linear.arrays import Bools, Floats, mean_by, number_rows
from ..parts import disjoint, parts_of
from ..runs import Runs
from .functions import FunctionTimes

MOST_NAMED = 9
"""A stacked bar of more cannot be read."""
OTHER_FUNCTIONS, KERNEL, REST = REMAINDERS = "(other functions)", "(in the kernel)", "(the rest)"


def function_means(runs: Runs, times: FunctionTimes) -> pd.DataFrame:
    """CPU seconds, with a row a setting and a column a function."""
    columns: dict[str, Floats] = {}
    for function in range(min(MOST_NAMED, times.count)):
        name = times.name(function)
        columns[name] = columns.get(name, 0) + times.seconds[:, function]
    columns[OTHER_FUNCTIONS] = times.seconds[:, min(MOST_NAMED, times.count) :].sum(axis=1)
    if system := runs.structure.find(Kind.SYSTEM_TIME):
        columns[KERNEL] = np.nan_to_num(runs.seconds(system))
    return _means(runs, runs.completed & times.sampled, columns)


def part_means(runs: Runs, response: str) -> pd.DataFrame:
    """In the response's unit, with a row a setting and a column a part. Of nested regions, the inner ones are given."""
    rows, total = runs.completed & np.isfinite(runs.values(response)), runs.values(response)
    parts = parts_of(runs, response) if runs.structure.measure(response).kind in TIMES else {}
    longest = sorted(disjoint(parts, total, rows), key=lambda name: -parts[name][rows].sum())[:MOST_NAMED]
    if not longest:
        return pd.DataFrame()
    columns = {runs.structure.measure(name).region or name: parts[name] for name in longest}
    columns[REST] = np.maximum(total - sum(columns.values()), 0)
    return _means(runs, rows, columns)


def _means(runs: Runs, rows: Bools, columns: Mapping[str, Floats]) -> pd.DataFrame:
    if not rows.any() or not runs.structure.factors:
        return pd.DataFrame()
    setting, first = number_rows(runs.codes[rows])
    index = pd.MultiIndex.from_frame(runs.frame[list(runs.structure.factors)][rows].iloc[first].astype(str))
    means = pd.DataFrame(mean_by(setting, np.array(list(columns.values())).T[rows]), index, list(columns))
    return means.loc[:, means.any()]
