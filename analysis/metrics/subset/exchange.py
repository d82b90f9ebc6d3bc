"""Choosing columns that explain others by least squares, from their correlations alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...linear.arrays import Floats, squares

NOTHING_NEW = 1e-10
"""A column of which others leave less than this share is a combination of them."""


@dataclass(frozen=True, eq=False)
class _Residuals:
    """What the chosen columns leave of each candidate. Each array has a column a candidate."""

    slopes: Floats
    """A row for each of the chosen."""
    variances: Floats
    squares: Floats
    """Of its covariances with the targets, summed."""
    products: Floats
    """Of those covariances with each chosen column's, summed over the targets."""


@dataclass(frozen=True)
class SubsetSearch:
    among: Floats
    """Correlations among the candidates."""
    with_targets: Floats
    """A row for each target, and a column for each candidate."""

    def r2(self, chosen: list[int]) -> Floats:
        """The share of each target's variance that these columns explain."""
        block = self.with_targets[:, chosen]
        return np.asarray((self._solve(chosen, block.T).T * block).sum(axis=1).clip(0, 1))

    def extended(self, chosen: list[int]) -> list[int]:
        """One step of forward selection."""
        rest = self._regressed_on(chosen)
        gains = rest.squares / np.where(rest.variances > NOTHING_NEW, rest.variances, np.inf)
        gains[chosen] = -1
        return [*chosen, int(gains.argmax())]

    def reduced(self, chosen: list[int]) -> list[int]:
        """One step of backward elimination."""
        inverse = self._solve(chosen, np.eye(len(chosen)))
        losses = ((self.with_targets[:, chosen] @ inverse) ** 2).sum(axis=0) / inverse.diagonal().clip(NOTHING_NEW)
        return [column for column in chosen if column != chosen[losses.argmin()]]

    def exchanged(self, chosen: list[int]) -> list[int]:
        """Make the best swap of a chosen column for another, until none helps (Miller, Subset Selection, 3.5)."""
        best = self.r2(chosen).sum()
        while len(chosen) < len(self.among):
            trial = self._best_swap(chosen)
            if (score := self.r2(trial).sum()) <= best + 1e-9:
                break
            chosen, best = trial, score
        return chosen

    def _solve(self, chosen: list[int], right: Floats) -> Floats:
        """With a ridge too small to change a fit, so that duplicates can be among the chosen."""
        ridge = NOTHING_NEW / 100 * np.eye(len(chosen))
        return np.asarray(np.linalg.solve(self.among[np.ix_(chosen, chosen)] + ridge, right))

    @cached_property
    def _squares(self) -> Floats:
        return squares(self.with_targets)

    def _regressed_on(self, chosen: list[int]) -> _Residuals:
        """Sums over the targets are taken first, so that no matrix of targets by candidates is made at each step."""
        slopes = self._solve(chosen, self.among[chosen])
        products = self.with_targets[:, chosen].T @ self.with_targets
        products_left = products - products[:, chosen] @ slopes
        return _Residuals(
            slopes,
            variances=1 - (slopes * self.among[chosen]).sum(axis=0),
            squares=self._squares - (slopes * (products + products_left)).sum(axis=0),
            products=products_left,
        )

    def _best_swap(self, chosen: list[int]) -> list[int]:
        """Taking a column out is an update of rank one, so all swaps are priced at once: a row for each that leaves."""
        rest = self._regressed_on(chosen)
        inverse = self._solve(chosen, np.eye(len(chosen)))
        scale = 1 / np.sqrt(np.maximum(inverse.diagonal(), NOTHING_NEW))[:, None]
        released, unique = rest.slopes * scale, inverse * scale
        loss = squares(self.with_targets[:, chosen] @ unique.T)[:, None]
        explained = rest.squares + 2 * released * (unique @ rest.products) + released**2 * loss
        room = rest.variances + released**2
        net = explained / np.where(room > NOTHING_NEW, room, np.inf) - loss
        net[:, chosen] = -np.inf
        out, into = np.unravel_index(net.argmax(), net.shape)
        return [*chosen[:out], int(into), *chosen[out + 1 :]]
