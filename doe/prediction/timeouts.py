"""What runs that timed out say of a prediction: that their setting, and any harder one, takes longer than that."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from doe.analysis.linear.arrays import Bools, Floats, Ints
from doe.measure import Measure
from doe.prediction.forecast import UPPER_END, forecast
from doe.prediction.result import OUTSIDE, QueryRoles
from doe.prediction.settings import MeasuredSettings, combinations, numeric_columns, rows_by_code
from doe.tables.parse.columns import label

HIGH_DEVIATIONS = ndtri(UPPER_END)
LEAST_EFFECT = 0.05
"""A factor that changes the response by less than this share makes a setting no harder."""


@dataclass(frozen=True)
class TimedOutSettings:
    inputs: pd.DataFrame
    """A row for each setting with a run that timed out."""
    bounds: Floats
    """What its median is known to exceed; NaN where most runs finished, or the response is not the elapsed time."""
    counts: Ints
    """How many of its runs timed out."""


def bounded(
    rows: pd.DataFrame,
    query: pd.DataFrame,
    known: MeasuredSettings,
    timed_out: TimedOutSettings,
    roles: QueryRoles,
    measure: Measure,
) -> pd.DataFrame:
    """The forecast's `rows`, with the floors, the wider intervals and the reasons that the timeouts give."""
    if timed_out.inputs.empty:
        return rows
    sizes = numeric_columns(query)
    labels = [name for name in query.columns if name not in sizes]
    frames = timed_out.inputs, known.inputs, query
    stopped, measured, asked = map(rows_by_code, combinations(*(frame[labels] for frame in frames)))
    stopped_sizes, measured_sizes, asked_sizes = (frame[sizes].to_numpy() for frame in frames)
    if not (curves := [code for code in stopped if code in asked]):
        return rows
    relevant = np.concatenate([stopped[code] for code in curves])
    # What the finished runs alone would have let one expect where the others timed out.
    expected = forecast(known, timed_out.inputs.iloc[relevant].set_axis(relevant), roles, measure).rows
    centre, above, floor = (rows[name].to_numpy(copy=True) for name in ("centre", "above", "floor"))
    reasons = np.full(len(rows), "", object)
    for code in curves:
        own, finished = asked[code], measured.get(code, np.empty(0, np.intp))
        hardness = Hardness.of(measured_sizes[finished], known.logs[finished], asked_sizes[own])
        # Of the timeouts that a row lies beyond, the nearest comes last and gives the reason.
        for at in sorted(stopped[code], key=lambda at: expected.centre[at]):
            bound, reason = np.log(timed_out.bounds[at]), _reason(timed_out, at, [*roles.by, *roles.factors])
            before, beyond = (own[side] for side in hardness.around(stopped_sizes[at]))
            excess = bound - expected.centre[at]
            if excess > HIGH_DEVIATIONS * expected.above[at]:
                # The growth changed somewhere past the finished runs, so that may be before these rows too.
                above[before] = np.maximum(above[before], excess / HIGH_DEVIATIONS)
                reasons[before] = np.where(reasons[before] == "", reason, reasons[before])
            floor[beyond] = np.fmax(floor[beyond], bound + np.maximum(centre[beyond] - expected.centre[at], 0))
            reasons[beyond] = reason
    joined = ["; ".join(filter(None, pair)) for pair in zip(reasons, rows[OUTSIDE], strict=True)]
    return rows.assign(above=above, floor=floor, outside=joined)


@dataclass(frozen=True)
class Hardness:
    """Which sizes of one curve take at least as long as which others."""

    signs: Floats
    finished: Floats
    wanted: Floats
    is_new: Bools
    """For each wanted size, whether no run that finished was as hard."""

    @classmethod
    def of(cls, finished: Floats, logs: Floats, wanted: Floats) -> Self:
        signs, is_new = _directions(finished, logs), np.ones(len(wanted), bool)
        for size in finished:
            is_new &= ~_as_hard(size, wanted, signs)
        return cls(signs, finished, wanted, is_new)

    def around(self, stopped: Floats) -> tuple[Bools, Bools]:
        """The wanted sizes between the finished runs and a timeout, and those that the timeout bounds."""
        if _as_hard(self.finished, stopped, self.signs).any():  # Then it was a mishap of that one setting.
            return np.zeros_like(self.is_new), np.asarray((self.wanted == stopped).all(axis=1))
        beyond = _as_hard(self.wanted, stopped, self.signs)
        return self.is_new & ~beyond & _as_hard(stopped, self.wanted, self.signs), beyond


def _directions(sizes: Floats, logs: Floats) -> Floats:
    """For each factor: 1 if more of it takes longer, -1 if less does, and 0 if neither is known."""
    if len(logs) < 2:
        return np.zeros(sizes.shape[1])
    ranks = pd.DataFrame(sizes).rank(method="dense").to_numpy()
    slopes = np.linalg.lstsq(ranks - ranks.mean(axis=0), logs - logs.mean())[0]
    return np.where(np.abs(slopes * np.ptp(ranks, axis=0)) > LEAST_EFFECT, np.sign(slopes), 0)


def _as_hard(sizes: Floats, others: Floats, signs: Floats) -> Bools:
    """Whether `sizes` are at least as hard as `others` in every factor. Either may be many rows."""
    return np.asarray(np.where(signs == 0, sizes == others, signs * (sizes - others) >= 0).all(axis=-1))


def _reason(timed_out: TimedOutSettings, at: int, factors: list[str]) -> str:
    setting = ", ".join(f"{name} = {label(timed_out.inputs[name].iloc[at])}" for name in factors)
    runs = "1 run" if timed_out.counts[at] == 1 else f"{timed_out.counts[at]} runs"
    return f"{runs} timed out at {setting}" if setting else f"{runs} timed out"
