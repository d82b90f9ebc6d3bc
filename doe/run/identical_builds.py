"""Which levels of a factor built the same program, so that any difference between them is noise."""

from collections.abc import Iterable, Mapping, Sequence

from doe.plan.model import Plan
from doe.plan.space import Setting
from doe.run.changes.variables import AT_RUN_TIME
from doe.run.execute.builds import identical_builds
from doe.run.experiment import Experiment
from doe.tables.format import STATUS, Status

Programs = dict[tuple[str, ...], int]
"""For one level of a factor: at each setting of the other build factors, a number that stands for the program."""


def store_identical_builds(experiment: Experiment) -> None:
    """The builds' folder may be deleted, and the analysis never reads it, so the meta file keeps the fact."""
    store, plan = experiment.store, experiment.plan
    if not (store.rows and (groups := unexpectedly_identical(experiment))):
        return
    built = [row for row in store.rows if row[STATUS] == Status.OK]
    found = identical_levels({name: plan.factors[name].labels for name in groups[0][0]}, built, groups)
    if found != store.meta.identical_builds:
        store.update_meta(identical_builds=found)


def unexpectedly_identical(experiment: Experiment) -> list[list[Setting]]:
    """The groups of settings that should have given different programs, and gave the same one."""
    factors, found = _meant_for_the_build(experiment.plan), []
    for group in identical_builds(experiment.store.files.builds):
        distinct = dict.fromkeys(tuple(setting.get(name, "") for name in factors) for setting in group)
        settings: list[Setting] = [dict(zip(factors, levels, strict=True)) for levels in distinct]
        if len(settings) > 1 and settings not in found:
            found.append(settings)
    return found


def _meant_for_the_build(plan: Plan) -> tuple[str, ...]:
    """A build sees OMP_NUM_THREADS too, but nobody expects another program of that."""
    if not plan.build or plan.build.factors is not None:
        return plan.build_factors
    in_env = (name for variable, text in plan.env.items() if not AT_RUN_TIME.fullmatch(variable) for name in text.names)
    return plan.space.factors_behind([*plan.factors_named_in("build", "cwd", "setup"), *in_env])


def identical_levels(
    levels: Mapping[str, Sequence[str]], built: Iterable[Setting], groups: Sequence[Sequence[Setting]]
) -> dict[str, list[list[str]]]:
    """For each factor, the groups of its levels that never made a difference to the program.

    `built` holds the settings that were built, and `groups` those among them that gave one program.
    """

    def key(setting: Setting) -> tuple[str, ...]:
        return tuple(setting[name] for name in levels)

    program = {key(setting): number for number, group in enumerate(groups) for setting in group}
    for setting in built:
        program.setdefault(key(setting), len(groups) + len(program))
    found = {}
    for position, (name, labels) in enumerate(levels.items()):
        by_level: dict[str, Programs] = {}
        for setting_key, number in program.items():
            others = setting_key[:position] + setting_key[position + 1 :]
            by_level.setdefault(setting_key[position], {})[others] = number
        if alike := _alike([label for label in labels if label in by_level], by_level):
            found[name] = alike
    return found


def _alike(labels: Sequence[str], by_level: Mapping[str, Programs]) -> list[list[str]]:
    groups: list[list[str]] = []
    for label in labels:
        for group in groups:
            if all(_are_same(by_level[label], by_level[other]) for other in group):
                group.append(label)
                break
        else:
            groups.append([label])
    return [group for group in groups if len(group) > 1]


def _are_same(first: Programs, second: Programs) -> bool:
    """Wherever both were built. A search may have built them nowhere side by side: then all must be one program."""
    if shared := first.keys() & second.keys():
        return all(first[others] == second[others] for others in shared)
    return len({*first.values(), *second.values()}) == 1
