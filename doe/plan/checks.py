"""The mistakes that lie between a plan's keys, each of which is fine alone."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

from doe.errors import InputError, as_input_error, suggest
from doe.plan.command import Command
from doe.plan.document import Location, Mistake
from doe.plan.expression import Expression
from doe.plan.model import BUILD_DIR, PLAN_DIR, PYTHON, RUN_DIR, Plan
from doe.plan.template import NAME, Template
from doe.tables.format import RUN_PREFIX, WALL_TIME

LONE_SURROGATE = re.compile("[\ud800-\udfff]")
"""How Python holds a byte of an argument that is not UTF-8."""


def check_plan(plan: Plan, replaced: Collection[str] = ()) -> None:
    """Raises the first `Mistake`. Conditions may still name the former levels of the `replaced` factors."""
    mistakes = chain(_names(plan), _expressions(plan, replaced), _placeholders(plan), _references(plan))
    if first := next(mistakes, None):
        raise first
    _ = plan.formulas
    try:
        _ = plan.space.example
    except InputError as error:
        failing = [where for where, expression in _conditions(plan) if repr(expression.text) in str(error)]
        raise Mistake(str(error), *(failing[0] if failing else ["constraints"])) from None


def read_template(plan: Plan, name: str, words: dict[str, tuple[str, ...]]) -> Template:
    """The file behind an entry of `templates`, with its placeholders checked."""
    path = plan.folder / (plan.cwd.fill(words) if plan.cwd else "") / plan.templates[name].fill(words)
    with as_input_error(OSError, where=f"cannot read the template for {name}"):
        template = Template(path.read_bytes().decode(errors="surrogateescape"))
    for placeholder in template.names:
        if problem := _unknown_placeholder(plan, placeholder):
            line = template.text[: template.text.index(f"{{{placeholder}}}")].count("\n") + 1
            raise InputError(f"{path}, line {line}: {problem}")
    return template


def unused_factors(plan: Plan) -> tuple[str, ...]:
    """The factors that cannot reach the program. They are allowed, as controls."""
    names = [name for text in plan.fillable.values() for name in text.names]
    words = plan.words(plan.space.example) | {BUILD_DIR: (), RUN_DIR: ()}
    for name in plan.templates:
        try:
            names += read_template(plan, name, words).names
        except InputError:
            return ()  # The build may yet write it, and it may name any factor.
    used = set(plan.space.factors_behind(names))
    for name, parents in reversed(plan.space.parents.items()):
        used.update(parents if name in used else ())
    return tuple(name for name in plan.factors if name not in used)


def _names(plan: Plan) -> Iterator[Mistake]:
    taken = dict.fromkeys((BUILD_DIR, RUN_DIR, PYTHON, WALL_TIME, "user_s", "sys_s", "max_rss_bytes"), "doe")
    taken |= dict.fromkeys(
        plan.counters if len(plan.counters) > 1 else set(plan.counters) - {"auto", "none"}, "counters"
    )
    for key in ("factors", "derived", "metrics"):
        for name in getattr(plan, key):
            if not (re.fullmatch(NAME, name) or (key == "metrics" and name.strip() and name.isprintable())):
                yield Mistake("a name starts with a letter, and holds only letters, digits, _, - and .", key, name)
            if key == "metrics" and plan.metrics[name].reads_regions:
                continue  # Each of its columns starts with a region's name.
            if name in taken or name.startswith(RUN_PREFIX):
                owner = (
                    f"is already used by {taken[name]}" if name in taken else f"starts with {RUN_PREFIX}, as doe's do"
                )
                yield Mistake(f"this name {owner}. Choose another.", key, name)
            taken[name] = key
    for name, factor in plan.factors.items():
        if LONE_SURROGATE.search("".join(factor.labels)):
            yield Mistake("a level is not UTF-8 text, so the table could not hold it", "factors", name)
    for name in plan.env:
        if not name or "=" in name:
            yield Mistake("write a variable as `NAME: value`", "env", name)


def _conditions(plan: Plan) -> Iterator[tuple[Location, Expression]]:
    yield from ((("factors", name, "only_if"), f.only_if) for name, f in plan.factors.items() if f.only_if)
    yield from ((("derived", name), formula) for name, formula in plan.derived.items())
    yield from ((("constraints", index), constraint) for index, constraint in enumerate(plan.constraints))


def _expressions(plan: Plan, replaced: Collection[str]) -> Iterator[Mistake]:
    known = [*plan.factors, *plan.derived]
    for location, expression in _conditions(plan):
        for name in expression.names:
            if name not in known:
                is_level = any(name in factor.levels for factor in plan.factors.values())
                mend = f"A level goes in quotes: '{name}'." if is_level else suggest(name, known)
                yield Mistake(f"{name!r} is not a factor or a derived value. {mend}", *location)
    formulas = [(("metrics", name), metric.formula) for name, metric in plan.metrics.items() if metric.formula]
    for location, expression in (*_conditions(plan), *formulas):
        yield from _misused_levels(plan, expression, location, replaced)


def _misused_levels(
    plan: Plan, expression: Expression, location: Location, replaced: Collection[str]
) -> Iterator[Mistake]:
    for name in sorted(expression.numeric_names & plan.factors.keys()):
        for label, level in plan.factors[name].levels.items():
            if level.number is None:
                mend = f"Compare it instead, as in {name} == '{label}'."
                yield Mistake(f"{name} is used as a number, but its level {label!r} is none. {mend}", *location)
    for name, text in sorted(expression.quoted_levels):
        if name in plan.factors and name not in replaced and text not in plan.factors[name].levels:
            yield Mistake(f"{name} has no level {text!r}. {suggest(text, plan.factors[name].levels)}", *location)


def _unknown_placeholder(plan: Plan, name: str) -> str | None:
    known = [*plan.factors, *plan.derived, PLAN_DIR, RUN_DIR, PYTHON, *([BUILD_DIR] if plan.build else [])]
    if name in known:
        return None
    if name == BUILD_DIR:
        return "{build_dir} needs a `build`"
    return f"{{{name}}} is not a factor or a derived value. {suggest(name, known)} For braces, write {{{{{name}}}}}."


def _placeholders(plan: Plan) -> Iterator[Mistake]:
    for location, text in plan.fillable.items():
        for name in text.names:
            if problem := _unknown_placeholder(plan, name):
                yield Mistake(problem, *location)
            if name == RUN_DIR and location[0] in ("build", "setup", "slurm"):
                yield Mistake("{run_dir} does not exist yet when this runs", *location)
        for name in sorted(text.embedded_names & plan.factors.keys()) if isinstance(text, Command) else ():
            if long := [level for level in plan.factors[name].levels.values() if len(level.words) > 1]:
                yield Mistake(
                    f"{{{name}}} is part of a longer argument, but its level {long[0].label!r} is several arguments. "
                    f"Let {{{name}}} stand alone, or write the level as one text: {' '.join(long[0].words)!r}.",
                    *location,
                )


def _references(plan: Plan) -> Iterator[Mistake]:
    for key, names in (("build", plan.build.factors or () if plan.build else ()), ("baseline", plan.baseline)):
        for name in names:
            if name not in plan.factors:
                yield Mistake(f"{name!r} is not a factor. {suggest(name, plan.factors)}", key)
    for name, label in plan.baseline.items():
        if label not in plan.factors[name].levels:
            yield Mistake(f"there is no level {label!r}. {suggest(label, plan.factors[name].levels)}", "baseline", name)
    if plan.baseline and not plan.space.allows(plan.baseline):
        yield Mistake("this setting breaks a constraint", "baseline")
    for name in sorted(set(plan.maximize) & set(plan.minimize)):
        yield Mistake(f"{name!r} is under `maximize` too", "minimize")
    for key in ("response", "maximize", "minimize"):
        for name in set(getattr(plan, key)) & plan.factors.keys():
            yield Mistake(f"{name!r} is a factor, not something measured", key)
