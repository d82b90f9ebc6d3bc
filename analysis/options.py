"""What a user may choose about an analysis."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from .errors import AnalysisError
from .looks import Looks, Stop, look_level

if TYPE_CHECKING:  # A plain `doe run` checks its options, and must not wait for NumPy.
    from .tradeoffs.condition import Condition

ALPHA = 0.05
"""The customary chance of a false verdict."""
MARGIN = 0.02
"""The default for `Options.margin`."""


@dataclass(frozen=True, kw_only=True)
class Options:
    order: int | None = None
    """None lets the design and the data decide."""
    terms: tuple[tuple[str, ...], ...] | None = None
    """The only interactions to fit."""
    ss_type: int = 2
    transform: str = "auto"
    classic: bool = False
    margin: float = MARGIN
    """Levels within this fraction of each other are equivalent."""
    baseline: tuple[str, str] | None = None
    fail_if_worse: float | None = None
    keep: int | None = None
    resample: bool = False
    require: tuple["Condition", ...] = ()
    alpha: float = ALPHA
    """The chance of a false verdict, and of an interval that misses."""
    families: int = 1
    """How many analyses are set against the baseline at once: each response in each group."""
    looks: Looks | None = None
    """For a table that grew until it was clear. `after_looks` sets it."""

    def __post_init__(self) -> None:
        if self.order is not None and self.order < 1:
            raise AnalysisError(f"--order is {self.order}. Give 1 for main effects alone, 2 for pairs, and so on.")
        if self.order is not None and self.terms is not None:
            raise AnalysisError("--order and --terms both choose the interactions. Give one of them.")
        if self.ss_type not in (2, 3):
            raise AnalysisError(f"--ss-type is {self.ss_type!r}. Give 2 or 3.")
        if self.transform not in ("auto", "none", "log"):
            raise AnalysisError(f"--transform is {self.transform!r}. Give auto, none or log.")
        if self.fail_if_worse is not None and self.baseline is None:
            raise AnalysisError("--fail-if-worse needs a level to compare with. Add --baseline FACTOR=LEVEL.")

    def after_looks(self, blocks: int, stop: Stop | None) -> Self:
        """The options for a table that grew to so many blocks while it was watched. The textbook allows for nothing."""
        alpha = self.alpha if self.classic else look_level(blocks, self.alpha)
        return replace(self, alpha=alpha, looks=Looks(blocks, stop, alpha))
