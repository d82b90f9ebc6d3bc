"""Measures the ranks of an MPI program and not its launcher."""

import json
import pickle
import shlex
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..counters.energy import DOMAINS
from ..disturbances import SUSPENSIONS, Disturbance, Sign
from ..execution import IMBALANCE, QUEUED, SYSTEM_COLUMNS, Execution, Measurement, Pass
from ..process.launcher import Launcher
from ..process.launcher_process import bare_python
from ..sampling.samples import added_up, side_by_side
from .command import LAUNCHER, launcher_in_script, with_wrapper

IMBALANCED = ("wall_s", "user_s", "max_rss_bytes")
"""The system's columns, and regions', that get an imbalance. Every counter of the whole run does."""
MOST_NOTES = 5
LEAVE_PINNING = {
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "I_MPI_PIN": "0",
}
"""Open MPI 4 and 5 and Intel MPI otherwise move ranks to CPUs of their own choice, whatever they inherit."""

RankReport = dict[str, Any]


def measure_ranks(launcher: Launcher, execution: Execution, wanted: Pass, shared_folder: Path) -> Measurement:
    with TemporaryDirectory(prefix=".ranks-", dir=shared_folder.absolute(), ignore_cleanup_errors=True) as folder:
        orders = asdict(wanted) | {"cpus": execution.cpus and sorted(execution.cpus)}
        argv = _wrapped(execution, [*bare_python("mpi.rank_wrapper"), folder, json.dumps(orders)])
        whole = launcher.measure(replace(execution, argv=argv), Pass())
        reports = [pickle.loads(path.read_bytes()) for path in sorted(Path(folder).glob("*.report"))]
    expected = {report["ranks"] for report in reports}
    if whole.timed_out or expected != {len(reports)}:
        total = max(filter(None, expected), default="the")
        return without_counts(whole, Disturbance(Sign.RANKS_MISSING, (len(reports), total)))
    whole.values = combine(reports)
    if all(report["samples"] for report in reports):
        whole.samples = side_by_side([report["samples"] for report in reports])
    if all(report["line_counts"] for report in reports):
        whole.line_counts = added_up(report["line_counts"] for report in reports)
    whole.papi_regions = any(report["papi_regions"] for report in reports)
    suspensions = [disturbance for disturbance in whole.disturbances if disturbance.sign in SUSPENSIONS]
    of_ranks = [each for report in reports for each in report["disturbances"]]
    if whole.exit:  # Open MPI sends SIGCONT to the ranks of a failed job before it ends them.
        of_ranks = [each for each in of_ranks if each.sign is not Sign.STOPPED]
    whole.disturbances = _first_few([*suspensions, *of_ranks])
    return whole


def _first_few(disturbances: list[Disturbance]) -> list[Disturbance]:
    """Each once, and suspensions first, since they decide whether the run stands."""
    distinct = {str(disturbance): disturbance for disturbance in disturbances}.values()
    ordered = sorted(distinct, key=lambda disturbance: disturbance.sign not in SUSPENSIONS)
    if len(ordered) <= MOST_NOTES:
        return ordered
    return [*ordered[:MOST_NOTES], Disturbance(Sign.AND_MORE, (len(ordered) - MOST_NOTES,))]


def _wrapped(execution: Execution, wrapper: list[str]) -> list[str]:
    if execution.mpi_launcher or not (name := launcher_in_script(execution.argv)):
        return with_wrapper(execution, wrapper)
    # Only bash can tell the launcher's words, so a function of the same name takes them to `rank_wrapper.launch`.
    stand_in = shlex.join([*bare_python("mpi.rank_wrapper", "launch"), json.dumps(wrapper), name])
    return [*execution.argv[:-1], f'{name}() {{ {stand_in} "$@"; }}; {execution.argv[-1]}']


def hides_ranks(measurement: Measurement) -> bool:
    """Whether a script started ranks outside its process tree."""
    programs = measurement.programs
    return "srun" in programs or ("ssh" in programs and any(map(LAUNCHER.fullmatch, programs)))


def without_counts(measurement: Measurement, reason: Disturbance) -> Measurement:
    """The launcher's time stands, since it waited for the ranks. Its other numbers say nothing of them."""
    kept = {name: value for name, value in measurement.values.items() if name == "wall_s"}
    notes = [] if measurement.timed_out else [reason]
    return replace(
        measurement, values=kept, samples=None, line_counts={}, disturbances=measurement.disturbances + notes
    )


def combine(reports: list[RankReport]) -> dict[str, float]:
    """Sums, except that a time is the slowest rank's and a level is the mean.

    An imbalance is the largest rank's value over the mean.
    """
    totals, imbalances = {}, {}
    for column in dict.fromkeys(column for report in reports for column in report["values"]):
        region, _, name = column.rpartition(".")
        # Not every rank enters every region, but one that does must have counted.
        concerned = [report for report in reports if not region or f"{region}.calls" in report["values"]] or reports
        if any(column not in report["values"] for report in concerned):
            continue
        values = [report["values"][column] for report in concerned]
        if name in DOMAINS:  # A node's ranks read one meter, so the one that ran longest saw the most.
            by_node: dict[str, float] = {}
            for report, value in zip(concerned, values, strict=True):
                by_node[report["host"]] = max(by_node.get(report["host"], 0), value)
            totals[column] = sum(by_node.values())
            continue
        if any(name in report["levels"] for report in concerned):
            totals[column] = sum(values) / len(values)
            continue
        totals[column] = round(max(values) if name in ("wall_s", QUEUED) else sum(values), 9)
        if sum(values) and (name in IMBALANCED or not (region or name in SYSTEM_COLUMNS)):
            imbalances[column + IMBALANCE] = round(max(values) * len(values) / sum(values), 4)
    return totals | imbalances
