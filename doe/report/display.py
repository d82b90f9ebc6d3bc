"""The findings together with where they came from, shown as sentences by `print` and by Jupyter."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from doe.analysis.errors import AnalysisError
from doe.analysis.findings import Findings
from doe.errors import as_input_error
from doe.tables.meta import Meta

if TYPE_CHECKING:
    from doe.report.page import Page
    from doe.tables.load import Dataset


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Analysis(Findings):
    sources: tuple[str, ...] = ()
    """The tables' names."""
    inferred: tuple[str, ...] = ()
    """The roles that neither an option nor a meta file gave."""
    notes: tuple[str, ...] = ()
    """What reading the tables had to say."""
    meta: Meta | None = None

    def __repr__(self) -> str:
        return repr(self._summary())

    def _repr_html_(self) -> str:
        return self._summary()._repr_html_()

    def to_statsmodels(self, response: str | None = None) -> Any:
        """The model of a response, by default the first, as a fitted statsmodels result."""
        from doe.analysis.to_statsmodels import statsmodels_result  # It takes longer to import than all the rest.

        with as_input_error(AnalysisError):
            return statsmodels_result(self, response)

    def _summary(self) -> "Page":
        from doe.report.pages.overview import summary

        return summary(self)


def displayed(findings: Findings, dataset: "Dataset") -> Analysis:
    found = {entry.name: getattr(findings, entry.name) for entry in fields(Findings)}
    return Analysis(**found, sources=dataset.sources, inferred=dataset.inferred, notes=dataset.notes, meta=dataset.meta)


def print_findings(findings: Analysis, *, full: bool) -> None:
    """About a screen of sentences or, in `full`, all of them and then the tables."""
    from doe.report.pages.overview import one_screen, summary_with_tables
    from doe.report.terminal import print_page

    print_page(summary_with_tables(findings) if full else one_screen(findings))
