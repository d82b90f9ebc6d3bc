"""The ways in which two settings can be alike, as coordinates whose weights the surrogate learns."""

from collections.abc import Iterator
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from doe.tune.domain import Points, SearchDomain

MOST_AXES = 32
MINOR = 0.5
"""How far a lesser difference sets two levels apart, where the two levels of a switch are 1 apart."""
TREND = 0.85
STAIRS = 0.65
"""The same for the two ends of a range: by a steady trend, and by steps along the way."""

Floats = NDArray[np.float64]
Coordinates = NDArray[np.float32]


class Aspect(Enum):
    """A way in which the levels of a factor differ."""

    CHOICE = auto()
    """Which level it is, for a switch or for words."""
    VALUE = auto()
    """Which level it is, among numbers."""
    TREND = auto()
    STAIRS = auto()
    ALIGNMENT = auto()
    LOGARITHM = auto()
    """From 1 thread to 2 is as far as from 8 to 16."""


class Encoding:
    """Each factor has some aspects, and each aspect some columns of coordinates."""

    def __init__(self, domain: SearchDomain, *, logarithms: bool = False) -> None:
        # Each table has a row a level, and a last row for the inactive factor.
        numbers = [np.append(domain.numbers(name), np.nan) for name in domain.levels]
        aspects = [list(_aspects(each, logarithms)) for each in numbers]
        tables = (np.hstack([columns for _, columns in each]) for each in aspects)
        self._tables = [(table - table[:-1].mean(axis=0)).astype(np.float32) for table in tables]
        self.aspects = [aspect for each in aspects for aspect, _ in each]
        widths = [columns.shape[1] for each in aspects for _, columns in each]
        self.aspect_of_column = np.repeat(np.arange(len(widths)), widths)
        self.factor_of_aspect = np.repeat(np.arange(len(aspects)), [len(each) for each in aspects])
        self.factors = int((domain.sizes > 1).sum())

    def coordinates(self, points: Points) -> Coordinates:
        return np.hstack([table.take(levels, axis=0) for table, levels in zip(self._tables, points.T, strict=True)])


def _aspects(numbers: Floats, logarithms: bool) -> Iterator[tuple[Aspect, Floats]]:
    """Whether levels are the same, where they stand in order, and how round they are in binary."""
    is_number = np.isfinite(numbers)
    if is_number.sum() <= 2:
        yield Aspect.CHOICE, _identity(len(numbers))
        return
    # In a fine range, one level is hardly different from the next.
    apart = np.where(is_number, min(1, MOST_AXES / len(numbers)), 1)
    yield Aspect.VALUE, _identity(len(numbers)) * apart[:, None] * MINOR
    rank = np.where(is_number, np.argsort(np.argsort(numbers)), np.nan)
    yield from ((Aspect.TREND, axis * TREND) for axis in _axis(rank))
    yield Aspect.STAIRS, _stairs(rank) * STAIRS
    # Caches, vectors and warps come in powers of two, so 64 may be more like 128 than like 65.
    aligned = alignment(numbers)
    if (aligned < numbers).any():
        for trait in (np.floor(aligned / numbers), np.log2(aligned)):
            yield from ((Aspect.ALIGNMENT, axis * MINOR) for axis in _axis(trait))
    if logarithms:
        yield from (
            (Aspect.LOGARITHM, axis * TREND) for axis in _axis(_logarithm(np.where(is_number, numbers, np.nan)))
        )


def _logarithm(numbers: Floats) -> Floats:
    """Levels that reach 0 are moved to start at 1."""
    least = np.nanmin(numbers)
    return np.asarray(np.log(numbers) if least > 0 else np.log1p(numbers - least))


def _stairs(rank: Floats) -> Floats:
    """Which side of each of some thresholds a level is on. Time jumps where data outgrow a cache or a buffer."""
    last = int(np.nanmax(rank))
    steps = min(last, MOST_AXES)
    thresholds = (np.arange(steps) + 0.5) * last / steps
    return np.asarray(np.nan_to_num(np.sign(rank[:, None] - thresholds)) / (2 * np.sqrt(steps)))


def alignment(numbers: Floats) -> Floats:
    """The largest power of two that divides each whole number above 0, and NaN for any other."""
    is_count = (numbers >= 1) & (numbers < 2**53) & (numbers == np.floor(numbers))
    counts = np.where(is_count, numbers, 1).astype(np.int64)
    return np.where(is_count, counts & -counts, np.nan)


def _identity(count: int) -> Floats:
    """Points that are all 1 apart: exactly for a few, and nearly, by random signs, for many."""
    axes = np.eye(count) if count <= MOST_AXES else np.random.default_rng(0).choice([-1.0, 1.0], (count, MOST_AXES))
    return np.asarray(axes / np.sqrt(2 * (axes**2).sum(axis=1, keepdims=True)))


def _axis(trait: Floats) -> Iterator[Floats]:
    """From -0.5 to 0.5, with the levels that lack the trait in the middle. Nothing if the trait never varies."""
    low, high = np.nanmin(trait), np.nanmax(trait)
    if low < high:
        yield np.nan_to_num((trait - low) / (high - low) - 0.5)[:, None]
