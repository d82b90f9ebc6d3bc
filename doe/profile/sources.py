"""Source files' names as they are stored: the same in every build, and without the user's own folders."""

import os
import re
from pathlib import Path

KEPT_PARTS = 3
"""Of a path that lies neither in the project nor in a library."""
IN_A_LIBRARY = re.compile(r".*/(?:(?:site|dist)-packages|lib(?:64)?(?=/python\d))/(.+)")


class SourceNames:
    """Shortens paths. Each of `folders` has a subfolder for each build or run, whose name is dropped too."""

    def __init__(self, project: Path, *folders: Path) -> None:
        roots = [f"{re.escape(name)}/[^/]+/" for folder in folders for name in _spellings(folder)]
        roots += [f"{re.escape(name)}/" for name in _spellings(project)]
        self._in_project = re.compile(f"(?:{'|'.join(roots)})(.+)")
        self._homes = _spellings(Path(os.path.expanduser("~")))
        self._known: dict[str, str] = {}

    def name_of(self, path: str | None) -> str | None:
        if path and path not in self._known:
            self._known[path] = self._shortened(os.path.normpath(path))
        return self._known[path] if path else None

    def _shortened(self, path: str) -> str:
        if found := IN_A_LIBRARY.fullmatch(path) or self._in_project.fullmatch(path):
            return found[1]
        for home in self._homes:
            path = path.removeprefix(f"{home}/")
        return "/".join(path.lstrip("/").split("/")[-KEPT_PARTS:])


def _spellings(folder: Path) -> list[str]:
    return list(dict.fromkeys([os.path.abspath(folder), os.path.realpath(folder)]))
