"""The measurements that a prediction learns from: a row for each distinct setting."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from doe.analysis.linear.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class MeasuredSettings:
    inputs: pd.DataFrame
    """Numbers as floats, and levels as text."""
    logs: Floats
    """The logarithm of the median run."""
    variances: Floats
    """Between the logarithms of a setting's runs; 0 where it has one."""
    load_variances: Floats
    """What a busy machine adds to those, where its load was evened out of `logs` and `variances`."""
    counts: Ints
    part_shares: pd.DataFrame
    """Each part's share of the response, a column a part. NaN at a setting where they are unknown."""
    samples: Floats | None = None
    """Where the shares are from a profile: how many samples the whole of one run is worth."""

    def __len__(self) -> int:
        return len(self.logs)

    def take(self, rows: Bools | Ints) -> Self:
        return type(self)(
            self.inputs.iloc[rows],
            self.logs[rows],
            self.variances[rows],
            self.load_variances[rows],
            self.counts[rows],
            self.part_shares.iloc[rows],
            None if self.samples is None else self.samples[rows],
        )


def numeric_columns(frame: pd.DataFrame) -> list[str]:
    return [str(name) for name, dtype in frame.dtypes.items() if dtype.kind == "f"]


def size_columns(frame: pd.DataFrame) -> list[str]:
    """The columns of numbers that are never negative."""
    return [name for name in numeric_columns(frame) if frame[name].min() >= 0]


def smallest_positive(sizes: Floats) -> Floats:
    """For each column, its smallest value above 0; 1 if it has none."""
    smallest = sizes.astype(float).min(axis=0, where=sizes > 0, initial=np.inf)
    return np.where(np.isfinite(smallest), smallest, 1.0)


def nearest_settings(known: pd.DataFrame, query: pd.DataFrame, sizes: list[str]) -> tuple[Floats, Ints]:
    """For each row of the query: how far the nearest known one is, in the logarithms of the sizes, and its position."""
    from scipy.spatial import KDTree

    zero = smallest_positive(known[sizes].to_numpy()) / 2  # A size of 0 lies a step below the next.
    measured, wanted = (np.log(np.where(frame[sizes] > 0, frame[sizes], zero)) for frame in (known, query))
    distances, positions = KDTree(measured).query(wanted)
    return np.asarray(distances), np.asarray(positions)


def combinations(*frames: pd.DataFrame) -> list[Ints]:
    """For each frame, a number a row: equal rows, in whichever frame, get the same number whatever their order."""
    joined = pd.concat(frames, ignore_index=True)
    codes = joined.groupby(list(joined.columns)).ngroup().to_numpy() if joined.shape[1] else np.zeros(len(joined))
    return np.split(codes.astype(np.intp), np.cumsum([len(frame) for frame in frames[:-1]], dtype=np.intp))


def matching_rows(known: pd.DataFrame, query: pd.DataFrame) -> Iterator[tuple[Ints, Ints]]:
    """For each distinct row of the query: the positions of the equal rows among the known ones, and in the query."""
    measured, asked = map(rows_by_code, combinations(known, query))
    for code, rows in asked.items():
        yield measured.get(code, np.empty(0, np.intp)), rows


def rows_by_code(codes: Ints) -> dict[int, Ints]:
    """The positions of each code, in the order in which the codes first occur."""
    order = np.argsort(codes, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(codes) else []
    return {int(codes[rows[0]]): rows for rows in sorted(groups, key=lambda rows: int(rows[0]))}
