"""What release 0.2 adds to format 1, and notebooks as they have been saved. Never write these files anew.

The tables are of work.c, whose `solve` takes `steps` times as long, and which prints 1200 / steps / width as its error.
Only marked.csv is of a Python script, whose regions `read` and `solve` do the same.
A notebook is named for its table and for the version that wrote it. Its outputs were cleared, to keep it small.
"""

import json
import shutil
from pathlib import Path

import pytest

import doe

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def stored(folder):
    shutil.copytree(HERE / "release_0_2", folder, dirs_exist_ok=True)


def test_an_extended_table_opens_with_its_old_runs_and_its_profile():
    findings = doe.analyze("grown.csv")
    assert findings.rows.used == 18
    assert set(findings.data.width[:6]) == {"1"}
    (hotspot,) = next(entry for entry in findings.hotspots if entry.factor == "steps").functions
    assert (hotspot.function, hotspot.file, hotspot.line) == ("solve", "work.c", 8)


def test_a_table_that_ran_until_clear_still_allows_for_its_looks():
    findings = doe.analyze("compared.csv")
    assert (findings.rows.used, findings.looks.blocks, findings.looks.stop) == (10, 5, "clear")
    assert findings.looks.alpha < 0.05


def test_a_tuning_of_two_responses_opens_with_its_front():
    front = doe.read_tuning("tuned.csv").front
    assert [point.values["error"] for point in front] == [600, 300, 200, 150]


@pytest.mark.parametrize(("table", "stopped"), [("thrifty.csv", 4), ("batched.csv", 3)])
def test_a_tuning_opens_with_its_stopped_trials(table, stopped):
    tuning = doe.read_tuning(table)
    assert tuning.best == {"steps": "1", "width": "1"}
    assert len(tuning.stopped_trials) == stopped


def test_a_region_opens_with_its_own_samples():
    (entry,) = doe.analyze("marked.csv", response="solve.wall_s").hotspots
    assert (entry.functions[0].function, entry.of_whole_run) == ("solve", False)


@pytest.mark.parametrize("notebook", sorted(HERE.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_saved_notebook_runs_on_its_table(notebook):
    cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
    variables = {}
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), variables)
    if notebook.stem.startswith("grown"):
        assert variables["findings"].rows.used == 18
    else:
        assert variables["tuning"].best == {"steps": "1", "width": "2"}
