"""Whether stored results belong to the plan at hand."""

import copy
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from doe.errors import InputError
from doe.plan.document import Location
from doe.plan.load import make_plan
from doe.plan.model import Plan
from doe.plan.replicates import read_replicates
from doe.run.store.files import Files
from doe.run.store.journal import Journal, Row
from doe.tables.format import ORDER, STARTED, STATUS, WALL_TIME, Status
from doe.tables.meta import Meta
from doe.tables.spelling import as_number

MOST_CHANGES_SHOWN = 5
LONGEST_QUOTE = 200
# A job that ran out of time or of budget could otherwise never finish.
FREE_SLURM_OPTIONS = ("time", "account", "qos")
FREE_IN_A_SEARCH = ("design", "replicates", "require")
READINGS = ("name", "response", "maximize", "minimize", "require", "metrics", "baseline")
"""The keys that say what to make of a run, and cannot change it. A search is steered by them."""
SETTINGS = ("factors", "constraints", "design")


def refusal(table: Path, changes: Sequence[str], *, can_extend: bool = False) -> InputError:
    listed = "; ".join(changes[:MOST_CHANGES_SHOWN]) + ("; and more" if len(changes) > MOST_CHANGES_SHOWN else "")
    offer = "Add --extend to keep its runs and make only those that it lacks. " if can_extend else ""
    return InputError(
        f"{table} holds the results of another experiment: {listed}. It is left as it is. {offer}"
        "Add --fresh to rename it and start anew, or name another table with -o."
    )


def plan_changes(
    plan: Plan, stored: Meta, files: Files, seed: int | None, tuning: Mapping[str, Any], *, extend: bool = False
) -> list[str]:
    """Those that stand in the way. With `extend`, the settings may change, and so may whatever names a new factor."""
    if bool(tuning) != bool(stored.tuning):
        return [f"it was written by doe {'tune' if stored.tuning else 'run'}"]
    free = ["replicates", "seed", "outputs", "profile", "step_timeout", "keep_run_dir"]
    free += FREE_IN_A_SEARCH if tuning else READINGS
    if _timeout_has_grown(plan, stored) or (not tuning and _timeout_is_unreached(plan, stored, files)):
        free.append("timeout")
    if extend:
        free += SETTINGS
    old, new = _binding(stored.plan, free), _binding(plan.document, free)
    if extend:
        old, new = _without_new_factors(plan, stored, old), _without_new_factors(plan, stored, new)
    changes = list(_differences(old, new, ()))
    changes += _differences({name: stored.tuning.get(name) for name in tuning}, json.loads(json.dumps(tuning)), ())
    before = read_replicates(stored.plan).first
    if plan.blocks.is_fixed and plan.replicates < before and not (tuning or stored.stopping):
        changes.append(f"it has {before} replicates, which may only grow")
    if seed not in (None, stored.seed):
        changes.append(f"its seed is {stored.seed}")
    return changes


def has_changed(plan: Plan, stored: Meta, keys: Sequence[str]) -> bool:
    return any(plan.document.get(key) != stored.plan.get(key) for key in keys)


def in_stored_order(plan: Plan, stored: Meta) -> Plan:
    """The schedule and the columns follow the order of factors and labelled levels, which an edit may have changed."""
    if json.dumps(plan.document["factors"]) == json.dumps(stored.plan["factors"]):
        return plan
    return make_plan(plan.folder, **plan.document | {"factors": stored.plan["factors"]})


def check_rows(table: Path, rows: Sequence[Row], has_in_its_place: Callable[[Row], bool]) -> None:
    """Each row must be a run of the schedule, once. Its number shows up a level that was rewritten into another."""
    seen = set()
    for line, row in enumerate(rows, start=2):
        is_a_run = row.get(STATUS) in tuple(Status) and STARTED in row
        if not is_a_run or not has_in_its_place(row) or row[ORDER] in seen:
            raise refusal(table, [f"line {line} is not a run of this plan, as when a spreadsheet has rewritten it"])
        seen.add(row[ORDER])


def _timeout_has_grown(plan: Plan, stored: Meta) -> bool:
    """A run that ended in time would have ended just so under a longer timeout, or none."""
    if stored.plan.get("timeout") in (None, plan.document.get("timeout")):
        return False
    before = make_plan(plan.folder, **plan.document | {"timeout": stored.plan["timeout"]})
    return (plan.timeout or math.inf) >= (before.timeout or math.inf)


def _timeout_is_unreached(plan: Plan, stored: Meta, files: Files) -> bool:
    if not has_changed(plan, stored, ["timeout"]) or files.has_open_jobs():
        return False
    times = (as_number(row.get(WALL_TIME, "")) or 0 for row in Journal(files.table).rows)
    return max(times, default=0) < (plan.timeout or math.inf)


def _without_new_factors(plan: Plan, stored: Meta, document: Mapping[str, Any]) -> dict[str, Any]:
    """Less the places where the plan names a new factor, and less new derived values."""
    added = plan.factors.keys() - stored.plan["factors"].keys()
    texts: list[tuple[Location, Any]] = [*plan.fillable.items()]
    texts += [(("derived", name), formula) for name, formula in plan.derived.items()]
    places = [place for place, text in texts if not added.isdisjoint(plan.space.factors_behind(text.names))]
    places += [("derived", name) for name in plan.derived if name not in stored.plan.get("derived", {})]
    left: dict[str, Any] = {key: {} for key in ("env", "templates", "derived")} | copy.deepcopy(dict(document))
    for key, *inner in places:
        if inner and isinstance(section := left.get(str(key)), dict):
            section.pop(inner[0], None)
        else:
            left.pop(str(key), None)
    return left


def _binding(document: Mapping[str, Any], free: Sequence[str]) -> dict[str, Any]:
    slurm = {name: value for name, value in document.get("slurm", {}).items() if name not in FREE_SLURM_OPTIONS}
    binding = {key: value for key, value in document.items() if key not in free} | {"slurm": slurm}
    if isinstance(service := binding.get("service"), dict):
        binding["service"] = {key: value for key, value in service.items() if key != "timeout"}
    return binding


def _differences(old: Any, new: Any, keys: tuple[str, ...]) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), (*keys, key))
    elif old != new:
        text = json.dumps(old, ensure_ascii=False)
        was = "is new" if old is None else f"was {text[:LONGEST_QUOTE]}{'...' if text[LONGEST_QUOTE:] else ''}"
        yield f"`{'.'.join(keys)}` {was}"
