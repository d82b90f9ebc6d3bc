"""A report's first screen: the question, the answer in a few lines, and what to do."""

from collections.abc import Iterator, Sequence
from itertools import islice, permutations

from doe.analysis.anova.effects.results import Effect, Standing
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.analysis.gate.results import Outcome
from doe.measure import Kind
from doe.report.display import Analysis
from doe.report.page import Block, Note, Page, Point, Title, headed
from doe.report.pages.design import runs_made
from doe.report.pages.tradeoffs import contested_fronts, has_tradeoff, lone_choices
from doe.report.sentences.baseline import baseline_points, gate_point
from doe.report.sentences.cautions import table_cautions, unmended_cautions
from doe.report.sentences.choices import aim_points, use_points
from doe.report.sentences.effects import NO_REPEATS, effect_points
from doe.report.sentences.metrics import subset_blocks
from doe.report.sentences.next_steps import goals
from doe.report.sentences.phrases import level_name, setting
from doe.report.sentences.source import assumed_directions, experiment_name, plan_cautions
from doe.report.sentences.where import located_effects, place
from doe.report.units import count, listing, percent

MOST_LINES = 3
"""Of effects. One more line accounts for the other factors."""
MOST_DETAILS = 2
MOST_GOALS = 2
UNFOUND = {Standing.NEGLIGIBLE: "No practical difference from", Standing.NOT_FOUND: "No effect was found for"}


def question(findings: Analysis) -> Page:
    """The question that the experiment answers, and what was run."""
    structure = findings.structure
    setup = runs_made(findings)
    if structure.factors:
        setup += f", varying {listing(structure.factors, 8)}"
    if structure.responses:
        setup += f". Measured: {listing(structure.responses)}"
    return Page([Title(_question(findings), experiment_name(findings), f"{setup}.")])


def _question(findings: Findings) -> str:
    structure = findings.structure
    if not structure.responses:
        return "What do the metrics measure?"
    is_run_time = [structure.measure(name).kind for name in structure.responses] == [Kind.ELAPSED]
    outcome = "the run time" if is_run_time else listing(structure.responses, 3)
    if findings.baseline:
        factor, base = findings.baseline
        others = [level for level in structure.levels[factor] if level != base]
        rival = setting({factor: others[0]}) if len(others) == 1 else f"any other {factor}"
        if findings.gate:
            return f"Is {rival} more than {percent(findings.gate.margin)} worse than {level_name(base)}?"
        return f"Does {rival} differ from {level_name(base)} in {outcome}?"
    if len(structure.factors) == 1:
        return f"How does {structure.factors[0]} affect {outcome}?"
    return f"What matters most for {outcome}?" if structure.factors else f"What goes with {outcome}?"


def answer(findings: Analysis) -> Page:
    """The answer in a few lines, what limits it, and what to do."""
    cautions = [*plan_cautions(findings), *table_cautions(findings)]
    cautions += [point for anova in findings.responses for point in unmended_cautions(anova)]
    blocks = [*_answer_points(findings), *cautions, *map(Note, assumed_directions(findings))]
    return Page([*headed("The answer", blocks), *headed("What to do", _actions(findings))])


def _answer_points(findings: Findings) -> Iterator[Block]:
    if findings.gate and findings.baseline:
        verdict = gate_point(findings, findings.gate, findings.baseline)
        yield Point(verdict.text, _first(verdict.lines))
    if findings.groups:
        yield from _group_points(findings)
    elif not findings.structure.factors:
        yield from subset_blocks(findings)
    elif findings.tuning:
        return
    elif len(findings.responses) == 1:
        yield from _response_points(findings, findings.responses[0])
    else:
        for anova in findings.responses[:MOST_LINES]:
            yield from _headline(findings, anova, f"{anova.column}: " if anova.measure.is_wall_time else "")
        if has_tradeoff(findings):
            yield Point(f"No setting is best on {'both' if len(findings.responses) == 2 else 'all of them'}.")


def _first(lines: Sequence[str]) -> Sequence[str]:
    return lines if len(lines) <= MOST_DETAILS else [*lines[:MOST_DETAILS], "More are below."]


def _statements(findings: Findings, anova: Anova) -> Iterator[Point]:
    """Against a baseline, the other factors are only circumstances."""
    return baseline_points(findings, anova) if findings.baseline else effect_points(findings, anova)


def _in_short(point: Point, anova: Anova, lead: str = "") -> Point:
    """A statement alone, unless it needs its details: an average that is not the whole truth, or a list's opening."""
    effect = anova.effect(point.factor) if point.factor else None
    needs_details = not effect or effect.standing is Standing.DEPENDS or effect.reverses
    details = [detail.text for detail in point.subpoints if not detail.minor] if needs_details else []
    is_average = effect and effect.standing is Standing.DIFFERS and effect.varies and not anova.comparisons
    if is_average:
        lead = f"{lead}on average, " if lead else "On average, "
    return Point(lead + point.text, _first(details))


