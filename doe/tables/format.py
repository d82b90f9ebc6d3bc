"""The names in a results table. Stored results depend on them."""

import os
from enum import StrEnum
from pathlib import Path

FORMAT = 1
META_SUFFIX = ".meta.json"

RUN_PREFIX = "run_"
ORDER = "run_order"
BLOCK = "run_block"
PLOT = "run_plot"
SUBPLOT = "run_subplot"
DESIGN = "run_design"
PHASE = "run_phase"
STATUS = "run_status"
EXIT = "run_exit"
HOST = "run_host"
STARTED = "run_started"
NOTE = "run_note"
LIMIT = "run_limit_s"
"""Of a trial that the search stopped as too slow to win: the time that it was given."""
BUILD_TIME = "run_build_s"
SPENT_TIME = "run_spent_s"
"""The machine time that a trial took: for its build, and for all else."""

RUN_COLUMNS = (ORDER, BLOCK, PLOT, SUBPLOT, DESIGN, STATUS, EXIT, HOST, STARTED, NOTE)
TRIAL_COLUMNS = (LIMIT, BUILD_TIME, SPENT_TIME)

RANK = "rank"
WALL_TIME = "wall_s"
QUEUED_TIME = "queued_s"
RANK_QUEUED_TIME = "rank.queued_s"
TUNING = "tune"
SURFACES = ("central-composite", "box-behnken", "definitive-screening", "latin-hypercube")
"""The designs whose numeric factors are fitted as numbers."""


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    TIMEOUT = "timeout"


def beside(table: Path, suffix: str) -> Path:
    """A file that belongs to a table: `results.csv` and `.meta.json` give `results.meta.json`."""
    return _renamed(home_of(table), suffix)


def home_of(table: Path) -> Path:
    """The name after which a table's other files are named: through a symbolic link, that of the real table.

    git-annex and DVC replace each file by a link of its own. There only the link has a meta file, and is the home.
    """
    if not os.path.islink(table):
        return table
    real = Path(os.path.realpath(table))
    if not real.is_file():
        return real if real.name else table
    only_link_has_meta = _renamed(table, META_SUFFIX).exists() and not _renamed(real, META_SUFFIX).exists()
    return table if only_link_has_meta else real


def _renamed(table: Path, suffix: str) -> Path:
    return table.with_name(table.stem + suffix)
