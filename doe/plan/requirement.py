"""`require`: a condition on measurements, which a setting must meet in every run that measured them."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress

from doe.errors import InputError, as_input_error, suggest
from doe.measure import Measure
from doe.plan.expression import KEYWORDS, Expression, Value, unconverted
from doe.tables.units import Unit, unit_named

Cells = Mapping[str, Value]
"""One run's measurements and levels. None stands for what was not measured."""

INEQUALITY = re.compile(r"([^<>=!]+)([<>])=?([^<>=!]+)")


class Requirement:
    """A number with a unit, as in `max_rss_bytes < 2 GiB`, is converted to the unit of the columns beside it."""

    def __init__(self, text: str, known: Collection[str], measure_of: Callable[[str], Measure]) -> None:
        self.text, self._measure_of = text, measure_of
        self.names = required_names(text, known)
        with as_input_error(ValueError, where="require"):
            self._expression = Expression(text, known, self._conversion)
        self._sides: list[Expression] = []
        """Of a plain inequality: the side that must be lower, then the other."""
        if (parts := INEQUALITY.fullmatch(text)) and set(KEYWORDS).isdisjoint(re.findall(r"\w+", text.lower())):
            sides = (parts[1], parts[3]) if parts[2] == "<" else (parts[3], parts[1])
            with suppress(ValueError):  # Brackets around the whole leave two halves that cannot be read.
                self._sides = [Expression(side, known, self._conversion) for side in sides]

    def is_met(self, cells: Cells) -> bool:
        """True only if it is known to hold."""
        return bool(self._expression.number(cells))

    def excess(self, cells: Cells) -> float:
        """Above 0 where it is broken: the logarithm of the ratio of an inequality's sides, or else 1 or -1."""
        if self._sides:
            lower, higher = (side.number(cells) or 0 for side in self._sides)
            if lower > 0 and higher > 0:
                return math.log(lower) - math.log(higher)
        return -1.0 if self.is_met(cells) else 1.0

    def _conversion(self, unit: Unit) -> float:
        units = {name: unit_named(self._measure_of(name).unit) for name in self.names}
        if unknown := [name for name, own in units.items() if own is None]:
            raise ValueError(f"the unit of {unknown[0]} is not known, so write {self.text!r} with plain numbers.")
        if len(set(units.values())) != 1 or not (own := units[self.names[0]]):
            raise ValueError(f"the columns in {self.text!r} must share a unit. Split it, or use plain numbers.")
        if own.base != unit.base:
            raise ValueError(f"{self.names[0]} is in {own.name}, which cannot be compared with {unit.name}.")
        return unit.size / own.size


def required_names(text: str, known: Collection[str]) -> tuple[str, ...]:
    """The columns that a requirement names. Refuses one that cannot be read."""
    with as_input_error(ValueError, where="require"):
        return Expression(text, known, unconverted).names


def check_names(require: Iterable[str], columns: Collection[str]) -> None:
    for text in require:
        if unknown := [name for name in required_names(text, columns) if name not in columns]:
            advice = suggest(unknown[0], columns)
            raise InputError(f"cannot require {text!r}: {unknown[0]!r} is not a measured column. {advice}")
