"""The time that runs spent waiting for a CPU which other programs held. On a busy machine it is most of the noise."""

from dataclasses import replace

import numpy as np

from doe.measure import RANK, Kind

from ...linear.arrays import Floats, Ints, mean_by
from ...options import Options
from ...runs import Runs
from ...structure import Scaling
from ..batch import Batch
from ..distributions import each_of
from .queueing_rules import (
    LEAST_KNOWN,
    SURER,
    is_negligible,
    load_differs,
    loads_of,
    mixed_queueing,
    queued_shares,
    with_gaps_filled,
)
from .results import Hindrance, Queueing
from .sample import Sample

OTHER_WORK = 1.5
"""The scheduler favours short programs, so sizes and benchmarks queue up to this much more than each other."""


def without_queueing(sample: Sample, response: str, options: Options) -> tuple[Floats, Queueing | None]:
    """The response at each of the sample's runs, less its queued time if that is safe; and what was done."""
    runs, structure = sample.runs, sample.runs.structure
    values, measure = runs.values(response)[sample.positions], structure.measure(response)
    clock = structure.find(Kind.ELAPSED)
    if options.classic or not clock or not measure.follows_the_clock:
        return values, None
    shares = waiting_shares(runs, clock)[sample.positions]
    if is_negligible(shares):
        return values, mixed_waits(runs, sample.positions)

    found = Queueing(float(np.nanmean(shares)))
    own = waiting_shares(runs, response)[sample.positions]
    if not (known := ~np.isnan(own)).any():
        return values, replace(found, hindrance=Hindrance.OTHER_CLOCK)
    # Taken from one level and not from another, it would itself be an effect.
    setting = sample.layout.setting
    known_shares = mean_by(setting, known[:, None].astype(float))[:, 0]
    if known.mean() < LEAST_KNOWN or known_shares.min() <= 0.5:
        return values, replace(found, hindrance=Hindrance.UNKNOWN)
    # A short region may slip through between the others' turns, so the load is judged by the whole run.
    loads = loads_of(runs.values(clock)[sample.positions], with_gaps_filled(shares, setting), _cpu_time(sample))
    if factor := _loading_factor(sample, loads, options):
        return values, replace(found, hindrance=Hindrance.FOLLOWS_A_FACTOR, factor=factor)
    return values * (1 - with_gaps_filled(own, setting)), found


def waiting_shares(runs: Runs, clock: str) -> Floats:
    """For each run, the share of an elapsed time that it waited behind other programs. NaN where that is not known."""
    region = runs.structure.measure(clock).region
    queue = runs.structure.find(Kind.QUEUED, region)
    if not queue or runs.structure.has_service or clock != runs.structure.find(Kind.ELAPSED, region):
        return np.full(len(runs.frame), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        return queued_shares(runs.seconds(queue), runs.seconds(clock))


def mixed_waits(runs: Runs, positions: Ints) -> Queueing | None:
    """How long the MPI ranks of these runs waited, or a server's client. None if that is unknown or negligible."""
    structure = runs.structure
    queue, hindrance = structure.find(Kind.QUEUED, RANK), Hindrance.RANKS
    if not queue and structure.has_service:
        queue, hindrance = structure.find(Kind.QUEUED), Hindrance.SERVICE
    if not (queue and (clock := structure.find(Kind.ELAPSED))):
        return None
    return mixed_queueing(runs.seconds(queue)[positions], runs.seconds(clock)[positions], hindrance)


def _cpu_time(sample: Sample) -> Floats:
    runs, structure = sample.runs, sample.runs.structure
    user, system = structure.find(Kind.USER_TIME), structure.find(Kind.SYSTEM_TIME)
    if not (user and system):
        return np.full(len(sample.positions), np.nan)
    return np.asarray((runs.values(user) + runs.values(system))[sample.positions])


def _loading_factor(sample: Sample, loads: Floats, options: Options) -> str | None:
    """A factor under whose levels the machine was not equally busy. That load is the experiment's, and is no noise."""
    layout, structure = sample.layout, sample.runs.structure
    batch = Batch(layout, ["load"], loads[:, None])
    alpha = each_of(len(sample.coding.factors), options.alpha / SURER)
    for factor, codes in zip(sample.coding.factors, layout.settings.T, strict=True):
        if factor in structure.in_hooks:  # On a machine that is busy anyway, a few runs cannot show such a load.
            return factor
        levels = np.unique(codes, return_inverse=True)[1]
        means = mean_by(levels, batch.setting_means)[:, 0]
        variances = mean_by(levels, batch.setting_variances / layout.counts[:, None])[:, 0] / np.bincount(levels)
        df = np.bincount(levels, batch.setting_df).astype(float)
        is_other_work = structure.scales.get(factor) in (Scaling.SIZE, Scaling.WORKLOAD)
        least_ratio = OTHER_WORK if is_other_work else 1 + options.margin
        if load_differs(means, variances, df, least_ratio=least_ratio, alpha=alpha):
            return factor
    return None
