"""`--require`, or else the plan's `require`, as the analysis takes it."""

from collections.abc import Collection, Mapping, Sequence

from doe.analysis.tradeoffs.condition import Condition
from doe.plan.level import Level
from doe.plan.requirement import Requirement, check_names
from doe.tables.load import Dataset


def read_requirements(given: str | Sequence[str], dataset: Dataset) -> tuple[Condition, ...]:
    texts = given or (dataset.meta.plan.get("require") if dataset.meta else None) or ()
    names, numeric = list(map(str, dataset.frame)), set(dataset.frame.select_dtypes("number"))
    texts = [texts] if isinstance(texts, str) else texts
    check_names(texts, names)
    return tuple(_condition(Requirement(text, names, dataset.structure.measure), numeric) for text in texts)


def _condition(requirement: Requirement, numeric: Collection[object]) -> Condition:
    def holds(values: Mapping[str, float], labels: Mapping[str, str]) -> bool:
        return requirement.is_met({**values, **{name: Level(label, (label,)) for name, label in labels.items()}})

    measured = tuple(name for name in requirement.names if name in numeric)
    labelled = tuple(name for name in requirement.names if name not in numeric)
    return Condition(requirement.text, measured, labelled, holds)
