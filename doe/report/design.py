"""What `doe plan` prints."""

import math
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

from doe.design.follow_up import FollowUp
from doe.design.forecast import ExpectedNoise, Sensitivity
from doe.design.preview import Preview
from doe.plan.design import NUMERALS
from doe.report.page import Block, Code, Heading, Note, Page, Point, Table
from doe.report.strict_json import to_json
from doe.report.units import count, duration, listing, number, percent

MOST_CHAINS = 20
MOST_ALIASES = 8
TITLES = {
    "full": "Full factorial",
    "fractional": "Two-level fraction",
    "plackett-burman": "Plackett-Burman design",
    "definitive-screening": "Definitive screening design",
    "central-composite": "Central composite design",
    "box-behnken": "Box-Behnken design",
    "latin-hypercube": "Latin hypercube",
    "optimal": "D-optimal design",
    "fold-over": "Fold-over",
    "augmentation": "D-optimal follow-up",
}
RESOLUTIONS = {
    3: "main effects are clear of each other, but not of two-factor interactions",
    4: "main effects are clear of two-factor interactions, but some of those cannot be told from each other",
    5: "main effects and two-factor interactions are all clear of each other",
}


def design_json(preview: Preview) -> str:
    return to_json({entry.name: getattr(preview, entry.name) for entry in fields(preview) if entry.name != "sheet"})


def design_page(preview: Preview) -> Page:
    return Page([*_outline(preview), *_aliases(preview), *_power(preview)])


def warnings_page(preview: Preview) -> Page:
    return Page(Point(warning, warning=True) for warning in preview.warnings)


def next_commands(preview: Preview, plan: Path, sheet: Path | None, earlier: Sequence[Path]) -> Page:
    if preview.follow_up is None:
        return Page([Note(f"Wrote {sheet}, in the order of seed {preview.seed}.")] if sheet else [])
    if sheet is None:
        return Page([Note("Add -o next.csv to write these runs.")])
    results, terms = str(sheet.with_name(f"{sheet.stem}-results.csv")), preview.follow_up.terms
    run = ["doe", "run", str(plan), "--sheet", str(sheet), "-o", results]
    analyze = ["doe", "analyze", *map(str, earlier), results]
    if terms is not None:
        analyze += ["--terms", ",".join(terms) or "none"]
    return Page(
        [Heading("Run it, then analyse the batches together"), Code(f"{shlex.join(run)}\n{shlex.join(analyze)}")]
    )


def _outline(preview: Preview) -> Iterator[Block]:
    title = TITLES[preview.follow_up.method if preview.follow_up else preview.design]
    each = preview.runs // preview.replicates
    settings = count(preview.settings, "setting") + (f" in {each:,} runs" if each != preview.settings else "")
    yield Heading(f"{title}: {count(preview.runs, 'run')} ({count(preview.replicates, 'replicate')} of {settings})")
    if preview.is_open_ended:
        yield Point("These come first. More replicates follow until the answer is clear.")
    if preview.duration_s is not None:
        yield Point(f"It will take about {duration(preview.duration_s)}, builds apart.")
    if preview.plots:
        plots = count(preview.plots, "whole plot")
        yield Point(f"It is a split plot, with {plots}. Hard to change: {listing(preview.hard_to_change)}.")
    if preview.forbidden:
        yield Point(f"The constraints take {count(preview.forbidden, 'run')} out of each replicate.")
    if preview.resolution:
        numeral = {value: numeral for numeral, value in NUMERALS.items()}.get(preview.resolution, preview.resolution)
        details = [f"Generators: {', '.join(preview.generators)}"] if preview.generators else []
        yield Point(f"Resolution {numeral}: {RESOLUTIONS[min(preview.resolution, 5)]}.", details)
    if preview.partial_aliasing:
        yield Point(
            "Interactions that these runs cannot fit would leak into the main effects "
            f"(correlations up to {preview.partial_aliasing:.2f})."
        )
    if preview.inestimable:
        yield Point(f"It cannot estimate {listing(preview.inestimable)}.")
    if preview.follow_up:
        yield from _purpose(preview.follow_up)


