"""The metrics, averaged as a response's model averages the response: over the same runs, with the same weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...anova.batch import Batch
from ...anova.cleaning.outliers import FAR
from ...anova.distributions import MEDIAN_DEVIATION
from ...anova.response_model import ResponseModel
from ...linear.arrays import Bools, Floats, Ints, known_mean_by, mean_by, median_by
from ..results import Change

LEAST_CHANGE = 0.02
"""A metric that changes by less has not moved. It is the default margin, within which levels are equivalent."""
LEAST_STANDARD_ERRORS = 3
"""Noise goes so far in 3 of 1,000 metrics, and a table may have a hundred."""
LEAST_WILD = np.log(1.5)
"""However steady a count is, a value must be this far off to be taken for a miscount."""
RUNS_FOR_SPREAD = 500
"""A median of so many is within about 5% of that of all."""
MOST_WEIGHT_UNMEASURED = 0.01
"""The share of a comparison that may fall on settings which lack a value."""


class SettingMetrics:
    """Some columns at each setting of a response's sample. Those that are always positive are logged."""

    def __init__(self, model: ResponseModel, columns: Mapping[str, Floats], *, log: bool = True) -> None:
        """A column has a value for each of the sample's runs, and NaN where that cannot be used."""
        self.names, layout = list(columns), model.sample.layout
        self.position = {name: at for at, name in enumerate(self.names)}
        self.levels: Ints = layout.settings
        values = np.array(list(columns.values())).T
        values[model.stray] = np.nan  # Whatever disturbed the response disturbed them too.
        self.logged: Bools = np.asarray(~(values <= 0).any(axis=0) & log)
        for column in np.flatnonzero(self.logged):
            np.log(values[:, column], out=values[:, column])
        self.measured: Bools = np.ones((len(layout.settings), len(columns)), bool)
        """For each setting and column."""
        if np.isnan(values).any():
            self.measured = ~np.isnan(known_mean_by(layout.setting, values))
        self.batch = Batch(layout, self.names, _filled(values, layout.setting))
        if _tame_wild_counts(model, values, self.batch, self.logged):
            self.batch = Batch(layout, self.names, _filled(values, layout.setting))

    def typical(self, names: Sequence[str]) -> Floats:
        """A row a name and a column a setting, on the names' own scales."""
        columns = [self.position[name] for name in names]
        means = self.batch.setting_means[:, columns].T.copy()
        return np.asarray(np.exp(means, where=self.logged[columns, None], out=means))

    def variance(self, powers: Mapping[str, int]) -> float:
        """Of one run, for a product of logged columns to these powers. It is 0 where no setting is repeated."""
        residuals = self.batch.pure_error[:, [self.position[name] for name in powers]] @ list(powers.values())
        return float(residuals @ residuals / max(self.batch.layout.pure_df, 1))

    def own_variances(self, name: str) -> Floats:
        """Of one run at each setting, about that setting's mean. One that ran once is given the pooled variance."""
        layout, values = self.batch.layout, self.batch.values[:, [self.position[name]]]
        squares = np.bincount(layout.setting, (values - mean_by(layout.setting, values)[layout.setting])[:, 0] ** 2)
        return np.where(layout.counts > 1, squares / np.maximum(layout.counts - 1, 1), self.variance({name: 1}))


def _filled(values: Floats, setting: Ints) -> Floats:
    """With each gap given its setting's mean, or the column's where the whole setting lacks one."""
    if not np.isnan(values).any():
        return values
    means = known_mean_by(setting, values)
    overall = np.nan_to_num(known_mean_by(np.zeros(len(means), np.intp), means))
    return np.where(np.isnan(values), np.where(np.isnan(means), overall, means)[setting], values)


def _tame_wild_counts(model: ResponseModel, values: Floats, batch: Batch, logged: Bools) -> bool:
    """Empty each lone value that lies far from its setting's while the response does not. Were there any?"""
    setting, residuals = batch.layout.setting, batch.pure_error
    spreads = np.median(np.abs(residuals[:: len(residuals) // RUNS_FOR_SPREAD + 1]), axis=0) / MEDIAN_DEVIATION
    farthest = np.maximum(residuals.max(axis=0), -residuals.min(axis=0))
    suspects = np.flatnonzero(logged & (farthest > np.maximum(LEAST_WILD / 2, FAR / 2 * spreads)))
    if not len(suspects) or not model.scale.logged:
        return False
    both = np.column_stack([model.errors.fit.batch.values[:, model.column], values[:, suspects]])
    deviations = np.abs(both - median_by(setting, both)[setting])
    limits = np.maximum(FAR * np.nanmedian(deviations[:, 1:], axis=0) / MEDIAN_DEVIATION, LEAST_WILD)
    wild = (deviations[:, 1:] > np.maximum(limits, 2 * deviations[:, :1])) & (batch.layout.counts[setting, None] > 2)
    values[:, suspects] = np.where(wild, np.nan, values[:, suspects])
    return bool(wild.any())


@dataclass(frozen=True, eq=False)
class Shift:
    """What a comparison's level does to each column that was measured on both of its sides."""

    settings: SettingMetrics
    changes: dict[str, Change]
    logs: dict[str, float]
    """The logarithm of the ratio of geometric means, for the logged columns."""
    steps: dict[str, float]
    """The change on the column's analysed scale."""
    precisions: Floats
    """For each setting: what it adds to the variance of such a change, over the variance of one run."""

    @classmethod
    def of(cls, settings: SettingMetrics, weights: Floats) -> "Shift":
        """`weights` has a row for the reference and one for the level."""
        means = settings.batch.setting_means
        ends, spreads = weights @ means, means.std(axis=0)
        ends[(np.abs(ends) < 1e-9 * spreads) & ~settings.logged] = 0
        known = np.abs(weights).sum(axis=0) @ ~settings.measured <= MOST_WEIGHT_UNMEASURED
        changes, logs, steps = {}, {}, {}
        for at in np.flatnonzero(known):
            name, (before, after) = settings.names[at], ends[:, at].tolist()
            steps[name] = after - before
            if settings.logged[at]:
                logs[name], (before, after) = steps[name], np.exp(ends[:, at]).tolist()
            changes[name] = Change(name, before, after, after / before if min(before, after) > 0 else None)
        return cls(settings, changes, logs, steps, (weights[1] - weights[0]) ** 2 / settings.batch.layout.counts)

    def is_clear(self, powers: Mapping[str, int]) -> bool:
        """Whether a column, or a product of logged ones, changes by more than its noise."""
        step = sum(power * self.steps[name] for name, power in powers.items())
        variance = self.precisions.sum() * self.settings.variance(powers)
        if len(powers) == 1 and (name := next(iter(powers))) not in self.logs:
            # Without logarithms the noise grows with the size, so only the settings that are compared can tell it.
            variance = self.precisions @ self.settings.own_variances(name)
        return bool(abs(step) > LEAST_STANDARD_ERRORS * np.sqrt(variance))

    def has_moved(self, name: str) -> bool:
        if (change := self.changes.get(name)) is None:
            return False
        is_large = abs(change.after - change.before) > LEAST_CHANGE * max(abs(change.before), abs(change.after))
        return is_large and self.is_clear({name: 1})

    def rise(self, name: str) -> float:
        """On the column's own scale."""
        return self.changes[name].after - self.changes[name].before

    def size(self, name: str) -> float:
        """The change, in standard deviations of the column over all settings."""
        spread = self.settings.batch.setting_means[:, self.settings.position[name]].std()
        return float(abs(self.steps[name]) / spread) if spread else 0.0
