"""What a column is that nothing declared, from its name. It imports no heavy library, for `doe run` uses it.

Names are PAPI's, perf's, Cachegrind's, those of format 1, and the usual informal ones.
"""

import re
from functools import lru_cache

from doe.measure import COUNTS, TIMES, Kind, Measure
from doe.tables.roles.words import anywhere, words_of
from doe.tables.units import Unit, unit_named

TIME_UNIT = r"[mun]?s|[mun]?secs?|(milli|micro|nano)?seconds?|millis|micros|nanos"
PER_TIME = rf"per_(cpu_)?({TIME_UNIT}|min|minute|hour|day|cycle|clock)"
TROUBLE = r"miss|fault|switch|error|fail|drop|stall"

# Tried in order, on a name in lower case with its words joined by "_".
PATTERNS = [
    (Kind.RATIO, anywhere("imbalance|m?pki|percent|percentage|pct|tma")),
    (Kind.ELAPSED, r"wall_s|duration_time|real_time_nsec"),
    (Kind.CPU_TIME, rf"(perf_)?(sw_)?(task|cpu)_clock(_[uk]+)?|cpu_({TIME_UNIT})|(.*_)?cpu_?time(_.*)?"),
    (Kind.USER_TIME, rf"user_({TIME_UNIT})|(user|usr)_(cpu_)?time(_.*)?|utime"),
    (Kind.SYSTEM_TIME, rf"sys(tem)?_({TIME_UNIT})|sys(tem)?_(cpu_)?time(_.*)?|stime"),
    (Kind.SPEED, rf"(?!.*({TROUBLE})){anywhere(PER_TIME)}"),
    (Kind.CLOCK, anywhere(rf"({TIME_UNIT}|time|latency)_per_\w+|ns_op")),
    (
        Kind.SPEED,
        rf"(?!.*({TROUBLE}|time))"
        + anywhere(
            r"ipc|[kmgt]?flops|[kmgt]flop|[kmg]lups|[kmg]ops|mips|throughput|thrpt|tput|bandwidth|bw|speed_?up|"
            r"(?<!clock_)(?<!cpu_)speed|[tqrf]ps|iops|[kmg]i?bp?s|goodput|"
            r"([kmg]i?b|[kmg]?ops|reqs?|requests|tok|tokens|items|rows|msgs?|images|imgs?|samples)_(s|sec)"
        ),
    ),
    (Kind.ACCURACY, anywhere(r"residual|error|accuracy|rmse|mse|mae|loss|recall|psnr|f1|auc")),
    (
        Kind.RATIO,
        anywhere(
            r"per_(?!rep|iter|op|call)\w+|rate|ratio|share|cpi|frontend_latency|[kmg]?hz|frequency|freq|clock_speed|"
            r"utili[sz]ation|efficiency|occupancy|fraction|relative|improvement|temperature|voltage|power|bound"
        ),
    ),
    (
        Kind.CLOCK,
        anywhere(
            r"(?!up)[a-z]*time(_?[mun]?s|sec)?|times|timings?|took|wall|wall_?clock|elapsed|duration|latency|makespan|rtt"
        )
        + rf"|real|.*_({TIME_UNIT})|[mun]s|[mun]?secs?|(milli|micro|nano)?seconds|millis|micros|nanos",
    ),
    (
        Kind.CYCLES,
        r"papi_(tot|ref)_cyc|(perf_)?((cpu|ref|bus|total)_)?cycles(_[ukp]+)?|.*cycle_?count|.*clk_unhalted.*",
    ),
    (
        Kind.INSTRUCTIONS,
        r"papi_tot_ins|(perf_|sim_|retired_|total_)?instructions(_[ukp]+)?|instr?(_retired(_any)?)?",
    ),
    (Kind.ENERGY, anywhere("energy") + r"|(.*_)?joules|.*_j"),
    (Kind.WAIT, anywhere(r"voluntary|major|syscalls?|io|(read|write|written)_(bytes|calls)|blocks_(in|out)")),
    (Kind.MEMORY, anywhere(r"(max)?rss|memory|footprint|allocated") + r"|.*_(bytes|[kmg]i?b)"),
    (Kind.PREEMPTION, anywhere(r"involuntary|context_switches|cs|migrations")),
    (Kind.FAULT, anywhere(r"faults?")),
    (
        Kind.HARDWARE,
        r"(papi|sim|perf)_.*|"
        + anywhere(r"miss(es)?|branch(es)?|cache|[di]?tlb|llc|loads|stores|stall(s|ed)?|mispredicts|event"),
    ),
]
COMPILED = [(kind, re.compile(pattern)) for kind, pattern in PATTERNS]
MORE_IS_BETTER = re.compile(anywhere(r"accuracy|recall|psnr|f1|auc|efficiency|hit_(rate|ratio)"))
FIXED_UNITS = {"task-clock": "ms", "cpu-clock": "ms", "duration_time": "ns", "perf::task-clock": "ns"}
"""As perf and PAPI print them."""
AMBIGUOUS_UNITS = frozenset({"min", "b", "h", "w", "x", "ps", "cycles"})
"""These end names in other senses, as in `time_min` beside `time_max`. In brackets they are units."""

