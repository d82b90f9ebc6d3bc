"""An execution's addresses to functions and lines, while the program's files are still those that ran."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from doe.collectors.sampling.python_looks import Pair
from doe.collectors.sampling.python_stacks import PythonLine, is_interpreter
from doe.collectors.sampling.samples import Address, LineCounts, Module, Samples, SourceLine, Stack
from doe.profile import jit
from doe.profile.naming_process import Inlining, NamingProcess
from doe.profile.readable import simplified
from doe.profile.sources import SourceNames
from doe.profile.tally import MOST_STACKS, NamedStack, Site, Tally

MOST_UNSEEN_SHARE = 0.1
"""Of a run's samples, that may lie in an interpreter whose stack was never looked at."""
INODE_BITS = 2**32 - 1
"""overlayfs gives stat(2) the layer in the upper bits, and a sample the plain number."""
IN_PYTHON = (Site(None, "python"),)
"""The interpreter's own time, where no Python function was seen."""


@dataclass
class NamedFile:
    """What has been looked up in one version of a binary."""

    version: tuple[int, int, int]
    at_offset: dict[int, NamedStack] = field(default_factory=dict)
    lines_of: dict[str, dict[tuple[str | None, int | None], NamedStack] | None] = field(default_factory=dict)
    """For a function, its stack at each file and line. None if the binary has no such function."""


class Namer:
    """Names the samples and simulated counts of a whole experiment, and looks each address up once."""

    def __init__(self, sources: SourceNames) -> None:
        self._sources = sources
        self._process = NamingProcess()
        self._files: dict[str, NamedFile] = {}

    def close(self) -> None:
        self._process.close()

    def of_samples(self, samples: Samples, began_s: float) -> Tally:
        """The CPU time in each named stack of an execution that began at the Unix time `began_s`.

        Python's stack is read at only some of the samples. Those share out the time of each module that Python used.
        """
        taken = _by_module((stack[0], count) for stack, count in samples.stacks.items())
        interpreted = sum(count for module, count in taken.items() if is_interpreter(module.path))
        if not samples.python and interpreted > MOST_UNSEEN_SHARE * taken.total():
            return Tally()  # Beside other runs, it would say that Python's functions took no time.
        native, paired = _apart_from_python(samples)
        wanted = {address for stack in native for address in _instructions(stack)}
        wanted |= {address for address, _ in paired if not is_interpreter(address.module.path)}
        names = self._names(wanted, began_s)

        tally = Tally(rate=1 / samples.period_s)
        for stack, count in native.items():
            sites = tuple(site for address in reversed(_instructions(stack)) for site in names[address])
            tally.add(sites or IN_PYTHON, count, count * samples.period_s)
        with_python_stack = _by_module((address, count) for (address, _), count in paired.items())
        for (address, lines), count in paired.items():
            sites = (*map(self._python_site, reversed(lines)), *names.get(address, ()))
            seconds = count / with_python_stack[address.module] * taken[address.module] * samples.period_s
            tally.add(sites or IN_PYTHON, count, seconds)
        return tally

    def of_counts(self, line_counts: LineCounts, binaries: Collection[str]) -> Tally:
        """The simulated counts in each named stack.

        Cachegrind names neither modules nor inlined functions, so its lines are looked for in the `binaries`.
        """
        by_size = _largest_first(line_counts)
        functions = {line.function: simplified(line.function) for line in by_size if line.function}
        files = {path: file for path in sorted(binaries) if (file := self._file(Module(path)))}
        for path, file in files.items():
            self._learn_lines(path, file, [name for name in functions.values() if name not in file.lines_of])
        tally = Tally()
        for rank, line in enumerate(by_size):
            stack = self._counted_stack(line, functions.get(line.function or ""), files)
            if rank >= MOST_STACKS:
                stack = (stack[-1]._replace(line=None),)
            tally.counts.setdefault(stack, Counter()).update(line_counts[line])
        return tally

    def _names(self, addresses: Iterable[Address], began_s: float) -> dict[Address, NamedStack]:
        by_module: dict[Module, set[int]] = defaultdict(set)
        for module, offset in addresses:
            by_module[module].add(offset)
        names: dict[Address, NamedStack] = {}
        for module, offsets in by_module.items():
            known = self._in_file(module, offsets) if module.path else self._in_memory(module, offsets, began_s)
            unnamed = (Site(None, _module_name(module.path)),)
            names |= {Address(module, offset): known.get(offset) or unnamed for offset in offsets}
        return names

    def _in_file(self, module: Module, offsets: set[int]) -> dict[int, NamedStack]:
        if not (file := self._file(module)):
            return {}
        if new := offsets.difference(file.at_offset):
            found = self._process.at_offsets(module.path, file.version, new)
            file.at_offset |= {offset: self._sites(module.path, found.get(offset, ())) for offset in new}
        return file.at_offset

    def _in_memory(self, module: Module, addresses: set[int], began_s: float) -> dict[int, NamedStack]:
        sites = jit.jit_sites(module.pid, addresses, began_s) if module.pid else {}
        return {address: (site._replace(file=self._sources.name_of(site.file)),) for address, site in sites.items()}

    def _file(self, module: Module) -> NamedFile | None:
        """What is known of a module's file, or None if the file that ran is no longer there."""
        try:
            status = os.stat(module.path)
        except (OSError, ValueError):
            return None
        is_same = not module.inode or (module.inode ^ status.st_ino) & INODE_BITS == 0
        if not (os.path.isabs(module.path) and stat.S_ISREG(status.st_mode) and is_same):
            return None
        version = status.st_ino, status.st_size, status.st_ctime_ns
        if module.path not in self._files or self._files[module.path].version != version:
            self._files[module.path] = NamedFile(version)
        return self._files[module.path]

    def _sites(self, path: str, inlining: Inlining) -> NamedStack:
        module = _module_name(path)
        return tuple(Site(function, module, self._sources.name_of(file), line) for function, file, line in inlining)

    def _python_site(self, line: PythonLine) -> Site:
        file = self._sources.name_of(line.file)
        return Site(line.function, os.path.basename(line.file), file, line.line, interpreted=True)

    def _learn_lines(self, path: str, file: NamedFile, functions: list[str]) -> None:
        found = self._process.lines_of(path, file.version, functions) if functions else {}
        file.lines_of |= dict.fromkeys(functions)
        for function, inlinings in found.items():
            stacks = sorted((self._sites(path, inlining) for inlining in inlinings), key=str)
            file.lines_of[function] = {_line_key(stack[-1].file, stack[-1].line): stack for stack in stacks}

    def _counted_stack(self, line: SourceLine, function: str | None, files: dict[str, NamedFile]) -> NamedStack:
        module = ""
        for path, file in files.items():
            if function and (lines := file.lines_of[function]) is not None:
                if stack := lines.get(_line_key(line.file, line.line)):
                    return stack
                module = module or _module_name(path)
        return (Site(function, module, self._sources.name_of(line.file), line.line),)


