"""Builds: kept, each in a folder of its own, or made in place at the start of each whole plot."""

import fcntl
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from doe.errors import InputError
from doe.plan.model import BUILD_DIR, RUN_DIR, Build, Plan
from doe.plan.space import Setting
from doe.plan.template import Words
from doe.run.changes.digests import joint_digest
from doe.run.changes.names import is_compiled
from doe.run.changes.observer import Observer
from doe.run.execute.environment import Environment
from doe.run.execute.failure import Failure
from doe.run.execute.turns import Turns
from doe.tables.meta import replace_file


@dataclass
class Built:
    levels: Setting
    record: Path
    folder: Path | None
    """None for a build in place."""
    is_identified: bool = False


class Builds:
    """Each finished build leaves a record, `KEY.json`, which later sessions and other jobs find."""

    def __init__(
        self, plan: Plan, folder: Path, environment: Environment, observer: Observer, turns: Turns, processor: str
    ) -> None:
        self._plan, self._folder, self._environment, self._observer = plan, folder, environment, observer
        self._turns = turns
        self._processor = processor  # A build for one node's processor (-march=native) may not suit another's.
        self._made: dict[object, Built | Failure] = {}
        self._last: Built | None = None
        self._joined: set[Path] = set()
        self.seconds = 0.0
        """That the builds have taken, without any wait for another job's."""

    def words(self, setting: Setting, plot: str | None) -> Words:
        """The setting's placeholders with {build_dir}, once it is built. A build that failed is not tried again."""
        words = self._plan.words(setting) | {RUN_DIR: ()}
        if not (build := self._plan.build):
            return words
        levels = {name: setting[name] for name in self._plan.build_factors}
        key = (*levels.values(), plot if self._plan.builds_in_place else None)
        if key not in self._made:
            if self._plan.builds_in_place:
                self._made.clear()
            try:
                self._made[key] = self._find_or_make(build, levels, words)
            except Failure as failure:
                self._made[key] = failure
        if isinstance(made := self._made[key], Failure):
            raise made.with_traceback(None)
        self._last = made
        return words | {BUILD_DIR: (str(made.folder),)} if made.folder else words

    def identify(self, loaded: Collection[str], named: Collection[str]) -> None:
        """Record what the last build has made, from the files that its first execution loaded and named."""
        built = self._last
        if built is None or built.is_identified:
            return
        built.is_identified = True
        products = _kept_products(built.folder, loaded, named) if built.folder else self._products_here(loaded, named)
        facts = json.loads(built.record.read_bytes())
        replace_file(built.record, json.dumps(facts | {"product": joint_digest(products)}).encode())

    def _find_or_make(self, build: Build, levels: Setting, words: Words) -> Built:
        self._folder.mkdir(parents=True, exist_ok=True)
        key = hashlib.sha256(json.dumps([self._processor, levels], sort_keys=True).encode()).hexdigest()[:16]
        record = self._folder / f"{key}.json"
        if self._plan.builds_in_place:
            return self._make(build, Built(levels, record, None), words)
        # One build at a time: even with {build_dir}, a build may put its intermediate files beside the sources.
        with (self._folder / "lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._join_other_jobs_sources()
            facts = json.loads(record.read_bytes()) if record.exists() else None
            if facts and (kept := self._folder / facts["folder"]).exists():
                return Built(levels, record, kept, is_identified=bool(facts["product"]))
            kept = Path(tempfile.mkdtemp(prefix="", dir=self._folder))
            with ExitStack() as unless_it_succeeds:
                unless_it_succeeds.callback(shutil.rmtree, kept, ignore_errors=True)
                built = self._make(build, Built(levels, record, kept), {**words, BUILD_DIR: (str(kept),)})
                unless_it_succeeds.pop_all()
            return built

    def _make(self, build: Build, built: Built, words: Words) -> Built:
        with self._turns.turn():
            execution = self._environment.place(words).execution(build.command.argv(words))
            self._observer.check()
            began = time.monotonic()
            try:
                self._environment.run("the build", execution, words, is_build=True)
            finally:
                self.seconds += time.monotonic() - began
            self._environment.setup_files.accept()
        self._observer.check()
        fingerprint = self._observer.fingerprint
        facts = {
            "levels": built.levels,
            "processor": self._processor,
            "folder": built.folder and built.folder.name,
            "product": None,
            "inputs": fingerprint.entries if fingerprint.node else {},
        }
        replace_file(built.record, json.dumps(facts).encode())
        self._joined.add(built.record)
        return built

    def _join_other_jobs_sources(self) -> None:
        """A job that takes over another's build has not seen what it was made from."""
        if self._observer.fingerprint.node:
            for record in set(self._folder.glob("*.json")) - self._joined:
                self._observer.fingerprint.join(json.loads(record.read_bytes()).get("inputs", {}))
                self._joined.add(record)

    def _products_here(self, loaded: Collection[str], named: Collection[str]) -> set[str]:
        """A binary counts even if no build has touched it: make does nothing when only its flags have changed."""
        observer = self._observer
        used = {*loaded, *named}
        own = (path for path in used if path.startswith(observer.fingerprint.names.project + "/"))
        products = {path for path in own if is_compiled(path)} | set(filter(observer.is_built, used))
        return products and products | set(filter(observer.is_built, observer.last_read))


def _kept_products(kept: Path, loaded: Collection[str], named: Collection[str]) -> set[str]:
    """What the command loads and names of a build, with its libraries; or all of it, where it loads none of it."""
    folder = Path(os.path.realpath(kept))
    used = {path for path in map(os.path.realpath, [*loaded, *named]) if Path(path).is_relative_to(folder)}
    runs_a_binary = any(is_compiled(path) for path in used & set(map(os.path.realpath, loaded)))
    return used | set(map(str, folder.rglob("*.so" if runs_a_binary else "*")))


def identical_builds(folder: Path) -> list[list[Setting]]:
    """The groups of settings whose builds gave the same program."""
    groups: dict[tuple[str, str], list[Setting]] = {}
    for record in (json.loads(path.read_bytes()) for path in folder.glob("*.json")):
        if record["product"]:
            groups.setdefault((record["processor"], record["product"]), []).append(record["levels"])
    return [sorted(group, key=str) for group in groups.values() if len(group) > 1]


@contextmanager
def sole_builder_in(folder: Path) -> Iterator[None]:
    """Keep away another experiment that would overwrite this one's build."""
    lock = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # NFS cannot lock a folder.
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another doe builds in {folder}. Wait for it, or build into {{build_dir}}.") from None
        yield
    finally:
        os.close(lock)
