import itertools
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import doe
from doe.analysis.metrics.results import Bottleneck, Contrast, TimeFactor

FACTORS = ["stride", "shuffled", "threads", "size"]


def experiment(seed=0, **extra):
    """Strides cause L1 misses, at 4 ns each, and shuffled data branch misses, at 6 ns. Threads share the work."""
    cells = pd.DataFrame(list(itertools.product([0, 1], repeat=4)) * 4, columns=FACTORS)
    stride, shuffled, threads, size = cells.stride, cells.shuffled, 1 + cells.threads, 1 + 2 * cells["size"]
    counts = {
        "instructions": 1e9 * size,
        "l1-misses": 2e7 * size * 9**stride,
        "branch-misses": 1e6 * size * 50**shuffled,
    }
    cpu = 0.3e-9 * counts["instructions"] + 4e-9 * counts["l1-misses"] + 6e-9 * counts["branch-misses"]
    columns = {"wall_s": cpu / threads, "task-clock": 1e3 * cpu, "cycles": 3e9 * cpu, **counts}
    frame = pd.DataFrame(columns | {name: make(cells, columns) for name, make in extra.items()})
    frame *= np.random.default_rng(seed).lognormal(0, 0.01, frame.shape)
    return frame.join(cells.astype(str))


def why(frame, factor, level="1", reference="0", response="wall_s"):
    """The explanation of the comparison of two levels, on average."""
    factors = [name for name in FACTORS if frame[name].nunique() > 1]
    findings = doe.analyze(frame, factors=factors, response=response, baseline=f"{factor}={reference}")
    return next(one for one in findings.explanations if one.contrast == Contrast(factor, level, reference))


def shares(explanation):
    return {part.term: pytest.approx(part.share, abs=0.03) for part in explanation.identity if abs(part.share) > 0.03}


def tied(explanation):
    return [suspect.metric for suspect in explanation.suspects if suspect.tied]


def test_the_identity_puts_each_effect_in_its_own_term_and_is_exact():
    frame = experiment()
    assert shares(why(frame, "stride")) == {TimeFactor.CYCLES_PER_INSTRUCTION: 1}
    assert shares(why(frame, "size")) == {TimeFactor.INSTRUCTIONS: 1}
    assert shares(found := why(frame, "threads", "0", "1")) == {TimeFactor.WAITING: 1}
    assert np.prod([part.ratio for part in found.identity]) == pytest.approx(found.ratio)
    assert shares(why(frame.drop(columns="cycles"), "stride")) == {TimeFactor.TIME_PER_INSTRUCTION: 1}


@pytest.mark.parametrize("seed", range(5))
def test_the_cause_comes_before_a_bystander_that_rises_more(seed):
    frame = experiment(seed, tlb_misses=lambda cells, _: 1e5 * 40**cells.stride * 3**cells.threads)
    found = why(frame, "stride")
    assert tied(found) == ["l1-misses"]
    assert (found.suspects[0].cost, found.suspects[0].ratio) == pytest.approx((4e-9, 9), rel=0.05)
    assert tied(why(frame, "shuffled")) == ["branch-misses"]


def test_counts_that_the_design_cannot_separate_are_tied():
    frame = experiment(tlb_misses=lambda _, columns: columns["l1-misses"] / 8)
    assert set(tied(why(frame, "stride"))) == {"l1-misses", "tlb_misses"}


def test_clocks_and_the_preemptions_that_time_brings_are_never_named():
    found = why(experiment(involuntary_switches=lambda _, columns: columns["task-clock"] / 4), "stride")
    assert [change.metric for change in (*found.suspects, *found.moved)] == ["l1-misses"]


def test_preemptions_do_not_take_a_small_effect_from_its_cause():
    frame = experiment(involuntary_switches=lambda _, columns: columns["task-clock"] / 4)
    frame.involuntary_switches *= np.random.default_rng(0).lognormal(0, 0.02, len(frame))
    assert tied(why(frame, "shuffled")) == ["branch-misses"]


def test_more_work_is_not_blamed_on_the_events_that_come_with_it():
    found = why(experiment(), "size")
    assert {change.metric for change in (*found.suspects, *found.moved)} == {"instructions"}


