"""A page as HTML. Every string is escaped, and `page.css` gives the look."""

from collections.abc import Collection, Iterator, Sequence
from html import escape
from importlib.resources import files

from doe.report.page import Block, Code, Heading, Note, Page, Point, Reason, Table, Title

LONGEST_UNBROKEN = 24


def style_sheet(name: str) -> str:
    return files("doe.report").joinpath(name).read_text(encoding="utf-8")


def as_html(page: Page) -> str:
    # The last two classes keep MathJax 2 and 3 from reading `$x$` as a formula.
    return f'<div class="doe tex2jax_ignore mathjax_ignore">{"".join(map(_block, page))}</div>'


def _block(block: Block) -> str:
    match block:
        case Title(text, subject, setup):
            return (
                f"<header>{_paragraph(subject, 'subject')}<h1>{escape(text)}</h1>{_paragraph(setup, 'setup')}</header>"
            )
        case Heading(text):
            return f"<h3>{escape(text)}</h3>"
        case Point(factor=factor) if factor:
            return f'<div class="effect">{"".join(_claims(block))}</div>'
        case Point(warning=True):
            return f'<div class="caution"><b>Caution:</b> {escape(block.text)}{_details(block.lines)}</div>'
        case Point():
            return f"<ul><li>{escape(block.text)}{_details(block.lines)}</li></ul>"
        case Note(text):
            return _paragraph(text, "note")
        case Code(text):
            return f"<pre>{escape(text)}</pre>"
        case Table(headings, rows, left):
            head = f"<thead>{_row('th', headings, left)}</thead>" if any(headings) else ""
            body = "".join(_row("td", row, left) for row in rows)
            return f'<div class="table"><table>{head}<tbody>{body}</tbody></table></div>'
    return f"<p>{escape(block)}</p>"


def _paragraph(text: str, kind: str) -> str:
    return f'<p class="{kind}">{escape(text)}</p>' if text else ""


def _details(lines: Sequence[str]) -> str:
    return "".join(_paragraph(line, "detail") for line in lines)


def _claims(effect: Point) -> Iterator[str]:
    """The statement beside its reasons. A detail that has reasons of its own starts a new row."""
    said, reasons = _paragraph(effect.text, "statement"), effect.reasons
    for detail in effect.subpoints:
        if detail.reasons:
            yield _claim(said, reasons)
            said, reasons = "", detail.reasons
        said += _paragraph(detail.text, "detail")
    yield _claim(said, reasons)


def _claim(said: str, reasons: Sequence[Reason]) -> str:
    beside = "".join(
        f"<dt>{escape(reason.label)}: </dt>{''.join(f'<dd>{escape(part)} </dd>' for part in reason.parts)}"
        for reason in reasons
    )
    return f'<div class="claim"><div>{said}</div>{f"<dl>{beside}</dl>" if beside else ""}</div>'


def _row(tag: str, cells: Sequence[str], left: Collection[int]) -> str:
    """The styles stand in the cells, because Jupyter drops the style sheet of a notebook that is not yet trusted."""
    row = ""
    for position, cell in enumerate(cells):
        side = "left" if position in left else "right"
        width = "white-space:nowrap" if len(cell) <= LONGEST_UNBROKEN else "min-width:14em"
        row += f'<{tag} style="text-align:{side};{width}">{escape(cell)}</{tag}>'
    return f"<tr>{row}</tr>"
