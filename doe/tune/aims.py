"""What a search seeks: its responses, and requirements on measurements."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from doe.measure import UNKNOWN, Measure
from doe.plan.requirement import Requirement
from doe.tables.format import WALL_TIME


@dataclass(frozen=True)
class Aims:
    response: str
    """The one on which the winner is best."""
    measure: Measure
    other_responses: tuple[str, ...] = ()
    require: tuple[Requirement, ...] = field(default=(), compare=False)
    measures: Mapping[str, Measure] = field(default_factory=dict)
    """The other columns on which the winner is compared with the baseline."""
    since: int = 0
    """How many runs were made under other requirements. Those that confirmed a winner no longer count."""

    @classmethod
    def of(
        cls,
        responses: Sequence[str],
        require: Iterable[str],
        columns: Collection[str],
        factors: Collection[str],
        measure_of: Callable[[str], Measure],
        since: int = 0,
    ) -> "Aims":
        first, *others = responses
        requirements = tuple(
            Requirement(text, columns, lambda name: UNKNOWN if name in factors else measure_of(name))
            for text in require
        )
        required = [name for each in requirements for name in each.names if name not in factors]
        names = [*others, *required, *([WALL_TIME] if WALL_TIME in columns else [])]
        measures = {name: measure_of(name) for name in names if name != first}
        return cls(first, measure_of(first), tuple(others), requirements, measures, since)

    @property
    def names(self) -> list[str]:
        """The columns that the user named, beside the first response."""
        return list(dict.fromkeys([*self.other_responses, *(name for each in self.require for name in each.names)]))

    @property
    def seeks_least_time(self) -> bool:
        """Whether the time for which a run has lasted is a lower bound on a response that is better lower."""
        return self.response == WALL_TIME and not self.measure.higher_is_better
