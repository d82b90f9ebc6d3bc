"""Each effect with its where and why, and the runs that would settle the rest."""

from doe.analysis.findings import Findings
from doe.report.page import Block, Page, headed
from doe.report.pages.anova import anova_of
from doe.report.pages.overview import group_blocks
from doe.report.sentences.baseline import baseline_points, gate_point
from doe.report.sentences.cautions import fit_cautions
from doe.report.sentences.effects import effect_points
from doe.report.sentences.next_steps import step_points
from doe.report.sentences.where import unshown_points


def effects(findings: Findings, response: str | None = None) -> Page:
    """Each effect on a response, with where it arises and why, and what disturbed the runs."""
    anova = anova_of(findings, response)
    blocks: list[Block] = [*baseline_points(findings, anova)]
    if not findings.tuning:
        blocks += [*effect_points(findings, anova), *unshown_points(findings, anova)]
    blocks += fit_cautions(anova)
    return headed(f"What moves {anova.column}", blocks) if len(findings.responses) > 1 else Page(blocks)


def groups(findings: Findings) -> Page:
    """After `by`: each group's findings."""
    return Page(block for name, group in findings.groups.items() for block in headed(name, group_blocks(group)))


def gate(findings: Findings) -> Page:
    """The gate's verdict, with the settings that it rests on."""
    return Page([gate_point(findings, findings.gate, findings.baseline)] if findings.gate and findings.baseline else [])


def next_steps(findings: Findings) -> Page:
    """What to run next, and how."""
    return Page(step_points(findings))
