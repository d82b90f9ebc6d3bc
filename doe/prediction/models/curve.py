"""One scaling curve: a Bayesian average of laws, each bent to pass near the measurements.

No law is exact, so each one's misfit is a Gaussian process in log size (Kennedy and O'Hagan, 2001). That carries the
latest trend a little way out, and keeps a law from winning on misfit that is shared by neighbours. The size and the
kind of the misfit are averaged over too. In shapes, M is the kinds of misfit, L the laws, N the measured sizes and Q
the wanted ones.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from doe.analysis.linear.arrays import Floats, Ints
from doe.prediction.models.estimate import shares
from doe.prediction.models.laws import GROWTH_CLASSES, crossovers, fitted_sums, power_law
from doe.prediction.models.prior import ScalingPrior
from doe.prediction.models.terms import Domain

MISFIT_SCALES = np.array([0.002, 0.01, 0.03, 0.07, 0.15, 0.35, 0.8, 2.0])
EXACT_SCALE = 0.01
FITTING_SCALE = 0.07
"""The laws that are fitted assume a smooth misfit of this size."""
JUMPING_SCALES = (0.01, 0.07)
JUMP_PLACES = 2
WALK_REACH = 10.0
"""So long that, over any range of sizes, the exponential kernel is a random walk."""
NEGLIGIBLE_SHARE = 5e-5
BISECTIONS = 12
PROBABILITIES = np.array([0.05, 0.5, 0.95])
END_DEVIATIONS = 1.645
"""How many standard deviations the outer two lie from a normal distribution's middle."""
LOGISTIC_SLOPE = 1.79
"""Gives the logistic distribution, which is cheap, the 90% interval of the standard normal one."""


class CurvePoints(NamedTuple):
    sizes: Floats
    """N x factors."""
    logs: Floats
    variances: Floats
    """Of each of `logs`, from the spread of its repeats."""


class Misfits(NamedTuple):
    """The variances (M x 1 x 1) of a Matern 3/2 process, a random walk and independent errors; then M of each."""

    smooth: Floats
    rough: Floats
    scatter: Floats
    jump_place: Ints
    """1 for a jump between the last two sizes, 2 for one just before that, and 0 for none."""
    costs: Floats


class Curve:
    """The posterior of one curve, for questions on one side of its measurements."""

    def __init__(self, points: CurvePoints, side: Floats, prior: ScalingPrior) -> None:
        """For each factor, `side` is -1 below the measured sizes, 1 above them and 0 among them."""
        self.prior, self.misfits, self.domain = prior, _misfits(prior), Domain.of(points.sizes)
        self.positions, self.is_repeated = self.domain.positions(points.sizes), points.variances > 0
        self.side, self.jumps = side, _jump_positions(self.positions @ side)[self.misfits.jump_place, None]  # M x 1
        edge = np.where(side > 0, self.positions.max(axis=0), self.positions.min(axis=0))
        remoteness = np.square(side * (self.positions - edge)).sum(axis=1)
        errors = self.misfits.scatter * np.diag(1 + prior.fading * remoteness) + np.diag(points.variances)
        roots = np.linalg.cholesky(self._covariances(self.positions) + errors)
        self.whiten = np.linalg.inv(roots)  # M x N x N

        fitting = np.flatnonzero(self.misfits.smooth == FITTING_SCALE**2)[0]
        data = self.domain, points.sizes, points.logs, FITTING_SCALE * self.whiten[fitting], prior
        self.laws = [fitted_sums(*data), power_law(*data)]
        if points.sizes.shape[1] == 1:
            self.laws += crossovers(prior)
        self.misses = points.logs - self._law_logs(points.sizes)  # L x N

        # Each law has a free factor. It is integrated out, which projects the whitened constant away.
        self.ones = self.whiten.sum(axis=2, keepdims=True)
        self.information = self.ones.mT @ self.ones
        self.to_level = self.ones.mT @ self.whiten / self.information  # M x 1 x N
        self.to_residuals = self.whiten - self.ones @ self.to_level
        squares = np.square(self.to_residuals @ self.misses.T).sum(axis=1)
        half_log_determinants = np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
        log_likelihoods = -squares / 2 - (half_log_determinants + np.log(self.information.ravel()) / 2)[:, None]
        law_costs = np.concatenate([laws.costs for laws in self.laws])
        self.weights = shares(prior.learning_rate * log_likelihoods - self.misfits.costs[:, None] - law_costs)  # M x L

        self.growth = np.concatenate([laws.growth for laws in self.laws])
        self.growth_prior = np.bincount(self.growth, shares(-law_costs), GROWTH_CLASSES)
        self.growth_posterior = np.bincount(self.growth, self.weights.sum(axis=0), GROWTH_CLASSES)

    def support(self, odds: Floats | float = 1.0) -> Floats:
        """For each class of growth, its posterior probability under these odds, over its prior one."""
        posterior = self.growth_posterior * odds
        return np.asarray(posterior / posterior.sum() / self.growth_prior)

    def at(self, wanted: Floats, odds: Floats | None = None) -> Floats:
        """3 x Q: the median, and the standard deviations below and above it. `odds` favours classes of growth."""
        weights = self.weights if odds is None else self.weights * odds[self.growth]
        kept = weights.sum(axis=0) > NEGLIGIBLE_SHARE * weights.sum()
        weights = weights[:, kept] / weights[:, kept].sum()
        of_law = weights.sum(axis=0)
        given_law = (weights / of_law).T  # L x M

        positions = self.domain.positions(wanted)
        # Where repeats show the noise, the scatter that is left belongs to the size itself, and will be seen again.
        is_repeat = (self.positions[:, None] == positions).all(axis=2) & self.is_repeated[:, None]
        reach = self.whiten @ (self._covariances(positions) + self.misfits.scatter * is_repeat)
        carried = self.to_residuals.mT @ reach + self.to_level.mT  # M x N x Q: from a law's misses to its bend.
        weighted_misses = given_law[:, :, None] * self.misses[kept, None]  # L x M x N
        centres = self._law_logs(wanted)[kept] + np.tensordot(weighted_misses, carried, 2)
        total = self.misfits.smooth + self.misfits.rough + self.misfits.scatter + self._jumped(positions)[:, None] ** 2
        level_doubt = np.square(1 - self.ones.mT @ reach) / self.information
        unexplained = given_law @ (total - np.square(reach).sum(axis=1, keepdims=True) + level_doubt)[:, 0]

        prior, edges = self.prior, (self.positions.min(axis=0), self.positions.max(axis=0))
        beyond = np.linalg.norm(positions - positions.clip(*edges), axis=1)
        variances = (
            prior.misfit_doubt**2 * unexplained.clip(0) + (prior.slope_doubt * beyond) ** 2 + prior.least_doubt**2
        )
        low, centre, high = _quantiles(of_law, centres, variances)
        above = np.sqrt(np.square((high - centre) / END_DEVIATIONS) + prior.step_doubt**2 * beyond)
        return np.array([centre, (centre - low) / END_DEVIATIONS, above])

    def _covariances(self, positions: Floats) -> Floats:
        """M x N x Q, without the independent errors."""
        distance = np.linalg.norm(self.positions[:, None] - positions, axis=2)
        smooth = (1 + distance / self.prior.reach) * np.exp(-distance / self.prior.reach)
        jump = self._jumped(self.positions)[:, :, None] * self._jumped(positions)[:, None]
        return np.asarray(self.misfits.smooth * smooth + self.misfits.rough * np.exp(-distance / WALK_REACH) + jump)

    def _jumped(self, positions: Floats) -> Floats:
        """M x Q: the standard deviation of the jump at the positions that lie past it, and else 0."""
        return np.where(positions @ self.side > self.jumps, self.prior.jump_size, 0.0)

    def _law_logs(self, sizes: Floats) -> Floats:
        return np.vstack([laws.logs(self.domain, sizes) for laws in self.laws])


