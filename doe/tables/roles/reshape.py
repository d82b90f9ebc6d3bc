"""Tables that are not a row for each run: variants side by side in columns, and a row for each counter."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from doe.analysis.structure import Scaling
from doe.measure import TIMES, Kind
from doe.tables.parse.columns import labels
from doe.tables.parse.header import is_numbered_heading
from doe.tables.roles.column import Column, columns_of, joint
from doe.tables.roles.evidence import CLEAR, evidence_of
from doe.tables.roles.guess import guess_measure, unit_in_name
from doe.tables.roles.hints import CENTRE, CHOICE, GENERIC, PHASE, WHOLE, Hint, guess_scaling, hint_of
from doe.tables.roles.infer import infer_factors
from doe.tables.roles.response import Merit, merits_of
from doe.tables.roles.words import words_of
from doe.tables.table import RawTable, check_size
from doe.tables.units import unit_named

NAMES_HEADING = re.compile(r"(metric|event|counter|measure|measurement|stat|statistic|variable)(_name)?")
VALUES_HEADING = re.compile(r"((metric|counter|event)_)?(value|count|result)")
VARIANT, REPEAT, VALUE = "variant", "repeat", "value"
MOST_VARIANTS = 50
MOST_WORDS = 4
SPAN_OF_SIZES = 1000
"""Numbers in headings that span this ratio are sizes: counts of workers and tuning knobs seldom do."""
STATISTIC = re.compile(rf"{CENTRE.pattern}|min|max|p\d\d+|per|iteration")
RIVALRY = re.compile(
    r"gpu|cuda|seq\w*|serial|par|parallel|omp|openmp|mpi|naive|base(line)?|opt(imi[sz]ed)?|old|before|speedup"
)
"""Words in headings which show that a table compares its columns."""
TALLIES = frozenset({"collisions", "comparisons", "swaps", "moves", "probes", "calls", "steps"})
"""Words for what an algorithm counts beside its time."""


def long_columns(frame: pd.DataFrame) -> list[str]:
    """The columns of names and of values, where the headings say that a table has a row for each counter."""
    names = [name for name in frame.columns if NAMES_HEADING.fullmatch(words_of(name))]
    values = [name for name in frame.columns if VALUES_HEADING.fullmatch(words_of(name))]
    if len(names) != 1 or len(values) != 1:
        return []
    column = Column(frame, names[0])
    return [] if column.is_numeric or "" in column.values else [names[0], values[0]]


def with_variants_as_levels(table: RawTable, named: Sequence[str]) -> RawTable:
    """`n,gpu,cpu` as `n,variant,value`. A column that the user has `named` is never taken for a variant."""
    frame = table.frame
    if len(frame.columns) > 4 * MOST_VARIANTS:
        return table
    columns = columns_of(frame)
    evidence = evidence_of(columns)
    factors = infer_factors(columns, [], evidence)[0]
    merits = merits_of([column for column in columns if column not in factors], evidence)
    merits = {c: merit for c, merit in merits.items() if evidence[c.name] < CLEAR and not _is_constant(c, merit)}
    variants = _repeats(merits) or _timed_variants(merits, factors) or _unnamed_variants(merits, factors)
    names = [column.name for column in variants]
    if not 1 < len(names) <= MOST_VARIANTS or {name.casefold() for name in named} & set(map(str.casefold, names)):
        return table
    keys = [column.name for column in columns if column not in merits]
    heading, levels, value = _split_names(variants)
    if heading in keys or value in keys:
        return table
    check_size("The table with a row for each variant", len(frame) * len(names), len(keys) + 2)
    stacked = frame[keys].iloc[np.tile(np.arange(len(frame)), len(names))].copy()
    if heading != REPEAT:
        stacked[heading] = pd.array(np.repeat(levels, len(frame)), dtype="str")
    stacked[value] = pd.concat([_cells(column, value) for column in variants]).array
    meaning = "repeats of one measurement" if heading == REPEAT else f"the levels of {heading}"
    note = f"{', '.join(names)} were taken as {meaning}. If they are different measurements, name one in --response."
    steady = [c for c in columns if not c.varies and c.is_numeric and _quantity(c) == _quantity(variants[0])]
    steady = [column for column in steady if column.measure.kind in (*TIMES, Kind.SPEED) and column not in merits]
    if others := [column.name for column in (*steady, *merits) if column not in variants]:
        note += f" Left out: {', '.join(others)}."
    stacked = stacked[(stacked[value] != "").to_numpy()]
    return replace(table, frame=stacked, notes=(*table.notes, note), measured=(*table.measured, value))


def _is_constant(column: Column, merit: Merit) -> bool:
    """A baseline's time may well be the same in every row, and so is the speedup under `omp_1` beside `omp_4`."""
    is_of_series = sum(_stem(name) == _stem(column.name) for name in column.frame.columns) > 2
    return merit is Merit.SETTING and not column.varies and not (is_of_series and (column.numbers == 1).all())


