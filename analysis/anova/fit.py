"""A model fitted to a batch of columns by least squares."""

from functools import cached_property

import numpy as np

from ..linear.arrays import Floats, Ints, squares
from ..linear.model import Model
from ..linear.terms import Term
from .batch import Batch
from .cleaning.sample import Sample


class Fit:
    """The coordinates are the model's, after one more for the grand mean. Each has the variance of one run."""

    def __init__(self, sample: Sample, batch: Batch, model: Model, ss_type: int) -> None:
        self.batch, self.model, self.sample, self.layout = batch, model, sample, model.layout
        explained = model.basis.T @ batch.reduced
        self._mean_scale = float(np.sqrt((1 / self.layout.block_sizes).sum()) / len(self.layout.block_sizes))
        self.coordinates: Floats = np.vstack([batch.grand_mean / self._mean_scale, explained])
        self.misfit: Floats = batch.reduced - model.basis @ explained
        self.misfit_df = self.layout.rank - model.rank
        self.misfit_ss = batch.rounded(squares(self.misfit)) if self.misfit_df else np.zeros(len(batch.names))
        tested = {term: self.tested(term, ss_type) for term in model.terms}
        self.hypotheses = {term: hypothesis for term, (hypothesis, _) in tested.items()}
        self.ss = {term: ss for term, (_, ss) in tested.items()}

    def tested(self, term: Term, ss_type: int) -> tuple[Floats, Floats]:
        """The term's directions, and each column's sum of squares along them."""
        hypothesis = np.pad(self.model.hypothesis(term, ss_type), ((1, 0), (0, 0)))
        return hypothesis, self.batch.rounded(squares(hypothesis.T @ self.coordinates))

    @cached_property
    def share_per_ss(self) -> Floats:
        """Without balance terms overlap, and their sums of squares add up to more than the model explains."""
        summed, explained = sum(self.ss.values(), np.zeros(len(self.batch.names))), squares(self.coordinates[1:])
        return np.asarray(np.fmin(explained / summed, 1) / self.batch.total_ss)

    @cached_property
    def residuals(self) -> Floats:
        return self.batch.pure_error + self.layout.expand(self.misfit)

    def directions(self, rows: Floats, *, mean: bool = True) -> Floats:
        """For rows of the model matrix, the fitted means there as directions; without `mean`, rows are contrasts."""
        if mean:
            rows = rows - self.model.centre
        on_grand_mean = np.full(len(rows), self._mean_scale if mean else 0.0)
        directions = np.column_stack([on_grand_mean, rows @ self.model.to_coefficients])
        directions[~self.model.estimable(rows)] = np.nan
        return directions

    @cached_property
    def mean_on_settings(self) -> Floats:
        """The grand mean's direction, as weights on `Batch.reduced`."""
        mean = self.layout.average_run / np.sqrt(self.layout.counts)
        return np.asarray(mean / np.linalg.norm(mean))

    def on_settings(self, directions: Floats) -> Floats:
        """Directions (rows) as weights on `Batch.reduced`, a column each."""
        return np.outer(self.mean_on_settings, directions[:, 0]) + self.model.basis @ directions[:, 1:].T

    def setting_directions(self, settings: Ints) -> Floats:
        """The fitted means at these rows of level codes, as directions."""
        return self.directions(self.model.coding.matrix(settings, self.model.terms))

    def setting_weights(self, directions: Floats) -> Floats:
        """Fitted means as weights on `Batch.setting_means`, a row each, which any other column can be given."""
        effects = self.layout.whiten_transposed(self.model.basis @ directions[:, 1:].T)
        return np.asarray(self.layout.average_run + effects.T)
