"""Tables and options to what the analysis takes: a frame of levels and numbers, and its structure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from doe.analysis.hotspots.profile import Profile
from doe.analysis.structure import INACTIVE, Structure
from doe.errors import InputError
from doe.measure import TIMES, UNKNOWN, Kind, Measure
from doe.profile.read import StoredProfiles
from doe.tables.format import HOST, ORDER, STARTED, STATUS, SURFACES, TUNING
from doe.tables.join import listed, names_of
from doe.tables.meta import IN_HOOKS, Meta
from doe.tables.options import TableOptions
from doe.tables.parse.columns import labels, parse_numbers
from doe.tables.parse.quantities import SPREAD
from doe.tables.profiles import profile_of, profiles_beside
from doe.tables.read import Source
from doe.tables.roles.assign import Roles, assign_roles
from doe.tables.roles.hints import Hint, deviations_of, hint_of
from doe.tables.roles.levels import (
    EMPTY,
    ordered_levels,
    parents_of,
    refuse_formula_errors,
    refuse_identifier,
    refuse_slip,
    respelled,
)
from doe.tables.roles.measures import measured
from doe.tables.roles.outcomes import with_failures
from doe.tables.roles.relations import sample_of, with_relations
from doe.tables.roles.scaling import amounts_of, scales_of
from doe.tables.roles.strata import statuses, with_strata
from doe.tables.shape import shaped
from doe.tables.spelling import as_number
from doe.tables.summaries import expanded
from doe.tables.table import RawTable
from doe.tables.units import unit_named

MAX_GROUPS = 1000
NO_OPTIONS = TableOptions()


@dataclass(frozen=True)
class Dataset:
    frame: pd.DataFrame
    structure: Structure
    rows_read: int
    """Before any filter."""
    inferred: tuple[str, ...]
    """Which of "factors", "response" and "metrics" were guessed, and should be shown."""
    notes: tuple[str, ...]
    provisional: bool
    meta: Meta | None
    sources: tuple[str, ...]
    stored_profiles: StoredProfiles
    run_keys: pd.DataFrame
    """Each row's order and start as they were stored, which a join renumbers in `frame`."""

    @cached_property
    def profile(self) -> Profile | None:
        """The samples of the frame's rows, if any has some. They are read on first use."""
        return profile_of(self.run_keys, self.stored_profiles)


def load_table(tables: Source | Sequence[Source], options: TableOptions = NO_OPTIONS) -> Dataset:
    return load_groups(tables, replace(options, by=()))[""]


def load_groups(tables: Source | Sequence[Source], options: TableOptions) -> dict[str, Dataset]:
    """A dataset for each combination of the columns in `options.by`, under a name such as `kernel=triad`."""
    sources = listed(tables)
    table, rows_read = shaped(sources, options)
    roles = assign_roles(table, options)
    frame, measures, notes = _typed(table, roles)
    if summarised := _with_stand_ins(frame, roles, measures):
        rows_read += len(summarised[0]) - len(frame)
        frame, roles = summarised
        measures = {name: measures[name] for name in (*roles.response, *roles.metrics)}
    elif _gives_spread(table, roles):
        notes.append(
            f"The spread beside each {roles.response[0]} was not used, as no column says of how many runs it is."
        )
    profiles = profiles_beside(sources)
    groups = {}
    for name, rows in _grouped(frame, roles.by).items():
        own_roles, own_notes = _without_constants(rows, roles)
        if table.meta and not (roles.design or options.factors or options.where):
            own_notes = []  # An importer lists every parameter, also those that nobody meant to vary.
        run_keys = rows.filter([ORDER, STARTED])
        rows, own_roles = with_strata(rows, own_roles, table.origin)
        structure = _structure(rows, own_roles, measures, table.meta or Meta(), table.origin)
        if not _is_planned(roles, table.meta) and not options.minimize:
            structure, related = with_relations(structure, rows, Path(names_of(sources)[0]).stem)
            own_notes += related
        groups[name] = Dataset(
            frame=rows.reset_index(drop=True),
            structure=replace(structure, summarised=summarised is not None),
            rows_read=len(rows) if roles.by else rows_read,
            inferred=tuple(roles.inferred),
            notes=(*table.notes, *own_roles.notes, *notes, *own_notes),
            provisional=table.unfinished,
            meta=table.meta,
            sources=tuple(names_of(sources)),
            stored_profiles=profiles,
            run_keys=run_keys,
        )
    return groups


def _typed(table: RawTable, roles: Roles) -> tuple[pd.DataFrame, dict[str, Measure], list[str]]:
    """The frame with floats for measurements and levels for factors, each measurement's meaning, and notes."""
    frame, notes = table.frame, []
    planned = table.meta.levels if table.meta else {}
    by_hand = roles.design is None and not table.meta
    found = {name: measured(table, name, roles) for name in (*roles.response, *roles.metrics)}
    columns = {name: found[name].values if name in found else labels(frame, name).array for name in frame.columns}
    for name in roles.factors + roles.by:
        cells = labels(frame, name)
        if name in roles.factors and roles.design not in SURFACES:
            refuse_identifier(name, cells, designed=roles.design is not None)
        if changes := respelled(cells, planned.get(name, ()), by_hand=by_hand):
            cells = cells.replace(changes)
            notes += _respelling_notes(name, changes)
        refuse_formula_errors(frame, name, cells)
        if by_hand:
            refuse_slip(frame, name, cells)
        columns[name] = cells.array
    if ORDER in frame and ORDER not in roles.factors:
        columns[ORDER] = parse_numbers(frame, ORDER)[0]
    if STATUS in frame:
        columns[STATUS] = statuses(frame).array
    typed, failures = with_failures(pd.DataFrame(columns, index=frame.index), frame, found, roles.response)
    return typed, {name: column.measure for name, column in found.items()}, notes + failures


