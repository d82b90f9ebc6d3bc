"""The ANOVA of every response and metric. Columns with values in the same runs share one factorisation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from doe.measure import Kind

from ..linear.arrays import Bools, Floats, median_by
from ..options import Options
from ..runs import Runs
from .batch import Batch
from .cleaning.drift import Trends, find_trends
from .cleaning.outliers import error_inflation, pull_in
from .cleaning.queueing import without_queueing
from .cleaning.resolution import read
from .cleaning.results import Stray
from .cleaning.sample import Sample
from .cleaning.scale import Scale, choose_scale
from .errors.error_model import ErrorModel
from .fitting import Fitter
from .leakage import with_likely_aliases, without_leaks
from .multiplicity import benjamini_hochberg, holm, judge
from .response import describe_response
from .response_model import ResponseModel
from .results import Anova
from .table import tabulate

VALUES_AT_ONCE = 4_000_000
"""Runs times columns in one batch: 32 MB, of which a fit holds a few copies."""
ULPS_OF_ROUNDING = 4
"""A column whose values differ by no more units in the last place is constant."""


@dataclass(frozen=True)
class _Pattern:
    """What columns must have in common to be fitted together."""

    chosen: bytes
    telling: bytes
    exact: bool


@dataclass(frozen=True, eq=False)
class ColumnFitter:
    """Prepares the columns of some runs, and fits each to the model that it demands."""

    runs: Runs
    options: Options
    selective: bool
    """Failures follow a factor, so a setting's surviving runs may be just its fast ones."""
    _last: dict[tuple[bytes, bytes], Fitter] = field(default_factory=dict)

    def responses(self) -> dict[str, tuple[Anova, ResponseModel]]:
        """The table and the model of each response that varies."""
        names = self.runs.structure.responses
        found = {
            table.column: (table, model)
            for fitter, scales, exact in self._batches(names, response=True)
            for table, model in self._responses(fitter, scales, exact=exact)
        }
        return {name: found[name] for name in names if name in found}

    def metrics(self) -> dict[str, Anova]:
        """The table of each metric that varies. All their terms are judged as one family."""
        names, tables = self.runs.structure.metrics, list[Anova]()
        for fitter, scales, exact in self._batches(names, response=False):
            values = np.empty((len(fitter.sample.positions), len(scales)), order="F")
            for column, (name, scale) in zip(values.T, scales.items(), strict=True):
                column[:] = scale.forward(self.runs.values(name)[fitter.sample.positions])
            for errors in fitter.fit(Batch(fitter.sample.layout, list(scales), values), exact=exact):
                own = [scales[name] for name in errors.fit.batch.names]
                tables += tabulate(errors, fitter.margins(errors.fit), own, self.options.alpha)
        found = {table.column: table for table in judge(tables, benjamini_hochberg, self.options)}
        return {name: found[name] for name in names if name in found}

    def _batches(self, names: Sequence[str], *, response: bool) -> Iterator[tuple[Fitter, dict[str, Scale], bool]]:
        together: dict[_Pattern, dict[str, Scale]] = {}
        for name in names:
            chosen, measure = self.runs.comparable(name), self.runs.structure.measure(name)
            values = self.runs.values(name)[chosen]
            if len(values) and np.ptp(values) > ULPS_OF_ROUNDING * np.spacing(np.abs(values).max()):
                pattern = _Pattern(chosen.tobytes(), self._telling(name).tobytes(), measure.exact)
                scale = choose_scale(name, measure, values, self.options.transform, response=response)
                together.setdefault(pattern, {})[name] = scale
        for pattern, scales in together.items():
            fitter, group = self._fitter(pattern), list(scales)
            step = max(1, VALUES_AT_ONCE // len(fitter.sample.positions))
            for start in range(0, len(group), step):
                yield fitter, {name: scales[name] for name in group[start : start + step]}, pattern.exact

    def _telling(self, name: str) -> Bools:
        """The unfinished runs whose loss may flatter the rest of their setting. An answer is the same in every run."""
        runs, measure = self.runs, self.runs.structure.measure(name)
        if measure.kind is Kind.ACCURACY or measure.exact:
            return np.zeros_like(runs.failed)
        return (runs.failed & self.selective) | (runs.timed_out & ~runs.usable(name))

    def _fitter(self, pattern: _Pattern) -> Fitter:
        """The last one is kept, since the metrics mostly have the same runs as the response."""
        key = pattern.chosen, pattern.telling
        if key not in self._last:
            # The textbook's blocks are fixed. Those that joining tables made are no part of the user's model.
            fixed = self.options.classic and not self.runs.structure.origin
            sample = Sample(self.runs, *(np.frombuffer(rows, bool) for rows in key), fixed_blocks=fixed)
            self._last.clear()
            self._last[key] = Fitter(sample, self.options)
        return self._last[key]

    def _responses(
        self, fitter: Fitter, scales: dict[str, Scale], *, exact: bool
    ) -> Iterator[tuple[Anova, ResponseModel]]:
        sample, names = fitter.sample, list(scales)
        unqueued = {name: without_queueing(sample, name, self.options) for name in names}
        recorded = {name: values for name, (values, _) in unqueued.items()}
        readings = {
            name: read(recorded[name], sample.layout.setting, scale.measure, logged=scale.logged)
            for name, scale in scales.items()
        }
        unpulled = np.array([scale.forward(readings[name].values) for name, scale in scales.items()]).T
        values, stray, trends = self._cleaned(sample, scales, unpulled)
        stray |= np.array([readings[name].misread for name in names]).T
        unpulled = unpulled - trends.removed
        batch = Batch(sample.layout, names, values, error_inflation(sample, stray) * trends.inflation)

        for errors in fitter.fit(batch, exact=exact):
            margins, own = fitter.margins(errors.fit), [scales[name] for name in errors.fit.batch.names]
            for column, table in enumerate(tabulate(errors, margins, own, self.options.alpha)):
                name, at = table.column, names.index(table.column)
                refit = partial(self._refit, fitter, errors, name, unpulled[:, [at]], exact=exact)
                model = ResponseModel(
                    errors, column, margins, scales[name], readings[name], stray[:, at], self.options, refit
                )
                (table,) = judge([table], holm, self.options)
                if not self.options.classic:
                    table = with_likely_aliases(without_leaks(table, errors.fit), errors.fit)
                table = replace(
                    table,
                    strays=_strays(sample, recorded[name], stray[:, at]),
                    zeros=int((recorded[name] == 0).sum()) if scales[name].logged else 0,
                    queueing=unqueued[name][1],
                    drift=trends.drifts.get(name),
                )
                yield describe_response(table, model), model

    def _cleaned(self, sample: Sample, scales: dict[str, Scale], values: Floats) -> tuple[Floats, Bools, Trends]:
        """The values with stray runs pulled in and drift removed, which runs were stray, and the drift."""
        structure = self.runs.structure
        if self.options.classic or structure.is_tuning or structure.summarised or not sample.within_plots.pure_df:
            return values, np.zeros(values.shape, bool), Trends({})
        worse = np.array([scale.worse for scale in scales.values()])
        pulled, stray = pull_in(sample, worse * values)
        trends = find_trends(sample, Batch(sample.within_plots, list(scales), worse * pulled))
        return worse * pulled - trends.removed, stray, trends

    @staticmethod
    def _refit(fitter: Fitter, errors: ErrorModel, name: str, values: Floats, *, exact: bool) -> ErrorModel:
        return fitter.errors(Batch(fitter.sample.layout, [name], values), errors.fit.model, exact=exact)


def _strays(sample: Sample, recorded: Floats, stray: Bools) -> tuple[Stray, ...]:
    if not stray.any():
        return ()
    setting = sample.layout.setting
    usual = median_by(setting, np.where(stray, np.nan, recorded)[:, None])[:, 0]
    return tuple(
        Stray(int(sample.positions[run]), sample.labels(setting[run]), float(recorded[run]), float(usual[setting[run]]))
        for run in np.flatnonzero(stray)
    )
