"""The questions put to a prediction: a table, or settings typed as `n=1000,2000,solver=direct`."""

import math
import os
import re
from itertools import product
from typing import TypeGuard

import pandas as pd

from doe.errors import InputError
from doe.tables.read import Source, read_source, read_table

MOST_QUERIES = 1_000_000
GROUPED_DIGITS = re.compile(r"\b[1-9]\d{0,2},0\d\d\b")
"""Such as 10,000. In a list of numbers, none would start with a 0."""


def is_typed(at: Source) -> TypeGuard[str]:
    """Whether it is settings, and no table. A file goes first, even if its name looks like them."""
    if not isinstance(at, str) or os.path.exists(at):
        return False
    return "=" in at.partition(",")[0] and "/" not in at.partition("=")[0]


def read_query(at: Source) -> pd.DataFrame:
    """Typed settings give a row for each combination."""
    if not is_typed(at):
        return read_table(at)
    if grouped := GROUPED_DIGITS.search(at):
        raise InputError(f"--at: commas separate levels, so {grouped[0]!r} is two. Write numbers without commas.")
    columns: list[tuple[str, list[str]]] = []
    for piece in at.split(","):
        name, equals, level = piece.partition("=")
        if equals:
            columns.append((name.strip(), []))
        columns[-1][1].append((level if equals else piece).strip())
    names, levels = zip(*columns, strict=True)
    check_count(math.prod(map(len, levels)))
    return read_source(pd.DataFrame(product(*levels), columns=names), "--at").frame


def check_count(predictions: int) -> None:
    if predictions > MOST_QUERIES:
        raise InputError(f"that is {predictions:,} predictions; the limit is {MOST_QUERIES:,}. Split the query.")
