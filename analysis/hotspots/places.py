"""Within a function that takes more time: the line, the caller, the native routines and the simulated counts."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from doe.measure import Kind

from ..linear.arrays import Bools, Floats, Ints
from ..metrics.results import Change
from ..metrics.why.candidate_causes import LEAST_SHARE_AFFORDED, MOST_SECONDS_PER_EVENT
from ..structure import Structure
from .functions import FunctionTimes
from .profile import NO_CALLER, Frame
from .results import Routine

LEAST_CALLER_SHARE, LEAST_ROUTINE_SHARE = 0.5, 0.15
"""Of a function's extra time: what a caller, and a native routine, must hold to be named."""
LEAST_COUNT_RISE = 1.1
"""A function's count that rose by less is not worth a word."""
MOST_DOUBTFUL = 0.1
"""A count is given only if what may be missing from it is at most this share."""
MOST_LINES_ALIGNED = 30
"""A function's longest lines. Aligning takes time that grows as the cube of this."""
MOVED = 0.5
"""Lines that lose this share of what their function gains show that the source has moved between the builds."""

Key = TypeVar("Key", bound=Hashable)
Line = tuple[str, str | None, int | None]
"""A module, a file and a line."""


@dataclass(frozen=True, eq=False)
class Places:
    """The frames of some functions, with their means at the reference (the first row) and at the level."""

    times: FunctionTimes
    seconds: Floats
    counts: Mapping[str, Floats]

    @classmethod
    def of(cls, times: FunctionTimes, functions: Ints, weights: Floats, count_weights: Floats | None) -> Self:
        """The weights have two rows, and a column for each row of the table."""
        profile = times.profile

        def means(values: Floats, entries: Ints, sides: Floats) -> Floats:
            rows, frames, known = profile.row[entries], profile.frame[entries], np.nan_to_num(values[entries])
            return np.array([np.bincount(frames, side[rows] * known, len(profile.frames)) for side in sides])

        counts = {}
        if count_weights is not None and len(functions):
            for name, values in profile.counts.items():
                counts[name] = means(values, np.flatnonzero(~np.isnan(values)), count_weights)
        of_functions = np.flatnonzero(np.isin(times.of_frame, functions)[profile.frame])
        return cls(times, means(profile.seconds, of_functions, weights), counts)

    def turned(self) -> "Places":
        return Places(self.times, self.seconds[::-1], {name: means[::-1] for name, means in self.counts.items()})

    def line(self, function: int) -> tuple[str | None, Line]:
        """The function's name, and the line of the level's build that gained most."""
        name = next(iter(self._by(function, lambda at: self._charged(at).function)))
        lines = self._by(function, lambda at: _line_of(self._charged(at)))
        gains = {line: after - before for line, (before, after) in lines.items()}
        if -sum(gain for gain in gains.values() if gain < 0) > MOVED * sum(gains.values()):
            gains = _aligned_gains(lines) or gains
        return name, max(gains, key=gains.__getitem__)

    def caller(self, function: int) -> str | None:
        gains = self._gains(function, self._caller_of)
        most = max(gains, key=gains.__getitem__)
        return most if gains[most] > LEAST_CALLER_SHARE * sum(gain for gain in gains.values() if gain > 0) else None

    def routines(self, function: int) -> tuple[Routine, ...]:
        frames, charged = self.times.profile.frames, self.times.charged
        gains = self._gains(
            function, lambda at: None if charged[at] == at else (frames[at].function, frames[at].module)
        )
        least = LEAST_ROUTINE_SHARE * sum(gain for gain in gains.values() if gain > 0)
        found = [Routine(*routine, gain) for routine, gain in gains.items() if routine and gain > least]
        return tuple(sorted(found, key=lambda routine: -routine.extra_s))

    def costly_counts(self, function: int, extra_s: float, structure: Structure) -> tuple[Change, ...]:
        """The events that rose by more than the instructions did and could cost the time; then the instructions."""
        changes, own = {}, self.times.of_frame == function
        doubtful = self._lineless_above(own) if self.counts else []
        for name, means in self.counts.items():
            before, after = means[:, own].sum(axis=1).tolist()
            is_known = (means[:, doubtful].sum(axis=1) <= MOST_DOUBTFUL * np.array([before, after])).all()
            if is_known and before > 0 and after > LEAST_COUNT_RISE * before:
                changes[name] = Change(name, before, after, after / before)
        work = [change for name, change in changes.items() if structure.measure(name).kind is Kind.INSTRUCTIONS]
        growth = work[0].after / work[0].before if work else 1.0
        excess = {
            name: change.after - LEAST_COUNT_RISE * growth * change.before
            for name, change in changes.items()
            if structure.measure(name).kind is Kind.HARDWARE
        }
        least = LEAST_SHARE_AFFORDED * extra_s / MOST_SECONDS_PER_EVENT[Kind.HARDWARE]
        events = sorted((name for name in excess if excess[name] >= least), key=lambda name: -excess[name])
        return (*(changes[name] for name in events), *work[:1])

    def _lineless_above(self, own: Bools) -> list[int]:
        """The callers' frames without a line. Counts of inlined code that lost its line are charged to those."""
        frames, callers = self.times.profile.frames, set[str | None]()
        for at in np.flatnonzero(own).tolist():
            above = frames[at].caller
            while above != NO_CALLER:
                callers.add(frames[above].function)
                above = frames[above].caller
        return [
            at for at, frame in enumerate(frames) if frame.line is None and frame.function in callers and not own[at]
        ]

    def _charged(self, at: int) -> Frame:
        return self.times.profile.frames[int(self.times.charged[at])]

    def _caller_of(self, at: int) -> str | None:
        """Past any calls that the function made of itself. For one in a Python package, the first from outside it."""
        frames, own = self.times.profile.frames, self._charged(at)
        callers, above = [], own.caller
        while above != NO_CALLER:
            if (caller := self._charged(above)).function != own.function:
                if not _package(own) or _package(caller) != _package(own):
                    return caller.function
                callers.append(caller.function)
            above = frames[above].caller
        return callers[0] if callers else None

    def _by(self, function: int, key: Callable[[int], Key]) -> dict[Key, Floats]:
        """The two means, added up over the function's frames that have each key."""
        totals: dict[Key, Floats] = defaultdict(lambda: np.zeros(2))
        for at in np.flatnonzero((self.times.of_frame == function) & self.seconds.any(axis=0)).tolist():
            totals[key(at)] += self.seconds[:, at]
        return totals

    def _gains(self, function: int, key: Callable[[int], Key]) -> dict[Key, float]:
        return {name: float(after - before) for name, (before, after) in self._by(function, key).items()}


