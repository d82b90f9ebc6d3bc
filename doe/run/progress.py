"""How far an experiment has come, and how long the rest will take."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doe.analysis.anova.effects.results import Comparison
    from doe.measure import Measure


@dataclass(frozen=True)
class InterimResult:
    """A comparison as it stood at the last look."""

    comparison: "Comparison"
    measure: "Measure"


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    failed: int = 0
    seconds_left: float | None = None
    activity: str = ""
    """What is going on now: the setting that runs, or the state of a cluster's jobs."""
    message: str = ""
    """A sentence to show once."""
    estimate: InterimResult | None = None
    """While blocks are added until the answer is clear. `total` and `seconds_left` then reach only to the next look."""


Watcher = Callable[[Progress], None]


def ignore(_: Progress) -> None:
    """The watcher that shows nothing."""


def setting_text(setting: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {label}" for name, label in setting.items())


class TimeLeft:
    """A setting is expected to take as long as it last did, and an untried one as long as the average."""

    def __init__(self) -> None:
        self._last_s: dict[Hashable, float] = {}
        self._sum_of_last_s = 0.0
        self._prepared: set[Hashable] = set()
        self._preparing_s = 0.0
        self.expect(())

    def expect(self, settings: Iterable[Hashable], unknown: int = 0) -> None:
        """The runs to come: one for each of these settings, and `unknown` more that are still to be chosen."""
        self._waiting = Counter(settings)
        self._untried_runs = unknown + sum(runs for key, runs in self._waiting.items() if key not in self._last_s)
        self._tried_runs_s = sum(runs * self._last_s.get(key, 0.0) for key, runs in self._waiting.items())
        self._unprepared = unknown + sum(key not in self._prepared for key in self._waiting)

    def learn(self, setting: Hashable, seconds: float) -> None:
        if setting not in self._last_s:
            self._untried_runs -= self._waiting[setting]
        change = seconds - self._last_s.get(setting, 0.0)
        self._last_s[setting] = seconds
        self._sum_of_last_s += change
        self._tried_runs_s += change * self._waiting[setting]

    def finish(self, setting: Hashable, seconds: float, preparing_s: float = 0.0) -> None:
        """`preparing_s` went into building and warming up, which is mostly done once a setting."""
        if setting not in self._prepared:
            self._prepared.add(setting)
            self._unprepared -= 1
        self._preparing_s += preparing_s
        self.learn(setting, seconds)
        self._waiting[setting] -= 1
        self._tried_runs_s -= seconds

    def seconds_for(self, setting: Hashable) -> float:
        return self._last_s.get(setting, self._average_s)

    @property
    def seconds(self) -> float | None:
        """None until a run has been timed."""
        if not self._last_s:
            return None
        preparing_s = self._unprepared * self._preparing_s / max(1, len(self._prepared))
        return max(0.0, self._tried_runs_s + self._untried_runs * self._average_s + preparing_s)

    @property
    def _average_s(self) -> float:
        return self._sum_of_last_s / max(1, len(self._last_s))
