"""What a coarse instrument hides: differences smaller than its step, and values that it reads as 0."""

from dataclasses import dataclass

import numpy as np

from doe.measure import TIMES, Kind, Measure

from ...linear.arrays import Bools, Floats, Ints, mean_by, median_by

MOST_DECIMALS = 9
"""Nanoseconds, written as seconds."""
NEAR_ZERO = 3
"""In steps. A 0 among readings this small is the instrument's rounding; among larger ones it is a stray run."""


@dataclass(frozen=True, eq=False)
class Readings:
    """One column's runs, as far as its instrument tells them."""

    values: Floats
    """For each run. Before logarithms, zeros are replaced."""
    misread: Bools
    """For each run: it read 0 where its setting's other runs are far from that, and was given their median."""
    blur: Floats
    """For each setting: how far rounding may have moved its mean, on the analysed scale."""
    floored: Bools
    """For each setting: most runs read 0, so the truth may be any number of times smaller."""


def step_of(values: Floats, measure: Measure) -> float:
    """The instrument's step: as declared, or else the last decimal place in use. A whole count is not rounded."""
    is_rounded = measure.kind in (*TIMES, Kind.SPEED, Kind.ENERGY)
    if measure.exact or not (is_rounded or (values % 1).any()):
        return 0.0
    if measure.resolution is not None:
        return measure.resolution
    for decimals in range(MOST_DECIMALS + 1):
        steps = values * 10.0**decimals
        if (np.abs(steps - steps.round()) <= np.minimum(1e-9 * np.abs(steps), 1e-4)).all():
            return 10.0**-decimals
    return 0.0


def read(values: Floats, setting: Ints, measure: Measure, *, logged: bool) -> Readings:
    step, zero = step_of(values, measure), values == 0
    means = mean_by(setting, values[:, None])[:, 0]
    spreads = np.sqrt(mean_by(setting, (values - means[setting])[:, None] ** 2)[:, 0])
    # Runs that scatter over the steps average their rounding away. Steady ones all carry the same.
    blur = np.where(spreads < step / 3, step / 2, 0)
    if not logged:
        return Readings(values, np.zeros_like(zero), blur, np.zeros(len(means), bool))

    floored, misread = np.zeros(len(means), bool), np.zeros_like(zero)
    if zero.any():
        least = step or values[~zero].min()
        floored = mean_by(setting, zero[:, None].astype(float))[:, 0] > 0.5
        usual = median_by(setting, np.where(zero, np.nan, values)[:, None])[setting, 0]
        misread = zero & ~floored[setting] & (usual > NEAR_ZERO * least)
        values = np.where(misread, usual, np.where(zero, least / 2, values))
        means = mean_by(setting, values[:, None])[:, 0]
    # A floored setting is open below. For the others the step down is the longer in logarithms.
    in_logs = np.where(floored, np.log1p(blur / means), -np.log1p(-np.minimum(blur / means, 0.5)))
    return Readings(values, misread, in_logs, floored)
