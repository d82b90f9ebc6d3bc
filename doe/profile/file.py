"""The file that holds a table's profiles: a line of JSON for each run, only ever appended.

A line belongs to the row with its `run_order` and `run_started`. So one whose row was never written, or was withdrawn,
belongs to none, and one that stands twice does no harm.
"""

import json
import os
import sys
from array import array
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from doe.profile.tally import NamedStack, Site, Tally

PROFILE_SUFFIX = ".profile.jsonl"
FORMAT = 1
NO_CALLER = -1
FRAME, SECONDS, SAMPLES = "frame", "seconds", "samples"
TYPES = {FRAME: "i", SECONDS: "f", SAMPLES: "i"}
"""As the modules `array` and NumPy name them."""
COUNT_TYPE = "d"

RunKey = tuple[int, str]
"""`run_order` and `run_started`."""


class ProfileWriter:
    """Appends runs to a file. It numbers frames as it meets them, and spells each out only in its first run's line."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: BinaryIO | None = None
        self._size = 0
        self._start_numbering()

    def _start_numbering(self) -> None:
        self._name = os.urandom(8).hex()
        self._frames: dict[tuple[int, Site], int] = {}

    def append(self, run: RunKey, tally: Tally) -> None:
        """Add a run's line, which is in the file when this returns."""
        file = self._open()
        new: list[list[Any]] = []
        line = {"format": FORMAT, "run": run, "writer": self._name, "first_frame": len(self._frames), "frames": new}
        line["sampled"] = self._sampled(tally, new)
        line["regions"] = {name: self._sampled(part, new) for name, part in sorted(tally.regions.items())}
        if tally.counts:
            names = sorted({name for counts in tally.counts.values() for name in counts})
            columns = {name: [counts[name] for counts in tally.counts.values()] for name in names}
            line["counted"] = _encoded({FRAME: [self._number(stack, new) for stack in tally.counts], **columns})
        _append(file, json.dumps(line, separators=(",", ":")).encode() + b"\n")
        self._size = file.tell()

    def close(self) -> None:
        if file := self._file:
            self._file = None
            with file:
                os.fsync(file)

    def _sampled(self, tally: Tally, new: list[list[Any]]) -> dict[str, str]:
        frames = [self._number(stack, new) for stack in tally.seconds]
        samples = map(tally.samples.__getitem__, tally.seconds)
        return _encoded({FRAME: frames, SECONDS: tally.seconds.values(), SAMPLES: samples})

    def _number(self, stack: NamedStack, new: list[list[Any]]) -> int:
        """The number of the stack's innermost frame. The frames that had none yet are added to `new`."""
        number = NO_CALLER
        for site in stack:
            if (key := (number, site)) not in self._frames:
                self._frames[key] = len(self._frames)
                new.append([number, *site])
            number = self._frames[key]
        return number

    def _open(self) -> BinaryIO:
        """The file that is at the path now. If git or an editor has replaced ours, our lines are copied into it."""
        old = self._file
        if old and os.fstat(old.fileno()).st_size < self._size:
            self._start_numbering()  # It was written over, and the lines that spelled out the frames are lost.
        with suppress(FileNotFoundError):
            if old and os.path.samestat(os.fstat(old.fileno()), self._path.stat()):
                return old
        self._path.parent.mkdir(parents=True, exist_ok=True)
        file = self._file = self._path.open("a+b")
        if old:
            with old:
                old.seek(0)
                for line in old:
                    _append(file, line)
        return file


def read_lines(path: Path) -> Iterator[dict[str, Any]]:
    """The file's lines that are whole and of this format, parsed. A missing file has none."""
    return (line for line, _ in _lines(path))


def copy_lines(source: Path, target: Path, runs: Iterable[RunKey]) -> None:
    """Append the profiles of some runs to another file. A writer's runs must be copied in their order."""
    wanted = set(runs)
    if texts := [text for line, text in _lines(source) if tuple(line["run"]) in wanted]:
        with target.open("a+b") as file:
            _append(file, b"".join(texts))
            os.fsync(file)


def _lines(path: Path) -> Iterator[tuple[dict[str, Any], bytes]]:
    if not path.is_file():
        return
    with path.open("rb") as file:
        for text in file:
            try:
                line = json.loads(text)
            except (ValueError, RecursionError):
                continue  # It was cut off by a kill, before its row was written.
            if isinstance(line, dict) and line.get("format") == FORMAT:
                yield line, text


def _append(file: BinaryIO, lines: bytes) -> None:
    end = file.seek(0, os.SEEK_END)
    if end and os.pread(file.fileno(), 1, end - 1) != b"\n":
        file.write(b"\n")
    file.write(lines)
    file.flush()


def _encoded(columns: Mapping[str, Iterable[float]]) -> dict[str, str]:
    encoded = {}
    for name, values in columns.items():
        numbers: array[Any] = array(TYPES.get(name, COUNT_TYPE), values)
        if sys.byteorder == "big":
            numbers.byteswap()
        encoded[name] = b64encode(numbers).decode()
    return encoded
