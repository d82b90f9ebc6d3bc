"""What is said of a factor, on planted effects."""

import numpy as np
import pandas as pd
import pytest
from pydoe import pbdesign

import doe
from doe.analysis.anova.effects.results import Standing
from doe.analysis.findings import Action


def said(findings):
    return " ".join(str(findings).split())


def timed(table, seconds, random, noise=0.005):
    return table.assign(wall_s=seconds * random.lognormal(0, noise, len(table)))


def test_one_run_a_level_gives_the_measured_ratio_and_the_speedups():
    findings = doe.analyze(pd.DataFrame({"threads": [1, 2, 4, 8, 16], "time_s": [80.0, 41.2, 22.5, 20.1, 21.3]}))
    (effect,) = findings.responses[0].effects
    assert (effect.standing, effect.headline[0].ratio) == (Standing.MEASURED, pytest.approx(80 / 20.1))
    assert [one.efficiency for one in effect.growth[0].speedups[:2]] == pytest.approx([80 / 82.4, 80 / 90])
    assert effect.growth[0].stops_paying == "4"
    assert "the noise is unknown" in said(findings)


def test_growth_with_size_is_given_for_each_algorithm(grid, random):
    d = grid(algo=["quadratic", "linear"], n=[10, 100, 1000], run_block=3)
    findings = doe.analyze(timed(d, 1e-3 * d.n ** np.where(d.algo == "linear", 1, 2), random))
    exponents = {one.where["algo"]: one.exponent for one in findings.responses[0].effect("n").growth}
    assert exponents == pytest.approx({"linear": 1, "quadratic": 2}, abs=0.01)


def test_an_effect_in_one_corner_is_stated_there_at_its_size(grid, random):
    d = grid(a=2, b=2, c=2, run_block=3)
    effect = doe.analyze(timed(d, 1 + 2 * d.a * d.b * d.c, random)).responses[0].effect("a")
    (corner,) = (pair for pair in effect.headline if pair.differs)
    assert (effect.standing, corner.where, corner.ratio) == (
        Standing.DEPENDS,
        {"b": "1", "c": "1"},
        pytest.approx(3, rel=0.02),
    )


def test_a_parent_is_compared_at_each_level_of_its_child(grid, random):
    d = grid(tile=["(inactive)", "2", "4"], run_block=4)
    d = timed(
        d.assign(form=np.where(d.tile == "(inactive)", "csr", "bcsr")),
        d.tile.map({"2": 3, "4": 1 / 3}).fillna(1),
        random,
    )
    anova = doe.analyze(d, factors="form,tile").responses[0]
    stated = {(pair.where["tile"], pair.level): pair.ratio for pair in anova.effect("form").headline}
    assert stated == pytest.approx({("2", "bcsr"): 3, ("4", "csr"): 3}, rel=0.02)
    assert anova.advice[0].setting == {"form": "bcsr", "tile": "4"}


@pytest.mark.parametrize("factors", [7, 11])
def test_a_leak_is_not_stated_as_an_effect(factors, random):
    signs = pd.DataFrame(pbdesign(11)[:, :factors].astype(int), columns=[*"abcdefghijk"[:factors]])
    d = pd.concat(
        [signs.assign(run_block=block, run_design="plackett-burman") for block in range(3)], ignore_index=True
    )
    anova = doe.analyze(timed(d, np.where((d.a > 0) & (d.b > 0), 2, 1), random), factors=list(signs)).responses[0]
    assert {effect.factor for effect in anova.effects if effect.is_real} == {"a", "b"}
    assert anova.term("c").leaks_from == ("a:b",)


def test_a_surface_that_misfits_advises_the_best_setting_that_was_run(grid, random):
    d = grid(x=[1, 2, 3, 4, 5], z=[1, 2, 3], run_block=3).assign(run_design="latin-hypercube")
    findings = doe.analyze(timed(d, d.x.map({1: 9, 2: 1, 3: 4, 4: 5, 5: 20}) * d.z**3, random), factors="x,z")
    anova = findings.responses[0]
    assert (anova.method, anova.optimum, anova.advice[0].setting) == ("misfit", None, {"x": "2", "z": "1"})
    assert findings.next_steps[-1].action is Action.NARROW_RANGES