def _stem(name: str) -> str:
    return re.sub(r"\d+", "", name)


def _cells(column: Column, heading: str) -> "pd.Series[str]":
    """With the unit of their old heading, where the new one lacks it."""
    cells, unit = labels(column.frame, column.name), unit_in_name(column.name)
    if unit is None or unit == unit_in_name(heading):
        return cells
    return cells.mask(cells.str.contains(r"\d$"), cells + f" {unit.name}")


def _repeats(merits: dict[Column, Merit]) -> list[Column]:
    numbered = [column for column in merits if re.search(r"\d", column.name) and column.hint is not Hint.EXTREME]
    return numbered if len(numbered) > 1 and _split_names(numbered)[0] == REPEAT else []


def _timed_variants(merits: dict[Column, Merit], factors: Sequence[Column]) -> list[Column]:
    """Times or speeds of one phase and one statistic, each with a name of its own, if no other column is better."""
    groups: dict[object, list[Column]] = defaultdict(list)
    for column, merit in merits.items():
        if (column.measure.kind in TIMES or column.measure.kind is Kind.SPEED) and merit < Merit.SIDE_EFFECT:
            groups[_quantity(column)].append(column)
    alike = [group for group in groups.values() if len(group) > 1 and all(map(_own_words, group))]
    if not alike:
        return []
    group = min(alike, key=lambda group: (min(map(merits.__getitem__, group)), -len(group)))
    better = [column for column, merit in merits.items() if merit < min(map(merits.__getitem__, group))]
    if any(not _own_words(column) or merits[group[0]] > Merit.PHASE_TIME for column in better):
        return []
    # Where the rows already name the alternatives, the columns are more likely different things that each did.
    rows_compare = any(re.fullmatch(CHOICE, words_of(factor.name)) for factor in factors)
    names = {word for column in group for word in _own_words(column)}
    is_quotient = any(len(names.intersection(column.words)) > 1 for column in merits if column not in group)
    columns_compare = is_quotient or _has_rivals(merits) or all(map(str.isdigit, names))
    is_one_thing = bool(set.intersection(*(set(column.words) for column in group))) or group[0].measure.unit
    return group if is_one_thing and (columns_compare or not rows_compare) else []


def _has_rivals(columns: Iterable[Column]) -> bool:
    return any(RIVALRY.fullmatch(word) for column in columns for word in column.words)


def _quantity(column: Column) -> object:
    """What columns share that measure the same thing."""
    measure, unit = column.measure, unit_named(column.measure.unit)
    qualifiers = frozenset(word for word in column.words if STATISTIC.fullmatch(word) or PHASE.fullmatch(word))
    return measure.kind in TIMES, unit and unit.base, measure.region, qualifiers, "speedup" in column.words


def _own_words(column: Column) -> list[str]:
    """Those that could name a variant: `gpu` of `total_gpu_time_ms`."""
    patterns = (STATISTIC, PHASE, GENERIC, WHOLE)
    words = [word for word in column.words if not any(pattern.fullmatch(word) for pattern in patterns)]
    return [word for word in words if word != "throughput" and not unit_named(word)] or _lone_letters(words)


