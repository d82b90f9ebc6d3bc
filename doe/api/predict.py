"""`doe predict`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from doe.analysis.hotspots.profile import Profile
from doe.prediction.answer import PredictionOptions, answer
from doe.prediction.functions import ProfileSource
from doe.prediction.result import Prediction
from doe.prediction.stored import save_prediction
from doe.profile.file import PROFILE_SUFFIX
from doe.report.sentences.where import place
from doe.tables.format import WALL_TIME, beside
from doe.tables.join import listed
from doe.tables.load import load_table
from doe.tables.options import Names, TableOptions, names, texts
from doe.tables.read import Source, read_table
from doe.tables.shape import shaped
from doe.tables.table import RawTable


def predict(
    tables: Source | Sequence[Source],
    at: Source,
    *,
    response: str | None = None,
    factors: Names | None = None,
    by: Names = (),
    features: Names = (),
    where: str | Sequence[str] = (),
    best: Names = (),
    maximize: Names = (),
    time_limit: bool = False,
    output: str | os.PathLike[str] | None = None,
) -> Prediction:
    """Predict the response for each row of `at` from the measured `tables`.

    `best` names factors to choose: a query without them gets the best of their measured levels for each row, and in a
    query with them the best row of each input is marked. `time_limit` adds a limit that 99 runs in 100 stay within.
    """
    sources, filters = listed(tables), TableOptions(where=texts(where))
    table, _ = shaped(sources, filters)
    options = PredictionOptions(
        response=response,
        factors=None if factors is None else names(factors),
        by=names(by),
        features=names(features),
        best=names(best),
        maximize=names(maximize),
        time_limit=time_limit,
    )
    prediction = answer(table, read_table(at), options, ProfileSource(lambda: _profile(sources, filters, table), place))
    if output is not None:
        save_prediction(prediction, Path(output))
    return prediction


def _profile(sources: Sequence[Source], filters: TableOptions, table: RawTable) -> Profile | None:
    """The samples of the table's rows. This reads the sources again, which a pipe would not allow."""
    files = [Path(source) for source in sources if not isinstance(source, pd.DataFrame)]
    if not all(file.is_file() for file in files) or not any(beside(file, PROFILE_SUFFIX).exists() for file in files):
        return None
    if WALL_TIME not in table.frame:
        return None
    return load_table(sources, replace(filters, factors=(), response=[WALL_TIME], metrics=())).profile
