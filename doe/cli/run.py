"""`doe run`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from doe.cli.options import PATH, duration, json_option, levels_option, verdict_options

if TYPE_CHECKING:
    from doe.api.run_plan import RunResult

UNDECIDED = 4
"""The exit status of a gate that has no verdict."""


def start_launcher_early() -> None:
    """It starts on another core while the plan's libraries load, and ends with the command."""
    from doe.collectors.process.launcher_process import started_early

    click.get_current_context().with_resource(started_early())


@click.command("run")
@click.argument("plan", type=PATH)
@click.option("-o", "--output", type=PATH, default="results.csv", show_default=True, help="The results table.")
@click.option("--fresh", is_flag=True, help="Rename the old results and start anew.")
@click.option("--extend", is_flag=True, help="Keep the old runs though levels or factors were added or dropped.")
@click.option("--retry", is_flag=True, help="Run the failed and timed-out rows again.")
@levels_option
@click.option("--max-time", type=duration, metavar="SECONDS", help="Stop at a point that can be resumed.")
@click.option("--strict", is_flag=True, help="Exit with 1 if any run failed.")
@click.option("--slurm", is_flag=True, help="Run each block as a Slurm job. With --max-time 0, do not wait for them.")
@click.option("--sheet", type=PATH, help="Make the runs in this table, such as a follow-up from `doe plan --after`.")
@verdict_options
@json_option
def command(plan: Path, strict: bool, as_json: bool, **options: Any) -> None:
    """Run a plan. The same command again resumes."""
    if not options["slurm"]:
        start_launcher_early()

    from doe.api.run_plan import run_plan
    from doe.report.progress import progress_display
    from doe.report.run import interruption_note, outcome_page, warnings_page
    from doe.report.strict_json import to_json
    from doe.report.terminal import print_page

    try:
        with progress_display() as show:
            result = run_plan(plan, progress=show, **options)
    except KeyboardInterrupt:
        click.echo(interruption_note(options["output"], fresh=options["fresh"], slurm=options["slurm"]), err=True)
        raise
    print_page(warnings_page(result), sys.stderr)
    asked = {name: options[name] for name in ("baseline", "margin", "fail_if_worse")}
    status = UNDECIDED if asked["fail_if_worse"] and not result.is_whole else 0
    if asked["baseline"] and result.ok and result.is_whole:
        status = _print_with_findings(result, asked, as_json=as_json)
    elif as_json:
        click.echo(to_json(result))
    else:
        print_page(outcome_page(result))
    has_failed = (result.failed or result.timed_out) and (strict or not result.ok)
    if has_failed and not (status and result.ok):  # A gate's verdict says more.
        status = 1
    raise SystemExit(status)


def _print_with_findings(result: "RunResult", asked: dict[str, Any], *, as_json: bool) -> int:
    """Returns the exit status of `doe analyze`."""
    import json

    from doe.api.analyze import analyze
    from doe.report.findings_json import findings_json
    from doe.report.page import Page
    from doe.report.pages.overview import one_screen
    from doe.report.run import outcome_page
    from doe.report.strict_json import plain, to_json
    from doe.report.terminal import print_page

    findings = analyze(result, **asked)
    if as_json:
        click.echo(to_json(json.loads(findings_json(findings)) | plain(result)))
    else:
        # The outcome names the counters that are lacking, once for a table, and the warnings had the rest.
        told = replace(findings, meta=findings.meta and replace(findings.meta, uncounted={}, contradictions={}))
        print_page(Page([*outcome_page(result, findings_follow=True), *one_screen(told)]))
    return findings.gate.outcome.exit_status if findings.gate else 0
