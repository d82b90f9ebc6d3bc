"""The sections of a report on findings: the answer, the effects, and then, folded away, what they rest on.

A section that the data have nothing for is left out.
"""

from collections.abc import Callable, Iterator

from doe.analysis.anova.results import Anova
from doe.report import plot, show
from doe.report.display import Analysis
from doe.report.main_figures import CAPTIONS, MOST_RESPONSES, cell_for, effect_figures, lead_figure
from doe.report.pages.regions import region_times
from doe.report.pages.tradeoffs import has_tradeoff
from doe.report.sections import Cell, Place, Section, Shown
from doe.report.sentences.where import located_effects
from doe.report.sentences.why import stated_explanations
from doe.report.units import known

FEWEST_SCREENED = 7
"""Effects needed before the small ones can show what noise looks like."""


def outline(findings: Analysis) -> list[Section]:
    sections = list(_open_sections(findings))
    design = _folded("What was run", "", [Cell(show.design)])
    if findings.groups:
        return [*sections, design]
    sections += [*_level_sections(findings), *_cause_sections(findings), _metric_section(findings)]
    return [*sections, *_check_sections(findings), design, _folded("Methods", "", [Cell(show.methods)])]


def _open_sections(findings: Analysis) -> Iterator[Section]:
    """The first screen's figure is not shown again."""
    lead, opening = lead_figure(findings), [Cell(show.question), Cell(show.answer)]
    yield Section(
        "In short", CAPTIONS[lead.function] if lead else "", [*opening, lead] if lead else opening, Place.LEAD
    )
    effects = [Cell(show.gate)] if findings.gate else []
    if findings.groups:
        effects.append(Cell(show.groups))
    for response in findings.structure.responses:
        if response in findings.anova:
            effects.append(cell_for(findings, show.effects, response))
        effects += [figure for figure in effect_figures(findings, response) if figure != lead]
    yield Section("Each effect", "", [*effects, Cell(show.small_print)])
    fronts = [Cell(plot.front)] if has_tradeoff(findings) and Cell(plot.front) != lead else []
    yield Section("Trade-offs", "", [Cell(show.front), *fronts])
    yield Section("What to run next", "", [Cell(show.next_steps)])


def _folded(title: str, guide: str, cells: list[Cell]) -> Section:
    return Section(title, guide, cells, Place.FOLDED)


def _each_response(
    findings: Analysis, *functions: Callable[..., Shown], when: Callable[[Anova], object] = bool
) -> list[Cell]:
    shown = [anova for anova in findings.responses[:MOST_RESPONSES] if anova.terms and when(anova)]
    return [cell_for(findings, function, anova.column) for anova in shown for function in functions]


def _one_figure(findings: Analysis, draw: Callable[..., Shown], when: Callable[[Anova], object]) -> list[Cell]:
    """For the first response that has something to show. In a notebook, another response is one word away."""
    return _each_response(findings, draw, when=when)[:1]


def _level_sections(findings: Analysis) -> Iterator[Section]:
    yield _folded("Best settings", "", _each_response(findings, show.best))
    yield _folded(
        "The mean at each level",
        "Each mean is over all the settings of the other factors.",
        _each_response(findings, show.means),
    )
    yield _folded(
        "How factors act together",
        "Where lines are not parallel, one factor's effect depends on the other. Where they cross, the better "
        "level changes.",
        _one_figure(findings, plot.interactions, lambda anova: anova.interactions),
    )
    yield _folded(
        "Response surface",
        "The fit over each pair of factors, with the others at their centres. Dots are settings that were run, and "
        "the star is the best point of the fit.",
        _each_response(findings, plot.contours, when=lambda anova: anova.surfaces),
    )


def _cause_sections(findings: Analysis) -> Iterator[Section]:
    parts = _one_figure(findings, plot.parts, lambda anova: anova.column in findings.part_times)
    functions = [] if findings.function_times.empty else [Cell(plot.functions)]
    regions = [Cell(show.regions)] if region_times(findings) and findings.structure.factors else []
    guide = ["Each bar is the mean of one setting."] if parts or functions else []
    if functions:
        guide.append(
            "A function's time is its own, without that of the functions it calls; a Python function's includes the "
            "native code beneath it."
        )
    if regions:
        guide.append("A region's time includes that of the regions inside it.")
    yield _folded("Where the time goes", " ".join(guide), [*parts, *functions, *regions])

    def is_located(anova: Anova) -> object:
        return located_effects(findings, anova)

    yield _folded(
        "Where each effect arises",
        "The table has the functions that were shown to differ. In a flame graph each box is a function, which stands "
        "on its caller and is as wide as its time. Red ones take longer at the first level than at the second, and "
        "blue ones less.",
        _each_response(findings, show.hotspots, when=is_located) + _one_figure(findings, plot.flame, is_located),
    )
    caveat = (
        "Metrics that go with an effect are association, not proof of cause. One that fits has a single cost per "
        "event that accounts for the other factors' effects too."
    )
    if any(found.identity for found in findings.explanations):
        caveat = f"The parts in blue multiply to the effect, exactly. {caveat}"
    yield _folded(
        "Why each effect arises",
        caveat,
        _one_figure(findings, plot.why, lambda anova: stated_explanations(findings, anova)),
    )


def _metric_section(findings: Analysis) -> Section:
    cells, guide = [Cell(show.metric_summary)], []
    if findings.metrics.pca and len(findings.metrics.pca.metrics) > 2:
        cells += [Cell(show.subset), Cell(plot.correlations), Cell(show.dimension)]
        cells += _each_response(findings, show.predictors)
        guide.append(
            "Metrics that rise and fall together say one thing, so one can stand for the others. Such a family is a "
            "square on the diagonal of the correlations. Names in bold were kept."
        )
    if findings.moves.to_numpy().any():
        cells.append(Cell(plot.factor_map))
        guide.append("The last figure has the percentage of each metric's variation that each factor accounts for.")
    return _folded("Which metrics to keep", " ".join(guide), cells)


def _check_sections(findings: Analysis) -> Iterator[Section]:
    screening = _one_figure(findings, plot.half_normal, _is_screening)
    yield _folded(
        "Analysis of variance",
        "How much of the differences between runs each factor accounts for, and whether noise could do as much."
        + (" In the figure, noise falls along the grey line and real effects rise above it." if screening else ""),
        _each_response(findings, show.anova, show.variation) + screening,
    )
    yield _folded(
        "Checks of the fit",
        "What the model leaves unexplained should spread about equally throughout, follow the grey line, and show no "
        "trend over the runs. Any crosses are stray runs.",
        _each_response(findings, plot.residuals, when=_has_residuals),
    )
    if findings.failing_settings and findings.structure.factors:
        caveat = "Failed runs are left out of every mean. A mean time that includes a timeout is only a bound."
        yield _folded("Failures", caveat, [Cell(plot.failures), Cell(show.failures)])
    else:
        yield _folded("Disturbed runs", "", [Cell(show.failures)])


def _is_screening(anova: Anova) -> bool:
    """Without repeats the small effects are the yardstick, and the figure shows the judgement."""
    return bool(anova.lenth) and sum(known(test.effect) for test in anova.terms) >= FEWEST_SCREENED


def _has_residuals(anova: Anova) -> bool:
    """A model with a term for nearly every run leaves a pattern of its own making, or only rounding."""
    if anova.fit is None or anova.method in ("lenth", "exact"):
        return False
    return bool(anova.fit["residual"].std() > 1e-9 * anova.fit["observed"].std())
