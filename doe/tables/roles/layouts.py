"""Layouts that people make for reading, undone: metrics down the side, averages among the runs, sizes inside names."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from doe.analysis.structure import Scaling
from doe.measure import Kind
from doe.tables.parse.columns import label, labels
from doe.tables.parse.header import is_numbered_heading
from doe.tables.parse.quantities import NOT_MEASURED
from doe.tables.roles.column import SAMPLE_ROWS, Column, columns_of
from doe.tables.roles.guess import guess_measure
from doe.tables.roles.hints import COMPARISON, SERIAL, Hint, guess_scaling, hint_of
from doe.tables.roles.reshape import MOST_VARIANTS, NAMES_HEADING, VALUE, VARIANT
from doe.tables.roles.words import anywhere, words_of
from doe.tables.table import RawTable, located

NO_VARIANT = re.compile(rf"{COMPARISON.pattern}|{anywhere('winner|units?|notes?')}|")
SUMMARY = re.compile(r"mean|avg|average|median|min|max|std|stddev|stdev|total|sum")
COMPARING_ROW = re.compile(r"(percent_)?(improvement|speed_?up|difference|change|gain)(_percent|_x)?")
ABBREVIATED = re.compile(r"^[~\u2248]?(\d{1,9}(?:\.\d{1,9})?) ?([kKMG])$")
EXPONENTS = {"k": 3, "K": 3, "M": 6, "G": 9}
MOST_METRICS = 100
SPEEDUP, WORKERS = "speedup", "workers"
SUPERLINEAR = 1.25
"""Caches seldom give more than this many times the speedup that the workers alone could."""


def with_metrics_as_columns(table: RawTable, named: Sequence[str]) -> RawTable:
    """`metric,old,new`, with a row for the time and one for the memory, turned on its side."""
    frame = table.frame
    if not 1 < len(frame) <= MOST_METRICS or not 2 < len(frame.columns) <= MOST_VARIANTS:
        return table
    first, *others = columns_of(frame)
    variants = [column.name for column in others if not NO_VARIANT.fullmatch(words_of(column.name))]
    are_names = all(hint_of(name) is not Hint.RESULT and guess_measure(name).kind is Kind.UNKNOWN for name in variants)
    is_named = {name.casefold() for name in named} & {name.casefold() for name in frame.columns}
    if len(variants) < 2 or not are_names or is_named or not _lists_metrics(first):
        return table
    if not all(column.is_numeric and column.hint is Hint.NONE for column in others if column.name in variants):
        return table
    cells = {VARIANT: variants} | dict(zip(first.values, frame[variants].to_numpy().tolist(), strict=True))
    note = f"The table was turned on its side: {', '.join(variants)} were taken as the levels of {VARIANT}."
    turned = located(pd.DataFrame(cells, dtype="str"), frame.index[0][0])
    return replace(table, frame=turned, notes=(*table.notes, note), measured=tuple(first.values))


def _lists_metrics(column: Column) -> bool:
    if column.is_numeric or len(column.values) < len(column.codes) or {"", VARIANT} & set(column.values):
        return False
    kinds = [kind for name in column.values if (kind := guess_measure(name).kind) is not Kind.UNKNOWN]
    is_headed_so = NAMES_HEADING.fullmatch(words_of(column.name))
    return bool(is_headed_so and kinds) or (2 * len(kinds) > len(column.values) and len(set(kinds)) > 1)


def without_summary_rows(table: RawTable) -> RawTable:
    """A row that says `mean` where the others give the number of the run is no run."""
    for name in (name for name in table.frame.columns if hint_of(name) is Hint.REPETITION):
        cells = labels(table.frame, name)
        values = cells.unique()[: 10 * MOST_METRICS]
        words = [cell for cell in values if not cell.isdigit() and SUMMARY.fullmatch(words_of(cell))]
        if words and any(cell.isdigit() for cell in values):
            note = f"The rows whose {name} is {' or '.join(words)} sum up the others, and were left out."
            return replace(table, frame=table.frame[~cells.isin(words).to_numpy()], notes=(*table.notes, note))
    return table


def without_comparing_row(table: RawTable) -> RawTable:
    """A last row named `Improvement` or `Speedup` compares those above it."""
    frame = table.frame
    if not 2 < len(frame) <= MOST_METRICS or NAMES_HEADING.fullmatch(words_of(frame.columns[0])):
        return table
    *others, last = labels(frame, frame.columns[0])
    if not COMPARING_ROW.fullmatch(words_of(last)) or last in others:
        return table
    return replace(
        table, frame=frame[:-1], notes=(*table.notes, f"The row {last} compares the others, and was left out.")
    )


def with_speeds_in_full(table: RawTable) -> RawTable:
    """`45k` under `req/s` as 45000. Under other headings it may be a name, or 45 times 1024."""
    frame = table.frame
    for name in (
        name for name in frame.columns if len(frame) <= SAMPLE_ROWS and guess_measure(name).kind is Kind.SPEED
    ):
        cells = labels(frame, name).str.replace(ABBREVIATED, _in_full, regex=True)
        if not cells.equals(labels(frame, name)):
            frame = frame.assign(**{name: cells})
    return table if frame is table.frame else replace(table, frame=frame)


def _in_full(found: re.Match[str]) -> str:
    return label(float(f"{found[1]}e{EXPONENTS[found[2]]}"))


def with_serial_as_one_worker(table: RawTable) -> RawTable:
    """The serial program's row often has no count of threads, or 0, which would leave the speedups without a base."""
    frame = table.frame
    for name in (name for name in frame.columns if guess_scaling(name, numeric=True) is Scaling.WORKERS):
        cells = labels(frame, name)
        uncounted = cells.str.lower().isin(["0", *NOT_MEASURED]).to_numpy()
        if not uncounted.any() or uncounted.all() or not Column(frame, name).is_numeric:
            continue
        for words in (labels(frame, other) for other in frame.columns if other != name):
            names = words[uncounted].unique()[:MOST_METRICS]
            if all(SERIAL.fullmatch(words_of(level)) for level in names):
                note = f"{', '.join(names)} was taken to have {name} = 1."
                frame = frame.assign(**{name: cells.mask(uncounted, "1")})
                table = replace(table, frame=frame, notes=(*table.notes, note))
                break
    return table


