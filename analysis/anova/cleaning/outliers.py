"""Stray runs: a daemon woke, or a disk stalled. One of them can hide every effect.

Pulling them in is sound only if it treats all settings alike. A setting most of whose runs were slow keeps them, and
would then stand out against the cleaned rest. So where slow runs are common enough for that, all are left as noise.

Arrays have a row a run and a column a response, unless they say otherwise.
"""

import numpy as np
from scipy.special import bdtrc, ndtri

from ...linear.arrays import Bools, Floats, Ints, median_by, renumber, sum_by
from ...linear.layout import Layout
from ..distributions import MEDIAN_DEVIATION, hypergeometric_tail, t_critical
from .sample import Sample

FAR = 8
"""In robust standard deviations. Normal noise never goes this far."""
SUSPECT = 5
"""Enough, in a table that is known to hold stray runs."""
PULLED_TO = 2
"""The edge of ordinary noise, so that a run that was pulled in is still its setting's slowest."""
OWN_SPREAD = 3
"""A level with so many times the usual spread is judged by its own."""
LARGEST_SHARE = 0.2
"""Beyond this, slow runs widen the robust spread that is to find them, and only some are found."""
RUNS_TO_JUDGE_BY = 6
"""With fewer, a setting's own runs cannot clear a suspect in a table that holds several."""
CONVINCING_RUNS = 4
"""So many slow runs pass for an effect. Three give t = 2.4 at most, unless they are all that a setting has."""

# Each of these three chances adds to the false alarms. benchmarks/calibration.py measures their sum.
ALONE = 0.02
"""That a setting that is merely noisy passes for one with a stray run."""
OUTVOTED = 0.04
"""That slow runs are the majority of some setting."""
FOLLOWING = 0.005
"""That stray runs gather at some level."""


def pull_in(sample: Sample, values: Floats) -> tuple[Floats, Bools]:
    """Winsorise gross outliers above their setting's median (Dixon and Tukey 1968): the new values, and which changed.

    A disturbance only slows, so only the high side is touched. Slow runs that follow a level are that level's
    behaviour, and stay as they are. So do timeouts.
    """
    layout = sample.layout
    deviations, is_telling = _polish(sample.within_plots, values)
    sizes = np.where(is_telling, np.abs(deviations), np.nan) / MEDIAN_DEVIATION  # Their median is a standard deviation.
    usual = _medians(sizes, np.zeros_like(layout.setting))
    eligible = ((layout.counts[layout.setting] > 1) & ~sample.runs.timed_out[sample.positions])[:, None]
    if not (eligible & (deviations > FAR * usual)).any():
        return values, np.zeros(values.shape, bool)

    levels = layout.settings[layout.setting].T  # A row a factor.
    spread, proven_spread = _spreads(sizes, usual, levels)
    stray = _stray(layout, deviations, np.where(eligible, deviations / spread, 0))
    stray[:, _slow_runs_are_common(sample, np.where(eligible, deviations / proven_spread, 0))] = False
    for column in np.flatnonzero(stray.any(axis=0)):
        if _follow_a_level(stray[:, column], levels):
            stray[:, column] = False
    return np.where(stray, values - deviations + PULLED_TO * spread, values), stray


def error_inflation(sample: Sample, stray: Bools) -> Floats:
    """For each column, what to multiply the error's variance by.

    A run that was pulled in follows its setting's median, and adds its error unseen (Tukey and McLaughlin 1963).
    """
    df = max(sample.within_plots.pure_df, 1)
    untouched_df = np.maximum(df - stray.sum(axis=0), df / 2)
    return np.asarray((df / untouched_df) ** 2)


def _polish(layout: Layout, values: Floats) -> tuple[Floats, Bools]:
    """Each run less its setting and its block, by a sweep of median polish, and whether that tells of the spread.

    It does not for a run that is itself the median of either, or that a coarse clock made equal to it.
    """
    rounding = 1e-9 * np.ptp(values, axis=0)
    deviations = values - _medians(values, layout.setting)
    if len(layout.block_sizes) == 1:
        return deviations, np.abs(deviations) > rounding
    within_block = deviations - _medians(deviations, layout.block)
    deviations = within_block - _medians(within_block, layout.setting)
    return deviations, (np.abs(within_block) > rounding) & (np.abs(deviations) > rounding)


