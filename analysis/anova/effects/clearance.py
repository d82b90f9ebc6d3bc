"""Which of many settings are shown to be no worse than a margin.

Three repeats cannot show that of each benchmark in a suite, even on a quiet machine. So a setting is cleared either
alone, by its own interval, or together with those that it cannot be told from.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ...linear.arrays import Bools, Floats
from ..distributions import MEDIAN_DEVIATION, each_of, t_critical, variance_quantile

FEWEST_FOR_SCATTER = 8
"""Without repeats, the scatter of at least so many settings' changes stands for the noise."""
MOST_HIDDEN, FULL_SUITE = 4, 20
"""In margins: the most that one of so many settings, cleared together, may hide. At 1% noise, three repeats need 3."""
FALSELY_NOISIER = 0.005
"""The chance that any of many equally noisy settings passes for noisier than the rest."""


@dataclass(frozen=True, eq=False)
class Changes:
    """A change for the worse at each setting, on the analysed scale."""

    change: Floats
    error: Floats
    df: Floats
    blur: Floats
    """What rounding may hide. Infinite where the change is only a lower bound."""
    margin: Floats
    supported: Bools
    """The average of its experiment is within the margin too. Settings of one plot or host share their luck."""
    has_strays: Bools


def joined(parts: Sequence[Changes]) -> Changes:
    return Changes(*(np.concatenate([getattr(part, one.name) for part in parts]) for one in fields(Changes)))


@dataclass(frozen=True, eq=False)
class Clearance:
    alone: Bools
    together: Bools
    stands_out: Bools
    """Its change is beyond the margin, and beyond what so many settings show by chance."""
    could_miss: float
    """The largest change, in margins, that a setting cleared together may hide."""


def clear(changes: Changes, alpha: float) -> Clearance:
    """Together, settings are cleared where their mean is within the margin, none stands out, and none hides much."""
    reach = t_critical(changes.df, alpha) * changes.error + changes.blur
    alone = changes.change + reach <= changes.margin
    # In margins, settings of any size and unit can be set side by side.
    change, error, blur = (values / changes.margin for values in (changes.change, changes.error, changes.blur))
    sound = np.isfinite(change) & np.isfinite(blur)
    if sound.sum() < 2:
        return Clearance(alone, np.zeros_like(alone), np.zeros_like(alone), np.nan)
    typical, df = _typical_error(change[sound], error[sound], changes.df[sound])
    noisier = error**2 > typical**2 * variance_quantile(changes.df, FALSELY_NOISIER / len(change))
    error = np.where(noisier, error, typical)

    by_chance = t_critical(df, each_of(int(sound.sum()), alpha)) * error + blur
    stands_out = sound & (change > np.maximum(1, by_chance))
    reach = t_critical(np.where(noisier, changes.df, df), alpha) * error + blur
    # The fewer the settings, the less chance excuses.
    most_hidden = np.interp(np.log(len(change)), [0, np.log(FULL_SUITE)], [1, MOST_HIDDEN])
    eligible = sound & ~stands_out & (change + reach <= most_hidden) & (blur < 1)
    # One that is far better must not make up for the others.
    alike = eligible & (np.median(change[eligible] if eligible.any() else 0) - change <= by_chance)
    if alike.sum() < 2:
        return Clearance(alone, np.zeros_like(alone), stands_out, np.nan)
    mean_reach = t_critical(df, alpha) * np.sqrt(np.mean(error[alike] ** 2) / alike.sum()) + blur[alike].mean()
    together = eligible & ~alone & changes.supported & (change[alike].mean() + mean_reach <= 1)
    return Clearance(alone, together, stands_out, float((change + reach)[together].max(initial=-np.inf)))


def _typical_error(change: Floats, error: Floats, df: Floats) -> tuple[float, float]:
    """The pooled standard error of one change, without the noisiest settings, and its degrees of freedom."""
    known = np.isfinite(error) & np.isfinite(df)
    if not known.any():
        if len(change) < FEWEST_FOR_SCATTER:
            return np.nan, np.nan
        scatter = np.median(np.abs(change - np.median(change))) / MEDIAN_DEVIATION
        return float(scatter), len(change) / 3  # A median's efficiency, as Lenth (1989) took it.
    variance, df = error[known] ** 2, df[known]
    middle = np.median(variance / variance_quantile(df, 0.5))
    usual = variance <= middle * variance_quantile(df, FALSELY_NOISIER / len(df))
    return float(np.sqrt(variance[usual].mean())), float(df[usual].sum())
