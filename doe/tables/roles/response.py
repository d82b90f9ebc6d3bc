"""The response of a table that names none: the column that an engineer would pick."""

from collections.abc import Sequence
from enum import IntEnum, auto

from doe.measure import Kind
from doe.tables.parse.header import is_numbered_heading
from doe.tables.roles.column import Column
from doe.tables.roles.evidence import CLEAR, Evidence
from doe.tables.roles.hints import CENTRE, GENERIC, PHASE, WHOLE, Hint, subject_of

FIXED_DURATION_RATIO = 1.1
"""A load test runs for a set time, which then varies by less than this; its result is the throughput."""
DERIVED_SPEEDS = {"speedup", "up", "ipc", "cycle"}
OF_REQUESTS = {"latency", "p50", "p90", "p95", "p99"}
OF_ONE = {"mean", "avg", "average", "per"}


class Merit(IntEnum):
    """How likely a column is to be what was to be measured, best first."""

    WHOLE_TIME = auto()
    THROUGHPUT = auto()
    OTHER_TIME = auto()
    PHASE_TIME = auto()
    EXTREME_TIME = auto()
    STAND_IN = auto()
    """CPU time or cycles."""
    RESULT = auto()
    SPEEDUP = auto()
    OTHER = auto()
    SIDE_EFFECT = auto()
    """A spread, a clock rate or the system's time."""
    SETTING = auto()


RIVALS = {Merit.WHOLE_TIME: Merit.THROUGHPUT, Merit.THROUGHPUT: Merit.OTHER_TIME, Merit.OTHER_TIME: Merit.PHASE_TIME}
"""The least merit that is still about as likely as each of these."""


def infer_response(columns: Sequence[Column], evidence: Evidence) -> tuple[Column | None, list[Column]]:
    """The response, and the columns that are about as likely to be meant."""
    merits = merits_of(columns, evidence)
    if not merits:
        return None, []
    best = min(merits.values())
    equals = [column for column, merit in merits.items() if merit is best]
    # Of several times the main one stands first. Of columns that tell nothing, the result stands last.
    if best < Merit.OTHER:
        chosen = min(equals, key=_preference)
    elif all(is_numbered_heading(column.name) for column in equals):
        chosen = min(equals, key=lambda column: column.is_whole)
    else:
        chosen = equals[-1]
    if best is Merit.SETTING:
        return chosen, []
    rivals = [column for column, merit in merits.items() if merit <= RIVALS.get(best, best)]
    return chosen, [column for column in rivals if column is not chosen and not _restates(column, chosen)]


def merits_of(columns: Sequence[Column], evidence: Evidence) -> dict[Column, Merit]:
    """Each measurement's merit beside the others. A constant is the response only if nothing else can be."""
    merits = {column: _merit(column, evidence) for column in columns if column.is_measurement}
    has_result = any(column.varies and merit < Merit.SIDE_EFFECT for column, merit in merits.items())
    has_throughput = any(merit is Merit.THROUGHPUT and not _is_fixed(column) for column, merit in merits.items())
    is_load_test = has_throughput and any(OF_REQUESTS.intersection(column.words) for column in merits)
    fullest = max((len(column.numbers) for column, merit in merits.items() if merit < Merit.RESULT), default=0)
    for column, merit in merits.items():
        if not column.varies and (has_result or merit > Merit.STAND_IN):
            merits[column] = Merit.SETTING
        elif merit < Merit.RESULT and 2 * len(column.numbers) <= fullest and CENTRE.fullmatch(column.words[0]):
            merits[column] = Merit.RESULT  # It sums up the rows around it.
        elif merit is Merit.WHOLE_TIME and (is_load_test or (has_throughput and _is_fixed(column))):
            merits[column] = Merit.OTHER_TIME
    return merits


def _merit(column: Column, evidence: Evidence) -> Merit:
    kind, words = column.measure.kind, set(column.words)
    is_set = evidence[column.name] >= CLEAR or (column.hint is Hint.SETTING and column.is_whole)
    if is_set or column.hint is Hint.RUN_COUNT:
        return Merit.SETTING
    if column.hint in (Hint.SPREAD, Hint.VERDICT) or kind is Kind.SYSTEM_TIME or column.measure.unit.endswith("Hz"):
        return Merit.SIDE_EFFECT
    if kind in (Kind.CPU_TIME, Kind.USER_TIME, Kind.CYCLES):
        return Merit.STAND_IN
    if kind is Kind.SPEED and words & DERIVED_SPEEDS:
        return Merit.SPEEDUP
    if not column.measure.is_wall_time and kind is not Kind.SPEED:
        return Merit.RESULT if column.hint is Hint.RESULT else Merit.OTHER
    if column.hint is Hint.SETTING or (column.is_balanced and column.is_round):
        return Merit.RESULT
    if column.hint is Hint.EXTREME:
        return Merit.EXTREME_TIME
    if kind is Kind.SPEED:
        return Merit.THROUGHPUT
    if any(map(PHASE.fullmatch, words)):
        return Merit.PHASE_TIME
    is_whole = all(WHOLE.fullmatch(word) or GENERIC.fullmatch(word) or CENTRE.fullmatch(word) for word in words)
    return Merit.WHOLE_TIME if is_whole or "total" in words or column.hint is Hint.RESULT else Merit.OTHER_TIME


def _is_fixed(column: Column) -> bool:
    return len(column.numbers) > 0 and bool(column.numbers.max() < FIXED_DURATION_RATIO * column.numbers.min())


def _preference(column: Column) -> tuple[bool, bool, bool]:
    """A whole goes before a region, a bare name before a qualified one, and a mean before a total over repeats."""
    says_of_what = any(not WHOLE.fullmatch(word) for word in subject_of(column.name))
    return bool(column.measure.region), says_of_what and column.measure.is_wall_time, not OF_ONE & set(column.words)


def _restates(column: Column, other: Column) -> bool:
    """Another statistic of the same thing."""
    is_alike = column.measure.kind is other.measure.kind and not is_numbered_heading(column.name)
    return is_alike and subject_of(column.name) == subject_of(other.name)
