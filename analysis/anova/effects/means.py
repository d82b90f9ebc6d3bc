"""Marginal means (Searle, Speed and Milliken 1980), also where some settings are missing."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ...linear.arrays import Bools, Floats, Ints, among, number_rows
from ...linear.coding import AVERAGED
from ...linear.terms import ancestors
from ..fit import Fit

LEVELS_OF_A_NUMBER = 7
"""A continuous factor with more values is shown at this many, spread over its range."""
MOST_RUN_IF_TIED = 2 / 3
"""Of the pairs of two factors' levels. With more, the rest are taken for gaps in a grid, which the model fills."""
UNUSED = -1
"""The side of a setting that is part of no mean."""
Held = tuple[tuple[str, int], ...]
"""Other factors, each with the code of the level at which it is held."""


@dataclass(frozen=True, eq=False)
class MarginalMeans:
    """Some levels of one factor, each averaged over settings of the other factors."""

    codes: tuple[int, ...]
    directions: Floats
    """A row a level: NaN for one that has no settings to average over."""
    side: Ints
    """For each setting that was run, the row whose mean it is part of, or `UNUSED`."""
    partial: Bools
    """For each level, whether some of the settings that were tried are left out."""

    def total(self, per_setting: Floats | Bools | Ints) -> Floats:
        """For each level, the sum over its settings."""
        return np.asarray(np.bincount(self.side + 1, per_setting, len(self.codes) + 1)[1:], float)


@dataclass(frozen=True, eq=False)
class _Grid:
    """Some levels of a factor against the settings of the others. Each mask is levels by those settings."""

    rows: list[Ints]
    """For each level, the full setting in each column."""
    usable: Bools
    censored: Bools
    thinned: Bools


