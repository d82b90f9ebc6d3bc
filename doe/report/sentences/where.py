"""Where in the code an effect arises: in which functions, or in the kernel, or in waiting."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from doe.analysis.anova.effects.results import Comparison
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.analysis.hotspots.results import Hotspot, Hotspots, Routine
from doe.measure import SERVICE
from doe.report.page import Point, Reason
from doe.report.sentences.phrases import other_level, setting
from doe.report.units import IN_SECONDS, interval, listing, percent, quantity

MOST_NAMED = 3
MOST_ROUTINES = 2
LEAST_SHARE = 0.1
"""A smaller share of an effect is left to the JSON."""
LEAST_SAVING = 0.2
"""Of the gains. Beside savings as large, a share of the net effect would mislead."""
LONGEST_NAME = 60
MOST_PATH_PARTS = 2
QUEUED = "spent queued behind other programs"


@dataclass(frozen=True)
class TimeWords:
    """What to call the time, and the places that it goes to."""

    time: str = "the extra time"
    owner: str = ""
    """Stands before a function."""
    kernel: str = "in the kernel"
    waiting: str = "spent waiting, in no function"


# A server's samples cover its client's whole run, so the shares are of that, even where the response is a latency.
OF_A_SERVICE = TimeWords(
    "the client's extra run time",
    "the service's ",
    "in the kernel, working for the service",
    "spent waiting, with neither the service nor its client running",
)


def _words(findings: Findings, found: Hotspots) -> TimeWords:
    structure = findings.structure
    if not (structure.has_service and structure.explaining_region(found.response) == SERVICE):
        return TimeWords("the extra CPU time") if found.of_cpu_time else TimeWords()
    if found.of_cpu_time or not structure.is_served(found.response):
        return replace(OF_A_SERVICE, time="the extra CPU time")
    return OF_A_SERVICE


def hotspots_of(findings: Findings, response: str, pair: Comparison) -> Hotspots | None:
    """What was traced for these two levels, in either order."""
    wanted = (response, pair.factor, {pair.level, pair.reference}, pair.where)
    traced = findings.hotspots
    return next(
        (one for one in traced if (one.response, one.factor, {one.level, one.reference}, one.within) == wanted), None
    )


def where_reason(findings: Findings, found: Hotspots, pair: Comparison) -> Reason | None:
    """What stands under a comparison. Levels that were shown to be alike get none."""
    words = _words(findings, found)
    if not found.shown:
        clauses = _unshown(found, words) if found.functions and not pair.is_alike else []
    else:
        clauses = _in_seconds(found, words) if lacks_shares(found) else _in_shares(found, words)
    if not clauses:
        return None
    label = f"Where {found.level} is worse" if found.shown and found.level != pair.level else "Where"
    if found.of_whole_run:
        label += ", over the whole run"
    return Reason(label, [*(f"{clause};" for clause in clauses[:-1]), f"{clauses[-1]}."])


def unshown_points(findings: Findings, anova: Anova) -> Iterator[Point]:
    """The functions that differ between levels which the response could not tell apart. The baseline has its own."""
    for effect in anova.effects:
        if findings.baseline and effect.factor == findings.baseline[0]:
            continue
        for pair in effect.pairs:
            found = hotspots_of(findings, anova.column, pair)
            if found and _is_first_word(findings, found) and (where := where_reason(findings, found, pair)):
                statement = f"The samples show a difference that {anova.column} does not."
                yield Point(statement, reasons=[where], factor=effect.factor, leads_in=True)


def _is_first_word(findings: Findings, found: Hotspots) -> bool:
    """Whether the response did not show it, and no earlier response has named functions for the same levels."""
    contrast = (found.factor, found.level, found.reference, found.within)
    named = (one for one in findings.hotspots if one.functions)
    first = next((one for one in named if (one.factor, one.level, one.reference, one.within) == contrast), None)
    return not found.shown and first is found


def located_effects(findings: Findings, anova: Anova) -> list[Hotspots]:
    """The effects on a response that some function was named for."""
    return [found for found in findings.hotspots if found.response == anova.column and found.functions]


def place(spot: Hotspot) -> str:
    """`pack (src/io.c:61)`, `pack (libio.so)` or `unnamed code of libio.so`."""
    if spot.function is None:
        return f"unnamed code of {spot.module}"
    if not spot.file:
        return f"{short_name(spot.function)} ({spot.module})"
    path = PurePath(spot.file)
    file = path.name if path.is_absolute() else "/".join(path.parts[-MOST_PATH_PARTS:])
    return f"{short_name(spot.function)} ({file}:{spot.line})" if spot.line else f"{short_name(spot.function)} ({file})"


def share_text(share: float) -> str:
    """Rounded down, so that shares never add up to more than the whole."""
    return percent(math.floor(100 * share + 1e-9) / 100)


def short_name(name: str) -> str:
    """A C++ template's name can fill a screen. Python's mark on a nested function tells the reader nothing."""
    name = name.replace(".<locals>.", ".")
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME // 2]}…{name[-LONGEST_NAME // 2 :]}"


def _routine(routine: Routine) -> str:
    return short_name(routine.function) if routine.function else f"unnamed code of {routine.module}"


def _in_full(spot: Hotspot, words: TimeWords) -> str:
    text = words.owner + place(spot)
    if spot.caller:
        text += f", called from {short_name(spot.caller)}"
    if spot.routines:
        text += f", down in {listing(map(_routine, spot.routines[:MOST_ROUTINES]))}"
    return text


def _large_savings(found: Hotspots) -> Sequence[Hotspot]:
    saved, gained = (sum(spot.extra_s for spot in spots) for spots in (found.savings, found.functions))
    return _largest(found.savings) if saved > LEAST_SAVING * gained else ()


def _largest(spots: Sequence[Hotspot]) -> Sequence[Hotspot]:
    total = sum(spot.extra_s for spot in spots)
    return [*spots[:1], *(spot for spot in spots[1:MOST_NAMED] if spot.extra_s >= LEAST_SHARE * total)]


def lacks_shares(found: Hotspots) -> bool:
    """Whether the functions are to be given in seconds, because shares of the effect are unknown or would mislead."""
    if not found.functions or _outside_share(found) >= 1 - LEAST_SHARE:
        return False
    return found.functions[0].share is None or bool(_large_savings(found))


def _outside_share(found: Hotspots) -> float:
    return (found.kernel_share or 0) + (found.waiting_share or 0) + (found.queued_share or 0)


def _outside(found: Hotspots, words: TimeWords) -> list[tuple[float, str]]:
    shares = {words.kernel: found.kernel_share, words.waiting: found.waiting_share, QUEUED: found.queued_share}
    return [(share, where) for where, share in shares.items() if share and share >= LEAST_SHARE]


def _in_shares(found: Hotspots, words: TimeWords) -> list[str]:
    large = [spot for spot in found.functions[:MOST_NAMED] if (spot.share or 0) >= LEAST_SHARE]
    parts = [(spot.share or 0, f"in {_in_full(spot, words) if spot is large[0] else place(spot)}") for spot in large]
    parts = sorted(parts + _outside(found, words), reverse=True)
    if not parts:
        if sum(spot.share or 0 for spot in found.functions) < 2 * LEAST_SHARE:
            return []
        first = found.functions[0]
        most = f"the most, {percent(first.share)}, is in {words.owner}{place(first)}"
        return [f"{words.time} is spread over many functions", most]
    shares = [share_text(share) for share, _ in parts]
    clauses = [f"{share} is {where}" for share, (_, where) in zip(shares, parts, strict=True)]
    return [f"{shares[0]} of {words.time} is {parts[0][1]}", *clauses[1:]]


def _in_seconds(found: Hotspots, words: TimeWords) -> list[str]:
    first, *others = _largest(found.functions)
    clauses = [f"{quantity(first.extra_s, IN_SECONDS)} more is spent in {_in_full(first, words)}"]
    clauses += [f"{quantity(spot.extra_s, IN_SECONDS)} more in {place(spot)}" for spot in others]
    clauses += [f"some {where}" for _, where in _outside(found, words)]
    return [*clauses, *_savings(found)]


def _savings(found: Hotspots) -> list[str]:
    saved = [f"{quantity(spot.extra_s, IN_SECONDS)} less in {place(spot)}" for spot in _large_savings(found)]
    return [f"but {listing(saved)}"] if saved else []


def _unshown(found: Hotspots, words: TimeWords) -> list[str]:
    first, *others = _largest(found.functions)
    extra = f"{quantity(first.extra_s, IN_SECONDS)} more ({interval(first.low, first.high, IN_SECONDS)})"
    levels = setting({found.factor: found.level}), other_level(found.factor, found.reference)
    clauses = [f"{levels[0]} spends {extra} than {levels[1]} in {_in_full(first, words)}"]
    clauses += [f"{quantity(spot.extra_s, IN_SECONDS)} more in {place(spot)}" for spot in others]
    return [*clauses, *_savings(found)]
