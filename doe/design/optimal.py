"""D-optimal designs: any levels, constraints, dependent and hard-to-change factors, in a budget of runs."""

import math
from collections.abc import Sequence
from itertools import combinations, islice

import numpy as np

from doe.analysis.linear.arrays import Floats, Ints, number_rows
from doe.analysis.linear.coding import Coding
from doe.analysis.linear.layout import Layout
from doe.analysis.linear.model import Model
from doe.analysis.linear.terms import Term
from doe.analysis.linear.threads import one_thread
from doe.design.allowed_settings import AllowedSettings
from doe.design.exchange import PlotAssignment, best_runs
from doe.design.replicate import Replicate, strata, varying
from doe.plan.model import Plan

MOST_RUNS = 2000
MOST_COEFFICIENTS = 1000
SPARE_RUNS = 4
"""Beyond the fewest possible, where the plan sets no budget."""


def optimal(plan: Plan) -> Replicate:
    coding = Coding({name: factor.labels for name, factor in plan.factors.items()}, parents=plan.space.parents)
    terms = _terms(plan, coding)
    allowed = AllowedSettings(plan, coding)
    needed = 1 + attainable_rank(allowed, terms)
    runs = plan.design.runs or needed + SPARE_RUNS
    if runs < needed:
        effects = "main effects" if plan.design.order == 1 else f"effects up to order {plan.design.order}"
        message = f"estimating the {effects} takes at least {needed} runs. Allow more, or drop levels or factors."
        raise plan.error(message, "design", "runs")
    width = sum(map(coding.width, terms))
    return search(plan, allowed, terms, runs, np.zeros((width, width)), plan.design.plots)


def _terms(plan: Plan, coding: Coding) -> list[Term]:
    names, order = varying(plan), plan.design.order
    every = (term for size in range(1, min(order, len(names)) + 1) for term in combinations(names, size))
    terms = list(islice(every, MOST_COEFFICIENTS + 1))
    if not terms:
        raise plan.error("no factor has two levels, so there is nothing to estimate", "design")
    if sum(map(coding.width, terms)) > MOST_COEFFICIENTS:
        raise plan.error(
            f"an optimal design may estimate at most {MOST_COEFFICIENTS:,} coefficients, and each level costs one. "
            "List fewer levels, lower `order`, or cover long ranges with `type: latin-hypercube`.",
            "design",
        )
    return terms


def attainable_rank(allowed: AllowedSettings, terms: Sequence[Term]) -> int:
    """How many coefficients the allowed settings can determine, from a sample and its neighbours."""
    width = sum(map(allowed.coding.width, terms))
    if not (allowed.space.constraints or allowed.space.parents):
        return width
    every = allowed.mask(allowed.coding.factors)
    near = allowed.moves(allowed.draw(width + 100, 1), every, every, most=20)
    return Model(allowed.coding, Layout(near.reshape(-1, len(every))), terms).rank


@one_thread()
def search(
    plan: Plan,
    allowed: AllowedSettings,
    terms: Sequence[Term],
    runs: int,
    prior: Floats,
    whole_plots: int | None = None,
) -> Replicate:
    """The runs that add most to the `prior` information on the terms."""
    if runs > MOST_RUNS:
        raise plan.error(f"an optimal design may have at most {MOST_RUNS:,} runs. Use `replicates`.", "design", "runs")

    def rank(codes: Ints) -> int:
        return Model(allowed.coding, Layout(codes), terms).rank

    plots = _plots(plan, allowed, terms, runs, whole_plots)
    codes = best_runs(allowed, terms, runs, plots, prior)
    if plots and rank(codes) < min(runs - 1, attainable_rank(allowed, terms)):
        # Plots of equal size cannot carry every effect, so the hard factors change as often as the effects need.
        free = best_runs(allowed, terms, runs, [], prior)
        if rank(free) > rank(codes):
            return Replicate(allowed.decode(free))
    return Replicate(allowed.decode(codes), list(zip(*(stratum.plot.tolist() for stratum in plots), strict=True)))


def _plots(
    plan: Plan, allowed: AllowedSettings, terms: Sequence[Term], runs: int, wanted: int | None
) -> list[PlotAssignment]:
    """A plot for each combination of the hard factors or, if that is many, enough to estimate them twice over."""
    fixed = strata(plan)
    if wanted and not fixed:
        raise plan.error("`plots` needs a factor with `hard_to_change: true`", "design", "plots")
    counts: list[int] = []
    for names in fixed:
        own = [term for term in terms if set(term) <= set(names)]
        needed = 1 + attainable_rank(allowed, own) if own else 1
        combined = len(number_rows(allowed.draw(20 * runs + 1000)[:, allowed.mask(names)])[1])
        count = min(runs, combined, max(needed, min(2 * needed, runs // 2)))
        if counts:
            count = min(runs, counts[0] * math.ceil(count / counts[0]))
        elif wanted:
            if not needed <= wanted <= runs:
                raise plan.error(f"the hard-to-change factors need from {needed} to {runs} plots", "design", "plots")
            count = wanted
        counts.append(count)
    plot, found = np.arange(runs), []
    for names, count in reversed(list(zip(fixed, counts, strict=True))):
        plot = plot * count // (plot[-1] + 1)
        found.append(PlotAssignment(plot, allowed.mask(names)))
    return found[::-1]
