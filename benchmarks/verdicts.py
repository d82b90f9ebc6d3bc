"""How soon `doe compare` reaches a verdict, and how often that is wrong.

python benchmarks/verdicts.py idle             beside hyperfine, on a quiet machine (about 5 minutes)
python benchmarks/verdicts.py busy             under twice as many busy programs as cores, beside a t test and hyperfine
python benchmarks/verdicts.py replay [TABLE ...]

`replay` puts noise through the real scheduler and analysis: simulated noise, and that of each TABLE, which `doe run` or
`doe compare -o` made of one unchanged program.
"""

import argparse
import csv
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path
from statistics import NormalDist, fmean, median, stdev

import doe
from doe.analysis.looks import Stop
from doe.analysis.options import Options
from doe.collectors.columns import SYSTEM
from doe.run.aim import Aim
from doe.run.loop import Ending, RunBatch, work_through
from doe.run.resume import open_experiment
from doe.run.store.store import Store
from doe.run.until_clear import RoundSizes, UntilClear

PROGRAMS = {
    "gzip": "gzip -c {}",
    "sort": "sort --parallel=1 {}",
    "sha512sum": "sha512sum {}",
    "awk": "awk '{{ n += length($1) }} END {{ print n }}' {}",
}
SECONDS, REGRESSION, MARGIN = 0.05, 1.05, 1.02
GATE = ["--fail-if-worse", "2%"]
UNDECIDED = 4
BURSTS = """import random, time
while True:
    end = time.time() + random.uniform(0, 0.25)
    while time.time() < end: pass
    time.sleep(random.uniform(0, 0.15))
"""
PAIRS_FOR_THE_T_TEST = 30
TIMES = ("wall_s", "queued_s", "user_s", "sys_s")
MOST_BLOCKS = 60

Noise = Iterator[dict[str, float]]


def timed(*command: str) -> tuple[float, int]:
    began = time.perf_counter()
    status = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).returncode
    return time.perf_counter() - began, status


def cpu_seconds(command: str) -> float:
    process = subprocess.Popen(f"exec {command}", shell=True, stdout=subprocess.DEVNULL)
    usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime


def write_words(path: str, lines: int) -> None:
    source = random.Random(0)
    Path(path).write_text("".join(f"{source.getrandbits(40):x} {source.getrandbits(20)}\n" for _ in range(lines)))


def cases(name: str) -> dict[str, tuple[str, str, int]]:
    """The old command, the new one and the gate's right status. The regression is 5% more input."""
    old, more = (PROGRAMS[name].format(f"{name}.{version}") for version in ("old", "big"))
    lines = 100_000
    for _ in range(2):
        write_words(f"{name}.old", lines)
        lines = round(lines * SECONDS / median(cpu_seconds(old) for _ in range(3)))
    write_words(f"{name}.old", lines)
    write_words(f"{name}.big", round(lines * REGRESSION))
    os.sync()
    return {"unchanged": (old, old, 0), "5% slower": (old, more, 3)}


def hyperfine(old: str, new: str) -> tuple[float, float]:
    """Its time with its defaults, and the ratio that it measures."""
    seconds, _ = timed("hyperfine", "--export-json", "hyperfine.json", old, new)
    first, second = json.loads(Path("hyperfine.json").read_text())["results"]
    return seconds, second["mean"] / first["mean"]


def gated(old: str, new: str, right: int, tries: int) -> tuple[int, int, float]:
    """The tries that were right in time, those that were wrong, and their mean time."""
    tried = [timed("doe", "compare", old, new, *GATE, "--max-time", "10") for _ in range(tries)]
    in_time = sum(status == right and seconds <= 10 for seconds, status in tried)
    wrong = sum(status not in (right, UNDECIDED) for _, status in tried)
    return in_time, wrong, fmean(seconds for seconds, _ in tried)


def idle(tries: int) -> None:
    print("program    change       right wrong     doe  hyperfine its ratio")
    for name in PROGRAMS:
        for change, (old, new, right) in cases(name).items():
            in_time, wrong, ours = gated(old, new, right, tries)
            theirs, ratio = hyperfine(old, new)
            figures = f"{in_time:4}/{tries:<2} {wrong:5} {ours:6.1f}s {theirs:9.1f}s {ratio:9.3f}"
            print(f"{name:10} {change:10} {figures}", flush=True)


