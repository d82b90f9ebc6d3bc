"""`doe init`."""

import shlex
from pathlib import Path

import click

from doe.api.init import REGION, STARTER, examples, init
from doe.cli.options import PATH, json_option


def _complete(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    return [name for name in [*examples(), REGION] if name.startswith(start)]


@click.command("init", epilog=f"Examples: {', '.join(examples())}.")
@click.argument("example", default=STARTER, shell_complete=_complete)
@click.argument("folder", metavar="[DIR]", type=PATH, default=".")
@json_option
def command(example: str, folder: Path, as_json: bool) -> None:
    """Copy an example, or a commented starter plan, to DIR.

    `doe init region` writes doe_region.py instead: doe.region for a program whose Python has no doe.
    """
    from doe.report.strict_json import to_json

    path = init(example, folder)
    if example == REGION:
        kind, following = "module", f"Keep it beside your program, and write there: from {path.stem} import region"
    else:
        kind, following = "plan", f"Next: doe run {shlex.quote(str(path))}"
    click.echo(to_json({kind: path}) if as_json else f"Wrote {path}. {following}")