def with_speedup_named(table: RawTable, named: Sequence[str]) -> RawTable:
    """Unnamed results that are 1 on one worker, and from there rise no faster than the workers, are speedups."""
    frame, result = table.frame, table.frame.columns[-1]
    if named or SPEEDUP in frame.columns or not (result == VALUE or is_numbered_heading(result)):
        return table
    gains = Column(frame, result)
    for name in frame.columns[:-1]:
        is_named = guess_scaling(name, numeric=True) is Scaling.WORKERS
        if (is_named or is_numbered_heading(name)) and _are_speedups(gains, Column(frame, name)):
            names = {result: SPEEDUP} if is_named or WORKERS in frame.columns else {result: SPEEDUP, name: WORKERS}
            note = f"{result} was taken to be a speedup, as it is 1 where {name} is 1 and rises from there."
            measured = tuple(names.get(column, column) for column in table.measured)
            return replace(table, frame=frame.rename(columns=names), notes=(*table.notes, note), measured=measured)
    return table


def _are_speedups(gains: Column, workers: Column) -> bool:
    is_base = workers.sample == 1
    if gains.is_whole or not workers.is_whole or not is_base.any() or not (gains.sample[is_base] == 1).all():
        return False
    return bool((gains.sample <= SUPERLINEAR * workers.sample).all() and gains.numbers.max() > SUPERLINEAR)


def without_amounts_in_names(table: RawTable, named: Sequence[str]) -> RawTable:
    """`sort_100` beside a size of 100 as `sort`, so that the name and the size can be told apart."""
    frame = table.frame
    if named:
        return table
    amounts = [Column(frame, name) for name in frame.columns if guess_scaling(name, numeric=True)]
    amounts = [column for column in amounts if column.is_numeric and column.has_levels]
    texts = [column for column in columns_of(frame) if amounts and not column.is_numeric and not column.is_label]
    for words in texts:
        for amount in (
            amount for amount in amounts if len(words.values) <= 10 * MOST_METRICS and words.settles(amount)
        ):
            pairs = labels(frame, amount.name).groupby(labels(frame, words.name).to_numpy()).first()
            names = {str(name): _without(str(name), cell) for name, cell in pairs.items()}
            is_spelt_out = any(words.settles(other) for other in texts if other is not words and other.varies)
            if len(set(names.values())) < len(names) and all(names.values()) and not is_spelt_out:
                note = f"The {amount.name} was taken out of each {words.name}, as it has a column of its own."
                cells = labels(frame, words.name).map(names).astype("str")
                return replace(table, frame=frame.assign(**{words.name: cells}), notes=(*table.notes, note))
    return table


def _without(name: str, amount: str) -> str:
    """With the word for what it counts, as in `OpenMP (4 threads)` and `omp_t4`."""
    pattern = rf"(?i)[\W_]*(?:(?<![a-z])[ntpc]=?)?(?<![\d.]){re.escape(amount)}(?!\d)[ _]?(threads?|procs?|[tp]\b)?\)?"
    return re.sub(pattern, "", name, count=1).strip(" _-")