def _apart_from_python(samples: Samples) -> tuple[Counter[Stack], dict[Pair, int]]:
    """The stacks in modules that Python was not seen to use, and the pairs in those that it was."""
    under_python = {address.module for address, lines in samples.python if lines}
    paired = {pair: count for pair, count in samples.python.items() if pair[0].module in under_python}
    native = Counter({stack: count for stack, count in samples.stacks.items() if stack[0].module not in under_python})
    # The interpreter's own functions are shown only for a Python whose stack cannot be read.
    is_unreadable = bool(samples.python) and not under_python
    if not is_unreadable:
        for stack in [stack for stack in native if is_interpreter(stack[0].module.path)]:
            native[()] += native.pop(stack)
    return native, paired


def _instructions(stack: Stack) -> Stack:
    """The stack with each return address moved into its call, since it may lie in the next line or function."""
    return *stack[:1], *(Address(module, offset - 1) for module, offset in stack[1:])


def _by_module(counts: Iterable[tuple[Address, int]]) -> Counter[Module]:
    totals: Counter[Module] = Counter()
    for address, count in counts:
        totals[address.module] += count
    return totals


def _largest_first(line_counts: LineCounts) -> list[SourceLine]:
    """The lines that have counts, by the largest share that each has of any counter."""
    totals: Counter[str] = Counter()
    for counts in line_counts.values():
        totals.update(counts)

    def share(line: SourceLine) -> float:
        return max((count / totals[name] for name, count in line_counts[line].items() if count), default=0)

    return sorted(filter(share, line_counts), key=share, reverse=True)


def _module_name(path: str) -> str:
    return os.path.basename(path.removesuffix(" (deleted)")) or jit.MODULE


def _line_key(file: str | None, line: int | None) -> tuple[str | None, int | None]:
    """A line without its file's folders, which two readers of debug information may join in different ways."""
    return file and os.path.basename(file), line
