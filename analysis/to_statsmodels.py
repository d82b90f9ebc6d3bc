"""A response's model, fitted again by statsmodels for those who want to go on from it."""

import re
import warnings
from keyword import iskeyword

import numpy as np
import pandas as pd
from statsmodels.base.wrapper import ResultsWrapper
from statsmodels.regression.linear_model import OLS
from statsmodels.regression.mixed_linear_model import MixedLM

from .anova.cleaning.sample import Sample
from .anova.results import Anova
from .errors import AnalysisError
from .findings import Findings
from .linear.arrays import Floats, Ints
from .linear.terms import Term, is_square
from .runs import Runs

RESERVED = ("C", "I", "Sum", "Intercept")
"""The names that a formula has its own use for."""


def statsmodels_result(findings: Findings, response: str | None) -> ResultsWrapper:
    """Least squares on the same runs, values, blocks and terms; in a split plot, REML with an effect for each plot."""
    table = _response(findings, response)
    assert table.fit is not None
    runs = Runs.of(findings.data, findings.structure)
    chosen = np.isin(np.arange(len(findings.data)), table.fit.index)
    sample = Sample(runs, chosen, np.zeros_like(chosen), fixed_blocks=not table.confounded)
    _check_error(table, sample)

    columns = _Columns(table.fit.index)
    effects = {factor: _main_effect(sample, factor, columns) for factor in sample.coding.factors}
    terms = [_term(test.factors, effects) for test in table.terms if test.df]
    if table.blocks:
        terms.insert(0, f"C({columns.add('block', sample.layout.block)}, Sum)")
    name = f"log_{table.column}" if table.transform == "log" else table.column
    values = columns.add(name, table.fit["observed"].to_numpy(float))
    formula = f"{values} ~ {' + '.join(terms) or 1}"
    plots = [columns.add(stratum.name, units) for stratum, units in zip(table.strata, sample.plots, strict=False)]

    if not plots:
        fixed = OLS.from_formula(formula, columns.frame)
        _check_terms(table, fixed.exog)
        return fixed.fit()
    inner = {name: f"0 + C({name})" for name in plots[1:]}
    mixed = MixedLM.from_formula(formula, columns.frame, groups=plots[0], re_formula="1", vc_formula=inner or None)
    _check_terms(table, mixed.exog)
    with warnings.catch_warnings():
        # It says so of any variance under 0.01, which in logarithms is a spread of 10%.
        warnings.filterwarnings("ignore", "The MLE may be on the boundary")
        return mixed.fit(reml=True, method="powell")


class _Columns:
    """The formula's data. A formula is evaluated as Python, so no name enters it until it is a plain identifier."""

    def __init__(self, index: "pd.Index[int]") -> None:
        self.frame = pd.DataFrame(index=index)

    def add(self, name: str, values: "Floats | Ints | pd.Categorical[str]") -> str:
        """The name under which the values were added."""
        name = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
        while name in self.frame or name in RESERVED or iskeyword(name) or not name:
            name += "_"
        self.frame[name] = values
        return name


def _response(findings: Findings, name: str | None) -> Anova:
    if findings.groups:
        raise AnalysisError(f"each group has its own model. Ask one, such as groups[{next(iter(findings.groups))!r}].")
    tables = {table.column: table for table in findings.responses}
    if not tables:
        raise AnalysisError("no response varies, so there is no model. Name one with response=.")
    if name is not None and name not in tables:
        raise AnalysisError(f"{name!r} is not a response that varies. Choose from: {', '.join(tables)}.")
    return tables[name or next(iter(tables))]


def _main_effect(sample: Sample, factor: str, columns: _Columns) -> str:
    """Contrasts that sum to zero, so that each coefficient is an average over the other factors, as doe's are."""
    codes = sample.layout.settings[sample.layout.setting]
    if factor in sample.coding.continuous:
        return columns.add(f"{factor}_coded", sample.coding.columns(codes, [factor])[factor].sum(axis=1))
    own = codes[:, sample.coding.factors.index(factor)]
    return f"C({columns.add(factor, pd.Categorical.from_codes(own, pd.Index(sample.coding.levels[factor])))}, Sum)"


def _term(term: Term, effects: dict[str, str]) -> str:
    return f"I({effects[term[0]]} ** 2)" if is_square(term) else ":".join(effects[factor] for factor in term)


def _check_error(table: Anova, sample: Sample) -> None:
    """Refuse where the tests of statsmodels would claim far more than the runs show."""
    if sample.runs.structure.is_tuning:
        raise AnalysisError("a search chose these settings by their results, so no linear model's tests hold for them.")
    if any(test.stratum == "host" for test in table.terms):
        raise AnalysisError(
            "the effects are tested against their differences between hosts, which statsmodels has no model for. "
            "Keep one host with where=, or take the hosts as fixed blocks with classic=True."
        )
    if sample.coding.parents:
        raise AnalysisError(
            f"{next(iter(sample.coding.parents))} exists only at some levels of other factors, which a formula cannot "
            "say. Keep those levels with where=."
        )


def _check_terms(table: Anova, matrix: Floats) -> None:
    """Given columns that the runs cannot tell apart, statsmodels fits them and reports wrong sums of squares."""
    if np.linalg.matrix_rank(matrix) < matrix.shape[1]:
        raise AnalysisError(
            f"some settings have no run with {table.column}, so statsmodels cannot estimate all of the terms. "
            "Leave out the interactions with order=1 or terms=, or those levels with where=."
        )
