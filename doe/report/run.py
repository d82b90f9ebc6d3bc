"""The summary of `doe run` in words."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from doe.analysis.looks import Stop
from doe.plan.space import Setting
from doe.report.builds import identical_builds_warning
from doe.report.page import Block, Code, Note, Page, Point
from doe.report.units import count, listing, names_by_value
from doe.run.loop import Ending
from doe.run.progress import setting_text
from doe.run.summary import Summary, Trouble, displaced_note
from doe.tables.format import Status

MOST_TROUBLES_SHOWN = 6
VERBS = {Status.OK: "disturbed", Status.FAILED: "failed", Status.TIMEOUT: "timed out"}
STOPS = {
    Stop.CLEAR: "The answer is clear.",
    Stop.MOST: "That is as many replicates as the plan allows, and the answer is still open. A larger `to` goes on.",
    Stop.FUTILE: "More runs would not make the answer clearer.",
}


def outcome_page(summary: Summary, *, findings_follow: bool = False) -> Page:
    """What was measured, and what to do next."""
    blocks: list[Block] = [_headline(summary)]
    if summary.new == summary.recorded:  # Otherwise the call that began the table has said it.
        blocks += _counters(summary)
    blocks.append(Note(summary.watching or ""))
    if not (findings_follow and summary.ending is Ending.FINISHED):
        blocks += _next_step(summary)
    return Page(blocks)


def warnings_page(summary: Summary) -> Page:
    """The troubles, and what the findings will repeat from the meta file."""
    builds = dict.fromkeys(map(_differing_levels, summary.identical_builds))
    contradictions = (Point(text, warning=True) for text in summary.contradictions)
    return Page([*troubles_page(summary), *map(identical_builds_warning, builds), *contradictions])


def troubles_page(summary: Summary, *, with_logs: bool = True) -> Page:
    """The runs that failed or were disturbed, the metrics that could not be read, and files that were written over."""
    points = [
        _trouble(trouble if with_logs else replace(trouble, log=None))
        for trouble in summary.troubles[:MOST_TROUBLES_SHOWN]
    ]
    if more := sum(len(trouble.runs) for trouble in summary.troubles[MOST_TROUBLES_SHOWN:]):
        points.append(Point(f"See the column run_note for {count(more, 'more run')}.", warning=True))
    points += [Point(f"The metric {name} {reason}", warning=True) for name, reason in summary.unread.items()]
    points += [Point(displaced_note(copy), warning=True) for copy in summary.displaced]
    return Page(points)


def _differing_levels(settings: Sequence[Setting]) -> str:
    """`(opt = -O2) and (opt = -O3)`."""
    names = [name for name in settings[0] if len({setting[name] for setting in settings}) > 1]
    return listing(dict.fromkeys(f"({setting_text({name: setting[name] for name in names})})" for setting in settings))


def interruption_note(table: Path, *, fresh: bool, slurm: bool) -> str:
    again = "The same command, without --fresh," if fresh else "The same command"
    if slurm:
        return f"The jobs go on without doe. {again} collects their results; scancel ends them."
    return f"Every finished run is in {table}. {again} resumes."


def _headline(summary: Summary) -> str:
    recorded = summary.recorded
    tallies = {"ok": summary.ok, "failed": summary.failed, "timed out": summary.timed_out}
    tally = ", ".join(f"{number:,} {word}" for word, number in tallies.items() if number)
    holds = (
        count(recorded, "run") if recorded == summary.planned else f"{recorded:,} of {count(summary.planned, 'run')}"
    )
    headline = f"{summary.path} holds {holds}{': ' + tally if tally else ''}."
    if summary.ending == Ending.FINISHED and not summary.new:
        dates = (summary.first_started, summary.last_started)
        times = dict.fromkeys(date[: len("2025-01-31T12:00")].replace("T", " ") for date in dates if date)
        return f"{headline} They were measured {' to '.join(times)}, and nothing was run now. --fresh measures anew."
    return headline


def _counters(summary: Summary) -> Iterator[Block]:
    for source, names in names_by_value(summary.counters).items():
        yield Note(f"From {source}: {listing(names, most=12)}.")
    if summary.uncounted:
        yield Note(f"Not counted: {listing(summary.uncounted, 3)}. For the reason and the mend: doe doctor")


def _next_step(summary: Summary) -> Iterator[Block]:
    match summary.ending:
        case Ending.FAILING:
            yield (
                "It stopped early: its first runs all failed. Mend the cause, and add --retry. "
                "If these failures are expected, the same command goes on."
            )
        case Ending.OUT_OF_TIME:
            yield "The time is up. The same command resumes."
        case Ending.QUEUED:
            yield "The jobs go on without doe. The same command collects their results."
        case Ending.FINISHED if summary.ok:
            yield f"{STOPS[summary.stop]} Next:" if summary.stop in STOPS else "Next:"
            yield Code(f"doe analyze {shlex.quote(str(summary.path))}")
        case Ending.FINISHED:
            yield "No run succeeded. Mend the cause, and add --retry."


def _trouble(trouble: Trouble) -> Point:
    runs = f"Run {trouble.runs[0]}" if len(trouble.runs) == 1 else count(len(trouble.runs), "run")
    levels = f" ({setting_text(trouble.shared_levels)})" if trouble.shared_levels else ""
    details = [f"The end of run {trouble.runs[0]}'s output is in {os.path.relpath(trouble.log)}"] if trouble.log else []
    return Point(f"{runs} {VERBS[trouble.status]}{levels}: {trouble.note}", details, warning=True)
