"""Learns the program from timed runs, which are seen only from outside.

The folders' watch does not say who opened a file, so its evidence is weighed. A file is part of the program once the
command names it, a process of the run maps it, or two runs in a row read it as they start. Where a change may be
innocent, the file becomes a suspect, and one traced execution decides.
"""

import os
import time
from dataclasses import dataclass, field

from doe.collectors.observe.folder_watch import Activity
from doe.collectors.observe.stamps import stamp
from doe.collectors.observe.trace import Trace
from doe.run.changes.digests import joint_digest
from doe.run.changes.fingerprint import ABSENT, PRODUCT, REWRITTEN, FileStanding, Fingerprint, ProgramChanged
from doe.run.changes.lookout import Lookout
from doe.run.changes.names import source_of
from doe.run.changes.steps import StepEvidence

SHORT_RUN_S = 10
"""Nobody saves a file in each of two such runs by chance, and making one of them again costs little."""
LOOK_EVERY_S, MOST_SHARE_OF_TIME = 0.05, 0.02
"""How often all files are looked at. After each run the program's own are: all if few, or else those that it used."""
FEW_FILES = 50


@dataclass
class SettingRuns:
    """What is known of one setting's executions."""

    named: set[str]
    """The files that its command names."""
    was_measured: bool
    executions: int = 0
    """In this session."""
    loaded: set[str] = field(default_factory=set)
    """Its executables and libraries."""
    read: set[str] = field(default_factory=set)
    """In its last execution."""
    read_early: set[str] = field(default_factory=set)