def _lone_letters(words: Sequence[str]) -> list[str]:
    """`b` of `b_ms` is a name, though it spells a unit."""
    return [word for word in words if len(word) == 1]


def _unnamed_variants(merits: dict[Column, Merit], factors: Sequence[Column]) -> list[Column]:
    """Columns whose names say nothing of what they measure, beside a sweep or a name for each row."""
    if any(merit <= Merit.RESULT for merit in merits.values()):
        return []
    plain = [column for column in merits if column.measure.kind is Kind.UNKNOWN and column.hint is Hint.NONE]
    plain = [column for column in plain if not is_numbered_heading(column.name)]
    if len(uncounted := [column for column in plain if TALLIES.isdisjoint(column.words)]) != 1:
        plain = uncounted or plain
    if len(plain) > 1 and len({_stem(column.name) for column in plain}) == 1:
        return plain
    if not factors and plain and any(map(CENTRE.fullmatch, set.intersection(*(set(c.words) for c in plain)))):
        return plain
    if len({column.is_whole for column in plain if column.numbers.any()}) > 1:
        return []
    if any((column.numbers < -1).any() or any(map(PHASE.fullmatch, column.words)) for column in plain):
        return []
    if _has_rivals(plain):
        return plain
    is_sweep = len(factors) == 1 and guess_scaling(factors[0].name, numeric=True) is not None
    has_row_names = 0 < len(factors) <= 2 and joint([factor.codes for factor in factors]).max() + 1 == len(
        factors[0].codes
    )
    return plain if is_sweep or has_row_names else []


def _split_names(columns: Sequence[Column]) -> tuple[str, list[str], str]:
    """The new factor's name, its levels, and the name of the measurement."""
    names = [column.name for column in columns]
    unnamed = "time" if all(column.measure.kind in TIMES for column in columns) else VALUE
    if numbered := _split_numbered(names, unnamed):
        return numbered
    shared = [word for word in columns[0].words if all(word in column.words for column in columns)]
    value = "_".join(shared)
    if (unit := unit_named(value)) and unit.kind is Kind.CLOCK:
        value = f"time_{value}"
    if guess_measure(value).kind is Kind.UNKNOWN:
        return VARIANT, names, unnamed
    if (len(shared) > MOST_WORDS or "took" in shared) and unnamed != VALUE:
        value = unnamed
    written = [re.findall(r"[^\W_]+", name.lower()) for name in names]
    if not set(written[0]).intersection(*written):
        written = [column.words for column in columns]
    levels = ["_".join(word for word in own if not all(word in other for other in written)) for own in written]
    return VARIANT, levels if len(set(levels) - {""}) == len(levels) else names, value


def _split_numbered(names: Sequence[str], unnamed: str) -> tuple[str, list[str], str] | None:
    """The same for names that differ only in a number, where the rest says what it counts."""
    matches = [found for name in names if (found := re.fullmatch(r"(\D*)(\d{1,18})(\D*)", name))]
    stems = {words_of(f"{found[1]} {found[3]}") for found in matches}
    if len(matches) < len(names) or len(stems) > 1:
        return None
    stem, levels = stems.pop(), [found[2] for found in matches]
    numbers = [int(level) for level in levels]
    counts_up = numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    for word in stem.split("_"):
        rest = "_".join(other for other in stem.split("_") if other != word)
        value = rest if guess_measure(rest).kind is not Kind.UNKNOWN else unnamed
        if guess_scaling(word, numeric=True) in (Scaling.WORKERS, Scaling.SIZE):
            return word, levels, value
        if counts_up and hint_of(word) is Hint.REPETITION:
            return REPEAT, levels, value
    is_time = guess_measure(stem).kind in TIMES
    if counts_up and len(names) > 2 and (stem == "t" or is_time):
        return REPEAT, levels, stem
    if (is_time or not stem) and 0 < SPAN_OF_SIZES * min(numbers) <= max(numbers):
        return "size", levels, stem or unnamed
    return None if stem else ("parameter", levels, unnamed)
