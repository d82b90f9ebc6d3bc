"""A condition that a setting must meet to be advised."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..linear.arrays import Bools, Ints

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Condition:
    text: str
    measured: tuple[str, ...]
    """The measurements that it names."""
    labels: tuple[str, ...]
    """The factors, and other columns of text, that it names."""
    holds: Callable[[Mapping[str, float], Mapping[str, str]], bool]
    """True only if it is known to hold for these values and labels. One that was not measured is NaN."""

    def is_met_by(self, runs: "pd.DataFrame", setting: Ints) -> Bools:
        """For each setting, whether it holds in every run that measured it. Where none did, it must hold without."""
        values = {name: runs[name].to_numpy(float) for name in self.measured}
        labels = {name: runs[name].to_numpy() for name in self.labels}
        is_measured = ~runs[list(self.measured)].isna().any(axis=1).to_numpy()
        judged = is_measured | (np.bincount(setting, is_measured) == 0)[setting]
        met = np.ones(setting.max() + 1, bool)
        for run in np.flatnonzero(judged):
            if met[setting[run]]:
                numbers = {name: column[run] for name, column in values.items()}
                met[setting[run]] = self.holds(numbers, {name: column[run] for name, column in labels.items()})
        return met
