"""Columns that were measured on the same runs, reduced to what every model of them needs."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from itertools import compress

import numpy as np

from ..linear.arrays import Bools, Floats, Ints, mean_by, squares, squares_by, subtract_by
from ..linear.layout import Layout

ROUNDING = 1e-24
"""A sum of squares this far below the total is zero: exact counts have no error."""


class Batch:
    """Each array here ends in an axis of columns."""

    def __init__(self, layout: Layout, names: Sequence[str], values: Floats, inflation: Floats | None = None) -> None:
        """`inflation` widens the error of columns from which something estimated was already taken."""
        self.layout, self.names = layout, tuple(names)
        self.inflation = np.ones(len(names)) if inflation is None else inflation
        mean = values.mean(axis=0)
        left = values - mean  # First, so that a large constant costs no digits.
        block_means = mean_by(layout.block, left)
        self.grand_mean: Floats = mean + block_means.mean(axis=0)
        between_blocks = layout.block_sizes @ (block_means - layout.block_sizes @ block_means / len(left)) ** 2
        subtract_by(layout.block, block_means, left)
        self.total_ss: Floats = between_blocks + squares(left)
        self.block_ss = self.rounded(between_blocks)
        self.reduced = layout.reduce(left)
        layout.subtract(self.reduced, left)
        self.pure_ss = self.rounded(squares(left))
        left[:, self.pure_ss == 0] = 0
        self._of_runs: dict[str, Floats] = {"values": values, "pure_error": left}
        self._taken: Ints = np.arange(len(names))

    @cached_property
    def values(self) -> Floats:
        return self._own_columns("values")

    @cached_property
    def pure_error(self) -> Floats:
        """What is left of each run after its setting and its block."""
        return self._own_columns("pure_error")

    def take(self, columns: Bools) -> "Batch":
        """The batch of just these columns. Arrays with a row a run are large, and are copied only if they are read."""
        if columns.all():
            return self
        part = copy(self)
        for name in self._of_runs:
            vars(part).pop(name, None)
        vars(part).update({name: own[..., columns] for name, own in vars(part).items() if isinstance(own, np.ndarray)})
        part.names = tuple(compress(self.names, columns))
        return part

    def _own_columns(self, name: str) -> Floats:
        whole = self._of_runs[name]
        return whole if len(self._taken) == whole.shape[1] else whole[:, self._taken]

    @property
    def rounding(self) -> Floats:
        """For each column: an estimate this small is all that arithmetic left of 0."""
        return np.asarray(np.sqrt(ROUNDING * self.total_ss))

    def rounded(self, ss: Floats) -> Floats:
        return np.where(ss > ROUNDING * self.total_ss, ss, 0)

    @cached_property
    def setting_df(self) -> list[float]:
        """Each setting's share of the pure error's degrees of freedom: 0 for one that ran once."""
        repeats = self.layout.counts - 1
        shares: list[float] = (repeats * self.layout.pure_df / max(repeats.sum(), 1)).tolist()
        return shares

    @cached_property
    def setting_variances(self) -> Floats:
        """The variance of one run at each setting. One that ran once is given the pooled variance."""
        df = np.array(self.setting_df)[:, None]
        own = squares_by(self.layout.setting, self.pure_error) / df
        return np.where(df > 0, own, self.pure_ss / self.layout.pure_df)

    @cached_property
    def setting_means(self) -> Floats:
        """Adjusted for blocks. Settings in blocks of their own keep the level at which they were measured."""
        layout = self.layout
        effects = layout.unwhiten(self.reduced)
        if layout.components > 1:
            return effects + layout.component_means(mean_by(layout.setting, self.values) - effects)
        return np.asarray(self.grand_mean + effects - layout.average_run @ effects)
