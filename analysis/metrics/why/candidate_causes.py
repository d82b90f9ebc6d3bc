"""Which counts may lie behind one effect, best first. No reason is better than a false one."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from doe.measure import BYTES, COSTS, COUNTS, SERVICE, TIMES, WALL_TIMES, Kind

from ...linear.arrays import Bools, Floats
from ...structure import Structure
from ..results import Change, Suspect
from ..subset.prepare import standardise
from .costs import CostFit, fit_cost, tie_limit
from .settings import SettingMetrics, Shift
from .time_breakdown import CPU, OVER_USER, cpu_is_in_seconds, link_of

MOST_TRIED, MOST_SUSPECTS = 16, 8
"""The counts that are fitted, which are those that follow the time most closely, and those that are listed."""
LEAST_SHARE_CARRIED = 0.25
"""Of the effect: what a count's fitted cost must account for, for it to be named."""
LEAST_SHARE_AFFORDED = 0.5
"""Of the extra time: what a count's extra events must be able to cost."""
MOST_MISFIT = 0.5
"""The typical relative error beyond which one cost does not fit the settings."""
MOST_LEVELS_AS_COMPANIONS = 40
"""Each level is a column of every fit, so factors with more are left out."""
UNMOVED = 0.5
"""In standard deviations over the settings: a count that a factor moves less belongs to other factors."""
LEAST_RATIO_MOVE = 1.1
"""A ratio, such as a clock rate, that moves by less is not worth a word."""
MOST_SECONDS_PER_EVENT = {
    Kind.INSTRUCTIONS: 2e-8,  # One miss to memory in every ten.
    Kind.HARDWARE: 3e-7,  # A miss to another socket's memory.
    Kind.FAULT: 2e-5,  # A fault in a virtual machine, with its page cleared.
    Kind.WAIT: 5e-5,  # Going to sleep and waking, or one read from a solid-state disk. Why it slept is not known.
}
"""Being preempted is missing, for it follows from the time and costs next to none."""
MOST_SECONDS_PER_BYTE = 2e-8
"""A disk of 50 MB/s."""
OF_THE_SYSTEM = frozenset({Kind.FAULT, Kind.WAIT, Kind.PREEMPTION, Kind.MEMORY})
COSTLY = COSTS | {Kind.UNKNOWN}
"""The responses that events can cause. An accuracy, a size or another count is none."""


