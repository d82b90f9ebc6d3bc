"""A prediction in sentences and tables."""

from collections.abc import Hashable, Iterator, Mapping
from itertools import islice
from typing import Any

import pandas as pd

from doe.prediction.models.sum_of_parts import REST
from doe.prediction.result import BEST, OUTSIDE, TIME_LIMIT, GroupFit, Prediction, mean_errors
from doe.report.page import Block, Code, Heading, Note, Page, Point, Table
from doe.report.strict_json import to_json
from doe.report.units import count, estimate, interval, listing, percent, quantity
from doe.tables.parse.columns import label, match_name

MOST_ROWS = 20
MOST_DIVIDED_ROWS = 3
MOST_PARTS_SHOWN = 8
MOST_LEADERS = 4


def prediction_summary(prediction: Prediction) -> Page:
    """How well it predicts, the predictions, their parts, and the formulas."""
    return Page([*prediction_answer(prediction), *prediction_details(prediction)])


def prediction_answer(prediction: Prediction) -> Page:
    """How well it predicts, and the predictions."""
    return Page([*_trust(prediction), *_rows(prediction)])


def prediction_details(prediction: Prediction) -> Page:
    """The parts of the predictions, the formulas, and what was done with the runs."""
    notes = map(Note, prediction.notes)
    return Page([*_parts(prediction), *_largest_groups(prediction), *_formulas(prediction), *notes])


def prediction_json(prediction: Prediction) -> str:
    return to_json(
        {
            "roles": prediction.roles,
            "unit": prediction.measure.unit,
            "fits": prediction.fits,
            "rows": prediction.table.to_dict("records"),
            "parts": prediction.parts.to_dict("records"),
            "timeouts": prediction.timeouts.to_dict("records"),
            "notes": prediction.notes,
        }
    )


def group_name(fit: GroupFit) -> str:
    return ", ".join(f"{name} = {level}" for name, level in fit.group.items())


def naming_columns(prediction: Prediction) -> list[str]:
    """The query's headings that tell its rows apart."""
    roles = prediction.roles
    names = [*roles.by, *roles.factors] or roles.features
    return [match_name(name, prediction.table.columns) or name for name in names]


def row_name(prediction: Prediction, row: int) -> str:
    return ", ".join(f"{name} = {label(prediction.table[name].iloc[row])}" for name in naming_columns(prediction))


def divided_rows(prediction: Prediction, most: int) -> list[int]:
    """The rows whose parts are shown. Of many, those with the largest prediction, in the query's order."""
    if prediction.parts.empty:
        return []
    rows = prediction.table.predicted.iloc[prediction.parts.row.unique()]
    return sorted(rows.nlargest(most).index)


def _trust(prediction: Prediction) -> Iterator[Block]:
    tested, table = prediction.tested, prediction.table
    methods = listing(dict.fromkeys(fit.method for fit in prediction.fits))
    learnt = count(sum(fit.settings for fit in prediction.fits), "measured setting")
    yield Point(f"{prediction.roles.response} is predicted by {methods}, from {learnt}.")
    if tested.empty:
        yield Point("Too few settings were measured to hold any out, so the error is unknown.", warning=True)
    else:
        ours, simple = map(percent, mean_errors(tested))
        yield Point(
            f"On {count(len(tested), 'setting')} held out it errs by {ours} on average; the baseline errs by {simple}.",
            ["The baseline is a power law in the numbers, times one factor for each level."],
        )
    if not prediction.timeouts.empty and any(table[OUTSIDE]):
        text = "A timeout gives only a lower bound. Measure with a longer one before you trust an upper end beyond it."
        yield Point(text, [_timeout(prediction, row) for row in prediction.timeouts.head(3).to_dict("records")], True)
    if far := [reason for reason in table[OUTSIDE] if reason]:
        text = f"Far outside the runs that finished, so trust them less: {len(far):,} of {count(len(table), 'row')}."
        yield Point(text, list(dict.fromkeys(far))[:3], warning=True)


def _timeout(prediction: Prediction, row: Mapping[Hashable, Any]) -> str:
    roles = prediction.roles
    setting = ", ".join(f"{name} = {label(row[name])}" for name in [*roles.by, *roles.factors] or roles.features)
    return f"{setting} takes more than {quantity(row[roles.response], prediction.measure)}."


