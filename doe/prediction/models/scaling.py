"""New sizes and process counts, on any number of curves that were measured."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from doe.analysis.linear.arrays import Bools, Floats, Ints, mean_by
from doe.measure import Kind, Measure
from doe.prediction.models.curve import Curve, CurvePoints
from doe.prediction.models.estimate import LogEstimate
from doe.prediction.models.laws import GROWTH_CLASSES, fitted_sums, power_law
from doe.prediction.models.prior import ScalingPrior, prior_for
from doe.prediction.models.terms import Domain
from doe.prediction.noise import run_variance
from doe.prediction.settings import MeasuredSettings, combinations, matching_rows, rows_by_code

LEAST_ON_A_LINE = 3
MOST_SIBLINGS = 40
MOST_POINTS_A_FACTOR = 100
BATCH = 2000
FORMULA_TOLERANCE = 0.02
"""A formula earns nothing by coming closer than this."""
FORMULA_PLAINNESS = 0.15
"""What a unit of a law's cost weighs against the logarithm of its squared error."""
ABOVE = np.ones(1)


@dataclass(frozen=True)
class ScalingCurves:
    labels: Sequence[str]
    """The columns that tell the curves apart. All others are sizes."""
    measure: Measure
    name = "an average of scaling laws"

    @property
    def _sign(self) -> int:
        """Costs add up and rates do not, so the laws describe a rate's reciprocal."""
        return -1 if self.measure.kind is Kind.SPEED else 1

    def predict(self, known: MeasuredSettings, query: pd.DataFrame) -> LogEstimate:
        labels = self._line_labels(known.inputs, query)
        sizes, wanted = (frame.drop(columns=labels).to_numpy() for frame in (known.inputs, query))
        measured, asked = map(rows_by_code, combinations(known.inputs[labels], query[labels]))
        prior = prior_for(self.measure, sizes.shape[1])
        points = partial(self._points, known, sizes)

        siblings = {code: Curve(points(measured[code]), ABOVE, prior) for code in _lenders(measured, sizes.shape[1])}
        # A curve that alone says little, such as one still at its fixed cost, listens to the others before it lends.
        alone = {code: curve.support() for code, curve in siblings.items()}
        support = {code: curve.support(_odds(alone, code, prior)) for code, curve in siblings.items()}

        found = np.empty((3, len(query)))
        for code, rows in asked.items():
            own = points(measured[code])
            own_wanted = wanted[rows][:, np.ptp(sizes[measured[code]], axis=0) > 0]
            for side, alike in _by_side(own.sizes, own_wanted):
                if siblings and side[0] > 0:
                    curve, odds = siblings.get(code) or Curve(own, side, prior), _odds(support, code, prior)
                else:
                    curve, odds = Curve(own, side, prior), None
                found[:, rows[alike]] = _in_batches(curve, own_wanted[alike], odds)
        centre, below, above = found
        return LogEstimate(centre, below, above) if self._sign > 0 else LogEstimate(-centre, above, below)

    def held_out(self, known: pd.DataFrame, query: pd.DataFrame) -> Iterator[Bools]:
        """Each curve's largest sizes: as much further out as the query, while more than half of the levels stay."""
        labels = list(self.labels)
        curves = [rows for rows, _ in matching_rows(known[labels], query[labels])]
        names = [name for name in known.columns if name not in labels]
        for name in [name for name in names if query[name].max() > known[name].max()] or names:
            sizes, furthest, hidden = known[name].to_numpy(), query[name].max(), np.zeros(len(known), bool)
            for rows in curves:
                levels = np.unique(sizes[rows])
                if len(levels) > 2:
                    reach = max(1, furthest / levels[-1])
                    hidden[rows] = sizes[rows] > np.clip(levels[-1] / reach, levels[len(levels) // 2], levels[-2])
            yield hidden

    def formula(self, known: MeasuredSettings, query: pd.DataFrame, centre: Floats) -> str:
        """The one law that best sums up a curve's measurements and predictions. Of equals, the plainer."""
        names = [name for name in known.inputs.columns if known.inputs[name].nunique() > 1]
        if len(names) > 1 and known.inputs[names].nunique().min() < LEAST_ON_A_LINE:
            return ""  # Two values fit any exponent.
        sizes, logs, _ = self._points(known, known.inputs[names].to_numpy(), np.arange(len(known)))
        targets = (sizes, logs), (query[names].to_numpy()[:BATCH], self._sign * centre[:BATCH])
        domain, prior = Domain.of(sizes), prior_for(self.measure, len(names))
        candidates = []
        for fit in (fitted_sums, power_law):
            laws = fit(domain, sizes, logs, np.eye(len(logs)), prior)
            errors = sum(np.square(laws.logs(domain, at) - values).mean(axis=1) for at, values in targets)
            scores = np.log(errors + FORMULA_TOLERANCE**2) + FORMULA_PLAINNESS * laws.costs
            candidates.append((scores.min(), laws.formula(int(scores.argmin()), domain, names)))
        text = min(candidates)[1]
        return text if self._sign > 0 else f"1 / ({text})"

    def _line_labels(self, known: pd.DataFrame, query: pd.DataFrame) -> list[str]:
        """The labels, and also the sizes that keep their measured values, if the query goes on along one size alone.

        Such lines were predicted better one by one than by a law in all sizes.
        """
        sizes = [name for name in known.columns if name not in self.labels]
        new = [name for name in sizes if not query[name].isin(known[name]).all()]
        if len(sizes) > 1 and len(new) == 1:
            others = [name for name in known.columns if name not in new]
            measured, asked = combinations(known[others], query[others])
            if np.bincount(measured, minlength=asked.max() + 1)[asked].min() >= LEAST_ON_A_LINE:
                return others
        return list(self.labels)

    def _points(self, known: MeasuredSettings, sizes: Floats, rows: Ints) -> CurvePoints:
        """These rows, in the sizes that vary among them."""
        sizes = sizes[rows][:, np.ptp(sizes[rows], axis=0) > 0]
        counts = known.counts[rows]
        variances = run_variance(sizes, known.variances[rows], counts, sizes) / counts
        return _thinned(CurvePoints(sizes, self._sign * known.logs[rows], variances))


def _lenders(curves: Mapping[int, Ints], factors: int) -> list[int]:
    """The curves whose growth the others favour, since those of one table tend to end up growing alike."""
    if factors > 1 or len(curves) == 1:
        return []
    codes = sorted(code for code, rows in curves.items() if len(rows) >= LEAST_ON_A_LINE)
    return codes[:: max(1, math.ceil(len(codes) / MOST_SIBLINGS))]


def _odds(support: Mapping[int, Floats], code: int, prior: ScalingPrior) -> Floats:
    """How much the other curves favour each class of growth for this one, as in a Dirichlet process."""
    others = (values for other, values in support.items() if other != code)
    return sum(others, np.full(GROWTH_CLASSES, prior.own_weight))


def _by_side(measured: Floats, wanted: Floats) -> Iterator[tuple[Floats, Ints]]:
    """Each side of the measured sizes that is asked about, as `Curve` takes it, and the wanted rows that lie there."""
    sides = np.sign(wanted - wanted.clip(measured.min(axis=0), measured.max(axis=0)))
    in_base_three = (sides + 1) @ 3 ** np.arange(sides.shape[1])
    for rows in rows_by_code(in_base_three.astype(np.intp)).values():
        yield sides[rows[0]], rows


def _in_batches(curve: Curve, wanted: Floats, odds: Floats | None) -> Floats:
    """`Curve.at`, in bounded memory. Very many sizes of one factor are read off a fine grid."""
    if len(wanted) > BATCH and wanted.shape[1] == 1:
        grid = np.unique(np.quantile(wanted, np.linspace(0, 1, BATCH // 2)))
        positive = grid[grid > 0]
        if len(positive):
            grid = np.union1d(grid, np.geomspace(positive[0], positive[-1], BATCH // 2))
        at, knots = (curve.domain.positions(sizes.reshape(-1, 1))[:, 0] for sizes in (wanted, grid))
        return np.array([np.interp(at, knots, row) for row in curve.at(grid[:, None], odds)])
    return np.hstack([curve.at(batch, odds) for batch in np.array_split(wanted, 1 + len(wanted) // BATCH)])


def _thinned(points: CurvePoints) -> CurvePoints:
    """Neighbouring sizes averaged, where there are so many that the cubic cost would show."""
    most = MOST_POINTS_A_FACTOR * min(points.sizes.shape[1], 3)
    if len(points.logs) <= most:
        return points
    domain = Domain.of(points.sizes)
    positions, width, cells = domain.positions(points.sizes), 0.005, np.arange(len(points.logs))
    while cells.max() >= most:
        width *= 1.5
        (cells,) = combinations(pd.DataFrame(np.floor((positions - positions.min(axis=0)) / width)))
    means = mean_by(cells, np.column_stack([np.log(domain.positive(points.sizes)), points.logs, points.variances]))
    return CurvePoints(np.exp(means[:, :-2]), means[:, -2], means[:, -1] / np.bincount(cells))
