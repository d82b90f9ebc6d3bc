"""A response whose parts are known. Each part has a simpler law than their sum, and a small one may overtake."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from doe.analysis.linear.arrays import Bools, Floats
from doe.analysis.parts import SLACK
from doe.prediction.models.estimate import LogEstimate
from doe.prediction.models.scaling import ScalingCurves
from doe.prediction.settings import MeasuredSettings, combinations, matching_rows, nearest_settings, size_columns

REST = "(the rest)"
MOST_PARTS = 30
LEAST_SHARE = 1e-6
"""Stands for a share of 0, which has no logarithm."""


@dataclass(frozen=True)
class SumOfParts:
    curves: ScalingCurves
    name = "an average of scaling laws for each of its parts"

    def predict(self, known: MeasuredSettings, query: pd.DataFrame) -> LogEstimate:
        """The whole's own curve answers for the rows that are nearest to a setting whose parts are unknown."""
        is_divided = known.part_shares.notna().all(axis=1).to_numpy()
        if is_divided.all():
            return self._from_parts(known, query)
        whole, labels = self.curves.predict(known, query), list(self.curves.labels)
        sizes, by_parts = size_columns(known.inputs.drop(columns=labels)), np.zeros(len(query), bool)
        for rows, wanted in matching_rows(known.inputs[labels], query[labels]):
            if is_divided[rows].sum() < 2:
                return whole
            nearest = nearest_settings(known.inputs.iloc[rows], query.iloc[wanted], sizes)[1]
            by_parts[wanted] = is_divided[rows[nearest]]
        return self._from_parts(known.take(is_divided), query).where(by_parts, whole)

    def _from_parts(self, known: MeasuredSettings, query: pd.DataFrame) -> LogEstimate:
        """The parts' sum. Where they overlap, as nested regions do, the whole's own curve, but no less than a part."""
        shares = known.part_shares
        parts = {str(name): self._part(known, shares[name].to_numpy(), query) for name in shares.columns}
        if not np.allclose(shares.sum(axis=1), 1):
            largest = self.curves.predict(known, query)
            for part in parts.values():
                largest = largest.where(largest.centre >= part.centre, part)
            return replace(largest, parts=parts)
        # What slows one part often slows the others, so their errors are taken to go together.
        ends = [(part.centre - part.below, part.centre, part.centre + part.above) for part in parts.values()]
        low, centre, high = np.logaddexp.reduce(ends)
        summed = LogEstimate(centre, centre - low, high - centre, parts)
        return summed if known.samples is None else _blended(summed, self.curves.predict(known, query))

    def held_out(self, known: pd.DataFrame, query: pd.DataFrame) -> Iterator[Bools]:
        return self.curves.held_out(known, query)

    def _part(self, known: MeasuredSettings, shares: Floats, query: pd.DataFrame) -> LogEstimate:
        """A part that is absent from some settings, as communication is on one process, is fitted to the others."""
        part = replace(known, logs=known.logs + np.log(shares.clip(LEAST_SHARE)))
        if known.samples is not None:  # A share of the samples is binomial.
            sampling = (1 - shares) / np.maximum(shares * known.samples, 1 / known.counts)
            counts = known.counts.clip(2)  # That error is known without repeats, and one run would hide it.
            part = replace(part, variances=(known.variances + sampling) * counts / known.counts, counts=counts)
        present = shares > LEAST_SHARE
        if present.all():
            return self.curves.predict(part, query)
        (curve,) = combinations(known.inputs[list(self.curves.labels)])
        has_no_curve = np.bincount(curve, present)[curve] < 2
        found = self.curves.predict(part.take(present | has_no_curve), query)
        measured, asked = combinations(known.inputs, query)
        absent = pd.Series(part.logs[~present], measured[~present]).reindex(asked).to_numpy()
        return replace(found, centre=np.where(np.isnan(absent), found.centre, absent))


def _blended(summed: LogEstimate, whole: LogEstimate) -> LogEstimate:
    """Sampled parts may be rougher than the clock, so their sum and the whole's own curve count by their precision."""
    of_sum, of_whole = (np.square(found.below + found.above).clip(1e-12) for found in (summed, whole))
    weight = of_sum / (of_sum + of_whole)
    shift = weight * (whole.centre - summed.centre)
    below = np.hypot(summed.below + weight * (whole.below - summed.below), shift.clip(min=0))
    above = np.hypot(summed.above + weight * (whole.above - summed.above), shift.clip(max=0))
    parts = {name: replace(part, centre=part.centre + shift) for name, part in summed.parts.items()}
    return LogEstimate(summed.centre + shift, below, above, parts)


def completed_shares(shares: pd.DataFrame) -> pd.DataFrame:
    """The shares of the parts that are predicted, a row a setting. Unless they overlap, each row adds up to 1."""
    shares = shares.loc[:, (shares < 1 - SLACK).any() & (shares > 0).any()]  # A region around the whole says nothing.
    shares = shares.loc[:, shares.columns.isin(shares.max().nlargest(MOST_PARTS).index)]
    covered = shares.sum(axis=1)
    if shares.columns.empty or (covered > 1 + SLACK).any():
        return shares
    if (covered < 1 - SLACK).any():
        shares = shares.assign(**{REST: (1 - covered).clip(lower=0)})
    return shares.div(shares.sum(axis=1), axis=0)
