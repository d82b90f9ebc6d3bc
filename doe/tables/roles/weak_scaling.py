"""Tables in which the problem grows with the workers, so that a ratio of times is no speedup."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from doe.analysis.structure import Scaling
from doe.measure import Kind
from doe.tables.parse.columns import labels
from doe.tables.roles.column import Column, columns_of
from doe.tables.roles.evidence import evidence_of
from doe.tables.roles.hints import guess_scaling
from doe.tables.roles.response import infer_response
from doe.tables.table import RawTable

CASE = "case"
"""A name for workloads, between which no best is chosen."""
FEWEST_STEPS = 3


def with_weak_scaling_as_cases(table: RawTable, named: Sequence[str], responses: Sequence[str]) -> RawTable:
    """`threads,n,time`, with one size for each count of threads, as `case,time`. Throughputs compare as they are."""
    frame = table.frame
    spoken_for = {name.casefold() for name in named}
    if CASE in map(str.casefold, frame.columns):
        return table
    columns = columns_of(frame)
    free = [column for column in columns if column.name.casefold() not in spoken_for]
    for workers, size in product(_that_change(Scaling.WORKERS, free), _that_change(Scaling.SIZE, free)):
        if not _grow_together(workers, size):
            continue
        wanted = [column for column in columns if column.name.casefold() in map(str.casefold, responses)]
        response = infer_response(wanted or columns, evidence_of(columns))[0]
        if response is None or not response.measure.is_wall_time:
            return table
        cases = f"{workers.name} " + labels(frame, workers.name) + f" with {size.name} " + labels(frame, size.name)
        joined = frame.assign(**{workers.name: cases}).rename(columns={workers.name: CASE}).drop(columns=size.name)
        note = (
            f"{size.name} grows with {workers.name}, as in weak scaling, so the two were taken as one factor, {CASE}. "
            "Equal times would be perfect scaling if the work per worker is the same."
        )
        return replace(table, frame=joined, notes=(*table.notes, note))
    return table


def _that_change(scaling: Scaling, columns: Sequence[Column]) -> list[Column]:
    named = [column for column in columns if _scaling_of(column) is scaling]
    return [column for column in named if column.is_numeric and (column.is_whole or column.has_levels)]


def _scaling_of(column: Column) -> Scaling | None:
    """A total of anything else, such as `total_images`, is a size too."""
    is_total = column.words[0] == "total" and column.measure.kind is Kind.UNKNOWN and column.is_numeric
    return guess_scaling(column.name, numeric=True) or (Scaling.SIZE if is_total and column.is_round else None)


def _grow_together(workers: Column, size: Column) -> bool:
    are_paired = workers.settles(size) and size.settles(workers)
    if len(workers.values) < FEWEST_STEPS or not are_paired or len(workers.numbers) != len(size.numbers):
        return False
    return bool((np.diff(size.numbers[np.argsort(workers.numbers)]) >= 0).all())
