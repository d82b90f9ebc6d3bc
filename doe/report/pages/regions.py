"""The time in the parts of a program: the regions that it marks, and its functions."""

from doe.analysis.anova.results import Anova
from doe.analysis.findings import Findings
from doe.report.page import Page, Table
from doe.report.pages.anova import anova_of
from doe.report.pages.metrics import movers
from doe.report.sentences.phrases import level_name, setting
from doe.report.sentences.where import lacks_shares, located_effects, place, share_text, short_name
from doe.report.units import IN_SECONDS, estimate, quantity

MOST_ROWS = 20
MOST_EFFECTS = 12
MOST_FUNCTIONS = 5


def region_times(findings: Findings) -> dict[str, Anova]:
    """The analysis of each region's time, longest region first."""
    columns = [name for name, anova in findings.anova.items() if anova.measure.region and anova.measure.is_wall_time]
    columns.sort(key=lambda name: -findings.data[name].mean())
    return {findings.anova[name].measure.region: findings.anova[name] for name in columns}


def regions(findings: Findings) -> Page:
    """Each region's time, and the factors that move it."""
    rows = []
    for region, anova in list(region_times(findings).items())[:MOST_ROWS]:
        times = findings.data[anova.column].agg(["min", "median", "max"])
        rows.append([region, *(quantity(time, anova.measure) for time in times), movers(findings, anova.column)])
    return Page([Table(["region", "shortest", "median", "longest", "moved by"], rows, left=(0, 4))])


def hotspots(findings: Findings, response: str | None = None) -> Page:
    """For each effect, the functions that were shown to take more CPU time, with intervals that hold at once."""
    rows = []
    for found in located_effects(findings, anova_of(findings, response))[:MOST_EFFECTS]:
        effect = f"{setting({found.factor: found.level})} vs {level_name(found.reference)}"
        if found.within:
            effect += f", for {setting(found.within)}"
        if found.of_whole_run:
            effect += ", over the whole run"
        for rank, spot in enumerate(found.functions[:MOST_FUNCTIONS]):
            extra = estimate(spot.extra_s, spot.low, spot.high, IN_SECONDS)
            share = "" if spot.share is None or lacks_shares(found) else share_text(spot.share)
            rows.append(["" if rank else effect, place(spot), extra, share, short_name(spot.caller or "")])
    return Page([Table(["effect", "function", "extra CPU time", "share", "called from"], rows, (0, 1, 4)).trimmed()])
