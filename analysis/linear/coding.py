"""Settings to a model matrix, built directly so that no name can break a formula."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import prod

import numpy as np

from ..structure import INACTIVE
from .arrays import Floats, Ints
from .terms import Parents, Term

AVERAGED = -1
"""The code of a factor that is inactive, or averaged over. Its columns are zero."""


def contrasts(count: int) -> Floats:
    """Helmert's contrasts, orthogonal and with mean square 1. Two levels are -1 and +1."""
    steps = np.arange(1, count)
    helmert = np.eye(count, count - 1, -1) * steps - np.triu(np.ones((count, count - 1)))
    return helmert * np.sqrt(count / (steps * (steps + 1)))


@dataclass(frozen=True)
class Coding:
    """A setting is a row of codes: for each factor, the position of its level."""

    levels: Mapping[str, Sequence[str]]
    continuous: frozenset[str] = frozenset()
    """Factors fitted as numbers, scaled to run from -1 to 1."""
    parents: Parents = field(default_factory=dict)

    @cached_property
    def factors(self) -> tuple[str, ...]:
        return tuple(self.levels)

    def encode(self, settings: Iterable[Mapping[str, str]]) -> Ints:
        """A row of codes for each setting. A label that is no level, such as "(inactive)", becomes `AVERAGED`."""
        codes = {name: {label: code for code, label in enumerate(labels)} for name, labels in self.levels.items()}
        rows = [[codes[name].get(setting[name], AVERAGED) for name in codes] for setting in settings]
        return np.array(rows, np.intp).reshape(len(rows), len(codes))

    def decode(self, codes: Ints) -> dict[str, str]:
        return {
            name: INACTIVE if code == AVERAGED else labels[code]
            for (name, labels), code in zip(self.levels.items(), codes, strict=True)
        }

    def active(self, codes: Ints) -> dict[str, str]:
        """A setting's levels, without the factors that are inactive or averaged over."""
        return {name: level for name, level in self.decode(codes).items() if level != INACTIVE}

    def code(self, factor: str, values: Floats | float) -> Floats:
        """A continuous factor's values on its scale of -1 to 1."""
        axis, logged = self._axis(factor)
        return np.asarray(np.interp(np.log(values) if logged else values, [axis.min(), axis.max()], [-1, 1]))

    def uncode(self, factor: str, coded: Floats | float) -> Floats:
        axis, logged = self._axis(factor)
        values = np.interp(coded, [-1, 1], [axis.min(), axis.max()])
        return np.asarray(np.exp(values) if logged else values)

    def width(self, term: Term) -> int:
        """A term's number of columns."""
        return prod(self._tables[factor].shape[1] for factor in term)

    def matrix(self, codes: Ints, terms: Sequence[Term]) -> Floats:
        """A row a setting, and the terms' columns side by side. There is no intercept."""
        return multiply_out(self.columns(codes, {factor for term in terms for factor in term}), terms, len(codes))

    def columns(self, codes: Ints, factors: Iterable[str]) -> dict[str, Floats]:
        """Each factor's main effect."""
        return {name: self._tables[name][codes[:, self.factors.index(name)]] for name in factors}

    @cached_property
    def _tables(self) -> dict[str, Floats]:
        """For each factor a row a level, and last the row of zeros that `AVERAGED` picks."""
        return {name: np.pad(self._level_rows(name), ((0, 1), (0, 0))) for name in self.levels}

    def _level_rows(self, factor: str) -> Floats:
        if len(self.levels[factor]) < 2:
            return np.zeros((len(self.levels[factor]), 0))
        if factor not in self.continuous:
            return contrasts(len(self.levels[factor]))
        return self.code(factor, np.array(self.levels[factor], float))[:, None]

    def _axis(self, factor: str) -> tuple[Floats, bool]:
        """The levels as numbers, and whether they are logged, as those that grow by doubling are."""
        values = np.array(self.levels[factor], float)
        low, middle, high = values.min(), np.median(values), values.max()
        arithmetic = (low + high) / 2
        # Over two doublings or more, with the middle level nearer the ends' geometric mean than their arithmetic one.
        logged = bool(0 < 4 * low <= high and middle < (arithmetic + np.sqrt(low * high)) / 2)
        return np.log(values) if logged else values, logged


def multiply_out(columns: Mapping[str, Floats], terms: Sequence[Term], rows: int) -> Floats:
    """For each term, every product of one column from each of its factors."""
    blocks = [np.empty((rows, 0))]
    for term in terms:
        block = columns[term[0]]
        for factor in term[1:]:
            other = columns[factor]
            block = (block[:, :, None] * other[:, None, :]).reshape(rows, block.shape[1] * other.shape[1])
        blocks.append(block)
    return np.hstack(blocks)