@contextmanager
def load(count: int) -> Iterator[None]:
    spinners = [subprocess.Popen([sys.executable, "-c", BURSTS]) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def t_test(old: str, new: str, gap: float) -> tuple[float, float]:
    """The time in which interleaved runs give a paired t test on wall time a power of 90%, computed from their noise.

    And their ratio of CPU time, which shows what the change really costs.
    """
    walls, ratios = [], []
    for _ in range(PAIRS_FOR_THE_T_TEST):
        wall, cpu = [0.0, 0.0], [0.0, 0.0]
        for side in random.sample(range(2), 2):
            began = time.perf_counter()
            cpu[side] = cpu_seconds((old, new)[side])
            wall[side] = time.perf_counter() - began
        walls.append(wall)
        ratios.append(cpu[1] / cpu[0])
    z = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(0.9)
    noise = stdev(math.log(second / first) for first, second in walls)
    return (z * noise / gap) ** 2 * fmean(map(sum, walls)), median(ratios)


def busy(tries: int, spinners: int) -> None:
    prepared = {name: cases(name) for name in PROGRAMS}
    print("program    change     CPU ratio   right wrong     doe  t test  hyperfine its ratio")
    with load(spinners):
        for name, changes in prepared.items():
            for change, (old, new, right) in changes.items():
                in_time, wrong, ours = gated(old, new, right, tries)
                needed, truth = t_test(old, new, math.log(REGRESSION / MARGIN if right else MARGIN))
                theirs, ratio = hyperfine(old, new)
                figures = f"{in_time:4}/{tries:<2} {wrong:5} {ours:6.1f}s {needed:6.0f}s {theirs:9.1f}s {ratio:9.3f}"
                print(f"{name:10} {change:10} {truth:9.3f} {figures}", flush=True)


class Replay:
    """A runner whose runs take no time, and whose session ends now and then, as at --max-time."""

    def __init__(self, store: Store, noise: Noise, ratio: float, source: random.Random) -> None:
        self._store, self._noise, self._ratio = store, noise, ratio
        self._runs_left = source.randrange(6, 4 * MOST_BLOCKS)

    def run(self, batch: RunBatch) -> Ending:
        runs, rows = batch.runs[: self._runs_left], []
        for run in runs:
            scale = self._ratio if run.setting["rev"] == "new" else 1
            times = {name: repr(scale * seconds) for name, seconds in next(self._noise).items()}
            rows.append(batch.cells(run) | {"run_status": "ok", "run_started": "-"} | run.setting | times)
        self._store.record(*rows, measures={name: SYSTEM[name] for name in TIMES})
        self._runs_left -= len(runs)
        return Ending.FINISHED if len(runs) == len(batch.runs) else Ending.OUT_OF_TIME


def simulated(source: random.Random, *, spikes: float) -> Noise:
    """2% of noise, and a share of runs that take up to twice as long."""
    while True:
        spike = source.uniform(1.1, 2) if source.random() < spikes else 1
        yield {"wall_s": SECONDS * source.lognormvariate(0, 0.02) * spike}


def recorded(source: random.Random, *, rows: list[dict[str, str]]) -> Noise:
    """In the order in which they were made, from a random start."""
    at = source.randrange(len(rows))
    while True:
        at = (at + 1) % len(rows)
        yield {name: float(rows[at][name]) for name in TIMES if rows[at].get(name)}


def experiment(noise: Callable[[random.Random], Noise], ratio: float, seed: int) -> tuple[bool, bool, int]:
    """Whether its verdict is false, whether its interval holds the truth, and its runs.

    With no change the verdict is that of the effect. At the gate's very margin, any verdict counts as false.
    """
    margin = None if ratio == 1 else ratio - 1
    keys = {"command": "true {rev}", "factors": {"rev": ["old", "new"]}, "replicates": {"to": MOST_BLOCKS}}
    source = random.Random(seed)
    with open_experiment(doe.make_plan(**keys, seed=seed), "replay.csv", fresh=True) as opened:
        aim = Aim(Options(baseline=("rev", "old"), fail_if_worse=margin))
        scheduler = UntilClear(opened, aim, RoundSizes(0.2, 0.2), ())
        scheduler.store_rounds()
        if work_through(opened.store, scheduler, Replay(opened.store, noise(source), ratio, source)) != Ending.FINISHED:
            scheduler.stop(Stop.TIME)
    findings = doe.analyze("replay.csv", baseline="rev=old", fail_if_worse=margin)
    Path("replay.csv").unlink()
    (pair,) = findings.anova["wall_s"].comparisons
    is_false = findings.gate.outcome != "undecided" if findings.gate else pair.differs
    return is_false, pair.low <= ratio <= pair.high, findings.rows.used


def replay(experiments: int, tables: list[Path]) -> None:
    noises = {"normal": partial(simulated, spikes=0), "spiky": partial(simulated, spikes=0.05)}
    for table in tables:
        with table.open(newline="") as file:
            noises[table.stem] = partial(recorded, rows=list(csv.DictReader(file)))
    print(f"{'noise':12} {'truth':>5} {'false':>6} {'covered':>8} {'runs':>5}")
    for number, (name, noise) in enumerate(noises.items()):
        for half, ratio in enumerate((1, MARGIN)):
            first = (2 * number + half) * experiments
            results = [experiment(noise, ratio, seed) for seed in range(first, first + experiments)]
            false, covered, runs = map(fmean, zip(*results, strict=True))
            print(f"{name:12} {ratio:5.2f} {false:6.1%} {covered:8.1%} {runs:5.0f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["idle", "busy", "replay"])
    parser.add_argument("tables", nargs="*", type=lambda name: Path(name).absolute())
    parser.add_argument("--tries", type=int, default=10)
    parser.add_argument("--spinners", type=int, default=2 * len(os.sched_getaffinity(0)))
    parser.add_argument("--experiments", type=int, default=400)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        if given.part == "idle":
            idle(given.tries)
        elif given.part == "busy":
            busy(given.tries, given.spinners)
        else:
            replay(given.experiments, given.tables)
