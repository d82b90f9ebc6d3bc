"""The wait for a CPU that other programs held. It comes and goes, and must not pass for growth with the size."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from doe.analysis.anova.cleaning.queueing import mixed_waits, waiting_shares
from doe.analysis.anova.cleaning.queueing_rules import is_negligible
from doe.analysis.anova.cleaning.results import Hindrance
from doe.analysis.linear.arrays import Bools, Floats
from doe.analysis.runs import Runs
from doe.prediction.settings import combinations


class EvenLoad(NamedTuple):
    """The first two have an entry for each run that counts."""

    factors: Floats
    """What its time is multiplied by, to have waited as long as is usual."""
    variances: Floats
    """What the changing load adds to the logarithm of a time like its own."""
    note: str


def even_load(runs: Runs, counted: Bools, inputs: pd.DataFrame, response: str, sizes: list[str]) -> EvenLoad | None:
    """The waiting spread evenly over the `sizes` of the problem; None if there was none to speak of.

    Any other input may itself load the machine, so each of its levels keeps its own waiting. None is taken away: the
    prediction stays that of a machine as busy as this one was, and a time limit stays safe there.
    """
    shares = np.where(runs.completed, waiting_shares(runs, response), np.nan)[counted]
    if not sizes or is_negligible(shares):
        return None
    (group,) = combinations(inputs.drop(columns=sizes))
    delays = pd.Series(-np.log1p(-shares))
    # A short run may slip through between the others' turns, so runs count by their length.
    lengths = pd.Series(runs.values(response)[counted] * (1 - shares))
    usual = (delays * lengths).groupby(group).transform("sum") / lengths.groupby(group).transform("sum")
    note = (
        f"Other programs kept the runs waiting for {np.nanmean(shares):.0%} of their time. That was spread evenly over "
        f"{', '.join(sizes)}, so the predictions are for a machine as busy as this one was."
    )
    factors, variances = np.exp((usual - delays).fillna(0)), delays.groupby(group).transform("var").fillna(0)
    return EvenLoad(np.asarray(factors), np.asarray(variances), note)


def mixed_wait_note(runs: Runs, counted: Bools, response: str) -> str | None:
    """The wait of MPI ranks, or of a server's client, cannot be evened out. It grows where CPUs are too few."""
    found = mixed_waits(runs, np.flatnonzero(counted & runs.completed))
    if not (found and found.disturbs and runs.structure.measure(response).follows_the_clock):
        return None
    who, whom = ("A rank", "each rank") if found.hindrance is Hindrance.RANKS else ("The client", "the client")
    return (
        f"{who} waited for a CPU for {found.share:.0%} of the time, so the predictions do not hold for a machine "
        f"with a free CPU for {whom}."
    )
