"""Array types, and sums by group."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def number_rows(codes: Ints) -> tuple[Ints, Ints]:
    """Number the distinct rows in sorted order: each row's number, and the first row that has each number."""
    key = np.zeros(len(codes), np.intp)
    for column in codes.T:
        if key.max(initial=0) > 2**31:  # Renumber before the next product can overflow.
            key = np.unique(key, return_inverse=True)[1]
        key = key * (column.max(initial=0) + 2) + column + 1  # Codes start at -1.
    _, first, numbers = np.unique(key, return_index=True, return_inverse=True)
    return numbers, first


def sum_by(groups: Ints, values: Floats) -> Floats:
    """Each column's total in each group. Groups are numbered from 0."""
    if not groups.any():  # As in a table without blocks, where bincount is at its slowest.
        return np.asarray(values.sum(axis=0, keepdims=True), float)
    totals = np.empty((groups.max() + 1, values.shape[1]), order="F")
    for position, column in enumerate(values.T):
        totals[:, position] = np.bincount(groups, column)
    return totals


def squares_by(groups: Ints, values: Floats) -> Floats:
    """Each column's sum of squares in each group."""
    return np.array([np.bincount(groups, column**2) for column in values.T], float).T


def mean_by(groups: Ints, values: Floats) -> Floats:
    return sum_by(groups, values) / np.bincount(groups)[:, None]


def known_mean_by(groups: Ints, values: Floats) -> Floats:
    """Each group's mean of the values that are not NaN. A group with none has NaN."""
    known = ~np.isnan(values)
    if known.all():
        return mean_by(groups, values)
    with np.errstate(invalid="ignore"):
        return sum_by(groups, np.where(known, values, 0)) / sum_by(groups, known.astype(float))


def subtract_by(groups: Ints, amounts: Floats, values: Floats) -> None:
    """Take each group's row from each of its members, in place: a copy of a large table costs more than the sum."""
    if len(amounts) == 1:
        values -= amounts
        return
    for column, amount in zip(values.T, amounts.T, strict=True):
        column -= amount[groups]


def cross_count(rows: Ints, columns: Ints) -> Floats:
    """How often each pair of groups occurs."""
    height, width = rows.max() + 1, columns.max() + 1
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width).astype(float)


def squares(values: Floats) -> Floats:
    """Each column's sum of squares."""
    total: Floats = np.einsum("ij,ij->j", values, values)
    return total


def among(rows: Ints, others: Ints) -> Bools:
    """For each row, whether it is one of the others."""
    if not len(others):
        return np.zeros(len(rows), bool)
    return positions_in(rows, others) >= 0


def positions_in(rows: Ints, others: Ints) -> Ints:
    """For each row, where it stands among the others, or -1."""
    numbers = number_rows(np.vstack([rows, others]))[0]
    position = np.full(len(numbers), -1)
    position[numbers[len(rows) :]] = np.arange(len(others))
    return position[numbers[: len(rows)]]


def renumber(groups: Ints) -> Ints:
    """The same groups, numbered from 0 with no gaps."""
    return np.unique(groups, return_inverse=True)[1]


def median_by(groups: Ints, values: Floats) -> Floats:
    """Each column's lower median in each group, passing over NaN. It is a good run when half of them are stray."""
    starts = np.cumsum(np.bincount(groups)) - np.bincount(groups)
    medians = np.empty((len(starts), values.shape[1]))
    for position, column in enumerate(values.T):
        known = np.bincount(groups, ~np.isnan(column)).astype(np.intp)
        ordered = column[np.lexsort((column, groups))]  # By group, then by value, with NaN last.
        medians[:, position] = ordered[starts + np.maximum(known - 1, 0) // 2]
    return medians
