"""A program's own output as one table: from the tables in it if it has any, else from the timings in its lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from doe.measure import TIMES, Kind
from doe.tables.importers.json_records import table_of_rows
from doe.tables.parse.decimals import with_decimal_points
from doe.tables.parse.grid import TOTAL
from doe.tables.parse.header import numbered_headings
from doe.tables.parse.quantities import CLOCK_FACE, SPELT_DURATION
from doe.tables.roles.guess import guess_measure
from doe.tables.roles.hints import CENTRE, SERIAL, Hint, hint_of, subject_of
from doe.tables.roles.words import words_of
from doe.tables.table import RawTable
from doe.tables.text.blocks import Block, blocks_of
from doe.tables.text.fields import NAME, Line
from doe.tables.text.records import SECTION, Record, Rows, parsed, records_of, without_shared_words
from doe.tables.units import unit_named

TIME = "time"
HEADINGS = {Kind.CLOCK: TIME, Kind.SPEED: "throughput", Kind.UNKNOWN: "value"}
MOST_NAMED = 6
PROSE_LINES = 4
"""Where fewer than one line in so many ends in a fraction, those are no results."""
OF_ONE_RUN = {"real", "user", "sys", "total", "wall", "elapsed", "min", "max"}


class Output:
    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self.lines = text.splitlines()
        self.blocks = blocks_of(self.lines)
        kinds: dict[object, list[Block]] = defaultdict(list)
        for block in self.blocks:
            kinds[block.headings or len(block.rows[0])].append(block)
        self.main = max(kinds.values(), key=_weight, default=[])
        """The tables of the kind that holds the most."""

    @property
    def is_one_table(self) -> bool:
        """Whether it is a CSV or the like, with no more among its rows than remarks and its headings again."""
        if len(self.main) < len(self.blocks) or not self.main:
            return False
        if not re.search(r"\D[,;\t]|[;\t]", self.lines[self.main[0].start]):
            return False
        return len(self.main) == 1 or not self._titles(list(self._table_records()))

    def table(self) -> RawTable | None:
        has_timed_table = bool(self.main) and _weight(self.main)[0]
        if has_timed_table:
            return self.of_tables()
        return self.of_log(untimed=False) or self.of_tables() or self.of_log(untimed=True)

    def of_tables(self) -> RawTable | None:
        if not self.main:
            return None
        records = list(self._table_records())
        titles = self._titles(records)
        headings = _headings(self.main[0])
        notes = []
        if not self.main[0].headings:
            notes.append(f"{self.path} has no headings, so its columns were numbered.")
        if others := [str(block.start + 1) for block in self.blocks if block not in self.main]:
            notes.append(f"{self.path}: tables with other headings were left out, at line {_listed(others)}.")
        if titles:
            notes.append(f"{self.path}: {len(self.main)} tables were joined, told apart by the lines above them.")
        return self._table(records, [*titles, *headings], notes)

    def _table_records(self) -> Iterable[Record]:
        items: list[str | Rows] = []
        position = 0
        for block in self.blocks:
            items += self.lines[position : block.start]
            position = block.end
            if block in self.main:
                rows = [row for row in block.rows if not TOTAL.fullmatch(row[0]) or len(block.rows) == 1]
                items.append(Rows([dict(zip(_headings(block), row, strict=True)) for row in rows]))
        # A timing outside the tables sums one up, and sets nothing for the next.
        return records_of([item for item in parsed(items) if isinstance(item, Rows) or not item.timings])

    def _titles(self, records: Sequence[Record]) -> list[str]:
        """The names above the tables that the first has too, and that change."""
        names = [name for name in records[0] if name not in _headings(self.main[0])] if records else []
        return [name for name in names if hint_of(name) is not Hint.REMARK and _varies(records, name)]

    def of_log(self, *, untimed: bool) -> RawTable | None:
        in_tables = {position for block in self.blocks if block.headings for position in range(block.start, block.end)}
        items = parsed((line for position, line in enumerate(self.lines) if position not in in_tables), untimed=untimed)
        if untimed and PROSE_LINES * sum(isinstance(item, Line) and bool(item.timings) for item in items) < len(items):
            return None
        timings = {name for item in items if isinstance(item, Line) for name in item.timings}
        records = list(records_of(items))
        if len(records) == 1:
            return self._of_one_record(records[0], timings)
        counts = Counter(name for record in records for name in record if name in timings)
        records, main = _of_main_timing(records, counts)
        kept = Counter(name for record in records for name in record)
        results = [name for name in kept if name == main or (name in timings and 2 * kept[name] >= len(records))]
        settings = [name for name in kept if name not in timings and name != main and _varies(records, name)]
        if len(records) < 2:
            return None
        notes = [f"{self.path} was read as a log of {len(records):,} runs."]
        merged = {record.get(NAME) for record in records}
        if others := [name for name in counts if name not in results and name not in merged]:
            notes[0] += f" Left out, as most runs lack them: {_listed(others)}."
        return self._table(records, settings + results, notes)

    def _of_one_record(self, record: Record, timings: set[str]) -> RawTable | None:
        """Several things that were timed once each, as opposed to the statistics of one."""
        alike: dict[str, list[str]] = defaultdict(list)
        for name, cell in record.items():
            if name in timings and subject_of(name) - OF_ONE_RUN and hint_of(name) is not Hint.EXTREME:
                alike[_heading(name, cell)].append(name)
        heading, names = max(alike.items(), key=lambda item: len(item[1]), default=(TIME, []))
        if len(called_time := [name for name in names if TIME in words_of(name).split("_")]) > 1:
            names = called_time
        if len(names) < 2:
            return None
        records = [{NAME: name, heading: _with_unit(name, record[name])} for name in names]
        notes = [f"{self.path} was read as a list of {len(records):,} results."]
        if others := [name for name in record if name in timings and name not in names]:
            notes[0] += f" Left out: {_listed(others)}."
        return self._table(records, [NAME, heading], notes)

    def _table(self, records: Sequence[Record], names: Sequence[str], notes: Sequence[str]) -> RawTable:
        columns: dict[str, list[str]] = {}
        for name in names:
            cells = [record.get(name, "") for record in records]
            if name.startswith(f"{SECTION} "):
                rank = sum(other.startswith(SECTION) for other in columns)
                heading = f"{SECTION} {rank + 1}" if rank else SECTION
                columns[heading] = without_shared_words(cells)
            else:
                columns[name] = without_shared_words(cells) if name == NAME else cells
        arrays = {name: pa.chunked_array([cells], pa.large_string()) for name, cells in columns.items()}
        rows = pa.table(with_decimal_points(arrays, "")).to_pylist()
        return replace(table_of_rows(rows, self.path), notes=tuple(notes))


def _of_main_timing(records: list[Record], counts: Counter[str]) -> tuple[list[Record], str]:
    """The runs that have the most frequent timing, and its heading. The rest are summaries, or other experiments.

    A run with just one timing under another name, as `Serial` beside `Time`, is of an alternative, and gets that name.
    """
    if not counts:
        return [], TIME
    ((main, most),) = counts.most_common(1)
    cells = {name: cell for record in records for name, cell in record.items() if name in counts}
    heading = _heading(main, cells[main])
    beside_main = {name for record in records if main in record for name in record}
    alike = {name for name in counts if name not in beside_main and _heading(name, cells[name]) == heading}
    alternatives = {name for name in alike if 2 * counts[name] >= most or SERIAL.fullmatch(words_of(name))}
    runs = [(record, own.pop()) for record in records if len(own := {main, *alternatives} & record.keys()) == 1]
    if all(name == main for _, name in runs) or any(NAME in record for record, _ in runs):
        return [record for record in records if main in record], main
    named = [
        {key: cell for key, cell in record.items() if key != name}
        | {NAME: name, heading: _with_unit(name, record[name])}
        for record, name in runs
    ]
    return named, heading


def _heading(name: str, cell: str) -> str:
    is_duration = re.match(CLOCK_FACE, cell) or re.match(SPELT_DURATION, cell)
    kind = guess_measure(name.replace(".", " "), unit_named("s" if is_duration else cell.partition(" ")[2])).kind
    return HEADINGS[Kind.CLOCK if kind in TIMES else kind if kind is Kind.SPEED else Kind.UNKNOWN]


def _headings(block: Block) -> list[str]:
    names = [
        name or numbered for name, numbered in zip(block.headings, numbered_headings(len(block.rows[0])), strict=False)
    ]
    if not names:
        return numbered_headings(len(block.rows[0]))
    return [name if names.index(name) == i else f"{name} #{i + 1}" for i, name in enumerate(names)]


def _weight(blocks: Sequence[Block]) -> tuple[bool, int]:
    """A table of times or speeds counts before any other."""
    first = blocks[0]
    has_unit = any(guess_measure(cell.lstrip("0123456789., ")).unit for cell in first.rows[0] if cell[:1].isdigit())
    has_mean = any(CENTRE.fullmatch(words_of(name)) for name in first.headings)
    is_timed = has_unit or has_mean or any(guess_measure(name).kind in (*TIMES, Kind.SPEED) for name in first.headings)
    return is_timed and bool(first.headings), sum(len(block.rows) for block in blocks)


def _varies(records: Sequence[Record], name: str) -> bool:
    """A title or a setting tells runs apart by its absence too."""
    cells = {record.get(name) for record in records}
    is_set = name.startswith(SECTION) or hint_of(name) is Hint.SETTING
    return len(cells if is_set else cells - {None}) > 1


def _with_unit(name: str, cell: str) -> str:
    """With the unit in its name, for a column of another name."""
    return f"{cell} {guess_measure(name).unit}".strip() if cell[-1].isdigit() and ":" not in cell else cell


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + (" and more" if len(names) > MOST_NAMED else "")