def _respelling_notes(factor: str, changes: dict[str, str]) -> list[str]:
    notes = []
    if examples := [f"{cell!r} as {level!r}" for cell, level in sorted(changes.items())[:5] if cell]:
        notes.append(f"{factor}: read {', '.join(examples)}.")
    if "" in changes:
        notes.append(f"{factor}: empty cells are a level of their own, {EMPTY}.")
    return notes


def _gives_spread(table: RawTable, roles: Roles) -> bool:
    """As in `12.1 ± 0.3`, or in a column of standard deviations without one of counts."""
    if table.meta or not roles.response or any(hint_of(name) is Hint.RUN_COUNT for name in table.frame.columns):
        return False
    response = roles.response[0]
    has_column = bool(deviations_of(response, roles.metrics))
    return has_column or any(re.search(SPREAD, str(cell)) for cell in table.frame[response].array[:1])


def _with_stand_ins(
    frame: pd.DataFrame, roles: Roles, measures: dict[str, Measure]
) -> tuple[pd.DataFrame, Roles] | None:
    """Summaries as runs. Where a setting has several summaries, those are its runs, and this returns None."""
    keys = [*roles.factors, *roles.by]
    if roles.summary is None or not keys:
        return None
    response, (spread, count) = roles.response[0], roles.summary
    spreads, counts = parse_numbers(frame, spread)[0], parse_numbers(frame, count)[0]
    if frame[counts >= 2].duplicated(keys).any():
        return None
    own, wanted = unit_named(measures.get(spread, UNKNOWN).unit), unit_named(measures[response].unit)
    if own and (not wanted or own.base != wanted.base):
        return None
    if own and wanted:
        spreads = spreads * own.size / wanted.size
    if (runs := expanded(frame, response, roles.metrics, spreads, counts)) is None:
        return None
    metrics = [name for name in roles.metrics if runs[name].notna().any()]
    note = f"Each row sums up several runs, whose spread and count ({spread}, {count}) give the noise."
    return runs.drop(columns=ORDER, errors="ignore"), replace(roles, metrics=metrics, notes=[*roles.notes, note])


def _grouped(frame: pd.DataFrame, by: list[str]) -> dict[str, pd.DataFrame]:
    if not by:
        return {"": frame}
    groups = frame.groupby(by, sort=False)
    if len(groups) > MAX_GROUPS:
        raise InputError(f"--by {','.join(by)} makes {len(groups):,} groups; the limit is {MAX_GROUPS:,}. Add --where.")
    return {", ".join(f"{name}={level}" for name, level in zip(by, key, strict=True)): rows for key, rows in groups}


def _without_constants(frame: pd.DataFrame, roles: Roles) -> tuple[Roles, list[str]]:
    levels = {name: set(frame[name].unique()) for name in roles.factors}
    constant = [name for name, found in levels.items() if len(found - {INACTIVE}) < 2]
    notes = [f"{name} is always {max(levels[name])}, so its effect cannot be seen." for name in constant]
    return replace(roles, factors=[name for name in roles.factors if name not in constant]), notes


def _structure(
    frame: pd.DataFrame, roles: Roles, measures: dict[str, Measure], meta: Meta, origin: str | None
) -> Structure:
    levels = {name: ordered_levels(frame[name], meta.levels.get(name, ())) for name in roles.factors}
    numeric = [name for name, found in levels.items() if all(as_number(level) is not None for level in found)]
    continuous = [name for name in numeric if roles.design in SURFACES and len(levels[name]) > 2]
    if roles.design in (*SURFACES, TUNING):
        for name in set(levels) - set(continuous):
            refuse_identifier(name, frame[name], designed=True)
    nested = [name for name in levels if INACTIVE in frame[name].unique()]
    time = next((name for name in (*roles.response, *roles.metrics) if _may_be_time(name, roles, measures)), None)
    return Structure(
        levels=levels,
        responses=tuple(roles.response),
        metrics=tuple(roles.metrics),
        measures=measures,
        scales=scales_of(levels, meta, None if _is_planned(roles, meta) else sample_of(frame), time),
        amounts=amounts_of(levels),
        continuous=frozenset(continuous),
        groups={name: group for name, group in meta.groups.items() if name in levels},
        parents={name: tuple(parents_of(name, frame, roles.factors, meta.parents)) for name in nested},
        in_hooks=frozenset(meta.roles.get(IN_HOOKS, ())),
        block=roles.block,
        plots=tuple(tuple(names) for names in roles.plots),
        status=STATUS if STATUS in frame else None,
        run_order=ORDER if ORDER in frame and ORDER not in levels else None,
        host=HOST if HOST in frame and HOST not in levels else None,
        origin=origin,
        design=roles.design,
    )


def _is_planned(roles: Roles, meta: Meta | None) -> bool:
    return roles.design is not None or bool(meta and meta.plan)


def _may_be_time(name: str, roles: Roles, measures: dict[str, Measure]) -> bool:
    measure = measures[name]
    return measure.kind in TIMES or (name in roles.response and measure.kind is Kind.UNKNOWN)
