"""The output of PAPI's high-level API: a row a rank."""

from pathlib import Path

from doe.collectors.errors import CollectorError
from doe.collectors.regions import papi_hl
from doe.errors import as_input_error
from doe.tables.format import RANK, WALL_TIME
from doe.tables.importers.runs import ToolRun, table_of
from doe.tables.importers.tool_file import ToolFile
from doe.tables.table import RawTable

TOOL = "PAPI"


def recognises(file: ToolFile) -> bool:
    has_threads = isinstance(file.document, dict) and isinstance(file.document.get("threads"), dict | list)
    return has_threads and ('"regions"' in file.sample or '"papi_version"' in file.sample)


def read_folder(path: Path) -> RawTable | None:
    with as_input_error(CollectorError):
        ranks = papi_hl.read_folder(path)
    if not ranks:
        return None
    return _table([ToolRun({}, dict(ranks[rank]), {RANK: str(rank)}) for rank in sorted(ranks)], path)


def read(file: ToolFile) -> RawTable:
    with as_input_error(CollectorError):
        return _table([ToolRun({}, dict(papi_hl.read_rank(file.path)))], file.path)


def _table(runs: list[ToolRun], path: Path) -> RawTable:
    """The response is the time of the longest region."""
    times = {name: value or 0 for name, value in runs[0].measured.items() if name.endswith(f".{WALL_TIME}")}
    return table_of(runs, path, responses=sorted(times, key=lambda name: -times[name]))
