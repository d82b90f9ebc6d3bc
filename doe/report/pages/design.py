"""What was run, and on what."""

from collections.abc import Iterator, Mapping

from doe.report.display import Analysis
from doe.report.page import Page, Table
from doe.report.sentences.phrases import level_name
from doe.report.sentences.source import reading_notes
from doe.report.units import IN_BYTES, count, listing, names_by_value, quantity
from doe.tables.format import STARTED

MOST_LEVELS_NAMED = 12
MOST_COUNTERS_NAMED = 20


def design(findings: Analysis) -> Page:
    """The design, its factors and levels, the machine, and where each counter came from."""
    structure = findings.structure
    rows = [
        [
            factor,
            structure.groups.get(factor, ""),
            f"{len(levels):,}",
            listing(map(level_name, levels), MOST_LEVELS_NAMED),
        ]
        for factor, levels in structure.levels.items()
    ]
    factors = Table(["factor", "group", "levels", ""], rows, left=(0, 1, 3)).trimmed()
    facts = Table(["", ""], [[name, fact] for name, fact in _facts(findings) if fact], left=(0, 1))
    return Page([_size(findings), *reading_notes(findings), factors, facts])


def runs_made(findings: Analysis) -> str:
    """`96 runs of 32 settings`."""
    runs, factors = count(findings.rows.read, "run"), list(findings.structure.factors)
    return f"{runs} of {count(len(findings.data[factors].drop_duplicates()), 'setting')}" if factors else runs


def _size(findings: Analysis) -> str:
    structure, data = findings.structure, findings.data
    parts = [runs_made(findings)]
    if structure.block and (blocks := data[structure.block].nunique()) > 1:
        parts.append(f"in {blocks:,} blocks")
    if structure.plots:
        parts.append("as a split plot" if len(structure.plots) == 1 else "as a split-split plot")
    return ", ".join(parts) + "." + (f" Design: {structure.design}." if structure.design else "")


def _facts(findings: Analysis) -> Iterator[tuple[str, str]]:
    data, meta = findings.data, findings.meta
    if STARTED in data and (times := sorted(filter(None, data[STARTED].dropna()))):
        yield "measured", " to ".join(dict.fromkeys(time[:16].replace("T", " ") for time in (times[0], times[-1])))
    if findings.structure.host:
        yield "run on", listing(data[findings.structure.host].dropna().unique())
    if meta is None:
        return
    yield "command", _text("command", meta.plan.get("command"))
    yield "seed", _text("seed", meta.seed)
    machine = {name: _text(name, fact) for name, fact in meta.machine.items() if name != "host"}
    yield from ((name, machine.pop(name, "")) for name in ("processor", "caches", "system"))
    rest = (f"{name.removesuffix('_bytes').replace('_', ' ')}: {fact}" for name, fact in machine.items() if fact)
    yield "machine", "; ".join(rest)
    for source, names in names_by_value(meta.counters).items():
        yield f"counted by {source}", listing(names, MOST_COUNTERS_NAMED)
    for reason, names in names_by_value(meta.uncounted).items():
        yield "not counted", f"{listing(names, MOST_COUNTERS_NAMED)}: {reason}"


def _text(name: str, fact: object) -> str:
    """A value from the meta file, of any of JSON's types."""
    if isinstance(fact, Mapping):
        return ", ".join(f"{key} {_text(key, value)}" for key, value in fact.items() if value is not None)
    if isinstance(fact, list):
        return " ".join(_text(name, item) for item in fact)
    if isinstance(fact, bool):
        return "yes" if fact else "no"
    if isinstance(fact, int) and name.endswith("_bytes"):
        return quantity(fact, IN_BYTES)
    return "" if fact is None else str(fact)
