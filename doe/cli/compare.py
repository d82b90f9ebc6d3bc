"""`doe compare`."""

from typing import TYPE_CHECKING, Any

import click

from doe.cli.options import NAMES, PATH, duration, json_option, read_levels, verdict_options
from doe.cli.run import start_launcher_early

if TYPE_CHECKING:
    from doe.report.compare import Compared

PLAN_KEYS = (
    *("build", "setup", "before", "after", "check", "env", "stdin", "cwd", "cpus", "ok_exit"),
    *("warmup", "timeout", "replicates", "seed", "counters", "profile", "metrics", "response", "maximize"),
)


def _pairs(_context: click.Context, option: click.Parameter, assignments: tuple[str, ...]) -> dict[str, str]:
    if wrong := [text for text in assignments if "=" not in text]:
        raise click.BadParameter(f"write {wrong[0]!r} as {option.metavar}")
    return dict(text.split("=", 1) for text in assignments)


@click.command("compare")
@click.argument("commands", nargs=-1, required=True)
@click.option(
    "--factor", "factors", metavar="NAME=a,b", multiple=True, callback=read_levels, help="Levels to put in for {NAME}."
)
@verdict_options
@click.option("--max-time", type=duration, metavar="SECONDS", help="Stop then. Default: after 60 s and ten replicates.")
@click.option("--shell/--no-shell", default=None, help="Give the commands to bash. Default: if one of them needs it.")
@click.option("--build", metavar="COMMAND", help="Run once for each level that it names, into {build_dir}.")
@click.option("--setup", metavar="LINE", multiple=True, help="For a login shell, whose environment the runs get.")
@click.option("--before", metavar="COMMAND", help="Run before each run, untimed.")
@click.option("--after", metavar="COMMAND", help="Run after each run, untimed.")
@click.option("--check", metavar="COMMAND", help="Reads each run's output, and fails the run by failing.")
@click.option("--env", metavar="NAME=VALUE", multiple=True, callback=_pairs, help="Set a variable.")
@click.option("--stdin", metavar="FILE", help="The commands' input.")
@click.option("--cwd", metavar="FOLDER", help="Where the commands run.")
@click.option("--cpus", metavar="0-3,8", help="The processors to pin the runs to.")
@click.option("--ok-exit", type=NAMES, metavar="0,1", help="The exit statuses that are no failure.")
@click.option("--keep-going", is_flag=True, help="Go on after a failed run.")
@click.option("--warmup", type=int, metavar="N", help="Unrecorded runs of each setting.")
@click.option("--timeout", type=duration, metavar="SECONDS", help="Stop a run after this.")
@click.option("--replicates", metavar="N", help="Run each setting so many times. Default: until it is clear.")
@click.option("--seed", type=int, help="For the order of the runs.")
@click.option("--counters", type=NAMES, help="The events to count.")
@click.option("--profile", metavar="auto|true|false", help="Whether to sample where the time goes.")
@click.option(
    "--metric", "metrics", metavar="NAME=PATTERN", multiple=True, callback=_pairs, help="A number in the output."
)
@click.option("--response", type=NAMES, help="What to judge by. Default: wall_s.")
@click.option("--maximize", type=NAMES, help="Responses for which higher is better.")
@click.option("-o", "--output", type=PATH, help="Keep the results in this table. The same command again resumes.")
@click.option("--fresh", is_flag=True, help="Rename the old results in that table and start anew.")
@click.option("--write-plan", type=PATH, metavar="FILE", help="Also write the plan as YAML, for doe run.")
@json_option
def command(commands: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find which of some commands is faster, and why.

    \b
    doe compare 'gzip -1 -c big.txt' 'gzip -9 -c big.txt'
    doe compare './solve --threads={t}' --factor t=1,2,4
    """
    start_launcher_early()

    from doe.api.compare import Interrupted, compare
    from doe.report.progress import progress_display

    options["metrics"] = {name: {"pattern": pattern} for name, pattern in options["metrics"].items()}
    if options["counters"] == []:
        options["counters"] = "none"
    given = {name: value for name, value in options.items() if name not in PLAN_KEYS or value not in (None, (), {})}
    try:
        with progress_display(quiet_start=True) as show:
            findings = compare(*commands, progress=show, **given)
    except Interrupted as interruption:
        _print(interruption.findings, as_json=as_json)
        raise
    _print(findings, as_json=as_json)
    if findings.gate:
        raise SystemExit(findings.gate.outcome.exit_status)


def _print(findings: "Compared", *, as_json: bool) -> None:
    from doe.report.compare import comparison_page
    from doe.report.findings_json import findings_json
    from doe.report.terminal import print_page

    if as_json:
        click.echo(findings_json(findings))
    else:
        print_page(comparison_page(findings))