def _purpose(follow_up: FollowUp) -> Iterator[Block]:
    if follow_up.mirror:
        yield Point("It mirrors the earlier settings, which frees every main effect from two-factor interactions.")
    elif follow_up.folded:
        yield Point(f"It repeats the earlier settings with the levels of {listing(follow_up.folded, 20)} swapped.")
    elif follow_up.terms is None:
        yield Point("With the earlier runs, it estimates every main effect and two-factor interaction.")
    else:
        yield Point(f"With the earlier runs, it estimates {listing(['the main effects', *follow_up.terms], 20)}.")
    for first, *aliases in follow_up.separates:
        yield Point(f"It tells {first}, which was significant, from {listing(aliases)}.")


def _aliases(preview: Preview) -> Iterator[Block]:
    if preview.aliases:
        yield Heading(
            "Effects that still cannot be told apart" if preview.follow_up else "Effects that cannot be told apart"
        )
    for first, aliases in list(preview.aliases.items())[:MOST_CHAINS]:
        more = f" and {len(aliases) - MOST_ALIASES} more" if len(aliases) > MOST_ALIASES else ""
        yield Point(" = ".join([first, *aliases[:MOST_ALIASES]]) + more)
    if len(preview.aliases) > MOST_CHAINS:
        yield Note(f"--json lists all {len(preview.aliases):,} chains.")


def _power(preview: Preview) -> Iterator[Block]:
    if not preview.power or not preview.noise:
        return
    yield Heading("What it can detect")
    testable = [entry for entry in preview.power if math.isfinite(entry.detectable)]
    if testable:
        least, most = (_effect(pick(entry.detectable for entry in testable)) for pick in (min, max))
        size = least if least == most else f"{least} to {most}, depending on the factor,"
        yield Point(f"An effect of {size} with 80% power, {_assumption(preview.noise, preview.plots)}.")
    if untestable := [entry.factor for entry in preview.power if entry not in testable]:
        yield Point(f"These runs cannot test {listing(untestable)}.")
    if preview.effect and (needed := [entry.replicates for entry in preview.power if entry.replicates]):
        scope = "every factor" if len(needed) == len(preview.power) else "the factors that can be tested"
        yield Point(f"An effect of {_effect(preview.effect)} needs `replicates: {max(needed)}` for {scope}.")
    elif preview.effect:
        yield Point(f"No number of replicates within the limit would detect {_effect(preview.effect)}.")
    yield from _power_table(preview.power)
    if not preview.noise.measured and preview.duration_s is None:
        yield Note("For this program's own noise and time, add --pilot RESULTS, or --noise and --run-time.")


def _assumption(noise: ExpectedNoise, plots: int) -> str:
    spread = f"runs vary by {percent(noise.run)}"
    if plots:
        spread += (
            f" and whole plots by {percent(noise.plots[0])}" if noise.plots else " and whole plots by as much again"
        )
    return f"since in the pilot {spread}" if noise.measured else f"if {spread}"


def _power_table(power: Sequence[Sensitivity]) -> Iterator[Block]:
    alike: dict[tuple[str, str], list[str]] = {}
    for entry in sorted(power, key=lambda entry: round(entry.detectable, 6)):
        alike.setdefault((_effect(entry.detectable), number(entry.replicates)), []).append(entry.factor)
    if len(alike) > 1:
        rows = [[listing(factors), *cells] for cells, factors in alike.items()]
        yield Table(["factor", "smallest effect", "replicates needed"], rows).trimmed()


def _effect(size: float) -> str:
    if not math.isfinite(size):
        return ""
    return percent(size) if size < 1 else f"{number(1 + size, 2)} times"
