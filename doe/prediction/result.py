"""What `doe.predict` gives."""

from dataclasses import dataclass, field

import pandas as pd

from doe.measure import UNKNOWN, Measure

FIGURES = ("predicted", "low", "high", "baseline")
OUTSIDE = "outside"
BEST = "best"
TIME_LIMIT = "time_limit"
LARGEST_PART = "largest_part"


@dataclass(frozen=True)
class QueryRoles:
    response: str
    factors: list[str]
    by: list[str]
    features: list[str]

    @property
    def inputs(self) -> list[str]:
        return [*self.by, *self.factors, *self.features]


@dataclass(frozen=True)
class GroupFit:
    """How one group of rows, such as one scaling curve, was predicted."""

    group: dict[str, str]
    method: str
    formula: str | None
    """The single law that comes closest to the predictions. Empty if the sizes are too few, and None for no curve."""
    settings: int
    held_out: int
    error: float | None
    """The mean of |predicted / measured - 1| over the settings held out."""
    baseline_error: float | None

    @property
    def is_curve(self) -> bool:
        return self.formula is not None


@dataclass(frozen=True, eq=False)
class Prediction:
    table: pd.DataFrame
    """The query's rows, with `predicted`, its 90% interval from `low` to `high`, `baseline` and `outside`."""
    roles: QueryRoles
    fits: tuple[GroupFit, ...]
    measured: pd.DataFrame
    """The inputs and the median response of each setting that was learnt from."""
    tested: pd.DataFrame
    """`measured`, `predicted` and `baseline` for each setting that was held out."""
    notes: tuple[str, ...]
    measure: Measure = UNKNOWN
    """What the response is."""
    parts: pd.DataFrame = field(default_factory=pd.DataFrame)
    """For each `row` of the table, counted from 0, each `part`, largest first: `predicted`, `low`, `high`, its `share`
    of the whole, and its `measured_share` at the nearest measured setting. Empty if the response has no parts."""
    timeouts: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The inputs of each setting that mostly timed out, and under the response's name the time that it exceeds."""


def mean_errors(tested: pd.DataFrame) -> tuple[float | None, float | None]:
    """The mean relative error of the model, and of the baseline, on the settings that were held out."""
    if tested.empty:
        return None, None
    measured = tested["measured"].to_numpy()
    error, baseline_error = (abs(tested[name].to_numpy() / measured - 1).mean() for name in ("predicted", "baseline"))
    return float(error), float(baseline_error)
