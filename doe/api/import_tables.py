"""`doe import`: other tools' output as a results table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import pandas as pd

from doe.errors import InputError
from doe.measure import Measure
from doe.tables.format import META_SUFFIX, beside
from doe.tables.join import listed
from doe.tables.meta import Meta, read_meta, write_meta
from doe.tables.options import TableOptions, texts
from doe.tables.parse.columns import labels
from doe.tables.read import Source
from doe.tables.roles.assign import assign_roles
from doe.tables.roles.measures import measured
from doe.tables.roles.outcomes import with_failures
from doe.tables.shape import shaped
from doe.tables.table import RawTable
from doe.tables.write import TableExistsError, write_table


@dataclass(frozen=True)
class Imported:
    table: pd.DataFrame
    """Measurements are floats, and all else is text."""
    roles: dict[str, list[str]]
    """The columns under "factors", "response" and "metrics"."""
    notes: tuple[str, ...]


def import_tables(
    files: Source | Sequence[Source],
    output: str | PathLike[str] | None = None,
    *,
    name_pattern: str | None = None,
    pivot: Sequence[str] = (),
    where: Sequence[str] = (),
    force: bool = False,
) -> Imported:
    """Join the output of other benchmarking tools, or any tables, into one.

    `output` (.csv, .tsv or .xlsx) gets a meta file that keeps the roles. Only `force` lets it replace another table.
    """
    options = TableOptions(name_pattern=name_pattern, pivot=pivot, where=texts(where))
    table, _ = shaped(listed(files), options)
    roles = assign_roles(table, options)
    found = {name: measured(table, name, roles) for name in (*roles.response, *roles.metrics)}
    columns = {name: found[name].values if name in found else _text(table.frame, name) for name in table.frame.columns}
    typed, failures = with_failures(pd.DataFrame(columns), table.frame, found, roles.response)
    result = Imported(
        table=typed,
        roles={"factors": roles.factors, "response": roles.response, "metrics": roles.metrics},
        notes=(*table.notes, *roles.notes, *failures),
    )
    if output is not None:
        _write(result, table, {name: column.measure for name, column in found.items()}, Path(output), force)
    return result


def _text(frame: pd.DataFrame, name: str) -> "pd.Series[str]":
    return labels(frame, name).reset_index(drop=True)


def _write(result: Imported, source: RawTable, measures: dict[str, Measure], path: Path, force: bool) -> None:
    text_columns = [str(name) for name, dtype in result.table.dtypes.items() if dtype != "float64"]
    stored = None if force else read_meta(path)
    if stored and stored.plan and stored != source.meta:
        raise InputError(f"{beside(path, META_SUFFIX)} describes an experiment. Choose another name, or add --force.")
    try:
        write_table(result.table, path, text_columns=text_columns, replace=force)
    except TableExistsError as error:
        raise InputError(f"{path} exists and holds something else. Choose another name, or add --force.") from error
    if path.is_file() and not (stored and stored.plan):
        meta = source.meta or Meta()
        if not source.unfinished:
            meta = replace(meta, planned_runs=None)
        others = [name for name in text_columns if name not in result.roles["factors"]]
        origin = [source.origin] if source.origin else []
        roles = meta.roles | result.roles | {"labels": others, "origin": origin}
        write_meta(path, replace(meta, roles=roles, measures=measures))
