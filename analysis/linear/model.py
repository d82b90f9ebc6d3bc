"""A set of terms on a layout: one factorisation, whatever its rank, that serves every column."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from math import prod

import numpy as np

from .arrays import Bools, Floats, squares
from .coding import Coding
from .layout import Layout
from .terms import Term, contains

NEGLIGIBLE = 1e-6
"""A singular value this far below the largest is rounding."""
NEGLIGIBLE_EIGENVALUE = 100 * NEGLIGIBLE**2
"""The same for a Gram matrix, whose eigenvalues are their squares, with room for the rounding of the product."""


class Model:
    """Least squares in orthonormal coordinates (Scheffé 1959, ch. 1 and 2).

    A column's coordinates are `basis.T @ layout.reduce(column)`, each with the variance of one run.
    An estimate is a direction in those coordinates, and a hypothesis is a set of orthonormal directions.
    """

    def __init__(
        self,
        coding: Coding,
        layout: Layout,
        terms: Sequence[Term],
        aliases: Mapping[Term, Sequence[Term]] | None = None,
    ) -> None:
        self.coding, self.layout, self.terms, self.aliases = coding, layout, tuple(terms), aliases or {}
        edges = accumulate(map(coding.width, terms), initial=0)
        self.columns = {term: range(*span) for term, span in zip(terms, pairwise(edges), strict=True)}

        matrix = coding.matrix(layout.settings, terms)
        self.centre: Floats = layout.average_run @ matrix
        whitened = layout.whiten(matrix)
        gram, runs = whitened.T @ whitened, len(layout.setting)
        # Balance makes every column orthogonal to the rest, and then there is nothing to factorise.
        is_diagonal = np.count_nonzero(np.abs(gram) > 1e-14 * runs) == len(gram)
        self.orthogonal = is_diagonal and bool(gram.diagonal().min(initial=1) > NEGLIGIBLE)
        eigenvalues, axes = (gram.diagonal(), np.eye(len(gram))) if self.orthogonal else np.linalg.eigh(gram)
        kept = eigenvalues > NEGLIGIBLE_EIGENVALUE * eigenvalues.max(initial=runs)
        self.rank = int(kept.sum())
        self.to_coefficients: Floats = axes[:, kept] / np.sqrt(eigenvalues[kept])
        """Coefficients by coordinates. Times a column's coordinates, it gives the shortest least-squares solution."""
        self.basis: Floats = whitened @ self.to_coefficients
        """Settings by coordinates, with orthonormal columns."""
        self._null_space = axes[:, ~kept]
        self._hypotheses: dict[tuple[Term, int], Floats] = {}

    @property
    def order(self) -> int:
        return max(map(len, self.terms), default=0)

    @property
    def residual_df(self) -> int:
        return self.layout.pure_df + self.layout.rank - self.rank

    def estimable(self, rows: Floats) -> Bools:
        """Whether the data determine each of these combinations of the coefficients."""
        return squares((rows @ self._null_space).T) < NEGLIGIBLE**2 * (1 + squares(rows.T))

    def df(self, term: Term) -> int:
        """The degrees of freedom that the term adds to all those that do not contain it."""
        if not self._null_space.size:
            return len(self.columns[term])
        higher = self._higher(term)
        unknown, theirs = (self._null_space[self._positions(terms)] for terms in ([*higher, term], higher))
        return len(self.columns[term]) - (len(_span(unknown).T) - len(_span(theirs).T))

    def hypothesis(self, term: Term, ss_type: int = 2) -> Floats:
        """The orthonormal directions (columns) that test a term. Neither type depends on the order of levels."""
        if (term, ss_type) not in self._hypotheses:
            if self.orthogonal:
                directions = np.eye(self.rank, len(self.columns[term]), -self.columns[term].start)
            else:
                directions = self._type_2(term) if ss_type == 2 else self._type_3(term)
            self._hypotheses[term, ss_type] = directions
        return self._hypotheses[term, ss_type]

    def is_averaged_equally(self, term: Term) -> bool:
        """Whether its type 3 hypothesis weighs all levels of the other factors alike, which an empty cell prevents."""
        own = self.columns[term]
        return not self._null_space.size or len(own) - _span(self._null_space[own]).shape[1] == self.df(term)

    def _type_2(self, term: Term) -> Floats:
        """What the term adds to all the terms that do not contain it."""
        higher = self._higher(term)
        if not higher:
            return self._joint_hypothesis([term])
        own = self.to_coefficients[self.columns[term]].T
        if self._null_space.size:
            # The term's coefficients can be estimated only together with the higher ones that the runs leave open.
            positions = self._positions(higher)
            tied = _span(self._null_space[positions])
            unknown = np.vstack([tied.T @ self._null_space[positions], self._null_space[self.columns[term]]])
            own = np.hstack([self.to_coefficients[positions].T @ tied, own]) @ _complement(unknown)
        theirs = self.hypothesis(higher[0]) if len(higher) == 1 else self._joint_hypothesis(higher)
        return np.linalg.qr(own - theirs @ (theirs.T @ own)).Q

    def _type_3(self, term: Term) -> Floats:
        """That the term's own coefficients are zero.

        An empty cell ties those to the coefficients of higher terms. The hypothesis is then SAS's and lmerTest's: the
        estimable one whose weights on the cells are orthogonal to those of every test of the higher terms.
        """
        if self.is_averaged_equally(term):
            return self._joint_hypothesis([term])
        higher = self._higher(term)
        both, theirs = self._testable([*higher, term]), self._testable(higher)
        weights = np.array([self._cell_weight(other) for other in higher for _ in self.columns[other]])
        overlap = both[: len(weights)].T @ (weights[:, None] * theirs)
        own = both @ np.linalg.qr(overlap, "complete").Q[:, theirs.shape[1] :]
        return np.linalg.qr(self.to_coefficients[self._positions([*higher, term])].T @ own).Q

    def _joint_hypothesis(self, terms: Sequence[Term]) -> Floats:
        """The directions which test that all these terms' coefficients are zero, as far as that can be estimated."""
        directions = self.to_coefficients[self._positions(terms)].T
        return np.linalg.qr(directions @ self._testable(terms) if self._null_space.size else directions).Q

    def _cell_weight(self, term: Term) -> float:
        """The squared length of one of its contrasts, written as weights on its cells and those of higher terms."""
        levels = {
            name: len(labels) for name, labels in self.coding.levels.items() if name not in self.coding.continuous
        }
        return sum(1 / prod(levels.get(name, 1) for name in other) for other in [term, *self._higher(term)])

    def _higher(self, term: Term) -> list[Term]:
        return [other for other in self.terms if contains(other, term, self.coding.parents)]

    def _positions(self, terms: Iterable[Term]) -> list[int]:
        return [position for term in terms for position in self.columns[term]]

    def _testable(self, terms: Iterable[Term]) -> Floats:
        """An orthonormal basis (columns) of the estimable combinations of just these terms' coefficients."""
        return _complement(self._null_space[self._positions(terms)])


def _span(columns: Floats) -> Floats:
    """An orthonormal basis of what these columns span. None is longer than 1."""
    axes, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return axes[:, lengths >= NEGLIGIBLE]


def _complement(columns: Floats) -> Floats:
    """An orthonormal basis of all that is orthogonal to these columns."""
    span = _span(columns)
    return np.linalg.qr(span, "complete").Q[:, span.shape[1] :]