def _medians(values: Floats, groups: Ints) -> Floats:
    """Each run's group's lower median, which is still a good run when half of them are stray."""
    numbers = renumber(groups)
    return median_by(numbers, values)[numbers]


def _spreads(sizes: Floats, usual: Floats, levels: Ints) -> tuple[Floats, Floats]:
    """Each run's standard deviation: the usual one, or that of its noisiest level. And the same without false leads.

    A level half of whose runs are slow also has a large median deviation. Only a noisy one has a large lower quartile.
    """
    spread, proven = usual, usual
    for codes in levels:
        own = _medians(sizes, codes)
        is_noisier = own > OWN_SPREAD * usual
        if is_noisier.any():
            by_quartile = _medians(np.where(sizes <= own, sizes, np.nan), codes) * MEDIAN_DEVIATION / ndtri(0.625)
            spread = np.where(is_noisier, np.fmax(spread, own), spread)
            proven = np.where(is_noisier & (OWN_SPREAD * by_quartile > own), np.fmax(proven, own), proven)
    return spread, proven


def _stray(layout: Layout, deviations: Floats, scores: Floats) -> Bools:
    """The runs that are too slow to be noise. It takes less to show that once several settings have such a run."""
    far, suspect = scores > FAR, scores > SUSPECT
    unlike = _unlike_their_setting(layout.setting, deviations, suspect)
    settings_with_far = np.count_nonzero(sum_by(layout.setting, far.astype(float)), axis=0)
    suspects_in_setting = sum_by(layout.setting, suspect.astype(float))[layout.setting]
    few_repeats = layout.counts[layout.setting, None] < RUNS_TO_JUDGE_BY
    among_several = suspect & (unlike | few_repeats)
    alone = far & unlike & (suspects_in_setting == 1)
    return np.where(settings_with_far > 1, among_several, alone)


def _unlike_their_setting(settings: Ints, deviations: Floats, suspects: Bools) -> Bools:
    """Grubbs's (1969) test: whether a run is above the prediction limit of its setting's runs that are not suspect."""
    trusted = np.where(suspects, 0, deviations)
    counts = sum_by(settings, (~suspects).astype(float))  # From here on, a row a setting.
    means = sum_by(settings, trusted) / counts
    variances = (sum_by(settings, trusted**2) - counts * means**2) / (counts - 1)
    critical = t_critical(counts - 1, 2 * ALONE / (counts + 1))  # One-sided, and any run may be the slowest.
    limits = means + critical * np.sqrt(variances * (1 + 1 / counts))
    return np.asarray(deviations > limits[settings])


def _slow_runs_are_common(sample: Sample, scores: Floats) -> Bools:
    """For each column, whether some setting may have so many slow runs that they pass for its usual speed."""
    layout = sample.layout
    # A run far below its setting's median shows that the median is slow, and that more runs are slow than fast.
    fast = scores < -SUSPECT
    slow = (scores > FAR).sum(axis=0) + 2 * fast.sum(axis=0)
    repeated = layout.counts[layout.counts > 1]
    share = np.clip((slow - 1) / repeated.sum(), 0, 1)  # One slow run is no sign that more will come.

    repeats, settings = np.unique(repeated, return_counts=True)
    if sample.plots:
        # Here all settings share one error, so a slow majority does not widen its own.
        is_seen = fast.any(axis=0)
        too_many = np.minimum(np.maximum(repeats // 2 + 1, CONVINCING_RUNS), repeats)
    else:
        # One fast run may only have had slow neighbours in its block. Two in a setting show a slow majority.
        is_seen = (sum_by(layout.setting, fast.astype(float)) > 1).any(axis=0)
        too_many = np.where(repeats > CONVINCING_RUNS, repeats - 1, repeats)
    expected_settings = settings @ bdtrc(too_many[:, None] - 1, repeats[:, None], share)
    return np.asarray(is_seen | (expected_settings > OUTVOTED) | (share > LARGEST_SHARE))


def _follow_a_level(stray: Bools, levels: Ints) -> bool:
    """Whether one column's stray runs gather at any level of any factor, by Fisher's exact test."""
    for codes in levels:
        groups = renumber(codes)
        runs, hits = np.bincount(groups), np.bincount(groups, stray).astype(int)
        limit = FOLLOWING / len(levels) / len(runs)
        for level in np.flatnonzero(hits > 2):
            if hypergeometric_tail(hits[level], runs[level], hits.sum(), len(stray)) < limit:
                return True
    return False
