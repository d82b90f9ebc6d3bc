"""The full factorial: every allowed setting."""

import math
from itertools import islice
from random import Random

from doe.analysis.structure import INACTIVE
from doe.design.replicate import MOST_SETTINGS, Replicate
from doe.plan.model import Plan
from doe.plan.space import Setting, Space

DRAWS = 100
SAFELY_OVER = 100
"""How many times the limit a rough count of the settings must be, to be refused without listing them."""


def full_factorial(plan: Plan) -> Replicate:
    if (settings := list_settings(plan.space, MOST_SETTINGS)) is None:
        raise plan.error(
            f"a full factorial may have at most {MOST_SETTINGS:,} settings, and these levels have {plan.space.size:,} "
            "combinations. Give it a budget with `design: {type: optimal, runs: 200}`, or search with `doe tune`.",
            "factors",
        )
    return Replicate(settings)


def list_settings(space: Space, most: int) -> list[Setting] | None:
    """The allowed settings, or None if there are more than `most`."""
    if space.size > most:
        is_grid = not (space.constraints or space.parents)
        if is_grid or _estimated_count(space) > SAFELY_OVER * most:
            return None
    settings = list(islice(space.settings(), most + 1))
    return settings if len(settings) <= most else None


def _estimated_count(space: Space) -> int:
    """Horvitz and Thompson's estimate from blind draws, which spares a walk through a vast space."""
    random, total = Random(0), 0
    for _ in range(DRAWS):
        setting = space.reduce({name: random.choice(factor.labels) for name, factor in space.factors.items()})
        if space.allows(setting):
            total += math.prod(len(space.factors[name].labels) for name in setting if setting[name] != INACTIVE)
    return total // DRAWS
