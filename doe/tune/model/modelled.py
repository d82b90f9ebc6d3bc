"""Which settings a model is fitted to."""

import numpy as np

from doe.tune.domain import Points
from doe.tune.model.encoding import Floats

MOST_MODELLED = 300
"""A fit takes time as the cube of this."""


def modelled(costs: Floats, random: np.random.Generator) -> Points:
    """The settings to fit. Of too many: the best, the latest and a sample of the rest, so the cost stays level."""
    priority = random.random(len(costs))
    third = MOST_MODELLED // 3
    priority[np.argsort(costs)[:third]] = -1
    priority[-third:] = -1
    return np.argsort(priority)[:MOST_MODELLED]
