"""The runs of a table, prepared once: which count for a column, and where each lies in the design."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from doe.measure import MOST_IPC, Kind

from .linear.arrays import Bools, Floats, Ints, number_rows
from .linear.coding import AVERAGED, Coding
from .structure import INACTIVE, Structure


@dataclass(frozen=True, eq=False)
class Runs:
    """Every row of the table. Each array has an entry a row."""

    frame: pd.DataFrame
    structure: Structure
    coding: Coding
    codes: Ints
    """A column a factor."""
    placed: Bools
    """The row has a level of every factor."""
    failed: Bools
    timed_out: Bools

    @classmethod
    def of(cls, frame: pd.DataFrame, structure: Structure) -> Self:
        codes = np.empty((len(frame), len(structure.factors)), np.intp, order="F")
        placed = np.ones(len(frame), bool)
        for position, (factor, levels) in enumerate(structure.levels.items()):
            cells, labels = pd.factorize(frame[factor], use_na_sentinel=False)
            codes[:, position] = pd.Index(levels, dtype=object).get_indexer(labels.astype(object))[cells]
            placed &= (codes[:, position] != AVERAGED) | (labels == INACTIVE)[cells]
        status = frame[structure.status].to_numpy(object) if structure.status else np.full(len(frame), "ok")
        coding = Coding(structure.levels, structure.continuous, structure.parents)
        return cls(frame, structure, coding, codes, placed, status == "failed", status == "timeout")

    def only(self, rows: Bools) -> "Runs":
        if rows.all():
            return self
        masks = {"placed": self.placed[rows], "failed": self.failed[rows], "timed_out": self.timed_out[rows]}
        return Runs(self.frame[rows], self.structure, self.coding, self.codes[rows], **masks)

    @cached_property
    def completed(self) -> Bools:
        return self.placed & ~self.failed & ~self.timed_out

    @cached_property
    def setting(self) -> Ints:
        """The number of each row's setting."""
        return number_rows(self.codes)[0]

    @cached_property
    def order(self) -> Floats | None:
        """When each run was made, if that is known of all."""
        order = self.frame[self.structure.run_order].to_numpy(float) if self.structure.run_order else None
        return order if order is not None and np.isfinite(order).all() else None

    @cached_property
    def blocks(self) -> Ints:
        """Each run's block. Blocks lie within hosts, so that unlike machines never pass for an effect."""
        if self.structure.is_tuning:  # A search's blocks are bookkeeping, and would absorb what it found.
            return self.numbered()
        return self.numbered(self.structure.block, self.host_column)

    @cached_property
    def plots(self) -> tuple[Ints, ...]:
        """For each stratum of a split plot, outermost first, each run's plot."""
        nesting, plots = [self.structure.block, self.host_column], []
        for columns in () if self.structure.is_tuning else self.structure.plots:
            nesting += columns
            plots.append(self.numbered(*nesting))
        return tuple(plots)

    @cached_property
    def host_column(self) -> str | None:
        """The column of hosts, unless they are what a factor compares, or are plots: blocks would swallow that."""
        host = self.structure.host
        if host is None or any(host in plot for plot in self.structure.plots):
            return None
        last = self.numbered(host).max()
        return None if any(self.numbered(host, name).max() == last for name in self.structure.factors) else host

    @cached_property
    def miscounted(self) -> Bools:
        """The runs whose processor counts cannot be true."""
        instructions, cycles = self.structure.find(Kind.INSTRUCTIONS), self.structure.find(Kind.CYCLES)
        if not (instructions and cycles):
            return np.zeros(len(self.frame), bool)
        impossible = self.completed & (self.values(instructions) > MOST_IPC * self.values(cycles))
        # If most runs are, these cycles are another clock's, such as the bus's.
        return impossible if 2 * impossible.sum() < self.completed.sum() else np.zeros_like(impossible)

    @cached_property
    def is_unshuffled(self) -> bool:
        """Whether the settings ran one after the other, each with all of its repeats."""
        if self.order is None or self.structure.is_tuning:
            return False
        in_order, settings = self.setting[np.argsort(self.order, kind="stable")], self.setting.max() + 1
        return bool(1 < settings <= len(in_order) / 2 and np.count_nonzero(np.diff(in_order)) == settings - 1)

    def numbered(self, *columns: str | None) -> Ints:
        """A number for each combination of these columns' cells."""
        codes = [pd.factorize(self.frame[column])[0] for column in columns if column]
        return number_rows(np.array(codes, np.intp).reshape(len(codes), len(self.frame)).T)[0]

    def values(self, column: str) -> Floats:
        """A column's numbers, as a view which is not to be changed."""
        if column not in self._columns:
            self._columns[column] = self.frame[column].to_numpy(float)
        return self._columns[column]

    def seconds(self, column: str) -> Floats:
        """A column of times in seconds; NaN throughout if its unit is not known."""
        return self.values(column) * (self.structure.measure(column).seconds or np.nan)

    @cached_property
    def _columns(self) -> dict[str, Floats]:
        return {}

    def usable(self, column: str) -> Bools:
        """The rows that count for a column. A timeout bounds the elapsed time; all else is of part of the work."""
        counted = self.completed
        if self.structure.is_elapsed(column):
            counted = counted | (self.placed & self.timed_out)
        if self.miscounted.any() and self._is_from_the_processor(column):
            counted = counted & ~self.miscounted
        return counted & np.isfinite(self.values(column))

    def comparable(self, column: str) -> Bools:
        """The usable rows, less those of a level that never finished: all there is to say of it is that."""
        return self.usable(column) & self._of_finished_levels

    @cached_property
    def _of_finished_levels(self) -> Bools:
        kept = np.ones(len(self.frame), bool)
        for codes in self.codes.T if self.timed_out.any() else ():
            kept &= np.isin(codes, codes[self.completed])
        return kept

    def _is_from_the_processor(self, column: str) -> bool:
        measures = map(self.structure.measure, (column, *self.structure.measure(column).parts))
        return any(measure.kind in (Kind.INSTRUCTIONS, Kind.CYCLES, Kind.HARDWARE) for measure in measures)
