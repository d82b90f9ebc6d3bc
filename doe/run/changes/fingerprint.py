"""What the program is made of, as far as it has been observed, so that runs of two versions never share a table."""

import os
import shutil
import time
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from doe.collectors.observe.stamps import Stamp, stamp
from doe.errors import InputError
from doe.plan.model import Plan
from doe.run.changes.declared import data_files, listed_files
from doe.run.changes.digests import agree, digest, matches
from doe.run.changes.git import REVISION, commits
from doe.run.changes.names import SYSTEM, Names
from doe.run.changes.variables import SALT, is_variable, new_salt, variable_changes, variable_digests
from doe.run.execute.settings import known_search_path, telling_settings
from doe.run.store.files import Files
from doe.tables.format import STATUS, Status

# An entry is a digest, a digest after UNCONFIRMED, or one of the three phrases.
UNCONFIRMED = "seen once: "
PRODUCT = "written by the plan"
REWRITTEN = "read and then written during a run"
ABSENT = "not there at first"
SHEET, ON_PATH = "--sheet", "$PATH/"
MOST_FILES = 50_000
MOST_NAMES_SHOWN = 3


class FileStanding(Enum):
    UNKNOWN = auto()
    PART = auto()
    UNCONFIRMED = auto()
    """It was read during a run, perhaps by another program. A change matters only if a run reads it again."""
    PRODUCT = auto()
    REWRITTEN = auto()
    """Either the program's own state, or a source that was saved during the first run to read it."""


class ProgramChanged(InputError):
    def __init__(self, *changes: str) -> None:
        super().__init__(*changes)
        self.changes = list(changes)

    def __str__(self) -> str:
        return (
            f"{self.changes[0]} while the experiment ran, so the last run was not recorded. Put it back and the same "
            "command resumes, or start anew with --fresh. A file that is no part of the program goes under `outputs`."
        )


