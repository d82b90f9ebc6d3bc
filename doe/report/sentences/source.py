"""What was analysed, and in which roles."""

from collections.abc import Iterator
from pathlib import Path

from doe.analysis.anova.effects.results import Standing
from doe.analysis.looks import Looks, Stop
from doe.analysis.options import ALPHA
from doe.measure import Kind
from doe.report.display import Analysis
from doe.report.page import Block, Heading, Note, Point
from doe.report.sentences.why import ASSOCIATION
from doe.report.units import count, known, listing, number

MOST_FACTORS_NAMED = 20
UNSIZED = (Standing.NEGLIGIBLE, Standing.NOT_FOUND, Standing.LEAKED)
"""The standings whose sentences give no interval."""
UNTIL = {
    None: "as the results came in",
    Stop.CLEAR: "until the answer was clear",
    Stop.MOST: "up to the plan's limit",
    Stop.TIME: "until the time was up",
    Stop.FUTILE: "as long as more could help",
}


def source_blocks(findings: Analysis) -> Iterator[Block]:
    structure = findings.structure
    counts = {"run": findings.rows.read, "factor": len(structure.factors), "metric": len(structure.metrics)}
    sizes = [count(how_many, noun) for noun, how_many in counts.items() if how_many]
    yield Heading(f"{experiment_name(findings)}: {', '.join(sizes)}")
    yield from reading_notes(findings)
    yield from plan_cautions(findings)


def experiment_name(findings: Analysis) -> str:
    tables = listing((Path(name).name for name in findings.sources), 3)
    name = findings.meta.plan.get("name") if findings.meta else None
    return f"{name} ({tables})" if name else tables


def reading_notes(findings: Analysis) -> Iterator[Note]:
    """The roles that were guessed, what reading the tables had to say, and how they grew."""
    structure = findings.structure
    factors = (
        f"{name} ({len(levels):,} levels)" if len(levels) > 2 else name for name, levels in structure.levels.items()
    )
    guesses = {
        "response": f"response {listing(structure.responses) or 'none'}",
        "factors": f"factors {listing(factors, MOST_FACTORS_NAMED) or 'none'}",
    }
    if roles := [role for role in guesses if role in findings.inferred]:
        options = listing((f"--{role}" for role in roles), last="or")
        yield Note(f"Inferred: {'; '.join(guesses[role] for role in roles)}. If that is wrong, give {options}.")
    yield from map(Note, findings.notes)
    if findings.looks:
        yield Note(_looks(findings.looks))


def _looks(looks: Looks) -> str:
    grown = f"Blocks were added {UNTIL[looks.stop]}."
    if looks.alpha >= ALPHA:
        return f"{grown} --classic does not allow for the repeated looks, so its intervals are too narrow."
    return f"{grown} Verdicts and intervals allow for the repeated looks: a p must be below {number(looks.alpha, 2)}."


def plan_cautions(findings: Analysis) -> Iterator[Point]:
    """What running the plan brought to light, and the meta file keeps."""
    yield from (Point(text, warning=True) for text in (findings.meta.contradictions if findings.meta else {}).values())
    for factor, groups in (findings.meta.identical_builds if findings.meta else {}).items():
        for levels in groups:
            text = (
                f"{factor} = {listing(levels)} built identical programs, so the build made no difference between them."
            )
            yield Point(text, warning=True)


def conventions(whole: Analysis) -> Iterator[str]:
    """How to read the numbers in the sentences."""
    parts = [findings for findings in whole.groups.values() or [whole] if not findings.tuning]
    tables = [anova for findings in parts for anova in findings.responses if anova.effects]
    sized = [effect for anova in tables for effect in anova.effects if effect.standing not in UNSIZED]
    stated = [pair for effect in sized for pair in effect.headline]
    stated += [pair for anova in tables for pair in anova.comparisons if not pair.is_alike]
    if any(known(pair.difference_low) and known(pair.difference_high) for pair in stated):
        yield "Ranges in brackets are 95% intervals."
        if any(effect.standing is Standing.MEASURED for anova in tables for effect in anova.effects):
            yield "Without repeats, they take the smaller effects for noise."
    if logged := dict.fromkeys(anova.column for anova in tables if anova.transform == "log"):
        yield f"Means of {listing(logged)} are geometric."
    yield from assumed_directions(whole)
    is_counted = any(spot.counts for findings in parts for found in findings.hotspots for spot in found.functions[:1])
    if is_counted or any(found.suspects or found.moved for findings in parts for found in findings.explanations):
        yield ASSOCIATION


def assumed_directions(whole: Analysis) -> Iterator[str]:
    parts = [] if whole.meta or whole.tuning else whole.groups.values() or [whole]
    measures = {anova.column: anova.measure for findings in parts for anova in findings.responses if anova.effects}
    for name, measure in measures.items():
        if measure.kind in (Kind.UNKNOWN, Kind.RATIO) and not measure.higher_is_better:
            yield f"Lower {name} is taken as better; if it is not, give --maximize."


def counting_points(findings: Analysis) -> Iterator[Point]:
    """What the machine could not count, and what was only simulated."""
    if findings.meta and (uncounted := findings.meta.uncounted):
        text = f"This machine could not count {listing(uncounted, 4, 'or')}. For the reason and the mend: doe doctor"
        yield Point(text, minor=True)
    if simulated := [name for name in findings.structure.metrics if findings.structure.measure(name).simulated]:
        yield Point(f"Simulated by Cachegrind, not counted by the processor: {listing(simulated, 4)}.")
