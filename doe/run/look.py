"""A look at a growing table: the analysis that `doe analyze` would make of its responses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from doe.analysis.errors import AnalysisError
from doe.analysis.examine import Observations, examine
from doe.analysis.findings import Findings
from doe.analysis.open_questions import Question, is_clear, open_questions
from doe.analysis.options import Options
from doe.analysis.structure import INACTIVE
from doe.errors import as_input_error
from doe.plan.model import Plan
from doe.plan.space import Setting
from doe.run.progress import InterimResult
from doe.run.store.store import Store
from doe.tables.load import load_table
from doe.tables.looks import allowing_for_looks
from doe.tables.options import TableOptions


@dataclass(frozen=True)
class Sighting:
    open_settings: list[Setting]
    """Each names some factors' levels, and stands for all the settings that have those. Empty if no run would help."""
    is_clear: bool
    estimate: InterimResult | None


def look_at(store: Store, options: Options, plan: Plan) -> Sighting:
    findings = findings_of(store, options)
    questions = open_questions(findings)
    can_settle = [question for question in questions if not _names_a_dropped_level(question, plan)]
    return Sighting(_settings_of(can_settle), not questions and is_clear(findings), _estimate(can_settle))


def findings_of(store: Store, options: Options) -> Findings:
    store.sync()
    with as_input_error(AnalysisError):
        dataset = load_table(store.table, TableOptions(baseline_factor=options.baseline and options.baseline[0]))
        responses_only = replace(dataset.structure, metrics=())
        seen = Observations(str(store.table), dataset.frame, responses_only, dataset.rows_read)
        return examine({"": seen}, allowing_for_looks(options, [dataset]))


def _names_a_dropped_level(question: Question, plan: Plan) -> bool:
    levels = (item for side in _sides(question) for item in side.items() if item[0] in plan.factors)
    return any(label != INACTIVE and label not in plan.factors[name].levels for name, label in levels)


def _settings_of(questions: Iterable[Question]) -> list[Setting]:
    found = dict.fromkeys(tuple(setting.items()) for question in questions for setting in _sides(question))
    return [dict(setting) for setting in found]


def _sides(question: Question) -> Iterator[Setting]:
    _, pair = question
    for level in (pair.level, pair.reference):
        yield {**pair.where, pair.factor: level}


def _estimate(questions: list[Question]) -> InterimResult | None:
    """The first comparison that is still open."""
    return next((InterimResult(pair, table.measure) for table, pair in questions if pair.is_measured), None)