def _rows(prediction: Prediction) -> Iterator[Block]:
    table = prediction.table
    if BEST in table:
        table = table[table[BEST].astype(str) == "True"]
    names = naming_columns(prediction)
    limits = table.get(TIME_LIMIT, pd.Series("", table.index))
    rows = [
        [
            *(label(row[name]) for name in names),
            quantity(row["predicted"], prediction.measure),
            interval(row["low"], row["high"], prediction.measure),
            quantity(row["baseline"], prediction.measure),
            limit,
        ]
        for row, limit in zip(table.head(MOST_ROWS).to_dict("records"), limits, strict=False)
    ]
    yield Heading("The best of each input" if BEST in table else "Predictions")
    yield Table([*names, "predicted", "90% interval", "baseline", "time limit"], rows, range(len(names))).trimmed()
    if len(table) > MOST_ROWS:
        yield Note(f"{count(len(table) - MOST_ROWS, 'more row')}: -o writes them all.")


def _parts(prediction: Prediction) -> Iterator[Block]:
    shown, measure = divided_rows(prediction, MOST_DIVIDED_ROWS), prediction.measure
    for row in shown:
        parts = prediction.parts[prediction.parts.row == row]
        yield Heading(f"Parts at {row_name(prediction, row)}")
        yield _largest_part(parts)
        cells = [
            [
                part["part"],
                quantity(part["predicted"], measure),
                interval(part["low"], part["high"], measure),
                percent(part["share"]),
                percent(part["measured_share"]),
            ]
            for part in parts.head(MOST_PARTS_SHOWN).to_dict("records")
        ]
        yield Table(["part", "predicted", "90% interval", "share", "at the nearest run"], cells)
        if parts.share.sum() > 1.001:
            yield Note("The parts overlap, so their shares do not add up.")
    if shown and (prediction.parts.row.nunique() > len(shown) or len(parts) > MOST_PARTS_SHOWN):
        yield Note("--json has every part of every row.")


def _largest_part(parts: pd.DataFrame) -> Point:
    """`parts` are one row's, largest first."""
    first, *others = parts.to_dict("records")
    name = "What no part covers" if first["part"] == REST else first["part"]
    rivals = [part["part"] for part in others if part["high"] > first["predicted"] or part["predicted"] > first["low"]]
    verb = "is likeliest to be" if rivals else "will be"
    details = [f"{listing(rivals, last='or')} may be as large."] if rivals else []
    former = parts.part.iloc[int(parts.measured_share.to_numpy().argmax())]
    if former != first["part"]:
        details.append(f"At the nearest setting that was run, {former} is the largest.")
    return Point(f"{name} {verb} the largest part, with {percent(first['share'])}.", details)


def _largest_groups(prediction: Prediction) -> Iterator[Block]:
    """For a long table, with a curve for each region or kernel: which of them leads at each size."""
    table, roles = prediction.table, prediction.roles
    if len(roles.by) != 1 or BEST in table or not all(fit.is_curve for fit in prediction.fits):
        return
    group, *factors = naming_columns(prediction)
    largest_first = table.sort_values("predicted", ascending=False)
    settings = (rows for _, rows in largest_first.groupby(factors, sort=False) if rows[group].nunique() > 1)
    for number, rows in enumerate(islice(settings, MOST_DIVIDED_ROWS)):
        if not number:
            yield Heading(f"The largest by {group}")
        setting = ", ".join(f"{name} = {label(rows[name].iloc[0])}" for name in factors)
        leaders = rows.drop_duplicates(group).head(MOST_LEADERS).to_dict("records")
        yield Point(
            f"At {setting}, in order:",
            [
                f"{label(row[group])}: {estimate(row['predicted'], row['low'], row['high'], prediction.measure)}"
                for row in leaders
            ],
        )


def _formulas(prediction: Prediction) -> Iterator[Block]:
    fits = [fit for fit in prediction.fits if fit.formula]
    if fits:
        which = "" if prediction.timeouts.empty else " to the runs that finished"
        yield Heading(f"The single formula that comes closest{which}")
    if len(fits) == 1:
        yield Code(f"{prediction.roles.response} = {fits[0].formula}")
    elif fits:
        rows = [[group_name(f), str(f.formula), percent(f.error), percent(f.baseline_error)] for f in fits[:MOST_ROWS]]
        yield Table(["group", prediction.roles.response, "held-out error", "baseline's"], rows, (0, 1))
        if len(fits) > MOST_ROWS:
            yield Note(f"{count(len(fits) - MOST_ROWS, 'more group')}: --json has them all.")
