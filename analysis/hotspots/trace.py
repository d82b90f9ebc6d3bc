"""Each effect on a response, traced to the functions that take the extra time, or to the kernel, or to waiting."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from doe.measure import COSTS, SERVICE, Kind

from ..anova.effects.comparisons import Comparer
from ..anova.effects.results import Comparison, Standing
from ..anova.response_model import ResponseModel
from ..anova.results import Anova
from ..linear.arrays import Bools, Floats
from ..metrics.why.explain import stated_pairs
from ..metrics.why.settings import MOST_WEIGHT_UNMEASURED
from .changes import FunctionChanges, find_changes
from .functions import FunctionTimes
from .places import Places
from .repeats import Repeats
from .results import Hotspot, Hotspots
from .unsampled import UnsampledTime

MOST_FUNCTIONS = 20
MOST_UNSHOWN_PAIRS = 6
"""Those of four levels. With more, only the two that measured farthest apart are traced."""
FEWEST_SAMPLES = 3
"""A run whose CPU time is worth fewer may have had none by chance."""
MORE_CPU_TIME = 1.25
"""Where threads make the CPU time rise this many times more than the response, shares are of that rise."""
MOST_OUTSIDE = 0.1
"""Of the effect. If a timer leaves out more of the run, a function worth naming could lie wholly outside it."""
MOST_CHANGE_OUTSIDE = 0.25
"""Of the effect. If the run changed by more outside a timer, shares of the timer's change would mislead."""


def trace(table: Anova, model: ResponseModel, times: FunctionTimes) -> list[Hotspots]:
    """An entry for each comparison that states an effect, and for those that the response left undecided."""
    structure = model.sample.runs.structure
    if own := (times.profile.regions or {}).get(model.scale.measure.region):
        times = FunctionTimes.of(replace(own, regions=None), len(times.sampled))
    if model.scale.measure.kind not in COSTS or structure.is_tuning or not times.sampled.any():
        return []
    if structure.has_service and structure.explaining_region(table.column) != SERVICE:
        return []  # The samples are the server's, and the response is the client's own.
    tracer, options = Tracer(table.column, model, times), model.options
    shown = stated_pairs(table)
    found = [tracer.trace(pair, options.alpha, shown=True) for pair in shown]
    unshown, among = _unshown_pairs(table, {pair.factor for pair in shown if not pair.where})
    # Nothing pointed to these, so they share one chance of a false alarm.
    alpha = options.alpha / (max(among, 1) * options.families)
    return found + [tracer.trace(pair, alpha, shown=False) for pair in unshown]


def _unshown_pairs(table: Anova, stated: set[str]) -> tuple[list[Comparison], int]:
    """The comparisons that the response did not decide, and how many they were chosen from."""
    pairs = [pair for pair in table.comparisons[:MOST_UNSHOWN_PAIRS] if not pair.differs]
    among = len(pairs)
    for effect in table.effects:
        has_baseline = any(pair.factor == effect.factor for pair in table.comparisons[:1])
        if not (has_baseline or effect.factor in stated or effect.standing in (Standing.DEPENDS, Standing.LEAKED)):
            pairs += effect.pairs if len(effect.pairs) <= MOST_UNSHOWN_PAIRS else effect.headline
            among += len(effect.pairs)
    return [pair.worse_first() for pair in pairs if pair.is_measured and not pair.is_bound], among


