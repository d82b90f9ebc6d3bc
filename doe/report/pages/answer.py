"""A report's first screen: the question, the answer in a few lines, and what to do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, permutations

from doe.analysis.anova.effects.results import Standing
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.analysis.gate.results import Outcome
from doe.measure import Kind
from doe.report.display import Analysis
from doe.report.page import Block, Note, Page, Point, Title, headed
from doe.report.pages.design import runs_made
from doe.report.pages.tradeoffs import contested_fronts, has_tradeoff, lone_choices
from doe.report.sentences.baseline import baseline_points, gate_point
from doe.report.sentences.cautions import grave_cautions, table_cautions
from doe.report.sentences.choices import aim_points, use_points
from doe.report.sentences.dependence import host_reversal
from doe.report.sentences.effects import NO_REPEATS, effect_points
from doe.report.sentences.growth import has_curve, sparing_point
from doe.report.sentences.in_short import groups_by_effect, other_factors, short_point, stated_effects
from doe.report.sentences.metrics import subset_blocks
from doe.report.sentences.next_steps import goals
from doe.report.sentences.phrases import compare, level_name, setting
from doe.report.sentences.source import assumed_directions, experiment_name, plan_cautions
from doe.report.sentences.where import located_effects, place
from doe.report.sentences.why import reasons_for
from doe.report.units import count, listing, percent

MOST_LINES = 3
"""Of effects. One more line accounts for the other factors."""
MOST_DETAILS = 2
MOST_GOALS = 2


def question(findings: Analysis) -> Page:
    """The question that the experiment answers, and what was run."""
    structure = findings.structure
    setup = runs_made(findings)
    if structure.factors:
        setup += f", varying {listing(structure.factors, 8)}"
    if findings.groups:
        setup += f", in {count(len(findings.groups), 'group')}"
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
    cautions += [point for anova in findings.responses for point in grave_cautions(anova)]
    blocks = [*_answer_points(findings), *cautions, Note(" ".join(_reservations(findings)))]
    return Page([*headed("The answer", blocks), *headed("What to do", _actions(findings))])


def _reservations(findings: Analysis) -> Iterator[str]:
    """Why a reader who looks at the table may find other numbers."""
    effects = [(anova, effect) for anova in findings.responses for effect in stated_effects(anova)[:MOST_LINES]]
    if not findings.baseline and any(effect.varies and not has_curve(anova, effect) for anova, effect in effects):
        yield "Effects are averages over the other factors; how they vary is below."
    if strays := {position for anova in findings.responses for position in anova.outliers}:
        yield f"{count(len(strays), 'stray run')} lay far from the rest; see below."
    yield from assumed_directions(findings)


def _answer_points(findings: Findings) -> Iterator[Block]:
    if findings.gate and findings.baseline:
        verdict = gate_point(findings, findings.gate, findings.baseline)
        yield Point(verdict.text, _first(verdict.lines))
    if findings.groups and findings.structure.responses:
        yield from _group_points(findings)
    elif not findings.structure.factors:
        yield from subset_blocks(findings)
    elif findings.tuning:
        return
    elif len(findings.responses) == 1:
        anova = findings.responses[0]
        yield from _baseline_answer(findings, anova) if findings.baseline else _effects_answer(findings, anova)
        if any(effect.standing is Standing.MEASURED for effect in anova.effects):
            yield Point(NO_REPEATS, warning=True)
    else:
        for anova in findings.responses[:MOST_LINES]:
            point = _headline(findings, anova)
            yield point if anova.column in point.text.split() else _led(anova.column, point)
        if has_tradeoff(findings):
            yield Point(f"No setting is best on {'both' if len(findings.responses) == 2 else 'all of them'}.")


def _first(lines: Sequence[str]) -> Sequence[str]:
    return lines if len(lines) <= MOST_DETAILS else [*lines[:MOST_DETAILS], "More are below."]


def _headline(findings: Findings, anova: Anova) -> Point:
    """The largest effect or, if there is none, the word of that."""
    if findings.baseline:
        return next((Point(point.text) for point in baseline_points(findings, anova)), Point(""))
    if stated := stated_effects(anova):
        return short_point(findings, anova, stated[0], alone=False)
    return next((Point(point.text, _first(point.lines)) for point in effect_points(findings, anova)), Point(""))


def _led(name: str, point: Point) -> Point:
    return replace(point, text=f"{name}: {point.text}") if point.text else point


def _group_points(findings: Findings) -> Iterator[Point]:
    """The groups in which something was found. A gate's verdict has named those that matter."""
    if findings.gate:
        return
    found = {
        name: group
        for name, group in groups_by_effect(findings, findings.structure.responses[0]).items()
        if _shows_an_effect(group.responses[0])
    }
    for name, group in islice(found.items(), MOST_LINES):
        yield _led(name, _headline(group, group.responses[0]))
    if len(found) > MOST_LINES:
        yield Point(f"Below: {count(len(found) - MOST_LINES, 'more group')} with an effect.")
    if rest := len(findings.groups) - len(found):
        yield Point(
            f"No effect was shown in {f'{rest:,}' if found else 'any'} of the {count(len(findings.groups), 'group')}."
        )


