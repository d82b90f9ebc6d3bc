"""What each factor changes: the workers, the size or the workload. One does not choose between the last two."""

import math
import re
from collections.abc import Mapping, Sequence

import pandas as pd

from doe.analysis.structure import Scaling
from doe.tables.meta import Meta
from doe.tables.parse.columns import quantities
from doe.tables.roles.hints import CHOICE, HOW_MANY, PHASE, THINGS, guess_scaling
from doe.tables.roles.relations import amounts_in, log_slope
from doe.tables.roles.reshape import RIVALRY, VARIANT
from doe.tables.roles.words import anywhere, words_of
from doe.tables.spelling import NUMBER, as_number

MULTIPLES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "b": 1e9}
STARTS_AS_NUMBER = re.compile(r"\s*[-+\u2212]?[.\d]")
ABBREVIATED = re.compile(rf"(?i)({NUMBER}) ?([kmgb]?)")
SHAPE_OR_FILE = re.compile(
    r"(?i)\d+( ?[x\u00d7*] ?\d+)+|.+\.(txt|csv|json|bin|dat|raw|mtx|png|jpe?g|bmp|p[bgp]m|pdf|tsp|cnf|in|wav|mp4)"
)
AMOUNT_OF_WORK = re.compile(rf"{HOW_MANY}(events|requests|messages|operations|ops|queries|transactions)")
TUNED = re.compile(
    anywhere(
        r"(block|tile|chunk|buffer|cache|leaf)(size)?|unroll|stride|threshold|cutoff|level|version|seed|id|pool|"
        r"algo\w*|method|variant|mode|rev"
    )
)
"""A time that rises with one of these shows a poor choice, and no more work."""
WORKERS_OR_WORK = re.compile(r".*(node|task|job|vertice).*")
"""The nodes of a cluster or of a graph."""
WORKERS_IF_FASTER = re.compile(r"[npt]|" + anywhere(r"\w*(threads?|proc\w*|cores?|workers?|ranks|gpus)"))
TITLE = re.compile(r"section( \d+)?")
GRAPH_NODES = 1000
"""A study of scaling that starts at this many nodes is of a graph or a mesh, and not of a cluster."""
KINDS_OF_INPUT = re.compile(
    anywhere(
        r"tiny|small|medium|large|huge|random\w*|(un)?sorted|revers\w+|ascending|descending|uniform|worst|aleatori\w+|"
        r"insert\w*|delete|lookup|search|select|update|get|set|put|read|write|(en|de)(code|crypt)|(de)?compress|q\d+"
    )
)
LEAST_EXPONENT, LEAST_GROWTH = 0.4, 3.0
"""A time that grows at least like this power of a factor, and this many times in all, marks a size."""
SIZE_IF_SLOWER = re.compile(rf"[hkmnwx]|n[xyz]|(.*_)?(({THINGS})s|count|sizes?|len|length|seq|scale|width|height)")
LEAST_NAMED_GROWTH = 1.5
"""Enough beside a name that suggests a size."""


def amounts_of(levels: Mapping[str, Sequence[str]]) -> dict[str, dict[str, float]]:
    """For the factors whose levels are all amounts, such as 8, `4 KiB` or `10k`, each level's number."""
    amounts = {}
    for name, own in levels.items():
        if not all(map(STARTS_AS_NUMBER.match, own)):
            continue
        if len(plain := {level: number for level in own if (number := as_number(level)) is not None}) == len(own):
            amounts[name] = plain
            continue
        numbers = quantities(pd.DataFrame({name: pd.array(own, dtype="str")}), name).values.tolist()
        abbreviated = [found for level in own if (found := ABBREVIATED.fullmatch(level))]
        if not all(map(math.isfinite, numbers)) and len(abbreviated) == len(own):
            numbers = [float(found[1]) * MULTIPLES[found[2].lower()] for found in abbreviated]
        if all(map(math.isfinite, numbers)):
            amounts[name] = dict(zip(own, numbers, strict=True))
    return amounts


