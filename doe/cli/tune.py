"""`doe tune`."""

from pathlib import Path
from typing import Any

import click

from doe.cli.options import NAMES, PATH, duration, json_option, levels_option
from doe.cli.run import start_launcher_early

LIVE_ONLY = {
    "max_time": "--max-time",
    "pairs": "--pairs",
    "levels": "--set",
    "fresh": "--fresh",
    "slurm": "--slurm",
    "finish_slow": "--finish-slow",
}
REPLAY_ONLY = {
    "factors": "--factors",
    "response": "--response",
    "maximize": "--maximize",
    "minimize": "--minimize",
    "where": "--where",
}


@click.command("tune")
@click.argument("plan", type=PATH, required=False)
@click.option("--budget", type=int, metavar="RUNS", help="How many runs the search may make.  [default: 100]")
@click.option("--max-time", type=duration, metavar="SECONDS", help="How long the search may take.")
@click.option("--strategy", metavar="NAME", help="model (the default), exhaustive, random, individual or gde3.")
@click.option("--seed", type=int, help="Fixes the search's random choices.")
@click.option("--pairs", type=int, help="Pairs of runs, outside the budget, that confirm the gain.  [default: 10]")
@click.option("-o", "--output", type=PATH, help="The table of trials.  [default: trials.csv; none in a replay]")
@click.option("--fresh", is_flag=True, help="Rename the old trials and start anew.")
@click.option("--require", metavar="CONDITION", multiple=True, help="What the best must meet, as in 'error < 1e-6'.")
@click.option("--finish-slow", is_flag=True, help="Never stop a trial for being far slower than the best.")
@click.option("--slurm", is_flag=True, help="Run each trial as a Slurm job.")
@click.option("--jobs", type=int, metavar="N", help="How many trials run at once.  [default: 4; 1 in a replay]")
@levels_option
@click.option("--replay", type=PATH, metavar="TABLE", help="Look settings up in a fully measured table; run nothing.")
@click.option("--factors", type=NAMES, help="In a replay, the columns that make a setting.")
@click.option("--response", metavar="a,b", help="In a replay, the column to make best, or several to trade off.")
@click.option("--maximize", type=NAMES, help="In a replay, the columns for which higher is better.")
@click.option("--minimize", type=NAMES, help="In a replay, the rates for which lower is better.")
@click.option("--where", metavar="NAME=a,b", multiple=True, help="In a replay, keep only these rows.")
@json_option
def command(plan: Path | None, replay: Path | None, as_json: bool, **options: Any) -> None:
    """Search for the best setting, then confirm it. The same command again resumes."""
    if (plan is None) == (replay is None):
        raise click.UsageError("give either a PLAN to run, or --replay TABLE")
    given = {name: value for name, value in options.items() if value is not False and value not in (None, (), {})}
    for name, option in (LIVE_ONLY if replay else REPLAY_ONLY).items():
        if name in given:
            reason = "needs a PLAN" if replay else "is for --replay: a plan says its own"
            raise click.UsageError(f"{option} {reason}")

    if plan and not options["slurm"]:
        start_launcher_early()

    from doe.api.tune import DEFAULT_OUTPUT, tune_plan, tune_replay
    from doe.report.progress import progress_display
    from doe.report.run import interruption_note
    from doe.report.strict_json import to_json
    from doe.report.terminal import print_page
    from doe.report.tuning import tuning_outcome

    if replay:
        found = tune_replay(replay, **given)
    else:
        try:
            with progress_display() as show:
                found = tune_plan(plan or "", progress=show, **given)
        except KeyboardInterrupt:
            table = Path(given.get("output", DEFAULT_OUTPUT))
            click.echo(interruption_note(table, fresh=options["fresh"], slurm=options["slurm"]), err=True)
            raise
    if as_json:
        click.echo(to_json(found))
    else:
        print_page(tuning_outcome(found))
