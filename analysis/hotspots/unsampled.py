"""The extra time that samples do not see: all of the response's, and that in the kernel or spent waiting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from doe.measure import RANK, TIMES, Kind

from ..anova.cleaning.queueing import without_queueing
from ..anova.cleaning.results import Queueing
from ..anova.distributions import t_critical
from ..anova.response_model import ResponseModel
from ..linear.arrays import Floats
from .repeats import Repeats

MOST_CPU_SHARE = 1.1
"""Of the elapsed time. With more, threads ran at once, and the time in which none ran is unknown."""

OWN_KINDS = (Kind.CLOCK, Kind.CPU_TIME, Kind.SPEED, Kind.UNKNOWN)
"""What a program may measure of any part of itself."""


@dataclass(frozen=True, eq=False)
class UnsampledTime:
    response: str
    model: ResponseModel
    repeats: Repeats
    weights: Floats
    """The reference's and the level's, on the repeats."""
    alpha: float

    def response_seconds(self) -> tuple[float, float]:
        """The response at the reference and at the level. NaN if the response is no time in a known unit.

        A server's samples cover its client's whole run, so they are set against that, and not against one request.
        """
        if self._is_served:
            before, after = self.weights @ self._of_client(Kind.ELAPSED)
            return float(before), float(after)
        if self.model.scale.measure.kind not in TIMES:
            return np.nan, np.nan
        sample = self.model.sample
        values = np.full(len(sample.runs.frame), np.nan)
        values[sample.positions] = self._unqueued[0]
        unit = self.model.scale.measure.seconds or np.nan
        before, after = unit * self.weights @ self.repeats.values(values[:, None])[:, 0]
        return float(before), float(after)

    def outside_seconds(self) -> Floats:
        """What the program's own timer or rate leaves out of the run, at the reference and at the level; else 0."""
        structure, measure = self.model.sample.runs.structure, self.model.scale.measure
        sources = [measure, *map(structure.measure, measure.parts)]
        if self._is_served or any(one.counter or one.kind not in OWN_KINDS for one in sources):
            return np.zeros(2)
        run = self._busy if measure.kind is Kind.CPU_TIME else self._of_kind(Kind.ELAPSED)
        return np.asarray(self.weights @ run - self.response_seconds())

    def kernel_seconds(self) -> float:
        """The extra time in the kernel: 0 unless it clearly rose, and the response covers it."""
        is_cpu_time = self.model.scale.measure.kind in (Kind.CPU_TIME, Kind.SYSTEM_TIME)
        covers = self._is_elapsed or self._is_served or is_cpu_time
        return self._clear_rise(self._of_kind(Kind.SYSTEM_TIME)) if covers else 0.0

    def waiting_seconds(self) -> float:
        """The extra time spent waiting, but not for a CPU that other programs hold: 0 unless it clearly rose."""
        if self._is_served:
            if self._unqueued[1]:
                return 0.0  # The machine was busy, and the server's own wait for a CPU is not measured.
            # While the server is idle, its client may be working.
            used = self._busy + sum(map(self._of_client, (Kind.USER_TIME, Kind.SYSTEM_TIME, Kind.QUEUED)))
            return self._clear_rise(np.maximum(self._of_client(Kind.ELAPSED) - used, 0))
        elapsed, busy = self._seconds(self.response), self._busy
        if not self._is_elapsed or not (self.weights @ busy <= MOST_CPU_SHARE * self.weights @ elapsed).all():
            return 0.0
        structure = self.model.sample.runs.structure
        own = self._of_kind(Kind.QUEUED)
        wider = structure.find(Kind.QUEUED, RANK) or structure.find(Kind.QUEUED)  # Any of it may be in a region.
        queued = np.where(np.isnan(own), self._seconds(wider) if wider else 0, own)
        return self._clear_rise(np.maximum(elapsed - busy - queued, 0))

    def queued_seconds(self) -> float:
        """The extra wait for a CPU that was left in the response: 0 unless it clearly rose."""
        queueing = self._unqueued[1]
        is_left_in = self.model.options.classic or (queueing and queueing.hindrance)
        covers = self._is_elapsed and not self._is_served
        return self._clear_rise(self._of_kind(Kind.QUEUED)) if is_left_in and covers else 0.0

    def is_parallel(self) -> bool:
        """Whether threads ran at once at some setting of the level, as far as its CPU time shows."""
        span = self._of_client(Kind.ELAPSED) if self._is_served else self._seconds(self.response)
        times = np.column_stack([self._busy, span])
        busy, elapsed = self.repeats.setting_means(times)[self.weights[1] > 0].T
        return bool((busy > MOST_CPU_SHARE * elapsed).any())

    @cached_property
    def _unqueued(self) -> tuple[Floats, Queueing | None]:
        return without_queueing(self.model.sample, self.response, self.model.options)

    @property
    def _busy(self) -> Floats:
        return self._of_kind(Kind.USER_TIME) + self._of_kind(Kind.SYSTEM_TIME)

    @property
    def _is_elapsed(self) -> bool:
        return self.model.scale.measure.kind is Kind.ELAPSED

    @property
    def _is_served(self) -> bool:
        return self.model.sample.runs.structure.is_served(self.response)

    def _of_kind(self, kind: Kind) -> Floats:
        """Each repeat's seconds of this kind, over the same span as the response."""
        structure = self.model.sample.runs.structure
        column = structure.find(kind, structure.explaining_region(self.response))
        return self._seconds(column) if column else np.full(self.weights.shape[1], np.nan)

    def _of_client(self, kind: Kind) -> Floats:
        """The client's seconds of this kind, over its whole run. What was not measured counts as none."""
        column = self.model.sample.runs.structure.find(kind)
        return np.nan_to_num(self._seconds(column)) if column else np.zeros(self.weights.shape[1])

    def _seconds(self, column: str) -> Floats:
        return self.repeats.values(self.model.sample.runs.seconds(column)[:, None])[:, 0]

    def _clear_rise(self, seconds: Floats) -> float:
        contrast = self.weights[1] - self.weights[0]
        error = np.sqrt(self.repeats.variance((contrast * seconds)[:, None])[0] / self.repeats.kept_df)
        df = max(self.repeats.df(contrast) * self.repeats.kept_df, 1)
        rise = float(contrast @ seconds)
        return rise if rise > t_critical(df, self.alpha) * error else 0.0
