"""`doe init region`: regions in a program whose Python has no doe."""

import subprocess
import venv

import pytest

import doe
from doe.collectors.regions import marker

PROGRAM = """
    import importlib.util, sys, time
    from doe_region import region

    assert importlib.util.find_spec("doe") is None
    for _ in range(int(sys.argv[1])):
        with region("nap"):
            time.sleep(0.01)
    print("done")
"""


@pytest.fixture
def other_python(folder, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create("other", symlinks=True)
    return folder / "other/bin/python"


def test_the_copy_is_measured_in_another_environment_and_runs_without_doe(cli, write, other_python):
    assert cli.json("init", "region")["module"] == "doe_region.py"
    write("naps.py", PROGRAM)
    plan = write("plan.yaml", "{command: 'other/bin/python naps.py {n}', factors: {n: [1, 3]}, replicates: 1}")
    table = doe.run_plan(plan).table.sort_values("n")
    assert table["nap.calls"].tolist() == [1, 3]
    assert (table["nap.wall_s"] >= 0.01 * table["nap.calls"]).all()
    assert subprocess.check_output([other_python, "naps.py", "2"], text=True) == "done\n"


def test_the_copy_leaves_out_a_functions_warm_up(folder, write, monkeypatch):
    doe.init("region")
    write("napping.py", "import time, doe_region\n@doe_region.region('nap')\ndef nap(n): time.sleep(0.03)\n")
    monkeypatch.syspath_prepend(folder)
    table = doe.run_function(__import__("napping").nap, {"n": [1, 2]}, replicates=1).table
    assert table["nap.calls"].tolist() == [1, 1]


def test_the_messages_are_those_that_users_copies_send():
    assert (marker.ADDRESS_VARIABLE, marker.MESSAGE.format) == ("DOE_REGIONS", "dqd6d")
    assert (marker.WAIT, marker.GO_ON, marker.MOST_DESCRIPTORS) == (b"w", b"g", 128)
    assert marker.USAGE_FIELDS == ("ru_utime", "ru_stime", "ru_minflt", "ru_majflt", "ru_nvcsw", "ru_nivcsw")


def test_a_decorated_generator_or_coroutine_is_measured_while_its_body_runs(write):
    doe.init("region")
    write(
        "later.py",
        """
        import asyncio, time
        from doe_region import region

        @region("generator")
        def items():
            time.sleep(0.02)
            yield 1

        @region("coroutine")
        async def answer():
            await asyncio.sleep(0.02)
            return 2

        assert list(items()) == [1] and asyncio.run(answer()) == 2 and answer.__name__ == "answer"
        """,
    )
    plan = write("plan.yaml", "{command: '{python} later.py {n}', factors: {n: [1, 2]}, replicates: 1}")
    assert (doe.run_plan(plan).table[["generator.wall_s", "coroutine.wall_s"]] >= 0.02).all(axis=None)
