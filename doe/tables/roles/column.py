"""One column of a table that declares no roles, and what its values show."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from doe.analysis.structure import INACTIVE
from doe.measure import Measure
from doe.tables.parse.columns import GLANCE_ROWS, labels, looks_numeric, quantities
from doe.tables.roles.guess import guess_measure
from doe.tables.roles.hints import Hint, hint_of, subject_of
from doe.tables.roles.words import words_of

MAX_LEVELS = 1000
MAX_INFERRED_NUMERIC_LEVELS = 100
RAREST_LEVEL_SHARE = 0.2
"""Of the average level's rows. A set value recurs evenly; a measured one thins out towards its extremes."""
ROUND_SHARE = 0.75
MOST_REPEATS = 5000
"""More samples or trials are the size of a Monte Carlo run."""
LONG_FRACTION = re.compile(r"-?\d*\.\d{4,}")
SAMPLE_ROWS = 2000
TIME_OF_DAY = re.compile(r"(0[1-9]|1\d|2[0-3]):\d\d:\d\d(\.\d+)?")
PLACINGS = ("rank", "ranking", "place", "position")
PLACE = re.compile(r"^#|(st|nd|rd|th|\.)$")
TIME_STEPS = frozenset({"dt", "delta_t", "step", "timestep", "time_step"})
ON_THE_CLOCK = re.compile(r"(elapsed|wall|cpu_?time|run_?time|exec|clock_time).*")
LEAST_DIGEST = 1e7
UNIX_TIMES = (1e9, 2.2e9)
"""The years 2001 to 2039, in seconds."""

