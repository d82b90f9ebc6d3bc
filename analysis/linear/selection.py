"""Which terms a design can carry, and which are aliases of each other."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from math import prod

import numpy as np

from ..errors import AnalysisError
from .arrays import Floats, mean_by, renumber
from .coding import AVERAGED, Coding
from .layout import MOST_MATRIX_CELLS, Layout
from .model import NEGLIGIBLE, NEGLIGIBLE_EIGENVALUE, Model
from .terms import Term, ancestors

DEFAULT_ORDER = 2
MOST_TERMS = 2100
"""Enough for 64 factors and all their pairs."""
MOST_COLUMNS = 3000
"""The factorisation takes time that grows as the cube of this."""


def build_model(coding: Coding, layout: Layout, order: int | None = None, extra: Sequence[Term] = ()) -> Model:
    """All terms up to `order`, and the extra ones. With no order, such terms up to the second as the design carries."""
    if order is None:
        model = build_model(coding, layout, 1)
        model = extend(model, _squares(coding)) or model
        return raise_order(model, DEFAULT_ORDER) or model
    terms = list(dict.fromkeys([*islice(_terms_up_to(coding, order), MOST_TERMS + 1), *extra]))
    if not within_limits(coding, layout, terms):
        raise AnalysisError(
            f"a model of order {order} on these factors is too large: the limits are {MOST_TERMS:,} terms, "
            f"{MOST_COLUMNS:,} coefficients and {MOST_MATRIX_CELLS:,} settings times coefficients. "
            "Lower --order, name fewer --factors, or split the table with --by."
        )
    return _merge_aliases(coding, layout, terms)


def raise_order(model: Model, order: int, most_columns: int = MOST_COLUMNS) -> Model | None:
    """The model with the interactions of this many factors, or None if the design carries none."""
    added = list(islice(combinations(model.coding.factors, order), MOST_TERMS + 1))
    return extend(model, added) if model.rank + sum(map(model.coding.width, added)) <= most_columns else None


def extend(model: Model, added: Sequence[Term]) -> Model | None:
    """The model with those added terms that can be told from each other and leave its own terms testable."""
    coding, layout = model.coding, model.layout
    present = [*model.terms, *(alias for chain in model.aliases.values() for alias in chain)]
    present.sort(key=len)
    if not added or not within_limits(coding, layout, [*present, *added]):
        return None
    larger = _merge_aliases(coding, layout, [*present, *added])
    hidden = {term for term in larger.terms if term not in model.columns and not larger.df(term)}
    if hidden:
        smaller = Model(coding, layout, [term for term in larger.terms if term not in hidden], larger.aliases)
        # Terms that add nothing stay, to be shown as inestimable. Terms that hide each other go.
        larger = larger if smaller.rank == larger.rank and _keeps(larger, model) else smaller
    return larger if _keeps(larger, model) else None


def within_limits(coding: Coding, layout: Layout, terms: Sequence[Term]) -> bool:
    width = sum(map(coding.width, terms))
    return len(terms) <= MOST_TERMS and width <= MOST_COLUMNS and width * len(layout.settings) <= MOST_MATRIX_CELLS


def _keeps(larger: Model, model: Model) -> bool:
    return all(larger.df(term) == model.df(term) for term in model.terms)


def _squares(coding: Coding) -> list[Term]:
    return [(name, name) for name in coding.factors if name in coding.continuous and len(coding.levels[name]) > 2]


def _terms_up_to(coding: Coding, order: int) -> Iterator[Term]:
    for size in range(1, min(order, max(2, len(coding.factors))) + 1):
        if size == 2:
            yield from _squares(coding)
        yield from combinations(coding.factors, size)


def _merge_aliases(coding: Coding, layout: Layout, terms: Sequence[Term]) -> Model:
    """Terms that span the same space become one, under the first."""
    terms = [term for term in terms if _can_exist(coding, layout, term)]
    is_full_factorial = len(layout.settings) == prod(len(labels) for labels in coding.levels.values())
    if is_full_factorial and not coding.parents:
        return Model(coding, layout, terms)
    # Equal spaces give equal projections of a vector that has no pattern, and unequal ones do not.
    probe = np.random.default_rng(0).normal(size=len(layout.settings))
    chains: dict[object, list[Term]] = {}
    for term in terms:
        image = _projection(coding, layout, term, probe)
        space = (image.round(6) + 0.0).tobytes()  # Adding 0.0 turns -0.0 into 0.0.
        chains.setdefault(space if np.abs(image).max() > NEGLIGIBLE else term, []).append(term)
    aliases = {first: rest for first, *rest in chains.values()}
    return Model(coding, layout, list(aliases), aliases)


def _projection(coding: Coding, layout: Layout, term: Term, values: Floats) -> Floats:
    """The least-squares fit of one term to a value at each setting, less their mean."""
    codes = layout.settings[:, coding.factors.index(term[0])]
    if len(term) == 1 and term[0] not in coding.continuous and (codes != AVERAGED).all():
        levels = renumber(codes)  # Their means are the same fit, and cost nothing however many there are.
        return np.asarray(mean_by(levels, values[:, None])[levels, 0] - values.mean())
    columns = coding.matrix(layout.settings, [term])
    columns -= columns.mean(axis=0)
    if np.abs(columns).max(initial=0) <= NEGLIGIBLE:
        return np.zeros_like(values)
    return np.asarray(columns @ np.linalg.lstsq(columns.T @ columns, columns.T @ values, NEGLIGIBLE_EIGENVALUE)[0])


def _can_exist(coding: Coding, layout: Layout, term: Term) -> bool:
    """A nested factor has no interaction with a factor that never varies while it is active."""
    if len(term) == 1 or not ancestors(term, coding.parents):
        return True
    codes = layout.settings[:, [coding.factors.index(factor) for factor in term]]
    active = codes[(codes >= 0).all(axis=1)]
    return len(active) > 0 and bool(np.ptp(active, axis=0).all())
