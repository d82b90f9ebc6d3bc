"""Pareto dominance, as measured and allowing for noise."""

import numpy as np

from ..linear.arrays import Bools, Floats, Ints


def undominated(costs: Floats) -> Bools:
    """Whether no other row is as low in every column and lower in one."""
    kept = np.zeros(len(costs), bool)
    left = np.lexsort(costs.T[::-1])
    while len(left):
        first = costs[left[0]]
        kept[left[(costs[left] == first).all(axis=1)]] = True
        left = left[(costs[left] < first).any(axis=1)]
    return kept


def beyond_noise(measured: Ints, costs: Floats, reaches: Floats) -> dict[int, list[int]]:
    """Of the `measured` front, the rows that clearly lead each other kept row on some response, each with its ties.

    `reaches` says how far noise may have moved each cost.
    """
    in_noises = costs[measured] / np.maximum(reaches[measured].mean(axis=0), np.finfo(float).eps)
    kept: dict[int, list[int]] = {}
    for row in measured[np.argsort(in_noises.sum(axis=1), kind="stable")].tolist():
        rivals = np.array(list(kept), np.intp)
        leads = (costs[rivals] - costs[row] > np.hypot(reaches[rivals], reaches[row])).any(axis=1)
        if leads.all():
            kept[row] = []
        else:
            kept[int(rivals[leads.argmin()])].append(row)
    return kept
