import numpy as np
import pandas as pd
import pytest

import doe
from doe.report.prediction import prediction_summary

N = np.array([100, 200, 400, 800, 1600.0])


def predicted(sizes, output=None, **columns):
    return doe.predict(pd.DataFrame({"n": N, **columns}), pd.DataFrame({"n": sizes}), response="wall_s", output=output)


def test_a_small_part_that_grows_faster_is_named_and_raises_the_whole(folder):
    found = predicted([300, 64000], "out.csv", read_s=N / 10, pairs_ms=N**2 / 100, wall_s=N / 10 + N**2 / 1e5)
    assert found.table.largest_part.tolist() == ["read_s", "pairs_ms"]
    assert found.table.predicted[1] == pytest.approx(6400 + 40960, rel=0.05)
    assert found.parts.groupby("row").predicted.sum().tolist() == pytest.approx(found.table.predicted.tolist())
    text = str(prediction_summary(doe.read_prediction("out.csv")))
    assert f"pairs_ms will be the largest part, with {found.parts.share[2]:.0%}" in text
    assert found.parts.share[2] == pytest.approx(40960 / 47360, abs=0.01)
    assert "read_s is the largest" in text
    assert doe.write_report("out.csv").read_text().count("<img") == 3


def test_what_no_region_covers_is_a_part_too():
    found = predicted([6400], **{"solve.wall_s": N, "wall_s": N + N**2 / 2000})
    assert found.parts.part.tolist() == ["(the rest)", "solve.wall_s"]
    assert found.parts.predicted.tolist() == pytest.approx([20480, 6400], rel=0.05)


def test_nested_regions_are_not_added_and_none_exceeds_the_whole():
    inner = N**2 / 1000
    found = predicted([6400], **{"outer.wall_s": N + inner, "inner.wall_s": inner, "wall_s": 50 + N + inner})
    assert found.table.predicted[0] == pytest.approx(50 + 6400 + 40960, rel=0.1)
    assert found.parts.share.max() <= 1
    assert "overlap" in str(prediction_summary(found))


def test_a_part_that_is_absent_at_one_size_stays_absent_there():
    talk = np.where(N > 100, N / 4, 0)
    parts = predicted([100, 3200], work_s=N * 0 + 500, talk_s=talk, wall_s=500 + talk).parts
    assert parts[parts.part == "talk_s"].predicted.tolist() == pytest.approx([0, 800], rel=0.05, abs=0.01)


def test_parts_of_nearly_one_size_are_not_told_apart():
    found = predicted([6400], a_s=N, b_s=1.02 * N, wall_s=2.02 * N)
    assert "a_s may be as large" in str(prediction_summary(found))
