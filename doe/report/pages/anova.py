"""The tables behind the sentences: the analysis of variance, and the mean at each level."""

from collections.abc import Iterator, Sequence

from doe.analysis.anova.effects.results import Mean
from doe.analysis.anova.results import Anova, Remainder, TermTest
from doe.analysis.findings import Findings
from doe.errors import InputError, suggest
from doe.measure import Measure
from doe.report.page import Block, Note, Page, Table, headed
from doe.report.sentences.choices import best_points
from doe.report.sentences.effects import variation_points
from doe.report.sentences.phrases import TOO_WIDE, level_name, mean_remark, mean_text, setting
from doe.report.units import count, interval, is_telling, known, number, p_value, percent, quantity

REPORT_TERMS = 25
REPORT_LEVELS = 10
MOST_TIES = 16
MOST_ADVICE = 25
HEADINGS = ["term", "share", "df", "sum of squares", "F", "error df", "p"]


def anova_of(findings: Findings, column: str | None) -> Anova:
    """That of a response or a metric; by default, of the first response."""
    name = column or next((anova.column for anova in findings.responses), "the response")
    if name not in findings.anova:
        mend = "Take one of findings.groups." if findings.groups else suggest(name, findings.anova)
        raise InputError(f"There is no analysis of {name}. {mend}")
    return findings.anova[name]


def anova(findings: Findings, column: str | None = None, terms: int = REPORT_TERMS) -> Page:
    """The analysis of variance of a response or a metric."""
    found = anova_of(findings, column)
    return headed(f"Analysis of variance of {found.column}", _anova_table(found, terms))


def variation(findings: Findings, response: str | None = None) -> Page:
    """The shares of a response's variation that its largest terms hold."""
    return Page(variation_points(anova_of(findings, response)))


def means(findings: Findings, column: str | None = None, levels: int = REPORT_LEVELS) -> Page:
    """The mean of a response or a metric at each level of each factor."""
    found = anova_of(findings, column)
    return headed(f"Mean {found.column} at each level", _means_table(findings, found, levels))


def best(findings: Findings, response: str | None = None) -> Page:
    """The best choice for each size or environment, each followed by those that cannot be told from it."""
    anova = anova_of(findings, response)
    title = f"The best for {anova.column}"
    if anova.surfaces or (len(anova.advice) < 2 and not any(advice.ties for advice in anova.advice)):
        return headed(title, best_points(anova))
    rows = []
    for advice in anova.advice[:MOST_ADVICE]:
        rows.append([setting(advice.where), "best", setting(advice.setting), quantity(advice.mean, anova.measure)])
        rows += [["", "tie", setting(tie), ""] for tie in advice.ties[: MOST_TIES // len(anova.advice)]]
    table = Table(["for", "", "setting", "mean"], rows, left=(0, 1, 2)).trimmed()
    return headed(title, [*best_points(anova), table, Note("A tie is not clearly worse than the best above it.")])


def _anova_table(anova: Anova, most: int) -> Iterator[Block]:
    """Largest terms first. Past `most` rows, small interactions give way."""
    by_claim = sorted(anova.terms, key=lambda test: (len(test.factors) > 1, not test.significant, -_share(test)))
    shown = sorted(by_claim[:most], key=lambda test: -_share(test))
    if not shown:
        return
    sources = {"blocks": anova.blocks} | {
        f"{_stratum(one.name)} error": Remainder(one.df, one.ss) for one in anova.strata[:-1]
    }
    sources |= {"lack of fit": anova.lack_of_fit, "residual": anova.residual}
    rows = [_term_row(anova, test) for test in shown]
    rows += [_source_row(name, source) for name, source in sources.items() if source and source.df]
    effect = "ratio" if anova.transform == "log" else "effect"
    yield Table([*HEADINGS, effect, "", "tested against", "aliases"], rows, left=(0, 8, 9, 10)).trimmed()
    yield Note(" ".join(_legend(anova, by_claim[most:])))


def _stratum(name: str) -> str:
    return "whole plot" if name == "plot" else name


def _share(test: TermTest) -> float:
    return test.share if known(test.share) else -1.0


def _term_row(anova: Anova, test: TermTest) -> list[str]:
    figures = [
        percent(test.share),
        str(test.df),
        number(test.ss),
        number(test.F),
        number(round(test.df_den, 1)),
        p_value(test.p),
    ]
    effect = number(test.ratio) if known(test.ratio) else quantity(test.effect, anova.measure)
    aliases = "".join(test.aliases[:1])
    if len(test.aliases) > 1:
        aliases += f" and {len(test.aliases) - 1} more"
    strata = any(other.stratum != "run" for other in anova.terms)
    return [test.term, *figures, effect, _mark(test), _stratum(test.stratum) if strata else "", aliases]


def _mark(test: TermTest) -> str:
    if test.significant:
        return "*"
    if test.leaks_from:
        return "may be a leak"
    if test.p < 0.05 < test.p_averaged:
        return "only through an interaction"
    return "" if test.df else "cannot be estimated"


def _source_row(name: str, source: Remainder) -> list[str]:
    test = [number(source.F), "", p_value(source.p)]
    return [f"({name})", "", number(round(source.df, 1)), number(source.ss), *test, "", "", "", ""]


def _legend(anova: Anova, hidden: Sequence[TermTest]) -> Iterator[str]:
    if any(test.by_lenth for test in anova.terms):
        yield "* stands out from the small effects (Lenth's method, as the runs leave too little error to test by)."
    elif any(known(test.p) for test in anova.terms):
        yield "* is significant at 5%, allowing for the number of terms."
    yield "Share is of the variation; a:b is how a's effect changes with b."
    if any(known(test.effect) for test in anova.terms):
        yield "A ratio is the high level over the low." if anova.transform == "log" else "An effect is high minus low."
    if hidden:
        significant = sum(test.significant for test in hidden)
        yield f"Not shown: {count(len(hidden), 'smaller term')}, {significant or 'none'} significant; --json has all."


def _means_table(findings: Findings, anova: Anova, most: int) -> Iterator[Block]:
    """A factor with more than `most` levels shows its best and its worst."""
    rows = []
    for factor, levels in anova.levels.items():
        if factor in findings.structure.continuous:
            continue
        cells = [
            _mean_row(mean, anova.measure, grouped=2 < len(levels) <= most + 2) for mean in _in_order(levels, most)
        ]
        if len(cells) > most + 2:
            cells[most // 2 : -(most // 2)] = [[f"({len(cells) - most // 2 * 2:,} more)", "", "", "", "", ""]]
        rows += [[factor if at == 0 else "", *row] for at, row in enumerate(cells)]
    yield Table(["factor", "level", "mean", "95% interval", "runs", "group", ""], rows, left=(0, 1, 5, 6)).trimmed()
    if any(row[5] for row in rows):
        yield Note("Levels that share a letter cannot be told apart (Tukey).")


def _in_order(levels: Sequence[Mean], most: int) -> Sequence[Mean]:
    return levels if len(levels) <= most + 2 else sorted(levels, key=lambda mean: (not known(mean.mean), mean.mean))


def _mean_row(mean: Mean, measure: Measure, *, grouped: bool) -> list[str]:
    ends = interval(mean.low, mean.high, measure)
    if mean.bound:
        ends = "runs timed out"
    elif ends and not is_telling(mean.low, mean.high):
        ends = TOO_WIDE
    figures = [mean_text(mean, measure), ends, f"{mean.runs:,}"]
    return [level_name(mean.level), *figures, mean.group if grouped else "", mean_remark(mean)]
