import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import doe
from doe.report import plot, show
from doe.report.main_figures import lead_figure
from doe.report.outline import outline
from doe.report.page import Page, Point, Reason
from doe.report.pages.overview import MOST_WITH_REASONS, _shortened, summary


def words(page):
    return " ".join(str(page).split())


def test_the_page_opens_with_the_answer_and_one_figure_and_folds_the_statistics(counted, folder):
    page = Path(doe.write_report(counted)).read_text(encoding="utf-8").partition("<body>")[2]
    first_screen, _, rest = page.partition("<nav>")
    effects, _, folded = rest.partition("<details>")
    assert "<h1>What matters most for the run time?</h1>" in first_screen
    assert re.search("size = large is .*order = column is .* pin.*What to do.*Use order = row", first_screen)
    assert (first_screen.count("<img"), effects.count("<img")) == (1, 0)
    assert re.search(r'class="claim"><div><p class="statement">order = column [^<]*</p></div><dl><dt>Why', effects)
    assert "sum of squares" in folded
    assert "sum of squares" not in first_screen + effects
    assert re.findall(r'href="#(\w+)"', rest) == re.findall(r' id="(\w+)"', rest)


def test_the_figure_suits_the_question(planted):
    def figure(table, **options):
        return lead_figure(doe.analyze(table, **options)).function

    plain = planted(lambda algo: len(algo), algo=["x", "yy", "zzz"])
    assert figure(plain) is plot.ranking
    assert figure(plain, where="algo=x,yy") is plot.effects
    assert figure(plain, baseline="algo=x") is plot.baseline
    assert figure(plain.assign(error=1 / plain["algo"].str.len()), response="wall_s,error") is plot.front
    assert figure(planted(lambda threads: 1 / threads, threads=[1, 2, 4])) is plot.scaling


def test_a_scaling_curve_and_its_sentence_give_the_planted_speedup(planted):
    findings = doe.analyze(planted(lambda threads: 8 / min(threads, 4), noise=0.001, threads=[1, 2, 4, 8]))
    measured, ideal = plot.scaling(findings).axes[0].lines
    assert measured.get_ydata() == pytest.approx([1, 2, 4, 4], rel=0.01)
    assert list(ideal.get_ydata()) == [1, 8]
    assert re.search(
        r"threads = 1 to 4 makes it 4(\.0)? times as fast .* more does not pay", words(show.answer(findings))
    )


def test_workers_that_gain_little_are_still_the_fastest_and_the_advice_tells_both(planted):
    seconds = {1: 8, 2: 4, 4: 3.6}
    findings = doe.analyze(planted(lambda threads: seconds[threads], noise=0.001, threads=list(seconds)))
    advice = words(show.answer(findings)).partition("What to do")[2]
    assert "Use threads = 4" in advice
    assert "To spare processors, stop at threads = 2: beyond it, the gain is under 19% per doubling." in advice
    assert re.search(r"is 2(\.0)? at 2 \(parallel efficiency 100%\); 2\.2 at 4 \(56%\)", words(findings))


def test_speedups_that_repeat_the_comparisons_give_way_on_a_full_screen(planted):
    table = planted(lambda threads, pool: 1 / threads if pool == "a" else 1, noise=0.001, threads=[1, 2], pool="ab")
    whole = summary(doe.analyze(table))
    assert words(whole).count("parallel efficiency") == 2
    assert "parallel efficiency" not in words(Page(_shortened(whole)))


def test_a_curve_places_levels_with_units_at_their_amounts(planted):
    sizes = {"4 KiB": 4, "64 KiB": 64, "1 MiB": 1024}
    (axes,) = plot.scaling(doe.analyze(planted(lambda size: sizes[size], size=list(sizes)))).axes
    assert [tick.get_text() for tick in axes.get_xticklabels()] == list(sizes)
    assert axes.lines[0].get_xdata() / axes.lines[0].get_xdata()[0] == pytest.approx([1, 16, 256])


def test_growth_is_drawn_for_each_algorithm_and_a_reversal_is_told_both_ways(planted):
    table = planted(
        lambda n, algo: n**2 if algo == "naive" else 300 * n, n=[10, 100, 1000, 10000], algo=["naive", "cut"]
    )
    findings = doe.analyze(table)
    ends = {line.get_label(): line.get_ydata()[-1] for line in plot.scaling(findings).axes[0].lines}
    assert ends == pytest.approx({"algo = naive": 1e8, "algo = cut": 3e6}, rel=0.03)
    answer = words(show.answer(findings))
    assert re.search(r"For n = 10, cut is 30[.\d]* times slower", answer)
    assert re.search(r"For n = 10000, naive is 33[.\d]* times slower", answer)


def test_the_first_screen_keeps_what_would_make_its_answer_false(planted):
    table = planted(lambda a, b, **_: np.exp(a + b / 2), a=[0, 1], b=[0, 1], c=[0, 1])
    aliased = table[table[[*"abc"]].sum(axis=1) % 2 == 0].assign(run_design="fractional")
    assert "This design cannot tell it from b:c." in words(show.answer(doe.analyze(aliased)))
    noisy = planted(lambda a, b: len(a), noise=0.1, a=["x", "yyy"], b="uv")
    assert re.search(
        r"No effect found for b \(up to \d+% could have been missed\)", words(show.answer(doe.analyze(noisy)))
    )


