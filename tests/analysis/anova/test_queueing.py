"""Time spent waiting for other programs is taken out, unless that could hide an effect."""

import numpy as np
import pytest

import doe
from doe.analysis.anova.cleaning.results import Hindrance
from doe.measure import Kind, Measure
from doe.tables.meta import Meta, write_meta


@pytest.fixture
def analysed(grid, random, folder):
    """`new` does 5% more work, on a machine whose load at each level is given."""

    def analyse(loads, blocks=10, unknown=None, **options):
        d = grid(rev=["old", "new"], run_block=blocks)
        work = np.where(d.rev == "new", 1.05, 1) * random.lognormal(0, 0.005, len(d))
        queued = work * d.rev.map(loads) * random.gamma(8, 1 / 8, len(d))
        d = d.assign(
            wall_s=work + queued,
            user_s=work,
            sys_s=0.0,
            queued_s=queued.mask((d.rev == unknown) | (d.index == unknown)),
        )
        d.to_csv("t.csv", index=False)
        write_meta(folder / "t.csv", Meta(measures={"queued_s": Measure(Kind.QUEUED, "s")}))
        return doe.analyze("t.csv", factors="rev", baseline="rev=old", **options)

    return analyse


def test_a_small_effect_shows_through_a_busy_machine_and_classic_leaves_the_time_alone(analysed):
    ours, classic = (analysed({"old": 1, "new": 1}, classic=classic) for classic in (False, True))
    (pair,) = ours.responses[0].comparisons
    assert (pair.low, pair.high) == pytest.approx((1.05, 1.05), abs=0.01)
    assert ours.responses[0].queueing.share == pytest.approx(0.5, abs=0.05)
    assert "taken out" in " ".join(str(ours).split())
    assert classic.responses[0].queueing is None
    assert classic.responses[0].comparisons[0].high > 1.1


def test_load_that_follows_a_factor_stays_an_effect(analysed):
    anova = analysed({"old": 0.001, "new": 1}).responses[0]
    assert (anova.queueing.hindrance, anova.queueing.factor) == (Hindrance.FOLLOWS_A_FACTOR, "rev")
    assert anova.comparisons[0].ratio == pytest.approx(2.1, rel=0.15)


def test_it_is_not_taken_from_one_level_alone(analysed):
    anova = analysed({"old": 1, "new": 1}, unknown="old").responses[0]
    assert anova.queueing.hindrance is Hindrance.UNKNOWN
    assert anova.comparisons[0].low < 1.05 < anova.comparisons[0].high


def test_an_idle_machine_is_not_mentioned(analysed):
    assert analysed({"old": 0.001, "new": 0.001}).responses[0].queueing is None


def test_one_run_without_its_queued_time_does_not_cost_the_others_theirs(analysed):
    anova = analysed({"old": 1, "new": 1}, blocks=4, unknown=0).responses[0]
    assert anova.queueing.hindrance is None
    assert anova.levels["rev"][0].mean == pytest.approx(1, rel=0.15)


def test_a_clients_wait_behind_its_server_is_part_of_its_time(grid, random, folder):
    d = grid(rev=["old", "new"], run_block=10)
    served = np.where(d.rev == "new", 1.04, 1) * random.lognormal(0, 0.002, len(d))
    d = d.assign(wall_s=1 + served, user_s=1.0, sys_s=0.0, queued_s=served, **{"service.user_s": served})
    d.to_csv("t.csv", index=False)
    measures = {"queued_s": Measure(Kind.QUEUED, "s"), "service.user_s": Measure(Kind.USER_TIME, "s", region="service")}
    write_meta(folder / "t.csv", Meta(measures=measures))
    findings = doe.analyze("t.csv", factors="rev", baseline="rev=old")
    assert findings.responses[0].comparisons[0].ratio == pytest.approx(1.02, abs=0.003)
    assert "The client waited for a CPU for 50% of the time" in " ".join(str(findings).split())


@pytest.mark.parametrize(("is_known", "hindrance"), [(True, None), (False, Hindrance.OTHER_CLOCK)])
def test_a_region_loses_its_own_wait_where_that_is_known(grid, random, folder, is_known, hindrance):
    d = grid(rev=["old", "new"], run_block=10)
    work = np.where(d.rev == "new", 1.05, 1) * random.lognormal(0, 0.005, len(d))
    own, elsewhere = work * random.gamma(8, 1 / 8, len(d)), random.gamma(8, 1 / 8, len(d))
    d = d.assign(wall_s=1 + work + own + elsewhere, user_s=1 + work, sys_s=0.0, queued_s=own + elsewhere)
    d = d.assign(**{"solve.wall_s": work + own, "solve.queued_s": own if is_known else np.nan})
    d.to_csv("t.csv", index=False)
    measures = {"queued_s": Measure(Kind.QUEUED, "s"), "solve.wall_s": Measure(Kind.ELAPSED, "s", region="solve")}
    measures["solve.queued_s"] = Measure(Kind.QUEUED, "s", region="solve")
    write_meta(folder / "t.csv", Meta(measures=measures))
    anova = doe.analyze("t.csv", factors="rev", baseline="rev=old", response="solve.wall_s").responses[0]
    assert anova.queueing.hindrance == hindrance
    assert (anova.comparisons[0].high < 1.06) == is_known
