"""The simple model that every prediction is shown beside: a power law in numbers, times a factor for each level.

scikit-learn takes longer to import than scaling curves take to fit, and they have no levels, so it is imported late.
"""

from typing import Any

import numpy as np
import pandas as pd

from doe.analysis.linear.arrays import Floats
from doe.prediction.settings import numeric_columns, smallest_positive

LARGEST_LOG = 300


def log_numbers(frame: pd.DataFrame) -> Floats:
    """The numeric columns, standardised: after logarithms if they are positive, and nearly so if they are counts."""
    values = frame[numeric_columns(frame)].to_numpy(np.float64, copy=True)
    for column in values.T:
        if column.min() > 0:
            column[:] = np.log(column)
        elif column.min() == 0 and column.max() > 0:
            column[:] = np.log1p(column / column[column > 0].min())
    return standardised(values)


def standardised(columns: Floats) -> Floats:
    """The columns that vary, shifted and scaled to a mean of 0 and a variance of 1."""
    varied = columns[:, columns.std(axis=0) > 1e-9]
    return np.asarray((varied - varied.mean(axis=0)) / varied.std(axis=0))


def indicators(frame: pd.DataFrame) -> Any:
    """A sparse column for each level of each column of text."""
    from scipy import sparse
    from sklearn.preprocessing import OneHotEncoder

    text = frame.drop(columns=numeric_columns(frame))
    if text.columns.empty:
        return sparse.csr_array((len(frame), 0))
    return sparse.csr_array(OneHotEncoder().fit_transform(text.to_numpy(object)))


def ridge(blocks: list[Any], logs: Floats, penalty: float) -> Floats:
    """Fit the first rows of these dense or sparse columns to `logs`, with a free constant, and predict all rows."""
    from scipy import sparse
    from sklearn.linear_model import Ridge

    # The column of zeros stands in where nothing varies.
    design = sparse.csr_array(
        sparse.hstack([sparse.csr_array((blocks[0].shape[0], 1)), *map(sparse.csr_array, blocks)])
    )
    return np.asarray(Ridge(penalty, solver="lsqr", tol=1e-10).fit(design[: len(logs)], logs).predict(design))


def baseline(known: pd.DataFrame, logs: Floats, query: pd.DataFrame) -> Floats:
    """The logarithm that it gives each row of the query."""
    if (
        len(numeric_columns(known)) < known.shape[1]
        or min(known.to_numpy().min(initial=1), query.to_numpy().min(initial=1)) < 0
    ):
        both = pd.concat([known, query], ignore_index=True)
        found = ridge([log_numbers(both), indicators(both)], logs, 1e-8)[len(known) :]
    else:
        found = _power_law(known.to_numpy(), logs, query.to_numpy())
    return found.clip(-LARGEST_LOG, LARGEST_LOG)


def _power_law(sizes: Floats, logs: Floats, wanted: Floats) -> Floats:
    """A power law has no value at 0. Such runs are left out where enough remain, and 0 counts as the next size."""
    positive = (sizes > 0).all(axis=1)
    if positive.sum() > sizes.shape[1]:
        sizes, logs = sizes[positive], logs[positive]
    smallest = smallest_positive(sizes)
    points, asked = (np.log(np.where(values > 0, values, smallest)) for values in (sizes, wanted))
    middle = points.mean(axis=0)
    varied = np.ptp(points, axis=0) > 0
    exponents = np.linalg.lstsq((points - middle)[:, varied], logs - logs.mean())[0]
    return np.asarray(logs.mean() + (asked - middle)[:, varied] @ exponents)
