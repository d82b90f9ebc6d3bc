"""All that is worked out for a response and not for a metric."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from .cleaning.conditions import disparities, erratic_levels
from .effects.advice import advise
from .effects.best import find_best
from .effects.comparisons import Comparer
from .effects.dependence import MOST_SETS_TRIED, partner_sets
from .effects.factors import describe_effect
from .effects.growth import find_growth
from .effects.letters import letter_groups
from .effects.predicted_best import predict_best
from .effects.results import Best, Comparison, Effect, Interaction, Limit, Mean, Optimum, Standing
from .effects.surface import ResponseSurface
from .response_model import ResponseModel
from .results import Anova, TermTest
from .table import level_means

MOST_INTERACTIONS = 6


def describe_response(table: Anova, model: ResponseModel) -> Anova:
    effects = sorted((_effect(model, factor, table.terms) for factor in table.levels), key=lambda one: -one.share)
    best = find_best(model, effects)
    surface = ResponseSurface(model)
    optimum = surface.optimum(best) if surface.factors else _best_of_fraction(model, table.terms, best)
    observed, residuals = model.errors.fit.batch.values[:, model.column], model.errors.fit.residuals[:, model.column]
    table = replace(
        table,
        effects=tuple(effects),
        interactions=_interactions(model, table.terms),
        best=best,
        advice=advise(model, effects, table.terms),
        confounded=model.sample.confounded,
        surfaces=surface.surfaces([effect.factor for effect in effects]),
        optimum=None if model.options.require else optimum,
        required=tuple(one.text for one in model.options.require) if model.unmet.any() else (),
        fit=pd.DataFrame(
            {"observed": observed, "fitted": observed - residuals, "residual": residuals}, model.sample.positions
        ),
    )
    if model.sample.runs.structure.is_tuning:
        return table
    levels = {name: _lettered(means, table.effect(name), model.scale.worse) for name, means in table.levels.items()}
    table = _against_baseline(replace(table, levels=levels), model)
    if not model.scale.logged or not model.sample.layout.pure_df or model.sample.runs.structure.summarised:
        return table
    erratic, differing = erratic_levels(model.sample, observed), disparities(model.sample, observed)
    return replace(table, erratic=tuple(erratic), disparities=tuple(differing))


def _effect(model: ResponseModel, factor: str, terms: Sequence[TermTest]) -> Effect:
    comparer = Comparer(model, factor)
    effect = describe_effect(comparer, terms)
    return replace(effect, growth=tuple(find_growth(comparer, effect)))


def _against_baseline(table: Anova, model: ResponseModel) -> Anova:
    """Each other level against the baseline; and the same wherever it changes, as an average can hide a regression."""
    factor, base = model.options.baseline or ("", "")
    planned = model.sample.runs.coding.levels.get(factor, ())
    if base not in planned:
        return table
    comparer = Comparer(model, factor)
    found = {pair.level: pair for pair in comparer.against_baseline()}
    if table.effect(factor).standing is Standing.MEASURED:
        found = {pair.level: pair for pair in _turned_to(table.effect(factor).pairs, base)} or found
    comparisons = [
        found.get(level) or Comparison(factor, level, base, limit=Limit.NO_OVERLAP)
        for level in planned
        if level != base
    ]
    partners = [*partner_sets(comparer, table.terms)[:MOST_SETS_TRIED], table.effect(factor).partners]
    simple = [
        local
        for pair in comparisons
        for names in dict.fromkeys(filter(None, partners))
        if pair.is_measured and table.effect(factor).simple
        for local in comparer.at_each(comparer.labels.index(pair.level), comparer.labels.index(base), names)
    ]
    return replace(table, comparisons=tuple(comparisons), simple_comparisons=tuple(simple))


def _turned_to(pairs: Sequence[Comparison], base: str) -> list[Comparison]:
    return [pair.turned() if pair.level == base else pair for pair in pairs if base in (pair.level, pair.reference)]


def _best_of_fraction(model: ResponseModel, terms: Sequence[TermTest], best: Best | None) -> Optimum | None:
    chosen = [name for name in model.coding.factors if not model.sample.runs.structure.is_given(name)]
    return predict_best(model, terms, model.coding.encode([best.winner.setting])[0], chosen) if best else None


def _lettered(means: tuple[Mean, ...], effect: Effect, worse: int) -> tuple[Mean, ...]:
    if effect.standing in (Standing.MEASURED, Standing.UNKNOWN):
        return means
    ranked = sorted((mean for mean in means if not np.isnan(mean.mean)), key=lambda mean: worse * mean.mean)
    letters = letter_groups([mean.level for mean in ranked], effect.pairs)
    return tuple(replace(mean, group=letters.get(mean.level, "")) for mean in means)


def _interactions(model: ResponseModel, terms: Sequence[TermTest]) -> tuple[Interaction, ...]:
    found = [test for test in terms if test.significant and len(set(test.factors)) == len(test.factors) == 2]
    interactions = []
    for test in sorted(found, key=lambda test: -test.ss)[:MOST_INTERACTIONS]:
        # A line for each level of the second, which is the one with fewer.
        first, second = sorted(test.factors, key=lambda name: -len(model.coding.levels[name]))
        means = {}
        for code in model.margins.shown_levels(second):
            margin = model.margins.own(first, ((second, code),))
            (line,) = level_means(model.errors, first, margin, [model.scale], model.options.alpha, model.only)
            means[model.coding.levels[second][code]] = line
        interactions.append(Interaction((first, second), means))
    return tuple(interactions)
