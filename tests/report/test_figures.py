import itertools

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import doe
from doe.report import plot
from doe.report.figures.labels import level_label

pytestmark = pytest.mark.filterwarnings("error")


def texts(figure):
    """What is written in a figure, which must draw without a warning and keep that text inside its edges."""
    figure.draw_without_rendering()
    for axes in figure.axes:
        assert all(figure.bbox.padded(2).contains(*corner) for corner in axes.get_tightbbox().corners())
    return [text.get_text() for text in figure.findobj(Text) if text.get_visible()]


def test_effects_are_drawn_at_their_ratios_and_leave_matplotlib_alone(planted):
    findings = doe.analyze(planted(lambda a, b: 3 if a == "x" else 1, noise=0.002, a="xy", b="uv"))
    before = dict(mpl.rcParams)
    figure = plot.effects(findings)
    marks = [line.get_xdata()[0] for line in figure.axes[0].lines if line.get_marker() == "o"]
    assert marks == pytest.approx([3, 1], rel=0.01)
    assert {"a", "x vs y", "equivalent"} <= set(texts(figure))
    assert dict(mpl.rcParams) == before
    assert figure._repr_png_()[0].startswith(b"\x89PNG")


def test_axes_are_in_human_units(planted):
    findings = doe.analyze(planted(lambda a: 0.02 if a == "x" else 0.03, a="xy"))
    assert {"wall_s (ms)", "20", "30"} <= set(texts(plot.means(findings)))


def test_long_names_and_formulas_stay_text_and_inside_the_figure(planted):
    flags = [f"-O3 -march=native -funroll-loops -f{word} -fno-omit-frame-pointer -g -Wall" for word in ("lto", "pic")]
    factors = {r"$\frac{a$ " * 8: [r"$\bad$", "_hidden"], "flags": flags}
    findings = doe.analyze(
        planted(lambda **s: 2 if (r"$\bad$" in s.values()) == (s["flags"] == flags[0]) else 1, **factors)
    )
    for draw in (plot.effects, plot.means, plot.interactions):
        written = " ".join(texts(draw(findings)))
        assert all(word in written for word in (r"\$\bad\$", "_hidden", "flto", "fpic"))


def test_levels_that_differ_only_in_the_middle_keep_distinct_labels():
    levels = [f"{'a' * 50}{middle}{'z' * 50}" for middle in ("1", "2", "22")]
    assert len({level_label(level, levels, 20) for level in levels}) == 3


def test_hundreds_of_metrics_fit_and_the_kept_ones_are_named(planted):
    table = planted(lambda **_: 1, a="xy", b="uv", c="pq")
    random = np.random.default_rng(3)
    causes = [table[factor].rank() for factor in "abc"]
    metrics = {f"event_{n}": 100 + causes[n % 3] + random.normal(size=len(table)) for n in range(200)}
    findings = doe.analyze(table.join(pd.DataFrame(metrics)))
    for draw in (plot.loadings, plot.correlations, plot.factor_map, plot.biplot):
        figure = draw(findings)
        assert figure.get_figheight() < 9
        assert set(findings.metrics.subset.metrics) <= {text.removesuffix(" †") for text in texts(figure)}


def test_the_half_normal_plot_names_the_effects_that_stand_out(planted):
    two = {name: [0, 1] for name in "abcd"}
    findings = doe.analyze(planted(lambda a, c, **_: np.exp(a + 0.5 * c), 1, **two), order=4)
    assert {"a", "c", "Lenth's threshold"} <= set(texts(plot.half_normal(findings)))


def test_contours_mark_the_planted_optimum():
    points = [*itertools.product([10, 20, 30], [1, 2, 3])] * 2
    table = pd.DataFrame(points, columns=["tile", "depth"]).assign(run_design="central-composite")
    noise = np.random.default_rng(4).normal(0, 0.002, len(table))
    table["wall_s"] = np.exp((table["tile"] - 24) ** 2 / 200 + (table["depth"] - 2) ** 2 / 4 + noise)
    figure = plot.contours(doe.analyze(table))
    assert figure.axes[0].collections[-1].get_offsets()[0].tolist() == pytest.approx([24, 2], rel=0.03)
    assert "wall_s (s)" in texts(figure)


@pytest.mark.parametrize(
    "name",
    [
        "baseline",
        "biplot",
        "contours",
        "correlations",
        "factor_map",
        "failures",
        "groups",
        "interactions",
        "regions",
        "why",
    ],
)
def test_a_figure_that_the_data_have_nothing_for_says_so(planted, name):
    with pytest.raises(doe.InputError, match=r"have no|no analysis|need at least"):
        getattr(plot, name)(doe.analyze(planted(lambda a: len(a), a=["x", "yy"])))


def test_a_ranking_of_many_levels_has_the_best_and_the_worst(planted):
    figure = plot.ranking(doe.analyze(planted(lambda a: 30 - int(a[1:]), 2, 0.002, a=[f"k{n}" for n in range(30)])))
    marks = [line.get_xdata()[0] for line in figure.axes[0].lines if line.get_marker() == "o"]
    assert marks == pytest.approx([1, 2, 3, 4, 5, 6, 7, 30], rel=0.02)
    assert {"k29", "k0"} <= set(texts(figure))
