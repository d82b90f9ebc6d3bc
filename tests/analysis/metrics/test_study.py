import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st

from doe.analysis.errors import AnalysisError
from doe.analysis.metrics.subset import choice, pca
from doe.analysis.metrics.subset.study import study_metrics
from doe.analysis.runs import Runs
from doe.analysis.structure import Structure
from doe.tables.roles.guess import guess_measure


def study(frame, responses=(), *, factors=(), status=None, parts=None, **options):
    levels = {name: tuple(frame[name].unique()) for name in factors}
    metrics = tuple(name for name in frame if name not in (*responses, *factors, status))
    measures = {
        name: replace(guess_measure(name), parts=(parts or {}).get(name, ())) for name in (*responses, *metrics)
    }
    return study_metrics(Runs.of(frame, Structure(levels, responses, metrics, measures, status=status)), **options)


def mixed(runs, sources, metrics, noise=0.3, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(runs, sources)) @ random.normal(size=(sources, metrics))
    return pd.DataFrame(values + random.normal(0, noise, values.shape)).add_prefix("m")


def r2(frame, chosen, targets):
    design, values = np.c_[np.ones(len(frame)), frame[list(chosen)]], frame[list(targets)].to_numpy()
    return np.mean(1 - (values - design @ np.linalg.lstsq(design, values)[0]).var(axis=0) / values.var(axis=0))


def test_components_match_r():
    """In R: i <- 1:12; p <- prcomp(cbind(i, i^2 %% 7, i^3 %% 11), scale.=TRUE)

    p$sdev^2; p$rotation[, 1] * p$sdev[1]; p$x[1, 1]
    """
    i = np.arange(1.0, 13)
    found = study(pd.DataFrame({"a": i, "b": i**2 % 7, "c": i**3 % 11}), transform="none")
    assert found.pca.eigenvalues == pytest.approx([1.28065089, 1, 0.719349108])
    assert [abs(row[0]) for row in found.pca.loadings.values()] == pytest.approx(
        [0.800203378, 0.379107338, 0.704700697]
    )
    assert abs(found.scores().PC1[0]) == pytest.approx(0.694835187)


def test_mechanisms_hidden_under_the_size_of_the_problem_are_found():
    random = np.random.default_rng(0)
    work, rates = random.lognormal(20, 3, (96, 1)), random.lognormal(-5, 0.5, (96, 4))
    counts = work * np.repeat(rates, 4, axis=1) * random.lognormal(0, 0.05, (96, 16))
    frame = pd.DataFrame(counts, columns=[f"PAPI_M{m}_{k}" for m in range(4) for k in range(4)])
    assert study(frame).pca.dimension == 1
    found = study(frame.assign(PAPI_TOT_INS=work))
    assert {name[:7] for name in found.subset.metrics} >= {f"PAPI_M{m}" for m in range(4)}
    assert found.pca.dimension in (4, 5)
    assert all(
        name[:7] == stand_in.metric[:7] for name, stand_in in found.subset.stand_ins.items() if "TOT" not in name
    )
    assert set(found.subset.counters) == {*found.subset.metrics, "PAPI_TOT_INS"}


def test_the_line_of_chance_is_that_of_really_drawn_runs():
    random = np.random.default_rng(1)
    drawn = [np.linalg.eigvalsh(np.corrcoef(random.normal(size=(6, 30))))[::-1] for _ in range(1000)]
    np.testing.assert_allclose(pca.chance_eigenvalues(6, 30), np.quantile(drawn, 0.95, axis=0), rtol=0.05)


@given(st.integers(0, 1000), st.integers(2, 4))
def test_the_subset_lies_between_pivoted_qr_and_the_components(seed, size):
    frame = mixed(40, 4, 9, seed=seed)
    found = study(frame, keep=size).subset
    vectors = np.linalg.eigh(frame.corr().to_numpy()).eigenvectors[:, ::-1]
    assert choice.pivots(vectors, size) == list(scipy.linalg.qr(vectors[:, :size].T, pivoting=True)[2][:size])
    assert found.retained == pytest.approx(r2(frame, found.metrics, frame))
    assert found.retained_by_qr - 1e-9 <= found.retained <= found.ceiling


@pytest.mark.parametrize("seed", range(3))
def test_best_subsets_equal_a_search_of_every_subset(seed):
    frame = mixed(30, 5, 10, seed=seed).rename(columns={"m9": "y"})
    for found in study(frame, ("y",)).best_subsets["y"]:
        every = itertools.combinations(frame.columns[:-1], len(found.metrics))
        assert (found.metrics, found.exact) == (max(every, key=lambda chosen: r2(frame, chosen, "y")), True)


def test_among_many_metrics_the_planted_subset_is_found():
    frame = mixed(200, 6, 60, noise=1)
    frame["y"] = frame.m3 - frame.m17 + frame.m42 + np.random.default_rng(1).normal(0, 0.1, 200)
    found = study(frame, ("y",)).best_subsets["y"][2]
    assert (found.metrics, found.exact) == (("m3", "m17", "m42"), False)


def test_cross_validation_exposes_a_fit_to_noise():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 16))).add_prefix("m")
    largest = study(noise, ("m0",), resample=True).best_subsets["m0"][-1]
    assert largest.cv_r2 < 0 < 0.3 < largest.r2


