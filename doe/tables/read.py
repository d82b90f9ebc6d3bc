"""The one reader: any file, folder or DataFrame to a table."""

from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from doe.errors import InputError, as_input_error
from doe.tables import format as results
from doe.tables.importers.detect import FORMATS, import_folder, import_text, without_colours
from doe.tables.meta import Meta, read_meta
from doe.tables.parse.columns import looks_numeric
from doe.tables.parse.delimited import (
    is_delimited,
    is_ragged,
    is_regular,
    read_delimited,
    refuse_long_rows,
    without_borders,
)
from doe.tables.parse.grid import tidy
from doe.tables.parse.header import NoHeadingsError, refuse_repeats
from doe.tables.parse.text import read_text
from doe.tables.table import RawTable, check_size, located

MAX_FILE_BYTES = 2 << 30
MOST_LINES = 50_000
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
FRAME_NAME = "the table"

Source = str | PathLike[str] | pd.DataFrame


def read_table(source: Source) -> pd.DataFrame:
    """The cells as typed, "" where empty. `columns.numbers` and `columns.labels` take them from there."""
    return read_source(source).frame


def read_source(source: Source, frame_name: str = FRAME_NAME) -> RawTable:
    table = _of_frame(source, frame_name) if isinstance(source, pd.DataFrame) else _of_path(Path(source))
    return replace(table, frame=_with_standard_names(table.frame))


def _of_frame(frame: pd.DataFrame, name: str) -> RawTable:
    frame = frame.reset_index([key for key in frame.index.names if key is not None and key not in frame])
    names = [str(column) for column in frame.columns]
    refuse_repeats(names, name)
    check_size(name, *frame.shape)
    return RawTable(located(frame.set_axis(names, axis="columns"), name))


def _of_path(path: Path) -> RawTable:
    with as_input_error(OSError, where=f"{path} cannot be read"):
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the name and the folder.")
        if path.is_char_device() or path.is_block_device():
            raise InputError(f"{path} is a device. Name a file that holds a table.")
        if path.suffix.lower() in (".yaml", ".yml"):
            raise InputError(f"{path} looks like a plan, not a table. `doe run {path}` makes its table, results.csv.")
        if path.is_dir():
            return import_folder(path)
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 30} GiB. Split it, or leave columns out.")
        if path.suffix.lower() in WORKBOOKS:
            from doe.tables.parse.spreadsheet import read_workbook

            grid, notes = read_workbook(path)
            table = tidy(grid, trim=True)
            return _with_meta(replace(table, notes=notes + table.notes), read_meta(path), path)
        text = read_text(path)
    if imported := import_text(text, path):
        return imported
    return _of_own_text(text, path)


def _of_own_text(text: str, path: Path) -> RawTable:
    """One table, whose faults are refused; else whatever results stand among the lines."""
    bare = without_borders(text)
    is_table = not is_ragged(bare)
    if is_table and (is_regular(text) or text.count("\n") > MOST_LINES or read_meta(path)):
        with suppress(NoHeadingsError):
            return _of_text(bare, path)
    if text.count("\n") > MOST_LINES:
        raise InputError(f"{path} is no table with headings, and a log may have {MOST_LINES:,} lines. {FORMATS}.")
    from doe.tables.text.output import Output  # A plain table need not wait for its patterns to compile.

    output = Output(without_colours(text), path)
    if is_table and output.is_one_table and is_delimited(text):
        with suppress(NoHeadingsError):
            return _of_text(bare, path)
    if table := output.table():
        return table
    if is_table:
        with suppress(NoHeadingsError):
            table = _of_text(bare, path)
            if table.frame.empty or any(looks_numeric(table.frame, name) for name in table.frame.columns):
                return table
            if bare != text:
                raise InputError(
                    f"{path} has no column with one number in each cell. Give each measurement a column of its own."
                )
    refuse_long_rows(bare, str(path))
    raise InputError(f"{path} is no table, nor a log with two timings or more to compare. {FORMATS}.")


def _of_text(text: str, path: Path) -> RawTable:
    meta = read_meta(path)
    whole = _without_torn_line(text)
    # Spaces around a level are kept only where the plan put them.
    padded = meta and any(level != level.strip() for levels in meta.levels.values() for level in levels)
    table = tidy(read_delimited(whole, str(path)), trim=not padded and (" " in whole or not whole.isascii()))
    if len(whole) < len(text):
        note = f"{path}: the last line is still being written, or was cut off, and was left out."
        table = replace(table, notes=(*table.notes, note), unfinished=True)
    return _with_meta(table, meta, path)


def _without_torn_line(text: str) -> str:
    """A row of `doe run` ends in a note, so one that has all its cells has all its digits."""
    end = text.rfind("\n") + 1
    header, last = text[: max(text.find("\n"), 0)], text[end:]
    is_journal = results.STARTED in header.split(",")
    return text[:end] if is_journal and (last.count(",") < header.count(",") or last.count('"') % 2) else text


def _with_meta(table: RawTable, meta: Meta | None, path: Path) -> RawTable:
    if meta is None:
        return table
    headings = {name.casefold() for name in table.frame.columns}
    if lacking := [name for name in meta.roles.get("factors", []) if name.casefold() not in headings]:
        note = f"{path} has no column {lacking[0]!r}, so the meta file beside it was not used."
        return replace(table, notes=(*table.notes, note))
    origin = next((name for name in meta.roles.get("origin", []) if name in table.frame), None)
    unfinished = table.unfinished or len(table.frame) < (meta.planned_runs or 0)
    return replace(table, meta=meta, unfinished=unfinished, origin=origin)


def _with_standard_names(frame: pd.DataFrame) -> pd.DataFrame:
    standard = {*results.RUN_COLUMNS, results.WALL_TIME} - set(frame.columns)
    renamed = {name.lower(): name for name in frame.columns if name.lower() in standard}
    return frame.rename(columns={name: lower for lower, name in renamed.items()}) if renamed else frame