UNITS_AFTER_A_DOT = ("ns", "us", "ms", "s", "sec")
"""As R writes headings: `time.ms`."""
DOTTED_EVENT = re.compile(r"(?i)retired|unhalted|rqsts|misses|activity|uops|_lat_|_inst\b|replacement")
COUNTER = re.compile(r"PAPI_\w+|sim_\w+|\w+::.+|[\w-]+/.+/|[\w.]+:[\w:=]+|instructions|cycles|branches")


@lru_cache(maxsize=16384)
def guess_measure(name: str, unit: Unit | None = None) -> Measure:
    """What a column of this name most likely holds. `unit` is that of its cells, which wins over the name."""
    region = _region(name)
    own = name.removeprefix(f"{region}.") if region else name
    words = words_of(own)
    kind = next((kind for kind, pattern in COMPILED if pattern.fullmatch(words)), Kind.UNKNOWN)
    if unit is None and (named := unit_in_name(own)) and _suits(named, kind):
        unit = named
    if unit and not _agrees(unit, kind):
        kind = unit.kind
    simulated = own.startswith("sim_") and kind in (*COUNTS, Kind.RATIO)
    return Measure(
        kind,
        unit=unit.name if unit else "",
        higher_is_better=kind is Kind.SPEED or (kind not in TIMES and bool(MORE_IS_BETTER.fullmatch(words))),
        region=region,
        exact=simulated,
        simulated=simulated,
        counter=own if _is_counter(own, kind) else "",
    )


def unit_in_name(name: str) -> Unit | None:
    """The unit of `wall_s`, `Time (ms)`, `ns_per_op`, `seconds` or `MB/s`."""
    if fixed := FIXED_UNITS.get(re.sub(r":[uk]+$", "", name.lower())):
        return unit_named(fixed)
    for bracketed in re.findall(r"[(\[](?:in )?([^()\[\]]+)[)\]]", name):
        if unit := unit_named(bracketed):
            return unit
    words = words_of(name)
    if quotient := re.search(r"([a-z]+)_per_([a-z]+)", words) or re.search(r"([kmg]i?b|ops|req)_(s|sec)$", words):
        return unit_named(f"{quotient[1]}/{quotient[2]}") or _time_of(quotient[1])
    if re.fullmatch(r".*(runtime|elapsed|duration|wall|walltime)_min|.*(time|elapsed|duration|wall)_h", words):
        return unit_named(words.rpartition("_")[2])
    parts = words.split("_")
    for position in reversed(range(len(parts))):
        word = parts[position]
        is_loose_letter = len(word) == 1 and (position == 0 or (position < len(parts) - 1 and word != "s"))
        if word not in AMBIGUOUS_UNITS and not is_loose_letter and (unit := unit_named(word)):
            return unit
    return None


def _time_of(word: str) -> Unit | None:
    unit = unit_named(word)
    return unit if unit and unit.base == "s" else None


def _suits(unit: Unit, kind: Kind) -> bool:
    """Whether a unit in a name is the column's own: `wall_s_imbalance` is no time, and `faults_per_s` no speed."""
    if kind is Kind.RATIO:
        return unit.kind is Kind.RATIO
    if kind is Kind.SPEED:
        return unit.kind is Kind.SPEED
    return kind in (Kind.UNKNOWN, Kind.CLOCK, Kind.MEMORY) or _agrees(unit, kind)


def _agrees(unit: Unit, kind: Kind) -> bool:
    if unit.kind is Kind.CLOCK:
        return kind in TIMES
    if unit.kind is Kind.MEMORY:
        return kind in (Kind.MEMORY, Kind.WAIT)
    return kind is unit.kind or (unit.name, kind) in (("%", Kind.ACCURACY), ("x", Kind.SPEED))


def _region(name: str) -> str:
    """`solve` of `solve.wall_s`. A dot within a number (`p99.9_ms`) or one of Intel's events marks no region."""
    region, _, own = name.rpartition(".")
    is_region = own[:1].isalpha() and not DOTTED_EVENT.search(region) and own not in UNITS_AFTER_A_DOT
    return region if is_region else ""


def _is_counter(name: str, kind: Kind) -> bool:
    is_event = kind in COUNTS | {Kind.CPU_TIME}
    if name.endswith(("_pki", "_imbalance")):
        return False
    return bool(COUNTER.fullmatch(name) or (is_event and re.fullmatch(r"\w+([-.]\w+)+", name)))
