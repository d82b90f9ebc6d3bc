"""What to run next. No advice discards a good run, or invites a second test of the same runs."""

from collections.abc import Iterator

from doe.analysis.findings import Action, Findings, NextStep
from doe.analysis.looks import Stop
from doe.report.display import Analysis
from doe.report.page import Point
from doe.report.units import count, known, listing, percent

MOST_CHAINS = 2


def step_points(findings: Findings) -> Iterator[Point]:
    """Each step, and how to take it."""
    return map(Point, dict.fromkeys(_step(findings, step) for step in _distinct_steps(findings)))


def goals(findings: Findings) -> list[str]:
    """Each step in a few plain words, for a reader who will not take it."""
    return list(dict.fromkeys(map(_goal, _distinct_steps(findings))))


def _distinct_steps(findings: Findings) -> list[NextStep]:
    """Of several responses' calls for more replicates, the largest stands for all."""
    replicates = [step for step in findings.next_steps if step.action is Action.REPLICATE]
    most = max(replicates, key=lambda step: step.count or 0, default=None)
    return [step for step in findings.next_steps if step.action is not Action.REPLICATE or step is most]


def _goal(step: NextStep) -> str:
    subjects = listing(step.subjects, 4)
    return {
        Action.FINISH: "finish the experiment",
        Action.REPLICATE: f"add runs to settle {subjects}" if subjects else "repeat the runs to measure the noise",
        Action.ADD_HOSTS: f"run on more hosts to settle {subjects}",
        Action.USE_CPU_TIME: "judge by something steadier than the clock",
        Action.REFINE_CLOCK: "measure with a finer clock",
        Action.NARROW_RANGES: "try narrower ranges around the best setting",
        Action.SEPARATE_LEAKS: f"test {subjects} apart from the larger factors",
        Action.BREAK_ALIASES: "run more settings to separate effects that look alike",
        Action.FILL_GAPS: "run the missing combinations",
        Action.RAISE_TIMEOUT: "give the runs that timed out more time",
        Action.MEND_FAILURES: "mend the runs that failed",
        Action.RANDOMISE: "run the settings again in random order",
        Action.RUN_DESIGN: "test what matters in a designed experiment",
    }[step.action]


def _step(findings: Findings, step: NextStep) -> str:
    match step.action:
        case Action.REPLICATE:
            return _replicate(findings, step)
        case Action.ADD_HOSTS:
            return _more_hosts(step)
        case Action.USE_CPU_TIME:
            return sooner_sentence(findings, step, counters="`counters: [sim_instructions]` in the plan")
        case Action.BREAK_ALIASES:
            return _aliased(findings, step)
    subjects, runs = listing(step.subjects), count(step.count or 0, "run")
    retry = ", then: doe run PLAN --retry" if findings.structure.design else "."
    left = f"last {runs}" if step.count else "experiment"
    return {
        Action.FINISH: f"Finish the {left}: the same doe run command resumes.",
        Action.REFINE_CLOCK: f"Record {step.response} with more digits, or make the runs longer.",
        Action.NARROW_RANGES: "Run a second surface, over narrower ranges around the best setting.",
        Action.SEPARATE_LEAKS: f"To test {subjects}, vary them while the larger factors stay at one level.",
        Action.FILL_GAPS: f"Run the missing combinations of levels: without them {subjects} cannot be estimated.",
        Action.RAISE_TIMEOUT: f"To measure the {runs} that timed out, raise the timeout{retry}",
        Action.MEND_FAILURES: f"Mend the {runs} that failed{retry}",
        Action.RANDOMISE: "Run the settings again in random order, as doe run does.",
        Action.RUN_DESIGN: (
            f"To test what matters, give {subjects or 'the factors'} two or three levels each, then: doe run PLAN"
        ),
    }[step.action]


def sooner_sentence(findings: Findings, step: NextStep, *, counters: str) -> str:
    """What would decide sooner than the clock. `counters` says how this user asks for simulated instructions."""
    sentences = []
    if step.subjects:
        sentences.append(
            f"CPU time is far steadier than {step.response}, as on a busy machine. "
            f"If the program does not wait for anything, judge it by that: --response {listing(step.subjects)}."
        )
    if step.response and findings.anova[step.response].queueing:
        sentences.append(
            "If the program only computes, a count of its instructions decides from one run, whatever else is running: "
            f"{counters}, with --response sim_instructions."
        )
    return " ".join(sentences)


def _going_on(findings: Findings) -> str:
    if findings.looks and findings.looks.stop is Stop.MOST:
        return "Set `replicates: auto`, or a larger `to`, and the same doe run command adds runs to these."
    options = ", with this --baseline and margin," if findings.baseline else ""
    return f"The same doe run command{options} adds runs until it is clear."


def _replicate(findings: Findings, step: NextStep) -> str:
    """Only a table that doe adds to itself is known to have been looked at, so any other is never to be added to."""
    replicates = count(step.count or 2, "replicate")
    if findings.looks:
        return f"The answer is still open. {_going_on(findings)}"
    if _was_run_from_a_plan(findings):
        goal = f"settle {listing(step.subjects)}" if step.subjects else "measure the noise"
        return (
            f"To {goal}, put `replicates: auto` in the plan and run it again. That keeps these runs, adds more "
            "until the answer is clear, and allows for each look."
        )
    if not step.subjects or not known(step.detects):
        return f"Run {replicates} in all, to measure the noise."
    return (
        f"To find an effect of {percent(step.detects)} from {listing(step.subjects, last='or')}, run {replicates} into "
        "a second table and judge that. Adding runs here and looking again would raise false alarms."
    )


def _more_hosts(step: NextStep) -> str:
    text = f"The effect of {listing(step.subjects)} differs between hosts, so more runs on these cannot settle it."
    if not step.count or not known(step.detects):
        return text
    return f"{text} To find an average effect of {percent(step.detects)}, run on {count(step.count, 'host')} in all."


def _was_run_from_a_plan(findings: Findings) -> bool:
    if not isinstance(findings, Analysis) or not findings.meta or len(findings.sources) > 1:
        return False
    return bool(findings.meta.plan and findings.meta.inputs) and "--sheet" not in findings.meta.inputs


def _aliased(findings: Findings, step: NextStep) -> str:
    assert step.response
    anova = findings.anova[step.response]
    chains = (f"{term} from {listing(anova.term(term).aliases, 2, 'or')}" for term in step.subjects[:MOST_CHAINS])
    text = f"This design cannot tell {', nor '.join(chains)}"
    if len(step.subjects) > MOST_CHAINS:
        text += f"; likewise {count(len(step.subjects) - MOST_CHAINS, 'other term')}"
    return f"{text}. For the runs that separate them: doe plan PLAN --after RESULTS"
