"""Where an execution was found, as addresses. They get their names outside the launcher."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from .python_stacks import PythonLine


class Profiling(StrEnum):
    """How much sampling is wanted."""

    NEVER = "never"
    AUTO = "auto"
    """The timed executions, where that is allowed and they are long enough."""
    ALWAYS = "always"
    """Enough samples of every run, from further executions if need be."""


class Module(NamedTuple):
    """Code that a process has mapped."""

    path: str
    """Absolute for a file. Otherwise the kernel's name, such as `[vdso]`, or "" for a JIT's or unknown memory."""
    inode: int = 0
    """The file's, when it was mapped. A file at that path with another inode is not the one that ran."""
    pid: int | None = None
    """The process, where `path` is "". A JIT names that code in /tmp/perf-PID.map."""


class Address(NamedTuple):
    module: Module
    offset: int
    """Into the module's file, or the virtual address where its path is ""."""


Stack = tuple[Address, ...]
"""The instruction that was running, and then the return address into each caller that could be had, innermost first."""


@dataclass
class Samples:
    """Of user mode alone: time in the kernel and time spent waiting have no samples."""

    period_s: float
    """The CPU time of one execution that each sample stands for."""
    stacks: Counter[Stack] = field(default_factory=Counter)
    python: Counter[tuple[Address, tuple[PythonLine, ...]]] = field(default_factory=Counter)
    """In a tree with a Python, some sampled instructions, each with its thread's Python stack, which may be empty."""
    regions: dict[str, "Samples"] = field(default_factory=dict)
    """Those that were taken while each `doe.region` was open."""


def side_by_side(ranks: Sequence[Samples]) -> Samples:
    """The samples of an execution's ranks. Where some were thinned more than others, all are thinned that much."""
    whole = Samples(max(samples.period_s for samples in ranks))
    for samples in ranks:
        stride = round(whole.period_s / samples.period_s)
        whole.stacks.update(islice(samples.stacks.elements(), 0, None, stride))
        whole.python.update(samples.python)
    for name in {name for samples in ranks for name in samples.regions}:
        whole.regions[name] = side_by_side([samples.regions[name] for samples in ranks if name in samples.regions])
    return whole


class SourceLine(NamedTuple):
    """A line as Cachegrind names it. What the program's files do not tell is None."""

    function: str | None
    """From the symbol table, demangled. Inlined code has its caller's name here, and its own file and line."""
    file: str | None
    line: int | None


LineCounts = dict[SourceLine, dict[str, int]]
"""The simulated counts of each line, by column."""


def added_up(processes: Iterable[LineCounts]) -> LineCounts:
    whole: LineCounts = {}
    for line_counts in processes:
        for line, counts in line_counts.items():
            totals = whole.setdefault(line, dict.fromkeys(counts, 0))
            for name, count in counts.items():
                totals[name] += count
    return whole
