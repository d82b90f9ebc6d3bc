"""The profiles that are stored beside tables, matched to their rows."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from doe.analysis.hotspots.profile import Profile
from doe.profile.file import PROFILE_SUFFIX
from doe.profile.read import StoredProfiles
from doe.tables.format import ORDER, STARTED, beside
from doe.tables.read import Source


def profiles_beside(sources: Sequence[Source]) -> StoredProfiles:
    files = [Path(source) for source in sources if not isinstance(source, pd.DataFrame)]
    return StoredProfiles([beside(file, PROFILE_SUFFIX) for file in files if file.is_file()])


def profile_of(rows: pd.DataFrame, stored: StoredProfiles) -> Profile | None:
    """The samples of these rows, if any has some. A run is known by its order and its start, as they were stored."""
    if ORDER not in rows or STARTED not in rows:
        return None
    orders = pd.to_numeric(rows[ORDER], errors="coerce")
    return stored.of_rows(list(zip(orders, rows[STARTED], strict=True)))
