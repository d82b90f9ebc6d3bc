"""The findings of `doe compare`, on one screen."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields

from doe.analysis.anova.results import Anova
from doe.analysis.findings import Action
from doe.analysis.looks import Stop
from doe.measure import Kind
from doe.report.display import Analysis
from doe.report.page import Block, Heading, Note, Page, Point, Table
from doe.report.run import troubles_page
from doe.report.sentences.baseline import baseline_points, gate_point
from doe.report.sentences.cautions import fit_cautions, table_cautions
from doe.report.sentences.effects import effect_points
from doe.report.sentences.next_steps import sooner_sentence
from doe.report.sentences.phrases import mean_text, setting
from doe.report.sentences.source import plan_cautions
from doe.report.terminal import BAR
from doe.report.units import IN_SECONDS, count, interval, known, number, quantity
from doe.run.loop import Ending
from doe.run.summary import Summary

BAR_WIDTH = 20
LONGEST_LABEL = 48
MOST_BARS = 12


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Compared(Analysis):
    run: Summary
    """How the runs went."""
    is_kept: bool
    """Whether the table is still there."""

    def _summary(self) -> Page:
        return comparison_page(self)


def compared(findings: Analysis, run: Summary, *, is_kept: bool) -> Compared:
    found = {entry.name: getattr(findings, entry.name) for entry in fields(findings)}
    return Compared(**found, run=run, is_kept=is_kept)


def comparison_page(findings: Compared) -> Page:
    """The verdict, the sizes and their reasons, a chart, and what limits them."""
    blocks: list[Block] = []
    if findings.gate and findings.baseline:
        blocks.append(gate_point(findings, findings.gate, findings.baseline))
    blocks += plan_cautions(findings)
    for anova in findings.responses:
        if len(findings.responses) > 1:
            blocks.append(Heading(anova.column))
        blocks += [*baseline_points(findings, anova), *effect_points(findings, anova), _chart(findings, anova)]
        blocks += fit_cautions(anova)
    blocks += [*table_cautions(findings), *troubles_page(findings.run, with_logs=findings.is_kept)]
    return Page([*blocks, *_cold_runs(findings.run), *_still_open(findings), Note(_small_print(findings))])


def _chart(findings: Analysis, anova: Anova) -> Table:
    """A bar for each level's mean, from zero."""
    means = [(factor, mean) for factor, levels in anova.levels.items() for mean in levels[:MOST_BARS]]
    longest = max((abs(mean.mean) for _, mean in means if known(mean.mean)), default=0)
    is_one_factor = len(anova.levels) == 1
    rows = [
        [
            _shortened(mean.level if is_one_factor else setting({factor: mean.level})),
            mean_text(mean, anova.measure),
            _range(findings, anova, factor, mean.level),
            _cpu_time(findings, factor, mean.level) if is_one_factor else "",
            BAR * round(BAR_WIDTH * mean.mean / longest) if known(mean.mean) and longest else "",
        ]
        for factor, mean in means
    ]
    first = next(iter(anova.levels)) if is_one_factor else "level"
    return Table([first, anova.column, "single runs", "CPU time", ""], rows, left=(0, 4)).trimmed()


def _shortened(label: str) -> str:
    """Commands that are alike mostly differ at one end."""
    kept = (LONGEST_LABEL - len("...")) // 2
    return label if len(label) <= LONGEST_LABEL else f"{label[:kept]}...{label[-kept:]}"


def _range(findings: Analysis, anova: Anova, factor: str, level: str) -> str:
    """The lowest and the highest of the values that the mean is of."""
    assert anova.fit is not None
    values = anova.fit.observed[findings.data[factor].to_numpy()[anova.fit.index] == level]
    low, high = values.min(), values.max()
    if anova.transform == "log":
        low, high = math.exp(low), math.exp(high)
    return interval(low, high, anova.measure) if low < high else ""


def _cpu_time(findings: Analysis, factor: str, level: str) -> str:
    """The kernel splits a short run's time between the two clocks by chance, so only their sum is shown."""
    structure, data = findings.structure, findings.data
    clocks = [structure.find(Kind.USER_TIME), structure.find(Kind.SYSTEM_TIME)]
    if not (all(clocks) and structure.status):
        return ""
    runs = data[(data[factor] == level) & (data[structure.status] == "ok")]
    return quantity(runs[clocks].sum(axis="columns").median(), IN_SECONDS)


def _cold_runs(run: Summary) -> Iterator[Point]:
    for cold in run.cold:
        yield Point(
            f"The first run with {setting(cold.setting)} took {number(cold.ratio, 2)} times as long as the next ones, "
            "as when caches are cold, so it was made again."
        )


def _still_open(findings: Compared) -> Iterator[Point]:
    if not any(step.action in (Action.REPLICATE, Action.FINISH) for step in findings.next_steps):
        return
    if findings.run.ending is Ending.OUT_OF_TIME or findings.run.stop is Stop.TIME:
        more = "The same command goes on" if findings.is_kept else "Give it more with --max-time"
        yield Point(f"The time was up before the answer was clear. {more}.")
    for step in findings.next_steps:
        if step.action is Action.USE_CPU_TIME:
            yield Point(sooner_sentence(findings, step, counters="--counters sim_instructions"))


def _small_print(findings: Compared) -> str:
    run = findings.run
    text = f"{count(run.recorded, 'run')}, in turn and in random order. In brackets: 95% intervals"
    text += ", which allow for stopping early." if findings.looks else "."
    return f"{text} The runs are in {run.path}." if findings.is_kept else text
