"""The names in one executable or library. This runs in the naming process, which may crash on a damaged file."""

import os
import re
from bisect import bisect_right
from collections.abc import Collection
from functools import cache, lru_cache
from itertools import chain, islice
from pathlib import Path

from symbolic.debuginfo import Archive, Object

from doe.collectors.sampling.elf import ALL_SYMBOLS, EXPORTED_SYMBOLS, Elf, Symbol
from doe.profile.naming_process import Inlining
from doe.profile.readable import readable

DEBUG_FOLDER = Path("/usr/lib/debug")
C_LIBRARY = re.compile(r"lib[cm]\.so\.\d+|ld-linux[-\w]*\.so\.\d+")
"""Every program has it, and `malloc` says more than the lines of what was inlined there, in a tenth of the time."""
MOST_OPEN_BINARIES = 64
MOST_SCANNED_BYTES = 1 << 16
"""Of the functions whose lines are listed. A look-up takes 5 µs."""

_readable = cache(readable)


class DebugInformation:
    """Functions, files and lines, with the calls that were inlined."""

    def __init__(self, path: Path, first_address: int) -> None:
        self._names, self._first_address = _object_in(path).make_symcache(), first_address

    def at(self, address: int) -> Inlining:
        places = self._names.lookup(address - self._first_address)  # type: ignore[no-untyped-call]
        named = (place for place in reversed(places) if place.symbol.strip("?"))
        return tuple((_readable(place.symbol), place.full_path, place.line or None) for place in named)


class SymbolTable:
    """Functions without their lines. The shortest of several names is the public one: `malloc`, not `__libc_malloc`."""

    def __init__(self, path: Path) -> None:
        self._symbols = sorted(_symbols(path), key=lambda symbol: (symbol.address, -len(symbol.name)))

    def at(self, address: int) -> Inlining:
        following = bisect_right(self._symbols, address, key=lambda symbol: symbol.address)
        if not following:
            return ()
        symbol = self._symbols[following - 1]
        return ((_name_of(symbol), None, None),) if address < symbol.address + symbol.size else ()


class Binary:
    """An ELF file, asked by offsets in the file, since those are what a sample has."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            elf = Elf(file)
            self._segments, link = elf.segments, elf.section(b".gnu_debuglink").partition(b"\0")[0]
        self._debug_file = _debug_file(path, os.fsdecode(link))
        self._names: SymbolTable | DebugInformation
        if C_LIBRARY.fullmatch(path.name):
            self._names = SymbolTable(self._debug_file)
        else:
            self._names = DebugInformation(self._debug_file, self._segments[0].address)

    def at_offsets(self, offsets: Collection[int]) -> dict[int, Inlining]:
        """Where each instruction lies in the source. Empty for one that lies in no named function."""
        return {offset: self._at_offset(offset) for offset in offsets}

    def _at_offset(self, offset: int) -> Inlining:
        for segment in self._segments:
            if 0 <= offset - segment.offset < segment.size:
                return self._names.at(segment.address + offset - segment.offset)
        return ()

    def lines_of(self, functions: Collection[str]) -> dict[str, set[Inlining]]:
        """The lines of each function that this binary has. The later ones get none once the scan's limit is spent."""
        ranges: dict[str, list[range]] = {name: [] for name in functions}
        for symbol in _symbols(self._debug_file):
            if (name := _name_of(symbol)) in ranges:
                ranges[name].append(range(symbol.address, symbol.address + symbol.size))
        found = {}
        bytes_left = MOST_SCANNED_BYTES
        for name, pieces in ranges.items():
            if pieces:
                addresses = list(islice(chain(*pieces), bytes_left))
                bytes_left -= len(addresses)
                found[name] = {inlining for address in addresses if (inlining := self._names.at(address))}
        return found


@lru_cache(MOST_OPEN_BINARIES)
def open_binary(path: str, _version: object) -> Binary:
    """The version is only a key of the cache, so that a file that was built again is read again."""
    return Binary(Path(path))


def _object_in(path: Path) -> Object:
    return next(Archive.open(os.fsencode(path)).iter_objects())


def _name_of(symbol: Symbol) -> str:
    return _readable(symbol.name.decode(errors="replace"))


def _symbols(path: Path) -> list[Symbol]:
    with path.open("rb") as file:
        elf = Elf(file)
        symbols = [*elf.symbols(ALL_SYMBOLS)] or [*elf.symbols(EXPORTED_SYMBOLS)]
    return [symbol for symbol in symbols if symbol.size]


def _debug_file(path: Path, link: str) -> Path:
    """The binary itself, or a file with its build id in one of the places where GDB looks."""
    own = _object_in(path)
    if "debug" in own.features or not (build_id := own.code_id):
        return path
    places = [DEBUG_FOLDER / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"]
    folders = (path.parent, path.parent / ".debug", DEBUG_FOLDER / path.parent.relative_to("/"))
    places += [folder / link for folder in folders]
    return next((place for place in places if place.is_file() and _object_in(place).code_id == build_id), path)
