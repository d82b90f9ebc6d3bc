"""Which runs failed, in a table that marks them in its own way."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from doe.tables.format import STATUS, Status
from doe.tables.parse.columns import labels
from doe.tables.parse.quantities import FAILURE_MARK
from doe.tables.roles.measures import MeasuredColumn
from doe.tables.roles.words import words_of
from doe.tables.table import RawTable

STATUS_HEADING = re.compile(r"status|outcome|success|succeeded|passed|ok|(exit|return)_?(code|status)")
SUCCESS = re.compile(r"(?i)ok|pass(ed)?|success(ful)?|succeeded|completed?|done|finished|true|yes|")


def with_status_column(table: RawTable, named: Sequence[str]) -> RawTable:
    """A column such as `status` or `exit_code` as the runs' outcomes, unless the user has `named` it."""
    frame = table.frame
    headings = [name for name in frame.columns if STATUS_HEADING.fullmatch(words_of(name))]
    if STATUS in frame or len(headings) != 1 or headings[0].casefold() in map(str.casefold, named):
        return table
    cells = labels(frame, headings[0])
    outcomes = {cell: _outcome(cell, words_of(headings[0])) for cell in cells.unique()[:100]}
    statuses = cells.map(outcomes)
    if statuses.isna().any() or set(outcomes.values()) != {Status.OK, Status.FAILED}:
        return table
    note = f"{headings[0]} was taken to say which runs failed."
    failed = (statuses == Status.FAILED).to_numpy()
    unnamed = frame.columns[~frame.columns.str.casefold().isin([name.casefold() for name in named])]
    empty = {name: (labels(frame, name) == "").to_numpy() for name in unnamed if name != headings[0]}
    causes = [name for name, gaps in empty.items() if (gaps != failed).all()]
    results = [name for name, gaps in empty.items() if (gaps == failed).all()]
    if causes:
        note += f" Left out, as only those runs have them: {', '.join(causes)}."
    frame = frame.drop(columns=headings + causes).assign(**{STATUS: statuses.astype("str")})
    return replace(table, frame=frame, notes=(*table.notes, note), measured=(*table.measured, *results))


def _outcome(cell: str, heading: str) -> str | None:
    """1 is a failure as an exit code and a success under `passed`. Under `status` it may be either."""
    if heading.startswith(("exit", "return")):
        return Status.OK.value if cell in ("0", "") else Status.FAILED.value
    if cell in ("0", "1") and heading not in ("status", "outcome"):
        return Status.OK.value if cell == "1" else Status.FAILED.value
    if SUCCESS.fullmatch(cell):
        return Status.OK.value
    return Status.FAILED.value if re.match(FAILURE_MARK, cell) or cell.lower() in ("false", "no") else None


def with_failures(
    typed: pd.DataFrame, cells: pd.DataFrame, found: Mapping[str, MeasuredColumn], responses: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The typed frame with a failed status wherever a response's cell held a mark such as `inf`, and notes."""
    notes = []
    for name, column in found.items():
        if column.has_sentinel:
            notes.append(f"{name}: -1 counts as not measured.")
        if not column.failed.any():
            continue
        mark = labels(cells, name).iloc[int(column.failed.argmax())]
        # An infinite rate is a time too short to measure.
        if name in responses and not (column.measure.higher_is_better and "inf" in mark.lower()):
            status = typed[STATUS] if STATUS in typed else pd.Series(Status.OK.value, typed.index, dtype="str")
            typed = typed.assign(**{STATUS: status.mask(column.failed & status.isin(["", Status.OK]), Status.FAILED)})
            notes.append(f"{name}: a run with {mark!r} in place of a number counts as failed.")
        else:
            notes.append(f"{name}: {mark!r} in place of a number counts as not measured.")
    return typed, notes
