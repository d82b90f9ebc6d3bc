"""The terms x^a log(x)^b of which scaling laws are made, and the sizes at which they are evaluated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import Self

import numpy as np

from doe.analysis.linear.arrays import Bools, Floats
from doe.prediction.models.prior import ScalingPrior
from doe.prediction.settings import smallest_positive

MOST_CANDIDATE_TERMS = 400
LOGARITHM_EXPONENT = 0.3
"""The power that a logarithm resembles over the usual range of sizes."""
RARE_SHAPE_COST = 2.0
"""Of a logarithm times a power other than 0 or 1."""
PRODUCT_COST = 1.0
ZERO_SIZE = 1e-6
"""A size of 0 is taken as this share of the smallest other one, at which all growing terms have vanished."""


@dataclass(frozen=True)
class LawTerm:
    shapes: tuple[tuple[float, bool], ...]
    """For each factor, its exponent and whether its logarithm multiplies it."""
    cost: float


@dataclass(frozen=True)
class Domain:
    """Where the terms are evaluated. Each is scaled to be 1 at the largest measured sizes."""

    largest: Floats
    smallest: Floats
    """Of the positive sizes."""
    has_zero: Bools

    @classmethod
    def of(cls, sizes: Floats) -> Self:
        return cls(sizes.max(axis=0), smallest_positive(sizes), (sizes == 0).any(axis=0))

    @cached_property
    def origin(self) -> Floats:
        """What each factor is multiplied by inside a logarithm, to keep that positive."""
        return np.asarray(np.maximum(1, 2 / self.smallest))

    def positive(self, sizes: Floats) -> Floats:
        return np.where(sizes > 0, sizes, ZERO_SIZE * self.smallest)

    def positions(self, sizes: Floats) -> Floats:
        """Logarithms of sizes, in which a measured 0 lies a step or two below the next size."""
        return np.asarray(np.log(self.positive(sizes) + np.where(self.has_zero, self.smallest / 4, 0)))

    def term_logs(self, terms: Sequence[LawTerm], sizes: Floats) -> Floats:
        """A row a term, and a column a row of `sizes`."""
        return self.unscaled_logs(terms, sizes) - self.unscaled_logs(terms, self.largest[None])

    def unscaled_logs(self, terms: Sequence[LawTerm], sizes: Floats) -> Floats:
        shapes, sizes = np.array([term.shapes for term in terms]), self.positive(sizes)
        # Below the measured sizes a logarithm would turn negative, so it bends to 0.
        inside = sizes * self.origin
        logarithms = np.where(inside < 2, inside / 2, np.log2(inside))
        # What is shared out stays finite at a measured 0, as when 0 workers means that the program works alone.
        divisors = np.where(self.has_zero, np.maximum(sizes, self.smallest), sizes)
        exponents, is_logged = shapes[..., 0], shapes[..., 1]
        powers = exponents.clip(min=0) @ np.log(sizes).T + exponents.clip(max=0) @ np.log(divisors).T
        return np.asarray(powers + is_logged @ np.log(logarithms).T)


def factors_text(term: LawTerm, names: Sequence[str], domain: Domain) -> Iterator[str]:
    for at, (name, (exponent, logged)) in enumerate(zip(names, term.shapes, strict=True)):
        scale = domain.origin[at]
        power = "" if f"{abs(exponent):.3g}" == "1" else f"^{abs(exponent):.3g}"
        if exponent > 0:
            yield f" * {name}{power}"
        elif exponent < 0:
            divisor = f"max({name}, {domain.smallest[at]:g})" if domain.has_zero[at] else name
            yield f" / {divisor}{power}"
        if logged:
            yield f" * log2({name})" if scale == 1 else f" * log2({scale:.3g} * {name})"


def growth_of(term: LawTerm) -> float:
    """The exponent that a term in one factor resembles."""
    exponent, logged = term.shapes[0]
    return exponent + LOGARITHM_EXPONENT if logged else exponent


def skips_a_degree(growths: Floats) -> Bools:
    """For the terms along the last axis: whether the fastest outgrows one that grows too, by two degrees or so."""
    ordered = np.sort(growths)
    return np.asarray((ordered[..., -2] > 0) & (ordered[..., -1] - ordered[..., -2] > 1.5))


@cache
def plainest_terms(factors: int, prior: ScalingPrior) -> list[LawTerm]:
    """The terms in so many factors that cost least, the constant first."""
    exponents = {0.0: 0.0, 1.0: 0.0, -1.0: 0.0, 2.0: prior.square_cost, 3.0: prior.cube_cost}
    exponents |= dict.fromkeys([0.5, -0.5, 1.5], prior.root_cost)
    shapes = {(exponent, False): cost for exponent, cost in exponents.items()}
    for exponent, cost in exponents.items():
        shapes[exponent, True] = cost + prior.logarithm_cost + (0 if exponent in (0, 1) else RARE_SHAPE_COST)
    terms = [LawTerm((), 0)]
    for _ in range(factors):
        grown = []
        for term, (shape, cost) in product(terms, shapes.items()):
            # Most terms of a law in several factors hold few of them.
            is_product = shape != (0, False) and any(other != (0, False) for other in term.shapes)
            grown.append(LawTerm((*term.shapes, shape), term.cost + cost + (PRODUCT_COST if is_product else 0)))
        terms = sorted(grown, key=lambda term: term.cost)[:MOST_CANDIDATE_TERMS]
    return terms
