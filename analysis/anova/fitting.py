"""Choose the model's order and the error to test it against."""

from collections.abc import Iterator

import numpy as np

from ..linear.arrays import Bools
from ..linear.model import Model
from ..linear.selection import build_model, raise_order
from ..options import ALPHA, Options
from .batch import Batch
from .cleaning.sample import Sample
from .effects.means import Margins
from .errors.error_model import ErrorModel, Exact, Misfit, Untested
from .errors.hosts import AcrossHosts
from .errors.split_plot import SplitPlot
from .errors.strata import Strata
from .errors.unequal_spreads import UnequalSpreads
from .errors.welch import Welch
from .fit import Fit

DEMAND = 0.005
"""The p at which the data demand a higher order. It is small because each false demand may add a false alarm."""
MOST_COLUMNS_UNASKED = 600
"""The order is not raised past so many coefficients, whose factorisation takes about a tenth of a second."""


class Fitter:
    """Fits batches on one sample, and builds each model once."""

    def __init__(self, sample: Sample, options: Options) -> None:
        self.sample, self._options = sample, options
        tuning = sample.runs.structure.is_tuning
        order = options.order or (1 if tuning or options.terms is not None else None)
        terms = [term for term in options.terms or () if set(term) <= set(sample.coding.factors)]
        self._models: list[Model | None] = [build_model(sample.coding, sample.layout, order, terms)]
        self._fixed = bool(order) or options.classic
        self._margins: dict[Model, Margins] = {}

    def margins(self, fit: Fit) -> Margins:
        """The marginal means of a fit's model. They are directions, so all its columns share them."""
        if fit.model not in self._margins:
            self._margins[fit.model] = Margins(fit)
        return self._margins[fit.model]

    def fit(self, batch: Batch, *, exact: bool, raised: int = 0) -> Iterator[ErrorModel]:
        """Each column gets its own order and error, so that no column changes another's verdict."""
        model = self._models[raised]
        assert model
        errors = self.errors(batch, model, exact=exact)
        wanting = self._demands(errors, raised)
        if not wanting.all():
            rest = self.errors(batch.take(~wanting), model, exact=exact) if wanting.any() else errors
            yield from self._with_misfits_apart(rest)
        if wanting.any():
            yield from self.fit(batch.take(wanting), exact=exact, raised=raised + 1)

    def errors(self, batch: Batch, model: Model, *, exact: bool = False) -> ErrorModel:
        """The batch fitted to a model, with the error that its design allows."""
        fit, classic = Fit(self.sample, batch, model, self._options.ss_type), self._options.classic
        if self.sample.runs.structure.is_tuning:
            return Untested(fit, pure=False)
        if exact and not fit.layout.pure_df and not classic:
            return Exact(fit, pure=False)
        pure = fit.layout.pure_df > 0 and not classic
        if self.sample.plots:
            errors = _split_plot(fit, pure=pure, classic=classic)
            if errors.pure:
                errors = UnequalSpreads(errors)
        else:
            errors = Welch(fit) if pure else Strata(fit, None, classic=classic)
        return AcrossHosts(errors) if pure and self.sample.hosts.any() else errors

    def _with_misfits_apart(self, errors: ErrorModel) -> Iterator[ErrorModel]:
        """A surface cannot be raised until it fits, so where it misses, the miss becomes its error."""
        fit = errors.fit
        test = errors.lack_of_fit() if self.sample.coding.continuous and errors.pure else None
        if test is None or not (misses := test.p < ALPHA).any():
            yield errors
            return
        yield Misfit(Fit(self.sample, fit.batch.take(misses), fit.model, self._options.ss_type))
        if not misses.all():
            yield self.errors(fit.batch.take(~misses), fit.model)

    def _demands(self, errors: ErrorModel, raised: int) -> Bools:
        """The columns that need a higher order: by lack of fit where that can be tested, else by trying it."""
        fit = errors.fit
        nothing = np.zeros(len(fit.batch.names), bool)
        if self._fixed or not fit.misfit_df:
            return nothing
        if isinstance(errors, Exact):
            return fit.misfit_ss > 0 if self._model(raised + 1) else nothing
        if test := errors.lack_of_fit():
            return test.p < DEMAND if (test.p < DEMAND).any() and self._model(raised + 1) else nothing
        if not (larger := self._model(raised + 1)):
            return nothing
        trial = self.errors(fit.batch, larger)
        added = {term: tested for term, tested in trial.fit.hypotheses.items() if tested.size and term not in fit.ss}
        p = [trial.test(tested, trial.fit.ss[term]).p for term, tested in added.items()]
        return np.asarray(np.less(p, DEMAND / len(p)).any(axis=0)) if p else nothing

    def _model(self, raised: int) -> Model | None:
        if raised == len(self._models) and (last := self._models[-1]):
            larger = raise_order(last, last.order + 1, MOST_COLUMNS_UNASKED)
            self._models.append(larger if larger and larger.rank > last.rank else None)
        return self._models[raised]


def _split_plot(fit: Fit, *, pure: bool, classic: bool) -> ErrorModel:
    plots = SplitPlot(fit, pure=pure)
    testable = all(layer.df for layer in plots.layers)
    if pure and not testable:
        return _split_plot(fit, pure=False, classic=classic)
    classical = Strata(fit, plots, classic=classic)
    if not testable or (plots.balanced and classical.orthogonal):
        return classical
    from .errors.reml import Reml  # Only this needs scipy.optimize, which is slow to import.

    return Reml(fit, plots)
