"""Several tables as one, with each row's origin, and the factors that the files' names hold."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from doe.errors import InputError
from doe.tables.meta import Meta
from doe.tables.parse.columns import labels, match_name
from doe.tables.read import FRAME_NAME, Source, read_source
from doe.tables.table import RawTable, check_size

ORIGIN = "origin"
MAX_WILDCARDS = 12


def listed(tables: Source | Sequence[Source]) -> list[Source]:
    return [tables] if isinstance(tables, str | os.PathLike | pd.DataFrame) else list(tables)


def names_of(sources: Sequence[Source]) -> list[str]:
    unnamed = FRAME_NAME if len(sources) == 1 else "table {}"
    return [unnamed.format(i) if isinstance(s, pd.DataFrame) else os.fspath(s) for i, s in enumerate(sources, start=1)]


def read_all(sources: Sequence[Source], name_pattern: str | None = None) -> RawTable:
    if not sources:
        raise InputError("No table was given. Name at least one file.")
    names = names_of(sources)
    origins = _origins(names)
    pattern = _compiled(name_pattern) if name_pattern else None
    tables = [read_source(source, name) for source, name in zip(sources, names, strict=True)]
    added = [_named_levels(name, pattern, name_pattern) if pattern else {} for name in names]
    if len(tables) > 1:
        taken = any(ORIGIN in table.frame for table in tables)
        added = [levels | {"file" if taken else ORIGIN: origin} for levels, origin in zip(added, origins, strict=True)]
    joined = _joined(tables)
    if clash := [name for name in added[0] if name in joined.frame]:
        raise InputError(f"The tables already have a column {clash[0]!r}. Rename it there or in --name-pattern.")
    lengths = [len(table.frame) for table in tables]
    front = pd.DataFrame(added, dtype="str").loc[pd.RangeIndex(len(tables)).repeat(lengths)]
    frame = pd.concat([front.set_axis(joined.frame.index), joined.frame], axis=1) if added[0] else joined.frame
    origin = list(added[0])[-1] if len(tables) > 1 else joined.origin
    return replace(joined, frame=frame, origin=origin, named=tuple(pattern.groupindex) if pattern else ())


def _origins(names: list[str]) -> list[str]:
    """Short names: the paths without the folders and the ending that all share."""
    paths = [Path(name).absolute() for name in names]
    seen: set[str] = set()
    for name, path in zip(names, paths, strict=True):
        if os.path.realpath(path) in seen:
            raise InputError(f"{name} is given twice, which would count its runs twice. Name it once.")
        seen.add(os.path.realpath(path))
    top = os.path.commonpath([path.parent for path in paths])
    paths = [path.relative_to(top) for path in paths]
    if len(paths) > 1 and len({path.name for path in paths}) == 1:
        return [path.parent.as_posix() for path in paths]
    same_ending = len({path.suffix for path in paths}) == 1
    return [path.as_posix().removesuffix(path.suffix if same_ending else "") for path in paths]


def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\{[^{}]*\}|\*)", pattern.rstrip("/"))
    names = [piece[1:-1] for piece in pieces[1::2] if piece != "*"]
    if not names or len(set(names)) < len(names) or not all(map(str.isidentifier, names)):
        raise InputError(f"--name-pattern {pattern}: name each factor once, in braces, as in '{{opt}}_{{size}}_*.csv'.")
    if len(pieces) // 2 > MAX_WILDCARDS:
        raise InputError(f"--name-pattern {pattern} has more than {MAX_WILDCARDS} names and stars. Use fewer.")
    # Each wildcard ends at the first place where the text after it fits, so matching never backtracks.
    parts = [re.escape(pieces[0])]
    for position in range(1, len(pieces), 2):
        wildcard = "[^/]*?" if pieces[position] == "*" else f"(?P<{pieces[position][1:-1]}>[^/]+?)"
        ending = r"(?:\.[A-Za-z]\w*)?$" if position == len(pieces) - 2 else ""
        parts.append(f"(?>{wildcard}{re.escape(pieces[position + 1])}{ending})")
    return re.compile("/" + "".join(parts).removeprefix("/"))


def _named_levels(name: str, pattern: re.Pattern[str], typed: str | None) -> dict[str, str]:
    if not (found := pattern.search(Path(name).absolute().as_posix())):
        raise InputError(f"{name} does not fit --name-pattern {typed}. Use * for the parts that are not factors.")
    return found.groupdict()


def _joined(tables: list[RawTable]) -> RawTable:
    if len(tables) == 1:
        return tables[0]
    tables = _in_agreement(tables)
    headings: dict[str, None] = {}
    frames = []
    for table in tables:
        new = [name for name in table.frame.columns if name not in headings]
        others = [name for name in headings if name not in table.frame] if new else []
        spelling = {name: known for name in new if (known := match_name(name, others))}
        frames.append(table.frame.rename(columns=spelling) if spelling else table.frame)
        headings |= dict.fromkeys(frames[-1].columns)
    check_size("The joined table", sum(map(len, frames)), len(headings))
    frame = pd.concat(frames)
    for name, dtype in frame.dtypes.items():
        if dtype.kind not in "fiu":
            frame[name] = labels(frame, str(name))
    notes = tuple(dict.fromkeys(note for table in tables for note in table.notes))
    metas = [table.meta for table in tables if table.meta]
    return RawTable(frame, _merged(metas) if metas else None, notes, any(table.unfinished for table in tables))


def _in_agreement(tables: list[RawTable]) -> list[RawTable]:
    """A column is exact only if it is in every table. Where its units differ, its cells name them, to be converted."""
    declared = [item for table in tables if table.meta for item in table.meta.measures.items()]
    inexact = {name for name, measure in declared if not measure.exact}
    units = Counter(name for name, _ in {(name, measure.unit) for name, measure in declared if measure.unit})
    agreed = []
    for table in tables:
        if table.meta is None:
            agreed.append(table)
            continue
        frame, measures = table.frame, {}
        for name, measure in table.meta.measures.items():
            measures[name] = replace(measure, exact=False) if measure.exact and name in inexact else measure
            if units[name] > 1 and name in frame:
                cells = labels(frame, name)
                frame = frame.assign(**{name: cells.mask(cells != "", cells + f" {measure.unit}")})
        agreed.append(replace(table, frame=frame, meta=replace(table.meta, measures=measures)))
    return agreed


def _merged(metas: list[Meta]) -> Meta:
    """The first experiment's description, widened by the others' columns and levels."""
    planned = [meta.planned_runs for meta in metas if meta.planned_runs]
    return replace(
        metas[0],
        roles=_united(meta.roles for meta in metas),
        levels=_united(meta.levels for meta in metas),
        parents=_united(meta.parents for meta in metas),
        parts=_united(meta.parts for meta in metas),
        measures={name: measure for meta in reversed(metas) for name, measure in meta.measures.items()},
        groups={name: group for meta in reversed(metas) for name, group in meta.groups.items()},
        counters={name: source for meta in metas for name, source in meta.counters.items()},
        contradictions={name: text for meta in metas for name, text in meta.contradictions.items()},
        stopping=next((meta.stopping for meta in metas if meta.stopping), {}),
        planned_runs=sum(planned) if len(planned) == len(metas) else None,
    )


def _united(mappings: Iterable[dict[str, list[str]]]) -> dict[str, list[str]]:
    united: dict[str, dict[str, None]] = {}
    for mapping in mappings:
        for key, values in mapping.items():
            united.setdefault(key, {}).update(dict.fromkeys(values))
    return {key: list(values) for key, values in united.items()}
