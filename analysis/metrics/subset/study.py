"""The study of the metrics: their dimension, a subset that tells their story, and how they go with each response."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import AnalysisError
from ...parts import parts_of
from ...runs import Runs
from ..redundant import region_clocks, restating
from ..results import BestSubset, MetricStudy, Subset
from . import choice, pca, resampling
from .best_subsets import LARGEST_SIZE, MAX_EXACT_METRICS, best_subsets
from .exchange import SubsetSearch
from .prepare import Prepared, prepare, standardise, take_logs, varies

LEAST_RUNS = 3
"""In two runs, every correlation is 1 or -1."""


def study_metrics(
    runs: Runs, *, transform: str = "auto", keep: int | None = None, resample: bool = False
) -> MetricStudy:
    """After Santiago, Rover and Rodriguez (2002). `resample` adds stability and cross-validation."""
    if keep is not None and keep < 1:
        raise AnalysisError(f"--keep {keep}: keep at least one metric.")
    # A run that failed or was stopped counted only part of its work.
    runs, log = runs.only(runs.completed & ~runs.miscounted), transform != "none"
    responses = runs.structure.responses if runs.structure.metrics else ()
    echoes = {name: restating(runs, name) for name in responses}
    without = {name for names in echoes.values() for name in names} | region_clocks(runs.structure)
    metrics = prepare(runs, log=log, divide=log, without=without)
    # A count over CPU time holds the response, and would seem to explain it. So relations use whole counts.
    whole = prepare(runs, log=log, divide=False) if metrics.account.divisors or metrics.account.restating else metrics
    if not whole.names or whole.account.rows < LEAST_RUNS:
        return MetricStudy(metrics.account)
    study = replace(_Relations(whole, runs, log, resample).study(echoes), preparation=metrics.account)
    if not metrics.names or metrics.account.rows < LEAST_RUNS:
        return study
    correlation = metrics.correlation
    leading = max(metrics.account.rows, keep or 0, pca.LEAST_LOADINGS)
    eigenvalues, vectors = pca.components(metrics.values, correlation, leading)
    components = pca.describe(metrics.names, eigenvalues, vectors, metrics.account.rows)
    size = min(keep or components.dimension, len(metrics.names))
    kept = choice.describe(metrics, correlation, eigenvalues, vectors, size, runs.structure)
    if resample and metrics.account.rows >= resampling.FEWEST_TO_FOLD:
        kept = _resampled(kept, metrics, runs)
    z_scores = metrics.values.T
    z_scores *= np.sqrt(metrics.account.rows - 1)  # In place, since nothing else reads the values now.
    table = pd.DataFrame(z_scores, runs.frame.index[metrics.rows], metrics.names, copy=False)
    return replace(study, pca=components, subset=kept, standardised=table)


def _resampled(kept: Subset, metrics: Prepared, runs: Runs) -> Subset:
    size, settings = len(kept.metrics), runs.setting[metrics.rows]
    shares = resampling.stability(metrics.values, size).tolist()
    return replace(
        kept,
        stability=dict(zip(metrics.names, shares, strict=True)),
        retained_held_out=resampling.retained_held_out(metrics.values, size, settings),
    )


@dataclass(frozen=True)
class _Relations:
    metrics: Prepared
    runs: Runs
    log: bool
    resample: bool

    def study(self, echoes: dict[str, tuple[str, ...]]) -> MetricStudy:
        found = {name: relation for name in echoes if (relation := self.relate(name, echoes[name]))}
        return MetricStudy(
            correlations={name: correlations for name, (correlations, _) in found.items()},
            best_subsets={name: subsets for name, (_, subsets) in found.items()},
            restating={name: self._without_parts(name, echoes[name]) for name in echoes},
        )

    def _without_parts(self, response: str, echoes: tuple[str, ...]) -> tuple[str, ...]:
        """A part follows the response and still tells where the time goes."""
        parts = parts_of(self.runs, response) if echoes else {}
        return tuple(name for name in echoes if name not in parts)

    def relate(self, response: str, echoes: tuple[str, ...]) -> tuple[dict[str, float], tuple[BestSubset, ...]] | None:
        target = self.runs.values(response)[None, self.metrics.rows]
        known = ~np.isnan(target[0])
        if known.sum() < LEAST_RUNS or not varies(target[0]):
            return None
        values, among, target = self.metrics.values, self.metrics.correlation, target[:, known]
        if not known.all():
            values = standardise(values[:, known])
            among = values @ values.T
        if self.log:
            take_logs(target)
        spread = float(target.std())
        names, r = self.metrics.names, standardise(target) @ values.T
        correlations = {names[row]: float(r[0, row].clip(-1, 1)) for row in np.argsort(-np.abs(r[0]), kind="stable")}
        rows = [row for row, name in enumerate(names) if name not in echoes]
        selection = SubsetSearch(among[np.ix_(rows, rows)], r[:, rows])
        largest = min(LARGEST_SIZE, len(rows), int(known.sum()) - 2)
        subsets = [
            BestSubset(
                metrics=tuple(names[rows[column]] for column in chosen),
                r2=selection.r2(chosen).item(),
                exact=len(rows) <= MAX_EXACT_METRICS or len(chosen) == 1,
            )
            for chosen in best_subsets(selection, largest)
        ]
        if self.resample and subsets and known.sum() >= resampling.FEWEST_TO_FOLD:
            settings = self.runs.setting[self.metrics.rows][known]
            scores = resampling.best_subsets_held_out(values[rows], target, largest, settings).tolist()
            subsets = [
                replace(found, cv_r2=r2, cv_error=spread * (1 - r2) ** 0.5)
                for found, r2 in zip(subsets, scores, strict=True)
            ]
        return correlations, tuple(subsets)
