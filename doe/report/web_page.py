"""A report as one HTML file, which holds its own pictures and style and runs no script."""

import inspect
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path

from doe.report.figures.style import NARROW_INCHES, as_png, shown_width
from doe.report.page import Page, Title
from doe.report.page_html import as_html, style_sheet
from doe.report.sections import Cell, Place, Report, Section, Shown

GENERATOR = '<meta name="generator" content="doe">'
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
TEMPLATE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
{generator}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}: {tables}</title>
<style>{style}</style>
</head>
<body>
<main>
{lead}
{contents}
{sections}
</main>
</body>
</html>
"""
FEWEST_FOR_CONTENTS = 3
Results = Sequence[tuple[Cell, Shown]]


def html_text(report: Report) -> str:
    lead = as_html(Page([Title(report.title)]))
    links: list[str] = []
    sections = []
    for section, results in report.run():
        if section.place is Place.LEAD:
            lead = _lead(report, section, results)
        else:
            number = len(links) + 1
            links.append(f'<li><a href="#s{number}">{escape(section.title)}</a></li>')
            sections.append(_section(number, section, results))
    return TEMPLATE.format(
        generator=GENERATOR,
        policy=POLICY,
        title=escape(report.title),
        tables=escape(", ".join(Path(table).name for table in report.tables[:3])),
        style=style_sheet("page.css") + style_sheet("web_page.css"),
        lead=lead,
        contents=f"<nav><b>Contents</b><ol>{''.join(links)}</ol></nav>" if len(links) >= FEWEST_FOR_CONTENTS else "",
        sections="\n".join(sections),
    )


def is_own_page(text: str) -> bool:
    return GENERATOR in text


def _lead(report: Report, section: Section, results: Results) -> str:
    """The title across the page, and beneath it the text beside the figure."""
    blocks = [block for _, result in results if isinstance(result, Page) for block in result]
    title = next((block for block in blocks if isinstance(block, Title)), Title(report.title))
    text = as_html(Page(block for block in blocks if block is not title))
    figures = (_shown(cell, result, section.guide) for cell, result in results if not isinstance(result, Page))
    return f'{as_html(Page([title]))}\n<section class="lead">{text}\n{"".join(figures)}</section>'


def _section(number: int, section: Section, results: Results) -> str:
    heading = f'<h2><span class="number">{number}</span>{escape(section.title)}</h2>'
    guide = f'<p class="guide">{escape(section.guide)}</p>' if section.guide else ""
    body = "\n".join([guide, *(_shown(cell, result) for cell, result in results)])
    if section.place is Place.FOLDED:
        # A browser opens a fold when a link leads to something inside it.
        return f'<details><summary>{heading}</summary><div class="fold" id="s{number}">{body}</div></details>'
    return f'<section id="s{number}">{heading}{body}</section>'


def _shown(cell: Cell, result: Shown, caption: str = "") -> str:
    if isinstance(result, Page):
        return as_html(result)
    description = escape((inspect.getdoc(cell.function) or "").partition("\n")[0])
    kind = "wide" if result.get_figwidth() > NARROW_INCHES else "narrow"
    source = f"data:image/png;base64,{b64encode(as_png(result)).decode()}"
    image = f'<img alt="{description}" width="{shown_width(result)}" src="{source}">'
    beneath = f"<figcaption>{escape(caption)}</figcaption>" if caption else ""
    return f'<figure class="{kind}">{image}{beneath}</figure>'
