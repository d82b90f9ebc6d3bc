"""Whether the old settings that an extension ran again agree with their old runs."""

import math
from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from doe.run.experiment import Experiment
from doe.run.extend import stored_extension
from doe.run.progress import setting_text
from doe.tables.format import BLOCK, STATUS, Status
from doe.tables.spelling import as_number

ALPHA = 0.01
LEAST_CHANGE = math.log(1.05)
"""A smaller one is not worth a word, however sure it is."""

Tie = tuple[tuple[str, str], ...]
"""A setting's factors and levels."""
Logs = Mapping[Tie, list[float]]


class Mismatch(NamedTuple):
    """How the old settings differ from their old runs."""

    text: str
    spoils_comparisons: bool = True
    """False where the blocks allow for it."""


def store_contradictions(experiment: Experiment) -> None:
    """Whoever analyses the table later must hear of them too."""
    store = experiment.store
    found = {response: each.text for response, each in tie_mismatches(experiment).items() if each.spoils_comparisons}
    if found != store.meta.contradictions:
        store.update_meta(contradictions=found)


def tie_mismatches(experiment: Experiment) -> dict[str, Mismatch]:
    """For each response: a contradiction at any of the table's extensions, or else a change at the last."""
    extension = stored_extension(experiment.store.meta, experiment.store.table)
    if not extension:
        return {}
    found = {}
    for response in experiment.plan.response:
        for boundary in extension.boundaries:
            was = {name: level for name, (level, block) in extension.was.items() if block == boundary}
            mismatch = _mismatch(response, *_logs_around(boundary, response, experiment), was)
            if mismatch and (mismatch.spoils_comparisons or boundary == extension.last_old_block):
                found[response] = mismatch
                break
    return found


def _logs_around(boundary: int, response: str, experiment: Experiment) -> tuple[Logs, Logs]:
    """The logarithms of each setting's good runs: up to this block, and after it."""
    before, after = dict[Tie, list[float]](), dict[Tie, list[float]]()
    for row in experiment.store.rows:
        if row[STATUS] == Status.OK and (value := as_number(row.get(response, "")) or 0) > 0:
            logs = before if int(row[BLOCK]) <= boundary else after
            logs.setdefault(tuple(experiment.setting_of(row).items()), []).append(math.log(value))
    return before, after


def _mismatch(response: str, before: Logs, after: Logs, was: Mapping[str, str]) -> Mismatch | None:
    """F tests of the ties' changes: that they are all alike, and then that they are none."""
    changes = {tie: fmean(after[tie]) - fmean(before[tie]) for tie in before if tie in after}
    if not changes or max(map(abs, changes.values())) < LEAST_CHANGE / 2:
        return None
    weights = {tie: 1 / (1 / len(before[tie]) + 1 / len(after[tie])) for tie in changes}
    shift = fmean(changes.values(), weights.values())
    cells = [(logs[tie], fmean(logs[tie])) for logs in (before, after) for tie in changes]
    freedom = sum(len(cell) - 1 for cell, _ in cells)
    if not freedom:
        return Mismatch(
            f"The old settings that were run again have {math.exp(shift):.3g} times their earlier {response}. With "
            "one replicate, nothing shows whether that is noise.",
            spoils_comparisons=bool(was),
        )
    noise = math.fsum((value - mean) ** 2 for cell, mean in cells for value in cell) / freedom
    from scipy.special import fdtrc  # Ties that agree do without it.

    def is_sure(squares: float, tested: int) -> bool:
        return not noise or bool(fdtrc(tested, freedom, squares / tested / noise) < ALPHA)

    low, high = min(changes, key=changes.__getitem__), max(changes, key=changes.__getitem__)
    scatter = sum(weights[tie] * (change - shift) ** 2 for tie, change in changes.items())
    if changes[high] - changes[low] > LEAST_CHANGE and is_sure(scatter, len(changes) - 1):
        return Mismatch(
            f"The old settings that were run again contradict their old runs: {response} is "
            f"{math.exp(changes[low]):.3g} times what it was at {setting_text(dict(low))}, but "
            f"{math.exp(changes[high]):.3g} times at {setting_text(dict(high))}. Comparisons of new settings with old "
            f"ones cannot be trusted. {'Check `was`, or measure' if was else 'Measure'} anew with --fresh."
        )
    if abs(shift) < LEAST_CHANGE or not is_sure(shift**2 * sum(weights.values()), 1):
        return None
    said = f"The old settings that were run again all have about {math.exp(shift):.3g} times their earlier {response}."
    if not was:
        return Mismatch(
            f"{said} The machine seems to have changed; the blocks allow for that.", spoils_comparisons=False
        )
    if better := _level_that_fits(before, after, was):
        return Mismatch(
            f"{said} The old runs look like {better}, which contradicts `was`. If so, mend it and --extend again."
        )
    return Mismatch(
        f"{said} Either the machine has changed, which the blocks allow for, or `was` is not what the old runs had."
    )


def _level_that_fits(before: Logs, after: Logs, was: Mapping[str, str]) -> str | None:
    """Another level of an added factor whose new runs are like the old runs."""
    gaps: dict[str, list[float]] = {}
    for levels, logs in after.items():
        for name, level in levels:
            if (
                name in was
                and level != was[name]
                and (old := tuple((dict(levels) | {name: was[name]}).items())) in before
            ):
                gaps.setdefault(setting_text({name: level}), []).append(abs(fmean(logs) - fmean(before[old])))
    return next((text for text, found in gaps.items() if fmean(found) < LEAST_CHANGE), None)