def test_twins_share_their_stability_and_a_lone_source_keeps_all_of_its_own():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 2)), columns=["lone", "twin"])
    frame["other twin"] = frame.twin + random.normal(0, 0.05, 200)
    found = study(frame, keep=2, resample=True).subset
    assert (found.stability["lone"], found.stability["twin"] + found.stability["other twin"]) == pytest.approx((1, 1))
    assert found.retained_held_out == pytest.approx(found.retained, abs=0.01)


def test_constants_gaps_and_stopped_runs_are_left_out_and_named():
    frame = mixed(30, 2, 4).assign(flat=1e9 + 7, never=np.nan, rare=[1.0, 2.0] + [np.nan] * 28, status="ok")
    frame.loc[5, "m1"], frame.loc[6, ["status", "m2"]] = np.nan, ("timeout", 1e9)
    found = study(frame, status="status")
    assert (found.preparation.constant, found.preparation.sparse) == (("flat",), ("never", "rare"))
    assert found.pca == study(frame.drop([5, 6]).filter(regex="^m")).pca


def test_stray_events_are_left_out_and_those_of_one_setting_are_kept():
    frame = mixed(30, 2, 3).assign(n=list("abcdefghij") * 3)
    frame = frame.assign(read_bytes=np.isin(range(30), [1, 12, 27]) * 4096.0, major_faults=(frame.n == "j") * 900.0)
    found = study(frame, factors=["n"])
    assert (found.preparation.sporadic, found.pca.metrics[-1]) == (("read_bytes",), "major_faults")


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 12), st.integers(1, 25), st.integers(0, 100), st.booleans())
def test_few_runs_and_duplicate_metrics_give_finite_figures(runs, metrics, seed, resample):
    values = np.random.default_rng(seed).integers(0, 3, (runs, 4)).astype(float)
    frame = pd.DataFrame(values[:, np.arange(metrics + 1) % 4]).add_prefix("m")
    found = study(frame, ("m0",), keep=5, resample=resample and metrics < 8)
    assert all(0 <= best.r2 <= 1 for best in found.best_subsets.get("m0", ()))
    assert found.subset is None or found.subset.retained == pytest.approx(1)


def test_the_study_does_not_depend_on_units_or_the_order_of_runs():
    frame = np.exp(mixed(50, 3, 8))
    first, second = study(frame, ("m0",)), study(frame[::-1] * np.logspace(-6, 9, 8), ("m0",))
    assert second.subset.metrics == first.subset.metrics
    assert second.correlations["m0"] == pytest.approx(first.correlations["m0"])


def test_what_restates_the_response_explains_nothing():
    random = np.random.default_rng(0)
    size = np.repeat([1.0, 2, 4], 8)
    time = size * random.lognormal(0, 0.05, 24)
    near = {name: time * random.lognormal(0, 0.1, 24) for name in ["task-clock", "user_s", "solve.wall_s", "cycles"]}
    frame = pd.DataFrame({"n": size.astype(str), "wall_s": time, **near, "ticks": 50 * time, "score": size**2 / time})
    frame = frame.assign(slack=frame.wall_s - frame.user_s, misses=size * 1e6, bytes=size**1.5)
    found = study(frame, ("wall_s",), factors=["n"], parts={"slack": ("wall_s", "user_s")})
    assert set(found.restating["wall_s"]) == {*near, "ticks", "score", "slack"}
    assert found.best_subsets["wall_s"][-1].metrics == ("misses", "bytes")


def test_the_counters_to_paste_are_those_behind_formulas_and_regions():
    frame = mixed(30, 4, 4).set_axis(["ipc", "solve.page-faults", "max_rss_bytes", "residual"], axis=1)
    found = study(frame.assign(instructions=1.0, cycles=1.0), keep=4, parts={"ipc": ("instructions", "cycles")})
    assert set(found.subset.counters) == {"instructions", "cycles", "page-faults"}


def test_a_clock_that_follows_the_response_is_never_kept_and_one_that_does_not_restates_nothing():
    random = np.random.default_rng(0)
    time = np.repeat([1.0, 3, 9], 8) * random.lognormal(0, 0.05, 24)
    frame = pd.DataFrame({"wall_s": time, "task-clock": 990 * time, "user_s": time * random.lognormal(0, 0.05, 24)})
    frame = frame.assign(setup_s=random.lognormal(0, 0.3, 24), **{"page-faults": random.lognormal(7, 0.1, 24)})
    found = study(frame, ("wall_s",), keep=5)
    assert set(found.restating["wall_s"]) == {"task-clock", "user_s"}
    assert set(found.subset.metrics) == {"setup_s", "page-faults"}


def test_keeping_no_metric_is_refused():
    with pytest.raises(AnalysisError, match="at least one"):
        study(mixed(10, 2, 3), keep=0)


def test_more_metrics_than_runs_have_the_components_of_their_correlations():
    values = np.random.default_rng(0).normal(size=(30, 9))
    values -= values.mean(axis=1, keepdims=True)
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    correlation = np.corrcoef(values)
    eigenvalues, vectors = pca.components(values, correlation, 4)
    assert eigenvalues == pytest.approx(np.linalg.eigvalsh(correlation)[::-1], abs=1e-12)
    assert correlation @ vectors == pytest.approx(vectors * eigenvalues[:4])