def _package(frame: Frame) -> str:
    """The top folder of an interpreted frame's file; "" for a script, or for native code."""
    folder, slash, _ = (frame.file or "").partition("/")
    return folder if frame.interpreted and slash else ""


def _line_of(frame: Frame) -> Line:
    return frame.module, frame.file, frame.line


def _aligned_gains(lines: Mapping[Line, Floats]) -> dict[Line, float]:
    """What each of the level's lines gained on its counterpart, when an edit has changed the lines' numbers."""

    def longest(side: int) -> list[Line]:
        found = sorted((line for line in lines if lines[line][side] > 0), key=lambda line: -lines[line][side])
        return sorted(found[:MOST_LINES_ALIGNED], key=lambda line: line[2] or 0)

    old, new = longest(0), longest(1)
    gains = _align([lines[line][0] for line in old], [lines[line][1] for line in new])
    return dict(zip(new, gains, strict=True))


def _align(before: Sequence[float], after: Sequence[float]) -> tuple[float, ...]:
    """Each of `after` less its match in `before`, by the match in order that changes least (an edit distance)."""
    # best[j] holds the cost and the gains of matching the old lines so far with the first j new ones.
    best = [(sum(after[:count]), tuple(after[:count])) for count in range(len(after) + 1)]
    for old in before:
        row = [(best[0][0] + old, best[0][1])]
        for at, new in enumerate(after):
            matched = best[at][0] + abs(new - old), (*best[at][1], new - old)
            deleted = best[at + 1][0] + old, best[at + 1][1]
            inserted = row[at][0] + new, (*row[at][1], new)
            row.append(min(matched, deleted, inserted))
        best = row
    return best[-1][1]
