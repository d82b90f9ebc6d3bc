"""Requirements whose limits have units."""

import math

import pandas as pd
import pytest

import doe
from doe.errors import InputError
from doe.plan.requirement import Requirement
from doe.tables.roles.guess import guess_measure


def requirement(text):
    return Requirement(text, ["page-faults"], guess_measure)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("max_rss_bytes <= 2GB", 2e9),
        ("max_rss_bytes <= 2 gib", 2**31),
        ("1.5e3 kB >= max_rss_bytes", 1.5e6),
        ("p99.9_ms <= .5 s", 500),
        ("p99_ms <= 250 µs", 0.25),
        ("wall_s <= 1 min + 30 s", 90),
        ("wall_s <= 2 * 300ms", 0.6),
        ("wall_s <= 2 MIN AND wall_s > 1 ms", 120),
        ("copy_mb_per_s <= 2 GB/s", 2000),
        ("page-faults <= 5 or 0", 5),
    ],
)
def test_a_limit_is_converted_to_the_column_s_unit(text, limit):
    found = requirement(text)
    (name,) = found.names
    assert found.is_met({name: limit})
    assert not found.is_met({name: limit * 1.001})


def test_the_search_is_told_how_near_a_run_came_to_a_limit_with_a_unit():
    assert requirement("wall_s < 500 ms").excess({"wall_s": 2.0}) == pytest.approx(math.log(4))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("max_rss_bytes < 2G", "'G' is no unit"),
        ("max_rss_bytes < 2 s", "max_rss_bytes is in B, which cannot be compared with s"),
        ("latency < 5 ms and wall_s < 2 s", "the unit of latency is not known"),
        ("p99_ms < 5 ms and wall_s < 2 s", "must share a unit"),
        ("1 s < 2 s", "must share a unit"),
    ],
)
def test_a_unit_that_cannot_be_converted_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        requirement(text)


def test_a_constraint_takes_no_unit():
    with pytest.raises(InputError, match="cannot read"):
        doe.make_plan(command="true {n}", factors={"n": [1, 2]}, constraints="n < 2 MB")


def test_the_analysis_and_both_kinds_of_search_take_the_declared_unit(folder):
    plan = doe.make_plan(
        command="echo t=$(( 8 / {n} )) m=$(( 400 * {n} ))",
        shell=True,
        factors={"n": [1, 2, 4]},
        metrics={"t": {"pattern": r"t=(\S+)"}, "m": {"pattern": r"m=(\S+)", "unit": "MB"}},
        response="t",
        require="m < 1 GB",
        replicates=2,
    )
    assert doe.analyze(doe.run_plan(plan)).responses[0].advice[0].setting == {"n": "2"}
    assert doe.tune_plan(plan, budget=3, pairs=2).best == doe.read_tuning("trials.csv").best == {"n": "2"}
    table = pd.DataFrame({"n": [1, 2, 4], "t": [8, 4, 2], "m": ["400 MB", "800 MB", "1600 MB"]})
    assert doe.tune_replay(table, factors=["n"], response="t", require="m < 1 GB").best == {"n": "2"}