class Fingerprint:
    """`node` is given in a Slurm job, whose variables and system files are not those of the login node."""

    def __init__(self, plan: Plan, files: Files, sheet: Path | None = None, *, node: str | None = None) -> None:
        self._plan, self._table, self._sheet, self.node = plan, files.table, sheet, node
        self.names = Names(plan, files, node)
        self._listed = {path for path in listed_files(plan, must_match=True) if not self.names.is_excluded(path)}
        self._entries: dict[str, str] | None = None
        self._watched: dict[str, str] = {}
        """The name of each path that has an entry."""
        self._stamps: dict[str, Stamp | None] = {}
        """For those with a digest, the stamp with which the file last matched it."""
        self.parts: set[str] = set()
        self.own_parts: set[str] = set()
        """Those that are not system files."""
        self.measured: set[frozenset[tuple[str, str]]] = set()
        """The settings that have a good run."""
        self.since_ns = time.time_ns()
        """A file that is younger than this was not there, or not the same, in the runs of earlier sessions."""

    @property
    def entries(self) -> dict[str, str]:
        """What the meta file stores under `inputs`."""
        if self._entries is None:
            self.adopt({})
        assert self._entries is not None
        return self._entries

    def differences(self, stored: Mapping[str, str]) -> list[str]:
        """How the program differs from stored entries. A new file counts here only if `inputs` or --sheet names it."""
        found = [] if self.node else variable_changes(self._plan, stored)
        now = commits(self._plan.folder, stored)
        for name, entry in stored.items():
            if REVISION.fullmatch(name) and now.get(name) != entry:
                found.append(f"{name} has changed" if name in now else f"{name} is gone")
            elif (path := self._path_of(name)) is not None and _standing(entry) is FileStanding.PART:
                found += self._difference(name, path, entry)
        named = [*map(self.names.name_of, sorted(self._listed)), *([SHEET] if self._sheet else [])]
        return found + [f"{name} is new" for name in named if name not in stored]

    def adopt(self, stored: Mapping[str, str], rows: Iterable[Mapping[str, str]] = ()) -> None:
        """Go on from an earlier session's entries and rows, or begin with none."""
        self._entries = {}
        self.join(stored)
        good = (row for row in rows if row.get(STATUS) == Status.OK)
        self.measured = {frozenset((name, row.get(name, "")) for name in self._plan.factors) for row in good}
        if stored and (table := stamp(self._table)):
            self.since_ns = table.modified_ns
        if SALT not in stored and not self.node:
            self._entries |= variable_digests(self._plan, new_salt())
        if self._sheet and (found := stamp(self._sheet)):
            self._entries.setdefault(SHEET, digest(str(self._sheet), found))
        for path in sorted(self._listed | data_files(self._plan)):
            if self.standing(path) is FileStanding.UNKNOWN and not self.names.is_excluded(path):
                self.add(path)

    def join(self, theirs: Mapping[str, str]) -> None:
        """Take in what another session or job has observed."""
        for name, entry in merged(self.entries, theirs).items():
            if self.entries.get(name) != entry:
                self.entries[name] = entry
                if not name.startswith((SHEET, ON_PATH)) and (path := self._path_of(name)):
                    self._set(path, entry, name)

    def summary(self) -> str:
        """`Watching 4 files (solve.c, ...) and $OMP_NUM_THREADS`."""
        names, folder = self.names, self.names.project + "/"
        paths = sorted(self.parts, key=lambda path: (not path.startswith(folder), bool(SYSTEM.match(path)), path))
        first = [path for path in paths[:MOST_NAMES_SHOWN] if not SYSTEM.match(path)]
        shown = [names.name_of(path) if path.startswith(folder) else os.path.basename(path) for path in first]
        if shown and len(paths) > len(shown):
            shown.append("...")
        line = f"Watching {len(paths):,} file{'' if len(paths) == 1 else 's'}"
        if shown:
            line += f" ({', '.join(shown)})"
        if variables := sorted(name for name in self.entries if is_variable(name) and name != SALT):
            line += f" and {', '.join(variables)}"
        return line

    def standing(self, path: str) -> FileStanding:
        return _standing(self.entries[self._watched[path]]) if path in self._watched else FileStanding.UNKNOWN

    @property
    def is_full(self) -> bool:
        return len(self.entries) >= MOST_FILES

    def add(self, path: str, *, confirmed: bool = True) -> None:
        """Record a file as it is now, or confirm it as it was."""
        if self.standing(path) is FileStanding.UNCONFIRMED:
            self._set(path, self.entries[self._watched[path]].removeprefix(UNCONFIRMED))
        elif not self.is_full and (found := stamp(path)):
            self._set(path, digest(path, found) if confirmed else UNCONFIRMED + digest(path, found))
            self._stamps[path] = found

    def add_on_path(self, path: str) -> None:
        """Where PATH is what leads to a program, it is a change if it comes to lead to another."""
        name = ON_PATH + os.path.basename(path)
        if name in self.entries or self.standing(path) is not FileStanding.PART:
            return
        if (resolved := self._path_of(name)) and stamp(resolved) == stamp(path):
            self.entries[name] = self.entries[self._watched[path]]

    def doubt(self, path: str) -> None:
        if path in self.parts:
            self._set(path, UNCONFIRMED + self.entries[self._watched[path]])
            self.entries.pop(ON_PATH + os.path.basename(path), None)

    def mark(self, path: str, phrase: str) -> None:
        self._set(path, phrase)

    def forget(self, path: str) -> None:
        """An unconfirmed file has turned out to be someone else's."""
        self.entries.pop(self._watched.pop(path))
        self._stamps.pop(path, None)

    def edited(self, paths: Iterable[str]) -> list[str]:
        """Those of these files, all with digests, that no longer match them. One is read only if its stamp is new."""
        edited = []
        for path in paths:
            found = stamp(path)
            if found and found == self._stamps.get(path):
                continue
            entry = self.entries[self._watched[path]].removeprefix(UNCONFIRMED)
            if (not found and entry == ABSENT) or (found and matches(path, found, entry)):
                self._stamps[path] = found
            else:
                edited.append(path)
        return edited

    def _set(self, path: str, entry: str, name: str | None = None) -> None:
        name = self._watched.setdefault(path, name or self.names.name_of(path))
        self.entries[name] = entry
        if _standing(entry) is FileStanding.PART:
            self.parts.add(path)
            if not SYSTEM.match(path):
                self.own_parts.add(path)
        else:
            self.parts.discard(path)
            self.own_parts.discard(path)

    def _difference(self, name: str, path: str, entry: str) -> list[str]:
        if not (found := stamp(path)):
            return [] if entry == ABSENT else [f"{name} is gone"]
        if not matches(path, found, entry):
            return [f"{name} is new" if entry == ABSENT else f"{name} has changed"]
        self._stamps[path] = found
        return []

    def _path_of(self, name: str) -> str | None:
        """None for an entry that is no file, or not one to check here; "" for a file that cannot be found."""
        if is_variable(name) or REVISION.fullmatch(name) or (self.node and name.startswith((SHEET, ON_PATH))):
            return None
        if name == SHEET:
            return str(self._sheet or "")
        if name.startswith(ON_PATH):
            return self._search_path and (shutil.which(name.removeprefix(ON_PATH), path=self._search_path) or "")
        path = self.names.path_of(name)
        return None if path is None or self.names.is_excluded(path) else path

    @cached_property
    def _search_path(self) -> str | None:
        return known_search_path(self._plan, next(telling_settings(self._plan)))


def merged(ours: Mapping[str, str], theirs: Mapping[str, str]) -> dict[str, str]:
    """Two sets of entries as one. Raises `ProgramChanged` if they hold two versions of the program."""
    joined = {**theirs, **ours}
    for name in sorted(ours.keys() & theirs.keys()):
        entries = ours[name], theirs[name]
        if entries[0] == entries[1] or is_variable(name):
            continue
        standings = list(map(_standing, entries))
        if FileStanding.PRODUCT in standings:
            joined[name] = PRODUCT
        elif standings == [FileStanding.PART] * 2 and not agree(*entries):
            raise ProgramChanged(f"{name} changed")
        elif standings[1] is FileStanding.PART:
            joined[name] = entries[1]
    return joined


def _standing(entry: str) -> FileStanding:
    if entry.startswith(UNCONFIRMED):
        return FileStanding.UNCONFIRMED
    return {PRODUCT: FileStanding.PRODUCT, REWRITTEN: FileStanding.REWRITTEN}.get(entry, FileStanding.PART)
