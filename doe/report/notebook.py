"""A report as an executed notebook.

Each cell is one call, which is made in this process, so writing needs no kernel and analyses the tables only once.
"""

import hashlib
import json
import os
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import doe
from doe.report import plot, show
from doe.report.figures.style import as_png, shown_width
from doe.report.page import Page
from doe.report.sections import Report, Shown

FORMAT = {"nbformat": 4, "nbformat_minor": 5}
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
LONGEST_LINE = 100

Json = dict[str, Any]


def notebook_text(report: Report, folder: Path) -> str:
    """The JSON of a notebook that will lie in `folder`, and names its tables from there."""
    names, body, executed = _Names(), [], 1  # The first to be executed is the cell that reads the tables.
    for section, results in report.run():
        body.append(_markdown_cell(f"## {section.title}\n\n{section.guide}".strip()))
        for cell, result in results:
            executed += 1
            source = names.call(cell.function, [report.subject_name, *map(repr, cell.arguments)])
            body.append(_code_cell(source, executed, [_output(result, executed)]))
    reading = _reading(report, folder, names)
    cells = [_markdown_cell(f"# {report.title}"), _code_cell(f"{names.imports()}\n\n{reading}", 1, []), *body]
    notebook = {
        **FORMAT,
        "metadata": {"kernelspec": KERNEL, "doe": {"digest": _digest(cells)}},
        "cells": [{**cell, "id": f"cell-{position}"} for position, cell in enumerate(cells)],
    }
    # Laid out as Jupyter saves it, so that saving it there changes little.
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def is_untouched_notebook(text: str) -> bool:
    """Whether doe wrote this notebook and nobody has edited its cells since."""
    try:
        notebook = json.loads(text)
        return bool(notebook["metadata"]["doe"]["digest"] == _digest(notebook["cells"]))
    except (ValueError, LookupError, TypeError):
        return False


def nearby(table: str) -> str:
    """The table where it was or else beside the notebook. Saved notebooks import this, so it stays here."""
    return table if Path(table).exists() else Path(table).name


def _markdown_cell(source: str) -> Json:
    return {"cell_type": "markdown", "metadata": {}, "source": _lines(source)}


def _code_cell(source: str, number: int, outputs: list[Json]) -> Json:
    return {**_markdown_cell(source), "cell_type": "code", "execution_count": number, "outputs": outputs}


def _lines(text: str) -> list[str]:
    return text.splitlines(keepends=True)


def _digest(cells: Iterable[Json]) -> str:
    sources = ("".join(cell["source"]) for cell in cells)
    return hashlib.sha256("\n".join(sources).strip().encode(errors="replace")).hexdigest()[:16]


class _Names:
    """Writes calls as a user would, and remembers what they need imported."""

    def __init__(self) -> None:
        self.imported: dict[str, set[str]] = defaultdict(set)

    def call(self, function: Callable[..., object], arguments: Sequence[str]) -> str:
        listed = ", ".join(arguments)
        if len(listed) > LONGEST_LINE:
            listed = "".join(f"\n    {argument}," for argument in arguments) + "\n"
        return f"{self._name(function)}({listed})"

    def imports(self) -> str:
        lines = (
            (f"from {module} " if module else "") + f"import {', '.join(sorted(names))}"
            for module, names in sorted(self.imported.items())
        )
        return "\n".join(lines)

    def _name(self, function: Callable[..., object]) -> str:
        name = function.__name__
        for short, module in {"doe": doe, "plot": plot, "show": show}.items():
            if getattr(module, name, None) is function:
                self.imported[module.__name__.rpartition(".")[0]].add(short)
                return f"{short}.{name}"
        self.imported[function.__module__].add(name)
        return name


def _reading(report: Report, folder: Path, names: _Names) -> str:
    tables = []
    for table in map(Path, report.tables):
        path = Path(os.path.relpath(table.parent.resolve(), folder.resolve()), table.name).as_posix()
        if path == table.name:
            tables.append(repr(path))
        else:  # A notebook is often sent on with its table beside it.
            names.imported["pathlib"].add("Path")
            tables.append(f"{path!r} if Path({path!r}).exists() else {table.name!r}")
    arguments = [tables[0] if len(tables) == 1 else f"[{', '.join(tables)}]"]
    arguments += [f"{name}={value!r}" for name, value in report.options.items()]
    return f"{report.subject_name} = {names.call(report.reader, arguments)}"


def _output(result: Shown, number: int) -> Json:
    data: Json = {"text/plain": _lines(repr(result))}
    metadata = {}
    if isinstance(result, Page):
        data["text/html"] = _lines(result._repr_html_())
    else:
        data["image/png"] = b64encode(as_png(result)).decode()
        metadata["image/png"] = {"width": shown_width(result)}
    return {"output_type": "execute_result", "data": data, "metadata": metadata, "execution_count": number}
