"""Stored profiles as the analysis takes them."""

from binascii import a2b_base64
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from doe.analysis.hotspots.profile import Frame, Profile
from doe.errors import as_input_error
from doe.profile.file import COUNT_TYPE, FRAME, NO_CALLER, SAMPLES, SECONDS, TYPES, RunKey, read_lines

Columns = dict[str, NDArray[Any]]


class StoredProfiles:
    """The runs in some files, with one numbering of their frames. The files are read on first use."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._unread = list(paths)
        self._frames: dict[Frame, int] = {}
        self._runs: dict[RunKey, list[Columns]] = {}
        self._regions: dict[RunKey, dict[str, Columns]] = {}
        self._numbers: dict[str, NDArray[np.int64]] = {}
        """For each writer, our number of each of its frames."""

    def _read(self) -> None:
        while self._unread:
            path = self._unread.pop()
            mend = f"{path} is damaged. Move it away to go on without profiles"
            with as_input_error(OSError, where=f"{path} cannot be read"):
                for line in read_lines(path):
                    with as_input_error(AttributeError, LookupError, TypeError, ValueError, where=mend):
                        self._add(line)

    def of_rows(self, runs: Sequence[RunKey]) -> Profile | None:
        """The profile of a table whose rows are these runs, or None if none of them has one."""
        self._read()
        parts = [(row, part) for row, run in enumerate(runs) for part in self._runs.get(run, ())]
        if not parts:
            return None
        whole = self._profile(list(self._frames), parts)
        if not any(run in self._regions for run in runs):
            return whole
        by_region: dict[str, list[tuple[int, Columns]]] = {}
        for row, run in enumerate(runs):
            for name, part in self._regions.get(run, {}).items():
                by_region.setdefault(name, []).append((row, part))
        return replace(whole, regions={name: self._profile(whole.frames, own) for name, own in by_region.items()})

    @staticmethod
    def _profile(frames: Sequence[Frame], parts: Sequence[tuple[int, Columns]]) -> Profile:
        def column(name: str) -> NDArray[np.float64]:
            pieces = [part[name] if name in part else np.full(len(part[FRAME]), np.nan) for _, part in parts]
            return np.concatenate(pieces, dtype=np.float64)

        counters = dict.fromkeys(name for _, part in parts for name in part if name not in TYPES)
        return Profile(
            frames=frames,
            row=np.repeat([row for row, _ in parts], [len(part[FRAME]) for _, part in parts]),
            frame=np.concatenate([part[FRAME] for _, part in parts]),
            seconds=column(SECONDS),
            samples=column(SAMPLES),
            counts={name: column(name) for name in counters},
        )

    def _add(self, line: Mapping[str, Any]) -> None:
        numbers = self._numbers.get(line["writer"], np.empty(0, np.int64))
        if line["first_frame"] > len(numbers):
            return  # The line that names some of its frames is lost.
        already_known = len(numbers) - line["first_frame"]  # Where a line stands twice.
        if new := line["frames"][already_known:]:
            numbers = self._numbers[line["writer"]] = self._with_frames(numbers, new)
        parts = [_decoded(line[kind]) for kind in ("sampled", "counted") if kind in line]
        order, started = line["run"]
        self._runs[order, started] = [part | {FRAME: numbers[part[FRAME]]} for part in parts if len(part[FRAME])]
        if "regions" in line:
            regions = {name: _decoded(part) for name, part in line["regions"].items()}
            self._regions[order, started] = {
                name: part | {FRAME: numbers[part[FRAME]]} for name, part in regions.items()
            }

    def _with_frames(self, known: NDArray[np.int64], new: Sequence[Sequence[Any]]) -> NDArray[np.int64]:
        numbers = np.concatenate([known, np.full(len(new), NO_CALLER)])
        for position, (caller, function, module, file, line, interpreted) in enumerate(new, start=len(known)):
            ours = NO_CALLER if caller == NO_CALLER else int(numbers[caller])
            frame = Frame(function, module, file, line, ours, interpreted)
            numbers[position] = self._frames.setdefault(frame, len(self._frames))
        return numbers


def _decoded(encoded: Mapping[str, str]) -> Columns:
    columns = {
        name: np.frombuffer(a2b_base64(text), "<" + TYPES.get(name, COUNT_TYPE)) for name, text in encoded.items()
    }
    if len(set(map(len, columns.values()))) > 1:
        raise ValueError("a run's columns differ in length")
    return columns