class Margins:
    """Means are over the whole grid, as far as the runs cover it."""

    def __init__(self, fit: Fit) -> None:
        self._fit, self._sample, self.coding = fit, fit.sample, fit.model.coding
        self._means, self._over_whole_grid = cache(self._average), cache(self._directions)
        self._tied_to = cache(self._find_ties)

    def shown_levels(self, factor: str) -> tuple[int, ...]:
        count = len(self.coding.levels[factor])
        if factor in self.coding.continuous and count > LEVELS_OF_A_NUMBER:
            return tuple(np.linspace(0, count - 1, LEVELS_OF_A_NUMBER).round().astype(int).tolist())
        return tuple(range(count))

    def own(self, factor: str, held: Held = ()) -> MarginalMeans:
        """Each level over the settings that it completed, whatever became of the other levels."""
        return self._means(factor, self.shown_levels(factor), held, False)

    def shared(self, factor: str, codes: tuple[int, ...], held: Held = ()) -> MarginalMeans:
        """For a comparison: these levels over the settings that all of them completed, or as many as can be."""
        return self._means(factor, codes, held, True)

    def descendants(self, factor: str) -> Bools:
        """For each factor, whether it is nested in this one."""
        return np.array([factor in ancestors([name], self.coding.parents) for name in self.coding.factors])

    def _average(self, factor: str, codes: tuple[int, ...], held: Held, shared: bool) -> MarginalMeans:
        """Over every combination of the other factors where all can be trusted, and else over those that can."""
        sample, settings, at = self._sample, self._fit.layout.settings, self.coding.factors.index(factor)
        rows = np.full(len(self.coding.levels[factor]) + 1, UNUSED)  # The last entry is for an inactive factor.
        rows[list(codes)] = np.arange(len(codes))
        side = np.where(self._holds(settings, factor, held), rows[settings[:, at]], UNUSED)

        is_nested = ancestors([factor, *dict(held)], self.coding.parents)
        is_troubled = len(sample.lost) or sample.thinned.any() or (shared and sample.censored.any())
        if not (codes and (is_troubled or is_nested or self._tied_to(factor))):
            directions = self._over_whole_grid(factor, codes, held)
            if not np.isnan(directions).any():
                return MarginalMeans(codes, directions, side, np.zeros(len(codes), bool))

        grid = self._grid(factor, codes, held)
        used = _common_ground(grid) if shared else grid.usable
        cells = [own[kept] for own, kept in zip(grid.rows, used, strict=True)]
        side[~among(self._merged(settings, factor, held), np.vstack(cells))] = UNUSED
        expected = np.ones_like(used) if shared else grid.usable.any(axis=0)
        return MarginalMeans(codes, self._over_cells(cells), side, np.asarray((expected & ~used).any(axis=1)))

    def _find_ties(self, factor: str) -> list[int]:
        """The positions of the factors that have many levels never run with some of this one's, both being names.

        Where no design chose the gaps, they are things that do not exist, such as signing with a cipher.
        """
        structure, factors, settings = self._sample.runs.structure, self.coding.factors, self._fit.layout.settings
        names = [
            at
            for at, name in enumerate(factors)
            if all(np.isnan(structure.amount(name, level)) for level in self.coding.levels[name])
            and (settings[:, at] != AVERAGED).all()
        ]
        if structure.design or (own := factors.index(factor)) not in names:
            return []

        def share_run(other: int) -> float:
            pairs = len(self.coding.levels[factor]) * len(self.coding.levels[factors[other]])
            return len(number_rows(np.vstack([settings, self._sample.lost])[:, [own, other]])[1]) / pairs

        return [at for at in names if at != own and share_run(at) <= MOST_RUN_IF_TIED]

    def _over_cells(self, cells: list[Ints]) -> Floats:
        """For each level, the mean over its own settings as a direction; NaN for one that has none."""
        directions = np.full((len(cells), len(self._fit.coordinates)), np.nan)
        if found := [row for row, settings in enumerate(cells) if len(settings)]:
            centres = [self.coding.matrix(cells[row], self._fit.model.terms).mean(axis=0) for row in found]
            directions[found] = self._fit.directions(np.array(centres))
        return directions

    def _directions(self, factor: str, codes: tuple[int, ...], held: Held) -> Floats:
        """Each level's mean over every combination of the other factors, whether it was run or not."""
        settings = np.full((len(codes), len(self.coding.factors)), AVERAGED)
        settings[:, self.coding.factors.index(factor)] = codes
        for name, code in held:
            settings[:, self.coding.factors.index(name)] = code
        return self._fit.setting_directions(settings)

    def _holds(self, settings: Ints, factor: str, held: Held) -> Bools:
        """The settings that have the held levels. One that lacks a nested factor has all of that factor's."""
        inside, nested = np.ones(len(settings), bool), self.descendants(factor)
        for name, code in held:
            at = self.coding.factors.index(name)
            inside &= (settings[:, at] == code) | (nested[at] & (settings[:, at] == AVERAGED))
        return inside

    def _merged(self, settings: Ints, factor: str, held: Held) -> Ints:
        """The settings with the factors nested in this one averaged over, unless they are held."""
        hidden = self.descendants(factor) & ~np.isin(self.coding.factors, list(dict(held)))
        return np.where(hidden, AVERAGED, settings)

    def _grid(self, factor: str, codes: tuple[int, ...], held: Held) -> _Grid:
        """These levels against each setting of the other factors that was tried with any level."""
        sample, model, at = self._sample, self._fit.model, self.coding.factors.index(factor)
        settings, nested = self._fit.layout.settings, self.descendants(factor)
        tried = np.vstack([settings, sample.lost])
        tried = self._merged(tried[self._holds(tried, factor, held) & (tried[:, at] != AVERAGED)], factor, held)
        own = nested | (np.arange(len(nested)) == at)
        others = np.where(own, AVERAGED, tried)
        others = others[number_rows(others)[1]]
        # Each level keeps its own code, and a held nested factor's where it has that factor.
        rows = [np.where(own, tried[tried[:, at] == code].max(axis=0, initial=AVERAGED), others) for code in codes]
        for code, row in zip(codes, rows, strict=True):
            row[:, at] = code
        cells, shape = np.vstack(rows), (len(codes), len(others))

        def marked(some: Ints) -> Bools:
            return among(cells, self._merged(some, factor, held)).reshape(shape)

        estimable = [model.estimable(self.coding.matrix(row, model.terms) - model.centre) for row in rows]
        usable = np.array(estimable) & ~marked(sample.lost)
        for other in self._tied_to(factor):
            usable &= among(cells[:, [at, other]], settings[:, [at, other]]).reshape(shape)
        return _Grid(rows, usable, marked(settings[sample.censored]), marked(settings[sample.thinned]))


def _common_ground(grid: _Grid) -> Bools:
    """The cells to compare on: the same columns for all levels, or for as many as share one."""
    if not grid.usable.any():
        return grid.usable
    compared = grid.usable[:, grid.usable.sum(axis=0).argmax()]
    columns = np.asarray(grid.usable[compared].all(axis=0))
    columns = _without(columns, grid.thinned[compared].any(axis=0))
    censored = grid.censored[compared]
    columns = _without(columns, censored.all(axis=0))
    # With a bound on every side nothing could be said, so only what finished is compared.
    if censored[:, columns].any(axis=1).all():
        columns = _without(columns, censored.any(axis=0))
    return np.asarray(np.outer(compared, columns), bool)


def _without(columns: Bools, spoilt: Bools | np.bool) -> Bools:
    """The columns less the spoilt ones, unless that leaves none."""
    return columns & ~spoilt if (columns & ~spoilt).any() else columns
