"""A search on a busy machine, with planted times and waits."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import doe
from doe.measure import Kind, Measure
from doe.report.tuning import tuning_outcome
from doe.run.store.provenance import meta_of
from doe.tables.meta import write_meta
from doe.tune.aims import Aims
from doe.tune.domain import PlanDomain
from doe.tune.live.scheduler import SearchOptions, TuningScheduler
from doe.tune.search import Budget
from doe.tune.tables.queueing import queueing_of
from doe.tune.tables.rows import ledger_of

WORK = {"a": 1.06, "b": 1.03, "c": 1.0, "d": 1.04, "e": 1.05}
TIME = Aims("wall_s", Measure(Kind.ELAPSED, "s"))


def searched(wait, seed, **keys):
    """The rows and the meta file of a search whose runs take `WORK`, and wait so many times as long."""
    plan = doe.make_plan(command="true {x}", factors={"x": list(WORK)}, **keys)
    meta, domain, random, rows = meta_of(plan, seed), PlanDomain(plan.space), np.random.default_rng(seed), []
    read = partial(ledger_of, domain=domain, aims=TIME, meta=meta)
    scheduler = TuningScheduler(read, domain.point({"x": "a"}), SearchOptions("exhaustive", Budget(30), 5), seed)
    while batch := scheduler.next_batch(rows):
        (run,) = batch.runs
        work = WORK[run.setting["x"]] * random.lognormal(0, 0.002)
        queued = work * wait(run.setting["x"], random)
        cells = {"wall_s": work + np.nan_to_num(queued), "queued_s": queued, "user_s": work, "sys_s": 0}
        cells = {name: "" if np.isnan(value) else str(value) for name, value in cells.items()}
        rows.append(batch.cells(run) | {"run_status": "ok"} | run.setting | cells)
    return rows, meta


def winner(rows):
    return next((row["x"] for row in rows if row["run_phase"] == "winner"), "a")


@pytest.mark.parametrize("seed", range(5))
def test_three_percent_is_found_through_waits_as_long_as_the_work(folder, seed):
    rows, meta = searched(lambda _, random: random.uniform(0, 2), seed)
    assert winner(rows) == "c"
    assert queueing_of(rows, TIME, meta).is_taken_out


def test_the_stored_trials_give_the_gain_without_the_waits_and_say_so(folder):
    rows, meta = searched(lambda _, random: random.uniform(0, 2), 0)
    pd.DataFrame(rows).to_csv("trials.csv", index=False)
    write_meta(folder / "trials.csv", meta)
    found = doe.read_tuning("trials.csv")
    assert found.speedup.estimate == pytest.approx(1.06, abs=0.005)
    assert "taken out of wall_s" in repr(tuning_outcome(found))


def test_load_that_follows_a_factor_stays_in(folder):
    rows, meta = searched(
        lambda level, random: random.uniform(0.9, 1.1) if level == "c" else random.uniform(0, 0.01), 0
    )
    assert winner(rows) == "b"
    assert queueing_of(rows, TIME, meta).factor == "x"


def test_so_does_load_that_a_hook_may_have_started_or_that_one_level_hides(folder):
    rows, meta = searched(lambda _, random: random.uniform(0, 2), 0, before="true {x}")
    assert queueing_of(rows, TIME, meta).factor == "x"
    rows, meta = searched(lambda level, random: np.nan if level == "d" else random.uniform(0, 2), 0)
    assert not queueing_of(rows, TIME, meta).is_taken_out


def test_a_clients_wait_behind_its_server_stays_in(folder):
    rows, meta = searched(lambda _, random: random.uniform(0, 2), 0, service={"command": "sleep 9", "ready": "true"})
    assert queueing_of(rows, TIME, meta).hindrance == "service"


def test_a_time_that_the_program_prints_keeps_its_waits_and_a_size_has_none(folder):
    rows, meta = searched(lambda _, random: random.uniform(0, 2), 0)
    printed = queueing_of(rows, Aims("solve_s", Measure(Kind.ELAPSED, "s")), meta)
    assert (printed.hindrance, printed.disturbs) == ("other_clock", True)
    assert queueing_of(rows, Aims("size", Measure(Kind.MEMORY, "B")), meta) is None
