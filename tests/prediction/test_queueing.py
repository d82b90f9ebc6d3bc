from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import doe
from doe.measure import Kind, Measure
from doe.tables.meta import Meta, write_meta


def runs(name, levels, unqueued, delays):
    table = pd.DataFrame({name: levels, "wall_s": np.multiply(unqueued, delays)})
    path = Path("runs.csv")
    table.assign(queued_s=table.wall_s - unqueued).to_csv(path, index=False)
    write_meta(path, Meta(roles={"factors": [name]}, measures={"queued_s": Measure(Kind.QUEUED, "s")}))
    return path


def test_a_load_that_came_and_went_does_not_pass_for_growth(folder):
    n = np.repeat([2, 3, 4, 6, 8], 3)
    delays = [2.7, 3, 3.1, 1, 1.1, 1.8, 1, 1, 2.1, 1, 1.8, 2.2, 1.1, 1.2, 1.9]
    found = doe.predict(runs("n", n, n**2, delays), pd.DataFrame({"n": [32]}))
    row = found.table.iloc[0]
    assert 1.3 * 32**2 < row.predicted < 1.7 * 32**2
    assert row.low < 32**2
    assert row.high > 2.5 * 32**2
    assert "as busy as this one" in found.notes[-1]


def test_the_waiting_that_a_factor_causes_stays_with_it(folder):
    copies = np.repeat([1, 2, 4, 8], 2)
    found = doe.predict(runs("copies", copies, np.tile([0.99, 1.01], 4), copies), pd.DataFrame({"copies": [16]}))
    assert found.table.predicted[0] == pytest.approx(16, rel=0.05)
