"""Candidate scaling laws: sums of up to three terms x^a log(x)^b, and a power law with any exponent.

The sums are the performance model normal form of Calotoiu, Hoefler, Poke and Wolf (SC 2013), with positive
coefficients only, since costs add up.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from doe.analysis.linear.arrays import Floats, Ints
from doe.prediction.models.baseline import LARGEST_LOG
from doe.prediction.models.prior import ScalingPrior
from doe.prediction.models.terms import Domain, LawTerm, factors_text, growth_of, plainest_terms, skips_a_degree

MOST_TERMS = 3
BEAM = 16
STEEPEST = 8
"""The largest exponent of a power law. Over a narrow range, noise alone can ask for any."""
USUAL_EXPONENT = 1.5
"""The standard deviation of a power law's exponent, before anything is measured."""
KNEE = 3.0
"""The sharpness of a law whose terms overlap in time, so that the larger nearly hides the smaller."""
CROSSOVERS = np.arange(-6, 4.1, 0.5)
"""Where one term may overtake another: in natural logarithms of size, from the largest that was measured."""
GROWTH_CLASSES = 5
"""Laws that end up like the exponents -1, 0, 1, 2 and 3."""


@dataclass(frozen=True)
class Laws:
    """Many laws over the same terms. Each is (sum of (coefficient x term)^sharpness)^(1 / sharpness)."""

    terms: Sequence[LawTerm]
    coefficients: Floats
    """A row a law, and a column a term."""
    costs: Floats
    sharpness: float = 1.0

    @cached_property
    def growth(self) -> Ints:
        """The class of each law's fastest term in the first factor, from 0."""
        exponents = np.array([term.shapes[0][0] for term in self.terms]).clip(-1, 3).round()
        return np.asarray(np.where(self.coefficients > 0, exponents + 1, 0).max(axis=1), np.intp)

    @cached_property
    def _powered(self) -> Floats:
        return self.coefficients**self.sharpness

    def logs(self, domain: Domain, sizes: Floats) -> Floats:
        """A row a law, and a column a row of `sizes`."""
        values = np.exp((self.sharpness * domain.term_logs(self.terms, sizes)).clip(-LARGEST_LOG, LARGEST_LOG))
        return np.asarray(np.log(self._powered @ values) / self.sharpness)

    def formula(self, law: int, domain: Domain, names: Sequence[str]) -> str:
        """One plain sum as text, such as `40 + 0.5 * n^2`."""
        coefficients = self.coefficients[law] / np.exp(domain.unscaled_logs(self.terms, domain.largest[None])[:, 0])
        return " + ".join(
            f"{coefficients[at]:.3g}{''.join(factors_text(self.terms[at], names, domain))}"
            for at in np.flatnonzero(coefficients).tolist()
        )


def power_law(domain: Domain, sizes: Floats, logs: Floats, whiten: Floats, prior: ScalingPrior) -> Laws:
    """The power law that fits best. `whiten` makes the errors independent."""
    relative = np.log(domain.positive(sizes) / domain.largest)
    ones = np.ones((len(sizes), 1))
    exponents = np.linalg.lstsq(whiten @ np.hstack([ones, relative]), whiten @ logs)[0][1:].clip(-STEEPEST, STEEPEST)
    term = LawTerm(tuple((float(exponent), False) for exponent in exponents), 0)
    scale = np.linalg.lstsq(whiten @ ones, whiten @ (logs - domain.term_logs([term], sizes)[0]))[0]
    cost = prior.free_exponent_cost + np.square(exponents / USUAL_EXPONENT).sum() / 2
    return Laws([term], np.exp(scale)[None], np.array([cost]))


