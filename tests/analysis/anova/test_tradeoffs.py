"""Fronts and requirements, on planted trade-offs."""

import numpy as np
import pytest

import doe
from doe.analysis.tradeoffs.dominance import undominated
from doe.report import plot


def said(findings):
    return " ".join(str(findings).split())


@pytest.fixture
def solver(grid, random):
    """Halving the error triples the time. `slow` only costs time, and `idle` does nothing."""
    d = grid(depth=[1, 2, 3, 4], slow=["no", "yes"], idle=["a", "b"], run_block=3)
    seconds = 3.0**d.depth * np.where(d.slow == "yes", 1.5, 1) * random.lognormal(0, 0.02, len(d))
    return d.assign(wall_s=seconds, error=0.5**d.depth * random.lognormal(0, 0.02, len(d)))


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_dominance_agrees_with_its_definition(random, columns):
    costs = random.integers(0, 6, (200, columns)).astype(float)
    beaten = [((costs <= row).all(axis=1) & (costs < row).any(axis=1)).any() for row in costs]
    assert list(~undominated(costs)) == beaten


def test_the_front_holds_no_setting_that_leads_only_by_luck(solver):
    findings = doe.analyze(solver, response="wall_s,error")
    assert [(one.setting["depth"], one.setting["slow"]) for one in findings.front] == [(n, "no") for n in "1234"]
    assert findings.fronts[0].price == pytest.approx(3, rel=0.05)
    assert "halving error makes wall_s 3.0 times slower" in said(findings)
    assert len(plot.front(findings).axes[0].lines[0].get_xdata()) == 4


def test_the_best_setting_meets_the_requirements(solver):
    findings = doe.analyze(solver, response="wall_s", require="error < 0.2")
    (advice,) = findings.responses[0].advice
    assert (advice.setting["depth"], advice.setting["slow"]) == ("3", "no")
    assert findings.responses[0].best.winner.setting["depth"] == "3"
    both = doe.analyze(solver, response="wall_s,error", require=["error < 0.2", "wall_s < 50"])
    assert [one.setting["depth"] for one in both.front] == ["3"]


def test_one_run_that_breaks_a_requirement_rules_its_setting_out_and_one_that_lacks_it_does_not(grid):
    d = grid(a=["spikes", "gap", "slow"], run_block=3)
    d["wall_s"] = d.a.map({"spikes": 1, "gap": 2, "slow": 3}) * (1 + d.run_block / 100)
    last = d.run_block == d.run_block.max()
    d["peak"] = np.select([last & (d.a == "spikes"), last & (d.a == "gap")], [9, np.nan], 1)
    assert doe.analyze(d, response="wall_s", require="peak < 5").responses[0].best.winner.setting == {"a": "gap"}


def test_a_requirement_that_nothing_meets_gives_no_best_and_no_front(solver):
    findings = doe.analyze(solver, response="wall_s,error", require="error < 0")
    assert (findings.responses[0].best, findings.front) == (None, [])
    assert "No setting that finished meets error < 0" in said(findings)


@pytest.mark.parametrize(("text", "cause"), [("eror < 1", "error"), ("error <", "cannot read")])
def test_a_bad_requirement_is_refused(solver, text, cause):
    with pytest.raises(doe.InputError, match=cause):
        doe.analyze(solver, response="wall_s", require=text)


def test_a_smaller_problem_does_not_beat_a_larger_one(grid, random):
    d = grid(n=[10, 100], cache=["on", "off"], run_block=3)
    on, noise = d.cache == "on", random.lognormal(0, 0.01, len(d))
    d = d.assign(wall_s=d.n * np.where(on, 1, 2) * noise, max_rss_bytes=d.n * np.where(on, 3000, 1000))
    fronts = doe.analyze(d, response="wall_s,max_rss_bytes").fronts
    assert [(front.where, len(front.points)) for front in fronts] == [({"n": "10"}, 2), ({"n": "100"}, 2)]


def test_a_requirement_may_name_a_factor(solver):
    findings = doe.analyze(solver, response="wall_s", require=["error * depth < 0.3", "idle == 'b'"])
    assert findings.responses[0].best.winner.setting == {"depth": "4", "slow": "no", "idle": "b"}


def test_a_size_that_a_requirement_only_caps_is_still_not_advised(grid, random):
    d = grid(size=[10, 100, 1000], algo=["a", "b"], run_block=3)
    seconds = d["size"] * np.where(d.algo == "a", 1, 2) * random.lognormal(0, 0.02, len(d))
    (table,) = doe.analyze(d.assign(wall_s=seconds), require="wall_s < 500").responses
    assert [advice.setting for advice in table.advice] == [{"algo": "a"}]
