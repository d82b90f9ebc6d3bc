"""Slurm jobs share the plan's folder, and those on one machine share its ports. Runs that could collide take turns."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from doe.plan.model import RUN_DIR, Plan
from doe.run.execute.metrics import STREAMS


def runs_share_files(plan: Plan) -> bool:
    """Whether two runs at once would use one file: that of a metric, or a server's socket or data."""
    if plan.service and not (plan.runs_in_run_dir or RUN_DIR in plan.service.command.names):
        return True
    sources = (metric.source for metric in plan.metrics.values() if not metric.formula)
    files = (source for source in sources if source.text not in STREAMS and RUN_DIR not in source.names)
    return any(Path(file.text).is_absolute() or not plan.runs_in_run_dir for file in files)


class Turns:
    """A turn at the folder is taken before `setup` and `before`, and given up early if they write no shared file.

    A plan does not say where its server listens, so a run with one also takes a turn at its machine.
    """

    def __init__(self, plan: Plan, locks: Path, *, in_job: bool) -> None:
        """`locks` is a folder that all the jobs see."""
        self._runs_share_files = runs_share_files(plan)
        varies = (plan.setup and plan.factors_reaching("setup")) or (plan.before and plan.factors_reaching("before"))
        self._folder_lock = locks / "turn.lock" if in_job and (varies or self._runs_share_files) else None
        # The kernel's name, since several of Slurm's nodes may be one machine.
        self._machine_lock = locks / f"turn.{os.uname().nodename}.lock" if in_job and plan.service else None
        self._at_folder: TextIO | None = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        with ExitStack() as held:
            if self._machine_lock:
                fcntl.flock(held.enter_context(self._machine_lock.open("a")), fcntl.LOCK_EX)
            if self._folder_lock:
                self._at_folder = held.enter_context(self._folder_lock.open("a"))
                fcntl.flock(self._at_folder, fcntl.LOCK_EX)
            yield

    def nothing_is_shared(self) -> None:
        """Let the other jobs at the folder, unless the run itself uses a shared file."""
        if self._at_folder and not self._runs_share_files:
            self._at_folder.close()
