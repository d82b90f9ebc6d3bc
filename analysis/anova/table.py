"""The ANOVA table and the marginal means of every column of a fit."""

from collections.abc import Sequence
from math import nan, sqrt

import numpy as np

from ..linear.arrays import Bools, Floats, squares
from ..linear.terms import Term, is_square, term_name
from .cleaning.scale import Scale
from .effects.means import UNUSED, MarginalMeans, Margins
from .effects.results import Mean
from .errors.error_model import ALL, ErrorModel
from .fit import Fit
from .results import Anova, Remainder, TermTest


def tabulate(errors: ErrorModel, margins: Margins, scales: Sequence[Scale], alpha: float) -> list[Anova]:
    """Each column's table. Only Lenth's verdicts are filled in: the others depend on what is judged together."""
    fit, batch, layout = errors.fit, errors.fit.batch, errors.fit.layout
    by_term = [_test_term(errors, margins, term, scales, alpha) for term in fit.model.terms]
    levels = {name: level_means(errors, name, margins.own(name), scales, alpha) for name in fit.model.coding.factors}
    misfit = errors.lack_of_fit()
    misfits = np.column_stack([fit.misfit_ss, *((misfit.F, misfit.p) if misfit else ())]).tolist()
    block_df = len(layout.block_sizes) - 1
    tables = []
    for column, (name, scale) in enumerate(zip(batch.names, scales, strict=True)):
        terms, strata = tuple(tests[column] for tests in by_term), errors.strata(column)
        tables.append(
            Anova(
                column=name,
                measure=scale.measure,
                transform="log" if scale.logged else "none",
                runs=len(layout.setting),
                settings=len(layout.settings),
                has_unfinished=bool(len(fit.sample.lost) or fit.sample.unfinished.any()),
                order=fit.model.order,
                method="lenth" if strata[0].lenth and len(strata) == 1 else errors.method,
                terms=terms,
                residual=Remainder(strata[-1].df, strata[-1].ss),
                pure_error=Remainder(layout.pure_df, float(batch.pure_ss[column])) if layout.pure_df else None,
                lack_of_fit=Remainder(fit.misfit_df, *misfits[column]) if layout.pure_df and fit.misfit_df else None,
                blocks=Remainder(block_df, float(batch.block_ss[column])) if block_df else None,
                lenth=next((stratum.lenth for stratum in strata[::-1] if stratum.lenth), None),
                strata=strata if fit.sample.plots else (),
                noise=sqrt(sum(stratum.variance for stratum in strata)),
                levels={factor: _with_unmeasured(errors, factor, means[column]) for factor, means in levels.items()},
                variation=_variation(errors, column, terms),
            )
        )
    return tables


def level_means(
    errors: ErrorModel, factor: str, means: MarginalMeans, scales: Sequence[Scale], alpha: float, columns: slice = ALL
) -> list[tuple[Mean, ...]]:
    """For each column, each level's mean."""
    fit, sample = errors.fit, errors.fit.sample
    intervals = errors.estimate(means.directions, columns).intervals(alpha)
    intervals[np.abs(intervals) < fit.batch.rounding[columns]] = 0
    labels = [sample.coding.levels[factor][code] for code in means.codes]
    runs, censored = means.total(fit.layout.counts).astype(int), means.total(sample.censored) > 0
    partial = means.partial | (means.total(sample.thinned) > 0)
    adjusted = _outside_own_runs(fit, means, intervals[0], columns)
    found = []
    for scale, figures, is_adjusted in zip(scales, intervals.T, adjusted.T, strict=True):
        figures = np.maximum(scale.back(figures), scale.floor)
        figures[censored, 2] = np.inf
        rows = zip(
            labels, *(column.tolist() for column in (figures, runs, censored, partial, is_adjusted)), strict=True
        )
        found.append(
            tuple(
                Mean(label, mean, low, high, count, bound, partial=lacking, adjusted=outside)
                for label, (mean, low, high), count, bound, lacking, outside in rows
            )
        )
    return found


