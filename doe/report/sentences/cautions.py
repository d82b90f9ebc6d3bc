"""What limits the findings."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from doe.analysis.anova.cleaning.results import Disparity, Drift, Hindrance, Queueing, Stray
from doe.analysis.anova.results import Anova
from doe.analysis.findings import FailingLevel, Findings
from doe.report.page import Note, Point
from doe.report.sentences.phrases import setting
from doe.report.sentences.queueing import queueing_text
from doe.report.units import change, count, listing, percent, quantity

MOST_FAILING_NAMED = 4
MOST_STRAYS_NAMED = 3
TUNING = (
    "These are tuning trials, not a designed experiment: the search chose its settings by their results, "
    "so no effect is tested. To see the search, run doe report with no options."
)
UNSHUFFLED = (
    "The settings were run one after the other, not in random order, "
    "so a change in the machine meanwhile would pass for an effect."
)


def table_cautions(findings: Findings) -> Iterator[Point]:
    """Every run that is missing from the findings, or bounds them, is accounted for."""
    if findings.provisional:
        yield Point("Provisional: the experiment has runs still to come, so these findings may change.", warning=True)
    if findings.tuning:
        yield Point(TUNING, warning=True)
    yield from _losses(findings)
    if findings.miscounted:
        runs = count(len(findings.miscounted), "run")
        yield Point(f"Impossible counts in {runs}, of too many instructions a cycle, were left out.", warning=True)
    if confounded := listing(dict.fromkeys(name for anova in findings.responses for name in anova.confounded)):
        units = "tables" if findings.structure.origin else "blocks"
        text = f"Levels of {confounded} ran in {units} of their own, so their difference includes all that changed."
        yield Point(text, warning=True)
    elif findings.unshuffled:
        yield Point(UNSHUFFLED, warning=True)
    if flat := [name for name in findings.structure.responses if name in findings.constant]:
        cause = "it never varies" if findings.rows.used > 1 else "fewer than two runs gave a value"
        yield Point(f"There is nothing to explain in {listing(flat)}: {cause}.", warning=True)
    elif findings.structure.responses and not findings.structure.factors:
        yield Point("There is no factor, so nothing is compared. Name the columns that were set with --factors.")


def _losses(findings: Findings) -> Iterator[Point]:
    rows = findings.rows
    counts = {"failed (left out)": rows.failed, "timed out": rows.timed_out}
    counts["had an empty level or response (left out)"] = rows.empty
    if losses := _tally(counts):
        statement = f"Of {count(rows.read, 'run')}, {losses}."
        if any(mean.bound for anova in findings.responses for means in anova.levels.values() for mean in means):
            statement += " A mean time that includes a timeout is only a bound."
        yield Point(statement, [*map(_failing, findings.failing_levels[:MOST_FAILING_NAMED])], warning=True)


def _tally(counts: dict[str, int]) -> str:
    return listing(f"{runs:,} {ending}" for ending, runs in counts.items() if runs)


def _failing(level: FailingLevel) -> str:
    where = setting({level.factor: level.level})
    lead = f"{where} never finished" if level.never_finished else f"Trouble follows {where}"
    return (
        f"{lead}: of its {count(level.runs, 'run')}, {_tally({'failed': level.failed, 'timed out': level.timed_out})}."
    )


def fit_cautions(anova: Anova) -> Iterator[Point | Note]:
    """What disturbed one response: the machine, the clock and stray runs."""
    yield from (Point(_disparity(found, anova), warning=True) for found in anova.disparities if found.kind == "block")
    if anova.drift and anova.drift.removed:
        yield Point(_drift(anova.drift, anova), warning=True)
    if anova.queueing and anova.queueing.is_taken_out:
        yield Note(f"{queueing_text(anova.queueing, anova.column)} --classic leaves it in.")
    elif anova.queueing and anova.queueing.disturbs and not _is_of_ranks(anova.queueing):
        yield Point(queueing_text(anova.queueing, anova.column), warning=True)
    if anova.zeros:
        text = f"{anova.column} reads 0 in {count(anova.zeros, 'run')}, taken as too little to measure."
        yield Point(text, warning=True)
    if anova.strays:
        text = f"{count(len(anova.strays), 'stray run')} lay far from the setting's other runs: pulled in, not dropped."
        yield Point(text, [Point(_whose(anova.strays, anova), minor=True)], warning=True)
    yield from grave_cautions(anova)


def grave_cautions(anova: Anova) -> Iterator[Point]:
    """What could change a decision, and so belongs on a first page."""
    yield from (Point(_disparity(found, anova), warning=True) for found in anova.disparities if found.kind != "block")
    if anova.queueing and anova.queueing.disturbs and _is_of_ranks(anova.queueing):
        yield Point(queueing_text(anova.queueing, anova.column), warning=True)
    for found in anova.erratic:
        level = setting({found.factor: found.level})
        own, others = percent(math.expm1(found.spread)), percent(math.expm1(found.others))
        text = f"{level} is erratic: its {anova.column} varies by {own} from run to run, against {others} otherwise."
        yield Point(text, warning=True)
    if anova.drift and not anova.drift.removed:
        yield Point(_drift(anova.drift, anova), warning=True)
    if anova.method == "misfit":
        text = "The fitted surface misses the settings by more than their noise, so it predicts no best point."
        yield Point(text, warning=True)


def _is_of_ranks(found: Queueing) -> bool:
    return found.hindrance is Hindrance.RANKS


def _disparity(found: Disparity, anova: Anova) -> str:
    amount = change(found.ratio, time=anova.measure.is_wall_time)
    at = "on" if found.kind == "host" else "in"
    return (
        f"At the same settings, {anova.column} is {amount} {at} {found.kind} {found.highest} than {at} {found.lowest}. "
        "The effects allow for that."
    )


def _drift(drift: Drift, anova: Anova) -> str:
    if anova.transform == "log":
        amount = change(math.exp(drift.change), time=anova.measure.is_wall_time)
    else:
        amount = f"{quantity(abs(drift.change), anova.measure)} {'higher' if drift.change > 0 else 'lower'}"
    cure = "The effects allow for that." if drift.removed else "That may pass for an effect, or hide one."
    return f"{anova.column} drifted: the last runs are {amount} than the first. {cure}"


def _whose(strays: Sequence[Stray], anova: Anova) -> str:
    """Each of a few; of many, the settings that have most."""
    if len(strays) <= MOST_STRAYS_NAMED:
        return " ".join(
            f"{f'One with {setting(stray.setting)}' if stray.setting else 'One'} "
            f"gave {quantity(stray.value, anova.measure)}, "
            f"where {quantity(stray.usual, anova.measure)} is usual."
            for stray in strays
        )
    owners = Counter(setting(stray.setting) for stray in strays).most_common()
    named = "; ".join(f"{runs:,} with {owner}" for owner, runs in owners[:MOST_STRAYS_NAMED])
    rest = len(owners) - MOST_STRAYS_NAMED
    return f"{named}; the rest in {count(rest, 'other setting')}." if rest > 0 else f"{named}."
