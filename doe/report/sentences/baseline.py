"""The levels against a baseline, and the gate's verdict."""

from collections.abc import Iterator, Sequence

from doe.analysis.anova.effects.factors import FEW_LEVELS
from doe.analysis.anova.effects.results import Comparison, Standing
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.analysis.gate.results import Gate, Ground, Objection, Outcome
from doe.report.page import Point
from doe.report.sentences.dependence import host_point, local_points
from doe.report.sentences.effects import NO_REPEATS, qualifications
from doe.report.sentences.growth import growth_points
from doe.report.sentences.phrases import compare, level_name, setting
from doe.report.sentences.why import reasons_for
from doe.report.units import count, listing, percent

MOST_COMPARISONS = 12
MOST_OBJECTIONS = 12


def baseline_points(findings: Findings, anova: Anova) -> Iterator[Point]:
    """Each level against the baseline, and beneath it wherever the answer is another."""
    if not anova.comparisons:
        return
    effect = anova.effect(anova.comparisons[0].factor)
    named = [objection.comparison for objection in findings.gate.objections] if findings.gate else []
    for pair in anova.comparisons[:MOST_COMPARISONS]:
        local = [other for other in anova.simple_comparisons if other.level == pair.level]
        is_mixed = pair.is_alike and any(other.differs for other in local)
        if len(local) > FEW_LEVELS:
            local = [other for other in local if other.differs and not _is_covered(other, pair)]
        local = [other for other in local if other not in named]
        details = [*_worst_first(findings, anova, local)]
        statement = compare(pair, anova, findings.margin)
        if is_mixed:
            level = setting({pair.factor: pair.level})
            statement = f"{level} differs from {level_name(pair.reference)} at some settings, though not on average."
        elif len(anova.effects) > 1 and pair.is_measured:
            statement = f"On average, {statement}"
        yield Point(statement, details, reasons=reasons_for(findings, anova, pair), factor=pair.factor)
    if len(anova.comparisons) > MOST_COMPARISONS:
        yield Point(f"{len(anova.comparisons) - MOST_COMPARISONS:,} more comparisons are in the output of --json.")
    if effect.by_host:
        yield host_point(effect, anova, findings.margin)
    yield from growth_points(effect, anova)
    yield from qualifications(anova, effect, dependence_stated=True)
    if effect.standing is Standing.MEASURED and len(anova.effects) == 1:
        yield Point(NO_REPEATS)


def _worst_first(findings: Findings, anova: Anova, local: list[Comparison]) -> Iterator[Point]:
    worse = -1 if anova.measure.higher_is_better else 1
    local.sort(key=lambda pair: -worse * pair.size if pair.is_measured else 0)
    yield from local_points(findings, anova, local[:MOST_COMPARISONS])
    if len(local) > MOST_COMPARISONS:
        yield Point(f"{len(local) - MOST_COMPARISONS:,} more that differ are in the output of --json.")


def _is_covered(pair: Comparison, average: Comparison) -> bool:
    return pair.verdict == average.verdict and pair.low <= average.ratio <= pair.high


def gate_point(findings: Findings, gate: Gate, baseline: tuple[str, str]) -> Point:
    than = f"{setting(dict([baseline]))} by more than {percent(gate.margin)}"
    if gate.outcome is Outcome.PASS:
        return _passed(gate, than)
    gravest = [objection for objection in gate.objections if objection.ground.outcome is gate.outcome]
    several = len(findings.structure.responses) > 1
    levels = listing(
        dict.fromkeys(
            setting({baseline[0]: one.level}) + (f" in {one.response}" if several else "") for one in gravest
        ),
        last="or" if gate.outcome is Outcome.UNDECIDED else "and",
    )
    statement = {
        Outcome.FAILED: f"Gate failed: runs failed with {levels}.",
        Outcome.WORSE: f"Gate failed: {levels} did worse than {than}.",
        Outcome.UNDECIDED: f"Gate undecided: cannot tell whether {levels or 'any level'} is worse than {than}.",
    }[gate.outcome]
    return Point(statement, [*_objections(findings, gate.objections, baseline)], warning=True)


def _passed(gate: Gate, than: str) -> Point:
    if not gate.together:
        return Point(f"Gate passed: no level is worse than {than}.")
    basis = (
        f"That is shown of {gate.together:,} of the {count(gate.settings, 'setting')} only together. In one of them "
        f"alone, up to {percent(gate.could_miss)} could have been missed; more replicates lower that."
    )
    return Point(f"Gate passed: no level is worse than {than}, and no setting stands out.", [basis])


def _objections(findings: Findings, objections: Sequence[Objection], baseline: tuple[str, str]) -> Iterator[str]:
    """Once a level has failed, the settings that are merely too noisy to pass are only counted."""
    is_decided = bool(objections) and objections[0].ground.outcome is not Outcome.UNDECIDED
    told = [one for one in objections if one.where or one.group or one.ground not in (Ground.WORSE, Ground.NOISE)]
    shown = [one for one in told if not is_decided or one.ground not in (Ground.NOISE, Ground.STRAYS)][:MOST_OBJECTIONS]
    for objection in shown:
        text = _objection(findings, objection, baseline)
        yield f"{objection.group}: {text}" if objection.group else text
    rest = [one for one in told if one not in shown]
    if failing := sum(one.ground.outcome is not Outcome.UNDECIDED for one in rest):
        yield f"{count(failing, 'more setting')} failed; --json has them all."
    if undecided := len(rest) - failing:
        yield f"{count(undecided, 'more setting')} could not be decided; --json has them all."


def _objection(findings: Findings, objection: Objection, baseline: tuple[str, str]) -> str:
    factor, base = baseline
    level, place = setting({factor: objection.level}), f" for {setting(objection.where)}" if objection.where else ""
    anova = findings.groups.get(objection.group, findings).anova.get(objection.response)
    measured = compare(objection.comparison, anova, findings.margin) if objection.comparison and anova else ""
    match objection.ground:
        case Ground.FAILED:
            return f"Runs of {level} failed or never finished{place}."
        case Ground.MISSING:
            return f"{level} is missing{place}: it has no {objection.response} to compare."
        case Ground.NO_BASELINE:
            return f"{setting({factor: base})} failed or is missing{place}, so {level} is not compared there."
        case Ground.UNFINISHED:
            return f"{level} is not worse so far, but the experiment has runs still to come."
        case Ground.STRAYS:
            return f"{level} has stray runs{place}, which may be the regression."
        case Ground.NO_REPEATS:
            return f"{measured} With one run each, the noise is unknown."
        case Ground.COARSE if not measured:
            return f"Every run reads the same {objection.response}, but it is rounded too coarsely to show that much."
        case Ground.BOUND if not measured:
            return f"Runs of {level} timed out."
    return measured
