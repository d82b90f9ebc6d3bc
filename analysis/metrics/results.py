"""What the study of the metrics finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Preparation:
    """What was done to the metrics before they were standardised."""

    rows: int = 0
    """Runs that succeeded and have every metric that was kept."""
    divisors: Mapping[str, str] = field(default_factory=dict)
    """For each count, the metric that it was divided by."""
    logged: tuple[str, ...] = ()
    constant: tuple[str, ...] = ()
    """Left out: they never vary."""
    sparse: tuple[str, ...] = ()
    """Left out: too many runs lack them."""
    sporadic: tuple[str, ...] = ()
    """Left out: zero in most runs, and otherwise following no setting."""
    restating: tuple[str, ...] = ()
    """Left out: they only say a response again, are parts of one and follow it, or are the times of regions."""


@dataclass(frozen=True)
class Pca:
    metrics: tuple[str, ...]
    variance_ratio: tuple[float, ...]
    dimension: int
    dimensions: Mapping[str, int]
    """By each rule: "kaiser", "variance" (90%), "elbow" and "parallel"."""
    eigenvalues: tuple[float, ...]
    chance_eigenvalues: tuple[float, ...]
    """What unrelated metrics would reach, 19 times in 20: the line of parallel analysis on a scree plot."""
    loadings: Mapping[str, tuple[float, ...]]
    """Each metric's correlation with the leading components."""


@dataclass(frozen=True)
class StandIn:
    metric: str
    """The kept metric that is closest to a dropped one."""
    correlation: float
    r2: float
    """How much of the dropped metric all the kept ones give back."""


@dataclass(frozen=True)
class Subset:
    metrics: tuple[str, ...]
    retained: float
    retained_by_qr: float
    """Before exchanges."""
    ceiling: float
    """What as many principal components retain."""
    stand_ins: Mapping[str, StandIn]
    counters: tuple[str, ...]
    """What a plan's `counters:` must list to measure the subset again."""
    stability: Mapping[str, float] | None = None
    """On request: the share of resamples in which each metric is chosen."""
    retained_held_out: float | None = None
    """On request: `retained` on runs that took no part in the choice."""


@dataclass(frozen=True)
class BestSubset:
    metrics: tuple[str, ...]
    r2: float
    exact: bool
    """No other subset of this size does better."""
    cv_r2: float | None = None
    """On request: R² on held-out settings, with the choice made again without them."""
    cv_error: float | None = None
    """On request: the root mean square error there, on the response's analysed scale (relative, after logs)."""


@dataclass(frozen=True)
class MetricStudy:
    preparation: Preparation = Preparation()
    pca: Pca | None = None
    subset: Subset | None = None
    correlations: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Response to metric to Pearson's r, strongest first."""
    best_subsets: Mapping[str, tuple[BestSubset, ...]] = field(default_factory=dict)
    restating: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each response, the metrics that only say it again. No best subset or explanation uses them."""
    standardised: pd.DataFrame | None = field(default=None, repr=False, compare=False)
    """The prepared metrics as z-scores, under the index of the runs that were studied."""

    def scores(self) -> pd.DataFrame:
        """Each of those runs on the leading components, `PC1` first."""
        if self.pca is None or self.standardised is None:
            return pd.DataFrame()
        loadings = np.array(list(self.pca.loadings.values()))
        vectors = loadings / np.linalg.norm(loadings, axis=0).clip(1e-300)
        names = [f"PC{number}" for number in range(1, vectors.shape[1] + 1)]
        return pd.DataFrame(self.standardised.to_numpy() @ vectors, self.standardised.index, names)


@dataclass(frozen=True)
class Contrast:
    """An effect to explain: `level` against `reference`, where other factors are as in `within`."""

    factor: str
    level: str
    reference: str
    within: Mapping[str, str] = field(default_factory=dict)


class TimeFactor(StrEnum):
    """The terms whose product is the time. Those that were not measured apart are merged."""

    INSTRUCTIONS = "instructions"
    CYCLES = "cycles"
    CYCLES_PER_INSTRUCTION = "cycles per instruction"
    TIME_PER_CYCLE = "time per cycle"
    TIME_PER_INSTRUCTION = "time per instruction"
    CPU_TIME = "CPU time"
    USER_TIME = "user time"
    KERNEL = "CPU time per second of user time"
    """Rises with work in the kernel."""
    WAITING = "elapsed time per CPU second"
    """Rises with waiting, and falls with parallel work."""


class Bottleneck(StrEnum):
    """What the processor spends a cycle on."""

    INSTRUCTIONS = "instructions"
    BRANCHES = "branches"
    """Work on a wrong guess, and the recovery from it."""
    FRONT_END = "front end"
    MEMORY = "memory"
    EXECUTION = "execution units"
    BACK_END = "back end"
    """Memory and the execution units, where nothing tells them apart."""


@dataclass(frozen=True)
class Part:
    term: TimeFactor
    ratio: float
    """At the level, over the reference. The parts' ratios multiply to the response's."""
    share: float
    """Of the logarithm of the response's ratio. Shares add to 1; a negative one works against the effect."""
    clear: bool
    """It changed by more than its own noise."""


@dataclass(frozen=True)
class Change:
    """A metric's typical value at the reference and at the level."""

    metric: str
    before: float
    after: float
    ratio: float | None
    """None unless both are positive."""


@dataclass(frozen=True)
class Suspect(Change):
    """A count that moves with the effect. This is association: only the factor was set by the experiment."""

    cost: float
    """In the response's unit, for each event."""
    misfit: float
    """The typical relative error left when that one cost must serve every setting."""
    tied: bool
    """True of the best one, and of those that this design cannot tell from it."""


@dataclass(frozen=True)
class Explanation:
    response: str
    contrast: Contrast
    ratio: float
    """The response at the level, over the reference: that of the comparison which is explained."""
    identity: tuple[Part, ...] = ()
    """The terms whose product is exactly `ratio`. Empty when the response is no time that can be taken apart."""
    suspects: tuple[Suspect, ...] = ()
    """The counts that fit the time, best first."""
    regions: Mapping[str, float] = field(default_factory=dict)
    """Where the time goes, most first: each region's or timer's share of the difference. Nested regions overlap."""
    gains: tuple[str, ...] = ()
    """Those of them that clearly hold a good part of the extra time."""
    savings: tuple[str, ...] = ()
    """Those that clearly got quicker."""
    bottlenecks: Mapping[Bottleneck, float] = field(default_factory=dict)
    """Shares of the processor's extra cycles, most first, from top-down shares or from counts of stalls."""
    moved: tuple[Change, ...] = ()
    """Other metrics that the factor moves, most first. They are ratios, or counts that could cost it and do not fit."""
