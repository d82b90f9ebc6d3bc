"""`doe analyze`."""

from pathlib import Path
from typing import Any

import click

from doe.cli.options import NAMES, PATH, Command, json_option, verdict_options

_OPTIONS = [
    click.option("--factors", type=NAMES, help="The columns that were set. Default: the meta file's, or inferred."),
    click.option("--response", type=NAMES, help="What to explain. Default: the elapsed time, or a throughput."),
    click.option("--metrics", type=NAMES, help="Other measurements. 'none' is an empty list."),
    click.option("--maximize", type=NAMES, default="none", help="Responses for which higher is better, as a rate is."),
    click.option("--minimize", type=NAMES, default="none", help="Rates for which lower is better."),
    click.option("--block", metavar="COL", help="The blocking column."),
    click.option("--plot", "plots", type=NAMES, multiple=True, help="A whole plot's columns. Repeat for subplots."),
    click.option("--where", multiple=True, metavar="FILTER", help="Keep rows with opt=O2,O3, opt!=O0 or 'n>=100'."),
    click.option("--by", type=NAMES, default="none", help="Analyse each group of these columns alone."),
    click.option("--pivot", type=NAMES, default="none", metavar="NAMES,VALUES", help="A long table's two columns."),
    click.option("--name-pattern", metavar="PATTERN", help="Factors in the files' names: '{opt}_t{threads}_*.csv'."),
    click.option("--order", type=int, metavar="N", help="Highest interaction. Default: 2, or as the data demand."),
    click.option("--terms", type=NAMES, metavar="a:b,c:d", help="Fit the main effects and just these interactions."),
    click.option("--ss-type", type=click.Choice([2, 3]), default=2, help="Type of sums of squares. Default: 2."),
    click.option(
        "--transform",
        type=click.Choice(["auto", "none", "log"], case_sensitive=False),
        default="auto",
        help="auto, the default, takes logs of columns that are all positive.",
    ),
    click.option("--classic", is_flag=True, help="The textbook's ANOVA, as R's."),
    verdict_options,
    click.option("--require", multiple=True, metavar="'error < 1e-6'", help="What the best setting must meet."),
    click.option("--keep", type=int, metavar="K", help="Size of the metric subset. Default: their dimension."),
]


def analysis_options(command: Command) -> Command:
    """The options that `analyze` and `report` share, named as the arguments of `doe.analyze`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@click.command("analyze")
@click.argument("tables", nargs=-1, required=True, type=PATH)
@analysis_options
@click.option("--resample", is_flag=True, help="Also find how stable the choice of metrics is, and cross-validate.")
@click.option("--full", is_flag=True, help="Print every sentence, then the tables. Default: about one screen.")
@json_option
def command(tables: tuple[Path, ...], as_json: bool, full: bool, **options: Any) -> None:
    """Find which factors matter, and which metrics tell why."""
    from doe.api.analyze import analyze
    from doe.report.display import print_findings
    from doe.report.findings_json import findings_json

    findings = analyze(tables, **options)
    if as_json:
        click.echo(findings_json(findings))
    else:
        print_findings(findings, full=full or options["resample"])
    if findings.gate:
        raise SystemExit(findings.gate.outcome.exit_status)
