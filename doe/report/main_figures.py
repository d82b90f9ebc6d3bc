"""Which figures show the answer, and which one of them stands on the first screen."""

from collections.abc import Callable

from doe.analysis.anova.effects.results import Comparison
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.report import plot
from doe.report.figures.effects import baseline_pairs, drawn_pairs
from doe.report.figures.scaling import scaling_effects
from doe.report.pages.tradeoffs import has_tradeoff
from doe.report.sections import Cell, Shown

MOST_RESPONSES = 4
"""With figures and tables of their own."""
LEAD_ROWS = 8
"""As many comparisons as fit the first screen."""
INTERVALS = "The dot is what was measured, and the line through it shows how far off that may be (a 95% interval)."
CAPTIONS: dict[Callable[..., Shown], str] = {
    plot.effects: f"Each factor's worst level against its best. {INTERVALS}",
    plot.groups: f"The largest effects in each group. {INTERVALS}",
    plot.baseline: f"{INTERVALS} A line that crosses the black mark could be no difference at all.",
    plot.ranking: f"The best comes first. {INTERVALS}",
    plot.scaling: "Both axes are logarithmic, so equal steps are equal ratios.",
    plot.front: "Each dot is a setting. None clearly beats a blue one on every response. Those are listed below.",
}


def cell_for(findings: Findings, function: Callable[..., Shown], response: str) -> Cell:
    """A lone response goes without saying."""
    return Cell(function) if len(findings.structure.responses) == 1 else Cell(function, response)


def lead_figure(findings: Findings) -> Cell | None:
    """The front, a scaling curve, a ranking of the levels, or else the first response's comparisons."""
    if has_tradeoff(findings) and not findings.baseline:
        return Cell(plot.front)
    for response in findings.structure.responses[:MOST_RESPONSES]:
        draw, pairs = _comparisons(findings, response)
        if draw is plot.effects and pairs and _is_about_scaling(findings.anova[response]):
            return cell_for(findings, plot.scaling, response)
        if draw is plot.effects and pairs and _is_one_choice(findings.anova[response]):
            return cell_for(findings, plot.ranking, response)
        if pairs:
            return Cell(draw, response, LEAD_ROWS) if len(pairs) > LEAD_ROWS else cell_for(findings, draw, response)
    return None


def effect_figures(findings: Findings, response: str) -> list[Cell]:
    """A response's comparisons, and its scaling curve. A lone comparison needs no figure beside its sentence."""
    if response not in findings.structure.responses[:MOST_RESPONSES]:
        return []
    draw, pairs = _comparisons(findings, response)
    figures = [draw] if len(pairs) > 1 else []
    if response in findings.anova and scaling_effects(findings.anova[response]):
        figures.append(plot.scaling)
    return [cell_for(findings, figure, response) for figure in figures]


def _comparisons(findings: Findings, response: str) -> tuple[Callable[..., Shown], list[Comparison]]:
    """The figure that compares levels in these findings, and what it has to draw."""
    parts = findings.groups.values() or [findings]
    anovas = [part.anova[response] for part in parts if response in part.anova]
    if findings.baseline and not findings.groups:
        return plot.baseline, [pair for anova in anovas for pair in baseline_pairs(anova)]
    pairs = [pair for anova in anovas for effect in anova.effects for pair in drawn_pairs(effect)]
    return plot.groups if findings.groups else plot.effects, pairs


def _is_one_choice(anova: Anova) -> bool:
    """One factor of several levels, of which its effect would show only two."""
    return (
        len(anova.effects) == 1
        and not anova.effects[0].by_host
        and len(anova.levels.get(anova.effects[0].factor, ())) > 2
    )


def _is_about_scaling(anova: Anova) -> bool:
    """Its largest effect is that of the workers, or of a size whose curves show all that matters."""
    largest, *rest = anova.effects
    if largest not in scaling_effects(anova):
        return False
    others = {effect.factor for effect in rest if effect.is_real}
    return bool(largest.growth[0].speedups) or others <= set(largest.partners[:1])
