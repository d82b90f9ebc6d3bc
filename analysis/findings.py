"""All that an analysis found, as data. The terminal, the JSON and the notebook show this one object.

A number that does not exist is NaN, and the open end of an interval is infinite.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import pandas as pd

from .anova.results import Anova
from .gate.results import Gate
from .hotspots.profile import Profile
from .hotspots.results import Hotspots
from .looks import Looks
from .metrics.results import Explanation, MetricStudy
from .options import MARGIN
from .structure import Structure
from .tradeoffs.front import Front, Tradeoff


@dataclass(frozen=True)
class Rows:
    read: int
    used: int
    """Those that gave a value. A timeout counts where it bounds the response."""
    failed: int = 0
    timed_out: int = 0
    empty: int = 0
    """Runs that lack a factor's level, or that ended well and have no response."""
    filtered: int = 0
    """Rows that `where` left out."""


@dataclass(frozen=True)
class FailingLevel:
    """A level whose runs failed or timed out more often than chance allows, or always."""

    factor: str
    level: str
    runs: int
    failed: int
    timed_out: int
    p: float
    never_finished: bool
    """It is left out of every mean and comparison."""


@dataclass(frozen=True)
class FailingSetting:
    setting: Mapping[str, str]
    runs: int
    failed: int
    timed_out: int


class Action(StrEnum):
    FINISH = "finish"
    """The table is still growing: `count` runs are left."""
    REPLICATE = "replicate"
    """Run `count` replicates, to settle `subjects` (factors) or, with none, to have an error to test against."""
    ADD_HOSTS = "add_hosts"
    """The effects of `subjects` differ between hosts, so only `count` hosts in all would settle their averages."""
    USE_CPU_TIME = "use_cpu_time"
    """The CPU time in `subjects` is far steadier than the response, as on a busy machine."""
    REFINE_CLOCK = "refine_clock"
    """Rounding hides the answer, so more runs cannot give it."""
    NARROW_RANGES = "narrow_ranges"
    """The surface misses its settings, which more repeats cannot mend."""
    SEPARATE_LEAKS = "separate_leaks"
    """The factors in `subjects` may only show the leak of an interaction."""
    BREAK_ALIASES = "break_aliases"
    """The significant terms in `subjects` cannot be told from their aliases."""
    FILL_GAPS = "fill_gaps"
    """The terms in `subjects` cannot be estimated from the settings that were run."""
    RAISE_TIMEOUT = "raise_timeout"
    """`count` runs timed out, so some means are only bounds."""
    MEND_FAILURES = "mend_failures"
    """`count` runs failed."""
    RANDOMISE = "randomise"
    """The run order follows the factors."""
    RUN_DESIGN = "run_design"
    """These are tuning trials. A designed experiment on `subjects` would test them."""


@dataclass(frozen=True)
class NextStep:
    action: Action
    response: str | None = None
    subjects: tuple[str, ...] = ()
    count: int | None = None
    detects: float | None = None
    """For `REPLICATE` and `ADD_HOSTS`: the effect, as a fraction, that so many would find 4 times in 5."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Findings:
    structure: Structure
    data: pd.DataFrame = field(repr=False)
    """Every run, failed ones too."""
    rows: Rows
    provisional: bool = False
    """Planned runs are still to come."""
    looks: Looks | None = None
    """How the table grew, if blocks were added until it was clear."""
    margin: float = MARGIN
    """Levels within this fraction of each other are equivalent."""
    anova: Mapping[str, Anova] = field(default_factory=dict, repr=False)
    """For each response, then each metric, that varies."""
    constant: tuple[str, ...] = ()
    """Responses and metrics that do not vary, or have no values."""
    metrics: MetricStudy = field(default=MetricStudy(), repr=False)
    explanations: tuple[Explanation, ...] = ()
    """Why each factor that matters does so."""
    fronts: tuple[Front, ...] = field(default=(), repr=False)
    """With several responses: the settings that nothing beats on all, for each size or environment."""
    hotspots: tuple[Hotspots, ...] = ()
    """Where in the code each effect arises, if the runs were sampled."""
    profile: Profile | None = field(default=None, repr=False)
    function_times: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    """The CPU seconds of the longest functions, with a row a setting."""
    part_times: Mapping[str, pd.DataFrame] = field(default_factory=dict, repr=False)
    """For each response that has parts: their means in its own unit, with a row a setting."""
    failing_levels: tuple[FailingLevel, ...] = ()
    failing_settings: tuple[FailingSetting, ...] = ()
    unshuffled: bool = False
    """Each setting's runs were made together, so a change in the machine can pass for an effect."""
    miscounted: tuple[int, ...] = ()
    """Positions in `data` of runs whose processor counts cannot be true. Those counts are left out."""
    baseline: tuple[str, str] | None = None
    """The factor and its level."""
    gate: Gate | None = None
    next_steps: tuple[NextStep, ...] = ()
    groups: Mapping[str, "Findings"] = field(default_factory=dict, repr=False)
    """With `by`, an analysis under each group's name ("kernel=a"). The whole then has only rows, roles and gate."""

    @property
    def tuning(self) -> bool:
        return self.structure.is_tuning

    @property
    def responses(self) -> list[Anova]:
        return [self.anova[name] for name in self.structure.responses if name in self.anova]

    @property
    def front(self) -> list[Tradeoff]:
        return [point for front in self.fronts for point in front.points]

    @property
    def moves(self) -> pd.DataFrame:
        """A row a metric and a column a factor: its part of the variation, as `Anova.moved_by` gives it."""
        factors = list(self.structure.factors)
        metrics = [name for name in self.structure.metrics if name in self.anova]
        return pd.DataFrame([[self.anova[m].moved_by(f) for f in factors] for m in metrics], metrics, factors)
