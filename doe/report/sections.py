"""A report is a subject, such as the findings, and calls of public functions that each show one side of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from doe.report.page import Page

Shown: TypeAlias = "Page | Figure"


@dataclass(init=False)
class Cell:
    """`function(subject, *arguments)`. The function can be imported by its name, and the arguments are literals."""

    function: Callable[..., Shown]
    arguments: tuple[object, ...]

    def __init__(self, function: Callable[..., Shown], *arguments: object) -> None:
        self.function = function
        self.arguments = arguments


class Place(Enum):
    """Where a section stands in a web page."""

    LEAD = auto()
    """The first screen: its pages, with its one figure beside them and the guide as that figure's caption."""
    OPEN = auto()
    FOLDED = auto()


@dataclass(frozen=True)
class Section:
    title: str
    guide: str
    """How to read the section. Like the title it goes into Markdown, so it holds none of the user's text."""
    cells: Sequence[Cell]
    place: Place = Place.OPEN


@dataclass(frozen=True)
class Report:
    title: str
    subject_name: str
    subject: object
    sections: Sequence[Section]
    reader: Callable[..., object]
    """The public function that gave the subject, from these tables and options."""
    tables: Sequence[str]
    options: Mapping[str, object]

    def run(self) -> Iterator[tuple[Section, list[tuple[Cell, Shown]]]]:
        """Every cell's result, without the empty pages and the sections that had nothing else."""
        for section in self.sections:
            results = [(cell, cell.function(self.subject, *cell.arguments)) for cell in section.cells]
            if shown := [(cell, result) for cell, result in results if result]:
                yield section, shown
