"""What a user may say about a table."""

from collections.abc import Sequence
from dataclasses import dataclass

Names = str | Sequence[str]


def names(given: Names) -> list[str]:
    """A list as it is; "a,b" is two names, and "none" is no name."""
    if not isinstance(given, str):
        return list(given)
    return [] if given == "none" else [name.strip() for name in given.split(",") if name.strip()]


def texts(given: str | Sequence[str]) -> list[str]:
    """A list as it is, and one text as a list of one."""
    return [given] if isinstance(given, str) else list(given)


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """A role that is None comes from the meta file, or else is inferred."""

    factors: Sequence[str] | None = None
    response: Sequence[str] | None = None
    metrics: Sequence[str] | None = None
    maximize: Sequence[str] = ()
    minimize: Sequence[str] = ()
    """With `maximize`, overrides the direction that a column's name or unit suggests."""
    block: str | None = None
    plots: Sequence[Sequence[str]] = ()
    where: Sequence[str] = ()
    """Filters that all hold of a row: `opt=O2,O3`, `opt!=O0`, `n>=1000`."""
    by: Sequence[str] = ()
    """Columns whose values mark groups that are analysed apart."""
    pivot: Sequence[str] = ()
    """For a long table: the column of names and the column of values."""
    name_pattern: str | None = None
    """Factors in the files' names: `{opt}_t{threads}_*.csv`."""
    baseline_factor: str | None = None
    """A column that must be among the factors."""
