"""The first settings of a Bayesian search, chosen before there is anything to learn from."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from doe.tune.domain import Point, Points, SearchDomain
from doe.tune.model.encoding import Encoding, Floats, alignment

DRAWS = 2000
ROUND_ODDS = 8
"""How much likelier a power of two is drawn than another level. Only the initial design has this bias."""
FEWEST_POWERS = 3
"""Among fewer levels that are powers of two, as in 1, 2, 5, 10, they are so by accident."""


def initial_design(
    domain: SearchDomain, encoding: Encoding, pool: list[Point], random: np.random.Generator
) -> Iterator[Point]:
    """A balanced order of settings that favour powers of two. The pool fills in where constraints forbid most."""
    odds = (_odds(domain.numbers(name)) for name in domain.levels)
    drawn = np.column_stack([random.choice(len(each), DRAWS, p=each / each.sum()) for each in odds])
    allowed = islice(filter(None, map(domain.settle, map(tuple, drawn.tolist()))), len(pool))
    return _balanced(np.array(list(dict.fromkeys(chain(allowed, pool)))[: len(pool)]), encoding)


def _odds(numbers: Floats) -> Floats:
    """A level that is no count, such as 0 or `default`, is as round as any."""
    aligned = alignment(numbers)
    return np.where((aligned < numbers) & ((aligned == numbers).sum() >= FEWEST_POWERS), 1.0, ROUND_ODDS)


def _balanced(points: Points, encoding: Encoding) -> Iterator[Point]:
    """Levels and pairs of levels come as often as among all the points: herding (Chen, Welling and Smola, 2010)."""
    spread, aspect = encoding.coordinates(points).astype(float), encoding.aspect_of_column
    spread = (spread - spread.mean(axis=0)) / (spread.std(axis=0) + 1e-9) / np.sqrt(np.bincount(aspect)[aspect])
    similarity = (1 + spread @ spread.T / (aspect[-1] + 1)) ** 2
    crowding = np.diag(similarity) / 2
    for _ in points:
        crowding -= similarity.mean(axis=0)
        chosen = int(np.argmin(crowding))
        crowding += similarity[chosen]
        crowding[chosen] = np.inf
        yield tuple(points[chosen].tolist())
