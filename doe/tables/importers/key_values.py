"""A program's own lines of pairs, such as `threads=4 time=3.1`, as a table whose roles are yet to be inferred."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from doe.errors import InputError
from doe.tables.importers.json_records import table_of_rows
from doe.tables.importers.tool_file import ToolFile
from doe.tables.parse.decimals import with_decimal_points
from doe.tables.table import RawTable

TOOL = "a list of pairs"
NAME = r"[A-Za-z_][\w./()-]*+"
NUMBER_WITH_COMMAS = r"[-+]?\d[\d.]*+(?:,\d[\d.]*+)++[^\s,;=]*+"
UNIT = r"(?<=\d) [A-Za-zµμ%/]++(?![^\s,;]| *+=)"
VALUE = rf'"[^"]*+"|(?:{NUMBER_WITH_COMMAS}|[^\s,;=]*+)(?:{UNIT})?'
PAIR = re.compile(rf"({NAME})(?: ++= *+|=)({VALUE})")
LINE = re.compile(rf"(?:[\s,;]*+{PAIR.pattern}){{2,}}+[\s,;]*+")
SAMPLE_LINES = 200
TITLE = re.compile(r"[^=,;\t]++")


def recognises(file: ToolFile) -> bool:
    lines = [line for line in file.sample.splitlines() if line.strip() and not line.startswith("#")]
    if lines and TITLE.fullmatch(lines[0]):
        del lines[0]
    return len(lines) > 1 and all(map(LINE.fullmatch, lines[:SAMPLE_LINES] + lines[-1:]))


def read(file: ToolFile) -> RawTable:
    table = table_of_rows(_rows(file), file.path)
    columns = pa.Table.from_pandas(table.frame, preserve_index=False)
    respelled = with_decimal_points(dict(zip(columns.column_names, columns.columns, strict=True)), "")
    return replace(table, frame=pa.table(respelled).to_pandas().set_axis(table.frame.index))


def _rows(file: ToolFile) -> Iterator[dict[str, str]]:
    spellings: dict[str, str] = {}
    for number, line in enumerate(file.lines(), start=1):
        if LINE.fullmatch(line):
            row = {}
            for written, value in PAIR.findall(line):
                # `N` beside `n` are two names; `Time` after `time` is a slip.
                name = spellings.setdefault(written.casefold() if len(written) > 1 else written, written)
                if name in row:
                    raise InputError(f"{file.path}, line {number}: {name!r} stands twice. Give each its own name.")
                row[name] = value.strip('"')
            yield row
        elif line and spellings and not line.startswith("#"):
            raise InputError(f"{file.path}, line {number} is not NAME=VALUE pairs like the others. Start it with #.")
