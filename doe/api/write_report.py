"""`doe.write_report`: tables to a notebook or a web page."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from doe.api.analyze import analyze
from doe.errors import InputError, as_input_error
from doe.report.outline import outline
from doe.report.sections import Report
from doe.report.strict_json import plain
from doe.report.web_page import html_text, is_own_page
from doe.tables.folded import folded_stacks, is_folded
from doe.tables.join import listed
from doe.tables.meta import read_meta, replace_file
from doe.tables.read import Source
from doe.tables.write import write_table

NOTEBOOK = ".ipynb"
FOLDED_STACKS = ".folded"
MARKDOWN = ".md"
WEB_PAGES = (".html", ".htm")


def write_report(tables: Source | Sequence[Source], output: str | Path = "report.html", **options: Any) -> Path:
    """Write the findings and their figures as `.html` or as an executed `.ipynb`, and return the file's path.

    A `.md` file gets a short page with no figures, verdict first, as for a pull request.

    The options are those of `doe.analyze`. A notebook needs its tables to run again, so a DataFrame is saved beside it.
    """
    path, sources = Path(output), listed(tables)
    if path.suffix.lower() == NOTEBOOK:
        from doe.report.notebook import is_untouched_notebook, notebook_text

        _refuse_to_replace(path, is_untouched_notebook)
        text = notebook_text(_report([_saved(*entry, path) for entry in enumerate(sources, 1)], options), path.parent)
    elif path.suffix.lower() in WEB_PAGES:
        _refuse_to_replace(path, is_own_page)
        text = html_text(_report(sources, options))
    elif path.suffix.lower() == FOLDED_STACKS:
        _refuse_to_replace(path, is_folded)
        if others := sorted(_chosen(options).keys() - {"where"}):
            raise InputError(f"{path}: folded stacks take only --where. Leave out {others[0]}.")
        text = folded_stacks(sources, options.get("where", ()))
    elif path.suffix.lower() == MARKDOWN:
        from doe.report.markdown import is_own_markdown, markdown_text

        _refuse_to_replace(path, is_own_markdown)
        text = markdown_text(analyze(sources, **options))
    else:
        raise InputError(f"{path}: a report is written as .html, .ipynb, .md or .folded. Choose one of those endings.")
    with as_input_error(OSError, where=f"{path} cannot be written"):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, text.encode(errors="replace"))
    return path


def _refuse_to_replace(path: Path, is_own: Callable[[str], bool]) -> None:
    """An old report can be made again from its tables. A user's own work cannot."""
    with as_input_error(OSError, where=f"{path} cannot be written"):
        text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    if text and not is_own(text):
        raise InputError(f"{path} holds work that doe did not write. Choose another name, or remove it first.")


def _saved(number: int, source: Source, notebook: Path) -> Source:
    if not isinstance(source, pd.DataFrame):
        return source
    path = notebook.with_suffix(f".table{number}.csv")
    write_table(source, path, replace=True)
    return path


def _report(sources: Sequence[Source], options: Mapping[str, Any]) -> Report:
    """The output of `doe predict` or `doe tune` has a report of its own, unless options ask for an analysis of it."""
    names = ["DataFrame" if isinstance(source, pd.DataFrame) else str(source) for source in sources]
    options = _chosen(options)
    alone = len(sources) == 1 and not options
    meta = read_meta(Path(names[0])) if alone and not isinstance(sources[0], pd.DataFrame) else None
    if meta and meta.prediction:
        return _prediction_report(names)
    if meta and meta.tuning:
        return _tuning_report(sources[0], names)
    options = {"resample": True, **options}
    findings = analyze(sources, **options)
    if alone and findings.tuning:
        return _tuning_report(sources[0], names)
    return Report("Performance findings", "findings", findings, outline(findings), analyze, names, options)


def _prediction_report(names: Sequence[str]) -> Report:
    from doe.prediction.stored import read_prediction
    from doe.report.prediction_figures import prediction_sections

    found = read_prediction(names[0])
    question = "What will new runs measure?"
    return Report(question, "prediction", found, prediction_sections(found), read_prediction, names, {})


def _tuning_report(source: Source, names: Sequence[str]) -> Report:
    from doe.api.tune import read_tuning
    from doe.report.tuning_figures import tuning_sections

    found = read_tuning(source)
    return Report("Which setting is best?", "tuning", found, tuning_sections(found), read_tuning, names, {})


def _chosen(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that differ from their defaults, as literals that a cell can hold."""
    parameters = inspect.signature(analyze).parameters
    chosen = {name: plain(value) for name, value in options.items()}
    return {n: value for n, value in chosen.items() if n not in parameters or value != plain(parameters[n].default)}