def _shows_an_effect(anova: Anova) -> bool:
    return any(pair.differs for pair in anova.comparisons) if anova.comparisons else bool(stated_effects(anova))


def _baseline_answer(findings: Findings, anova: Anova) -> Iterator[Point]:
    """The levels that differ most come first. The other factors are only circumstances."""
    points = list(baseline_points(findings, anova))
    levels = sorted(
        zip(anova.comparisons, points, strict=False), key=lambda entry: (not entry[0].differs, -abs(entry[0].size))
    )
    for pair, point in levels[:MOST_LINES]:
        local = [other for other in anova.simple_comparisons if other.level == pair.level and other.differs]
        unlike = [other for other in local if other.verdict is not pair.verdict and not findings.gate]
        details = [compare(other, anova, findings.margin, brief=True) for other in unlike]
        yield Point(point.text, _first(details), reasons=point.reasons if len(levels) == 1 else ())
    if len(anova.comparisons) > MOST_LINES:
        yield Point(f"Below: {count(len(anova.comparisons) - MOST_LINES, 'more level')}.")
    if anova.comparisons:
        yield Point(host_reversal(anova.effect(anova.comparisons[0].factor), anova, findings.margin), warning=True)


def _effects_answer(findings: Findings, anova: Anova) -> Iterator[Block]:
    if not (stated := stated_effects(anova)[:MOST_LINES]):
        for point in islice(effect_points(findings, anova), MOST_LINES):
            yield Point(point.text, _first(point.lines))
        return
    for effect in stated:
        point = short_point(findings, anova, effect)
        is_alone = len(stated) == 1 and effect.standing is Standing.DIFFERS
        yield replace(point, reasons=reasons_for(findings, anova, effect.headline[0])) if is_alone else point
    yield Point(" ".join(other_factors(anova, [effect for effect in anova.effects if effect not in stated])))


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
            yield from _limits_to_advice(anova)
    steps = dict.fromkeys(goal for part in findings.groups.values() or [findings] for goal in goals(part))
    if steps:
        yield Point(f"To know more, {', and '.join(islice(steps, MOST_GOALS))}.")


def _gate_actions(findings: Findings, outcome: Outcome) -> Iterator[Point]:
    if outcome is Outcome.PASS:
        yield Point("Nothing that was measured stands in the way of the change.")
    elif outcome is Outcome.WORSE:
        factor, base = findings.baseline or ("", "")
        located = [found for anova in findings.responses for found in located_effects(findings, anova)]
        within = [found for found in located if found.functions[0].share or not found.of_whole_run]
        spots = [found.functions[0] for found in within if (found.factor, found.reference) == (factor, base)]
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


def _limits_to_advice(anova: Anova) -> Iterator[Point]:
    """Where no level suits every host, and where more workers stop paying in all circumstances."""
    for effect in anova.effects:
        if effect.by_host:
            yield Point(f"Choose {effect.factor} for each host: no level is best on all.")
        if point := sparing_point(effect):
            yield point
