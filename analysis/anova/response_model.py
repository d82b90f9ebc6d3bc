"""One response's fitted model. Its effects, its best setting, the gate and the explanations all read this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..linear.arrays import Bools, Floats, Ints, number_rows, positions_in
from ..linear.coding import AVERAGED, Coding
from ..options import Options
from .batch import Batch
from .cleaning.resolution import Readings
from .cleaning.sample import Sample
from .cleaning.scale import Scale
from .effects.means import MarginalMeans, Margins
from .errors.error_model import ErrorModel, Estimates
from .errors.moderation import moderated


@dataclass(frozen=True, eq=False)
class Sides:
    """One side of each of some comparisons."""

    mean: Floats
    """On the analysed scale, as are the variance and the blur."""
    variance: Floats
    """Of that mean. Only a ratio without logarithms needs it; after logs it is NaN."""
    blur: Floats
    censored: Bools
    thinned: Bools
    floored: Bools

    def at(self, positions: Ints) -> "Sides":
        return Sides(**{name: values[positions] for name, values in vars(self).items()})


@dataclass(frozen=True, eq=False)
class Differences:
    """Levels less their references, on the analysed scale."""

    level: Sides
    reference: Sides
    error: Floats
    df: Floats


@dataclass(frozen=True, eq=False)
class ResponseModel:
    errors: ErrorModel
    column: int
    """Its place in the batch."""
    margins: Margins
    scale: Scale
    readings: Readings
    stray: Bools
    """For each run of the sample."""
    options: Options
    refit_unpulled: Callable[[], ErrorModel]

    @cached_property
    def unpulled(self) -> "ResponseModel":
        """The same terms, fitted to the runs with the stray ones left as they were."""
        return replace(self, errors=self.refit_unpulled(), column=0) if self.stray.any() else self

    @property
    def sample(self) -> Sample:
        return self.errors.fit.sample

    @property
    def coding(self) -> Coding:
        return self.sample.coding

    @property
    def only(self) -> slice:
        """Its column, for what takes the whole batch."""
        return slice(self.column, self.column + 1)

    @property
    def setting_means(self) -> Floats:
        return self.errors.fit.batch.setting_means[:, self.column]

    @property
    def rounding(self) -> float:
        return float(self.errors.fit.batch.rounding[self.column])

    @cached_property
    def unmet(self) -> Bools:
        """For each setting: it fails a requirement."""
        sample, unmet = self.sample, np.zeros(len(self.sample.layout.settings), bool)
        for condition in self.options.require:
            unmet |= ~condition.is_met_by(sample.runs.frame.iloc[sample.positions], sample.layout.setting)
        return unmet

    def values(self, means: MarginalMeans) -> Floats:
        return means.directions @ self.errors.coordinates[:, self.column]

    def marginal(self, means: Sequence[MarginalMeans], levels: Ints, references: Ints) -> Differences:
        """Between marginal means, which are numbered through all of `means`."""
        directions = np.vstack([one.directions for one in means])
        change = self.errors.estimate(directions[levels] - directions[references], self.only)
        variance = np.full(len(directions), np.nan)
        if not self.scale.logged:
            variance = self.errors.estimate(directions, self.only).error[:, 0] ** 2

        def totals(per_setting: Floats | Bools) -> Floats:
            return np.concatenate([one.total(per_setting) for one in means])

        mean = directions @ self.errors.coordinates[:, self.column]
        blur = totals(self.readings.blur) / np.maximum(totals(np.ones_like(self.readings.blur)), 1)
        censored, thinned, floored = self.sample.censored, self.sample.thinned, self.readings.floored
        sides = Sides(mean, variance, blur, totals(censored) > 0, totals(thinned) > 0, totals(floored) > 0)
        return Differences(sides.at(levels), sides.at(references), change.error[:, 0], change.df[:, 0])

    def between_settings(self, levels: Ints, references: Ints) -> Differences:
        """Between settings as they were measured, each with its own spread, whatever terms the model has."""
        run_variance, run_df = self._setting_spreads
        variances = run_variance / self.sample.layout.counts
        variance = variances[levels] + variances[references]
        parts = variances[levels] ** 2 / run_df[levels] + variances[references] ** 2 / run_df[references]
        df = np.where(variance > 0, variance**2 / parts, run_df[levels])
        if not self.errors.pure:
            df = run_df[levels]  # Both sides have the one pooled variance.
        if self.sample.shares_luck:
            modelled = self._modelled(levels, references)
            wider = ~(modelled.error[:, 0] ** 2 <= variance)
            variance, df = np.where(wider, modelled.error[:, 0] ** 2, variance), np.where(wider, modelled.df[:, 0], df)
        sample, readings = self.sample, self.readings
        sides = Sides(self.setting_means, variances, readings.blur, sample.censored, sample.thinned, readings.floored)
        return Differences(sides.at(levels), sides.at(references), np.sqrt(variance), df)

    def twins(self, factor: str, level: int, reference: int) -> tuple[Ints, Ints]:
        """The pairs of settings that differ only in this factor, and in those that exist at just one of its levels."""
        settings, at = self.sample.layout.settings, self.coding.factors.index(factor)
        ours, theirs = (np.flatnonzero(settings[:, at] == code) for code in (level, reference))
        only_ours, only_theirs = (
            self.margins.descendants(factor) & (settings[side] == AVERAGED).all(axis=0) for side in (theirs, ours)
        )
        ignored = only_ours | only_theirs | (np.arange(settings.shape[1]) == at)
        own_rest, their_rest = settings[ours][:, ~ignored], settings[theirs][:, ~ignored]
        # A setting has several twins where those differ in a factor that it lacks.
        forth, back = positions_in(own_rest, their_rest), positions_in(their_rest, own_rest)
        pairs = np.vstack(
            [
                np.column_stack([ours[forth >= 0], theirs[forth[forth >= 0]]]),
                np.column_stack([ours[back[back >= 0]], theirs[back >= 0]]),
            ]
        )
        levels, references = pairs[number_rows(pairs)[1]].T
        return levels, references

    @cached_property
    def _setting_spreads(self) -> tuple[Floats, Floats]:
        """The variance of one run at each setting, and its degrees of freedom."""
        batch, layout = self.errors.fit.batch, self.sample.within_plots
        if not (self.errors.pure and layout.pure_df):
            variance, df = self.errors.run_variance(self.column)
            return np.full(len(layout.settings), variance), np.full(len(layout.settings), float(df))
        own = Batch(layout, batch.names[self.only], batch.values[:, self.only])
        dfs = np.array(own.setting_df)
        spreads = own.setting_variances[:, 0] * batch.inflation[self.column], np.where(dfs > 0, dfs, layout.pure_df)
        return moderated(*spreads) if self.scale.logged else spreads  # Only ratios are alike from setting to setting.

    def _modelled(self, levels: Ints, references: Ints) -> Estimates:
        fit, settings = self.errors.fit, self.sample.layout.settings
        directions = fit.setting_directions(settings[levels]) - fit.setting_directions(settings[references])
        return self.errors.estimate(directions, self.only)
