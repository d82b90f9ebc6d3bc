"""ApacheBench's reports: a row for each run of `ab` in the file."""

import re
from typing import NamedTuple

from doe.analysis.structure import Scaling
from doe.measure import Kind, Measure
from doe.tables.importers.names import told_apart
from doe.tables.importers.runs import Setting, ToolRun, table_of
from doe.tables.importers.tool_file import ToolFile
from doe.tables.table import RawTable

TOOL = "ApacheBench"
RATE = re.compile(r"(?m)^ *Requests per second: +([\d.]+) \[#/sec\] \(mean\)")
HEADING = re.compile(r"(?:#+|<h\d>) *(\w.{0,80}?)(?:</h\d>)?")
FIELD = re.compile(r" *([A-Z][\w -]{5,25}): +(\S.*?)(?:<br/?>)?")
SETTINGS = {
    "Server Software": "server",
    "Server Hostname": "address",
    "Server Port": "port",
    "Document Path": "path",
    "Concurrency Level": "concurrency",
}
RESULTS = {
    "requests_per_s": re.compile(r" *Requests per second: +(\d+\.\d+) \["),
    # The line after it, of the same name, is this divided by the concurrency.
    "latency_ms": re.compile(r" *Time per request: +(\d+\.\d+) \[ms\] \(mean\)"),
    "failed_requests": re.compile(r" *Failed requests: +(\d+)"),
    "non_2xx_responses": re.compile(r" *Non-2xx responses: +(\d+)"),
    "p99_ms": re.compile(r" *99% +(\d+)"),
}
MEASURES = {
    "requests_per_s": Measure(Kind.SPEED, unit="requests/s", higher_is_better=True),
    "latency_ms": Measure(Kind.CLOCK, unit="ms"),
    "p99_ms": Measure(Kind.CLOCK, unit="ms"),
}
FAILURES = ("failed_requests", "non_2xx_responses")
NOT_GIVEN = "(not given)"


class Report(NamedTuple):
    section: str
    setting: Setting
    results: dict[str, float]


def recognises(file: ToolFile) -> bool:
    return bool(RATE.search(file.sample)) and "Concurrency Level:" in file.sample


def read(file: ToolFile) -> RawTable:
    """A report begins where a setting is printed after results. The heading above it tells it from its like."""
    reports: list[Report] = []
    section = ""
    for line in file.lines():
        if found := HEADING.fullmatch(line):
            section = found[1]
        elif (found := FIELD.fullmatch(line)) and found[1] in SETTINGS:
            if not reports or reports[-1].results:
                reports.append(Report(section, {}, {}))
            reports[-1].setting[SETTINGS[found[1]]] = found[2]
        elif reports:
            printed = {name: float(at[1]) for name, form in RESULTS.items() if (at := form.match(line))}
            reports[-1].results.update(printed)
    return _table(reports, file)


def _table(reports: list[Report], file: ToolFile) -> RawTable:
    names = [name for name in SETTINGS.values() if any(name in report.setting for report in reports)]
    settings = [{name: report.setting.get(name, NOT_GIVEN) for name in names} for report in reports]
    settings = told_apart(settings, [{"section": report.section or NOT_GIVEN} for report in reports])
    runs = map(ToolRun, settings, (report.results for report in reports))
    notes = []
    if spoilt := sum(any(report.results.get(name) for name in FAILURES) for report in reports):
        notes.append(f"In {spoilt:,} of the runs some requests failed or were refused. ab counts those in the rate.")
    return table_of(
        runs, file.path, responses=list(MEASURES), measures=MEASURES, scales={"path": Scaling.WORKLOAD}, notes=notes
    )
