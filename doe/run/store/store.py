"""An experiment's rows and meta file, open for writing.

While it is open, what it holds in memory is the truth: a file that someone replaces or removes is written again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from doe.measure import Measure
from doe.run.store.files import Files, version_of
from doe.run.store.journal import Journal, Row
from doe.run.store.lock import TableLock
from doe.run.store.provenance import with_directions, with_metrics
from doe.tables.format import LIMIT, META_SUFFIX, STATUS, Status, beside
from doe.tables.meta import Meta, encoded, write_meta


class Store:
    """A new store leaves the results that stand in its place alone until its first write."""

    def __init__(
        self,
        files: Files,
        meta: Meta,
        *,
        is_new: bool,
        lock: TableLock | None = None,
        part: Path | None = None,
    ) -> None:
        """`part` is a table of its own, for a job that makes some of the experiment's runs."""
        self.files, self.meta = files, meta
        self.table = part or files.table
        self.set_aside: Path | None = None
        """Where the results that stood here before have gone."""
        self.displaced: list[Path] = []
        """Copies of what others wrote over the table or the meta file meanwhile."""
        self.is_new = is_new
        self._lock = lock
        self._journal = Journal(self.table, ignore_content=is_new)
        self._meta_path = beside(self.table, META_SUFFIX)
        self._meta_version = None if is_new else version_of(self._meta_path)
        self._written: Meta | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.sync()

    @property
    def rows(self) -> Sequence[Row]:
        return self._journal.rows

    @property
    def columns(self) -> Sequence[str]:
        return self._journal.columns

    @property
    def unsuccessful(self) -> list[Row]:
        return [row for row in self.rows if row[STATUS] != Status.OK]

    @property
    def failed(self) -> list[Row]:
        """The unsuccessful runs, but for those that a search stopped as too slow."""
        return [row for row in self.unsuccessful if not row.get(LIMIT)]

    @property
    def has_good_run(self) -> bool:
        return any(row[STATUS] == Status.OK for row in self.rows)

    def update_meta(self, **fields: Any) -> None:
        if self.is_new:
            self.set_aside, self.is_new = self.files.make_room(), False
        self._restore()
        self.meta = replace(self.meta, **fields)
        if self.meta != self._written:
            self._write_meta()

    def new_columns(self, row: Row) -> list[str]:
        return self._journal.new_columns(row)

    def record(self, *rows: Row, measures: Mapping[str, Measure] | None = None) -> None:
        """The rows are in the table when this returns. The meta file goes first, so that it always covers them."""
        if added := [name for row in rows for name in self.new_columns(row)]:
            roles = with_metrics(self.meta.roles, [*self.columns, *added])
            known = {**(measures or {}), **self.meta.measures}
            if not self.rows:
                roles = with_directions(roles, known)
            self.update_meta(roles=roles, measures=known)
        self._restore()
        self._journal.append(*rows)

    def revise(self, rows: Sequence[Row]) -> None:
        """The same runs, with other cells."""
        if rows != self.rows:
            self._restore()
            self._journal.revise(rows, self.meta.roles["factors"])

    def withdraw(self, rows: Sequence[Row]) -> None:
        """Move rows to the table of attempts. If this is interrupted and done again, none is there twice."""
        with Journal(self.files.attempts) as attempts:
            known = set(map(_filled, attempts.rows))
            attempts.append(*(row for row in rows if _filled(row) not in known))
        withdrawn = set(map(_filled, rows))
        self._restore()
        self._journal.keep_only([row for row in self.rows if _filled(row) not in withdrawn])

    def sync(self) -> None:
        """All that was recorded is on the disk when this returns."""
        try:
            self._restore()
        finally:
            self._journal.close()

    def _restore(self) -> None:
        """An editor, `git stash` or `doe import` may have put other files in the place of ours."""
        table_replaced = self._journal.was_replaced
        meta_replaced = version_of(self._meta_path) != self._meta_version
        if self.is_new or not (table_replaced or meta_replaced):
            return
        if self._lock:
            self._lock.renew()
        self.table.parent.mkdir(parents=True, exist_ok=True)
        if meta_replaced:
            self._keep_if_it_adds(self._meta_path, encoded(self.meta))
            self._write_meta()
        if table_replaced:
            self._keep_if_it_adds(self.table, self._journal.content)
            self._journal.write_again()

    def _keep_if_it_adds(self, path: Path, ours: bytes) -> None:
        if path.is_file() and not ours.startswith(path.read_bytes()):
            self.displaced.append(self.files.keep_copy(path))

    def _write_meta(self) -> None:
        write_meta(self.table, self.meta)
        self._written, self._meta_version = self.meta, version_of(self._meta_path)


def _filled(row: Row) -> frozenset[tuple[str, str]]:
    return frozenset((name, cell) for name, cell in row.items() if cell)
