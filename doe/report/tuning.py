"""What a search found, in words."""

import math
from collections.abc import Iterator

from doe.analysis.structure import INACTIVE
from doe.report.builds import identical_builds_warning
from doe.report.page import Block, Code, Heading, Note, Page, Point, Table
from doe.report.sentences.queueing import queueing_text
from doe.report.units import IN_BYTES, change, count, estimate, interval, listing, number, percent, quantity
from doe.tables.format import WALL_TIME
from doe.tune.result import EagerAdvice, Interval, Tuning, WinnerValue

NOTABLE_SHARE = 0.05
NOTABLE_SLOWDOWN, LARGE_SLOWDOWN = 1.1, 2.0
"""A time that nobody asked about is mentioned if it is surely longer by the first factor, or seems so by the second."""
MOST_FRONT_ROWS = 20


def tuning_outcome(found: Tuning) -> Page:
    """The best setting, its gain, the factors that mattered, and the command to paste."""
    blocks: list[Block] = [Heading(f"Best {found.response}: {quantity(found.value, found.measure)}")]
    blocks += [
        *_identical_builds(found),
        *_verdict(found),
        *_queueing(found),
        *_others(found),
        *_requirements(found),
        _search(found),
        *_in_doubt(found),
        *_hosts(found),
        _factors(found),
    ]
    if found.eager:
        blocks.append(_eager(found.eager))
    blocks += [_settings(found), *_front(found), *map(Note, found.notes)]
    if found.path:
        blocks.append(Note(f"The trials are in {found.path}, from which `doe report` draws its figures."))
    if found.command:
        blocks += [Heading("The winning command"), Code(found.command)]
    return Page(blocks)


def _queueing(found: Tuning) -> Iterator[Point]:
    if found.queueing and (found.queueing.is_taken_out or found.queueing.disturbs):
        yield Point(queueing_text(found.queueing, found.response), warning=found.queueing.disturbs)


def _identical_builds(found: Tuning) -> Iterator[Point]:
    for factor, groups in found.identical_builds.items():
        for levels in groups:
            yield identical_builds_warning(f"{factor} = {listing(levels)}")


def _verdict(found: Tuning) -> Iterator[Point]:
    if found.baseline is None:
        return
    if found.best == found.baseline:
        yield Point("No gain was confirmed: the baseline itself is the best setting found.")
    elif not found.pairs:
        why = "the confirming runs failed or are not finished, so there is no comparison with the baseline"
        yield Point(f"No gain was confirmed: {why}.", warning=True)
    else:
        best, baseline = quantity(found.value, found.measure), quantity(found.baseline_value, found.measure)
        bounds = found.speedup or found.gain
        confidence = "; the interval is 95%" if bounds and not math.isclose(bounds.low, bounds.high) else ""
        method = f"{best} against {baseline}, in {found.pairs} fresh pairs of runs{confidence}."
        size = _size(WinnerValue(found.measure, found.value, found.baseline_value, found.speedup, found.gain))
        if found.other_responses or found.require:
            size += f" on {found.response}"
        comparison = f"the baseline, the best setting is {size}."
        if found.confirmed:
            yield Point(f"Confirmed: against {comparison}", [method])
        elif found.baseline_breaks:
            yield Point(f"The baseline is ruled out by a requirement. Against {comparison}", [method])
        else:
            advice = "Keep the baseline, or start anew with more --pairs to see a smaller gain."
            yield Point(f"No gain was confirmed: against {comparison}", [method, advice])


def _others(found: Tuning) -> Iterator[Point]:
    """What the winner gains or costs on everything but the first response."""
    for name, outcome in found.others.items():
        ratio, difference = outcome.speedup, outcome.gain
        is_unasked = name == WALL_TIME and name not in found.trial_values
        if is_unasked and not (ratio and (ratio.high < 1 / NOTABLE_SLOWDOWN or ratio.estimate < 1 / LARGE_SLOWDOWN)):
            continue
        best, baseline = quantity(outcome.value, outcome.measure), quantity(outcome.baseline_value, outcome.measure)
        if not baseline:
            yield Point(f"The best setting's {name} {f'is {best}' if best else 'was not measured'}.")
        elif outcome.value == outcome.baseline_value:
            yield Point(f"On {name} it equals the baseline: {best}.")
        else:
            is_worse = ratio.high < 1 if ratio else bool(difference and difference.high < 0)
            text = f"{'But on' if is_worse else 'On'} {name} it is {_size(outcome)}: {best} against {baseline}."
            yield Point(text, warning=is_worse)


def _requirements(found: Tuning) -> Iterator[Point]:
    if found.require:
        broke = len({tuple(found.trials[place].setting.values()) for place in found.broken_trials})
        details = [f"{count(broke, 'setting')} of the search did not."] if broke else []
        if found.baseline_breaks:
            details.append(f"The baseline breaks {listing(found.baseline_breaks)}.")
        yield Point(f"It met {listing(found.require)} in every run.", details)


