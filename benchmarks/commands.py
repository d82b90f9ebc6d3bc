"""Every command and its Python function, on a usual input and on one about ten times as large.

    python benchmarks/commands.py [--cpu] [WORD...]

Words choose the rows that hold them. `--cpu` gives CPU time with that of child processes, for a machine that is busy.
"""

import argparse
import itertools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import doe

RANDOM = np.random.default_rng(1)


def table(levels, replicates=3, metrics=10):
    names = [f"f{index}" for index in range(len(levels))]
    rows = pd.DataFrame(itertools.product(range(replicates), *map(range, levels)), columns=["run_block", *names])
    effects = np.column_stack([RANDOM.normal(0, 0.2, n)[rows[name]] for name, n in zip(names, levels, strict=True)])
    logs = effects @ RANDOM.normal(size=(len(names), metrics + 1)) + RANDOM.normal(0, 0.03, (len(rows), metrics + 1))
    measured = pd.DataFrame(np.exp(logs), columns=[*(f"m{index}" for index in range(metrics)), "wall_s"])
    rows.assign(**{name: "x" + rows[name].astype(str) for name in names}).join(measured).to_csv("t.csv", index=False)
    return ["analyze", "t.csv"], lambda: doe.analyze("t.csv")


def unbalanced(levels):
    words, call = table([levels, 2], metrics=5)
    pd.read_csv("t.csv").sample(frac=0.9, random_state=1).to_csv("t.csv", index=False)
    return words, call


def report(levels, metrics):
    table(levels, metrics=metrics)
    return ["report", "t.csv", "-o", "r.html"], lambda: doe.write_report("t.csv", "r.html")


def plan(factors, levels, design):
    keys = {"command": "echo", "factors": {f"f{index}": list(range(levels)) for index in range(factors)}}
    Path("plan.yaml").write_text(json.dumps(keys | {"design": design}))
    return ["plan", "plan.yaml"], lambda: doe.plan_runs("plan.yaml")


def run(runs):
    Path("plan.yaml").write_text(json.dumps({"command": "true", "factors": {"a": [1, 2]}, "replicates": runs // 2}))
    return ["run", "plan.yaml", "-o", "a.csv"], lambda: doe.run_plan("plan.yaml", "b.csv")


def compare(replicates):
    words = ["compare", "true a", "true b", "--replicates", str(replicates)]
    return words, lambda: doe.compare("true a", "true b", replicates=replicates)


def init():
    return ["init"], lambda: doe.init(folder="second")


def doctor():
    return ["doctor"], doe.doctor


def hyperfine(commands):
    results = [
        {
            "command": f"x {n}",
            "parameters": {"n": str(n)},
            "times": RANDOM.random(100).tolist(),
            "exit_codes": [0] * 100,
        }
        for n in range(commands)
    ]
    Path("h.json").write_text(json.dumps({"results": results}))
    return ["import", "h.json", "-o", "h.csv"], lambda: doe.import_tables("h.json", "h.csv")


def curves(count):
    rows = pd.DataFrame(itertools.product([f"r{n}" for n in range(count)], [2, 4, 8, 16, 32]), columns=["region", "p"])
    rows.assign(time=(100 / rows.p + np.log(rows.p)) * RANDOM.lognormal(0, 0.02, len(rows))).to_csv(
        "t.csv", index=False
    )
    rows[rows.p == 2].assign(p=128).to_csv("q.csv", index=False)
    return ["predict", "t.csv", "--at", "q.csv"], lambda: doe.predict("t.csv", "q.csv")


def replay(levels):
    table(levels, replicates=1, metrics=0)
    return ["tune", "--replay", "t.csv"], lambda: doe.tune_replay("t.csv")


def efficiency(processors):
    alone = RANDOM.uniform(10, 40, processors).round(2).tolist()
    return ["efficiency", "--alone", ",".join(map(str, alone))], lambda: doe.efficiency(alone=alone)


CASES = {
    "`init`": [(init,)],
    "`doctor`": [(doctor,)],
    "`run`: 100 runs of `true`; 1,000": [(run, 100), (run, 1000)],
    "`compare`: 10 runs each of two `true`; 100": [(compare, 10), (compare, 100)],
    "`analyze`: 30 metrics; 300": [(table, [3, 3, 4], 3, 30), (table, [3, 3, 4], 3, 300)],
    "`analyze`: a factor of 20 levels; 200": [(table, [20, 2, 3]), (table, [200, 2, 3])],
    "`analyze`: 100 levels by 2, a tenth of the runs lost; 1,000": [(unbalanced, 100), (unbalanced, 1000)],
    "`analyze`: 5 factors and 32 settings; 9 and 512": [(table, [2] * 5), (table, [2] * 9)],
    "`report`: 108 runs of 10 metrics; 1,080 of 100": [(report, [3, 3, 4], 10), (report, [3, 3, 4, 10], 100)],
    "`report`: 108 runs of 200 metrics; of 2,000": [(report, [3, 3, 4], 200), (report, [3, 3, 4], 2000)],
    "`plan`: 8 factors in 32 runs; 24 in 256": [
        (plan, k, 2, {"type": "fractional", "runs": n}) for k, n in ((8, 32), (24, 256))
    ],
    "`plan`: optimal, 81 settings; 10^12": [(plan, 4, 3, "optimal"), (plan, 12, 10, "optimal")],
    "`import`: hyperfine, 10,000 runs; 100,000": [(hyperfine, 100), (hyperfine, 1000)],
    "`predict`: 10 curves; 100": [(curves, 10), (curves, 100)],
    "`tune --replay`: 100 trials of 1,000 settings; of 10,000": [(replay, [10] * 3), (replay, [10] * 4)],
    "`efficiency`: 16 processors; 160": [(efficiency, 16), (efficiency, 160)],
}


def cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(clock, action):
    start = clock()
    action()
    return f"{clock() - start:.2f}"


def measure(clock, make, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        words, call = make(*arguments)
        command = [sys.executable, "-m", "doe", *words]
        return seconds(clock, lambda: subprocess.run(command, check=True, capture_output=True)), seconds(clock, call)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cpu", dest="clock", action="store_const", const=cpu_time, default=time.perf_counter)
    parser.add_argument("words", nargs="*", default=[""])
    arguments = parser.parse_args()
    print("| Input | Command | Function |\n|---|---|---|")
    for name, sizes in CASES.items():
        if any(word in name for word in arguments.words):
            measure(arguments.clock, *sizes[0])  # The function's imports.
            commands, functions = zip(*(measure(arguments.clock, *size) for size in sizes), strict=True)
            print(f"| {name} | {'; '.join(commands)} | {'; '.join(functions)} |", flush=True)
