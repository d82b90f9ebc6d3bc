"""What to choose: the best setting for each size or environment."""

from collections.abc import Iterator, Mapping, Sequence

from doe.analysis.anova.effects.results import Advice, Optimum
from doe.analysis.anova.results import Anova
from doe.report.page import Point
from doe.report.sentences.phrases import level_name, setting
from doe.report.units import count, estimate, known, listing, quantity

MOST_TIES_NAMED = 2
MOST_PIECES = 6


def best_points(anova: Anova) -> Iterator[Point]:
    """Where the baseline's factor is all there is to choose, its comparisons have said it."""
    advice = anova.advice
    if anova.required and not anova.best:
        yield Point(f"No setting that finished meets {listing(anova.required)}.", warning=True)
    elif anova.required:
        yield Point(f"Only the settings that meet {listing(anova.required)} can be best.")
    if advice and anova.comparisons and all(set(piece.setting) == {anova.comparisons[0].factor} for piece in advice):
        return
    if len(advice) == 1 and not advice[0].where:
        yield _best(advice[0], anova)
    elif advice:
        yield Point(f"The best setting for each {listing(advice[0].where)}:", [*_for_each(advice, anova)])
    yield from _predicted_points(anova)


def use_points(anova: Anova) -> Iterator[Point]:
    """The same as advice, for a first page."""
    match anova.advice:
        case [advice] if not advice.where:
            scope = "the best that was run at each" if advice.has_gaps else "whatever the"
            everywhere = f", {scope} {listing(advice.holds_for)}" if advice.holds_for else ""
            conditions = [f"It is the best that meets {listing(anova.required)}."] if anova.required else []
            yield Point(f"Use {setting(advice.setting)}{everywhere}.", [*conditions, *_best(advice, anova).details])
            yield from _predicted_points(anova)
        case _:
            yield from best_points(anova)


def aim_points(anova: Anova) -> Iterator[Point]:
    """One response's best, where several pull different ways."""
    aim = f"For {'high' if anova.measure.higher_is_better else 'low'} {anova.column}"
    match anova.advice:
        case [advice] if not advice.where:
            yield Point(f"{aim}, use {setting(advice.setting)}.")
        case [advice, *_]:
            yield Point(f"{aim}, the choice depends on {listing(advice.where)}: see the best settings below.")


def _predicted_points(anova: Anova) -> Iterator[Point]:
    if anova.optimum and anova.surfaces:
        yield Point(f"Best predicted setting: {setting(anova.optimum.setting)}.", [*_optimum(anova.optimum, anova)])


def _direction(anova: Anova) -> str:
    return "highest" if anova.measure.higher_is_better else "lowest"


def _best(advice: Advice, anova: Anova) -> Point:
    scope = "among those run at each" if advice.has_gaps else "for every"
    everywhere = f", {scope} {listing(advice.holds_for)}" if advice.holds_for else ""
    rank = f"Best of {count(advice.candidates, 'setting')}" if advice.candidates > 1 else "The only setting left"
    statement = f"{rank}{everywhere}: {setting(advice.setting)}."
    details = [*_qualifications(advice, anova)]
    if known(advice.mean):
        among = " of those that always finished" if advice.ruled_out else ""
        among = " of those that qualify" if anova.required else among
        figure = quantity(advice.mean, anova.measure)
        if advice.averaged_over:
            figure += f" on average over {listing(advice.averaged_over)}"
        lead = f"It has the {_direction(anova)} {anova.column}{among}," if advice.leads else f"Its {anova.column} is"
        details.insert(0, f"{lead} {figure}.")
    elif advice.holds_for and not advice.leads:
        details.insert(0, "In some cases it only ties: another measured better, within the noise or the margin.")
    return Point(statement, [" ".join(details)] if details else [])


def _for_each(advice: Sequence[Advice], anova: Anova) -> Iterator[str]:
    """A line for each of a few circumstances; of many, a line for each choice."""
    if len(advice) <= MOST_PIECES:
        for piece in advice:
            figure = f" ({quantity(piece.mean, anova.measure)})" if known(piece.mean) else ""
            yield " ".join(
                [f"For {setting(piece.where)}: {setting(piece.setting)}{figure}.", *_qualifications(piece, anova)]
            )
        return
    places: dict[str, list[str]] = {}
    for piece in advice:
        places.setdefault(setting(piece.setting), []).append(" with ".join(map(level_name, piece.where.values())))
    for choice in sorted(places, key=lambda choice: -len(places[choice]))[:MOST_PIECES]:
        yield f"{choice} for {listing(places[choice], 4)}."
    if len(places) > MOST_PIECES:
        yield f"{count(len(places) - MOST_PIECES, 'more choice')} and all ties are in the output of --json."


def _qualifications(advice: Advice, anova: Anova) -> Iterator[str]:
    if 0 < advice.tie_count <= MOST_TIES_NAMED:
        changes = "; or ".join(setting(_changes(advice.setting, tie)) for tie in advice.ties)
        yield f"Not clearly worse: {'the same with ' if len(advice.setting) > 1 else ''}{changes}."
    elif advice.tie_count:
        yield f"{count(advice.tie_count, 'other setting')} are not clearly worse."
    if lost := advice.ruled_out:
        figure = quantity(lost.mean, anova.measure)
        cause = "it does not qualify" if anova.required else "not all of its runs finished"
        yield f"{setting(lost.setting)} measured better, {figure}, but is ruled out: {cause}."
    if predicted := advice.predicted:
        changes = setting(_changes({**advice.where, **advice.setting}, predicted.setting))
        figure = estimate(predicted.mean, predicted.low, predicted.high, anova.measure)
        yield f"With {changes}, which was not run, the model predicts {figure}."


def _changes(chosen: Mapping[str, str], other: Mapping[str, str] | Mapping[str, float | str]) -> dict[str, float | str]:
    return {factor: level for factor, level in other.items() if chosen.get(factor, level) != level} or dict(other)


def _optimum(optimum: Optimum, anova: Anova) -> Iterator[str]:
    value = estimate(optimum.mean, optimum.low, optimum.high, anova.measure)
    yield f"The model gives the {_direction(anova)} {anova.column} there, {value}. Run that setting to confirm it."
    if optimum.at_edge:
        yield f"It is at the end of the range of {listing(optimum.at_edge)}, so better may lie beyond."