def _front(found: Tuning) -> Iterator[Block]:
    if not found.front:
        return
    measures = {found.response: found.measure} | {name: found.others[name].measure for name in found.other_responses}
    total, rows = len(found.front), min(len(found.front), MOST_FRONT_ROWS)
    shown = [found.front[round(row * (total - 1) / max(rows - 1, 1))] for row in range(rows)]
    cells = [
        [*each.setting.values(), *(quantity(each.values[name], measure) for name, measure in measures.items())]
        for each in shown
    ]
    yield Heading(f"The front: {count(total, 'setting')} that no other tried beats on every response")
    yield Table([*found.best, *measures], cells, left=range(len(found.best)))
    cut = f" {rows} are shown, evenly spread; --json has all." if rows < total else ""
    ties = len(found.front_ties)
    tied = f" Left out for leading by no more than the noise: {count(ties, 'setting')}, in --json." if ties else ""
    if any(each.setting == found.best for each in found.front_ties):
        tied += " The best setting is one of those, so one in this table may serve better."
    yield Note(f"These values are from the search, often of one run each.{tied}{cut}")


def _size(found: WinnerValue) -> str:
    ratio, difference = found.speedup, found.gain
    if difference and difference.estimate < 0:
        return f"worse by {estimate(-difference.estimate, -difference.high, -difference.low, found.measure)}"
    if difference:
        return f"better by {estimate(difference.estimate, difference.low, difference.high, found.measure)}"
    assert ratio
    if ratio.high == math.inf:
        return f"at least {number(ratio.low)} times as fast, as the baseline reached its timeout"
    if not found.measure.higher_is_better:
        ratio = Interval(1 / ratio.estimate, 1 / ratio.high, 1 / ratio.low)
    return change(ratio.estimate, ratio.low, ratio.high, time=found.measure.is_wall_time)


def _search(found: Tuning) -> Point:
    tried = len({tuple(trial.setting.values()) for trial in found.trials})
    failed = sum(math.isnan(trial.value) for trial in found.trials) - len(found.stopped_trials)
    among = f"{tried:,} of {count(found.settings, 'setting')}" if found.settings else count(tried, "setting")
    how = f" (strategy {found.strategy}, seed {found.seed})" if found.strategy else ""
    failures = f" {count(failed, 'run')} failed or timed out." if failed else ""
    stopped = []
    if found.stopped_trials:
        runs = count(len(found.stopped_trials), "run")
        stopped.append(f"It stopped {runs} for being far slower than the best so far. --finish-slow stops none.")
    return Point(f"The search tried {among} in {count(len(found.trials), 'run')}{how}.{failures}", stopped)


def _in_doubt(found: Tuning) -> Iterator[Point]:
    if found.in_doubt:
        text = f"Of the settings that were stopped, {len(found.in_doubt):,} may still be as good as this one."
        yield Point(text, ["A larger --budget lets them finish."], warning=True)


def _hosts(found: Tuning) -> Iterator[Point]:
    if found.hosts:
        best, *_, worst = sorted(found.hosts, key=found.hosts.__getitem__)
        ratio = found.hosts[worst] / found.hosts[best]
        gap = f"{percent(ratio - 1)} worse" if ratio < LARGE_SLOWDOWN else f"{number(ratio)} times worse"
        allowance = "The search allowed for that, and each confirming pair ran on one node."
        yield Point(f"The nodes differ: {found.response} was about {gap} on {worst} than on {best}.", [allowance])


def _factors(found: Tuning) -> Point:
    if not found.importance and found.confirmed and found.baseline:
        changed = listing(name for name, label in found.best.items() if label != found.baseline[name])
        return Point(f"The gain comes from changing {changed}. The trials are too few to give each factor its share.")
    if not found.importance:
        return Point("The trials do not show which factors matter: they are too few, or differ only by noise.")
    notable = [name for name, share in found.importance.items() if share >= NOTABLE_SHARE]
    caution = "Shares come from a model of the trials. For tests and intervals, use `doe run` on these factors."
    return Point(f"What mattered most: {listing(notable or list(found.importance)[:1])}.", [caution])


def _eager(advice: EagerAdvice) -> Point:
    seen = f"Of {count(advice.messages, 'message')}, those under 64 KiB carry about {percent(advice.small_share)}"
    if advice.sizes is None:
        return Point(
            "The eager limit was left alone: no limit would move much of the traffic.", [f"{seen} of the bytes."]
        )
    sizes = interval(*advice.sizes, IN_BYTES)
    return Point(f"The eager limit was tuned for messages of {sizes}.", [f"{seen} of the bytes."])


def _settings(found: Tuning) -> Table:
    baseline = found.baseline or {}
    rows = [
        [name, found.best[name], baseline.get(name, ""), _share(found.importance.get(name))]
        for name in found.importance or found.best
        if {found.best[name], baseline.get(name, INACTIVE)} != {INACTIVE}
    ]
    return Table(["factor", "best", "baseline", "share"], rows, left=(0, 1, 2)).trimmed()


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"