Codes = NDArray[np.intp]
Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Column:
    frame: pd.DataFrame
    name: str

    @cached_property
    def _factorised(self) -> tuple[Codes, "pd.Index[str]"]:
        return pd.factorize(labels(self.frame, self.name))

    @property
    def codes(self) -> Codes:
        return self._factorised[0]

    @property
    def values(self) -> "pd.Index[str]":
        return self._factorised[1]

    @property
    def words(self) -> list[str]:
        return words_of(self.name).split("_")

    @cached_property
    def hint(self) -> Hint:
        """`std_sort_ms` is a spread only beside a column such as `sort_ms`."""
        hint = hint_of(self.name)
        if hint is Hint.SPREAD and (subject := subject_of(self.name)):
            others = (name for name in self.frame.columns if hint_of(name) is not Hint.SPREAD)
            is_of = operator.eq if self.words[0] == "std" else operator.and_
            return hint if any(is_of(subject, subject_of(name)) for name in others) else Hint.NONE
        if hint is Hint.REMARK and self.words[-1] == "hash" and self.is_numeric and not self._is_digest():
            return Hint.NONE
        if hint is Hint.RUN_COUNT and self.varies and self.is_round and self.numbers.max(initial=0) > MOST_REPEATS:
            return Hint.SETTING
        return Hint.SETTING if self._counts_ranks() else hint

    def _is_digest(self) -> bool:
        """A hash's value is a long whole number. Other numbers under that heading are of a hash table."""
        return self.is_whole and bool(np.abs(self.numbers).max(initial=0) >= LEAST_DIGEST)

    def _counts_ranks(self) -> bool:
        """MPI numbers its ranks from 0, and a place in a league changes from row to row."""
        if self.name.lower() != "rank" or not (self.is_numeric and self.has_levels):
            return False
        return bool(self.numbers.min() >= 1 and 2 * np.count_nonzero(np.diff(self.codes)) < len(self.codes))

    @cached_property
    def is_numeric(self) -> bool:
        return looks_numeric(self.frame, self.name)

    @property
    def is_plainly_measured(self) -> bool:
        """Whether it starts with many-digit fractions that all differ, which a glance tells without parsing it."""
        first = self.frame[self.name].array[:GLANCE_ROWS].tolist()
        return len(set(first)) == GLANCE_ROWS and all(LONG_FRACTION.fullmatch(str(cell)) for cell in first)

    @cached_property
    def _sample(self) -> tuple[Floats, Measure]:
        step = max(len(self.frame) // SAMPLE_ROWS, 1)
        found = quantities(self.frame[self.name].iloc[::step].to_frame(), self.name)
        return found.values, guess_measure(self.name, found.unit)

    @property
    def sample(self) -> Floats:
        """The numbers of all rows, or of an even sample of many; NaN where there is none."""
        return self._sample[0]

    @cached_property
    def numbers(self) -> Floats:
        return self.sample[~np.isnan(self.sample)]

    @property
    def measure(self) -> Measure:
        return self._sample[1]

    @cached_property
    def varies(self) -> bool:
        return len(np.unique(self.numbers)) > 1 or len(self.values) > 1

    @property
    def is_whole(self) -> bool:
        return bool((self.numbers == np.round(self.numbers)).all())

    @cached_property
    def is_round(self) -> bool:
        """Whether its values are such as people choose: 5000, 0.25, 3 * 2^10, or evenly spaced."""
        distinct = np.unique(self.numbers)[:MAX_INFERRED_NUMERIC_LEVELS]
        steps = np.diff(distinct)
        if len(steps) > 2 and np.allclose(steps, steps[0], atol=0) and (self.is_whole or round(steps[0], 6) < 1):
            return True
        return sum(map(_is_round, distinct.tolist())) >= ROUND_SHARE * len(distinct)

    @cached_property
    def is_label(self) -> bool:
        """An identifier, a date, a remark or the number of a repetition."""
        match self.hint:
            case Hint.REPETITION:
                return self.counts_up or self.name.lower().endswith("id")
            case Hint.IDENTIFIER:
                return not self.has_levels
            case Hint.REMARK:
                return True
        is_time = self.name.lower() in ("time", "t")
        return self._is_placing() or (is_time and (self._is_moment() or self._is_simulated_time()))

    @property
    def is_measurement(self) -> bool:
        """Whether it can be a response or a metric."""
        return self.is_numeric and not self.is_label and self.hint is not Hint.IDENTIFIER

    def _is_placing(self) -> bool:
        """A place before a name, as in a league table, follows from the results. MPI's ranks start at 0."""
        if self.name.lower() not in PLACINGS or self.name in self.frame.columns[-2:]:
            return False
        following = self.frame.columns[list(self.frame.columns).index(self.name) + 1]
        places = [PLACE.sub("", value) for value in self.values[:MAX_LEVELS]]
        counts = places == [str(place) for place in range(1, len(places) + 1)]
        return (counts or places[0] != self.values[0]) and not looks_numeric(self.frame, following)

    def _is_moment(self) -> bool:
        """Whether it tells when, and not how long."""
        if len(self.numbers) < 2 or (np.diff(self.numbers) < 0).any():
            return False
        is_unix = self.numbers[0] > UNIX_TIMES[0] and self.numbers[-1] < min(UNIX_TIMES[1], 1.05 * self.numbers[0])
        return bool(is_unix or all(TIME_OF_DAY.fullmatch(cell) for cell in self.values[:SAMPLE_ROWS]))

    def _is_simulated_time(self) -> bool:
        """A solver prints how far its model has got beside the time step, and the clock's time under another name."""
        others = [words_of(name) for name in self.frame.columns if name != self.name]
        has_clock = any(ON_THE_CLOCK.fullmatch(words) for words in others)
        return has_clock and not TIME_STEPS.isdisjoint(others)

    @cached_property
    def counts_up(self) -> bool:
        """Whether its values are 1, 2, 3 and so on, with few gaps."""
        digits = self.values.str.extract(r"^[A-Za-z_ #]*(\d{1,9})$")[0]
        if digits.isna().any():
            return not self.is_numeric and bool(self.values.str.fullmatch("[IVX]+").all())
        numbers = digits.astype(int)
        return bool(numbers.min() <= 1 and numbers.max() - numbers.min() < 1.2 * len(numbers))

    def settles(self, other: "Column") -> bool:
        """A nested factor tells whether its parent is set, but cannot stand in for it."""
        return determines(self.codes, other.codes) and INACTIVE not in self.values and INACTIVE not in other.values

    @cached_property
    def has_levels(self) -> bool:
        """Few values, each repeated."""
        head = self.frame[self.name].array[: 2 * MAX_INFERRED_NUMERIC_LEVELS]
        if self.is_numeric and len(head.unique()) > MAX_INFERRED_NUMERIC_LEVELS + 2:
            return False
        if not 1 < len(self.values) <= MAX_LEVELS:
            return False
        counts = np.bincount(self.codes)[~self.values.isin(["", INACTIVE])]
        if not len(counts) or not self.is_numeric:
            return bool(len(counts) and 1.5 * len(self.values) <= len(self.codes))
        is_even = counts.min() >= RAREST_LEVEL_SHARE * counts.mean() and (counts == 1).sum() <= len(counts) // 3
        return bool(is_even and 1 < len(counts) <= MAX_INFERRED_NUMERIC_LEVELS)

    @property
    def is_balanced(self) -> bool:
        """Its levels have about as many rows each."""
        return self.has_levels and bool(np.ptp(np.bincount(self.codes)) <= 0.2 * len(self.codes) / len(self.values))


def columns_of(frame: pd.DataFrame) -> list[Column]:
    return [Column(frame, name) for name in frame.columns]


def _is_round(value: float) -> bool:
    digits = f"{abs(value):.12e}".partition("e")[0].replace(".", "").rstrip("0")
    if len(digits) <= 1 or digits in ("15", "25", "75", "125") or (len(digits) == 2 and abs(value) >= 1000):
        return True
    whole = abs(int(value))
    return whole == value and whole // (whole & -whole) <= 7


def determines(finer: Codes, coarser: Codes) -> bool:
    """Whether rows that agree in the first always agree in the second."""
    seen = np.empty(finer.max() + 1, dtype=coarser.dtype)
    seen[finer] = coarser
    return bool((seen[finer] == coarser).all())


def joint(columns: Sequence[Codes]) -> Codes:
    codes = columns[0]
    for column in columns[1:]:
        codes = pd.factorize(codes * (column.max() + 1) + column)[0]
    return codes
