"""What follows from a tuning's runs: the winner, its gain, the front, and the factors that mattered."""

import math
from dataclasses import replace
from itertools import compress

import numpy as np

from doe.analysis.anova.distributions import t_critical
from doe.analysis.tradeoffs.dominance import beyond_noise
from doe.errors import DoeError
from doe.tune.confirm import compared
from doe.tune.domain import Point
from doe.tune.history import History
from doe.tune.ledger import Ledger
from doe.tune.model.importance import importance
from doe.tune.race import FEWEST_REPEATS
from doe.tune.result import FrontSetting, StoppedTrial, Trial, Tuning, WinnerValue
from doe.tune.run import Phase
from doe.tune.stopping import in_doubt


def conclude(ledger: Ledger) -> Tuning:
    ledger.level_hosts()
    if (best := ledger.winner) is None:
        raise DoeError(why_no_winner(ledger))
    aims, domain, history, trials = ledger.aims, ledger.domain, ledger.history, ledger.trials
    baseline, first = ledger.confirmation.point(Phase.BASELINE), _on_first_response(ledger, best)
    front, ties = _front(ledger)
    return Tuning(
        best=domain.setting(best),
        value=first.value,
        baseline_value=first.baseline_value,
        speedup=first.speedup,
        gain=first.gain,
        confirmed=first.speedup.low > 1 if first.speedup else bool(first.gain and first.gain.low > 0),
        pairs=0 if first.baseline_value is None else len(ledger.confirmation.pairs),
        trials=tuple(Trial(domain.setting(run.point), math.nan if run.is_lower_bound else run.value) for run in trials),
        stopped_trials=tuple(StoppedTrial(place, run.value) for place, run in enumerate(trials) if run.is_lower_bound),
        in_doubt=tuple(map(domain.setting, in_doubt(history))),
        hosts={host: math.exp(offset) for host, offset in history.host_offsets.items()},
        importance=importance(domain, history),
        response=aims.response,
        measure=aims.measure,
        maximize=aims.measure.higher_is_better,
        front=front,
        front_ties=ties,
        trial_values={name: [run.measured(name) for run in trials] for name in aims.names if name in aims.measures},
        broken_trials=tuple(ledger.broken_trials),
        other_responses=aims.other_responses,
        others={name: _on_other_column(ledger, name, best) for name in aims.measures},
        require=tuple(each.text for each in aims.require),
        baseline_breaks=tuple(sorted(history.broken.get(baseline or (), ()))),
        queueing=ledger.queueing,
        baseline=domain.setting(baseline) if baseline else None,
    )


def why_no_winner(ledger: Ledger) -> str:
    history, require = ledger.history, ledger.aims.require
    ran = [point for point in history.values if history.cost(point) < math.inf and point not in history.stopped]
    stopped = ""
    if history.stopped:
        stopped = f" {len(history.stopped):,} more were stopped as slow, and a larger --budget lets them finish."
    if not ran:
        tried = len(history) - len(history.stopped)
        return f"none of the {tried:,} settings that were tried ran without failing" + (stopped and f".{stopped}")
    texts = [each.text for each in require]
    never = [text for text in texts if all(text in history.broken[point] for point in ran)]
    unmet = " or ".join(never) or f"{' and '.join(texts)} at once"
    nearest = min(ran, key=history.standing)
    levels = ", ".join(f"{name}={label}" for name, label in ledger.domain.setting(nearest).items())
    histories = {ledger.aims.response: history} | ledger.others
    means = {name: histories[name].mean(nearest) for each in require for name in each.names if name in histories}
    values = [f"{name} {'not measured' if math.isnan(mean) else f'= {mean:.4g}'}" for name, mean in means.items()]
    closest = f" The nearest was {levels}, with {', '.join(values)}." if values else ""
    return f"none of the {len(ran):,} settings that ran meets {unmet} in every run.{closest}{stopped}"


def _on_first_response(ledger: Ledger, best: Point) -> WinnerValue:
    pairs, measure = ledger.confirmation.pairs, ledger.aims.measure
    if len(pairs) < 2 or ledger.confirmation.baseline_failed:
        return WinnerValue(measure, ledger.history.mean(best))
    found = compared([won.value for won, _ in pairs], [base.value for _, base in pairs], measure)
    if found.speedup and any(base.is_lower_bound for _, base in pairs):
        return replace(found, speedup=replace(found.speedup, high=math.inf))
    return found


def _on_other_column(ledger: Ledger, name: str, best: Point) -> WinnerValue:
    measured = ((won.measured(name), base.measured(name)) for won, base in ledger.confirmation.pairs)
    pairs, measure = [pair for pair in measured if not math.isnan(sum(pair))], ledger.aims.measures[name]
    if len(pairs) < 2:
        return WinnerValue(measure, ledger.others[name].mean(best))
    return compared([won for won, _ in pairs], [base for _, base in pairs], measure)


def _front(ledger: Ledger) -> tuple[tuple[FrontSetting, ...], tuple[FrontSetting, ...]]:
    """The front, and the settings that lead one on it by no more than the noise. The analysis parts them so too."""
    history = ledger.history
    histories = {ledger.aims.response: history, **history.others}
    on_front = history.on_front()
    if not (history.others and on_front.any()):
        return (), ()
    points = list(compress(history.values, on_front))
    runs = np.array([len(history.values[point]) for point in points])
    reaches = np.outer(1 / np.sqrt(runs), [_reach(each) for each in histories.values()])
    kept = {points[row] for row in beyond_noise(np.arange(len(points)), history.all_costs()[on_front], reaches)}
    front: list[FrontSetting] = []
    ties: list[FrontSetting] = []
    for point in sorted(points, key=history.standing):
        values = {name: each.mean(point) for name, each in histories.items()}
        (front if point in kept else ties).append(FrontSetting(ledger.domain.setting(point), values))
    return tuple(front), tuple(ties)


def _reach(history: History) -> float:
    """How far noise may move one run's cost. Until enough runs are repeated to say, the values stand as measured."""
    spread, freedom = history.pooled_spread()
    return float(t_critical(freedom) * spread) if freedom >= FEWEST_REPEATS else 0