def scales_of(
    levels: Mapping[str, Sequence[str]], meta: Meta, runs: pd.DataFrame | None = None, time: str | None = None
) -> dict[str, Scaling]:
    """As an importer or a plan declared, else as the name says. Given `runs`, their `time` and levels have a say."""
    declared = {name: scaling for scaling in Scaling for name in meta.roles.get(scaling, [])}
    amounts = amounts_of(levels)
    scales = {}
    for name, own_levels in levels.items():
        scaling = _by_name(name, amounts.get(name))
        if runs is not None and name not in amounts:
            scaling = scaling or _by_levels(own_levels) or (None if meta.roles else _beside_a_choice(name, levels))
        elif runs is not None and time:
            others = [other for other in levels if other != name]
            exponent = log_slope(runs, amounts_in(runs, name, amounts[name]), runs[time], others)
            scaling = _by_growth(name, scaling, amounts[name], exponent)
        scaling = declared.get(name, scaling)
        if scaling and (scaling is Scaling.WORKERS or meta.groups.get(name) != "code"):
            scales[name] = scaling
    return scales


def _by_name(name: str, amounts: Mapping[str, float] | None) -> Scaling | None:
    words = words_of(name)
    if amounts is None:
        return Scaling.WORKLOAD if words in ("step", "category") else guess_scaling(name, numeric=False)
    if AMOUNT_OF_WORK.fullmatch(words) or ("node" in words and min(amounts.values(), default=0) >= GRAPH_NODES):
        return Scaling.SIZE
    return guess_scaling(name, numeric=True)


def _by_levels(levels: Sequence[str]) -> Scaling | None:
    """Files, shapes, orders of the input, operations and phases are workloads under any heading."""
    are_inputs = [
        bool(
            SHAPE_OR_FILE.fullmatch(level)
            or KINDS_OF_INPUT.fullmatch(words)
            or PHASE.fullmatch(words.partition("_")[0])
        )
        for level, words in zip(levels, map(words_of, levels), strict=True)
    ]
    return Scaling.WORKLOAD if sum(are_inputs) >= max(2, 0.6 * len(levels)) else None


def _beside_a_choice(name: str, levels: Mapping[str, Sequence[str]]) -> Scaling | None:
    """What the alternatives were tried on: the titles above rows that name them, and the rows beneath `cpu,gpu`."""
    if TITLE.fullmatch(name):
        is_workload = any(re.fullmatch(CHOICE, words_of(factor)) for factor in levels)
    else:
        has_rivals = any(RIVALRY.fullmatch(word) for level in levels.get(VARIANT, ()) for word in level.split("_"))
        is_workload = has_rivals and name != VARIANT and next(iter(levels)) == name
    return Scaling.WORKLOAD if is_workload else None


def _by_growth(name: str, named: Scaling | None, amounts: Mapping[str, float], exponent: float) -> Scaling | None:
    words, numbers = words_of(name), [number for number in amounts.values() if number > 0]
    if math.isnan(exponent):
        return named
    log_growth = exponent * math.log(max(numbers) / min(numbers))
    if SIZE_IF_SLOWER.fullmatch(words):
        grows = log_growth >= math.log(LEAST_NAMED_GROWTH)
    else:
        grows = log_growth >= math.log(LEAST_GROWTH) and exponent >= LEAST_EXPONENT
    if named is Scaling.WORKERS:
        return Scaling.SIZE if grows and WORKERS_OR_WORK.fullmatch(words) else named
    if grows and not TUNED.fullmatch(words):
        return Scaling.SIZE
    is_faster = exponent < 0 and min(numbers) <= 2 and max(numbers) < GRAPH_NODES
    return Scaling.WORKERS if is_faster and WORKERS_IF_FASTER.fullmatch(words) and "block" not in words else named
