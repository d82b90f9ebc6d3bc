"""The findings in sentences: all of them, or as many as fit a screen."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.report.display import Analysis
from doe.report.page import Block, Note, Page, Point, headed
from doe.report.pages import anova as tables
from doe.report.pages.metrics import kept_table, metric_summary, predictors, subset
from doe.report.pages.tradeoffs import front
from doe.report.sentences.baseline import baseline_points, gate_point
from doe.report.sentences.cautions import fit_cautions, table_cautions
from doe.report.sentences.choices import best_points
from doe.report.sentences.effects import effect_points, variation_points
from doe.report.sentences.next_steps import step_points
from doe.report.sentences.phrases import setting
from doe.report.sentences.source import conventions, source_blocks
from doe.report.sentences.where import unshown_points
from doe.report.terminal import as_text

TERMINAL_TERMS = 15
TERMINAL_LEVELS = 8
TERMINAL_RESPONSES = 4
SCREEN_LINES = 40
MOST_WITH_REASONS = 3
SHORTENED = "Effects are averages over the other factors. For the rest, and the tables: doe analyze --full"


def summary(findings: Analysis) -> Page:
    """Which factors matter and why, the best setting, the metrics worth keeping, and what to run next."""
    blocks = [*source_blocks(findings)]
    if findings.gate and findings.baseline:
        blocks.append(gate_point(findings, findings.gate, findings.baseline))
    for name, group in findings.groups.items():
        blocks += headed(name, group_blocks(group))
    if findings.groups:
        return Page([*blocks, *small_print(findings)])
    return Page([*blocks, *_whole_blocks(findings)])


def small_print(findings: Analysis) -> Page:
    """How to read the numbers in the sentences."""
    return Page([Note(" ".join(conventions(findings)))])


def one_screen(findings: Analysis) -> Page:
    """The summary. If it would not fit, it loses its minor points, and the reasons for all but the largest effects."""
    whole = summary(findings)
    if len(as_text(whole).splitlines()) <= SCREEN_LINES:
        return whole
    shortened = Page(_shortened(whole))
    return Page([*shortened, Note(SHORTENED)]) if as_text(shortened) != as_text(whole) else whole


def _shortened(blocks: Iterable[Block]) -> Iterator[Block]:
    explained = 0
    for block in blocks:
        if not isinstance(block, Point):
            yield block
        elif not block.minor:
            explained += bool(block.reasons)
            details = [detail for detail in block.subpoints if not detail.minor]
            if explained <= MOST_WITH_REASONS:
                yield replace(block, details=details)
            elif not block.leads_in:
                yield replace(block, details=details, reasons=())


def summary_with_tables(findings: Analysis) -> Page:
    blocks = [*summary(findings)]
    if len(findings.responses) > TERMINAL_RESPONSES:
        blocks.append(Note(f"Tables follow for the first {TERMINAL_RESPONSES} responses; --json has them for all."))
    for anova in findings.responses[:TERMINAL_RESPONSES]:
        blocks += tables.anova(findings, anova.column, TERMINAL_TERMS)
        blocks += tables.means(findings, anova.column, TERMINAL_LEVELS)
    blocks += headed("What moves the metrics that were kept", kept_table(findings))
    if (chosen := findings.metrics.subset) and chosen.stability is not None:
        blocks += headed("How stable the choice of metrics is", subset(findings))
        for anova in findings.responses[:TERMINAL_RESPONSES]:
            blocks += predictors(findings, anova.column)
    return Page(blocks)


def _whole_blocks(findings: Analysis) -> Iterator[Block]:
    yield from table_cautions(findings)
    for anova in findings.responses:
        if findings.baseline:
            title = f"{anova.column} against {setting(dict([findings.baseline]))}"
            yield from headed(title, baseline_points(findings, anova))
        is_all_said = anova.comparisons and len(anova.effects) == 1
        blocks = _response_blocks(findings, anova)
        yield from blocks if is_all_said else headed(f"What moves {anova.column}", blocks)
    yield from small_print(findings)
    yield from headed("Trade-offs", front(findings, TERMINAL_LEVELS))
    yield from headed("Metrics", metric_summary(findings))
    yield from headed("What to run next", step_points(findings))


def group_blocks(findings: Findings) -> Iterator[Block]:
    yield from table_cautions(findings)
    for anova in findings.responses:
        if len(findings.responses) > 1:
            yield f"What moves {anova.column}:"
        yield from baseline_points(findings, anova)
        yield from _response_blocks(findings, anova)
    yield from headed("Trade-offs", front(findings, TERMINAL_LEVELS))
    yield from step_points(findings)


def _response_blocks(findings: Findings, anova: Anova) -> Iterator[Block]:
    if not findings.tuning:
        yield from effect_points(findings, anova)
        yield from unshown_points(findings, anova)
        yield from variation_points(anova)
    yield from best_points(anova)
    yield from fit_cautions(anova)
