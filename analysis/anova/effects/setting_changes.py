"""A level's change for the worse at each setting, as `clearance` takes it."""

import numpy as np

from ...linear.arrays import Bools, Floats
from ..distributions import t_critical
from ..response_model import Differences, ResponseModel
from .clearance import Changes
from .comparisons import Comparer, open_ends
from .means import Held


def setting_changes(comparer: Comparer, level: int, reference: int, margin: float) -> Changes:
    """In the order of `Comparer.at_each_setting`. A level's own stray runs may be the change, and are left in."""
    model = comparer.model
    if len(model.coding.factors) == 1:
        return average_change(comparer, level, reference, margin)
    levels, references = model.twins(comparer.factor, level, reference)
    supported = np.ones(len(levels), bool)
    if model.sample.shares_luck:
        average = average_change(comparer, level, reference, margin)
        reach = t_critical(average.df, model.options.alpha) * average.error + average.blur
        supported &= ~(average.change + reach > average.margin)
    has_stray = np.isin(levels, model.sample.layout.setting[model.stray])
    pulled = model.between_settings(levels, references)
    unpulled = model.unpulled.between_settings(levels, references) if has_stray.any() else pulled
    return _changes(model, pulled, unpulled, has_stray, margin, supported)


def average_change(comparer: Comparer, level: int, reference: int, margin: float, held: Held = ()) -> Changes:
    """The one change of the marginal means."""
    model = comparer.model
    means = model.margins.shared(comparer.factor, (level, reference), held)
    has_stray = means.total(np.bincount(model.sample.layout.setting, model.stray))[:1] > 0
    pulled, unpulled = (
        fitted.marginal([means], np.array([0]), np.array([1]))
        for fitted in (model, model.unpulled if has_stray.any() else model)
    )
    return _changes(model, pulled, unpulled, has_stray, margin, np.ones(1, bool))


def _changes(
    model: ResponseModel, pulled: Differences, unpulled: Differences, has_stray: Bools, margin: float, supported: Bools
) -> Changes:
    def chosen(clean: Floats, raw: Floats) -> Floats:
        return np.where(has_stray, raw, clean)

    worse = model.scale.worse
    # The reference's stray runs stay pulled in, or they could make up for the level's.
    change = chosen(pulled.level.mean, unpulled.level.mean) - pulled.reference.mean
    below, above = open_ends(model, pulled)
    if model.scale.logged:
        allowed = np.full(len(change), worse * np.log(max(1 + worse * margin, 0)))
    else:
        allowed = margin * np.abs(pulled.reference.mean)
    return Changes(
        change=np.where(np.abs(change) <= model.rounding, 0, worse * change),
        error=chosen(pulled.error, unpulled.error),
        df=chosen(pulled.df, unpulled.df),
        blur=np.where(above if worse > 0 else below, np.inf, pulled.level.blur + pulled.reference.blur),
        margin=allowed,
        supported=supported,
        has_strays=has_stray,
    )
