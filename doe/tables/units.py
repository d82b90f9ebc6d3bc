"""Units as people and tools spell them."""

import re
from dataclasses import dataclass
from functools import lru_cache

from doe.measure import BYTES, DECIMAL_BYTES, JOULES, SECONDS, Kind
from doe.tables.spelling import NUMBER


@dataclass(frozen=True)
class Unit:
    name: str
    """As `Measure.unit` has it."""
    kind: Kind
    base: str
    """Units convert if they share this."""
    size: float = 1.0
    """In the base unit."""


PREFIXES = {"": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
TIME_SPELLINGS = {
    "ns": "ns nsec nsecs nanos nanosec nanosecond nanoseconds",
    "µs": "µs μs us usec usecs µsec μsec micros microsec microsecs microsecond microseconds",
    "ms": "ms msec msecs мс millis millisec millisecs millisecond milliseconds",
    "s": "s sec secs second seconds segundos seg secondes sekunden сек секунд 秒",
    "min": "min mins minute minutes",
    "h": "h hr hrs hour hours",
}
OPERATION = re.compile(r"ops?|operation|it|iter|iteration|call|loop|run|rep|step|item|elem|element|req|request|query")
PREFIXED = re.compile(r"(?i)([kmgt]?) ?(flops?|ops?|elem|items?|req|bits?|bps|hz|w|lups?|updates?)")
LONGEST_UNIT = 30


def _simple_units() -> dict[str, Unit]:
    """By their spellings in lower case. `KB` is 1000 bytes and `KiB` 1024, as in IEC 80000-13."""
    units = {"ps": Unit("ps", Kind.CLOCK, "s", 1e-12), "%": Unit("%", Kind.RATIO, "%")}
    for name, spellings in TIME_SPELLINGS.items():
        units |= dict.fromkeys(spellings.split(), Unit(name, Kind.CLOCK, "s", SECONDS[name]))
    for name, size in (BYTES | DECIMAL_BYTES).items():
        for ending in ("", "yte", "ytes"):
            units[name.lower() + ending] = Unit(name, Kind.MEMORY, "B", size)
    units |= {"kilobytes": units["kb"], "megabytes": units["mb"], "gigabytes": units["gb"]}
    for name in ("µJ", "mJ", "J", "kJ"):
        units[name.lower()] = Unit(name, Kind.ENERGY, "J", JOULES[name])
    units |= {"uj": units["µj"], "joule": units["j"], "joules": units["j"]}
    units |= dict.fromkeys("x\u00d7", Unit("x", Kind.RATIO, "x"))
    units |= dict.fromkeys(["watt", "watts"], Unit("W", Kind.RATIO, "W"))
    units |= {rate: Unit(rate, Kind.SPEED, rate) for rate in ("fps", "qps", "rps", "tps", "iops", "mips")}
    return units | {"cycles": Unit("cycles", Kind.CYCLES, "cycles")}


SIMPLE_UNITS = _simple_units()


@lru_cache(maxsize=4096)
def unit_named(text: str) -> Unit | None:
    """The unit that `ms`, `ns/op`, `GB/s` or `GFLOPS` stands for; None for anything else."""
    if len(text) > LONGEST_UNIT:
        return None
    above, slash, below = (part.strip() for part in text.partition("/"))
    if not slash:
        return _plain_unit(above)
    period = SIMPLE_UNITS.get(below.lower())
    if period and period.base == "s":
        return _rate(above, period)
    amount = _plain_unit(above)
    if amount and OPERATION.fullmatch(below.lower()):
        return amount
    return None


def seconds_in(typed: object) -> float:
    """A duration such as `90`, `30s` or `5 min`. Raises `ValueError` on anything else."""
    found = re.fullmatch(rf"([-+]?{NUMBER}|inf)\s*(\D*)", str(typed).strip(), re.IGNORECASE)
    if not found or not (unit := unit_named(found[2] or "s")) or unit.kind is not Kind.CLOCK:
        raise ValueError(f"{typed!r} is no duration. Write seconds, or add a unit, as in 30s, 5min or 2h")
    return float(found[1]) * unit.size


def _plain_unit(text: str) -> Unit | None:
    if text == "MJ":
        return Unit(text, Kind.ENERGY, "J", JOULES[text])
    if text.lower() in SIMPLE_UNITS:
        return SIMPLE_UNITS[text.lower()]
    prefix, stem = _split_prefix(text)
    match stem:
        case "hz":
            return Unit(f"{prefix}Hz", Kind.RATIO, "Hz", PREFIXES[prefix])
        case "w" if text.startswith("m"):
            return Unit("mW", Kind.RATIO, "W", 1e-3)
        case "w":
            return Unit(f"{prefix}W", Kind.RATIO, "W", PREFIXES[prefix])
        case "flop" if prefix:
            return Unit(f"{prefix}FLOP/s", Kind.SPEED, "flop/s", PREFIXES[prefix])
        case "bp":
            return Unit(f"{prefix}bit/s", Kind.SPEED, "bit/s", PREFIXES[prefix])
    return None


def _split_prefix(text: str) -> tuple[str, str]:
    """`G` and `flop` of `GFlops`."""
    if not (found := PREFIXED.fullmatch(text)):
        return "", text.lower().removesuffix("s")
    return found[1].upper().replace("K", "k"), found[2].lower().removesuffix("s")


def _rate(work: str, period: Unit) -> Unit | None:
    """So much of anything in a unit of time."""
    amount = SIMPLE_UNITS.get(work.lower())
    if amount and amount.base == "B":
        return Unit(f"{amount.name}/{period.name}", Kind.SPEED, "B/s", amount.size / period.size)
    if amount or not re.fullmatch(r"[A-Za-z ]*|1", work):
        return None
    prefix, stem = _split_prefix(work)
    shown = f"{prefix}FLOP" if stem == "flop" else work
    return Unit(f"{shown}/{period.name}", Kind.SPEED, f"{stem}/s", PREFIXES[prefix] / period.size)
