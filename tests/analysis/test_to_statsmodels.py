"""The statsmodels result is doe's own model."""

import itertools

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.anova import anova_lm

import doe


def runs(**levels):
    table = pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))
    return table.assign(seconds=np.exp(np.random.default_rng(7).normal(0, 0.05, len(table))))


def assert_same_fit(result, table):
    assert result.resid.index.tolist() == table.fit.index.tolist()
    assert result.fittedvalues.to_numpy() == pytest.approx(table.fit["fitted"].to_numpy())


@pytest.mark.parametrize("ss_type", [2, 3])
def test_an_unbalanced_table_in_blocks_has_the_textbooks_tests(ss_type):
    table = runs(block=range(4), opt=["O0", "O2", "O3"], cc=["gcc", "clang"]).drop([1, 8, 9])
    findings = doe.analyze(table, factors="opt,cc", block="block", classic=True, ss_type=ss_type, transform="log")
    result, own = findings.to_statsmodels(), findings.anova["seconds"]
    theirs = anova_lm(result, typ=ss_type).loc[["C(opt, Sum)", "C(cc, Sum)", "C(opt, Sum):C(cc, Sum)"]]
    assert theirs.to_numpy() == pytest.approx(own.table[["ss", "df", "F", "p"]].to_numpy(float))
    assert_same_fit(result, own)


def test_it_has_the_logarithms_and_the_cleaned_runs():
    table = runs(repeat=range(12), a=["x", "y"], b=["p", "q"]).drop(columns="repeat").assign(status="ok")
    table.loc[5, "seconds"] *= 9
    table.loc[10, "status"] = "failed"
    findings = doe.analyze(table, factors="a,b")
    result, own = findings.to_statsmodels("seconds"), findings.anova["seconds"]
    assert (own.outliers, result.nobs, result.model.endog_names) == ((5,), 47, "log_seconds")
    assert anova_lm(result, typ=2).sum_sq[:-1].to_numpy() == pytest.approx(own.table.ss.to_numpy())
    assert_same_fit(result, own)


def test_a_term_that_blocks_hide_is_left_out():
    table = runs(repeat=range(3), a=[0, 1], b=[0, 1])
    findings = doe.analyze(table.assign(block=2 * table.pop("repeat") + (table.a == table.b)), factors="a,b")
    assert_same_fit(findings.to_statsmodels(), findings.anova["seconds"])


def test_a_surface_has_its_squares():
    table = runs(repeat=range(2), n=[1, 4, 16], x=[10, 20, 30]).drop(columns="repeat")
    findings = doe.analyze(table.assign(run_design="central-composite"), factors="n,x")
    result, own = findings.to_statsmodels(), findings.anova["seconds"]
    assert result.params["I(n_coded ** 2)"] == pytest.approx(own.term("n^2").effect)
    assert_same_fit(result, own)


@pytest.mark.parametrize("plots", [["a"], ["a", "b"]])
def test_a_split_plot_is_a_mixed_model_with_the_same_variances(plots):
    table = runs(block=range(5), a=range(3), b=range(2), c=range(3))
    random = np.random.default_rng(1)
    table["seconds"] *= np.exp(random.normal(0, 0.2, 15).repeat(6) + random.normal(0, 0.1, 30).repeat(3))
    findings = doe.analyze(table.drop([4, 50]), factors="a,b,c", block="block", plots=plots, classic=True)
    result, own = findings.to_statsmodels(), findings.anova["seconds"]
    variances = [result.cov_re.iloc[0, 0], *result.vcomp, result.scale]
    assert variances == pytest.approx([stratum.variance for stratum in own.strata], rel=0.01)
    assert -2 * result.fe_params["C(b, Sum)[S.0]"] == pytest.approx(own.term("b").effect, rel=0.01)


def test_names_are_never_evaluated(folder):
    odd = ["open('made', 'w')", "C", "lambda", "2 µ"]
    table = runs(repeat=range(2), **{name: ["a'", 'b"'] for name in odd}).drop(columns="repeat")
    findings = doe.analyze(table, factors=odd)
    assert_same_fit(findings.to_statsmodels(), findings.anova["seconds"])
    assert not list(folder.iterdir())


def test_what_statsmodels_would_get_wrong_is_refused():
    table = runs(repeat=range(3), run_host=["n1", "n2", "n3"], a=range(3), b=range(2)).drop(columns="repeat")
    holed = table.drop(columns="run_host").query("a > 0 or b > 0")
    refusals = {
        "between hosts": doe.analyze(table, factors="a,b"),
        "some settings have no run": doe.analyze(holed, factors="a,b"),
        "each group has its own": doe.analyze(table, factors="a", by="b"),
    }
    for message, findings in refusals.items():
        with pytest.raises(doe.InputError, match=message):
            findings.to_statsmodels()
    with pytest.raises(doe.InputError, match="Choose from: seconds"):
        doe.analyze(holed, factors="a,b").to_statsmodels("second")
    assert doe.analyze(holed, factors="a,b", order=1).to_statsmodels().df_model == 3
