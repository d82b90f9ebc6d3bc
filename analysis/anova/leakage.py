"""Effects that may be only the leak of an omitted interaction, as in a Plackett-Burman design (Hamada and Wu 1992).

Repeats show such a leak as surely as they show a real effect, so pure error cannot tell the two apart.
"""

from dataclasses import replace
from itertools import combinations, compress
from math import prod

import numpy as np

from ..linear.arrays import Floats, squares
from ..linear.selection import within_limits
from ..linear.terms import Term, term_name
from ..options import ALPHA
from .fit import Fit
from .results import Anova, TermTest

SLIGHT = 0.05
"""A leak of less than this share of an interaction is none."""
LIKE_THE_MISFIT = 4
"""A mean square within this factor of the lack of fit's may come from the same source."""
WHOLLY = 0.99
"""An interaction that lands in an effect by this share is its alias."""
MOST_SOURCES_NAMED = 3
MOST_PARENTS = 10
"""Aliases of three factors are sought around so many of the largest pairs."""


def without_leaks(table: Anova, fit: Fit) -> Anova:
    """The table in which such effects are not significant, and name the interactions that may be behind them."""
    model, misfit = fit.model, table.lack_of_fit
    present = {*model.terms, *(alias for chain in model.aliases.values() for alias in chain)}
    omitted: list[Term] = [pair for pair in combinations(model.coding.factors, 2) if pair not in present]
    fits_well = misfit is not None and not misfit.p < ALPHA
    if not omitted or fits_well or table.method != "welch" or model.coding.parents:
        return table
    if not within_limits(model.coding, fit.layout, omitted):
        return table

    mains = sorted((t for t in table.terms if t.significant and len(t.factors) == 1), key=lambda test: -test.ss)
    shares = _leaked_shares(fit, mains, omitted)
    established: dict[str, float] = {}
    leaked: dict[str, tuple[str, ...]] = {}
    for test, share in zip(mains, shares, strict=True):
        sources = {pair: size for pair, size in zip(omitted, share, strict=True) if size > SLIGHT}
        # An interaction is seldom larger than the larger of its factors' own effects.
        among_real = [pair for pair in sources if set(pair) <= set(established)]
        most = sum(sources[pair] * max(established[name] for name in pair) for pair in among_real)
        is_like_misfit = misfit is not None and test.ss / test.df < LIKE_THE_MISFIT * misfit.ss / misfit.df
        at_least = np.sqrt(test.ss) * (1 - 2 / np.sqrt(test.F))  # The effect less two standard errors.
        if among_real and at_least <= most * (1 + SLIGHT):
            leaked[test.term] = tuple(map(term_name, among_real[:MOST_SOURCES_NAMED]))
        elif is_like_misfit and sources:
            largest = sorted(sources, key=lambda pair: -sources[pair])
            leaked[test.term] = tuple(map(term_name, largest[:MOST_SOURCES_NAMED]))
        else:
            established[test.factors[0]] = float(np.sqrt(test.ss))
    terms = (replace(t, significant=False, leaks_from=leaked[t.term]) if t.term in leaked else t for t in table.terms)
    return replace(table, terms=tuple(terms))


def with_likely_aliases(table: Anova, fit: Fit) -> Anova:
    """A pair's aliases of three factors are taken as nil, unless they hold a larger pair that is real."""
    model, factors = fit.model, fit.model.coding.factors
    pairs = [test for test in table.terms if test.significant and len(set(test.factors)) == len(test.factors) == 2]
    pairs.sort(key=lambda test: -test.ss)
    parents: dict[Term, float] = {}
    for test in pairs[:MOST_PARENTS]:
        for third in (name for name in factors if name not in test.factors):
            parents.setdefault(tuple(name for name in factors if name in (*test.factors, third)), test.ss)
    omitted = [term for term in parents if term not in model.columns]
    is_complete = len(fit.layout.settings) == prod(map(len, model.coding.levels.values()))
    if is_complete or not omitted or model.coding.parents or not within_limits(model.coding, fit.layout, omitted):
        return table
    aliases = {}
    for test, shares in zip(pairs, _leaked_shares(fit, pairs, omitted), strict=True):
        likely = [term_name(term) for term in compress(omitted, shares > WHOLLY) if parents[term] > test.ss]
        aliases[test.term] = tuple(dict.fromkeys([*test.aliases, *likely]))
    return replace(table, terms=tuple(replace(t, aliases=aliases.get(t.term, t.aliases)) for t in table.terms))


def _leaked_shares(fit: Fit, tests: list[TermTest], omitted: list[Term]) -> Floats:
    """A row an effect and a column an interaction: the share of the interaction's size that lands in the effect."""
    coding, layout = fit.model.coding, fit.layout
    columns = layout.whiten(coding.matrix(layout.settings, omitted))
    pair = np.repeat(np.arange(len(omitted)), [coding.width(term) for term in omitted])
    coordinates, whole = fit.model.basis.T @ columns, np.bincount(pair, squares(columns), len(omitted))
    landed = [np.bincount(pair, squares(fit.hypotheses[t.factors][1:].T @ coordinates), len(omitted)) for t in tests]
    return np.sqrt(np.reshape(landed, (len(tests), len(omitted))) / whole)
