"""A table of trials, read and written."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from doe.errors import InputError
from doe.run.store.journal import Row
from doe.tables.format import (
    BLOCK,
    DESIGN,
    HOST,
    LIMIT,
    ORDER,
    PHASE,
    QUEUED_TIME,
    RANK_QUEUED_TIME,
    STATUS,
    TUNING,
    WALL_TIME,
    Status,
)
from doe.tables.meta import Meta, read_meta, write_meta
from doe.tables.options import TableOptions
from doe.tables.parse.columns import labels, numbers
from doe.tables.read import Source
from doe.tables.spelling import number_text
from doe.tables.write import write_table
from doe.tune.conclusion import conclude
from doe.tune.result import Tuning
from doe.tune.run import Phase
from doe.tune.tables.replay import LookupTable, read_lookup_table
from doe.tune.tables.rows import StrayRow, ledger_of
from doe.tune.tables.stored import as_searched, with_stored


def read_trials(source: Source) -> Tuning:
    lookup = read_lookup_table(source, TableOptions())
    meta, rows = lookup.table.meta or Meta(), _as_written(lookup)
    try:
        ledger = ledger_of(rows, lookup.domain, as_searched(lookup.aims, meta), meta)
    except StrayRow as stray:
        phase = rows[stray.index][PHASE]
        raise InputError(
            f"row {stray.index + 1} of the trials is not as `doe tune` wrote it: its {PHASE} is {phase!r}"
        ) from None
    # A search that has gone on since it last ended may have another winner than the stored command's.
    is_current = meta.tuning.get("runs") == len(rows)
    found = with_stored(conclude(ledger), meta)
    path = None if isinstance(source, pd.DataFrame) else Path(source)
    return replace(found, command=found.command if is_current else None, path=path)


def _as_written(lookup: LookupTable) -> list[Row]:
    """The rows in doe's own spelling, which a spreadsheet may have changed."""
    frame = lookup.table.frame
    columns = {PHASE: [Phase.SEARCH.value] * len(frame)}
    columns |= {name: labels(frame, name).tolist() for name in (PHASE, HOST) if name in frame}
    counted = (ORDER, BLOCK, LIMIT, WALL_TIME, QUEUED_TIME, RANK_QUEUED_TIME, "user_s", "sys_s")
    values = {name: numbers(frame, name).tolist() for name in counted if name in frame} | lookup.measurements
    columns |= {
        name: ["" if np.isnan(value) else number_text(value) for value in each] for name, each in values.items()
    }
    columns[STATUS] = lookup.statuses
    cells = (dict(zip(columns, each, strict=True)) for each in zip(*columns.values(), strict=True))
    return [row | lookup.domain.setting(point) for row, point in zip(cells, lookup.domain.rows, strict=True)]


def trials_table(found: Tuning) -> pd.DataFrame:
    """The search as a results table. A run that was stopped has timed out, and has no value."""
    statuses = [Status.FAILED if np.isnan(trial.value) else Status.OK for trial in found.trials]
    for stopped in found.stopped_trials:
        statuses[stopped.place] = Status.TIMEOUT
    return pd.DataFrame(
        {ORDER: place + 1, BLOCK: 1, DESIGN: TUNING, PHASE: Phase.SEARCH.value, STATUS: statuses[place].value}
        | trial.setting
        | {found.response: trial.value}
        | {name: column[place] for name, column in found.trial_values.items()}
        for place, trial in enumerate(found.trials)
    )


def write_trials(found: Tuning, path: Path) -> None:
    if (stored := read_meta(path)) and stored.plan:
        raise InputError(f"{path} belongs to an experiment that was really run. Name another table with -o.")
    write_table(trials_table(found), path, text_columns=found.best)
    measures = {found.response: found.measure} | {name: found.others[name].measure for name in found.trial_values}
    roles = {
        "factors": [*found.best],
        "response": [found.response, *found.other_responses],
        "maximize": [name for name, measure in measures.items() if measure.higher_is_better],
    }
    tuning = {
        "strategy": found.strategy,
        "settings": found.settings,
        "maximize": found.maximize,
        "require": found.require,
    }
    write_meta(path, Meta(seed=found.seed, roles=roles, measures=measures, tuning=tuning))
