"""What is believed of a scaling curve before its measurements are seen.

The values come from a search for the least error and interval score (Gneiting and Raftery, 2007) on the tables of
`benchmarks/prediction_tables.py`.

A cost is a negative log probability; sizes and responses are in natural logarithms.
"""

from dataclasses import dataclass, replace

from doe.measure import Kind, Measure


@dataclass(frozen=True)
class ScalingPrior:
    # The laws.
    square_cost: float = 1.6
    cube_cost: float = 2.5
    root_cost: float = 1.7
    """Of the exponents -0.5, 0.5 and 1.5. The exponents -1, 0 and 1 cost nothing."""
    logarithm_cost: float = 1.2
    free_exponent_cost: float = 3.6
    fitted_term_cost: float = 5.0
    """Of each further coefficient that is fitted, and so fits the measurements better than it will fit the future."""
    fitted_product_cost: float = 2.0
    """The same, in a law of several factors."""
    two_terms_cost: float = -1.5
    three_terms_cost: float = -1.5
    no_constant_cost: float = 1.5
    skipped_degree_cost: float = 4.0
    """Of a sum such as n + n^3. Programs seldom have it, but it mimics a cache that has just filled."""
    knee_cost: float = 0.5
    unseen_crossover_cost: float = -2.5
    unseen_steepening_cost: float = 0.0
    """Of a term that overtakes only past the measured sizes: a fixed or falling one, and one that grows itself."""
    own_weight: float = 2.0
    """How many other curves of the table these beliefs are worth, as to how a curve grows in the end."""

    # The misfit.
    misfit_scale: float = 0.15
    misfit_scale_spread: float = 0.47
    """The median of the misfit's size, and the standard deviation of its logarithm."""
    exact_cost: float = 2.0
    """Of a misfit that is nearly 0."""
    reach: float = 2.5
    """How far smooth misfit carries."""
    least_roughness: float = 0.1
    most_roughness: float = 0.67
    roughness_cost: float = 0.5
    least_scatter: float = 0.1
    most_scatter: float = 1.0
    scatter_cost: float = 0.5
    """The two sizes of a random walk and of independent errors, beside the smooth misfit, and the larger's cost."""
    jump_size: float = 1.0
    jump_cost: float = 2.0
    """Of a single jump among the last sizes, as when a library changes its algorithm, after which the law goes on."""
    fading: float = 4.2
    """How fast a measurement's scatter is taken to grow with its distance from the edge that is extrapolated."""

    learning_rate: float = 0.85
    """The power of the likelihood. Below 1, a law that fits the few sizes very well by luck does not win outright."""

    # The interval.
    misfit_doubt: float = 1.1
    """The factor on what the misfit leaves unknown."""
    slope_doubt: float = 0.025
    """The standard deviation of a change of exponent that no measurement could have shown."""
    step_doubt: float = 0.16
    """That of a slowdown that none could have shown, as when a cache fills, at a distance of 1."""
    least_doubt: float = 0.01


OF_TIMES = ScalingPrior()
OF_AMOUNTS = ScalingPrior(
    exact_cost=-2.0, unseen_crossover_cost=0.0, own_weight=8.0, learning_rate=1.0, step_doubt=0.12
)
"""Memory and exact counts depend on no cache, and so keep to their law, which needs little help from other curves."""


def prior_for(measure: Measure, factors: int) -> ScalingPrior:
    is_amount = measure.kind in (Kind.MEMORY, Kind.INSTRUCTIONS) or (measure.exact and not measure.simulated)
    prior = OF_AMOUNTS if is_amount else OF_TIMES
    if factors == 1:
        return prior
    # Laws in several factors are all fitted, so none stands for a change to come, and the misfit has to.
    return replace(prior, free_exponent_cost=2.8, reach=1.3, fading=2.2, learning_rate=1.0, misfit_doubt=2.0)
