"""Which paths can be part of a program, and what they are called in the meta file."""

import os
import re
from pathlib import Path

import doe
from doe.collectors.observe.stamps import stamp
from doe.plan.model import Plan
from doe.run.store.files import Files

SYSTEM = re.compile(r"/(usr/)?(s?bin|lib(32|64|exec)?)(/|$)|/usr/(include|share)(/|$)|/etc(/|$)")
"""What a package manager installs. It is known by size and date, and may differ between a cluster's nodes."""
NEVER = re.compile(
    r"/(proc|sys|run|var/(run|log|lib/sss))(/|$)|/dev(?!/shm/)(/|$)|/etc/[^/]*$|/usr/(lib|share)/locale/|"
    r".*/(\.git|\.hg|\.svn|\.cache|\.ccache|__pycache__|gconv)(/|$)|"
    r".*/\.(bashrc|bash_\w+|profile|zshrc|zshenv|zprofile|gitconfig|\w+_history)$"
)
"""The machine's state, caches, and the terminal's language, login scripts and what its prompt reads."""
COMPILED_MODULE = re.compile(r"(.*)/([^./]+)\.[^/]+\.pyc")


class Names:
    def __init__(self, plan: Plan, files: Files, node: str | None) -> None:
        self._files, self._node = files, node
        self.folder = os.path.realpath(plan.folder)
        self.project = next(
            (str(path) for path in (Path(self.folder), *Path(self.folder).parents) if (path / ".git").exists()),
            self.folder,
        )
        """The repository round the plan, or else the plan's folder."""
        self._own_code = os.path.dirname(os.path.realpath(doe.__file__)) + "/"
        self._table_folders = os.path.realpath(files.table.parent) + "/", os.path.abspath(files.table.parent) + "/"
        self._table_stem = self._table_folders[1] + files.table.stem
        self._own_files = {os.path.realpath(f"/proc/self/fd/{number}") for number in (1, 2)}
        if plan.source != "plan":
            self._own_files.add(os.path.realpath(plan.source))
        self._outputs = [self._pattern(os.path.join(self.folder, glob)) for glob in plan.outputs]

    def name_of(self, path: str) -> str:
        """Relative within the project, so that it may move."""
        if path.startswith(self.project + "/"):
            return os.path.relpath(path, self.folder)
        return f"{self._node}:{path}" if self._node and SYSTEM.match(path) else path

    def path_of(self, name: str) -> str | None:
        """None for a system file that belongs to another machine than this one."""
        node, _, path = name.partition(":")
        if "/" not in node and SYSTEM.match(path):
            return path if node == self._node else None
        if self._node and SYSTEM.match(name):
            return None
        return os.path.normpath(os.path.join(self.folder, name))

    def is_excluded(self, path: str) -> bool:
        within = path.removeprefix(self.project) if path.startswith(self.project + "/") else None
        if NEVER.match(path if within is None else f"/project{within}") or self.is_own(path):
            return True
        return any(pattern.match(path) for pattern in self._outputs)

    def is_scratch(self, path: str) -> bool:
        """Whether what a step has written there is gone again, or is of no concern to other settings' runs."""
        if not os.path.lexists(path) or self.is_own(path):
            return True
        return "/__pycache__/" in path or (not path.startswith(self.project + "/") and bool(NEVER.match(path)))

    def is_own(self, path: str) -> bool:
        """The plan, the table and its like, doe's output, and doe's code, which runs inside some programs."""
        real, spelled = self._table_folders
        if path.startswith(real):
            path = spelled + path.removeprefix(real)
        if path.startswith(self._table_stem) and self._files.owns(Path(path)):
            return True
        return path in self._own_files or (path.startswith(self._own_code) and "/experiments/" not in path)

    @staticmethod
    def _pattern(glob: str) -> re.Pattern[str]:
        """A glob that also covers all below what it matches."""
        wildcards = {r"\*\*/": "(.*/)?", r"\*": "[^/]*", r"\?": "[^/]"}
        text = re.escape(os.path.normpath(glob))
        for wildcard, meaning in wildcards.items():
            text = text.replace(wildcard, meaning)
        return re.compile(text + "(/|$)")


def cache_prefix() -> str:
    """The folder under which Python mirrors the sources' folders for its caches, or "" for __pycache__."""
    prefix = os.environ.get("PYTHONPYCACHEPREFIX")
    return os.path.realpath(prefix) if prefix else ""


def source_of(path: str) -> str:
    """Python opens only its cache of a module that has not changed."""
    if not (path.endswith(".pyc") and (match := COMPILED_MODULE.fullmatch(path))):
        return path
    folder, module = match.groups()
    if folder.endswith("/__pycache__"):
        return f"{os.path.dirname(folder)}/{module}.py"
    return f"{folder.removeprefix(cache_prefix())}/{module}.py"


def is_compiled(path: str) -> bool:
    if not (stamp(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"
