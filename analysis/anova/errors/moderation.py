"""Many variances from few runs each, which lend each other strength (Smyth 2004)."""

import numpy as np
from scipy.special import digamma, polygamma

from ...linear.arrays import Floats

FEWEST_VARIANCES = 6
"""Fewer say too little of how variances differ from setting to setting."""
MOST_PRIOR_DF = 4
"""However alike the others are, one setting may be far noisier, so its own runs must keep most of their say."""


def moderated(variances: Floats, df: Floats) -> tuple[Floats, Floats]:
    """Each variance, raised towards the typical one and never lowered, and the degrees of freedom that it gains."""
    known = variances > 0
    if known.sum() < max(FEWEST_VARIANCES, len(known) / 2):
        return variances, df
    # The logarithm of a sample variance has a known bias and spread. What spread is left is that of the true variances.
    logs = np.log(variances[known]) - digamma(df[known] / 2) + np.log(df[known] / 2)
    excess = logs.var(ddof=1) - polygamma(1, df[known] / 2).mean()
    tried = np.linspace(MOST_PRIOR_DF, 0.1, 40)
    prior_df = float(np.interp(excess, polygamma(1, tried / 2), tried))
    typical = np.exp(logs.mean())
    # On a machine with two speeds, a setting whose few runs all met the same one looks steady, and is not.
    raised = np.maximum((df * variances + prior_df * typical) / (df + prior_df), np.median(variances[known]))
    return np.maximum(variances, raised), df + prior_df
