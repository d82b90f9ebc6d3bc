"""How much the nodes of a cluster differ, from the trials themselves.

A run's cost is its setting's, plus its host's offset, plus noise. The offsets are random effects (Henderson, 1975).
Runs of one setting on two hosts show them directly, and a Gaussian process over the settings lets every other run help.
"""

import numpy as np

from doe.measure import Kind, Measure
from doe.tune.domain import SearchDomain
from doe.tune.history import History
from doe.tune.model.encoding import Encoding, Floats
from doe.tune.model.modelled import modelled
from doe.tune.model.surrogate import Surrogate

SAME_ON_ANY_HOST = (Kind.ACCURACY, Kind.MEMORY, Kind.INSTRUCTIONS)
FEWEST_SETTINGS = 4
FIT_STEPS, ROUNDS = 6, 2
SPREADS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
"""The standard deviations between hosts that are tried, in logarithms."""
LEAST_EVIDENCE = 3.0
"""The log likelihood by which hosts that differ must beat hosts that are alike: 20 to 1 (Kass and Raftery, 1995)."""
GUESSED_NOISE, LEAST_NOISE = 0.05, 1e-4
"""Between a setting's runs on one host: before any have been repeated there, and where they are exact."""
SLACK = 0.5
"""The variance, in standard units, by which the model may miss the worst setting. The good ones matter."""


def host_offsets(domain: SearchDomain, history: History, measure: Measure) -> dict[str, float]:
    """What each host adds to a run's cost. Empty unless the runs show that they differ."""
    points = [point for point in history.values if np.isfinite(history.cost(point)) and point not in history.stopped]
    hosts = sorted({host for point in points for host in history.hosts[point]})
    may_differ = history.in_logs and not measure.exact and measure.kind not in SAME_ON_ANY_HOST
    if len(hosts) < 2 or not may_differ:
        return {}
    raw = np.array([history.scaled(history.values[point]).mean() for point in points])
    points = [points[index] for index in modelled(raw, np.random.default_rng(0))]
    costs = [history.scaled(history.values[point]) for point in points]
    places = [np.equal.outer(history.hosts[point], hosts).astype(float) for point in points]
    information, score = _within_settings(costs, places)
    means, shares = np.array([each.mean() for each in costs]), np.array([each.mean(axis=0) for each in places])
    if len(points) < FEWEST_SETTINGS or not np.ptp(means):
        offsets, evidence = _solved(information, score)
    else:
        encoding = Encoding(domain)
        model, coordinates = Surrogate(encoding), encoding.coordinates(np.array(points))
        offsets = np.zeros(len(hosts))
        for _ in range(ROUNDS):  # The first fit takes part of the hosts' difference for noise.
            levelled = means - shares @ offsets
            slack = SLACK * (levelled.argsort().argsort() / len(levelled)) ** 2
            model.fit(coordinates, (levelled - levelled.mean()) / means.std(), FIT_STEPS, slack)
            weighed = shares.T @ model.residual_precision() / means.var()
            offsets, evidence = _solved(information + weighed @ shares, score + weighed @ means)
    return dict(zip(hosts, offsets.tolist(), strict=True)) if evidence >= LEAST_EVIDENCE else {}


def _within_settings(costs: list[Floats], places: list[Floats]) -> tuple[Floats, Floats]:
    """The information on the offsets, and its score, from how each setting's runs differ among themselves."""
    deviations = np.concatenate([each - each.mean() for each in costs])
    design = np.vstack([each - each.mean(axis=0) for each in places])
    fitted, _, rank, _ = np.linalg.lstsq(design, deviations)
    squares, freedom = ((deviations - design @ fitted) ** 2).sum(), len(deviations) - len(costs) - rank
    # A variance from few runs is widened, as a t distribution is.
    variance = max(squares / (freedom - 2), LEAST_NOISE**2) if freedom > 2 else max(squares, GUESSED_NOISE**2)
    return design.T @ design / variance, design.T @ deviations / variance


def _solved(information: Floats, score: Floats) -> tuple[Floats, float]:
    """The offsets under the likeliest spread between hosts, and its log likelihood over none."""
    strengths, axes = np.linalg.eigh(information)
    strengths, along = strengths.clip(min=0), axes.T @ score
    variances = np.square(SPREADS)[:, None]
    shrunk = along / (strengths + 1 / variances)
    evidence = (shrunk * along - np.log1p(variances * strengths)).sum(axis=1) / 2
    return axes @ shrunk[evidence.argmax()], float(evidence.max())
