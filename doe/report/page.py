"""Sentences and tables that are written once and shown in a terminal, in Jupyter and in a report.

Every string is plain text. Nothing in it is read as markup, so names and levels need no escaping.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Title:
    """The question that a report answers."""

    text: str
    subject: str = ""
    """The experiment's name."""
    setup: str = ""
    """What was run."""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Reason:
    """Where an effect arises, or why."""

    label: str
    parts: Sequence[str]
    """Clauses or sentences, with their punctuation."""

    def __str__(self) -> str:
        return f"{self.label}: {' '.join(self.parts)}"


@dataclass(frozen=True)
class Point:
    """An item of a list: a statement, then what supports or qualifies it."""

    text: str
    details: Sequence["str | Point"] = ()
    warning: bool = False
    reasons: Sequence[Reason] = ()
    factor: str = ""
    """The factor whose effect it states. HTML sets such a point in a box, with its reasons beside it."""
    leads_in: bool = False
    """It says nothing without its reasons."""
    minor: bool = False
    """It gives way where the findings would not fit a screen."""

    @property
    def subpoints(self) -> list["Point"]:
        return [detail if isinstance(detail, Point) else Point(detail) for detail in self.details]

    @property
    def lines(self) -> list[str]:
        """All that stands beneath the statement, as text."""
        return [*map(str, self.reasons), *(" ".join([detail.text, *detail.lines]) for detail in self.subpoints)]


@dataclass(frozen=True)
class Note:
    """Small print."""

    text: str


@dataclass(frozen=True)
class Code:
    """Text to paste, which is never wrapped."""

    text: str


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Collection[int] = (0,)
    """The columns of text. The others hold numbers and are aligned right."""

    def trimmed(self) -> "Table":
        """Without the columns that are empty in every row."""
        kept = [position for position, cells in enumerate(zip(*self.rows, strict=True)) if any(cells)]
        return Table(
            [self.headings[position] for position in kept],
            [[row[position] for position in kept] for row in self.rows],
            [new for new, old in enumerate(kept) if old in self.left],
        )


Block = str | Title | Heading | Point | Note | Code | Table


class Page:
    """Blocks in order. `print` shows it as text, and Jupyter as HTML."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.blocks = [block for block in blocks if _has_content(block)]

    def __iter__(self) -> Iterator[Block]:
        return iter(self.blocks)

    def __bool__(self) -> bool:
        return bool(self.blocks)

    def __repr__(self) -> str:
        from doe.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from doe.report.page_html import as_html, style_sheet

        return f"<style>{style_sheet('page.css')}</style>{as_html(self)}"


def _has_content(block: Block) -> bool:
    return bool(block if isinstance(block, str) else block.rows if isinstance(block, Table) else block.text)


def headed(title: str, blocks: Iterable[Block]) -> Page:
    """The blocks under a heading, or an empty page if they have nothing to say."""
    page = Page(blocks)
    return Page([Heading(title), *page]) if page else page
