"""What every predictor takes and gives."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pandas as pd

from doe.analysis.linear.arrays import Bools, Floats, Ints
from doe.prediction.settings import MeasuredSettings

FOLDS = 5


@dataclass(frozen=True)
class LogEstimate:
    """The logarithm of each setting's true median."""

    centre: Floats
    below: Floats
    above: Floats
    """The standard deviations of the truth on either side of `centre`."""
    parts: Mapping[str, "LogEstimate"] = field(default_factory=dict)

    def where(self, kept: Bools, other: "LogEstimate") -> "LogEstimate":
        """This estimate, with its parts; but the other's figures in the rows that are not kept."""
        return LogEstimate(
            np.where(kept, self.centre, other.centre),
            np.where(kept, self.below, other.below),
            np.where(kept, self.above, other.above),
            self.parts,
        )


class Predictor(Protocol):
    """A query has the columns of the known settings' inputs."""

    @property
    def name(self) -> str: ...

    def predict(self, known: MeasuredSettings, query: pd.DataFrame) -> LogEstimate: ...

    def held_out(self, known: pd.DataFrame, query: pd.DataFrame) -> Iterator[Bools]:
        """Parts of `known` that stand to the rest as the query stands to the whole."""


def folds(groups: Ints) -> Iterator[Bools]:
    """The rows of each fold, which holds whole groups."""
    from sklearn.model_selection import GroupKFold

    count = min(FOLDS, len(np.unique(groups)))
    if count > 1:
        for _, hidden in GroupKFold(count, shuffle=True, random_state=0).split(groups, groups=groups):
            yield np.isin(np.arange(len(groups)), hidden)


def shares(evidence: Floats) -> Floats:
    """Log evidence as weights that sum to 1."""
    weights = np.exp(evidence - evidence.max())
    return np.asarray(weights / weights.sum())
