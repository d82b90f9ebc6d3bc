"""Option types that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from doe.tables.options import names

Command = TypeVar("Command", bound=Callable[..., Any])


def read_levels(
    _context: click.Context, _option: click.Parameter, assignments: tuple[str, ...]
) -> dict[str, list[str]]:
    levels: dict[str, list[str]] = {}
    for assignment in assignments:
        name, equals, labels = assignment.partition("=")
        if not (equals and labels.strip()):
            raise click.BadParameter(f"write {assignment!r} as FACTOR=LEVEL,LEVEL")
        levels.setdefault(name.strip(), []).extend(label.strip() for label in labels.split(","))
    return levels


def duration(typed: str) -> float:
    from doe.tables.units import seconds_in  # `doe --help` need not wait for it.

    return seconds_in(typed)


NAMES = click.types.FuncParamType(names)
NAMES.name = "a,b"
PATH = click.Path(path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
levels_option = click.option(
    "--set", "levels", metavar="NAME=a,b", multiple=True, callback=read_levels, help="Replace a factor's levels."
)


def verdict_options(command: Command) -> Command:
    """What is asked of the runs, named as the arguments of `doe.analyze`."""
    options = [
        click.option("--margin", default="2%", metavar="2%", help="Levels this close are equivalent."),
        click.option("--baseline", metavar="FACTOR=LEVEL", help="Compare each other level with this one."),
        click.option("--fail-if-worse", metavar="2%", help="Exit 3 if a level is worse by more; 4 if that is unclear."),
    ]
    for option in reversed(options):
        command = option(command)
    return command