def test_levels_are_not_equivalent_because_a_stray_run_was_pulled_in(grid, random):
    d = grid(rev=["new", "old"], run_block=10)
    findings = doe.analyze(timed(d, np.where(d.index == 3, 3, 1), random))
    assert findings.responses[0].effects[0].standing is Standing.NOT_FOUND
    assert findings.responses[0].strays[0].setting == {"rev": "new"}
    assert "One with rev = new gave" in said(findings)


def test_one_benchmark_that_differs_keeps_a_factor_from_being_negligible(grid, random):
    d = grid(rev=2, bench=[f"b{n}" for n in range(40)], run_block=3)
    effect = (
        doe.analyze(timed(d, np.where((d.rev == 1) & (d.bench == "b7"), 1.05, 1), random)).responses[0].effect("rev")
    )
    assert effect.standing is not Standing.NEGLIGIBLE
    assert effect.headline[0].where == {"bench": "b7"}


def test_a_stray_run_and_drift_are_handled_in_a_split_plot(grid, random):
    d = grid(run_block=6, rev=2, b=4)
    d = d.assign(run_plot=d.index // 4).sample(frac=1, random_state=random)
    d = d.iloc[np.lexsort((random.random(12)[d.run_plot], d.run_block))].assign(run_order=range(48))
    seconds = 1.1**d.rev * np.exp(d.run_order / 100) * np.where(d.run_order == 5, 3, 1)
    anova = doe.analyze(timed(d, seconds, random, 0.003), factors="rev,b").responses[0]
    assert (anova.outliers, anova.drift.removed) == ((5,), True)
    assert anova.term("rev").ratio == pytest.approx(1.1, abs=0.01)


def test_an_erratic_level_and_a_slow_block_are_findings(grid, random):
    d = grid(rev=["new", "old"], run_block=40)
    wild = doe.analyze(timed(d, 1, random, np.where(d.rev == "new", 0.05, 0.002))).responses[0]
    slow = doe.analyze(timed(d, np.where(d.run_block == 7, 2, 1), random)).responses[0]
    assert [(one.level, round(one.spread, 1)) for one in wild.erratic] in ([("new", 0.0)], [("new", 0.1)])
    assert [(one.kind, one.highest, round(one.ratio)) for one in slow.disparities] == [("block", "7", 2)]
    assert not wild.disparities


def test_settings_that_ran_one_after_the_other_carry_a_caution(grid, random):
    d = timed(grid(rev=2, repeat=8).drop(columns="repeat"), 1, random)
    assert "one after the other" in said(doe.analyze(d.assign(run_order=range(16))))
    assert not doe.analyze(d.assign(run_order=random.permutation(16))).unshuffled


def test_a_level_in_blocks_of_its_own_keeps_its_mean_and_erases_no_finding(grid, random):
    d = grid(size=[1, 2, 50], k=[1, 3], run_block=3)
    d = timed(d.assign(run_block=d.run_block + 3 * (d["size"] == 50)), d["size"] * d.k, random)
    findings = doe.analyze(d, factors="size,k")
    anova = findings.responses[0]
    assert [mean.mean / 3**0.5 for mean in anova.levels["size"]] == pytest.approx([1, 2, 50], rel=0.01)
    assert (anova.term("k").significant, anova.confounded) == (True, ("size",))
    assert "blocks of their own" in said(findings)


@pytest.mark.parametrize("smallest", [0.01, 5])
def test_one_zero_leaves_the_logarithms_on(grid, random, smallest):
    d = grid(size=[1, 1000], rev=[1, 2], run_block=4)
    d = timed(d, smallest * d["size"] * d.rev, random).round(2)
    d.loc[0, "wall_s"] = 0
    anova = doe.analyze(d, factors="size,rev").responses[0]
    assert (anova.transform, anova.zeros) == ("log", 1)
    assert anova.term("rev").ratio == pytest.approx(2, rel=0.1)


def test_a_timeout_bounds_the_elapsed_time_alone(grid, random):
    d = timed(grid(solver=["lu", "cg"], n=[1, 2], run_block=3), 1, random)
    d = d.assign(l2_error=1.2345e-3 / d.n, run_status=np.where((d.solver == "cg") & (d.n == 2), "timeout", "ok"))
    anova = doe.analyze(d, factors="solver,n", response="l2_error").responses[0]
    assert (anova.runs, anova.effect("solver").standing) == (9, Standing.NEGLIGIBLE)


def test_the_advice_is_for_each_size_and_never_the_smaller_problem(grid, random):
    d = grid(algo=["insertion", "quick"], n=[10, 100000], run_block=3)
    crossing = timed(d, np.where(d.algo == "quick", 20 * d.n, d.n**2), random)
    steady = timed(d, np.where(d.algo == "quick", 1, 2) * d.n, random)
    advice = [
        [(one.where, one.setting) for one in doe.analyze(table).responses[0].advice] for table in (crossing, steady)
    ]
    assert advice[0] == [({"n": "10"}, {"algo": "insertion"}), ({"n": "100000"}, {"algo": "quick"})]
    assert advice[1] == [({}, {"algo": "quick"})]


def test_the_advice_says_that_a_faster_setting_was_ruled_out(grid, random):
    d = grid(algo=[1, 3, 4], run_block=5)
    findings = doe.analyze(timed(d, d.algo, random).assign(run_status=["failed"] + ["ok"] * 14))
    (advice,) = findings.responses[0].advice
    assert (advice.setting, advice.ruled_out.setting) == ({"algo": "3"}, {"algo": "1"})


def test_the_replicates_advised_are_those_that_planning_asks_for(grid, random):
    d = grid(a=[1, 2], b=[1, 2], run_block=5)
    table = timed(d, d.a, random, 0.03)
    (step,) = doe.analyze(table).next_steps
    plan = doe.make_plan(command="true {a} {b}", factors={"a": [1, 2], "b": [1, 2]})
    planned = doe.plan_runs(plan, pilot=table, effect="2%")
    assert step.count == next(one.replicates for one in planned.power if one.factor == "b")


def test_without_repeats_interactions_do_not_pass_for_noise_that_hides_everything(grid):
    d = grid(n=[100, 1000, 10000, 100000], order=["sorted", "nearly", "random", "reverse"])
    work = d.order.map({"sorted": 0, "nearly": 0.01, "random": 0.5, "reverse": 1})
    findings = doe.analyze(d.assign(time_ms=(4.4e-7 * d.n**2 * work).round()))
    assert {effect.standing for effect in findings.responses[0].effects} == {Standing.MEASURED}


def test_an_interaction_that_may_be_a_larger_one_s_third_factor_is_said_to_be(grid, random):
    d = grid(a=[-1, 1], b=[-1, 1], c=[-1, 1], d=[-1, 1], run_block=3)
    d["e"] = d.a * d.b * d.c * d.d
    seconds = np.exp(0.5 * (d.a + d.b + d.c) + 0.3 * d.a * d.b + 0.1 * d.a * d.b * d.c)
    anova = doe.analyze(timed(d, seconds, random)).responses[0]
    assert (anova.term("d:e").aliases, anova.term("a:b").aliases) == (("a:b:c",), ())


def test_an_effect_that_differs_between_hosts_is_no_erratic_level_and_no_slow_host(grid, random):
    d = grid(rev=["old", "new"], n=2, run_host=["n0", "n1"], again=3).drop(columns="again")
    seconds = np.where(d.rev == "new", d.run_host.map({"n0": 1.3, "n1": 0.77}), 1)
    findings = doe.analyze(timed(d, seconds, random))
    assert not findings.responses[0].erratic
    assert not findings.responses[0].disparities


def test_a_rate_that_falls_to_zero_is_given_no_vast_ratio(grid, random):
    d = grid(rev=["old", "new"], run_block=4)
    rate = np.where(d.rev == "old", 1000, 0) * random.lognormal(0, 0.01, len(d))
    (pair,) = doe.analyze(d.assign(ops_per_s=rate), baseline="rev=old").responses[0].comparisons
    assert not pair.high < 1e-3


def test_a_choice_gains_nothing_at_one_size_by_failing_at_another(grid, random):
    d = grid(solver=["sound", "frail"], n=[10, 100], run_block=3)
    d = timed(d, np.where(d.solver == "frail", 1.5, 1) * d.n, random)
    d["run_status"] = np.where((d.solver == "frail") & (d.n == 10), "failed", "ok")
    assert {advice.setting["solver"] for advice in doe.analyze(d).responses[0].advice} == {"sound"}


def test_without_repeats_each_algorithm_has_its_own_growth_and_wins_where_it_measured_best(grid):
    d = grid(algo=["insert", "quick", "brute"], n=[10, 20, 40, 80])
    seconds = np.select([d.algo == "insert", d.algo == "quick"], [d.n**2.0, 25.0 * d.n], 2.0**d.n)
    anova = doe.analyze(d.assign(wall_s=1e-6 * seconds)[d.algo != "brute"]).responses[0]
    assert {one.where["algo"]: one.exponent for one in anova.effect("n").growth} == pytest.approx(
        {"insert": 2, "quick": 1}
    )
    assert [advice.setting["algo"] for advice in anova.advice] == ["insert", "insert", "quick", "quick"]
    assert not doe.analyze(d.assign(wall_s=1e-6 * seconds)[d.algo == "brute"]).responses[0].effect("n").growth


def test_an_effect_that_great_noise_hides_calls_for_more_runs(grid):
    findings = doe.analyze(grid(a=["x", "y", "z"], again=2)[["a"]].assign(wall_s=[2, 3.1, 1.5, 9, 3, 2.2]))
    assert findings.responses[0].effect("a").standing == "unknown"
    assert [step.action for step in findings.next_steps] == ["replicate"]


def test_without_repeats_a_large_interaction_is_not_given_as_an_interval(grid):
    d = grid(algo=["cubic", "square", "linear"], n=[1000, 2000, 4000, 8000])
    anova = doe.analyze(d.assign(wall_s=1e-9 * d.n ** d.algo.map({"cubic": 3, "square": 2, "linear": 1}))).responses[0]
    assert {effect.standing for effect in anova.effects} == {"measured"}
    assert np.isnan(anova.effect("algo").overall.high)


def test_without_repeats_each_workload_has_its_own_speedup_and_best(grid):
    d = grid(workload=["free", "chain"], threads=[1, 2, 4])
    anova = doe.analyze(d.assign(wall_s=[16, 8, 4, 16.1, 16, 16.9])).responses[0]
    speedups = {one.where["workload"]: one.speedups[-1].speedup for one in anova.effect("threads").growth}
    assert speedups == pytest.approx({"free": 4, "chain": 16.1 / 16.9})
    assert {one.where["workload"]: one.setting["threads"] for one in anova.advice} == {"free": "4", "chain": "2"}


def test_levels_with_units_have_their_growth(grid, random):
    d = grid(size=["512 B", "4 KiB", "64 KiB", "1 MiB"], run_block=3)
    seconds = d["size"].map({"512 B": 0.5, "4 KiB": 4, "64 KiB": 64, "1 MiB": 1024}) ** 1.5
    (growth,) = doe.analyze(timed(d, seconds, random)).responses[0].effect("size").growth
    assert (growth.end, growth.exponent) == ("1 MiB", pytest.approx(1.5, abs=0.02))


def test_an_exponent_is_taken_over_sizes_far_enough_apart_to_show_it(grid, random):
    def growth(sizes):
        d = grid(n=sizes, run_block=8)
        return (
            doe.analyze(d.assign(wall_s=d.n**2.0 * random.lognormal(0, 0.08, len(d)))).responses[0].effect("n").growth
        )

    assert [(one.start, one.end) for one in growth([2, 9, 10])] == [("2", "10")]
    assert not growth([9, 10])


@pytest.mark.parametrize(("at_smallest", "only_ties"), [(1.01, True), (0.5, False)])
def test_a_choice_for_every_size_says_where_it_only_ties(grid, random, at_smallest, only_ties):
    d = grid(solver=["cg", "lu"], size=[5, 8, 20], run_block=3)
    ratio = np.where(d.solver == "lu", 1, np.where(d["size"] == 5, at_smallest, 0.5))
    said = " ".join(str(doe.analyze(d.assign(wall_s=d["size"] * ratio * random.lognormal(0, 1e-3, len(d))))).split())
    assert "for every size: solver = cg" in said
    assert ("it only ties" in said) == only_ties


def test_a_choice_is_not_best_for_every_size_where_its_rival_was_not_run(grid, random):
    d = grid(ranks=[1, 2], size=[5, 8, 20], run_block=3)
    d = timed(d, d["size"] * d.ranks, random)
    assert "for every size" in " ".join(str(doe.analyze(d)).split())
    assert "among those run at each size" in " ".join(str(doe.analyze(d.query("ranks == 1 or size == 8"))).split())