def _headline(findings: Findings, anova: Anova, lead: str) -> Iterator[Point]:
    """The largest effect or, if there is none, the word of that."""
    for point in islice(_statements(findings, anova), 1):
        yield _in_short(point, anova, lead if point.factor else f"{anova.column}: ")


def _group_points(findings: Findings) -> Iterator[Point]:
    """A gate's verdict has named the groups that matter."""
    if findings.gate:
        return
    for name, group in islice(findings.groups.items(), MOST_LINES + 1):
        for anova in group.responses[:1]:
            yield from (_in_short(point, anova, f"{name}: ") for point in islice(_statements(group, anova), 1))
    if len(findings.groups) > MOST_LINES + 1:
        yield Point(f"Below: {count(len(findings.groups) - MOST_LINES - 1, 'more group')}.")


def _response_points(findings: Findings, anova: Anova) -> Iterator[Point]:
    points = list(_statements(findings, anova))
    stated = [point for point in points if point.factor]
    if not stated:
        yield from (_in_short(point, anova) for point in points[:MOST_LINES])
        return
    for point in stated[:MOST_LINES]:
        short = _in_short(point, anova)
        yield Point(short.text, short.details, reasons=point.reasons) if len(stated) == 1 else short
    if findings.baseline:
        rest = f"Below: {count(len(anova.comparisons) - MOST_LINES, 'more level')}." if stated[MOST_LINES:] else ""
    else:
        named = {point.factor for point in stated[:MOST_LINES]}
        rest = " ".join(_other_factors([effect for effect in anova.effects if effect.factor not in named]))
    yield Point(rest)
    if any(effect.standing is Standing.MEASURED for effect in anova.effects):
        yield Point(NO_REPEATS)


def _other_factors(effects: Sequence[Effect]) -> Iterator[str]:
    """A sentence for each standing, with all the doubtful ones together."""
    if real := [effect.factor for effect in effects if effect.is_real]:
        yield f"Smaller effects come from {listing(real, 4)}."
    if doubtful := [effect.factor for effect in effects if not effect.is_real and effect.standing not in UNFOUND]:
        yield f"Still open: {listing(doubtful, 4)}."
    for standing, words in UNFOUND.items():
        if names := [effect.factor for effect in effects if effect.standing is standing]:
            yield f"{words} {listing(names, 4, 'or')}."


def _actions(findings: Findings) -> Iterator[Point]:
    if findings.gate:
        yield from _gate_actions(findings, findings.gate.outcome)
    elif has_tradeoff(findings) or _advice_differs(findings):
        yield from (point for anova in findings.responses[:MOST_LINES] for point in aim_points(anova))
        if has_tradeoff(findings) and not findings.baseline:
            yield Point("For a compromise, choose among the blue settings in the figure.")
    elif fronts := contested_fronts(findings):
        for where, chosen in lone_choices(fronts)[:MOST_LINES]:
            yield Point(f"For {where}, use {chosen}." if where else f"Use {chosen}.")
    else:
        for anova in findings.responses[:1]:
            yield from use_points(anova)
            yield from _worker_limits(anova)
    steps = dict.fromkeys(goal for part in findings.groups.values() or [findings] for goal in goals(part))
    if steps:
        yield Point(f"To know more, {', and '.join(islice(steps, MOST_GOALS))}.")


def _gate_actions(findings: Findings, outcome: Outcome) -> Iterator[Point]:
    if outcome is Outcome.PASS:
        yield Point("Nothing that was measured stands in the way of the change.")
    elif outcome is Outcome.WORSE:
        factor, base = findings.baseline or ("", "")
        located = [found for anova in findings.responses for found in located_effects(findings, anova)]
        spots = [found.functions[0] for found in located if (found.factor, found.reference) == (factor, base)]
        start = f" Look first at {place(spots[0])}." if spots else ""
        yield Point(f"Keep {setting({factor: base})} until the loss is mended, or judged worth it.{start}")


def _advice_differs(findings: Findings) -> bool:
    """Whether two responses favour different levels of a factor. Noise can hide that from the front."""
    choices = [{pair for advice in anova.advice for pair in advice.setting.items()} for anova in findings.responses]
    return any(
        factor in dict(theirs) and (factor, level) not in theirs
        for ours, theirs in permutations(choices, 2)
        for factor, level in ours
    )


def _worker_limits(anova: Anova) -> Iterator[Point]:
    """Where more workers stop paying, if that is the same in all circumstances."""
    for effect in anova.effects:
        limits = {growth.stops_paying for growth in effect.growth}
        if len(limits) == 1 and (limit := limits.pop()):
            yield Point(f"Going beyond {setting({effect.factor: limit})} does not pay.")