class RunEvidence:
    def __init__(self, fingerprint: Fingerprint, lookout: Lookout, steps: StepEvidence) -> None:
        self._fingerprint, self._names, self._lookout, self._steps = fingerprint, fingerprint.names, lookout, steps
        self.suspects: set[str] = set()
        self._inherited = {os.path.basename(path): path for path in fingerprint.parts}
        self._last_read_early: set[str] = set()
        self._only_repeated: set[str] = set()
        """The files that are part of the program for no other reason than that two runs in a row read them."""
        self._intermittent: set[str] = set()
        """The files that a setting read and then did without. Two reads in a row say nothing of them."""
        self._written: set[str] = set()
        self._made_from: dict[str, list[str]] = {}
        """For each file that a run created, the files that were first read in that run."""
        self._excluded: set[str] = set()
        self._next_look = 0.0

    def learn(self, runs: SettingRuns, activity: Activity, seconds: float) -> list[str]:
        """Returns the files that have just been found to be part of the program."""
        if runs.executions and not (activity.read or activity.writable or runs.read):
            self._last_read_early = set()
            self._look_for_edits(runs.loaded, set(), seconds)
            return []
        written = {path for path in activity.writable if self._lookout.was_modified(path)}
        read = {source_of(path) for path in activity.read | (activity.writable - written)}
        early = {source_of(path) for path in activity.read_early} & read
        # A command may name a file by a link.
        named = {path for path in runs.named if path not in read and os.path.realpath(path) in read} if read else set()
        direct = runs.loaded | named | (runs.named & read)
        self._intermittent |= runs.read - read
        repeated = early & (runs.read_early | self._last_read_early) - self._intermittent
        certain = direct | repeated
        self._doubt(runs.read - read)
        self._only_repeated = (self._only_repeated | (repeated - self._fingerprint.parts)) - direct
        runs.read_early = self._last_read_early = early
        used = (read | certain) - self._excluded
        new, candidates = [], sorted(used - self._fingerprint.parts)
        for path in candidates:
            if path in written:
                self._on_read_and_written(path, activity, seconds)
            elif self._on_read(path, runs, is_certain=path in certain):
                new.append(path)
        runs.read = read
        self._written |= written
        for path in activity.created & written:
            if self._fingerprint.standing(path) in (FileStanding.UNKNOWN, FileStanding.PRODUCT):
                self._made_from[path] = new
        self._look_for_edits(used, written, seconds)
        return [path for path in candidates if path in self._fingerprint.parts]

    def judge(self, trace: Trace, activity: Activity) -> None:
        """Settle the suspects, from a traced execution. Raises unless they are all products or others' files."""
        suspects, self.suspects = self.suspects, set()
        self._steps.note_written(trace.written)
        read = set(map(source_of, trace.read.keys() | activity.read))
        read |= set(map(os.path.realpath, read))
        changes = []
        for path in sorted(suspects):
            standing, name = self._fingerprint.standing(path), self._names.name_of(path)
            is_a_servers = path in activity.writable and trace.complete and path not in trace.read
            if self._steps.has_written(path) or path in trace.written or is_a_servers:
                self._fingerprint.mark(path, PRODUCT)
            elif standing is FileStanding.UNKNOWN and path in read:
                self._fingerprint.mark(path, ABSENT)
                changes.append(f"{name} appeared or changed")
            elif standing is FileStanding.UNCONFIRMED and path not in read:
                self._fingerprint.forget(path)
            elif standing is not FileStanding.UNKNOWN:
                changes.append(f"{name} changed")
                if standing is FileStanding.UNCONFIRMED:
                    self._fingerprint.add(path)
        if changes:
            raise ProgramChanged(*changes)

    def _doubt(self, no_longer_read: set[str]) -> None:
        """Another program can open a file during two short runs in a row, but not during all of them."""
        for path in no_longer_read & self._only_repeated - self._steps.traced_reads:
            self._only_repeated.remove(path)
            self._fingerprint.doubt(path)

    def _on_read_and_written(self, path: str, activity: Activity, seconds: float) -> None:
        standing = self._fingerprint.standing(path)
        if standing not in (FileStanding.UNKNOWN, FileStanding.REWRITTEN) or self._is_excluded(path) or not stamp(path):
            return
        again = (path in self._written or standing is FileStanding.REWRITTEN) and seconds < SHORT_RUN_S
        if again or path in activity.created or path in self._made_from or self._steps.has_written(path):
            self._fingerprint.mark(path, PRODUCT)
        elif path in activity.read_before_written:
            self._fingerprint.mark(path, REWRITTEN)

    def _on_read(self, path: str, runs: SettingRuns, *, is_certain: bool) -> bool:
        """Whether the file is new to the fingerprint."""
        standing = self._fingerprint.standing(path)
        if path in self._made_from and not self._is_excluded(path):
            self._on_cache_read(path)
            return False
        if standing is FileStanding.REWRITTEN:
            # Unlike the program's own state, it has been left alone this time.
            self.suspects.add(path)
        elif standing is FileStanding.UNCONFIRMED and is_certain:
            self._fingerprint.add(path)
        if standing is not FileStanding.UNKNOWN or self._is_excluded(path) or not (found := stamp(path)):
            return False
        if self._steps.has_written(path):
            self._fingerprint.mark(path, PRODUCT)
            return False
        if runs.was_measured and path not in self._written and found.modified_ns > self._fingerprint.since_ns:
            self.suspects.add(path)
            return False
        if runs.was_measured and path in runs.loaded:
            self._refuse_a_stand_in(path, runs)
        if runs.executions and not is_certain and path not in runs.read:
            return False  # The setting has done without it before, so the reader was most likely someone else.
        for name in (path, *self._lookout.links_to(path)):
            if self._fingerprint.standing(name) is FileStanding.UNKNOWN and not self._steps.has_written(name):
                self._fingerprint.add(name, confirmed=is_certain or name != path)
        return True

    def _on_cache_read(self, path: str) -> None:
        """A run reads what an earlier one created. No later run may read the files that it was made from."""
        self._fingerprint.mark(path, PRODUCT)
        for source in self._made_from.pop(path):
            self._only_repeated.discard(source)
            if self._fingerprint.standing(source) is FileStanding.UNCONFIRMED:
                self._fingerprint.add(source)

    def _refuse_a_stand_in(self, path: str, runs: SettingRuns) -> None:
        """A search path now leads to another executable or library than in an earlier session."""
        earlier = self._inherited.get(os.path.basename(path))
        if not earlier or os.path.realpath(earlier) in runs.loaded or earlier in runs.loaded:
            return
        if joint_digest([earlier]) != joint_digest([path]):
            raise ProgramChanged(f"{self._names.name_of(path)} took the place of {self._names.name_of(earlier)}")

    def _look_for_edits(self, used: set[str], written: set[str], seconds: float) -> None:
        fingerprint, built = self._fingerprint, self._steps.left_by_build
        if others := used - fingerprint.parts:
            unconfirmed = [path for path in others if fingerprint.standing(path) is FileStanding.UNCONFIRMED]
            self.suspects.update(fingerprint.edited(unconfirmed))
            self.suspects.update(path for path in others & built.keys() if built[path].is_rewritten(stamp(path)))
        if (start := time.monotonic()) >= self._next_look:
            edited = fingerprint.edited(fingerprint.parts)
            self._next_look = start + max(LOOK_EVERY_S, (time.monotonic() - start) / MOST_SHARE_OF_TIME)
        else:
            own = fingerprint.own_parts
            edited = fingerprint.edited(own if len(own) <= FEW_FILES else own & (used | written))
        for path in sorted(edited):
            worth_asking = seconds < SHORT_RUN_S or path in self._steps.read_by_hooks
            if not (worth_asking and self._lookout.was_modified(path)):
                raise ProgramChanged(f"{self._names.name_of(path)} changed")
            self.suspects.add(path)

    def _is_excluded(self, path: str) -> bool:
        if self._names.is_excluded(path):
            self._excluded.add(path)
        return path in self._excluded
