"""A Gaussian process over settings, cheap enough to fit again after every run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from doe.tune.model.encoding import Coordinates, Encoding, Floats
from doe.tune.model.prior import USUAL_PRIOR, Prior

STEP = 0.15
MEMORY = 0.9
JITTER = 1e-6
ROWS_IN_CACHE = 256

AnyFloats = NDArray[np.floating[Any]]


class Surrogate:
    """Main effects, which hold everywhere, plus a rational quadratic kernel for what holds only nearby.

    Each aspect of each factor has a weight in both (Rasmussen and Williams, 2006, 4.2 and 5.4). The targets are
    standardised, and the mean and the scale are profiled out. Weights and noise climb their posterior by RMSprop, and
    each fit goes on from where the last one stopped.
    """

    def __init__(self, encoding: Encoding, prior: Prior = USUAL_PRIOR) -> None:
        self._least_scale = prior.least_scale
        self._aspect = encoding.aspect_of_column
        self._prior, self._prior_precision = prior.mean(encoding), np.linalg.inv(prior.covariance(encoding))
        self._logs = self._prior.copy()
        self._mean_square = np.zeros_like(self._prior)
        self._steps = 0
        self._scale = 1.0

    def fit(self, coordinates: Coordinates, targets: Floats, steps: int, slack: Floats | float = 0) -> None:
        """`slack` is a share of `scale`, on top of the noise, by which the model may miss each target."""
        self._seen, self._slack = coordinates.astype(float), slack
        for _ in range(steps):
            self._climb(self._gradient(self._condition(targets)))
        self._condition(targets)

    def predict(self, coordinates: Coordinates) -> tuple[Floats, Floats]:
        """Means and standard deviations. Single precision halves the time, and is enough to rank candidates."""
        parts = (self._seen, self._weights, self._whitener, self._coefficients)
        seen, weights, whitener, coefficients = (part.astype(np.float32) for part in parts)
        kernel = _Kernel(seen, weights)
        means, variances = np.empty((2, len(coordinates)))
        for start in range(0, len(coordinates), ROWS_IN_CACHE):
            rows = slice(start, start + ROWS_IN_CACHE)
            covariance, variance, _ = kernel.at(coordinates[rows])
            whitened = covariance @ whitener.T
            means[rows] = covariance @ coefficients
            variances[rows] = variance - np.einsum("ij,ij->i", whitened, whitened)
        return self._mean + means, np.sqrt(self._scale * np.maximum(variances, JITTER))

    def correlations(self, coordinates: Coordinates) -> Floats:
        """Between what runs at these settings would measure, given the runs so far."""
        settings = coordinates.astype(float)
        whitened = _Kernel(self._seen, self._weights).at(settings)[0] @ self._whitener.T
        covariance = _Kernel(settings, self._weights).at(settings)[0] - whitened @ whitened.T
        covariance[np.diag_indices_from(covariance)] += np.exp(self._logs[-1]) + JITTER
        deviations = np.sqrt(np.diag(covariance))
        return np.asarray(covariance / np.outer(deviations, deviations))

    @property
    def log_weights(self) -> Floats:
        """In the order of the prior."""
        return self._logs

    @property
    def scale(self) -> float:
        """The variance that the weights, the noise and the slack are shares of."""
        return self._scale

    @property
    def noise_variance(self) -> float:
        return float(self._scale * np.exp(self._logs[-1]))

    def residual_precision(self) -> Floats:
        """The inverse of the targets' covariance, with their mean profiled out."""
        influence = self._precision.sum(axis=0)
        return np.asarray((self._precision - np.outer(influence, influence) / influence.sum()) / self._scale)

    def held_out_errors(self) -> Floats:
        """Each target minus what the others predict for it."""
        return np.asarray(self._coefficients / np.diag(self._precision))

    def held_out_deviations(self) -> Floats:
        """The standard deviation of each of those errors."""
        return np.asarray(np.sqrt(self._scale / np.diag(self._precision)))

    def _condition(self, targets: Floats) -> AnyFloats:
        self._weights = np.exp(self._logs[:-1]).reshape(2, -1)[:, self._aspect]
        covariance, _, nearness = _Kernel(self._seen, self._weights).at(self._seen)
        covariance[np.diag_indices_from(covariance)] += np.exp(self._logs[-1]) + self._slack + JITTER
        self._whitener = lapack.dtrtri(lapack.dpotrf(covariance, lower=1)[0], lower=1)[0]
        self._precision = self._whitener.T @ self._whitener
        influence = self._precision.sum(axis=0)
        self._mean = influence @ targets / influence.sum()
        self._coefficients = self._precision @ (targets - self._mean)
        self._scale = max((targets - self._mean) @ self._coefficients / len(targets), self._least_scale)
        return nearness

    def _gradient(self, nearness: AnyFloats) -> Floats:
        seen = self._seen
        by_covariance = (np.outer(self._coefficients, self._coefficients) / self._scale - self._precision) / 2
        by_square = -by_covariance * nearness * nearness * nearness
        by_relevance = 2 * (by_square.sum(axis=0) @ seen**2 - (seen * (by_square @ seen)).sum(axis=0))
        by_main_effect = (seen * (by_covariance @ seen)).sum(axis=0)
        by_aspect = [np.bincount(self._aspect, by_column) for by_column in (by_relevance, by_main_effect)]
        by_weight = np.append(by_aspect, np.trace(by_covariance))
        return np.asarray(by_weight * np.exp(self._logs) - self._prior_precision @ (self._logs - self._prior))

    def _climb(self, gradient: Floats) -> None:
        self._steps += 1
        self._mean_square = MEMORY * self._mean_square + (1 - MEMORY) * gradient**2
        self._logs += STEP * gradient / (np.sqrt(self._mean_square / (1 - MEMORY**self._steps)) + 2 * STEP)


class _Kernel:
    """The main effects plus the square of the nearness, which is 1 / (1 + half the weighted squared distance)."""

    def __init__(self, seen: AnyFloats, weights: AnyFloats) -> None:
        self._weights = weights
        self._by_relevance, self._by_main_effect = weights[:, :, None] * np.ascontiguousarray(seen.T)
        self._offsets = 1 + seen**2 @ weights[0] / 2

    def at(self, coordinates: AnyFloats) -> tuple[AnyFloats, AnyFloats, AnyFloats]:
        """Each row's covariance with the settings seen, its own variance, and its nearness to them."""
        length, main_variance = self._weights @ (coordinates**2).T
        nearness = 1 / (self._offsets + length[:, None] / 2 - coordinates @ self._by_relevance)
        return nearness * nearness + coordinates @ self._by_main_effect, 1 + main_variance, nearness
