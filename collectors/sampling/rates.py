"""Which executions are sampled, and how often."""

import random
from collections.abc import Iterator

from doe.measure import SERVICE

from ..execution import Measurement, Pass, PassKind, SourceName
from ..machine import kernel_files
from .samples import Profiling

TIMED_PERIOD_S = 1 / 250
"""A sample costs the program about 20 µs on a virtual machine (benchmarks/sampling.py), so this costs 0.5%."""
BUSY_CPUS = 4
"""A program that keeps more CPUs busy gets no more samples a second, since reading them takes one CPU's time."""
SHORT_S, SHORT_RUNS = 0.01, 8
"""If the first few runs all take less CPU time than this, sampling waits for one that takes more."""
FAST_PERIOD_S = 1 / 10_000
"""For untimed executions. Much faster, and the interruptions would change the caches that the program runs in."""
MOST_RATE = "/proc/sys/kernel/perf_event_max_sample_rate"
"""The kernel lowers it by itself where samples are slow, and drops those that come faster. We keep to half."""
ENOUGH_SAMPLES, MOST_PASSES = 2000, 4
"""With 10 runs a side, a function that adds 5% to the whole then stands out by five standard errors or more."""
JITTER = 0.05
"""Each execution has a period of its own, so that samples do not fall on the same instructions in every run."""
CPU_TIMES = ("user_s", "sys_s")


class SamplingRates:
    def __init__(self, profiling: Profiling) -> None:
        self._profiling = profiling
        self._random = random.Random()
        self._timed_runs = 0
        self._longest_s = 0.0
        self._most_cpus = self._cpus = 1.0
        self._samples = 0
        self._cpu_s = 0.0

    def timed_period_s(self) -> float | None:
        if self._profiling is Profiling.NEVER or (self._timed_runs >= SHORT_RUNS and self._longest_s < SHORT_S):
            return None
        return self._jittered(TIMED_PERIOD_S * max(1, self._most_cpus / BUSY_CPUS))

    def note_timed(self, measured: Measurement) -> None:
        self._samples = measured.samples.stacks.total() if measured.samples else 0
        self._cpu_s = _cpu_s(measured)
        self._timed_runs += 1
        self._longest_s = max(self._longest_s, self._cpu_s)
        self._cpus = self._cpu_s / measured.values["wall_s"]
        self._most_cpus = max(self._most_cpus, self._cpus)

    def note_sampled(self, measured: Measurement) -> None:
        """So many samples slow an execution by up to a fifth, so they are scaled to the timed one's CPU time."""
        if measured.samples and (cpu_s := _cpu_s(measured)):
            self._samples += measured.samples.stacks.total()
            for samples in (measured.samples, *measured.samples.regions.values()):
                samples.period_s *= (self._cpu_s or cpu_s) / cpu_s

    def further_passes(self) -> Iterator[Pass]:
        """Those that the run which was timed last still needs. Each is to be noted before the next is taken."""
        if self._profiling is not Profiling.ALWAYS or not self._cpu_s:
            return
        allowed_s = 2 / int(kernel_files.read(MOST_RATE) or 100_000)
        fastest_s = max(allowed_s, FAST_PERIOD_S * max(1, self._cpus / BUSY_CPUS))
        for made in range(MOST_PASSES):
            # A long run that has few samples spends its time in the kernel, and more passes would not change that.
            if self._samples >= ENOUGH_SAMPLES or (made and self._cpu_s / fastest_s >= 2 * ENOUGH_SAMPLES):
                return
            # Twice as many as are needed, so that one execution is enough where it can be.
            period_s = max(fastest_s, self._cpu_s / (2 * ENOUGH_SAMPLES))
            yield Pass(PassKind.SAMPLED, {SourceName.SYSTEM: CPU_TIMES}, sample_period_s=self._jittered(period_s))

    def _jittered(self, period_s: float) -> float:
        return period_s * self._random.uniform(1 - JITTER, 1 + JITTER)


def _cpu_s(measured: Measurement) -> float:
    """Of the tree that is sampled: the server's if there is one, and not a region's of that name. 0 if not measured."""
    values = measured.values
    prefix = f"{SERVICE}." if f"{SERVICE}.user_s" in values and f"{SERVICE}.wall_s" not in values else ""
    return sum(values.get(prefix + name, 0) for name in CPU_TIMES)
