"""How strongly each column looks set by someone, as opposed to measured: one score from its values, place and name.

No one sign decides, so a heading in an unknown language or with a misleading word is outweighed by the others.
"""

from collections.abc import Sequence

from doe.measure import COUNTS, TIMES, Kind
from doe.tables.roles.column import Column
from doe.tables.roles.hints import Hint

LIKELY = 2
"""Enough to be a factor, if it tells rows apart that the other factors do not."""
CLEAR = 4
"""Enough to be no measurement, even where it tells nothing new."""
MEASURED = -2

Evidence = dict[str, int]


def evidence_of(columns: Sequence[Column]) -> Evidence:
    """A script prints what it set and then what it measured, so the place counts too."""
    scores = {column.name: _of_numbers(column) if column.is_numeric else _of_words(column) for column in columns}
    varying = [column for column in columns if not column.is_label and column.varies]
    numeric = [column for column in varying if column.is_numeric]
    first_measured = next((c for c in numeric if scores[c.name] <= MEASURED), numeric[-1] if numeric else None)
    results_start = varying.index(first_measured) if first_measured else len(varying)
    for position, column in enumerate(varying):
        if position >= results_start:
            scores[column.name] -= 2
        else:
            scores[column.name] += 1 if position else 2
    return scores


def _of_words(column: Column) -> int:
    """Someone chose a word, unless it is a verdict on the run or the name of its output."""
    name = {Hint.SETTING: 2, Hint.VERDICT: -5, Hint.RESULT: -2}.get(column.hint, 0)
    return name + (4 if column.has_levels else 1)


def _of_numbers(column: Column) -> int:
    score = _of_name(column)
    if column.is_round:
        score += 2
    elif not column.is_whole:
        score -= 2
    elif not column.has_levels:
        score -= 1
    if column.has_levels:
        score += 4 if column.is_balanced else 1
    elif column.name == column.frame.columns[0] and _is_ordered(column):
        score += 2
    return score


def _of_name(column: Column) -> int:
    kind = column.measure.kind
    if column.hint is Hint.SETTING:
        return 3
    if column.hint in (Hint.SPREAD, Hint.RUN_COUNT, Hint.VERDICT) or kind in (*TIMES, Kind.SPEED):
        return -6
    if column.hint is Hint.EXTREME or kind is Kind.ACCURACY or (kind in COUNTS and len(column.words) > 1):
        return -4
    if column.hint is Hint.RESULT or kind is not Kind.UNKNOWN:
        return -2
    return 2 if column.words[-1] == "size" else 0


def _is_ordered(column: Column) -> bool:
    steps = column.numbers[1:] - column.numbers[:-1]
    return len(steps) > 1 and bool((steps >= 0).all() or (steps <= 0).all())
