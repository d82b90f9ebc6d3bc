"""What one group's runs show of one level against the baseline, setting by setting."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..anova.cleaning.resolution import step_of
from ..anova.effects.clearance import Changes, joined
from ..anova.effects.comparisons import Comparer
from ..anova.effects.results import Comparison, Limit
from ..anova.effects.setting_changes import average_change, setting_changes
from ..anova.response_model import ResponseModel
from ..anova.results import Anova
from ..linear.arrays import Bools, Ints, among, number_rows
from ..linear.coding import AVERAGED
from ..linear.terms import ancestors
from ..runs import Runs
from ..structure import INACTIVE
from .results import Ground, Objection

WHOLE_DESIGNS = (None, "full")
"""The designs that run every setting. A table that names none is taken to."""
GROUNDS = {
    Limit.TIMEOUTS: Ground.BOUND,
    Limit.FAILURES: Ground.BOUND,
    Limit.ZEROS: Ground.BOUND,
    Limit.COARSE: Ground.COARSE,
    Limit.NO_REPEATS: Ground.NO_REPEATS,
    Limit.NO_OVERLAP: Ground.MISSING,
}


@dataclass(frozen=True, eq=False)
class Evidence:
    objections: list[Objection]
    """Those that stand whatever the other groups show."""
    changes: Changes | None = None
    pending: list[Objection] = field(default_factory=list)
    """For each of the changes, the objection that stands unless it is cleared."""


@dataclass(frozen=True, eq=False)
class GatedLevel:
    """One level against the baseline, on one response."""

    runs: Runs
    response: str
    fitted: tuple[Anova, ResponseModel] | None
    """None if the response never varies."""
    factor: str
    base: str
    level: str
    margin: float

    def evidence(self) -> Evidence:
        objections = list(self._gaps())
        if not all((self._has_result & self._rows(label)).any() for label in (self.level, self.base)):
            return Evidence(objections or [self._objection(Ground.MISSING)])
        if not self.fitted:
            return Evidence(objections + list(self._of_a_constant()))
        table, model = self.fitted
        comparisons, changes = self._at_each_setting(table, Comparer(model, self.factor))
        stated = [pair for pair in (*table.comparisons, *table.simple_comparisons) if pair.level == self.level]
        # An average says nothing new once the settings behind it are named.
        guilty = [pair for pair in comparisons if self._is_worse(pair, table)]
        guilty = guilty or [pair for pair in stated if self._is_worse(pair, table)]
        objections += [self._objection(Ground.WORSE, pair) for pair in guilty]
        pending = [
            self._objection(self._ground(pair, table, has_strays=stray), pair)
            for pair, stray in zip(comparisons, changes.has_strays, strict=True)
        ]
        return Evidence(objections, changes, pending)

    def _at_each_setting(self, table: Anova, comparer: Comparer) -> tuple[list[Comparison], Changes]:
        model, codes = comparer.model, [comparer.labels.index(label) for label in (self.level, self.base)]
        overall = next(pair for pair in table.comparisons if pair.level == self.level)
        if len(model.coding.factors) == 1:
            comparisons, changes = [overall], average_change(comparer, codes[0], codes[1], self.margin)
        elif self._is_paired:
            comparisons = comparer.at_each_setting(codes[0], codes[1])
            changes = setting_changes(comparer, codes[0], codes[1], self.margin)
        else:
            # A fraction runs no setting with both levels, so the model speaks for each level of each other factor.
            others = [name for name in model.coding.factors if name != self.factor]
            comparisons = [overall, *(pair for name in others for pair in comparer.at_each(codes[0], codes[1], [name]))]
            changes = joined(
                [average_change(comparer, codes[0], codes[1], self.margin, comparer.held(pair)) for pair in comparisons]
            )
        return comparisons, changes

    def _is_worse(self, pair: Comparison, table: Anova) -> bool:
        """Whether the whole interval is worse than the margin."""
        higher_is_better = table.measure.higher_is_better
        if not np.isnan(pair.low):
            return pair.high < 1 - self.margin if higher_is_better else pair.low > 1 + self.margin
        # A mean at or near zero gives a difference, and no ratio.
        at_least = -pair.difference_high if higher_is_better else pair.difference_low
        rows = self._has_result & self._rows(self.base)
        for name, level in pair.where.items():
            rows &= self.runs.frame[name].isin([level, INACTIVE]).to_numpy()
        return bool(rows.any() and at_least > self.margin * abs(self.runs.values(self.response)[rows].mean()))

    def _ground(self, pair: Comparison, table: Anova, *, has_strays: bool) -> Ground:
        """Why a comparison may fail to be cleared."""
        if pair.limit:
            return GROUNDS[pair.limit]
        within = pair.low >= 1 - self.margin if table.measure.higher_is_better else pair.high <= 1 + self.margin
        return Ground.STRAYS if has_strays and (within or pair.with_strays or pair.where) else Ground.NOISE

    def _of_a_constant(self) -> Iterator[Objection]:
        """Every run reads the same, which shows no change only if the instrument could have shown one."""
        values = self.runs.values(self.response)[self._has_result]
        if (self.runs.timed_out & self._rows(self.level)).any():
            yield self._objection(Ground.BOUND)
        elif step_of(values, self.runs.structure.measure(self.response)) > self.margin * abs(values[0]):
            yield self._objection(Ground.COARSE)

    def _gaps(self) -> Iterator[Objection]:
        """The settings at which either side failed or has no result."""
        ours, theirs, places = self._rows(self.level), self._rows(self.base), self._places
        tried, first = np.unique(places[ours | theirs], return_index=True)

        def occurs(rows: Bools) -> Bools:
            return np.isin(tried, places[rows])

        has_own, has_base = occurs(ours & self._has_result), occurs(theirs & self._has_result)
        never_finished = occurs(ours & self.runs.timed_out) & ~has_own
        # In a fraction the baseline was not run at that setting, and may well have worked there.
        base_works = has_base | (~occurs(theirs) & (not self._is_paired))
        grounds = {
            Ground.FAILED: (occurs(ours & self.runs.failed) | never_finished) & base_works,
            Ground.MISSING: (self._is_paired | occurs(ours)) & ~has_own,
            Ground.NO_BASELINE: (self._is_paired | occurs(theirs)) & ~has_base,
        }
        rows = np.flatnonzero(ours | theirs)[first]
        for at in np.flatnonzero(np.any(list(grounds.values()), axis=0)):
            where = self.runs.coding.active(self._rest[rows[at]])
            yield Objection(next(ground for ground in grounds if grounds[ground][at]), self.response, self.level, where)

    @cached_property
    def _has_result(self) -> Bools:
        return self.runs.usable(self.response) & self.runs.completed

    @cached_property
    def _rest(self) -> Ints:
        """Each run's levels of the other factors, but for those that exist on only one side."""
        coding, codes = self.runs.coding, self.runs.codes
        nested = np.array([self.factor in ancestors([name], coding.parents) for name in coding.factors])
        absent = [(codes[self._rows(label)] == AVERAGED).all(axis=0) for label in (self.level, self.base)]
        return np.where((nested & np.any(absent, axis=0)) | np.equal(coding.factors, self.factor), AVERAGED, codes)

    @cached_property
    def _places(self) -> Ints:
        return number_rows(self._rest)[0]

    @cached_property
    def _is_paired(self) -> bool:
        """Whether each setting was meant to be run with both levels."""
        ours, theirs = (self._rest[self._rows(label)] for label in (self.level, self.base))
        twinned = among(ours, theirs)
        if self.runs.structure.design not in WHOLE_DESIGNS:
            return bool(twinned.all() and among(theirs, ours).all())
        # With no design named, two sides that share levels and no setting are the halves of a fraction.
        same_levels = all(set(own) == set(other) for own, other in zip(ours.T, theirs.T, strict=True))
        return bool(twinned.any() or not same_levels)

    def _rows(self, level: str) -> Bools:
        codes = self.runs.codes[:, self.runs.coding.factors.index(self.factor)]
        return np.asarray(self.runs.placed & (codes == self.runs.coding.levels[self.factor].index(level)))

    def _objection(self, ground: Ground, pair: Comparison | None = None) -> Objection:
        return Objection(ground, self.response, self.level, pair.where if pair else {}, pair)
