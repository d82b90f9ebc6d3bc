"""The settings that a search may try, as points: each factor's level by its position."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from random import Random
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from doe.analysis.structure import INACTIVE
from doe.errors import InputError
from doe.tables.spelling import as_number

if TYPE_CHECKING:
    from doe.plan.space import Space

MOST_LISTED = 20_000
"""The model weighs this many in about 15 ms."""
MOST_REPEATED_DRAWS = 1000
"""After so many draws in a row that were made before, the few settings left are found by walking the space."""

Point = tuple[int, ...]
"""An inactive factor has the position after its last level."""
Points = NDArray[np.int64]


class SearchDomain(ABC):
    build_factors: Sequence[int] = ()
    """The places of the factors that the build depends on."""
    keeps_builds = True
    """Otherwise each build overwrites the last."""

    def __init__(self, levels: Mapping[str, Sequence[str]]) -> None:
        self.levels = levels
        self.sizes = np.array([len(labels) for labels in levels.values()])
        self._labels = {name: (*labels, INACTIVE) for name, labels in levels.items()}
        self._positions = {name: {text: at for at, text in enumerate(each)} for name, each in self._labels.items()}

    def setting(self, point: Point) -> dict[str, str]:
        return {name: labels[at] for (name, labels), at in zip(self._labels.items(), point, strict=True)}

    def point(self, setting: Mapping[str, str]) -> Point:
        return tuple(positions[setting[name]] for name, positions in self._positions.items())

    def numbers(self, factor: str) -> NDArray[np.float64]:
        """The levels as numbers, with NaN for a word."""
        return np.array([as_number(label) for label in self.levels[factor]], dtype=float)

    @cached_property
    def listed(self) -> Points | None:
        """Every point, where there are few enough."""
        with suppress(InputError):  # Constraints may leave gaps too long to walk, in a space that can be sampled.
            if len(points := list(islice(self.points(), MOST_LISTED + 1))) <= MOST_LISTED:
                return np.array(points)
        return None

    @property
    def size(self) -> float:
        """Infinite where there are too many points to count."""
        return math.inf if self.listed is None else len(self.listed)

    @abstractmethod
    def points(self) -> Iterator[Point]:
        """Each point once, in order."""

    @abstractmethod
    def shuffled(self, random: np.random.Generator) -> Iterator[Point]:
        """Each point once, in random order."""

    @abstractmethod
    def settle(self, point: Point) -> Point | None:
        """The point that these levels amount to once inactive factors are marked, or None if it is not allowed."""


class TableDomain(SearchDomain):
    """The given settings, and no others."""

    def __init__(self, levels: Mapping[str, Sequence[str]], columns: Mapping[str, Sequence[str]]) -> None:
        super().__init__(levels)
        coded = ([positions[label] for label in columns[name]] for name, positions in self._positions.items())
        self.rows: list[Point] = list(zip(*coded, strict=True))
        self._allowed = set(self.rows)
        self._points = sorted(self._allowed)
        self._inactive = np.unique(np.array(self._points) == self.sizes, axis=0)

    @property
    def size(self) -> float:
        return len(self._points)

    def points(self) -> Iterator[Point]:
        return iter(self._points)

    def shuffled(self, random: np.random.Generator) -> Iterator[Point]:
        return (self._points[index] for index in random.permutation(len(self._points)))

    def settle(self, point: Point) -> Point | None:
        # A table states no rules, so each pattern of inactive factors that it holds is tried.
        options = np.where(self._inactive, self.sizes, np.where(self.sizes == point, 0, point))
        return next(filter(self._allowed.__contains__, map(tuple, options.tolist())), None)


class PlanDomain(SearchDomain):
    """The settings of a plan, which may be far too many to list."""

    def __init__(self, space: "Space", build_factors: Collection[str] = (), *, keeps_builds: bool = True) -> None:
        super().__init__({name: factor.labels for name, factor in space.factors.items()})
        self._space, self.keeps_builds = space, keeps_builds
        self.build_factors = [place for place, name in enumerate(space.factors) if name in build_factors]

    def numbers(self, factor: str) -> NDArray[np.float64]:
        return np.array([level.number for level in self._space.factors[factor].levels.values()], dtype=float)

    def points(self) -> Iterator[Point]:
        return map(self.point, self._space.settings())

    def shuffled(self, random: np.random.Generator) -> Iterator[Point]:
        if self.listed is not None:
            yield from map(tuple, random.permutation(self.listed).tolist())
            return
        draws, repeats = Random(int(random.integers(2**63))), 0
        drawn: set[Point] = set()
        while repeats < MOST_REPEATED_DRAWS:
            point = self.point(self._space.sample(draws))
            repeats = repeats + 1 if point in drawn else 0
            if not repeats:
                drawn.add(point)
                yield point
        yield from (point for point in self.points() if point not in drawn)

    def settle(self, point: Point) -> Point | None:
        setting = self.setting(point)
        return self.point(self._space.reduce(setting)) if self._space.allows(setting) else None
