"""The runs that have a value for some columns, and the design that those runs form."""

from functools import cached_property

import numpy as np

from ...linear.arrays import Bools, Ints, among, renumber
from ...linear.coding import AVERAGED, Coding
from ...linear.layout import Layout
from ...linear.model import Model
from ...linear.selection import within_limits
from ...runs import Runs


class Sample:
    """The chosen runs. A level that none of them has is no level here."""

    def __init__(self, runs: Runs, chosen: Bools, telling: Bools, *, fixed_blocks: bool = False) -> None:
        """`telling` marks the runs left out whose loss may have left only a setting's good runs."""
        self.runs, self.positions = runs, np.flatnonzero(chosen)
        self.coding, codes, known = _recoded(runs, chosen)
        self.layout = Layout(codes[chosen], runs.blocks[chosen])
        self.hosts = renumber(runs.numbered(runs.host_column)[chosen])
        nested = [renumber(plots[chosen]) for plots in runs.plots]
        self.confounded = () if fixed_blocks else _lost_to_blocks(self.coding, self.layout)
        """The factors with a level in blocks of its own."""
        if self.confounded:
            # Fixed blocks would swallow the effect. As whole plots they leave it, and their variation is its error.
            if len(self.layout.block_sizes) > self.layout.components:
                nested.insert(0, self.layout.block)
            self.layout, self.hosts = Layout(codes[chosen]), np.zeros_like(self.hosts)
        self.plots = self._strata(nested)

        settings, unfinished = self.layout.settings, codes[known & ~runs.completed]
        self.unfinished: Bools = among(settings, unfinished)
        """For each setting, whether a run of it failed or timed out."""
        self.censored: Bools = among(settings, codes[chosen & runs.timed_out])
        """For each setting, whether its mean is only a bound."""
        self.thinned: Bools = among(settings, codes[known & telling])
        """For each setting, whether its surviving runs cannot be trusted."""
        self.lost: Ints = unfinished[~among(unfinished, settings)]
        """The settings that were tried and never gave a value."""

    @cached_property
    def within_plots(self) -> Layout:
        """The layout whose blocks are the innermost plots. Its pure error is that of single runs."""
        return Layout(self.layout.settings[self.layout.setting], self.plots[-1]) if self.plots else self.layout

    @property
    def shares_luck(self) -> bool:
        """Whether runs are grouped in plots or on hosts, so that their noise is not independent."""
        return bool(self.plots or self.hosts.any())

    def labels(self, setting: int) -> dict[str, str]:
        return self.coding.decode(self.layout.settings[setting])

    def _strata(self, nested: list[Ints]) -> tuple[Ints, ...]:
        """Plots that divide nothing, or that are single runs, are no stratum."""
        kept, count = [], len(self.layout.block_sizes)
        for plots in nested:
            if count < plots.max() + 1 < len(plots):
                kept.append(plots)
                count = plots.max() + 1
        return tuple(kept)


def _recoded(runs: Runs, chosen: Bools) -> tuple[Coding, Ints, Bools]:
    """The levels that the chosen runs have, every run's codes among those, and the runs that have no other level."""
    codes, known, levels = runs.codes.copy(), runs.placed.copy(), {}
    for position, (factor, labels) in enumerate(runs.coding.levels.items()):
        column = runs.codes[:, position]
        present = np.setdiff1d(column[chosen], [AVERAGED])
        levels[factor] = tuple(labels[code] for code in present)
        known &= np.isin(column, [*present, AVERAGED])
        codes[:, position] = np.where(column == AVERAGED, AVERAGED, np.searchsorted(present, column))
    return Coding(levels, runs.coding.continuous, runs.coding.parents), codes, known


def _lost_to_blocks(coding: Coding, layout: Layout) -> tuple[str, ...]:
    """The factors whose main effects have fewer degrees of freedom within blocks than without them."""
    mains = [(factor,) for factor in coding.factors]
    if layout.components == 1 or not within_limits(coding, layout, mains):
        return ()
    blocked, free = Model(coding, layout, mains), Model(coding, Layout(layout.settings), mains)
    return tuple(term[0] for term in mains if blocked.df(term) < free.df(term))
