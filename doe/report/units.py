"""Numbers as people read them: three digits, a fitting unit, and nothing at all where nothing was measured."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeGuard

from doe.measure import UNIT_FAMILIES, UNKNOWN, Measure

DIGITS = 3
MOST_DIGITS = 8
WIDEST_INTERVAL = 100
"""An interval whose ends are so many times apart says nothing but that, so its ends are not printed or drawn."""
SMALLEST_P = 0.001
TIMES_FROM = 1.5
"""Ratios from here up read better as "1.5 times" than as "50%"."""


@dataclass(frozen=True)
class ShownUnit:
    name: str
    size: float
    """How many of a column's own units make one of these."""


DIRECTIONS = {True: ("slower", "faster"), False: ("higher", "lower")}
IN_SECONDS = Measure(unit="s")
IN_BYTES = Measure(unit="B")
SHOWN_UP_TO = "s"
"""Minutes and hours are read, but times are compared more easily in seconds."""


def known(value: float | None) -> TypeGuard[float]:
    return value is not None and math.isfinite(value)


def is_telling(low: float, high: float) -> bool:
    """Whether an interval has two ends, and they are worth giving."""
    return known(low) and known(high) and not 0 < WIDEST_INTERVAL * low < high


def number(value: float | None, digits: int = DIGITS) -> str:
    """`0.0123`, `1.20`, `12,345`, `1.23e9`. Whole numbers have no point."""
    if not known(value):
        return ""
    if value and not 1e-4 <= abs(value) < 10 ** max(6, digits):
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{mantissa}e{int(exponent)}"
    if value == round(value):
        return f"{round(value):,}"
    exponent = f"{value:.{digits - 1}e}".split("e")[1]
    return f"{value:,.{max(0, digits - 1 - int(exponent))}f}"


def directions(measure: Measure) -> tuple[str, str]:
    """The words for more of a measure, and for less."""
    return DIRECTIONS[measure.is_wall_time]


def unit_of(measure: Measure, magnitude: float) -> ShownUnit:
    """The unit in which to show values of a measure that are about this large."""
    family = next((family for family in UNIT_FAMILIES if measure.unit in family), None)
    if family is None or not magnitude:
        return ShownUnit(measure.unit, 1.0)
    own = family[measure.unit]
    largest = max(own, family.get(SHOWN_UP_TO, math.inf))
    # 0.9995 of a unit is printed as 1.00.
    fitting = [name for name, size in family.items() if size * 0.9995 <= abs(magnitude) * own and size <= largest]
    name = fitting[-1] if fitting else next(iter(family))
    return ShownUnit(name, family[name] / own)


def quantity(value: float | None, measure: Measure = UNKNOWN) -> str:
    """`12.3 ms` for 0.0123 of a measure in seconds. A plain number where it has no unit."""
    if not known(value):
        return ""
    unit = unit_of(measure, value)
    return f"{number(value / unit.size)} {unit.name}".rstrip()


def duration(seconds: float) -> str:
    """A time to wait: `12.3 s`, `3 min 20 s`, `2 h 5 min`."""
    if seconds < 60:
        return quantity(seconds, IN_SECONDS)
    if seconds < 3599.5:
        return "{} min {} s".format(*divmod(round(seconds), 60))
    return "{:,} h {} min".format(*divmod(round(seconds / 60), 60))


def _digits_apart(low: float, high: float) -> int:
    """The fewest digits that keep the ends of an interval apart."""
    apart = (digits for digits in range(DIGITS, MOST_DIGITS) if number(low, digits) != number(high, digits))
    return next(apart, DIGITS)


def interval(low: float | None, high: float | None, measure: Measure = UNKNOWN) -> str:
    """`1.91 to 2.30 ms`, or `at least 1.91 ms` where there is no upper end."""
    if not known(low) or not known(high):
        bounds = {"at least": low, "at most": high}
        return next((f"{words} {quantity(end, measure)}" for words, end in bounds.items() if known(end)), "")
    unit = unit_of(measure, max(abs(low), abs(high)))
    low, high = low / unit.size, high / unit.size
    digits = _digits_apart(low, high)
    return f"{number(low, digits)} to {number(high, digits)} {unit.name}".rstrip()


def estimate(value: float | None, low: float | None, high: float | None, measure: Measure = UNKNOWN) -> str:
    """`2.10 ms (1.91 to 2.30)`."""
    if not (known(value) and known(low) and known(high)):
        return quantity(value, measure)
    value = value if abs(value) > 1e-9 * (high - low) else 0  # All that rounding left of a true 0.
    unit = unit_of(measure, value or high)
    digits = _digits_apart(low / unit.size, high / unit.size)
    middle, start, end = (number(figure / unit.size, digits) for figure in (value, low, high))
    text = f"{middle} {unit.name}".rstrip()
    return text if start == end else f"{text} ({start} to {end})"


def percent(fraction: float | None) -> str:
    """`12%`, `2.5%`, `0.31%`. What falls short of the whole is never rounded up to it."""
    if not known(fraction):
        return ""
    if 0.995 <= fraction < 1 - 1e-9:
        return f"{math.floor(fraction * 1000) / 10}%"
    if 1e-12 < fraction < 0.00005:
        return "<0.01%"
    return f"{float(f'{round(100 * fraction, 2):.2g}') if abs(fraction) < 0.1 else round(100 * fraction):,.10g}%"


def p_value(p: float | None) -> str:
    return "" if not known(p) else f"<{SMALLEST_P}" if p < SMALLEST_P else f"{p:.3f}"


def change(
    ratio: float, low: float | None = None, high: float | None = None, *, time: bool = False, than: str = ""
) -> str:
    """A ratio in words: `2.1 times slower (1.9 to 2.3)`, `12% lower than csr (10% to 14%)`.

    "Faster" compares speeds, so half the time is "2 times faster" and four fifths of it "25% faster".
    """
    more, less = DIRECTIONS[time]
    as_times = max(ratio, 1 / ratio) >= TIMES_FROM
    words = f"{' times' if as_times else ''} {more if ratio >= 1 else less} {than}".rstrip()

    def size(value: float, digits: int = 2) -> str:
        if as_times:
            return number(max(value, 1 / value), digits)
        return percent(1 - value if value < 1 and not time else max(value, 1 / value) - 1)

    if not (known(low) and known(high) and low > 0):
        return size(ratio) + words
    if low < 1 < high:
        return f"{size(ratio)}{words} (from {change(low, time=time)} to {change(high, time=time)})"
    near, far = (low, high) if ratio >= 1 else (high, low)
    digits = 3 if size(ratio) in (size(near), size(far)) else 2
    ends = "" if size(near, digits) == size(far, digits) else f" ({size(near, digits)} to {size(far, digits)})"
    return size(ratio, digits if ends else 2) + words + ends


def count(how_many: int, noun: str, plural: str = "") -> str:
    """`1 run`, `1,200 runs`."""
    return f"{how_many:,} {noun if how_many == 1 else plural or noun + 's'}"


def names_by_value(mapping: Mapping[str, str]) -> dict[str, list[str]]:
    """For each value, the keys that have it, such as the counters of each source."""
    return {value: [name for name in mapping if mapping[name] == value] for value in mapping.values()}


def listing(items: Iterable[str], most: int = 6, last: str = "and") -> str:
    """`a, b and c`, or `a, b and 7 more` past the most that is worth reading."""
    names = list(items)
    if len(names) > most + 1:
        names[most:] = [f"{len(names) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
