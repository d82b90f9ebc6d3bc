"""The size of each factor's effect."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from doe.analysis.anova.effects.results import Comparison, Effect, Limit, Standing, Verdict
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.measure import Measure
from doe.report.figures.forest import NamedRow, draw_forest, forest_height
from doe.report.figures.labels import level_label
from doe.report.figures.rows import Row
from doe.report.figures.style import (
    BLUE,
    NARROW_INCHES,
    ORANGE,
    entitle,
    label,
    measure_axis,
    needed,
    panels,
    round_ticks,
    styled,
    tick_text,
)
from doe.report.pages.anova import anova_of
from doe.report.sentences.in_short import groups_by_effect
from doe.report.sentences.phrases import as_ratio, size
from doe.report.units import directions

MOST_ROWS = 30
LINE_LETTERS = 64
"""What fits across the figure."""
DOUBTFUL = "#6B7680"
DOUBTS: dict[Limit | None, str] = {Limit.TIMEOUTS: "timed out", Limit.NO_REPEATS: "measured once"}


class Claim(NamedTuple):
    owner: str
    """The factor, or the group."""
    pair: Comparison
    confirmed: bool = True
    """Whether the factor's effect stood up among all those tested."""
    colour: str = BLUE
    is_average: bool = False
    """Whether to say so, because its parts stand beneath it."""


@styled
def effects(findings: Findings, response: str | None = None, rows: int = MOST_ROWS) -> Figure:
    """Each factor's worst level against its best, with its 95% interval. An effect that reverses is split by level."""
    anova = anova_of(findings, response)
    claims = [claim for effect in anova.effects for claim in _claims(effect.factor, [effect])]
    return _forest(findings, anova.column, claims, rows, f"What moves {anova.column}")


@styled
def baseline(findings: Findings, response: str | None = None, rows: int = MOST_ROWS) -> Figure:
    """Each level against the baseline, with its 95% interval."""
    anova = anova_of(findings, response)
    claims = [_against_baseline(pair.factor, pair) for pair in baseline_pairs(anova)]
    if anova.simple_comparisons:
        claims = [claim._replace(is_average=not claim.pair.where) for claim in claims]
    return _forest(findings, anova.column, claims, rows, f"{anova.column} against the baseline")


@styled
def groups(findings: Findings, response: str | None = None, rows: int = MOST_ROWS) -> Figure:
    """After `by`: the largest effects within each group, side by side."""
    column = response or findings.structure.responses[0]
    anovas = {name: group.anova[column] for name, group in groups_by_effect(findings, column).items()}
    claims: list[Claim] = []
    for name, anova in anovas.items():
        own = [_against_baseline(name, pair) for pair in anova.comparisons if pair.is_measured]
        claims += own or _claims(name, anova.effects[: rows // len(anovas) or 1])
    return _forest(findings, column, claims, rows, f"What moves {column}")


def drawn_pairs(effect: Effect) -> list[Comparison]:
    """The comparisons that state it: on each host, if it reverses between them."""
    pairs = effect.by_host if effect.standing is Standing.BY_HOST else effect.headline
    return [pair for pair in pairs if pair.is_measured]


def baseline_pairs(anova: Anova) -> list[Comparison]:
    """The averages, then the settings that differ most."""
    local = sorted(anova.simple_comparisons, key=lambda pair: (not pair.differs, -abs(pair.size)))
    return [pair for pair in (*anova.comparisons, *local) if pair.is_measured]


def _against_baseline(owner: str, pair: Comparison) -> Claim:
    return Claim(owner, pair, colour=ORANGE if pair.verdict is Verdict.WORSE else BLUE)


def _claims(owner: str, effects: Sequence[Effect]) -> list[Claim]:
    return [
        Claim(owner, pair, effect.is_real or bool(effect.by_host)) for effect in effects for pair in drawn_pairs(effect)
    ]


def _forest(findings: Findings, column: str, claims: Sequence[Claim], most: int, title: str) -> Figure:
    measure, shown = findings.structure.measure(column), needed(claims, "comparison")[:most]
    ratios = all(as_ratio(claim.pair) for claim in shown)
    rows = [_row(findings, claim, measure, ratios=ratios) for claim in shown]
    figure, (axes,) = panels(height=forest_height(rows), width=NARROW_INCHES)
    draw_forest(axes, rows, origin=1 if ratios else 0)
    if ratios:
        more, less = directions(measure)
        round_ticks(axes, "x", log=True)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda tick, _: f"{tick_text(tick)}\N{MULTIPLICATION SIGN}"))
        axes.set_xlabel(f"ratio: {less} to the left of 1, {more} to the right")
    else:
        measure_axis(axes, "x", column, measure, [row.value for _, row in rows], log=False)
        axes.set_xlabel(f"difference in {axes.get_xlabel()}")
    entitle(figure, title if len(shown) == len(claims) else f"{title} (first {len(shown)} of {len(claims):,})")
    return figure


def _row(findings: Findings, claim: Claim, measure: Measure, *, ratios: bool) -> NamedRow:
    pair, owner = claim.pair, label(claim.owner, 22, 1)
    ends = (pair.difference, pair.difference_low, pair.difference_high)
    if ratios:
        ends = (pair.ratio, pair.low or -math.inf, pair.high)
    is_shown = pair.differs and claim.confirmed
    if is_shown:
        remark = label(size(pair, measure).split(" (")[0], 32, 1)
    elif pair.differs:
        remark = "not confirmed"
    else:
        remark = "equivalent" if pair.is_alike else DOUBTS.get(pair.limit, "not clear")
    name = _pair_name(findings, claim, room=LINE_LETTERS - round(1.2 * len(owner)) - len(remark) - 3)
    return owner, Row(name, *ends, remark, claim.colour if is_shown else DOUBTFUL, filled=is_shown)


def _pair_name(findings: Findings, claim: Claim, room: int) -> str:
    """The levels, and where they are compared. What does not fit the `room` beside the owner goes beneath it."""
    pair = claim.pair

    def level(factor: str, name: str, beside: str) -> str:
        width = max(LINE_LETTERS // 2 - 3, LINE_LETTERS - len(beside) - 8)
        return level_label(name, findings.structure.levels.get(factor, ()), width)

    one, other = pair.level, pair.reference
    phrases = [f"{label(pair.factor, 18, 1)}:"] if pair.factor != claim.owner else []
    phrases.append(f"{level(pair.factor, one, other)} vs {level(pair.factor, other, one)}")
    phrases += [f"for {label(factor, 18, 1)} = {level(factor, name, factor)}" for factor, name in pair.where.items()]
    if claim.is_average:
        phrases.append("on average")
    lines = [""]
    for phrase in phrases:
        if len(lines[-1]) + len(phrase) >= (room if len(lines) == 1 else LINE_LETTERS):
            lines.append("")
        lines[-1] = f"{lines[-1]} {phrase}".lstrip()
    return "\n".join(lines)
