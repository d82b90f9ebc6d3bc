"""What is said of the time that runs waited for a CPU, in an analysis and in a search."""

from doe.analysis.anova.cleaning.results import Hindrance, Queueing
from doe.report.units import percent


def queueing_text(found: Queueing, column: str) -> str:
    share = percent(found.share)
    if found.hindrance is Hindrance.RANKS:
        return (
            f"A rank waited for a CPU for {share} of the time, behind other programs or ranks. "
            f"That is left in {column}, and can hide a speedup. Measure with a free CPU for each rank."
        )
    if found.hindrance is Hindrance.SERVICE:
        return (
            f"The client waited for a CPU for {share} of the time, behind its server or other programs. "
            f"That is left in {column}. Measure with separate, free CPUs for the two."
        )
    outcomes = {
        None: f"That is taken out of {column}.",
        Hindrance.FOLLOWS_A_FACTOR: f"That may follow {found.factor}, so it is left in, as part of the effect.",
        Hindrance.UNKNOWN: "That is left in, for it could not be measured at every setting.",
        Hindrance.OTHER_CLOCK: f"That is left in {column}, for only the whole run's wait is known.",
    }
    return f"Other programs kept the runs waiting for {share} of their time. {outcomes[found.hindrance]}"
