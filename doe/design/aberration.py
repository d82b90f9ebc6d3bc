"""The search for two-level fractions of minimum aberration.

A fraction of 2^m runs is a set of columns, each a product of m base columns and so an m-bit number. A word is a subset
of columns whose XOR is 0. Minimum aberration (Fries and Hunter 1980) has the fewest words of length 3, then of 4...
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Columns = tuple[int, ...]

EFFORT = 1_500_000
"""The beam's width times its steps times the runs."""
WIDEST = 200
SWAYS = (4, -4)
"""How many factors the search goes past the wanted number, and then short of it."""
ODD_MULTIPLIER = 0x2545F4914F6CDD1D


@dataclass(frozen=True)
class _Beam:
    """Fractions of one size, best first."""

    subsets: Integers
    """At [fraction, t, x], how many subsets of t columns have the XOR x. So [:, t, 0] counts the words of length t."""

    @classmethod
    def of(cls, columns: Sequence[int], runs: int, longest: int) -> Self:
        subsets = np.zeros((1, longest + 1, runs), np.int64)
        subsets[0, 0, 0] = 1
        for column in columns:
            subsets[0, 1:] += subsets[0, :-1][:, np.arange(runs) ^ column]
        return cls(subsets)

    @property
    def best(self) -> tuple[list[int], Columns]:
        return self.subsets[0, :, 0].tolist(), tuple(np.flatnonzero(self.subsets[0, 1]).tolist())

    def fingerprints(self) -> tuple[Integers, Integers]:
        """Hashes that relabelling leaves alone: of each fraction, and of each column's relation to it."""
        columns = np.zeros_like(self.subsets[:, 0])
        for counts in self.subsets.swapaxes(0, 1):
            columns = (columns + counts) * ODD_MULTIPLIER
        columns ^= columns >> 29
        return (columns * columns).sum(axis=1), columns

    def step(self, width: int, *, grow: bool) -> "_Beam":
        """The best distinct fractions that have one column more, or one fewer."""
        fractions, columns = self.fingerprints()
        parent, column = np.nonzero(self.subsets[:, 1, 1:] != grow)
        column += 1
        distinct = np.unique(fractions[parent] + columns[parent, column], return_index=True)[1]
        parent, column = parent[distinct], column[distinct]
        chosen = np.lexsort(self._words_after(parent, column, grow=grow).T[::-1])[: 3 * width]
        children = self._toggle(parent[chosen], column[chosen], grow=grow)
        distinct = np.unique(children.fingerprints()[0], return_index=True)[1]
        return _Beam(children.subsets[np.sort(distinct)[:width]])

    def _words_after(self, parent: Integers, column: Integers, *, grow: bool) -> Integers:
        words, through = self.subsets[parent, :, 0], self.subsets[parent, :, column]
        if grow:
            return words[:, 3:] + through[:, 2:-1]
        for length in range(1, words.shape[1]):
            words[:, length] -= through[:, length - 1]
            through[:, length] -= words[:, length - 1]
        return words[:, 3:]

    def _toggle(self, parent: Integers, column: Integers, *, grow: bool) -> "_Beam":
        subsets = self.subsets[parent]
        partner = np.arange(subsets.shape[2]) ^ column[:, None]
        lengths = range(1, subsets.shape[1])
        for length in reversed(lengths) if grow else lengths:
            subsets[:, length] += (1 if grow else -1) * np.take_along_axis(subsets[:, length - 1], partner, axis=1)
        return _Beam(subsets)


def _base(bits: int) -> Columns:
    return tuple(1 << bit for bit in range(bits))


def _doubled(columns: Columns, bits: int, to_bits: int) -> Columns:
    return tuple(column | (high << bits) for high in range(2 ** (to_bits - bits)) for column in columns)


def _cyclic(bits: int) -> Columns:
    """Resolution V for about 2^(bits/2) factors: the checks of a double-error-correcting cyclic code."""
    size = 2 ** (bits // 2) + (-1 if bits % 4 else 1)

    def powers_of_x(modulus: int) -> Columns:
        return tuple(accumulate(range(size), lambda power, _: min(2 * power, 2 * power ^ modulus), initial=1))

    cycles = (powers[1:] for powers in map(powers_of_x, range((1 << bits) + 1, 2 << bits, 2)) if powers[-1] == 1)
    return next(cycle for cycle in cycles if len(set(cycle)) == size and shortest_word(cycle, bits) >= 5)


def _starts(factors: int, bits: int) -> Iterator[Columns]:
    """Fractions to search from. Large optimal ones are parts of a few doubled designs (Xu and Cheng 2008)."""
    runs = 1 << bits
    if factors > runs // 2:
        yield tuple(range(1, runs))
    elif factors > 5 * runs // 16:
        yield _doubled((1,), 1, bits)
    else:
        yield _base(bits)
        if bits >= 6 and factors > runs // 7:
            yield _doubled((1, 2, 4, 8, 15), 4, bits)
            yield _doubled((1, 2, 4, 8, 16, 7, 11, 13, 30), 5, bits)
        if bits >= 10 and bits % 2 == 0 and factors > math.isqrt(runs) * 3 // 4:
            yield _cyclic(bits)


def _search(start: Columns, factors: int, bits: int) -> Iterator[tuple[list[int], Columns]]:
    """Walk to the wanted size, then sway about it, since the best fraction need not contain a good smaller one."""
    size, beam = len(start), _Beam.of(start, 1 << bits, longest=min(factors, bits + 1))
    sways = [min(max(factors + sway, bits), (1 << bits) - 1) for sway in SWAYS]
    steps = abs(factors - size) + 2 * sum(map(abs, SWAYS))
    width = min(WIDEST, 1 + (EFFORT >> bits) // steps)
    for goal in (*sways, factors):
        while size != goal:
            if size == factors:
                yield beam.best
            beam = beam.step(width, grow=size < goal)
            size += 1 if size < goal else -1
    yield beam.best


@cache
def least_aberration(factors: int, bits: int) -> Columns:
    """The columns of the best fraction of 2^bits runs, by beam search over fractions that differ in structure."""
    if factors == bits:
        return _base(bits)
    return min(found for start in _starts(factors, bits) for found in _search(start, factors, bits))[1]


def shortest_word(columns: Columns, bits: int) -> float:
    """The resolution. A full factorial has no word, so its resolution is infinite."""
    words = _Beam.of(columns, 1 << bits, longest=bits + 1).best[0]
    return next((length for length, count in enumerate(words) if length and count), math.inf)
