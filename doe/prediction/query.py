"""The questions put to a prediction: a table, or settings typed as `n=1000,2000,solver=direct`."""

import math
import os
from itertools import product

import pandas as pd

from doe.errors import InputError
from doe.tables.read import Source, read_source, read_table

MOST_QUERIES = 1_000_000


def read_query(at: Source) -> pd.DataFrame:
    """Typed settings give a row for each combination. A file goes first, even if its name looks like them."""
    if not isinstance(at, str) or "=" not in at.partition(",")[0] or "/" in at.partition("=")[0] or os.path.exists(at):
        return read_table(at)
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
