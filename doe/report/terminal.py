"""A page in the terminal. Names and levels are printed as they are, never read as markup."""

import io
import os
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Iterator
from typing import TextIO

from doe.report.page import Block, Code, Heading, Note, Page, Point, Table, Title

WIDEST_TEXT = 120
BAR = "█"
"""One step of a chart's bar, in a table's cell."""
# ECMA-48's graphic renditions.
BOLD, DIM, YELLOW, PLAIN = "\x1b[1m", "\x1b[2m", "\x1b[33m", "\x1b[0m"


def print_page(page: Page, stream: TextIO | None = None) -> None:
    """Results go to standard output, the default; progress and warnings to standard error."""
    stream = stream or sys.stdout
    width = shutil.get_terminal_size().columns if stream.isatty() else WIDEST_TEXT
    is_styled = stream.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")
    previous = None
    for block in page:
        if previous is not None and (isinstance(block, Heading | Table) or isinstance(previous, Table)):
            print(file=stream)
        if isinstance(block, Table):
            _print_table(block, stream, width)
        else:
            for text, style in _passages(block, min(width, WIDEST_TEXT)):
                print(f"{style}{text}{PLAIN}" if style and is_styled else text, file=stream)
        previous = block
    stream.flush()


def as_text(page: Page) -> str:
    text = io.StringIO()
    print_page(page, text)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def printable(text: str) -> str:
    """Control characters in a name are spelt out, so that they cannot act on a terminal."""
    if text.isprintable():
        return text
    return "".join(repr(letter)[1:-1] if unicodedata.category(letter) == "Cc" else letter for letter in text)


def _passages(block: Block, width: int) -> Iterator[tuple[str, str]]:
    """Each with its style."""

    def wrapped(text: str, first: str = "", hang: int = 0) -> str:
        wrapper = textwrap.TextWrapper(
            width, first, " " * (len(first) + hang), break_on_hyphens=False, break_long_words=False
        )
        return wrapper.fill(printable(text))

    match block:
        case Title(text, subject, setup):
            yield from ((wrapped(line), style) for line, style in ((subject, DIM), (text, BOLD), (setup, DIM)) if line)
        case Heading(text):
            yield wrapped(text), BOLD
        case Point(text, warning=warning):
            yield (wrapped(text, "! "), YELLOW) if warning else (wrapped(text, "- "), "")
            yield from ((wrapped(line, "    ", hang=2), "") for line in block.lines)
        case Note(text):
            yield wrapped(text), DIM
        case Code(text):
            yield from ((f"  {printable(line)}", "") for line in text.splitlines())
        case str():
            yield wrapped(block), ""


def _print_table(table: Table, stream: TextIO, width: int) -> None:
    import rich.box  # Loading rich takes as long as twenty runs of a short program, and `doe run` prints no table.
    import rich.console
    import rich.table

    screen = rich.console.Console(
        file=stream, width=width, markup=False, highlight=False, emoji=False, force_jupyter=False
    )
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, heading in enumerate(table.headings):
        grid.add_column(printable(heading), justify="left" if position in table.left else "right", overflow="fold")
    bar = "#" if screen.options.ascii_only else BAR
    for row in table.rows:
        grid.add_row(*(printable(cell).replace(BAR, bar) for cell in row))
    screen.print(grid)
