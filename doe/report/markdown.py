"""The findings as a short Markdown page, such as a comment on a pull request."""

import re
from collections.abc import Iterator

from doe.analysis.findings import Findings
from doe.report.display import Analysis
from doe.report.page import Block, Heading, Note, Page, Point
from doe.report.sentences.baseline import baseline_points, gate_point
from doe.report.sentences.cautions import fit_cautions, table_cautions
from doe.report.sentences.choices import best_points
from doe.report.sentences.effects import effect_points
from doe.report.sentences.next_steps import step_points
from doe.report.sentences.source import source_blocks
from doe.report.terminal import printable

SIGNATURE = "<!-- Written by doe report. -->"
LONGEST_PAGE = 60_000
"""In characters. GitHub refuses a comment of over 65,536."""
CUT_OFF = "The rest is left out here. doe analyze --full prints it all."
# A backslash stops Markdown, but not what a forge makes of @name, #12, an address, :smile: or $x$. A code span does.
PLAIN_WORD = re.compile(r"\(?(?:[^\W_]|(?<=[^\W_])_(?=[^\W_])|[-+=.,;%'\"/^])*[)?]?[.,:;]?")
LINKED = re.compile(r"www\.|GH-\d", re.IGNORECASE)
STARTS_A_BLOCK = re.compile(r"[-+=]+$|\d+[.)]$")


def markdown_text(findings: Analysis) -> str:
    passages, length = [], 0
    for block in Page(_blocks(findings)):
        passage = _markdown(block)
        length += len(passage) + len("\n\n")
        if length > LONGEST_PAGE:
            passages.append(CUT_OFF)
            break
        passages.append(passage)
    return "\n\n".join([*passages, SIGNATURE]) + "\n"


def is_own_markdown(text: str) -> bool:
    return text.rstrip().endswith(SIGNATURE)


def _blocks(findings: Analysis) -> Iterator[Block]:
    """The verdict, then what it rests on."""
    if findings.gate and findings.baseline:
        verdict = gate_point(findings, findings.gate, findings.baseline)
        yield Heading(verdict.text)
        yield from map(Point, verdict.lines)
    if not findings.groups:
        yield from _passage(findings)
    for name, group in findings.groups.items():
        yield Heading(name)
        yield from _passage(group)
    source, *notes = source_blocks(findings)
    assert isinstance(source, Heading)
    yield from notes
    yield Note(f"{source.text}. Ranges in brackets are 95% intervals.")


def _passage(findings: Findings) -> Iterator[Block]:
    """Against a baseline, the other factors are only circumstances, and their effects are left out."""
    for anova in findings.responses:
        if findings.baseline:
            yield from baseline_points(findings, anova)
        elif not findings.tuning:
            yield from effect_points(findings, anova)
        if not findings.baseline:
            yield from best_points(anova)
        yield from fit_cautions(anova)
    yield from table_cautions(findings)
    yield from step_points(findings)


def _markdown(block: Block) -> str:
    if isinstance(block, Point):
        lead = "- **Caution:** " if block.warning else "- "
        return "\n".join([lead + _literal(block.text), *(f"  - {_literal(line)}" for line in block.lines)])
    assert isinstance(block, Heading | Note)
    return f"### {_literal(block.text)}" if isinstance(block, Heading) else _literal(block.text)


def _literal(text: str) -> str:
    """Any word that could be read as more than text goes into a code span."""
    words = printable(text).split()
    shown = [word if PLAIN_WORD.fullmatch(word) and not LINKED.search(word) else _span(word) for word in words]
    if words and STARTS_A_BLOCK.match(words[0]):
        shown[0] = _span(words[0])
    return " ".join(shown)


def _span(text: str) -> str:
    """Between runs of backticks that are longer than any within it."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, pad = "`" * (longest + 1), " " if longest else ""
    return f"{fence}{pad}{text}{pad}{fence}"
