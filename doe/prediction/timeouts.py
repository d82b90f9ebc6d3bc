"""What runs that timed out say of a prediction: that their setting, and any harder one, takes longer than that."""

from dataclasses import dataclass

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
    shared = [code for code in stopped if code in asked]
    if not shared:
        return rows
    relevant = np.concatenate([stopped[code] for code in shared])
    usual = forecast(known, timed_out.inputs.iloc[relevant].set_axis(relevant), roles, measure).rows
    centre, above, floor = (rows[name].to_numpy(copy=True) for name in ("centre", "above", "floor"))
    reasons = np.full(len(rows), "", object)
    for code in shared:
        own, finished = asked[code], measured.get(code, np.empty(0, np.intp))
        wanted, signs = asked_sizes[own], _directions(measured_sizes[finished], known.logs[finished])
        is_new = np.ones(len(own), bool)
        for size in measured_sizes[finished]:
            is_new &= ~_as_hard(size, wanted, signs)
        # Of the timeouts that a row lies beyond, the nearest comes last and gives the reason.
        for at in sorted(stopped[code], key=lambda at: usual.centre[at]):
            size, bound = stopped_sizes[at], np.log(timed_out.bounds[at])
            reason = _reason(timed_out, at, [*roles.by, *roles.factors])
            no_easier = (wanted == size).all(axis=1)
            if not _as_hard(measured_sizes[finished], size, signs).any():  # Else it was a mishap of that setting.
                no_easier |= _as_hard(wanted, size, signs)
                excess = bound - usual.centre[at]
                if excess > HIGH_DEVIATIONS * usual.above[at]:
                    # The growth changed somewhere past the finished runs, so that may be before these rows too.
                    between = own[is_new & ~no_easier & _as_hard(size, wanted, signs)]
                    above[between] = np.maximum(above[between], excess / HIGH_DEVIATIONS)
                    reasons[between] = np.where(reasons[between] == "", reason, reasons[between])
            hit = own[no_easier]
            floor[hit] = np.fmax(floor[hit], bound + np.maximum(centre[hit] - usual.centre[at], 0))
            reasons[hit] = reason
    joined = ["; ".join(filter(None, pair)) for pair in zip(reasons, rows[OUTSIDE], strict=True)]
    return rows.assign(above=above, floor=floor, outside=joined)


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
