"""The searches of the Periscope Tuning Framework.

A strategy yields points; one that is in the history is not run again. It yields None before it looks at their results.
"""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from doe.tune.domain import Point, SearchDomain
from doe.tune.history import History

KEPT = 2
"""The settings from which `individual` changes the next factor."""
POPULATION = 10
CROSSOVER = 0.5
DIFFERENCE_WEIGHT = 0.5
"""CR and F, in the notation of differential evolution."""


def exhaustive(domain: SearchDomain, history: History, random: np.random.Generator) -> Iterator[Point]:
    """Every setting. In random order where they can be listed, so that a drifting machine favours no level."""
    return domain.points() if domain.listed is None else domain.shuffled(random)


def at_random(domain: SearchDomain, history: History, random: np.random.Generator) -> Iterator[Point]:
    return domain.shuffled(random)


def individual(domain: SearchDomain, history: History, random: np.random.Generator) -> Iterator[Point | None]:
    """One factor at a time, in order, keeping the best few. When a sweep gains nothing, it starts elsewhere."""
    for start in chain([next(chain(history.values, history.pending, domain.points()))], domain.shuffled(random)):
        yield start
        kept: list[Point] = [start]
        before = None
        while kept != before:
            before = kept
            for factor, size in enumerate(domain.sizes):
                tried = dict.fromkeys(kept)
                changes = ((*point[:factor], at, *point[factor + 1 :]) for point in kept for at in range(size))
                for point in filter(None, map(domain.settle, changes)):
                    yield point
                    tried[point] = None
                yield None
                kept = sorted(tried, key=history.standing)[:KEPT]


def gde3(domain: SearchDomain, history: History, random: np.random.Generator) -> Iterator[Point | None]:
    """Differential evolution on the grid (Kukkonen and Lampinen, 2005). A population that stalls is replaced."""
    newcomers = domain.shuffled(random)
    while population := list(islice(newcomers, POPULATION)):
        yield from population
        met = set(population)
        is_moving = len(population) == POPULATION
        while is_moving:
            children = [domain.settle(_child(population, index, domain, random)) for index in range(POPULATION)]
            is_moving = not met.issuperset(filter(None, children))
            yield from filter(None, children)
            yield None
            for index, child in enumerate(children):
                if child:
                    met.add(child)
                    population[index] = min(population[index], child, key=history.standing)


def _child(population: list[Point], parent: int, domain: SearchDomain, random: np.random.Generator) -> Point:
    """The parent, crossed with one member plus the weighted difference of two others: DE/rand/1/bin."""
    base, first, second = random.permutation(np.delete(population, parent, axis=0))[:3]
    # Half a step is rounded either way by chance, so that two-level factors move too.
    mutant = np.floor(base + DIFFERENCE_WEIGHT * (first - second) + random.random(len(base))).astype(int)
    crossed = random.random(len(base)) < CROSSOVER
    crossed[random.integers(len(base))] = True
    return tuple(np.where(crossed, mutant.clip(0, domain.sizes - 1), population[parent]).tolist())
