"""How far the choices of metrics would hold on other runs. Each choice is made again on every resample."""

from collections.abc import Iterator

import numpy as np

from ...linear.arrays import Bools, Floats, Ints
from .best_subsets import best_subsets
from .choice import choose
from .exchange import SubsetSearch
from .pca import components
from .prepare import standardise

FEWEST_RESAMPLES, MOST_RESAMPLES = 20, 100
OPERATIONS = 5e9
"""Between those bounds, as many are drawn as take about so many multiplications: a few seconds."""
FOLDS = 5
FEWEST_TO_FOLD = 2 * FOLDS


def stability(values: Floats, size: int) -> Floats:
    """The share of bootstrap resamples of the runs in which each metric is chosen (Efron, 1979)."""
    random, (metrics, runs) = np.random.default_rng(0), values.shape
    each = metrics**2 * (runs + 50 * metrics)  # The correlations, then their eigenvectors and the exchanges.
    resamples = int(np.clip(OPERATIONS / each, FEWEST_RESAMPLES, MOST_RESAMPLES))
    times = np.zeros(metrics)
    for _ in range(resamples):
        drawn = standardise(values[:, random.integers(runs, size=runs)])
        times[_choice(drawn, size)] += 1
    return times / resamples


def retained_held_out(values: Floats, size: int, settings: Ints) -> float:
    errors = [_held_out_errors(values, values, _choice(standardise(values[:, t]), size), t) for t in _folds(settings)]
    return float(1 - np.sum(errors) / len(values))


def best_subsets_held_out(values: Floats, response: Floats, largest: int, settings: Ints) -> Floats:
    """The cross-validated R² of each size (Stone, 1974), from standardised rows."""
    errors = np.zeros(largest)
    for training in _folds(settings):
        known, target = standardise(values[:, training]), standardise(response[:, training])
        choices = best_subsets(SubsetSearch(known @ known.T, target @ known.T), largest)
        errors += [_held_out_errors(values, response, chosen, training) for chosen in choices]
    return 1 - errors


def _choice(standardised: Floats, size: int) -> list[int]:
    correlation = standardised @ standardised.T
    return choose(correlation, components(standardised, correlation, size)[1], size)


def _folds(settings: Ints) -> Iterator[Bools]:
    """The training runs. Whole settings are held out, since a run's twin would give its answer away."""
    units = np.unique(settings, return_inverse=True)[1]
    units = units if units.max() + 1 >= FEWEST_TO_FOLD else np.arange(len(settings))
    fold = (np.random.default_rng(0).permutation(units.max() + 1) % FOLDS)[units]
    return (fold != held_out for held_out in range(FOLDS))


def _held_out_errors(values: Floats, targets: Floats, chosen: list[int], training: Bools) -> float:
    design = np.vstack([np.ones(values.shape[1]), values[chosen]]).T
    slopes = np.linalg.lstsq(design[training], targets.T[training])[0]
    return float(((targets.T[~training] - design[~training] @ slopes) ** 2).sum())
