import csv
from pathlib import Path

import pytest

import doe


def read_rows(path="results.csv"):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def rows():
    """Reads a results table as text."""
    return read_rows


@pytest.fixture
def plan(folder):
    """Makes a plan that is cheap to run unless it says otherwise."""
    defaults = {"command": "true", "factors": {"a": [1, 2]}, "replicates": 1, "counters": "none", "seed": 1}
    return lambda **keys: doe.make_plan(**defaults | keys)


@pytest.fixture
def run(plan):
    """Runs such a plan, and returns its rows in the order of their levels."""

    def run_and_read(**keys):
        result = doe.run_plan(plan(**keys))
        return sorted(read_rows(), key=lambda row: [row[name] for name in result.factors])

    return run_and_read


@pytest.fixture
def seen(folder):
    """The lines that a plan's commands have added to the file `seen`."""
    return lambda: Path("seen").read_text().splitlines() if Path("seen").exists() else []
