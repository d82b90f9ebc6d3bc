"""The scale on which a column is analysed, and the way back to its own."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from doe.measure import COUNTS, Kind, Measure

from ...errors import AnalysisError
from ...linear.arrays import Floats

MOST_ZEROS = 0.25
"""The share of a time's, a speed's or a size's runs that may read 0. Such a zero is only the instrument's."""
MOST_TRUE_ZEROS = 0.15
"""The same for a count, or a column of unknown kind, where 0 may be an ordinary value."""
WIDE_SPAN = 1000
"""A column of unknown kind whose other values span this ratio is treated as a time is."""


@dataclass(frozen=True)
class Scale:
    logged: bool
    measure: Measure

    @property
    def worse(self) -> int:
        """The sign of a change for the worse."""
        return -1 if self.measure.higher_is_better else 1

    @property
    def floor(self) -> float:
        """The least value that an estimate may be given: no time, size or count is negative."""
        return -np.inf if self.measure.kind in (Kind.UNKNOWN, Kind.RATIO, Kind.ACCURACY) else 0.0

    def forward(self, values: Floats) -> Floats:
        return np.log(values) if self.logged else values

    def back(self, values: ArrayLike) -> Floats:
        return np.exp(values) if self.logged else np.asarray(values)


def choose_scale(name: str, measure: Measure, values: Floats, transform: str, *, response: bool) -> Scale:
    """Times and counts vary by ratios, so they are logged. A response stays so in spite of a few zeros."""
    lowest = values.min()
    if transform == "log" and response and lowest <= 0:
        raise AnalysisError(f"{name!r} has the value {lowest:g}, which has no logarithm. Use --transform auto.")
    is_wide = lowest == 0 and values.max() >= WIDE_SPAN * values[values > 0].min(initial=np.inf)
    may_be_zero = measure.kind in (*COUNTS, Kind.RATIO) or (measure.kind is Kind.UNKNOWN and not is_wide)
    few_zeros = response and lowest == 0 and (values == 0).mean() <= (MOST_TRUE_ZEROS if may_be_zero else MOST_ZEROS)
    return Scale(bool(lowest > 0 or few_zeros) and transform != "none", measure)
