"""Several responses at once: the front, and what one response costs in the other."""

from collections.abc import Iterator, Sequence

from doe.analysis.findings import Findings
from doe.analysis.tradeoffs.front import Front
from doe.report.page import Block, Note, Page, Point, Table
from doe.report.sentences.phrases import setting
from doe.report.units import change, count, known, listing, quantity

REPORT_ROWS = 30
MOST_SENTENCES = 4


def front(findings: Findings, rows: int = REPORT_ROWS) -> Page:
    """The settings that no other beats on every response."""
    contested = contested_fronts(findings)
    return Page(_blocks(findings, contested, rows) if contested else [])


def contested_fronts(findings: Findings) -> list[Front]:
    """Those for which there was more than one setting to choose from."""
    return [one for one in findings.fronts if len(one.candidates) > 1]


def has_tradeoff(findings: Findings) -> bool:
    return any(len(one.points) > 1 for one in findings.fronts)


def lone_choices(fronts: Sequence[Front]) -> list[tuple[str, str]]:
    """In words, the circumstance and the setting of fronts that each have one point. One stands for all that agree."""
    choices = [(setting(one.where), _chosen(one)) for one in fronts]
    if len(fronts) > 1 and len({chosen for _, chosen in choices}) == 1:
        return [(f"every {listing(fronts[0].where)}", choices[0][1])]
    return choices


def _chosen(front: Front) -> str:
    return setting({name: level for name, level in front.points[0].setting.items() if name not in front.where})


def _blocks(findings: Findings, fronts: list[Front], most: int) -> Iterator[Block]:
    if not has_tradeoff(findings):
        names = listing(fronts[0].points[0].values, last="or")
        for place, chosen in lone_choices(fronts)[:MOST_SENTENCES]:
            yield Point(
                f"{f'For {place}: ' if place else ''}{chosen} is not clearly beaten on {names} by any one setting."
            )
        return
    yield from (_point(findings, one) for one in fronts[:MOST_SENTENCES])
    points = [point for one in fronts for point in one.points]
    measures = {name: findings.structure.measure(name) for name in points[0].values}
    rows = [
        [str(rank), setting(point.setting), *(quantity(value, measures[name]) for name, value in point.values.items())]
        for rank, point in enumerate(points[:most], start=1)
    ]
    yield Table(["", "setting", *measures], rows, left=(1,))
    if len(points) > most:
        yield Note(f"{len(points) - most:,} more are in the output of --json.")


def _point(findings: Findings, front: Front) -> Point:
    names, place = list(front.points[0].values), f"For {setting(front.where)}: " if front.where else ""
    if len(front.points) == 1:
        return Point(f"{place}{_chosen(front)} is not clearly beaten on {listing(names, last='or')}.")
    statement = f"{len(front.points):,} of {count(len(front.candidates), 'setting')} trade {listing(names)} off."
    if not known(front.price):
        return Point(place + statement)
    paid, bought = (findings.structure.measure(name) for name in names)
    gain = "doubling" if bought.higher_is_better else "halving"
    cost = change(1 / front.price if paid.higher_is_better else front.price, time=paid.is_wall_time)
    return Point(place + statement, [f"On average over them, {gain} {names[1]} makes {names[0]} {cost}."])