def test_of_many_groups_the_one_with_an_effect_comes_first(planted):
    table = planted(
        lambda rev, bench: 2 if (rev, bench) == ("new", "l") else 1,
        noise=0.002,
        rev=["old", "new"],
        bench="abcdefghijkl",
    )
    findings = doe.analyze(table.sort_values("bench", kind="stable"), by="bench")
    answer = words(show.answer(findings))
    assert answer.startswith("The answer - bench=l: rev = new is ")
    assert "No effect was shown in 11 of the 12 groups." in answer
    assert "bench=l" in {text.get_text() for text in plot.groups(findings, rows=3).findobj(Text)}


def test_responses_that_favour_different_levels_get_no_single_advice(planted):
    table = planted(lambda batch: {"small": 2, "large": 1}[batch], batch=["small", "large"])
    answer = words(show.answer(doe.analyze(table.assign(p99_ms=1 / table["wall_s"]), response="wall_s,p99_ms")))
    assert "For low wall_s, use batch = large." in answer
    assert "For low p99_ms, use batch = small." in answer


def test_every_count_of_metrics_is_given_against_the_same_total(planted):
    table = planted(lambda a, **_: len(a), a=["x", "yy"], b="uv", c="pq")
    random = np.random.default_rng(3)
    metrics = {f"event_{n}": 100 + table["abc"[n % 3]].rank() + random.normal(size=len(table)) for n in range(34)}
    findings = doe.analyze(table.assign(**metrics, unused=0, user_s=0.9 * table["wall_s"]))
    assert len(findings.metrics.pca.metrics) < len(findings.structure.metrics) == 36
    said = [words(findings)]
    for cell in (cell for section in outline(findings) for cell in section.cells):
        if cell.function not in (plot.effects, plot.residuals):
            shown = cell.function(findings, *cell.arguments)
            said += [words(shown)] if isinstance(shown, Page) else [text.get_text() for text in shown.findobj(Text)]
    totals = re.findall(r"(\d+) metrics", " | ".join(said))
    assert len(totals) >= 5
    assert set(totals) == {"36"}


def test_long_findings_are_shortened_to_a_screen_and_keep_every_effect(planted, cli):
    def model(**levels):
        high = [level == "high" for level in levels.values()]
        return np.exp(sum(high) + 0.3 * sum(high) ** 2 / 4)

    table = planted(model, 2, **{f"factor_{name}": ["low", "high"] for name in "abcde"})
    table.assign(max_rss_bytes=1e6 * table["wall_s"] ** 0.5).to_csv("table.csv", index=False)
    arguments = ("analyze", "table.csv", "--response", "wall_s,max_rss_bytes")
    brief, full = cli(*arguments).stdout, cli(*arguments, "--full").stdout
    assert len(brief.splitlines()) <= 40
    assert all(f"factor_{name} = high is" in brief for name in "abcde")
    assert "--full" in brief
    assert "How much depends" in full


def test_an_interval_too_wide_to_tell_anything_is_called_so(planted):
    table = planted(lambda a: 1, 2, a="xz")
    table.loc[table["a"] == "z", "wall_s"] = [1.5, 9]
    findings = doe.analyze(table)
    assert "times slower (very uncertain)" in words(findings)
    assert re.search(r"z 3\.67 s very uncertain", words(show.means(findings)))
    assert plot.means(findings).axes[0].get_xlim()[1] < 10


def test_an_effect_that_reverses_between_hosts_is_named(planted):
    table = planted(lambda opt: 1, 12, opt=["O2", "O3"])
    table["run_host"] = [f"n{int(block) % 3}" for block in table["run_block"]]
    table["wall_s"] *= np.where(table["opt"] == "O3", table["run_host"].map({"n0": 2, "n1": 0.5, "n2": 1}), 1)
    findings = doe.analyze(table)
    for said in (words(findings), words(show.answer(findings)), words(doe.analyze(table, baseline="opt=O2"))):
        assert "Which level of opt is faster depends on the host:" in said
        assert re.search(r"For host = n0, O3 is (2|1\.9)[.\d]* times slower than O2", said)
        assert re.search(r"For host = n1, O2 is (2|1\.9)[.\d]* times slower than O3", said)


def test_a_shortened_page_keeps_no_lead_in_without_its_reasons():
    effects = [Point(f"Effect {at}.", reasons=[Reason("Where", ["here."])]) for at in range(MOST_WITH_REASONS + 1)]
    lead_in = Point("The samples differ.", reasons=[Reason("Where", ["there."])], leads_in=True)
    assert [point.text for point in _shortened([*effects, lead_in])] == [point.text for point in effects]
    assert next(_shortened([lead_in])).reasons


def test_variants_that_grow_apart_each_have_a_curve_even_without_repeats():
    table = pd.DataFrame({"n": [10, 100, 1000], "slow_ms": [1.0, 100.0, 10000.0], "fast_ms": [0.5, 5.0, 50.0]})
    lines = {line.get_label(): line.get_ydata() for line in plot.scaling(doe.analyze(table)).axes[0].lines}
    assert lines["variant = slow"] == pytest.approx(table.slow_ms)
    assert lines["variant = fast"] == pytest.approx(table.fast_ms)


def test_settings_that_were_never_run_are_not_told_as_failures(planted):
    table = planted(lambda algo, size: len(algo) * size, algo=["x", "yyy"], size=[1, 2, 4]).assign(run_status="ok")
    is_corner = (table["algo"] == "yyy") & (table["size"] == 4)
    never_run = words(doe.analyze(table[~is_corner], baseline="algo=x"))
    assert "on the settings that both have" in never_run
    assert "completed" not in never_run
    table.loc[is_corner, ["run_status", "wall_s"]] = "failed", np.nan
    assert "on the settings that both completed" in words(doe.analyze(table, baseline="algo=x"))
