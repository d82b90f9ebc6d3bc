"""An experiment's profiles, from each execution's raw samples to the file beside its table."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from doe.collectors.execution import Measurement
from doe.profile.file import PROFILE_SUFFIX, ProfileWriter, RunKey, copy_lines
from doe.profile.tally import Tally, of_one_run
from doe.run.store.files import Files
from doe.run.store.journal import Row
from doe.tables.format import ORDER, STARTED, beside

if TYPE_CHECKING:
    from doe.profile.namer import Namer


class Profiles(ExitStack):
    def __init__(self, project: Path, files: Files, table: Path) -> None:
        """`table` is the one that gets the rows, which in a job is a part of the experiment's."""
        super().__init__()
        self._folders = project, files.builds, files.runs, files.scratch
        self._writer = self.enter_context(closing(ProfileWriter(beside(table, PROFILE_SUFFIX).absolute())))

    @cached_property
    def _namer(self) -> "Namer":
        from doe.profile.namer import Namer  # Short runs never need it.
        from doe.profile.sources import SourceNames

        return self.enter_context(closing(Namer(SourceNames(*self._folders))))

    def name(self, measurement: Measurement, began_s: float, binaries: Collection[str]) -> Tally:
        """Call this before any hook, which may remove the program."""
        if (samples := measurement.samples) and samples.stacks:
            tally = self._namer.of_samples(samples, began_s)
            tally.regions = {name: self._namer.of_samples(part, began_s) for name, part in samples.regions.items()}
            return tally
        if measurement.line_counts:
            return self._namer.of_counts(measurement.line_counts, binaries)
        return Tally()

    def save(self, row: Row, passes: Sequence[Tally]) -> None:
        """Call this before the row is recorded, so that no kill leaves a row without its profile."""
        if any(passes):
            self._writer.append(_key(row), of_one_run(passes))


def copy_profiles(part: Path, table: Path, rows: Iterable[Row]) -> None:
    """Bring the profiles of a job's rows to the experiment's table."""
    copy_lines(beside(part, PROFILE_SUFFIX), beside(table, PROFILE_SUFFIX), map(_key, rows))


def _key(row: Row) -> RunKey:
    return int(row[ORDER]), row[STARTED]
