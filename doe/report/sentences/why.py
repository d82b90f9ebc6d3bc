"""Why a factor matters: the exact parts of the time, then the counts that move with it."""

from doe.analysis.anova.effects.results import Comparison
from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.analysis.hotspots.results import Hotspots
from doe.analysis.metrics.results import Bottleneck, Change, Contrast, Explanation, Part, TimeFactor
from doe.measure import Kind
from doe.report.page import Reason
from doe.report.sentences.where import hotspots_of, place, share_text, where_reason
from doe.report.units import change, listing, percent, quantity

ASSOCIATION = "Metrics named after 'Why' move with the effect. That is association, not proof of cause."
SMALLEST_SHARE = 0.1
MOSTLY = 0.6
MOST_METRICS_NAMED = 2
LEAST_BOTTLENECK = 0.2
LEAST_SHARE_COUNTED = 0.3
# What a term's rise and its fall mean.
MEANINGS = {
    TimeFactor.INSTRUCTIONS: ("more instructions", "fewer instructions"),
    TimeFactor.CYCLES: ("more cycles", "fewer cycles"),
    TimeFactor.CYCLES_PER_INSTRUCTION: ("lower IPC", "higher IPC"),
    TimeFactor.TIME_PER_CYCLE: ("a slower clock", "a faster clock"),
    TimeFactor.TIME_PER_INSTRUCTION: ("slower instructions", "faster instructions"),
    TimeFactor.CPU_TIME: ("more CPU time", "less CPU time"),
    TimeFactor.USER_TIME: ("more time in the program's own code", "less time in the program's own code"),
    TimeFactor.KERNEL: ("more work in the kernel", "less work in the kernel"),
    TimeFactor.WAITING: ("more waiting or less parallel work", "less waiting or more parallel work"),
}
BOTTLENECKS = {
    Bottleneck.INSTRUCTIONS: "more instructions",
    Bottleneck.BRANCHES: "mispredicted branches",
    Bottleneck.FRONT_END: "fetching and decoding instructions (the front end)",
    Bottleneck.MEMORY: "waiting for memory",
    Bottleneck.EXECUTION: "waiting for the execution units",
    Bottleneck.BACK_END: "waiting for memory or the execution units (the back end)",
}
AMOUNTS_OF_WORK = {
    TimeFactor.INSTRUCTIONS: "instructions are",
    TimeFactor.CYCLES: "cycles are",
    TimeFactor.CPU_TIME: "CPU time is",
    TimeFactor.USER_TIME: "user time is",
}


def explanation_of(findings: Findings, response: str, pair: Comparison) -> Explanation | None:
    """Why one level is worse than the other, if the metrics have anything to say."""
    pair = pair.worse_first()
    wanted = (response, Contrast(pair.factor, pair.level, pair.reference, pair.where))
    own = (found for found in findings.explanations if (found.response, found.contrast) == wanted)
    return next((one for one in own if one.identity or one.gains or one.bottlenecks or one.suspects or one.moved), None)


def stated_explanations(findings: Findings, anova: Anova) -> list[Explanation]:
    pairs = [pair for effect in anova.effects for pair in effect.headline]
    return [found for pair in pairs if (found := explanation_of(findings, anova.column, pair))]


def reasons_for(findings: Findings, anova: Anova, pair: Comparison) -> list[Reason]:
    """Where in the code the extra time is, and why."""
    hotspots = hotspots_of(findings, anova.column, pair)
    where = where_reason(findings, hotspots, pair) if hotspots else None
    return [reason for reason in (where, _why(findings, anova, pair, hotspots if where else None)) if reason]


def _why(findings: Findings, anova: Anova, pair: Comparison, located: Hotspots | None) -> Reason | None:
    """The parts that hold the extra time, what it is made of, and the counts that go with it."""
    if not (explanation := explanation_of(findings, anova.column, pair)):
        return None
    counts = _suspects(findings, explanation) or _moved(findings, explanation)
    leaders = [findings.structure.measure(suspect.metric).kind for suspect in explanation.suspects[:1]]
    if explanation.identity and leaders == [Kind.INSTRUCTIONS]:
        counts = ""  # The identity says it, and exactly.
    stalls = _bottlenecks(explanation)
    if stalls and not explanation.suspects:
        counts = ""  # The ratios that moved are these shares again.
    if located and (there := _counts_there(findings, located)):
        counts = there
    regions, parts = _regions(explanation), _identity(explanation, findings.margin)
    is_cpu_time = any(one.term is TimeFactor.CPU_TIME and one.share >= MOSTLY for one in explanation.identity)
    if is_cpu_time and (regions or located or stalls):
        parts = ""  # That more time is more CPU time goes without saying.
    if located and (located.kernel_share or located.waiting_share) and _is_of_clocks_alone(explanation):
        parts = ""  # It was just said, in shares of the time and not of its logarithm.
    if not (sentences := [*filter(None, [regions, parts, stalls, counts])]):
        return None
    first, *rest = sentences
    lead = "Why" if pair.worse_first() is pair else f"Why {pair.reference} is worse"
    return Reason(lead, [first, *(text[0].upper() + text[1:] for text in rest)])


