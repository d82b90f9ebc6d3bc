"""What the meta file records of a plan. Never the user's environment, which holds secrets."""

import secrets
from collections.abc import Iterable, Mapping

from doe.measure import UNKNOWN, Measure
from doe.plan.model import Plan
from doe.tables.format import RUN_PREFIX
from doe.tables.meta import IN_HOOKS, LABELS, Meta
from doe.tables.spelling import number_text

Roles = Mapping[str, list[str]]
SEED_BITS = 32


def chosen_seed(given: int | None) -> int:
    """The user's seed, or else a new one."""
    return secrets.randbits(SEED_BITS) if given is None else given


def meta_of(plan: Plan, seed: int) -> Meta:
    """What follows from the plan alone. That is all that a run sheet's meta file holds."""
    roles = {"factors": list(plan.factors), "response": list(plan.response), "maximize": list(plan.maximize)}
    if in_hooks := [name for name in plan.factors_named_in("setup", "before") if len(plan.factors[name].labels) > 1]:
        roles[IN_HOOKS] = in_hooks
    if plan.derived:
        roles[LABELS] = list(plan.derived)
    return Meta(
        plan=plan.document,
        seed=seed,
        roles=roles,
        levels={name: list(factor.labels) for name, factor in plan.factors.items()},
        groups={name: factor.group for name, factor in plan.factors.items() if factor.group},
        parents={name: list(parents) for name, parents in plan.space.parents.items()},
    )


def derived_cells(plan: Plan, roles: Roles, setting: Mapping[str, str]) -> dict[str, str]:
    """Empty where inactive. A table that was begun without these columns goes on without them."""
    names = [name for name in plan.derived if name in roles.get(LABELS, ())]
    values = plan.space.values(setting) if names else {}
    return {name: number_text(value) if isinstance(value := values[name], float | int) else "" for name in names}


def with_directions(roles: Roles, measures: Mapping[str, Measure]) -> dict[str, list[str]]:
    """The roles, with each response that is better higher under `maximize`, the only place where doe 0.1 looks."""
    rising = [name for name in roles["response"] if measures.get(name, UNKNOWN).higher_is_better]
    return {**roles, "maximize": list(dict.fromkeys([*roles.get("maximize", ()), *rising]))}


def with_metrics(roles: Roles, columns: Iterable[str]) -> dict[str, list[str]]:
    """The roles, with every column that has no other role as a metric."""
    taken = {*roles["factors"], *roles["response"], *roles.get(LABELS, ())}
    metrics = [name for name in dict.fromkeys(columns) if not name.startswith(RUN_PREFIX) and name not in taken]
    return {**roles, "metrics": metrics}
