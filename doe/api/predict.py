"""`doe predict`."""

import os
from collections.abc import Sequence
from pathlib import Path

from doe.prediction.answer import PredictionOptions, answer
from doe.prediction.functions import ProfileSource
from doe.prediction.result import Prediction
from doe.prediction.stored import save_prediction
from doe.report.sentences.where import place
from doe.tables.join import listed
from doe.tables.options import Names, TableOptions, names, texts
from doe.tables.profiles import profile_of, profiles_beside
from doe.tables.read import Source, read_table
from doe.tables.shape import shaped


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
    profile = ProfileSource(lambda: profile_of(table.frame, profiles_beside(sources)), place)
    prediction = answer(table, read_table(at), options, profile)
    if output is not None:
        save_prediction(prediction, Path(output))
    return prediction
