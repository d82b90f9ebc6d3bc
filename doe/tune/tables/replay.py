"""Searching a fully measured table as if each row had to be run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from doe.errors import InputError
from doe.plan.expression import Value
from doe.plan.requirement import Cells, check_names
from doe.tables.format import STATUS, WALL_TIME, Status
from doe.tables.options import TableOptions, names
from doe.tables.parse.columns import labels
from doe.tables.read import Source
from doe.tables.roles.assign import assign_roles
from doe.tables.roles.levels import ordered_levels, respelled
from doe.tables.roles.measures import measured
from doe.tables.roles.strata import statuses
from doe.tables.shape import shaped
from doe.tables.spelling import as_number
from doe.tables.table import RawTable
from doe.tune.aims import Aims
from doe.tune.conclusion import conclude
from doe.tune.domain import Point, TableDomain
from doe.tune.ledger import Ledger
from doe.tune.result import Tuning
from doe.tune.run import Phase, Run
from doe.tune.search import Budget, search


@dataclass(frozen=True)
class LookupTable:
    """A table's rows, each as a point and its measurements."""

    table: RawTable
    domain: TableDomain
    statuses: list[str]
    notes: tuple[str, ...]
    aims: Aims
    measurements: dict[str, list[float]]
    """The columns of `aims.measures`, and the response."""

    def cells(self, rows: Sequence[int]) -> Cells:
        """The levels and the mean measurements of some rows of one setting."""
        cells: dict[str, Value] = {}
        for name, label in self.domain.setting(self.domain.rows[rows[0]]).items():
            cells[name] = label if (number := as_number(label)) is None else number
        for name, column in self.measurements.items():
            mean = sum(column[row] for row in rows) / len(rows)
            cells[name] = None if math.isnan(mean) else mean
        return cells


def read_lookup_table(source: Source, options: TableOptions, require: Sequence[str] = ()) -> LookupTable:
    """`require` replaces the requirements under which a table of trials was made."""
    table, _ = shaped([source], options)
    if options.response and len(options.response) == 1 and options.response[0] not in table.frame:
        options = replace(options, response=names(options.response[0]))  # Unless the comma is part of a column's name.
    frame, roles = table.frame, assign_roles(table, options)
    if not roles.factors or not roles.response:
        raise InputError("a search needs factors and one response. Name their columns with --factors and --response.")
    planned = table.meta.levels if table.meta else {}
    columns, levels = {}, {}
    for name in roles.factors:
        cells = labels(frame, name)
        cells = cells.replace(respelled(cells, planned.get(name, ()), by_hand=roles.design is None))
        columns[name], levels[name] = cells.tolist(), ordered_levels(cells, planned.get(name, ()))
    domain, response = TableDomain(levels, columns), roles.response[0]
    stored = table.meta.tuning if table.meta else {}
    require, known = require or stored.get("require", ()), list(frame.columns)
    check_names(require, known)
    aims = Aims.of(
        roles.response,
        require,
        [name for name in known if stored or name != WALL_TIME],  # Only a real tuning has a baseline to time.
        roles.factors,
        lambda name: measured(table, name, roles).measure,
        stored.get("aims_since", 0),
    )
    notes = list(table.notes)
    if {"factors", "response"} & set(roles.inferred):
        factors = ", ".join(roles.factors)
        notes.append(f"Factors: {factors}. Response: {response}. To change them: --factors, --response.")
    return LookupTable(
        table,
        domain,
        statuses(frame).tolist() if STATUS in frame else [Status.OK] * len(frame),
        tuple(notes),
        aims,
        {name: measured(table, name, roles).values.tolist() for name in (response, *aims.measures)},
    )


def replay(lookup: LookupTable, strategy: str, budget: Budget, seed: int, jobs: int) -> Tuning:
    """Rows that share a setting count as one, with their mean. If any of them failed, so did the setting."""
    domain = lookup.domain
    ledger = Ledger(domain, replace(lookup.aims, since=0))
    runs: dict[Point, list[int]] = {}
    for row, point in enumerate(domain.rows):
        runs.setdefault(point, []).append(row)
    for point in search(domain, ledger.history, strategy, budget, seed, noisy=False, jobs=jobs):
        cells = lookup.cells(runs[point])
        value = cells[lookup.aims.response]
        if isinstance(value, float) and all(lookup.statuses[row] == Status.OK for row in runs[point]):
            ledger.add(Run(Phase.SEARCH, point, value, cells))
        else:
            ledger.add(Run(Phase.SEARCH, point, math.nan))
    return replace(conclude(ledger), strategy=strategy, seed=seed, settings=len(runs), notes=lookup.notes)
