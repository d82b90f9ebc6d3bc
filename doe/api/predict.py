"""`doe predict`."""

import os
from collections.abc import Sequence
from pathlib import Path

from doe.analysis.linear.threads import one_thread
from doe.prediction.answer import PredictionOptions, answer
from doe.prediction.functions import ProfileSource
from doe.prediction.query import is_typed, read_query
from doe.prediction.result import Prediction
from doe.prediction.stored import save_prediction
from doe.report.sentences.where import place
from doe.tables.join import listed
from doe.tables.options import Names, TableOptions, names, texts
from doe.tables.parse.columns import find_column
from doe.tables.profiles import profile_of, profiles_beside
from doe.tables.read import Source
from doe.tables.shape import shaped


@one_thread()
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

    `at` is a table, or settings such as "n=1000,2000,solver=direct".
    `best` names factors to choose: a query without them gets the best of their measured levels for each row, and in a
    query with them the best row of each input is marked. `time_limit` adds a limit that 99 runs in 100 stay within.
    """
    options = PredictionOptions(
        response=response,
        factors=None if factors is None else names(factors),
        by=names(by),
        features=names(features),
        best=names(best),
        maximize=names(maximize),
        time_limit=time_limit,
    )
    sources, query = listed(tables), read_query(at)
    # A column that the query or an option names must not be reshaped away.
    inputs = [*query.columns, *(options.factors or ()), *options.by, *options.features, *options.best]
    table, _ = shaped(
        sources, TableOptions(factors=inputs, response=[response] if response else None, where=texts(where))
    )
    if is_typed(at):  # A table of questions may carry labels of its own, but an unknown name that was typed is a slip.
        for name in query.columns:
            find_column(table.frame, name, "--at")
    profile = ProfileSource(lambda: profile_of(table.frame, profiles_beside(sources)), place)
    prediction = answer(table, query, options, profile)
    if output is not None:
        save_prediction(prediction, Path(output))
    return prediction
