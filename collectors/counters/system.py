"""What the operating system accounts for every process."""

import os
import resource
from collections.abc import Mapping
from operator import add, attrgetter, sub

from ..regions.marker import USAGE_FIELDS
from .source import CounterSource

BLOCK_BYTES = 512
STAND_INS = {
    "task-clock": (1e3, ("user_s", "sys_s")),
    "page-faults": (1, ("minor_faults", "major_faults")),
    "minor-faults": (1, ("minor_faults",)),
    "major-faults": (1, ("major_faults",)),
    "context-switches": (1, ("voluntary_switches", "involuntary_switches")),
}
"""Each of perf's events, as a multiple of a sum of columns."""

_fields = attrgetter(*USAGE_FIELDS, "ru_inblock", "ru_oublock")


def named(user_s: float, sys_s: float, minor: float, major: float, voluntary: float, forced: float) -> dict[str, float]:
    """Usage as columns, and under perf's names."""
    used = {
        "user_s": round(user_s, 6),
        "sys_s": round(sys_s, 6),
        "minor_faults": minor,
        "major_faults": major,
        "voluntary_switches": voluntary,
        "involuntary_switches": forced,
    }
    return used | under_perfs_names(used)


def under_perfs_names(used: Mapping[str, float]) -> dict[str, float]:
    """The events that these columns stand in for, where perf_event is forbidden."""
    return {
        event: round(scale * sum(used[column] for column in columns), 3)
        for event, (scale, columns) in STAND_INS.items()
        if all(column in used for column in columns)
    }


NAMES = tuple(named(0, 0, 0, 0, 0, 0))


class SystemUsage(CounterSource):
    """Covers the processes that have been reaped, which in the end is all of them: orphans come to the launcher."""

    def attach(self, pid: int) -> None:
        launch = os.wait4(pid, os.WUNTRACED)[2]
        self._before = list(map(add, _fields(resource.getrusage(resource.RUSAGE_CHILDREN)), _fields(launch)))

    def read(self) -> dict[str, float]:
        now = _fields(resource.getrusage(resource.RUSAGE_CHILDREN))
        *used, read, written = (max(0, difference) for difference in map(sub, now, self._before))
        values = {**named(*used), "read_bytes": read * BLOCK_BYTES, "written_bytes": written * BLOCK_BYTES}
        return {name: values[name] for name in self.names}
