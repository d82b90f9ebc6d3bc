"""`require`: a condition on measurements, which a setting must meet in every run that measured them."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from doe.errors import InputError, as_input_error, suggest
from doe.plan.expression import KEYWORDS, Expression, Value

Cells = Mapping[str, Value]
"""One run's measurements and levels. None stands for what was not measured."""

INEQUALITY = re.compile(r"([^<>=!]+)([<>])=?([^<>=!]+)")


class Requirement:
    def __init__(self, text: str, known: Collection[str]) -> None:
        self.text = text
        with as_input_error(ValueError, where="require"):
            self._expression = Expression(text, known)
        self.names = self._expression.names
        self._sides: list[Expression] = []
        """Of a plain inequality: the side that must be lower, then the other."""
        if (parts := INEQUALITY.fullmatch(text)) and set(KEYWORDS).isdisjoint(re.findall(r"\w+", text.lower())):
            sides = (parts[1], parts[3]) if parts[2] == "<" else (parts[3], parts[1])
            with suppress(ValueError):  # Brackets around the whole leave two halves that cannot be read.
                self._sides = [Expression(side, known) for side in sides]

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


def check_names(require: Iterable[Requirement], columns: Collection[str]) -> None:
    for requirement in require:
        if unknown := [name for name in requirement.names if name not in columns]:
            advice = suggest(unknown[0], columns)
            raise InputError(f"cannot require {requirement.text!r}: {unknown[0]!r} is not a measured column. {advice}")
