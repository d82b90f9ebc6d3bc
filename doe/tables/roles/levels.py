"""A factor's cells as its levels, low to high."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from doe.analysis.structure import INACTIVE
from doe.errors import InputError
from doe.tables.roles.column import MAX_LEVELS, determines, joint
from doe.tables.roles.scaling import amounts_of
from doe.tables.spelling import as_number
from doe.tables.table import place

EMPTY = "(empty)"
FORMULA_ERROR = re.compile(r"#[A-Z/0]+[?!]|Err:\d{3}")
MOST_UNREPEATED_LEVELS = 30
MOST_PARENTS_SOUGHT = 2


def respelled(cells: "pd.Series[str]", planned: Sequence[str], *, by_hand: bool) -> dict[str, str]:
    """The cells that stand for another level: a planned one that a spreadsheet rewrote, or a slip of letter case."""
    counts = cells.value_counts(sort=False)
    present: list[str] = list(counts.index)
    changes = {}
    meanings: dict[str | float, list[str]] = {}
    for level in [*planned, INACTIVE]:
        meanings.setdefault(_key(level), []).append(level)
    for cell in set(present) - set(planned):
        if len(alike := meanings.get(_key(cell), [])) == 1:
            changes[cell] = alike[0]
    if by_hand and not planned:
        changes = _merged_spellings(counts) | changes
    if "" in present and "" not in planned:
        changes[""] = EMPTY
    return {cell: level for cell, level in changes.items() if cell != level}


def _key(level: str) -> str | float:
    number = as_number(level.strip())
    return level.strip().casefold() if number is None else number


def _merged_spellings(counts: "pd.Series[int]") -> dict[str, str]:
    """`CSR` joins `csr`, and `4.0` joins `4`, unless that makes the table less balanced."""
    keys = [_spelling(level) for level in counts.index]
    if not 1 < len(set(keys)) < len(keys):
        return {}
    merged = counts.groupby(keys).sum()
    if merged.max() / merged.min() > counts.max() / counts.min():
        return {}
    usual = counts.sort_index().groupby(_spelling).idxmax()
    return {level: usual[key] for level, key in zip(counts.index, keys, strict=True)}


def _spelling(level: str) -> str:
    """Flags and single letters may differ by case alone."""
    plain = re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(unicodedata.normalize("NFKC", level).split()))
    return plain if plain.startswith("-") or len(plain) < 2 else plain.casefold()


def refuse_formula_errors(frame: pd.DataFrame, name: str, cells: "pd.Series[str]") -> None:
    """A spreadsheet reads `-O2` and `-O3` in a CSV as formulas, and saves both as `#NAME?`."""
    if len(errors := [level for level in cells.unique() if FORMULA_ERROR.fullmatch(level)]):
        raise InputError(
            f"{place(frame, int((cells == errors[0]).argmax()))}, column {name!r}: {errors[0]} is a spreadsheet's "
            "error, not a level. Type the level again in a cell formatted as text, or start from an .xlsx file."
        )


def refuse_slip(frame: pd.DataFrame, name: str, cells: "pd.Series[str]") -> None:
    """Among numbers that all repeat, a lone `4x` is a slip. A lone `auto` may be a level."""
    counts = cells.value_counts()
    words = [level for level in counts.index if as_number(level) is None and level not in (EMPTY, INACTIVE)]
    is_lone = len(words) == 1 and counts[words[0]] == 1 and len(counts) > 2 and counts.drop(words).median() > 1
    if is_lone and re.search(r"\d", words[0]):
        where = place(frame, int((cells == words[0]).argmax()))
        raise InputError(f"{where}, column {name!r}: {words[0]!r} is not a number like the other levels. Correct it.")


def ordered_levels(cells: "pd.Series[str]", planned: Sequence[str]) -> tuple[str, ...]:
    """The plan's order, else numbers by size before words by alphabet."""
    present = set(cells.unique()) - {INACTIVE}
    if present <= set(planned):
        return tuple(level for level in planned if level in present)
    numbers = {level: number for level in present if (number := as_number(level)) is not None}
    if len(numbers) < len(present):
        numbers = amounts_of({"": sorted(present)}).get("", numbers)
    if len(numbers) == len(present):
        return tuple(sorted(present, key=lambda level: (numbers[level], level)))
    rest = sorted(present - set(planned), key=lambda level: (level not in numbers, numbers.get(level, 0), level))
    return (*(level for level in planned if level in present), *rest)


def refuse_identifier(name: str, cells: "pd.Series[str]", *, designed: bool) -> None:
    """Names and whole numbers may well stand once each; many fractions that do were measured."""
    count = cells.nunique()
    if count > MAX_LEVELS:
        raise InputError(
            f"{name!r} has {count:,} different values, and a factor has at most {MAX_LEVELS:,} levels. "
            "Keep some with --where, or leave it out of --factors."
        )
    if count == len(cells) > MOST_UNREPEATED_LEVELS and not designed and cells.str.fullmatch(r"-?\d*\.\d{4,}").any():
        raise InputError(
            f"{name!r} has {count:,} different values in {len(cells):,} rows, like an identifier or a measurement. "
            "Leave it out of --factors."
        )


def parents_of(name: str, frame: pd.DataFrame, factors: Sequence[str], known: Mapping[str, Sequence[str]]) -> list[str]:
    """The fewest factors that decide whether this one is active."""
    inactive = {other: (frame[other] == INACTIVE).to_numpy() for other in factors}
    if stored := [parent for parent in known.get(name, ()) if parent in factors]:
        return stored
    # A parent is active wherever its child is, and somewhere else too.
    others = [other for other in factors if inactive[other].sum() < inactive[name].sum()]
    codes = {other: pd.factorize(frame[other])[0] for other in others}
    for size in range(1, MOST_PARENTS_SOUGHT + 1):
        for group in combinations(others, size):
            if determines(joint([codes[other] for other in group]), inactive[name].astype(np.intp)):
                return list(group)
    return others
