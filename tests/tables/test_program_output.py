"""Results as a program prints them: logs, several tables, no headings, nested JSON."""

import pytest

from doe.errors import InputError
from doe.tables.load import load_table

LOGS = {
    "a block of lines for each run": (
        "Ranks: 1\nResidual ok\nElapsed: 8.5 s\n\nRanks: 2\nResidual ok\nElapsed: 4.5 s\n",
        {"Ranks": ["1", "2"], "Elapsed": [8.5, 4.5]},
    ),
    "the setting after the timing": (
        "Elapsed: 8.5 s\nRanks: 1\nElapsed: 4.5 s\nRanks: 2\n",
        {"Ranks": ["1", "2"], "Elapsed": [8.5, 4.5]},
    ),
    "an outer and an inner loop": (
        "n = 10\n2 threads: 3 ms\n4 threads: 2 ms\nn = 20\n2 threads: 9 ms\n4 threads: 5 ms\n",
        {"n": ["10", "10", "20", "20"], "threads": ["2", "4", "2", "4"], "time": [3, 2, 9, 5]},
    ),
    "an optional plural": (
        "1 worker(s): 90 ms\n3 worker(s): 35 ms\n",
        {"workers": ["1", "3"], "time": [90, 35]},
    ),
    "a serial baseline": (
        "Serial: 9.5 s\n2 threads: 5.5 s\n4 threads: 3.5 s\n8 threads: 2.5 s\n",
        {"threads": ["1", "2", "4", "8"], "time": [9.5, 5.5, 3.5, 2.5]},
    ),
    "the shell's time beneath titles": (
        "== gcc ==\nreal\t1m2.5s\nuser\t1m2.0s\nsys\t0m0.1s\n== icx ==\nreal\t0m50.5s\nuser\t0m50.0s\nsys\t0m0.1s\n",
        {"section": ["gcc", "icx"], "real": [62.5, 50.5]},
    ),
    "GNU's time": (
        "old:\n3.10user 0.20system 0:03.50elapsed 94%CPU\nnew:\n2.10user 0.20system 0:02.50elapsed 92%CPU\n",
        {"section": ["old", "new"], "real": [3.5, 2.5]},
    ),
    "repeats on one line": (
        "threads = 1: 12ms 13ms\nthreads = 2: 7ms 8ms\n",
        {"threads": ["1", "1", "2", "2"], "time": [12, 13, 7, 8]},
    ),
    "an average after the repeats": (
        "# a\nRun 1: 2.5 s\nRun 2: 3.5 s\nAverage: 3.0 s\n# b\nRun 1: 1.5 s\nRun 2: 1.7 s\nAverage: 1.6 s\n",
        {"section": ["a", "a", "b", "b"], "time": [2.5, 3.5, 1.5, 1.7]},
    ),
    "sentences": (
        "With 500 items\nradix sort took 2 ms\nshell sort took 5 ms\n"
        "With 900 items\nradix sort took 4 ms\nshell sort took 11 ms\n",
        {"items": ["500", "900"] * 2, "variant": ["radix", "radix", "shell", "shell"], "time": [2, 4, 5, 11]},
    ),
    "tables beneath their settings": (
        "Mesh: wing\nranks,seconds\n1,8.5\n2,4.5\nMesh: hull\nranks,seconds\n1,6.5\n2,3.5\n",
        {"Mesh": ["wing", "wing", "hull", "hull"], "ranks": ["1", "2"] * 2, "seconds": [8.5, 4.5, 6.5, 3.5]},
    ),
    "Markdown tables among prose": (
        "# Results\nWe ran it 3 times.\n## Cold\n| impl | ms |\n|---|---|\n| a | 9.5 |\n| b | 7.5 |\n"
        "## Warm\n| impl | ms |\n|---|---|\n| a | 2.5 |\n| b | 1.5 |\n",
        {"section": ["Cold", "Cold", "Warm", "Warm"], "impl": ["a", "b"] * 2, "ms": [9.5, 7.5, 2.5, 1.5]},
    ),
    "no headings": ("100 0.5\n200 2.1\n400 8.3\n", {"column 1": ["100", "200", "400"], "column 2": [0.5, 2.1, 8.3]}),
    "headings aligned with more tabs than the rows": (
        "n\tcpu\t\tgpu\n10\t1.125\t0.525\n20\t4.125\t0.725\n",
        {"n": ["10", "20"] * 2, "variant": ["cpu", "cpu", "gpu", "gpu"], "value": [1.125, 4.125, 0.525, 0.725]},
    ),
    "JSON with a level in each layer": (
        '{"host": {"cores": 8}, "threads": {"1": {"a": {"ms": 9.5}, "b": {"ms": 7.5}},'
        ' "2": {"a": {"ms": 5.5}, "b": {"ms": 4.5}}}}',
        {"threads": ["1", "1", "2", "2"], "name": ["a", "b"] * 2, "ms": [9.5, 7.5, 5.5, 4.5]},
    ),
    "JSON with a list of repeats for each variant": (
        '{"old": [2.5, 2.6], "new": [1.5, 1.6]}',
        {"name": ["old", "old", "new", "new"], "value": [2.5, 2.6, 1.5, 1.6]},
    ),
}


@pytest.mark.parametrize("form", LOGS)
def test_the_runs_are_found(write, form):
    text, runs = LOGS[form]
    data = load_table(write("out.txt", text))
    assert data.frame[[*data.structure.factors, *data.structure.responses]].to_dict("list") == runs


def test_what_was_left_out_is_told(write):
    text = "n time_s\n1 2.5\n2 4.5\n4 8.5\n\nfile bytes\na 100\nb 200\n"
    assert "tables with other headings were left out, at line 6" in load_table(write("out.txt", text)).notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "This tool needs version 1.2 of the library.\nBuild it with make.\nThen install release 3.11 of it.\nEnjoy.\n",
        "Starting\nStep one\nWall time: 2.5 s\nMax time: 2.4 s\nThat was all\n",
    ],
)
def test_prose_or_a_single_run_is_refused(write, text):
    with pytest.raises(InputError, match="no table, nor a log with two timings"):
        load_table(write("out.txt", text))
