from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import doe
from doe.profile.file import ProfileWriter
from doe.profile.tally import Site, Tally

RATE = 1000
SIZES = [1, 2, 4, 8, 16]
LAWS = {"load": lambda n: 0.2 * n, "pairs": lambda n: 0.004 * n**2, "rare": lambda n: 0.0002 * n}


def plant(name="results", laws=LAWS, *, threads=1, unsampled=(), seed=0, first=1):
    rng, writer, rows = np.random.default_rng(seed), ProfileWriter(Path(f"{name}.profile.jsonl")), []
    for order, n in enumerate(rng.permutation(SIZES * 3).tolist(), start=first):
        started, tally = f"2027-01-01T00:00:{order:02}.000+00:00", Tally(rate=RATE)
        for line, (function, law) in enumerate(laws.items(), start=1):
            if count := int(rng.poisson(law(n) * RATE)):
                tally.add((Site(function, "p", "p.c", line),), count, count / RATE)
        if n not in unsampled:
            writer.append((order, started), tally)
        seconds = sum(law(n) for law in laws.values()) * rng.lognormal(0, 0.01)
        rows.append((order, started, name, n, seconds / threads, seconds, 1000 * n))
    writer.close()
    columns = ["run_order", "run_started", "rev", "n", "wall_s", "user_s", "max_rss_bytes"]
    pd.DataFrame(rows, columns=columns).to_csv(f"{name}.csv", index=False)


def predicted(sizes, **options):
    return doe.predict("results.csv", pd.DataFrame({"n": sizes}), **options)


@pytest.mark.parametrize("options", [{}, {"response": "user_s"}, {"where": "n>1"}])
def test_the_function_that_will_take_over_is_named(folder, options):
    plant()
    found = predicted([8, 200], **options)
    assert found.table.largest_part.tolist() == ["load (p.c:1)", "pairs (p.c:2)"]
    assert found.table.predicted[1] == pytest.approx(40 + 160, rel=0.2)
    assert set(found.parts.part) == {"load (p.c:1)", "pairs (p.c:2)", "(the rest)"}


def test_joined_tables_keep_their_own_functions(folder):
    plant("old")
    plant("new", {"load": LAWS["load"], "tree": lambda n: 0.02 * n}, first=21)
    found = doe.predict(["old.csv", "new.csv"], pd.DataFrame({"rev": ["old", "new"], "n": 200}))
    assert found.table.largest_part.tolist() == ["pairs (p.c:2)", "load (p.c:1)"]
    assert found.table.predicted.tolist() == pytest.approx([200, 44], rel=0.2)
    assert "pairs (p.c:2)" not in set(found.parts.part[found.parts.row == 1])


def test_only_the_questions_near_sizes_without_samples_go_without_functions(folder):
    plant(unsampled=[1, 2])
    found = predicted([1, 200]).table
    assert found.largest_part.tolist() == ["", "pairs (p.c:2)"]
    assert found.predicted[0] == pytest.approx(0.204, rel=0.05)
    assert predicted([1]).parts.empty


def test_no_function_is_named_if_one_with_few_samples_may_take_over(folder):
    plant(laws={"load": LAWS["load"], "late": lambda n: 2e-6 * n**4})
    found = predicted([200])
    assert found.parts.empty
    assert "late (p.c:2) may take over" in found.notes[-1]


def test_functions_are_no_parts_of_memory_nor_of_the_elapsed_time_of_threads(folder):
    plant(threads=4)
    assert "threads ran at once" in predicted([200]).notes[-1]
    assert predicted([200], response="max_rss_bytes").parts.empty
    assert predicted([200], response="user_s").table.largest_part[0] == "pairs (p.c:2)"
