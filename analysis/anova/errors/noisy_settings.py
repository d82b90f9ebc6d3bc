"""Two guards against a setting that is far noisier than its two or three runs show.

Such a setting moves every effect, while the steady ones lend the error degrees of freedom that it has not earned.
Where the model leaves a misfit, that shows how far the setting has strayed: `unseen_variances`. Where it does not,
all that can give the setting away is that it scatters more than the others: `wary_variances`.

Variances have a row a setting and a column a column of the batch. The chances were chosen by simulation, as those that
hold false alarms near 5% at the least cost in power: see the noisy settings of benchmarks/calibration.py.
"""

import numpy as np
from scipy.special import fdtri

from ...linear.arrays import Floats
from ..batch import Batch
from ..distributions import t_critical, variance_quantile
from ..fit import Fit

STANDS_OUT = 0.1
"""The chance that any of some equally noisy settings is suspected for its scatter."""
UNDERSTATED = 0.1
"""The chance that a suspect is noisier still than it is taken to be."""
OFF_MODEL = 0.05
"""The chance that any of some equally noisy settings is suspected for its distance from the model."""
AGREE_BY_LUCK = 0.01
"""The chance that a noisy setting's runs agree so well that its distance from the model passes for an effect."""
SURE_DISTANCE = 20
"""In its own standard errors, a setting this far off is an effect. With two runs, the chance above would ask 64."""
ENOUGH_MISFIT_DF = 4
"""With fewer, the misfit cannot show which setting it comes from."""
FEWEST_SETTINGS = 3
"""Of two, neither stands out from the others, and Welch's t-test holds its level."""


def wary_variances(batch: Batch) -> Floats:
    """The variances from which to count degrees of freedom: a suspect's is as large as its runs allow.

    Only the part beyond what chance explains (Cochran 1941) is raised, so that no verdict jumps at a threshold.
    """
    variances, layout = batch.setting_variances, batch.layout
    settings = np.count_nonzero(batch.setting_df)
    if settings < FEWEST_SETTINGS:
        return variances
    pooled = batch.pure_ss / layout.pure_df
    own = variances
    if len(layout.block_sizes) > 1:
        # Block means spread a loud setting's noise over the quiet ones. This takes it back (Grubbs 1948).
        own = np.maximum(variances + (variances - pooled) / (settings - 2), 0)
    return np.asarray(variances + excess_variances(batch, own) * (most_understated(batch) - 1))


def most_understated(batch: Batch) -> Floats:
    """For each setting, how many times larger its variance may be than its runs show."""
    dfs = np.array(batch.setting_df)
    return np.where(dfs > 0, 1 / variance_quantile(dfs, 1 - UNDERSTATED), 1)[:, None]


def excess_variances(batch: Batch, own: Floats) -> Floats:
    """The part of each setting's own variance that is beyond what chance explains, given those of the others."""
    others = (own.sum(axis=0) - own) / (len(own) - 1)
    dfs, which = np.unique(batch.setting_df, return_inverse=True)
    chance = STANDS_OUT / np.count_nonzero(batch.setting_df)
    by_chance = fdtri(dfs, batch.layout.pure_df - dfs, 1 - chance)[which, None]
    return np.asarray(np.fmax(own - by_chance * others, 0))  # One that ran once has no df, so NaN.


def widening(df: Floats, wary_df: Floats) -> Floats:
    """What to multiply variances by, so that 95% intervals on `df` are as wide as on `wary_df`, if that is fewer.

    Taking the wary df itself would do as much at 5%, but on 1 df not even a huge effect survives Holm's adjustment.
    """
    factor, fewer = np.ones(df.shape), wary_df < df
    factor[fewer] = (t_critical(wary_df[fewer]) / t_critical(df[fewer])) ** 2
    return factor


def unseen_variances(fit: Fit, misfit_shares: Floats) -> Floats:
    """What to add to the variances: zero, but for a setting that alone lies off the model, by what may be its noise.

    That one gets its squared distance. If its runs agree too well for noise to have put it there, it is an effect.
    """
    variances, columns = fit.batch.setting_variances, np.arange(len(fit.batch.names))
    shares = np.where(misfit_shares > 1e-6, misfit_shares, np.inf)
    # The part of the misfit that would go if the setting were left out. From here on, arrays hold one value a column.
    deleted_ss = fit.misfit**2 / shares[:, None]
    farthest = deleted_ss.argmax(axis=0)
    ss, variance, df = (
        deleted_ss[farthest, columns],
        variances[farthest, columns],
        np.array(fit.batch.setting_df)[farthest],
    )
    squared_distance = ss / shares[farthest]

    others_df = fit.layout.pure_df - df + fit.misfit_df - 1
    others = (fit.batch.pure_ss - df * variance + fit.misfit_ss - ss) / others_df
    lies_off = ss > others * fdtri(1, others_df, 1 - OFF_MODEL / len(variances))
    may_be_noise = squared_distance < variance * np.minimum(fdtri(1, df, 1 - AGREE_BY_LUCK), SURE_DISTANCE**2)

    unseen = np.zeros_like(variances)
    unseen[farthest, columns] = np.where(lies_off & may_be_noise, np.maximum(squared_distance - variance, 0), 0)
    return unseen
