"""Columns that were measured on the same runs, reduced to what every model of them needs."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from itertools import compress

import numpy as np

from ..linear.arrays import Bools, Floats, mean_by, squares, squares_by, subtract_by
from ..linear.layout import Layout

ROUNDING = 1e-24
"""A sum of squares this far below the total is zero: exact counts have no error."""


class Batch:
    """Each array here ends in an axis of columns."""

    def __init__(self, layout: Layout, names: Sequence[str], values: Floats, inflation: Floats | None = None) -> None:
        """`inflation` widens the error of columns from which something estimated was already taken."""
        self.layout, self.names, self.values = layout, tuple(names), values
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
        self.pure_error: Floats = left
        """What is left of each run after its setting and its block."""

    def take(self, columns: Bools) -> "Batch":
        """The batch of just these columns."""
        if columns.all():
            return self
        part = copy(self)
        vars(part).update(
            {name: kept[..., columns] for name, kept in vars(self).items() if isinstance(kept, np.ndarray)}
        )
        part.names = tuple(compress(self.names, columns))
        return part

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