def test_regions_tell_where_the_time_goes_and_are_no_suspects():
    frame = experiment().query("threads == '0'")
    frame = frame.assign(**{"sweep.wall_s": 4e-9 * frame["l1-misses"], "sort.wall_s": 6e-9 * frame["branch-misses"]})
    found = why(frame, "stride")
    assert (found.regions, tied(found)) == (pytest.approx({"sweep": 1, "sort": 0}, abs=0.03), ["l1-misses"])


def test_time_in_the_kernel_does_not_pass_for_slow_instructions():
    frame = experiment(user_s=lambda *_: np.ones(64), sys_s=lambda cells, _: 0.01 + 2.0 * cells.stride)
    frame = frame[[*FACTORS, "user_s", "sys_s"]].assign(wall_s=frame.user_s + frame.sys_s, sim_instructions=1e9)
    assert shares(why(frame, "stride")) == {TimeFactor.KERNEL: 1}


def test_waiting_is_not_blamed_on_a_cache():
    frame = experiment(llc_misses=lambda _, columns: columns["wall_s"] * 1e8)
    assert not why(frame, "threads", "0", "1").suspects


def test_levels_are_compared_with_other_factors_equal():
    frame = experiment()
    lopsided = frame[(frame.stride == "1") | (frame["size"] == "0")]
    assert why(lopsided, "stride").suspects[0].ratio == pytest.approx(9, rel=0.03)
    assert why(frame.query("shuffled == '0'"), "stride").ratio == pytest.approx(1.026 / 0.386, rel=0.02)


def test_the_counts_of_a_failed_run_are_left_out():
    frame = experiment().assign(run_status="ok")
    frame.loc[0, ["run_status", "instructions"]] = "failed", 5.0
    assert why(frame, "stride") == why(frame[1:], "stride")


@pytest.mark.parametrize(("column", "times"), [("instructions", 400), ("instructions", 0.01), ("wall_s", 12)])
def test_one_wild_run_does_not_turn_the_explanation_round(column, times):
    frame = experiment().query("threads == '0' and shuffled == '0'").reset_index(drop=True)
    frame.loc[0, column] *= times
    assert shares(why(frame, "size")) == {TimeFactor.INSTRUCTIONS: 1}


def test_an_impossible_count_is_pointed_out():
    frame = experiment()
    frame.loc[3, "instructions"] *= 400
    findings = doe.analyze(frame, factors=FACTORS, response="wall_s")
    assert findings.miscounted == (3,)
    assert "! Impossible counts in 1 run" in str(findings)


@pytest.mark.parametrize(
    ("name", "events", "is_named"),
    [
        ("voluntary_switches", 2e3, False),
        ("voluntary_switches", 2e5, True),
        ("page-faults", 2e3, False),
        ("page-faults", 5e5, True),
        ("max_rss_bytes", 1e9, False),
        ("written_bytes", 1e5, False),
        ("written_bytes", 5e8, True),
    ],
)
def test_a_count_is_named_only_if_its_events_could_cost_the_time(name, events, is_named):
    """Each follows the time perfectly. The extra time is 1.4 s on average."""
    frame = experiment(**{name: lambda _, columns: events * columns["wall_s"]})
    frame = frame.query("threads == '0'")[[*FACTORS, "wall_s", name]]
    found = why(frame, "size")
    assert [change.metric for change in (*found.suspects, *found.moved)] == ([name] if is_named else [])


@pytest.mark.parametrize("response", ["l2_error", "max_rss_bytes"])
def test_an_accuracy_or_a_size_is_given_no_reason(response):
    frame = experiment(**{response: lambda _, columns: columns["l1-misses"] ** 0.9})
    assert not doe.analyze(frame, factors=FACTORS, response=response).explanations


def test_timers_that_add_up_say_where_the_time_goes():
    frame = experiment().query("threads == '0'")
    frame = frame.assign(comm_s=4e-9 * frame["l1-misses"])[[*FACTORS, "wall_s", "comm_s"]]
    found = why(frame.assign(rest_s=frame.wall_s - frame.comm_s), "stride")
    assert (found.gains, found.regions["comm_s"]) == (("comm_s",), pytest.approx(1, abs=0.03))