@dataclass(frozen=True)
class CauseSearch:
    structure: Structure
    response: str
    factor: str
    shifted: Shift
    metrics: list[str]
    """Those that do not restate the response, each event under one name."""

    def suspects(self) -> tuple[Suspect, ...]:
        """The counts for which one believable cost an event accounts for the time in every setting."""
        if self.response not in self.shifted.logs:
            return ()
        if not (fits := self._fits()):
            return ()
        settings = int(self._complete.sum())
        noise = self._settings.variance({self._target: 1}) * (1 / self._settings.batch.layout.counts).mean()
        limit = tie_limit(min(fits.values(), key=lambda fit: fit.squares), settings, noise)
        in_own_unit = 1.0
        if self._target == CPU:
            in_own_unit = (self._cpu_unit or math.nan) / (self.structure.measure(self.response).seconds or math.nan)
        return tuple(
            Suspect(
                **vars(self.shifted.changes[name]),
                cost=fits[name].cost * in_own_unit,
                misfit=math.sqrt(fits[name].squares / settings),
                tied=fits[name].squares <= limit,
            )
            for name in sorted(fits, key=lambda name: fits[name].squares)[:MOST_SUSPECTS]
        )

    def others_moved(self, suspects: tuple[Suspect, ...]) -> tuple[Change, ...]:
        """The processor's counts that could cost the time and do not fit it, and the ratios that move much."""
        if self.response not in self.shifted.logs:
            return ()
        named = {suspect.metric for suspect in suspects}
        counts = [name for name in self._candidates if self._kind(name) is Kind.HARDWARE and name not in named]
        moved = [*counts, *filter(self._is_telling_ratio, self.metrics), *self._busier_service()]
        return tuple(self.shifted.changes[name] for name in sorted(moved, key=lambda name: -self.shifted.size(name)))

    def _busier_service(self) -> list[str]:
        """The server's CPU times that rose by a fair part of the time that its client lost."""
        if not self.structure.is_served(self.response) or self._extra_seconds is None:
            return []
        times = (self.structure.find(kind, SERVICE) for kind in (Kind.USER_TIME, Kind.SYSTEM_TIME))
        moved = [name for name in times if name and name in self.shifted.changes and self.shifted.has_moved(name)]
        return [name for name in moved if self.shifted.rise(name) >= LEAST_SHARE_CARRIED * self._extra_seconds]

    def _kind(self, name: str) -> Kind:
        return self.structure.measure(name).kind

    @property
    def _settings(self) -> SettingMetrics:
        return self.shifted.settings

    @cached_property
    def _complete(self) -> Bools:
        """The settings at which some run finished and was counted."""
        return np.asarray(self._settings.measured[:, self._settings.position[self._target]])

    def _typical(self, names: list[str]) -> Floats:
        return self._settings.typical(names)[:, self._complete]

    @cached_property
    def _counts(self) -> list[str]:
        """A column of unknown kind may be one, unless it looks like a share."""
        is_measured = np.asarray(self._settings.measured[self._complete].all(axis=0))
        names = [name for name in self.metrics if is_measured[self._settings.position[name]]]
        rows = self._typical(names)
        return [
            name
            for name, low, high in zip(names, rows.min(axis=1), rows.max(axis=1), strict=True)
            if low >= 0
            and (self._kind(name) in COUNTS - {Kind.CYCLES} or (self._kind(name) is Kind.UNKNOWN and high > 1))
        ]

    @cached_property
    def _instructions(self) -> str | None:
        regions = (self.structure.explaining_region(self.response), "")
        found = (self.structure.find(Kind.INSTRUCTIONS, region) for region in regions)
        return next((name for name in found if name in self._counts), None)

    @cached_property
    def _target(self) -> str:
        """Events cost CPU time, whatever the number of threads. An effect that is mostly waiting lies outside it."""
        total, in_cpu = (self.shifted.logs.get(name, 0) for name in (self.response, CPU))
        return CPU if self._has_cpu_time and total and in_cpu / total >= 0.5 else self.response

    @property
    def _cpu_unit(self) -> float | None:
        """In seconds, if that is known."""
        return 1.0 if cpu_is_in_seconds(self.structure, self.structure.explaining_region(self.response)) else None

    @property
    def _has_cpu_time(self) -> bool:
        return CPU in self.shifted.logs and link_of(self.structure, self.response) is not None

    @cached_property
    def _extra_seconds(self) -> float | None:
        """The extra time of the whole span that the counts cover. None where that is unknown, or did not rise."""
        measure = self.structure.measure(self.response)
        span = CPU if self._target == CPU else self.response
        if link_of(self.structure, self.response) is None:
            span = self.structure.find(Kind.ELAPSED, measure.region) or span
        unit = self._cpu_unit if span == CPU else self.structure.measure(span).seconds
        has_risen = span == self.response or self.shifted.has_moved(span)
        return unit * self.shifted.rise(span) if unit and has_risen and self.shifted.rise(span) > 0 else None

    @cached_property
    def _candidates(self) -> list[str]:
        """The counts that rise with the effect, beyond the rise in work, and whose events could cost it."""
        rising = [name for name in self._counts if self.shifted.has_moved(name) and self.shifted.rise(name) > 0]
        return [name for name in rising if self._excess(name) > 0 and self._could_cost_it(name)]

    def _could_cost_it(self, name: str) -> bool:
        measure, is_waiting = self.structure.measure(name), self._has_cpu_time and self._target != CPU
        if measure.kind is Kind.UNKNOWN:  # The program's own count, whose cost nobody declared.
            return True
        if measure.kind not in MOST_SECONDS_PER_EVENT or (is_waiting and measure.kind is not Kind.WAIT):
            return False
        if self._extra_seconds is None:
            return measure.kind not in OF_THE_SYSTEM
        if measure.kind is Kind.FAULT and self._kernel_seconds < LEAST_SHARE_CARRIED * self._extra_seconds:
            return False
        most = (
            MOST_SECONDS_PER_BYTE * BYTES[measure.unit]
            if measure.unit in BYTES
            else MOST_SECONDS_PER_EVENT[measure.kind]
        )
        return most * self._excess(name) >= LEAST_SHARE_AFFORDED * self._extra_seconds

    @property
    def _kernel_seconds(self) -> float:
        """The extra CPU time in the kernel, where faults are served. Unmeasured, it may be any."""
        if OVER_USER not in self.shifted.logs or CPU not in self.shifted.logs:
            return math.inf
        total, over_user = self.shifted.changes[CPU], self.shifted.changes[OVER_USER]
        return total.after * (1 - 1 / over_user.after) - total.before * (1 - 1 / over_user.before)

    def _excess(self, name: str) -> float:
        """The rise in a count, beyond what the rise in the amount of work brings with it."""
        change, work = self.shifted.changes[name], math.exp(self.shifted.logs.get(self._instructions or "", 0))
        if name == self._instructions or work <= 1:
            return change.after - change.before
        beyond = change.after - change.before * work
        return beyond if beyond > LEAST_SHARE_CARRIED * (change.after - change.before) else 0.0

    def _fits(self) -> dict[str, CostFit]:
        power = -1 if self.structure.measure(self._target).higher_is_better else 1
        time, change = self._typical([self._target])[0] ** power, self.shifted.changes[self._target]
        effect = change.after**power - change.before**power
        beside = [name for name in self._counts if name == self._instructions or self._may_accompany(name)]
        companions = np.vstack([self._typical(beside), np.ones_like(time), *self._unmeasured()])
        counts, fits = self._typical(self._candidates), {}
        for row in np.argsort(-standardise(counts.copy()) @ time)[:MOST_TRIED]:
            name = self._candidates[row]
            others = np.delete(companions, beside.index(name), axis=0) if name in beside else companions
            fit = fit_cost(counts[row], others, time)
            carries = fit.cost * self._excess(name) / effect >= LEAST_SHARE_CARRIED
            if carries and fit.squares < MOST_MISFIT**2 * len(time):
                fits[name] = fit
        return fits

    def _may_accompany(self, name: str) -> bool:
        """Preemptions follow the time, and would take the effect from any count."""
        is_own = self.shifted.has_moved(name) and self.shifted.size(name) >= UNMOVED
        return not is_own and self._kind(name) is not Kind.PREEMPTION

    def _unmeasured(self) -> list[Floats]:
        """Another factor may cost time in a way that nothing counted: at each of its levels, in step with the work."""
        work = self._typical([self._instructions])[0] if self._instructions else 1.0
        others = zip(self.structure.factors, self._settings.levels[self._complete].T, strict=True)
        few = [codes for name, codes in others if name != self.factor and codes.max() < MOST_LEVELS_AS_COMPANIONS]
        return [(codes == level) * work for codes in few for level in np.unique(codes)]

    def _is_telling_ratio(self, name: str) -> bool:
        """A count over the instructions says what the count does, and a ratio of the system's counts no more."""
        measure = self.structure.measure(name)
        if measure.kind is not Kind.RATIO or not self.shifted.has_moved(name):
            return False
        ratio = self.shifted.changes[name].ratio
        is_large = ratio is None or max(ratio, 1 / ratio) >= LEAST_RATIO_MOVE
        return is_large and all(self._kind(part) in TIMES - WALL_TIMES for part in measure.parts)
