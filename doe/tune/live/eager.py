"""Whether the eager limit is worth tuning, and over what range, from one run's message sizes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement
from pathlib import Path
from tempfile import TemporaryDirectory

from doe.plan.mpi.catalog import DEFAULT
from doe.plan.mpi.launch import MCA_PREFIX
from doe.plan.space import Setting
from doe.run.execute.executor import Executor
from doe.run.experiment import Experiment
from doe.tables.spelling import as_number
from doe.tune.result import EagerAdvice

SMALL_BYTES = 64 * 1024
LEAST_SMALL_SHARE = 0.3
MOST_MESSAGES = 0.8
"""The limit is tuned if small messages carry the first share of the bytes, over sizes that hold the second of them."""
ALWAYS_EAGER_BYTES = 128
"""No library's limit goes below the size of its own headers."""

Histogram = Mapping[int, int]
"""For each power of two, the number of messages from that size up to twice that size."""


def profile(experiment: Experiment, executor: Executor, setting: Setting) -> Histogram:
    """One unrecorded run under Open MPI's `pml` monitoring. Empty if that saw nothing."""
    plan = experiment.plan
    chosen = plan.mpi.parameters.get("pml") if plan.mpi else None
    pml = chosen and chosen.fill_or_drop(plan.words(setting))
    # Beside the table, since ranks on other nodes write here too.
    with TemporaryDirectory(dir=experiment.store.files.scratch) as folder:
        parameters = {
            "pml_monitoring_enable": "2",
            "pml_monitoring_enable_output": "3",
            "pml_monitoring_filename": f"{folder}/rank",
        }
        if pml and pml != DEFAULT and not pml.startswith("^"):
            parameters["pml"] = f"{pml},monitoring"
        executor.run(setting, 0, None, {MCA_PREFIX + name: value for name, value in parameters.items()})
        return read_histogram("\n".join(path.read_text(errors="replace") for path in Path(folder).glob("*.prof")))


def read_histogram(text: str) -> Histogram:
    """A line for a pair of ranks ends in counts: of empty messages, then of those from 1, 2, 4... bytes."""
    histogram: Counter[int] = Counter()
    for counts in re.findall(r"^E\t.*msgs sent\t\d+,(\d+(?:,\d+)*)", text, re.MULTILINE):
        histogram.update({2**power: int(count) for power, count in enumerate(counts.split(","))})
    return +histogram


def advise(histogram: Histogram) -> EagerAdvice:
    """The rule of the Periscope Tuning Framework's MPI plugin."""
    volumes = {size: size * count for size, count in histogram.items()}
    share = sum(volume for size, volume in volumes.items() if size < SMALL_BYTES) / sum(volumes.values())
    small = {size: count for size, count in histogram.items() if ALWAYS_EAGER_BYTES <= size < SMALL_BYTES}
    sizes = _narrowest_range(small) if small and share >= LEAST_SMALL_SHARE else None
    return EagerAdvice(sum(histogram.values()), share, sizes)


def _narrowest_range(histogram: Histogram) -> tuple[int, int]:
    held = {
        (low, 2 * last): sum(count for size, count in histogram.items() if low <= size <= last)
        for low, last in combinations_with_replacement(sorted(histogram), 2)
    }
    enough = (sizes for sizes, count in held.items() if count >= MOST_MESSAGES * sum(histogram.values()))
    return min(enough, key=lambda sizes: (sizes[1] / sizes[0], -held[sizes]))


def narrowed(levels: Sequence[str], baseline: str, advice: EagerAdvice) -> list[str]:
    """The baseline's level, those in the range, and the next above it, since a limit counts the header too."""
    if advice.sizes is None:
        return [baseline]
    low, high = advice.sizes
    limits = {label: number for label in levels if (number := as_number(label)) is not None}
    top = min((limit for limit in limits.values() if limit > high), default=high)
    return list(dict.fromkeys([baseline, *(label for label, limit in limits.items() if low <= limit <= top)]))