def _jump_positions(outwards: Floats) -> Floats:
    """Where a jump lies, for each `Misfits.jump_place`: halfway between two of the outermost positions, or nowhere."""
    last = np.flip(np.unique(outwards))[: JUMP_PLACES + 1]
    jumps = np.full(JUMP_PLACES + 1, np.inf)
    jumps[1 : len(last)] = (last[:-1] + last[1:]) / 2
    return jumps


def _quantiles(weights: Floats, centres: Floats, variances: Floats) -> Floats:
    """3 x Q: the `PROBABILITIES` of a mixture of L distributions, by bisection."""
    mean = weights @ centres
    # By Cantelli's inequality, each of them lies within 4.4 standard deviations of the mean.
    step = 2.2 * np.sqrt(weights @ (variances + np.square(centres - mean)))
    found, slopes = np.tile(mean, (len(PROBABILITIES), 1)), LOGISTIC_SLOPE / 2 / np.sqrt(variances)
    for _ in range(BISECTIONS):
        below = (1 + weights @ np.tanh((found[:, None] - centres) * slopes)) / 2
        found += np.where(below < PROBABILITIES[:, None], step, -step)
        step = step / 2
    return found


@cache
def _misfits(prior: ScalingPrior) -> Misfits:
    roughnesses = [(prior.least_roughness, 0.0), (prior.most_roughness, prior.roughness_cost)]
    scatters = [(prior.least_scatter, 0.0), (prior.most_scatter, prior.scatter_cost)]
    rows = []
    for scale, (roughness, roughness_cost), (scatter, scatter_cost) in product(MISFIT_SCALES, roughnesses, scatters):
        cost = (np.log(scale / prior.misfit_scale) / prior.misfit_scale_spread) ** 2 / 2
        if scale <= EXACT_SCALE:
            cost = prior.exact_cost
        walk = (scale * roughness) ** 2 * WALK_REACH / 2
        rows.append((scale**2, walk, (scale * scatter) ** 2, 0, cost + roughness_cost + scatter_cost))
        if scale in JUMPING_SCALES and (roughness, scatter) == (prior.least_roughness, prior.most_scatter):
            rows += [(*rows[-1][:3], place + 1, prior.jump_cost) for place in range(JUMP_PLACES)]
    smooth, rough, scatter, places, costs = np.array(rows).T
    return Misfits(smooth[:, None, None], rough[:, None, None], scatter[:, None, None], places.astype(np.intp), costs)