@dataclass(frozen=True, eq=False)
class Tracer:
    response: str
    model: ResponseModel
    times: FunctionTimes

    def trace(self, pair: Comparison, alpha: float, *, shown: bool) -> Hotspots:
        entry = Hotspots(
            pair.factor, pair.level, pair.reference, self.response, pair.where, shown, of_whole_run=self._is_wider
        )
        on_settings = Comparer(self.model, pair.factor).weights(pair)
        if not (repeats := self._repeats) or not _covers(repeats, on_settings):
            return entry
        if not shown and not self._is_matched(pair, on_settings):
            return entry
        weights = repeats.spread(on_settings)
        changes = find_changes(repeats, weights, self._seconds, self._period, alpha)
        if not shown and changes.extra.sum() < 0:
            # The response was too noisy even to tell which level is the slower.
            entry = replace(entry, level=pair.reference, reference=pair.level)
            on_settings, weights = on_settings[::-1], weights[::-1]
            changes = find_changes(repeats, weights, self._seconds, self._period, alpha)

        run_weights = repeats.on_rows(weights, len(self.times.sampled))
        run_weights[1] /= changes.machine
        places = Places.of(self.times, changes.functions, run_weights, self._count_weights(on_settings))
        entry = replace(
            entry,
            functions=tuple(self._hotspots(changes, places, 1)),
            savings=tuple(self._hotspots(changes, places.turned(), -1)),
            machine_ratio=changes.machine,
            run_weights=run_weights,
        )
        return self._with_shares(entry, changes, UnsampledTime(self.response, self.model, repeats, weights, alpha))

    def _hotspots(self, changes: FunctionChanges, places: Places, sign: int) -> Iterator[Hotspot]:
        """The functions whose change has this sign, largest first."""
        gains, structure = sign * changes.extra, self.model.sample.runs.structure
        for at in np.argsort(-gains)[: min(MOST_FUNCTIONS, int((gains > 0).sum()))]:
            function, extra, reach = int(changes.functions[at]), float(gains[at]), float(changes.reach[at])
            name, (module, file, line) = places.line(function)
            yield Hotspot(
                name,
                module,
                file,
                line,
                extra_s=extra,
                low=extra - reach,
                high=extra + reach,
                share=None,
                caller=places.caller(function),
                routines=places.routines(function),
                counts=places.costly_counts(function, extra, structure),
            )

    def _with_shares(self, entry: Hotspots, changes: FunctionChanges, unsampled: UnsampledTime) -> Hotspots:
        """Shares are of the response's extra time, or of all that was found if that is more, so they never pass 1."""
        before, after = unsampled.response_seconds()
        drift = min(after, changes.totals[1]) * (1 - 1 / changes.machine)
        effect, outside = after - before - drift, unsampled.outside_seconds()
        if outside.any() and not outside[1] <= MOST_OUTSIDE * effect:
            entry = replace(entry, of_whole_run=True)
        if not (entry.shown and effect > 0 and np.ptp(outside) <= MOST_CHANGE_OUTSIDE * effect) or self._is_wider:
            return entry
        kernel, waiting, queued = unsampled.kernel_seconds(), unsampled.waiting_seconds(), unsampled.queued_seconds()
        in_cpu = changes.totals[1] / changes.machine - changes.totals[0] + kernel
        of_cpu_time = bool(in_cpu > MORE_CPU_TIME * effect and unsampled.is_parallel())
        queued = 0.0 if of_cpu_time else queued
        found = changes.extra[changes.extra > 0].sum() + kernel + waiting + queued
        whole = max(in_cpu if of_cpu_time else effect, found)
        return replace(
            entry,
            functions=tuple(replace(one, share=float(one.extra_s / whole)) for one in entry.functions),
            kernel_share=float(kernel / whole) if kernel else None,
            waiting_share=float(waiting / whole) if waiting else None,
            queued_share=float(queued / whole) if queued else None,
            of_cpu_time=of_cpu_time,
        )

    @property
    def _is_wider(self) -> bool:
        """Whether the response is a region's, and the samples are of the whole run."""
        if (region := self.model.scale.measure.region) in ("", SERVICE):
            return False
        is_marked = self.model.sample.runs.structure.find(Kind.USER_TIME, region)
        return not is_marked or self.times.profile.regions is not None

    def _is_matched(self, pair: Comparison, weights: Floats) -> bool:
        """Whether both sides have the same settings of the other factors. If not, those could pass for this one."""
        comparer = Comparer(self.model, pair.factor)
        twins = self.model.twins(pair.factor, comparer.labels.index(pair.level), comparer.labels.index(pair.reference))
        return bool(np.delete(np.abs(weights[1] - weights[0]), np.concatenate(twins)).sum() <= MOST_WEIGHT_UNMEASURED)

    @cached_property
    def _repeats(self) -> Repeats | None:
        return Repeats.of(self.model, self.times.sampled | self._too_short(), self.times.seconds.sum(axis=1))

    def _too_short(self) -> Bools:
        """The runs whose time in every function is as good as none, whether or not they were sampled."""
        runs = self.model.sample.runs
        column = runs.structure.find(Kind.USER_TIME, runs.structure.explaining_region(self.response))
        column = column or runs.structure.find(Kind.USER_TIME)
        if not column:
            return np.zeros_like(self.times.sampled)
        return np.asarray(runs.seconds(column) < FEWEST_SAMPLES * self.times.period.max())

    @cached_property
    def _seconds(self) -> Floats:
        assert self._repeats
        return self._repeats.values(self.times.seconds)

    @cached_property
    def _period(self) -> Floats:
        """The time that one sample stands for in each repeat, which is less in a mean of several runs."""
        assert self._repeats
        return self._repeats.values(self.times.period[:, None])[:, 0] / np.bincount(self._repeats.repeat)

    @cached_property
    def _counted(self) -> Repeats | None:
        profile, counted = self.times.profile, np.zeros_like(self.times.sampled)
        for counts in profile.counts.values():
            counted[profile.row[~np.isnan(counts)]] = True
        return Repeats.of(self.model, counted, np.ones(len(counted)))

    def _count_weights(self, on_settings: Floats) -> Floats | None:
        if not self._counted or not _covers(self._counted, on_settings):
            return None
        return self._counted.on_rows(self._counted.spread(on_settings), len(self.times.sampled))


def _covers(repeats: Repeats, on_settings: Floats) -> bool:
    return bool(np.abs(on_settings[:, repeats.counts == 0]).sum() <= MOST_WEIGHT_UNMEASURED)
