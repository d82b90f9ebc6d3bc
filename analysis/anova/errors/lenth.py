"""An error for designs that leave none: most effects are small, so the typical effect measures the noise."""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtri

from ...linear.arrays import Floats
from ..distributions import each_of, t_critical
from ..results import Lenth

DF_PER_CONTRAST = 1 / 3
"""As Lenth (1989) found by simulation. The 1.5 and 2.5 below are his too."""


def pseudo_variance(terms: Iterable[tuple[int, Floats]]) -> Floats:
    """The square of Lenth's (1989) pseudo standard error, from each term's df and sums of squares."""
    sizes = np.vstack([np.outer(_typical_contrasts(df), np.sqrt(ss)) for df, ss in terms])
    first = 1.5 * np.median(sizes, axis=0)
    small = np.where((sizes < 2.5 * first) | (sizes == 0), sizes, np.nan)
    return np.asarray((1.5 * np.nanmedian(small, axis=0)) ** 2)


def margins(variance: float, contrasts: int, runs: int) -> Lenth:
    pse, df = 2 * float(np.sqrt(variance / runs)), contrasts * DF_PER_CONTRAST
    return Lenth(pse, pse * float(t_critical(df)), pse * float(t_critical(df, each_of(contrasts))))


def _typical_contrasts(df: int) -> Floats:
    """A term of several df has no contrasts of its own that survive renaming its levels, so use half-normal scores."""
    scores = ndtri(0.5 + (np.arange(df) + 0.5) / (2 * df))
    return np.asarray(scores / np.linalg.norm(scores))
