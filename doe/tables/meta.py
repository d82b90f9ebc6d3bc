"""`results.meta.json`: what is needed to read and to repeat an experiment."""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from doe import __version__
from doe.analysis.looks import Stop
from doe.errors import InputError, as_input_error
from doe.measure import UNKNOWN, Kind, Measure
from doe.tables.format import FORMAT, META_SUFFIX, beside

IN_HOOKS = "in_hooks"
"""The role of the factors that `setup` or `before` names. Those steps may start a load, which is then no noise."""
LABELS = "labels"
"""The role of columns that are neither factors nor measurements, such as a plan's derived values."""


@dataclass(frozen=True, kw_only=True)
class Meta:
    format: int = FORMAT
    doe_version: str = __version__
    plan: dict[str, Any] = field(default_factory=dict)
    """The plan's document, with every value as typed."""
    seed: int | None = None
    roles: dict[str, list[str]] = field(default_factory=dict)
    """The columns under "factors", "response", "metrics", "maximize", `IN_HOOKS` and `LABELS`."""
    levels: dict[str, list[str]] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)
    parents: dict[str, list[str]] = field(default_factory=dict)
    parts: dict[str, list[str]] = field(default_factory=dict)
    measures: dict[str, Measure] = field(default_factory=dict)
    """What each column is, as far as whatever measured it declared."""
    planned_runs: int | None = None
    stopping: dict[str, Any] = field(default_factory=dict)
    """Once blocks have been added by the results: the "rounds" of blocks asked for, and why they came to a "stop"."""
    extension: dict[str, Any] = field(default_factory=dict)
    """Once `doe run --extend` has changed the settings: see `doe.design.extension`."""
    machine: dict[str, Any] = field(default_factory=dict)
    counters: dict[str, str] = field(default_factory=dict)
    """Each counter's source."""
    events: dict[str, str] = field(default_factory=dict)
    """The event of the kernel or the processor that each counter really counts."""
    uncounted: dict[str, str] = field(default_factory=dict)
    """What `counters: auto` would have liked to count, with the reason that it could not."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The digest of each file that makes up the program."""
    identical_builds: dict[str, list[list[str]]] = field(default_factory=dict)
    """For each factor, the groups of its levels that should have built different programs and built the same one."""
    contradictions: dict[str, str] = field(default_factory=dict)
    """For each response, how the old settings that an extension ran again contradict their old runs, or `was`."""
    tuning: dict[str, Any] = field(default_factory=dict)
    prediction: dict[str, Any] = field(default_factory=dict)

    @property
    def is_run_sheet(self) -> bool:
        """Whether `doe plan` wrote it, for runs that doe has not measured."""
        return "metrics" not in self.roles


def read_meta(table: Path) -> Meta | None:
    """The meta file beside a table, if there is one."""
    path = beside(table, META_SUFFIX)
    if not path.exists():
        return None
    with as_input_error(OSError, ValueError, where=f"{path} cannot be read"):
        stored = json.loads(path.read_bytes())
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise InputError(f"{path} is not a doe meta file: it names no format. Move it away to read {table} alone.")
    if stored["format"] > FORMAT:
        raise InputError(f"{path} has format {stored['format']}; doe {__version__} reads format {FORMAT}. Upgrade doe.")
    for entry in fields(Meta):
        if entry.default_factory is dict and not isinstance(stored.get(entry.name, {}), dict):
            raise InputError(f"{path}: {entry.name!r} is not as doe wrote it. Move it away to read {table} alone.")
    with as_input_error(TypeError, ValueError, LookupError, where=f"{path}: 'measures' is not as doe wrote it"):
        stored["measures"] = {name: _measure(entry) for name, entry in stored.get("measures", {}).items()}
    if not all(map(_is_groups_of_levels, stored.get("identical_builds", {}).values())):
        raise InputError(f"{path}: 'identical_builds' is not as doe wrote it. Move it away to read {table} alone.")
    return Meta(**{entry.name: stored[entry.name] for entry in fields(Meta) if entry.name in stored})


def stored_stop(meta: Meta) -> Stop | None:
    """Why a table that grew until it was clear has stopped growing, if it has."""
    return next((stop for stop in Stop if stop == meta.stopping.get("stop")), None)


def _measure(stored: dict[str, Any]) -> Measure:
    measure = Measure(**stored)
    return replace(measure, kind=Kind(measure.kind), parts=tuple(measure.parts))


def _is_groups_of_levels(stored: object) -> bool:
    return isinstance(stored, list) and all(
        isinstance(group, list) and all(isinstance(level, str) for level in group) for group in stored
    )


def write_meta(table: Path, meta: Meta) -> None:
    replace_file(beside(table, META_SUFFIX), encoded(meta))


def encoded(meta: Meta) -> bytes:
    """The file's content. Of a measure, only what differs from the default is written."""
    stored = vars(meta) | {"measures": {name: _declared(measure) for name, measure in meta.measures.items()}}
    return (json.dumps(stored, indent=1, allow_nan=False) + "\n").encode()


def _declared(measure: Measure) -> dict[str, Any]:
    return {name: value for name, value in vars(measure).items() if value != getattr(UNKNOWN, name)}


def replace_file(path: Path, content: bytes) -> None:
    """Write in one step: whatever happens, the file holds the old content or the new, and keeps its permissions."""
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.new")  # Two jobs may write one build's record at once.
    try:
        with draft.open("wb") as file:
            _copy_permissions(path, draft)  # Before the content, which may be private.
            file.write(content)
            file.flush()
            os.fsync(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(old: Path, new: Path) -> None:
    """The owner, the group, the mode and the access list, as far as this user may and the file system can."""
    if not old.exists():
        return
    status = old.stat()
    if hasattr(os, "chown"):
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
    with suppress(OSError):
        shutil.copystat(old, new)  # Linux keeps an access list as an extended attribute, which this copies.
