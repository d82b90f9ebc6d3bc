"""What a search found."""

from dataclasses import dataclass, field
from pathlib import Path

from doe.analysis.anova.cleaning.results import Queueing
from doe.measure import Measure

Setting = dict[str, str]


@dataclass(frozen=True)
class Trial:
    setting: Setting
    value: float
    """NaN if the run failed, timed out or was stopped."""


@dataclass(frozen=True)
class StoppedTrial:
    """A run that was stopped, as it was already far slower than the best."""

    place: int
    """In `trials`, from 0."""
    at_least: float


@dataclass(frozen=True)
class FrontSetting:
    """A setting that no other that was tried beats on every response."""

    setting: Setting
    values: dict[str, float]


@dataclass(frozen=True)
class Interval:
    """With 95% confidence. An end that is not known is infinite."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class WinnerValue:
    """The winner on one measurement, and beside the baseline where fresh pairs of runs measured both."""

    measure: Measure
    value: float
    baseline_value: float | None = None
    speedup: Interval | None = None
    """Above 1 is better."""
    gain: Interval | None = None
    """For a measurement that is not always positive. Above 0 is better."""


@dataclass(frozen=True)
class EagerAdvice:
    """What one profiling run said of the point-to-point messages."""

    messages: int
    small_share: float
    """The share of the bytes that travel in messages under 64 KiB."""
    sizes: tuple[int, int] | None
    """The range, in bytes, over which the eager limit is worth tuning, if it is."""


@dataclass(frozen=True, kw_only=True)
class Tuning:
    best: Setting
    value: float
    """The best setting's response: from the confirming runs if there were any, else from the search."""
    trials: tuple[Trial, ...]
    speedup: Interval | None
    """The best setting against the baseline, from fresh runs. Above 1 is better."""
    gain: Interval | None
    """The same as a difference, for a response that is not always positive. Above 0 is better."""
    confirmed: bool
    """Whether the whole interval is a gain."""
    pairs: int
    importance: dict[str, float]
    """Each factor's share in the response's variation, largest first. Empty if the trials show no pattern."""
    response: str
    measure: Measure
    maximize: bool
    front: tuple[FrontSetting, ...] = ()
    """With several responses: best first on the first of them."""
    front_ties: tuple[FrontSetting, ...] = ()
    """Those that are left off the front, since they lead a setting on it by no more than the noise."""
    trial_values: dict[str, list[float]] = field(default_factory=dict)
    """For each other response, and each measurement that a requirement names, its value in every trial."""
    broken_trials: tuple[int, ...] = ()
    """The places in `trials`, from 0, of the runs that broke a requirement."""
    stopped_trials: tuple[StoppedTrial, ...] = ()
    in_doubt: tuple[Setting, ...] = ()
    """The settings that were stopped too early to rule them out, and that the budget left no room to run again."""
    hosts: dict[str, float] = field(default_factory=dict)
    """Where nodes differ: how many times worse than a typical one each makes the first response."""
    other_responses: tuple[str, ...] = ()
    others: dict[str, WinnerValue] = field(default_factory=dict)
    """The winner on the other responses, on what a requirement names, and on `wall_s`."""
    require: tuple[str, ...] = ()
    baseline_breaks: tuple[str, ...] = ()
    """The requirements that the baseline does not meet."""
    baseline: Setting | None = None
    baseline_value: float | None = None
    command: str | None = None
    """The best setting as a line for a shell."""
    strategy: str | None = None
    seed: int | None = None
    settings: int | None = None
    """How many settings there are to choose from, if they can be counted."""
    eager: EagerAdvice | None = None
    identical_builds: dict[str, list[list[str]]] = field(default_factory=dict)
    """For each factor, the groups of its levels that built the same program."""
    queueing: Queueing | None = None
    path: Path | None = None
    notes: tuple[str, ...] = ()