def _is_of_clocks_alone(explanation: Explanation) -> bool:
    clocks = (TimeFactor.CPU_TIME, TimeFactor.USER_TIME, TimeFactor.KERNEL, TimeFactor.WAITING)
    return all(part.term in clocks for part in explanation.identity)


def _counts_there(findings: Findings, located: Hotspots) -> str:
    """The simulated counts of the function that holds most of the effect."""
    guilty = located.functions[0] if located.functions else None
    if not guilty or not guilty.counts or (guilty.share or 0) < LEAST_SHARE_COUNTED:
        return ""
    first, *others = (f"{count.metric} is {movement(findings, count)}" for count in guilty.counts)
    clauses = [f"{first} in {place(guilty)}", *others]
    return f"the simulated {', and '.join(clauses[:MOST_METRICS_NAMED])}."


def _regions(explanation: Explanation) -> str:
    """Shares are given only where they add up to no more than the whole, as those of nested regions do not."""
    if not (gains := explanation.gains):
        return ""
    if explanation.savings:
        return f"the extra time is in {listing(gains, 3)}, and outweighs a saving in {listing(explanation.savings, 3)}."
    shares = {name: round(explanation.regions[name], 2) for name in gains}
    if sum(shares.values()) > 1:
        return f"the extra time is in {listing(gains, 3)}."
    return f"the extra time is in {listing((f'{name} ({percent(share)})' for name, share in shares.items()), 3)}."


def _bottlenecks(explanation: Explanation) -> str:
    """Not where the effect is mostly more work, which brings stalls of every kind with it, or mostly waiting."""
    elsewhere = (TimeFactor.INSTRUCTIONS, TimeFactor.WAITING, TimeFactor.KERNEL)
    if sum(part.share for part in explanation.identity if part.term in elsewhere) >= MOSTLY:
        return ""
    large = {name: share for name, share in explanation.bottlenecks.items() if share >= LEAST_BOTTLENECK}
    named = listing(f"{BOTTLENECKS[name]} ({share_text(share)})" for name, share in large.items())
    return f"the processor's extra time went to {named}." if large else ""


def meaning(part: Part) -> str:
    return MEANINGS[part.term][part.ratio < 1]


def _identity(explanation: Explanation, margin: float) -> str:
    """Only these parts multiply to the time, so only they get percentages. One lost in its own noise is not named."""
    parts = sorted(explanation.identity, key=lambda part: -part.share)
    large = [part for part in parts if abs(part.share) >= SMALLEST_SHARE]
    causes = [part for part in large if part.clear and part.share > 0]
    if not causes:
        return ""
    if offsets := [part for part in large if part.clear and part.share < 0]:
        return f"it comes from {listing(map(meaning, causes))}, in spite of {listing(map(meaning, offsets))}."
    shares = [round(part.share, 2) for part in causes]
    # Where waits grow in step with the CPU time, that is all of the ratio and yet not all of the seconds.
    is_cpu_time_alone = len(large) == 1 and causes[0].term is TimeFactor.CPU_TIME
    if is_cpu_time_alone or (sum(shares) > 1 and len(large) > 1):
        return f"it comes from {listing(map(meaning, causes))}."
    if len(large) > 1:
        return listing(f"{percent(share)} is {meaning(part)}" for part, share in zip(causes, shares, strict=True)) + "."
    rest = [part for part in parts if part not in causes]
    steady = [part for part in rest if abs(part.ratio - 1) <= margin]
    premise = "".join(f"{AMOUNTS_OF_WORK[part.term]} unchanged, so " for part in steady if part.term in AMOUNTS_OF_WORK)
    return f"{premise}{'all' if steady == rest else 'nearly all'} of it is {meaning(causes[0])}."


def movement(findings: Findings, metric: Change) -> str:
    """`9 times higher`, or the two values where one of them is not positive."""
    if metric.ratio:
        return change(metric.ratio)
    measure = findings.structure.measure(metric.metric)
    return f"{quantity(metric.after, measure)} against {quantity(metric.before, measure)}"


def _suspects(findings: Findings, explanation: Explanation) -> str:
    if not explanation.suspects:
        return ""
    first, *others = explanation.suspects
    tied = listing((suspect.metric for suspect in others if suspect.tied), MOST_METRICS_NAMED)
    doubt = f"; {tied} cannot be told from it in this design" if tied else ""
    return f"the count that fits best is {first.metric} ({movement(findings, first)}){doubt}."


def _moved(findings: Findings, explanation: Explanation) -> str:
    moved = [f"{metric.metric} ({movement(findings, metric)})" for metric in explanation.moved[:MOST_METRICS_NAMED]]
    return f"it goes with {listing(moved)}." if moved else ""