@pytest.mark.parametrize(("prefix", "whole"), [("", 1), ("tma_", 100)])
def test_top_down_shares_say_what_the_processor_did_in_the_extra_time(prefix, whole):
    frame = experiment().query("threads == '0'")
    times = {
        "retiring": 0.3e-9 * frame["instructions"],
        "bad_speculation": 6e-9 * frame["branch-misses"],
        "frontend_bound": 0.0,
        "backend_bound": 4e-9 * frame["l1-misses"],
        "memory_bound": 3.6e-9 * frame["l1-misses"],
    }
    shares = {prefix + name: whole * time / frame.wall_s for name, time in times.items()}
    frame = frame[[*FACTORS, "wall_s"]].assign(**shares)
    assert why(frame, "stride").bottlenecks[Bottleneck.MEMORY] == pytest.approx(0.9, abs=0.03)
    assert why(frame, "shuffled").bottlenecks[Bottleneck.BRANCHES] == pytest.approx(1, abs=0.05)
    assert "extra time went to waiting for memory (" in " ".join(str(doe.analyze(frame, factors=FACTORS)).split())


def test_stalls_after_wrong_guesses_are_not_blamed_on_the_front_end():
    stalls = {
        "stalled-cycles-frontend:u": lambda _, columns: 14 * columns["branch-misses"],
        "stalled-cycles-backend:u": lambda _, columns: 12 * columns["l1-misses"],
    }
    frame = experiment(**stalls).query("threads == '0'")
    assert list(why(frame, "shuffled").bottlenecks) == [Bottleneck.BRANCHES]
    assert why(frame, "stride").bottlenecks == {Bottleneck.BACK_END: pytest.approx(1, abs=0.03)}


def test_a_throughput_is_explained_by_what_lowers_it():
    frame = experiment().query("threads == '0' and size == '0'")
    frame = frame.assign(tps=100 / frame.wall_s)
    assert tied(why(frame, "stride", response="tps")) == ["l1-misses"]


@pytest.mark.needs("cc", "valgrind")
def test_the_planted_causes_of_a_real_program_come_first(write):
    shutil.copy(Path(__file__).with_name("planted.c"), ".")
    plan = """
        build: cc -O1 planted.c -o {build_dir}/planted
        command: "{build_dir}/planted {order} {data} {buffer} 2"
        factors: {order: [row, column], data: [sorted, shuffled], buffer: [kept, fresh]}
        """
    # Simulated counts are slow to get and never vary, so they are taken once.
    counters = ["sim_instructions", "sim_l1d_misses", "sim_branch_misses"]
    doe.run_plan(write("counted.yaml", f"{plan}counters: {counters}\n        replicates: 1"), "counted.csv")
    doe.run_plan(write("timed.yaml", f"{plan}counters: none\n        replicates: 12"), "timed.csv")
    timed = pd.read_csv("timed.csv").merge(pd.read_csv("counted.csv")[["order", "data", "buffer", *counters]])
    # On a busy machine the elapsed time is mostly other programs'.
    timed = timed.assign(wall_s=timed.user_s + timed.sys_s)
    habits = {"order=row": "sim_l1d_misses", "data=sorted": "sim_branch_misses", "buffer=kept": "minor_faults"}
    for baseline, cause in habits.items():
        explanations = doe.analyze(timed, baseline=baseline).explanations
        found = next(
            one for one in explanations if baseline.startswith(one.contrast.factor) and not one.contrast.within
        )
        assert found.suspects[0].metric == cause


@pytest.mark.parametrize(("spent_in", "is_suspect"), [("sys_s", True), ("user_s", False)])
def test_page_faults_are_a_cause_only_if_the_time_went_to_the_kernel(spent_in, is_suspect):
    runs = pd.DataFrame(itertools.product("ab", "xy", range(4)), columns=["pool", "other", "repeat"]).drop(
        columns="repeat"
    )
    noise = np.random.default_rng(0).normal(1, 0.01, (3, len(runs)))
    runs = runs.assign(
        user_s=noise[0], sys_s=0.1 * noise[1], minor_faults=np.where(runs.pool == "b", 5e5, 1e3) * noise[2]
    )
    runs[spent_in] += 2e-6 * runs.minor_faults
    runs["wall_s"] = runs.user_s + runs.sys_s
    found = next(one for one in doe.analyze(runs).explanations if one.contrast.factor == "pool")
    assert [suspect.metric for suspect in found.suspects] == ["minor_faults"] * is_suspect
