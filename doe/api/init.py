"""`doe init`."""

import os
from pathlib import Path

from doe.errors import InputError, suggest

PACKAGE = Path(__file__).parents[1]
EXPERIMENTS = PACKAGE / "experiments"
STARTER = "starter"
REGION = "region"
"""No experiment, but `doe.region` as one file, for a program whose Python has no doe."""
REGION_FILE = "doe_region.py"


def examples() -> list[str]:
    return sorted(plan.parent.name for plan in EXPERIMENTS.glob("*/plan.yaml"))


def init(example: str = STARTER, folder: str | os.PathLike[str] = ".") -> Path:
    """Copy a bundled experiment into a folder, and return its plan's path. No file is overwritten.

    `"region"` writes only `doe_region.py`, and returns its path.
    """
    sources = _sources(example)
    if Path(folder).is_file():
        raise InputError(f"{folder} is a file, not a folder.")
    copies = {Path(folder, name): source.read_bytes() for name, source in sources.items()}
    if changed := [str(path) for path, content in copies.items() if path.exists() and path.read_bytes() != content]:
        mend = f"Name another folder: doe init {example} FOLDER"
        raise InputError(f"this would overwrite {', '.join(sorted(changed))}. {mend}")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, content in copies.items():
        path.write_bytes(content)
    return Path(folder, REGION_FILE if example == REGION else "plan.yaml")


def _sources(example: str) -> dict[str, Path]:
    """The files to copy, by their new names."""
    if example == REGION:
        return {REGION_FILE: PACKAGE / "collectors/regions/marker.py"}
    if example not in examples():
        nearest = suggest(example, [*examples(), REGION])
        mend = f"To start a plan of your own there: doe init {STARTER} {example}"
        raise InputError(f"there is no example {example!r}. {nearest} {mend}")
    files = (path for path in (EXPERIMENTS / example).iterdir() if path.is_file())
    return {path.name: path for path in files if path.name != "__init__.py"}
