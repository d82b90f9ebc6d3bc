"""A file that some tool may have written, in the forms in which importers look at it."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from doe.errors import InputError
from doe.tables.parse.delimited import read_delimited
from doe.tables.parse.grid import tidy

SAMPLE_CHARACTERS = 30_000
"""From each end: a build log may stand before a tool's results, and a test log after them."""


@dataclass(frozen=True)
class ToolFile:
    path: Path
    text: str

    @cached_property
    def sample(self) -> str:
        """Whole lines from both ends, which is enough to recognise a tool."""
        text = self.text
        if len(text) > 2 * SAMPLE_CHARACTERS:
            text = text[:SAMPLE_CHARACTERS] + "\n" + text[-SAMPLE_CHARACTERS:].partition("\n")[2]
        return io.StringIO(text, newline=None).read().strip()

    @cached_property
    def is_json(self) -> bool:
        if self.path.suffix in (".json", ".jsonl"):
            return "{" in self.sample or self.sample.startswith("[")
        return self.sample.startswith(("{", "[")) and self.sample[1:].lstrip().startswith(('"', "{"))

    @cached_property
    def first_record(self) -> dict[str, Any]:
        """The first line, where that is a whole JSON object, as in JSON Lines; else empty."""
        try:
            record = json.loads(self.sample.partition("\n")[0]) if self.is_json else None
        except (ValueError, RecursionError):
            return {}
        return record if isinstance(record, dict) else {}

    @cached_property
    def document(self) -> Any:
        """The whole file as JSON; None for JSON Lines and for other text."""
        if not self.is_json or (self.first_record and "\n" in self.sample):
            return None
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError) and error.msg == "Extra data":
                raise InputError(
                    f"{self.path} goes on after its JSON has ended, at line {error.lineno}. "
                    "Put each document in a file of its own, or all of them in one list."
                ) from error
            raise InputError(f"{self.path} is not whole JSON: {error}. Check that the tool ran to its end.") from error

    def lines(self) -> Iterator[str]:
        """One at a time, without their endings."""
        for line in io.TextIOWrapper(io.BytesIO(self.text.encode()), encoding="utf-8"):
            yield line.rstrip()

    def records(self) -> Iterator[Any]:
        """The values of a file of JSON Lines."""
        for number, line in enumerate(self.lines(), start=1):
            try:
                if line:
                    yield json.loads(line)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{self.path}, line {number} is not whole JSON. Correct it or take it out.") from error

    def has_headings(self, headings: list[str]) -> bool:
        """Whether it is a CSV whose first headings are these, however a spreadsheet saved it."""
        lines = (line for line in self.sample.splitlines() if headings[-1] in line)
        bare = next(lines, "").translate(str.maketrans(";\t|", ",,,", '" '))
        return f"{bare},".startswith(",".join(headings).replace(" ", "") + ",")

    def rows(self) -> Iterator[dict[str, str]]:
        """The rows of a CSV."""
        frame = tidy(read_delimited(self.text, str(self.path)), trim=True).frame
        for cells in zip(*(frame[name].tolist() for name in frame.columns), strict=True):
            yield dict(zip(frame.columns, cells, strict=True))
