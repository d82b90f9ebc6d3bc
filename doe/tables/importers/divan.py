"""The trees that Rust's Divan prints: a row for each leaf, named by its path."""

import re

from doe.tables.format import WALL_TIME
from doe.tables.importers.names import settings_of
from doe.tables.importers.runs import ONE_PROCESS, ToolRun, in_seconds, table_of
from doe.tables.importers.tool_file import ToolFile
from doe.tables.table import RawTable

TOOL = "Divan"
ROOT = re.compile(r"(?m)^(\S++) ++fastest *+│ slowest *+│ median *+│ mean ")
NODE = re.compile(r"(?P<indent>[│ ]*+)[├╰]─ (?P<name>\S++(?: \S++)*+)(?P<figures>.*)")
TIME = re.compile(r" *+(\d++(?:\.\d++)?) (\w++) *+")
INDENT = 3
MEAN = 3
"""Its position among the figures."""


def recognises(file: ToolFile) -> bool:
    return bool(ROOT.search(file.sample))


def read(file: ToolFile) -> RawTable:
    """The lines of throughputs and allocations beneath a leaf are skipped."""
    path: list[str] = []
    times = []
    for line in file.lines():
        if found := ROOT.match(line):
            path = [found[1]]
        elif found := NODE.fullmatch(line):
            path[len(found["indent"]) // INDENT + 1 :] = [found["name"]]
            figures = found["figures"].split("│")
            if len(figures) > MEAN and (mean := TIME.fullmatch(figures[MEAN])):
                times.append(("/".join(path), in_seconds(float(mean[1]), mean[2])))
    settings = settings_of(name for name, _ in times)
    runs = (ToolRun(settings[name], {WALL_TIME: seconds}) for name, seconds in times)
    return table_of(runs, file.path, notes=[ONE_PROCESS.format(tool=TOOL)])
