"""How other factors change a factor's effect."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from ...linear.arrays import Floats
from ..results import TermTest
from .comparisons import Comparer
from .results import Comparison, Verdict

MOST_SETS_TRIED = 3
"""Of partners. Each further one is another chance of a reversal that is only noise."""
MOST_COMBINATIONS = 256
"""Of several partners' levels. A single partner may have any number."""
WORTH_A_CORNER = 0.25
"""An interaction of more factors is preferred if it has this share of the largest one's sum of squares."""


@dataclass(frozen=True)
class Dependence:
    partners: tuple[str, ...] = ()
    simple: tuple[Comparison, ...] = ()

    @property
    def reverses(self) -> bool:
        return {Verdict.BETTER, Verdict.WORSE} <= {pair.verdict for pair in self.simple}


def partner_sets(comparer: Comparer, terms: Sequence[TermTest]) -> list[tuple[str, ...]]:
    """The other factors of each significant term that holds this one, or is nested in it; the most telling first."""
    factor, margins = comparer.factor, comparer.model.margins
    nested = set(np.compress(margins.descendants(factor), margins.coding.factors))
    sizes: dict[tuple[str, ...], float] = {}
    for test in terms:
        partners = tuple(dict.fromkeys(name for name in test.factors if name != factor))
        concerns = factor in test.factors or (len(test.factors) == 1 and nested >= set(partners))
        is_few = len(partners) == 1 or prod(len(margins.shown_levels(name)) for name in partners) <= MOST_COMBINATIONS
        if test.significant and partners and concerns and is_few:
            sizes[partners] = max(test.ss, sizes.get(partners, 0))
    worthy = WORTH_A_CORNER * max(sizes.values(), default=0)
    return sorted(sizes, key=lambda names: (-len(names) if sizes[names] >= worthy else 0, -sizes[names]))


def find_dependence(comparer: Comparer, terms: Sequence[TermTest]) -> Dependence:
    """The simple effects at the partners that reverse the effect, or else at the most telling ones."""
    most_telling = Dependence()
    for partners in partner_sets(comparer, terms)[:MOST_SETS_TRIED]:
        tried = []
        for level, reference in _telling_pairs(comparer, partners):
            tried.append(Dependence(partners, tuple(comparer.at_each(level, reference, partners))))
            if tried[-1].reverses:
                return tried[-1]
        farthest_apart = tried[-1]
        if not most_telling.simple and len(farthest_apart.simple) > 1:
            most_telling = farthest_apart
    return most_telling


def _telling_pairs(comparer: Comparer, partners: Sequence[str]) -> list[tuple[int, int]]:
    """The pair of levels that changes places most, then the pair that is farthest apart: the worse level first."""
    model, codes = comparer.model, comparer.model.margins.shown_levels(comparer.factor)
    combined = product(*([(name, code) for code in model.margins.shown_levels(name)] for name in partners))
    cells = model.scale.worse * np.array([model.values(model.margins.own(comparer.factor, held)) for held in combined])
    gaps = cells[:, :, None] - cells[:, None, :]
    highest, average = np.nan_to_num(np.fmax.reduce(gaps)), np.nansum(gaps, axis=0)

    def best_by(score: Floats) -> tuple[int, int]:
        np.fill_diagonal(score, -np.inf)
        one, other = divmod(int(score.argmax()), len(score))
        return (codes[one], codes[other]) if average[one, other] >= 0 else (codes[other], codes[one])

    swapping, widest = best_by(np.minimum(highest, highest.T)), best_by(np.abs(average) + 1e-9 * highest)
    # On a curve, two points either side of the lowest always change places, which says nothing new.
    if swapping == widest or comparer.factor in model.coding.continuous:
        return [widest]
    return [swapping, widest]