def fitted_sums(domain: Domain, sizes: Floats, logs: Floats, whiten: Floats, prior: ScalingPrior) -> Laws:
    """The likeliest sums of each length, by a beam search on the relative error."""
    terms = plainest_terms(sizes.shape[1], prior)
    basis = whiten @ np.exp(domain.term_logs(terms, sizes) - logs).T
    lengths = np.linalg.norm(basis, axis=0)
    basis, target = basis / lengths, whiten.sum(axis=1)
    gram, moments = basis.T @ basis, basis.T @ target
    term_costs, growths = np.array([term.cost for term in terms]), np.array([growth_of(term) for term in terms])
    coefficient_cost = prior.fitted_term_cost if sizes.shape[1] == 1 else prior.fitted_product_cost
    chosen = np.empty((1, 0), dtype=np.intp)  # A row a law: the numbers of its terms.
    coefficients, costs = [], []
    for length in range(1, min(MOST_TERMS, max(2, len(logs) - 1)) + 1):
        chosen = _extended(chosen, len(terms))
        systems = gram[chosen[:, :, None], chosen[:, None, :]] + 1e-12 * np.eye(length)
        fits = np.linalg.solve(systems, moments[chosen][..., None])[..., 0]
        squares = np.maximum(target @ target - (fits * moments[chosen]).sum(axis=1), 0)
        cost = term_costs[chosen].sum(axis=1) + (length - 1) * coefficient_cost
        if length > 1 and sizes.shape[1] == 1:
            cost += prior.skipped_degree_cost * skips_a_degree(growths[chosen])
        evidence = -(len(logs) - 1) / 2 * np.log(squares / len(logs) + prior.least_doubt**2) - cost
        ranked = np.argsort(-evidence, kind="stable")
        best = ranked[(fits[ranked] > 1e-9).all(axis=1)][:BEAM]
        chosen = chosen[best]
        rows = np.zeros((len(best), len(terms)))
        np.put_along_axis(rows, chosen, fits[best] / lengths[chosen], axis=1)
        coefficients.append(rows)
        costs.append(cost[best])
    table = np.vstack(coefficients)
    used = np.flatnonzero(table.any(axis=0))
    return Laws([terms[at] for at in used], table[:, used], np.concatenate(costs))


@cache
def crossovers(prior: ScalingPrior) -> tuple[Laws, Laws]:
    """Laws in one factor, in which a term overtakes a slower one at any size: plain sums, and those with a knee.

    They are not fitted, so they include what the measurements cannot show yet, such as the serial part of a program
    that has scaled perfectly so far.
    """
    terms = sorted(plainest_terms(1, prior), key=growth_of)
    whole = [term for term in terms if term.shapes[0][0].is_integer() and not term.shapes[0][1]]
    constant = next(term for term in whole if not growth_of(term))
    whole_pairs = [pair for pair in combinations(whole, 2) if growth_of(pair[0]) >= 0 or growth_of(pair[1]) <= 1]
    other_pairs = [(constant, term) for term in terms if term not in whole and 0 < growth_of(term) < 2]
    triples = [(low, middle, high) for low, middle, high in combinations(whole, 3) if low is constant]
    inverse, _, linear, square, cube = whole
    triples += [(inverse, constant, linear), (linear, square, cube)]
    sums = _on_grid(terms, [*whole_pairs, *other_pairs, *triples], prior)
    knees = _on_grid(terms, whole_pairs, prior)
    return sums, Laws(terms, knees.coefficients, knees.costs + prior.knee_cost, KNEE)


def _on_grid(terms: list[LawTerm], families: Sequence[Sequence[LawTerm]], prior: ScalingPrior) -> Laws:
    """For each family of terms, slowest first, a law for each choice of the sizes at which they cross."""
    coefficients, costs = [], []
    for family in families:
        is_pair = len(family) == 2
        crossings = np.array(list(combinations(CROSSOVERS if is_pair else CROSSOVERS[::2], len(family) - 1)))
        if not is_pair:
            crossings = crossings[crossings[:, 0] <= 1]
        growths = np.array([growth_of(term) for term in family])
        gaps = np.diff(growths)
        rows = np.zeros((len(crossings), len(terms)))
        rows[:, terms.index(family[0])] = 1
        rows[:, [terms.index(term) for term in family[1:]]] = np.exp(np.cumsum(-gaps * crossings, axis=1))
        cost = family[-1].cost + np.log(len(crossings))  # Slower terms come with the fastest, as in any nested loop.
        cost += prior.skipped_degree_cost * skips_a_degree(growths)
        cost += prior.two_terms_cost if is_pair else prior.three_terms_cost
        if growths.all():
            cost += prior.no_constant_cost
        coefficients.append(rows)
        unseen_cost = prior.unseen_steepening_cost if growths[-2] > 0 else prior.unseen_crossover_cost
        costs.append(cost + np.where(crossings[:, -1] > 0, unseen_cost, 0))
    return Laws(terms, np.vstack(coefficients), np.concatenate(costs))


def _extended(chosen: Ints, count: int) -> Ints:
    """Each set of terms with each other term added, once."""
    grown = np.sort(np.column_stack([np.repeat(chosen, count, axis=0), np.tile(np.arange(count), len(chosen))]))
    first = np.unique(grown @ count ** np.arange(grown.shape[1]), return_index=True)[1]
    return grown[first][(np.diff(grown[first]) > 0).all(axis=1)]
