"""The factors of a table that declares none: the fewest set columns that tell its settings apart."""

from collections.abc import Sequence
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd

from doe.analysis.structure import Scaling
from doe.tables.roles.column import MAX_LEVELS, Column, determines, joint
from doe.tables.roles.evidence import CLEAR, LIKELY, Evidence
from doe.tables.roles.hints import Hint, guess_scaling

FEWEST_CROSSED = 4
"""The settings of two factors with two levels each."""
MOST_COLUMNS_PAIRED = 12
FEWEST_COUNTED = 5
STEADY = 0.1
"""The standard deviation of a logarithm that noise alone may well give."""
LEAST_F = 3.0
"""About the 5% point of F for a factor of five levels."""


def infer_factors(
    columns: Sequence[Column], known: Sequence[Column], evidence: Evidence
) -> tuple[list[Column], dict[str, str]]:
    """The factors beside the known ones; and for each set column that is none, the factors that it follows."""
    repeats = [column for column in columns if column.is_label and column.has_levels]
    candidates = [column for column in columns if evidence[column.name] >= LIKELY and _can_be_factor(column)]
    candidates = [column for column in candidates if not _numbers_rows(column, candidates)]
    found: list[Column] = []
    follows: dict[str, str] = {}
    # From left to right, but what may as well be a count that the program printed comes last.
    for column in sorted(candidates, key=lambda column: _may_be_measured(column) and evidence[column.name] < CLEAR):
        chosen = [*known, *found]
        if leaders := _crossed_parts(column, candidates) or _leaders(column, chosen, repeats):
            follows[column.name] = ", ".join(leader.name for leader in leaders)
        elif not chosen or _adds_to_others(column):
            follows |= {other.name: column.name for other in found if _replaces(column, other)}
            found = [other for other in found if other.name not in follows] + [column]
    if not found and not known:
        found = _row_names(columns)
    return [column for column in columns if column in found], follows


def counts_repeats(factor: Column, factors: Sequence[Column], response: Column) -> bool:
    """Whether it runs 1, 2, 3 and on under a name that says nothing, and the response does not move with it."""
    if not _may_be_measured(factor) or len(factor.values) < FEWEST_COUNTED or not factor.counts_up:
        return False
    if len(response.sample) < len(factor.codes) or not (response.sample > 0).all() or len(factor.name) == 1:
        return False
    others = [other.codes for other in factors if other is not factor]
    logs = pd.Series(np.log(response.sample))
    within = logs - (logs.groupby(others).transform("mean") if others else logs.mean())
    if len(factor.values) == len(logs):
        return bool(within.std() < STEADY)
    between = within.groupby(factor.codes).transform("mean")
    error_df = len(logs) - len(factor.values)
    return bool((between**2).sum() / (len(factor.values) - 1) < LEAST_F * ((within - between) ** 2).sum() / error_df)


def _can_be_factor(column: Column) -> bool:
    return not column.is_label and 1 < len(column.values) <= MAX_LEVELS


def _may_be_measured(column: Column) -> bool:
    return column.is_numeric and column.hint is not Hint.SETTING


def _numbers_rows(column: Column, candidates: Sequence[Column]) -> bool:
    """1, 2, 3 down the table, beside something that says more."""
    is_unique = len(column.values) == len(column.codes)
    others = [other for other in candidates if other is not column and not _may_be_measured(other)]
    return _may_be_measured(column) and is_unique and bool(others) and column.counts_up


def _adds_to_others(column: Column) -> bool:
    """Values that seldom recur would leave no run a repeat of another, so they need a second sign."""
    if column.has_levels:
        return True
    if column.is_numeric:
        is_chosen_amount = column.is_round and (column.hint is Hint.SETTING or column.numbers.max() >= 10)
        return is_chosen_amount or guess_scaling(column.name, numeric=True) is not None
    is_worded = not column.values.str.contains(r"\d").any()
    return column.hint is Hint.SETTING or len(column.values) < len(column.codes) or is_worded


def _crossed_parts(column: Column, candidates: Sequence[Column]) -> list[Column]:
    """The columns of a grid that this one only combines, as a command line or a product of ranks and threads does."""
    coarser = [other for other in candidates if len(other.values) < len(column.values) and other.has_levels]
    groups = [[other for other in coarser if column.settles(other)]]
    if column.is_numeric and len(coarser) <= MOST_COLUMNS_PAIRED:
        groups += [list(pair) for pair in combinations(coarser, 2) if _are_crossed(*pair)]
    for group in groups:
        parts = [part for i, part in enumerate(group) if not any(other.settles(part) for other in group[:i])]
        if len(parts) > 1:
            cells = joint([part.codes for part in parts])
            is_grid = FEWEST_CROSSED <= cells.max() + 1 >= prod(len(part.values) for part in parts) / 2
            if is_grid and determines(cells, column.codes):
                return parts
    return []


def _are_crossed(first: Column, second: Column) -> bool:
    return bool(joint([first.codes, second.codes]).max() + 1 == len(first.values) * len(second.values))


def _leaders(column: Column, chosen: Sequence[Column], repeats: Sequence[Column]) -> Sequence[Column]:
    """The factors that leave nothing new for this column to say."""
    if not chosen:
        return []
    for other in chosen:
        if other.settles(column):
            return [] if _names_groups_of(column, other) else [other]
    # In a fraction, too, a factor follows from the others; but it is crossed with each.
    if column.is_balanced and all(_are_crossed(column, other) for other in chosen):
        is_of_repeat = _may_be_measured(column) and any(repeat.settles(column) for repeat in repeats)
        return repeats if is_of_repeat else []
    if any(map(_is_nested, [column, *chosen])):
        return []
    key = [*chosen, *repeats] if _may_be_measured(column) else chosen
    return chosen if determines(joint([other.codes for other in key]), column.codes) else []


def _is_nested(column: Column) -> bool:
    return not column.settles(column)


def _replaces(column: Column, other: Column) -> bool:
    """A finer column makes a coarser one needless."""
    return column.settles(other) and not _names_groups_of(other, column)


def _names_groups_of(words: Column, numbers: Column) -> bool:
    """Sizes that each algorithm has to itself do not name it. `serial` and `parallel` add nothing to the threads."""
    if words.is_numeric or not numbers.is_numeric or len(words.values) >= len(numbers.values):
        return False
    if guess_scaling(numbers.name, numeric=True) is Scaling.WORKERS:
        return min(len(set(numbers.codes[words.codes == code])) for code in range(len(words.values))) > 1
    return words.hint is Hint.SETTING or words.name == words.frame.columns[0]


def _row_names(columns: Sequence[Column]) -> list[Column]:
    """For one run of each of several things: the first column of words."""
    names = [column for column in columns if not column.is_numeric and _can_be_factor(column)]
    names = [column for column in names if column.hint is not Hint.VERDICT]
    return names[:1]
