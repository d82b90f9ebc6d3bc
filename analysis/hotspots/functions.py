"""A profile by function: which frames are one function, and each function's time in each run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..linear.arrays import Bools, Floats, Ints
from .profile import NO_CALLER, Frame, Profile

MOST_CELLS = 20_000_000
"""Runs times functions. Beyond that, the functions with the least time are added up."""


@dataclass(frozen=True, eq=False)
class FunctionTimes:
    profile: Profile
    charged: Ints
    """For each frame, the one that its time counts for: itself, or the interpreted frame that it lies beneath."""
    of_frame: Ints
    """For each frame, its function. Functions are numbered by their time, most first."""
    seconds: Floats
    """A row a run and a column a function. The last column is of all that have none of their own."""
    sampled: Bools
    period: Floats
    """For each run, the time that one sample stands for; 0 without samples."""

    @classmethod
    def of(cls, profile: Profile, runs: int) -> Self:
        seconds = np.nan_to_num(profile.seconds)
        charged = _charged_frames(profile.frames)
        of_frame = _number_functions(profile, charged)
        ranks = np.argsort(np.argsort(-np.bincount(of_frame, np.bincount(profile.frame, seconds, len(of_frame)))))
        last = min(len(ranks), MOST_CELLS // runs)
        of_frame = np.minimum(ranks[of_frame], last)
        cells = profile.row * (last + 1) + of_frame[profile.frame]
        matrix = np.asarray(np.bincount(cells, seconds, runs * (last + 1)), float).reshape(runs, last + 1)
        samples = np.bincount(profile.row, np.nan_to_num(profile.samples), runs)
        period = np.divide(matrix.sum(axis=1), samples, out=np.zeros(runs), where=samples > 0)
        return cls(profile, charged, of_frame, matrix, samples > 0, period)

    @property
    def count(self) -> int:
        """Of the functions with a column of their own."""
        return int(self.seconds.shape[1]) - 1

    def name(self, function: int) -> str:
        return frame_name(self.profile.frames[self.charged[np.argmax(self.of_frame == function)]])


def frame_name(frame: Frame) -> str:
    """Code without a name goes by its module's, in brackets."""
    return frame.function or f"[{frame.module.strip('[]')}]"


def _charged_frames(frames: Sequence[Frame]) -> Ints:
    charged = list(range(len(frames)))
    for at, frame in enumerate(frames):
        if not frame.interpreted and frame.caller != NO_CALLER and frames[charged[frame.caller]].interpreted:
            charged[at] = charged[frame.caller]
    return np.array(charged, np.intp)


def _number_functions(profile: Profile, charged: Ints) -> Ints:
    """One name is one function, whatever a build's files are called, unless one run has it in two modules."""
    places = [(profile.frames[at].function, profile.frames[at].module) for at in charged]
    twins = _twin_names(profile, places)
    numbers: dict[tuple[str | None, str], int] = {}
    keys = [(name, module if name is None or name in twins else "") for name, module in places]
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def _twin_names(profile: Profile, places: Sequence[tuple[str | None, str]]) -> set[str]:
    """The names that some run has in more than one module. `places` has each frame's name and module."""
    modules: dict[str, set[str]] = defaultdict(set)
    for name, module in places:
        if name is not None:
            modules[name].add(module)
    doubtful = [(name, module) for name, found in modules.items() if len(found) > 1 for module in found]
    if not doubtful:
        return set()
    position: dict[tuple[str | None, str], int] = {place: at for at, place in enumerate(doubtful)}
    of_entry = np.array([position.get(place, -1) for place in places])[profile.frame]
    seen = np.zeros((len(doubtful), profile.row.max(initial=0) + 1), bool)
    seen[of_entry[of_entry >= 0], profile.row[of_entry >= 0]] = True
    return {
        name
        for name, found in modules.items()
        if len(found) > 1 and seen[[position[name, module] for module in found]].sum(axis=0).max() > 1
    }
