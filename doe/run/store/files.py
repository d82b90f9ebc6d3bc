"""The files of one experiment: its table, and what lies beside it."""

import itertools
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from doe.profile.file import PROFILE_SUFFIX
from doe.tables.format import META_SUFFIX, NOTE, beside

WORK_SUFFIX = ".doe"
OPEN_SUBMISSION = "blocks.json"
LONGEST_HEADINGS = 1 << 20

Version = tuple[int, int, int] | None


@dataclass(frozen=True)
class Files:
    table: Path

    @property
    def meta(self) -> Path:
        return beside(self.table, META_SUFFIX)

    @property
    def attempts(self) -> Path:
        return beside(self.table, ".attempts.csv")

    @property
    def profile(self) -> Path:
        return beside(self.table, PROFILE_SUFFIX)

    @cached_property
    def work(self) -> Path:
        """Absolute, because the plan's commands run in another folder."""
        return beside(self.table, WORK_SUFFIX).absolute()

    @cached_property
    def builds(self) -> Path:
        return self.work / "builds"

    @cached_property
    def scratch(self) -> Path:
        return self.work / "temp"

    @cached_property
    def runs(self) -> Path:
        return self.work / "runs"

    @cached_property
    def output(self) -> Path:
        return self.work / "output"

    @cached_property
    def displaced(self) -> Path:
        return self.work / "displaced"

    @cached_property
    def earlier(self) -> Path:
        return self.work / "earlier"

    @cached_property
    def jobs(self) -> Path:
        return self.work / "slurm"

    def log(self, order: int) -> Path:
        return self.work / "logs" / f"{order}.log"

    def run_dir(self, order: int, *, kept: bool) -> Path:
        """All have names of one length, since a path's length shifts a program's memory."""
        return (self.runs if kept else self.scratch) / f"{order:07}"

    def nodes(self, block: int) -> Path:
        """Names the nodes that a block's job last had."""
        return self.jobs / f"block-{block}.nodes"

    def command(self, order: int) -> Path:
        """Holds a trial's command line, as its job saw it."""
        return self.jobs / "commands" / f"{order}.sh"

    def make_work_folder(self) -> None:
        """git is told to ignore it, so that `git stash -u` and `git clean` take no build from under a run."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        if not (ignore := self.work / ".gitignore").exists():
            ignore.write_text("*\n")

    def keep_copy(self, path: Path) -> Path:
        """Copy a file that is about to be overwritten, and return the copy's name."""
        self.make_work_folder()
        self.displaced.mkdir(exist_ok=True)
        names = (self.displaced / f"{number}-{path.name}" for number in itertools.count(1))
        return Path(shutil.copy2(path, next(name for name in names if not name.exists())))

    def has_open_jobs(self) -> bool:
        """Whether some job's results may not have been collected yet."""
        return any(self.jobs.glob(f"*/{OPEN_SUBMISSION}"))

    def holds_rows(self) -> bool:
        """Whether the table, or a job's part of it, holds anything but doe's headings."""
        if any(self.jobs.glob("*/block-*.csv")):
            return True
        with suppress(FileNotFoundError), self.table.open("rb") as file:
            first = file.readline(LONGEST_HEADINGS)
            return bool(file.read(1) or (first and not first.rstrip().endswith(NOTE.encode())))
        return False

    def make_room(self) -> Path | None:
        """Rename old results with all that belongs to them, and return their new name. Mere leftovers are removed."""
        kept = (self.attempts, self.earlier, self.displaced)
        if not (self.holds_rows() or any(path.exists() for path in kept) or any(self.runs.glob("*"))):
            self.table.unlink(missing_ok=True)
            self.profile.unlink(missing_ok=True)
            shutil.rmtree(self.work, ignore_errors=True)
            return None
        candidates = (Files(beside(self.table, f".old{number}.csv")) for number in itertools.count(1))
        old = next(files for files in candidates if not any(path.exists() for path in files.paths()))
        if self.meta.exists():
            shutil.copy2(self.meta, old.meta)  # Copied first, so that the table is never without one.
        for path, new_name in zip(self.paths(), old.paths(), strict=True):
            with suppress(FileNotFoundError):
                path.replace(new_name)
        return old.table if old.table.exists() else old.work

    def owns(self, path: Path) -> bool:
        """Whether doe itself writes this path: the table, or a file or folder named after it."""
        own = os.path.abspath(beside(self.table, "."))
        rest = os.path.abspath(path).removeprefix(own)
        return re.match(r"(old\d+\.)?(csv|meta\.json|attempts\.csv|profile\.jsonl|lock|doe)\b", rest) is not None

    def paths(self) -> tuple[Path, ...]:
        return self.table, self.meta, self.attempts, self.profile, self.work


def version_of(file: Path | int) -> Version:
    """What changes when a file is written or replaced. None if there is none."""
    try:
        status = os.stat(file)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