def _outside_own_runs(fit: Fit, means: MarginalMeans, values: Floats, columns: slice) -> Bools:
    """For each level and column, whether its mean lies outside its own runs. With balance none can."""
    outside = np.zeros(values.shape, bool)
    if fit.model.orthogonal and not np.ptp(fit.layout.incidence):
        return outside
    side, slack = means.side[fit.layout.setting], 1e-9 * np.sqrt(fit.batch.total_ss[columns])
    for row in np.unique(side[side != UNUSED]):
        own = fit.batch.values[side == row, columns]
        outside[row] = (values[row] < own.min(axis=0) - slack) | (values[row] > own.max(axis=0) + slack)
    return outside


def _with_unmeasured(errors: ErrorModel, factor: str, means: tuple[Mean, ...]) -> tuple[Mean, ...]:
    coding = errors.fit.sample.runs.coding
    if factor in coding.continuous or len(means) == len(coding.levels[factor]):
        return means
    known = {mean.level: mean for mean in means}
    return tuple(known.get(level, Mean(level, nan, nan, nan, 0)) for level in coding.levels[factor])


def _test_term(
    errors: ErrorModel, margins: Margins, term: Term, scales: Sequence[Scale], alpha: float
) -> list[TermTest]:
    """A term's test in each column."""
    fit = errors.fit
    hypothesis, ss = fit.hypotheses[term], fit.ss[term]
    name, df, aliases = term_name(term), hypothesis.shape[1], tuple(map(term_name, fit.model.aliases.get(term, ())))
    if not df:
        return [TermTest(name, term, df, aliases=aliases)] * len(scales)
    test = errors.test(hypothesis, ss)
    effect, low, high = _effects(errors, margins, term, alpha)
    figures = {
        "ss": ss,
        "share": ss * fit.share_per_ss,
        "F": test.F,
        "df_num": test.df_num,
        "df_den": test.df_den,
        "p": test.p,
        "p_averaged": _averaged_p(errors, term),
        "significant": np.logical_and(test.by_lenth, test.beyond_sme),
        "by_lenth": test.by_lenth,
        "stratum": test.stratum,
        "effect": effect,
        "low": low,
        "high": high,
        "ratio": np.where([scale.logged for scale in scales], np.exp(effect), nan),
    }
    rows = zip(*(np.broadcast_to(values, len(ss)).tolist() for values in figures.values()), strict=True)
    return [TermTest(name, term, df, aliases=aliases, **dict(zip(figures, row, strict=True))) for row in rows]


def _averaged_p(errors: ErrorModel, term: Term) -> Floats:
    model = errors.fit.model
    inside = not model.orthogonal and any(set(term) < set(other) for other in model.terms)
    if not inside or not model.is_averaged_equally(term):
        return np.full(len(errors.ss), nan)
    return errors.test(*errors.fit.tested(term, 3)).p


def _effects(errors: ErrorModel, margins: Margins, term: Term, alpha: float) -> Floats:
    """High minus low, with its interval. For a square, it is the ends of the range minus its middle."""
    fit, model = errors.fit, errors.fit.model
    if len(model.columns[term]) != 1:
        return np.full((3, len(errors.ss)), nan)
    if len(term) == 1 and term[0] not in model.coding.continuous:
        directions = np.diff(margins.shared(term[0], (0, 1)).directions, axis=0)
    else:
        contrast = np.eye(1, len(model.centre), model.columns[term][0]) * (1 if is_square(term) else 2)
        directions = fit.directions(contrast, mean=False)
    return errors.estimate(directions).intervals(alpha)[:, 0]


def _variation(errors: ErrorModel, column: int, terms: Sequence[TermTest]) -> dict[str, float]:
    """`Anova.variation`. Without balance the sums of squares do not add up, so they divide what is explained."""
    batch, groups = errors.fit.batch, errors.fit.sample.runs.structure.groups
    parts = dict.fromkeys(["code", "environment", "code:environment", "other factors"], 0.0)
    for test in terms:
        kind = ":".join(sorted({groups.get(factor, "") for factor in test.factors}))
        parts[kind if kind in parts else "other factors"] += test.ss if test.df else 0
    total, summed = batch.total_ss[column], sum(parts.values())
    explained = float(squares(errors.fit.coordinates[1:, [column]])[0] / total) if summed else 0
    shares = {kind: explained * ss / summed if ss else 0.0 for kind, ss in parts.items()}
    blocks = float(batch.block_ss[column] / total)
    # A saturated model leaves only rounding, which would be told as if the runs had no noise.
    return shares | {"blocks": blocks, "unexplained": max(0.0, round(1 - explained - blocks, 12))}
