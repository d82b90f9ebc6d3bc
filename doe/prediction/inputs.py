"""A table of runs and a table of questions, as the numbers and levels that a prediction takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from doe.analysis.structure import INACTIVE
from doe.errors import InputError, suggest
from doe.prediction.result import QueryRoles
from doe.tables.format import RUN_PREFIX, WALL_TIME
from doe.tables.options import TableOptions
from doe.tables.parse.columns import find_column, labels, looks_numeric, match_name, numbers
from doe.tables.roles.assign import assign_roles
from doe.tables.roles.levels import respelled
from doe.tables.table import RawTable, place


def query_roles(
    table: RawTable,
    asked: Sequence[str],
    response: str | None,
    factors: Sequence[str] | None,
    by: Sequence[str],
    features: Sequence[str],
) -> tuple[QueryRoles, list[str]]:
    """The roles, and notes on them. Unnamed factors come from the meta file, or are the columns of both tables."""
    frame, stored = table.frame, table.meta.roles if table.meta else {}
    shared = [name for name in frame.columns if match_name(name, asked) and not name.startswith(RUN_PREFIX)]
    by = [find_column(frame, name, "--by") for name in by]
    features = [find_column(frame, name, "--features") for name in features]
    notes: list[str] = []
    if response is None:
        named_factors = [find_column(frame, name, "--factors") for name in factors or ()]
        response, notes = _usual_response(table, [*shared, *by, *features, *named_factors])
    response = find_column(frame, response, "--response")
    is_inferred = factors is None and not stored.get("factors")
    if factors is None:
        factors = [name for name in stored.get("factors") or shared if name not in (response, *by, *features)]
    factors = [find_column(frame, name, "--factors") for name in factors]
    # Words that the query leaves open, such as the regions of a long table, are each predicted.
    unasked = [name for name in factors if not match_name(name, asked) and not looks_numeric(frame, name)]
    if is_inferred and (overlooked := _overlooked_factors(table, response, [*by, *factors, *features])):
        unasked += overlooked
        notes.append(
            f"The query leaves {', '.join(overlooked)} open, so each level is predicted. "
            "To take them as repeats, name the other factors in --factors."
        )
    roles = QueryRoles(response, [name for name in factors if name not in unasked], [*by, *unasked], features)
    named = [response, *roles.inputs]
    if twice := [name for name in named if named.count(name) > 1]:
        raise InputError(
            f"{twice[0]!r} is given two roles. Name it in one of --response, --factors, --by and --features."
        )
    if not roles.factors and not features:
        raise InputError("there is nothing to predict from. Give the query some of the table's columns, or --factors.")
    # A heading that the table lacks may be meant for a factor, which is then not left open on purpose.
    has_strangers = not all(match_name(heading, frame.columns) for heading in asked)
    for name in [*features, *roles.factors] if has_strangers else features:
        if not match_name(name, asked):
            raise InputError(f"the query has no column {name!r}. {suggest(name, asked)}")
    return roles, notes


def _usual_response(table: RawTable, inputs: Sequence[str]) -> tuple[str, list[str]]:
    """The one that an analysis takes. A query may hold the plan's response, to compare with, but no other."""
    stored = table.meta.roles.get("response", []) if table.meta else []
    if stored or WALL_TIME in table.frame:
        return [*stored, WALL_TIME][0], []
    if not any(looks_numeric(table.frame, name) for name in table.frame.columns if name not in inputs):
        raise InputError("the query has every numeric column of the table. Name the one to predict with --response.")
    roles = assign_roles(table, TableOptions(factors=inputs, metrics=()))
    return roles.response[0], roles.notes


def _overlooked_factors(table: RawTable, response: str, inputs: list[str]) -> list[str]:
    """The factors that an analysis finds, and whose levels would else be pooled as repeats at most settings."""
    if not inputs or not table.frame.duplicated(inputs).any():
        return []
    factors = assign_roles(table, TableOptions(response=[response], metrics=())).factors
    settings = table.frame.groupby(inputs, dropna=False)
    return [name for name in factors if name not in inputs and settings[name].nunique().median() > 1]


def typed_inputs(
    runs: pd.DataFrame, query: pd.DataFrame, roles: QueryRoles
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The inputs of both tables, each column as floats in both or as text in both."""
    measured: dict[str, NDArray[Any]] = {}
    asked: dict[str, NDArray[Any]] = {}
    notes = []
    for name in roles.inputs:
        column, levels = find_column(query, name, "--at"), labels(runs, name)
        if name in roles.by or not looks_numeric(runs, name) or _has_words_as_levels(levels):
            own, wanted = levels.replace(respelled(levels, (), by_hand=True)), labels(query, column)
            measured[name] = own.to_numpy()
            asked[name] = wanted.replace(respelled(wanted, list(own.unique()), by_hand=False)).to_numpy()
            continue
        measured[name], asked[name] = numbers(runs, name), numbers(query, column)
        for frame, columns in ((runs, measured), (query, asked)):
            if not (empty := np.isnan(columns[name])).any():
                continue
            if name in roles.factors:
                raise InputError(f"{place(frame, int(empty.argmax()))}: the factor {name!r} is empty. Fill it in.")
            columns[name] = np.where(empty, np.nanmedian(measured[name]), columns[name])
            notes.append(f"{name} is empty in {empty.sum():,} rows, where its median stands in.")
    return pd.DataFrame(measured), pd.DataFrame(asked), notes


def _has_words_as_levels(levels: "pd.Series[str]") -> bool:
    """`auto` among thread counts is a level. A word with a digit in it is more likely a slip."""
    words = levels[levels.str.fullmatch(r"[A-Za-z]{3,}") & ~levels.str.lower().isin(["nan", "null"])]
    return bool((levels == INACTIVE).any() or words.duplicated().any())
