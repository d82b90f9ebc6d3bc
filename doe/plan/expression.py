"""Constraints, conditions and formulas: arithmetic, comparisons and logic over names.

Python's parser supplies the grammar. Its tree is turned into closures, so nothing reaches `eval`.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from doe.errors import suggest
from doe.plan.level import Level
from doe.tables.spelling import NUMBER
from doe.tables.units import Unit, unit_named

MOST_CHARACTERS = 2000
DEEPEST = 100

Value = Level | str | float | None
"""None is an inactive factor, a number that was not measured, or arithmetic with no result."""
Evaluator = Callable[[Mapping[str, Value]], Value]
Conversion = Callable[[Unit], float]
"""What a number in this unit is multiplied by."""

KEYWORDS = ("and", "or", "not", "in")
UNIT = rf"(?:\s*(?!(?i:{'|'.join(KEYWORDS)})\b)(?P<unit>[^\W\d]+(?:/s)?\b))?"
"""Any word after a number that is no keyword."""
FUNCTIONS: dict[str, Callable[..., float]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "round": round,
    **{name: getattr(math, name) for name in ("ceil", "floor", "sqrt", "exp", "log", "log2", "log10")},
}
ARITHMETIC: dict[type[ast.AST], Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
}
COMPARISONS: dict[type[ast.AST], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
GRAMMAR = "Use names, numbers, quoted levels, + - * / // % **, == != < <= > >=, in [...], and, or, not."


class Expression:
    """Parsed once, evaluated for many settings. Raises `ValueError` on text that it cannot read.

    A hyphen is a minus unless it is part of a `known` name, such as `page-faults`. Any name may go in backticks.
    With a `conversion`, a number may have a unit.
    """

    def __init__(self, text: str, known: Collection[str] = (), conversion: Conversion | None = None) -> None:
        if len(text) > MOST_CHARACTERS:
            raise ValueError(f"an expression may have at most {MOST_CHARACTERS} characters")
        self.text, self._conversion = text, conversion
        self.numeric_names: set[str] = set()
        """The names that are used as numbers."""
        self.quoted_levels: set[tuple[str, str]] = set()
        """Each name that is compared with quoted text, and that text."""
        self._spellings: list[str] = []
        self._constants: list[str | float] = []
        try:
            tree = ast.parse(self._as_python(known), mode="eval")
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError(f"cannot read {text!r}. {GRAMMAR}") from None
        self._evaluate = self._compile(tree.body, 0)
        self.names = tuple(dict.fromkeys(self._spellings))

    def __call__(self, values: Mapping[str, Value]) -> Value:
        return self._evaluate(values)

    def number(self, values: Mapping[str, Value]) -> float | None:
        """The result as a number. None if a name is missing or the arithmetic has no result."""
        return _number(self(values))

    def __repr__(self) -> str:
        return f"Expression({self.text!r})"

    def _as_python(self, known: Collection[str]) -> str:
        """Swap names and constants for identifiers, since Python would misread `page-faults`, `lambda` or `010`."""
        hyphenated = "".join(f"{re.escape(name)}\\b|" for name in sorted(known, key=len, reverse=True) if "-" in name)
        name = rf"(?:\w+\.)*(?:{hyphenated}(?!))|[^\W\d][\w.:]*"
        number = rf"(?P<number>{NUMBER}){UNIT if self._conversion else ''}"
        token = rf"""(?P<text>'[^']*'|"[^"]*")|{number}|(?P<name>`[^`]+`|{name})(?P<call>\s*\()?|#"""

        def swap(match: re.Match[str]) -> str:
            if match["text"] or match["number"]:
                self._constants.append(match["text"][1:-1] if match["text"] else self._amount(match))
                return f" c{len(self._constants) - 1} "
            if not match["name"]:
                raise SyntaxError
            if match["name"].lower() in KEYWORDS and match["name"] not in known:
                return match[0].lower()
            if match["call"]:
                if match["name"] not in FUNCTIONS:
                    raise ValueError(f"{match['name']!r} is not a function. {suggest(match['name'], FUNCTIONS)}")
                return match[0]
            self._spellings.append(match["name"].strip("`"))
            return f" n{len(self._spellings) - 1} "

        return " ".join(re.sub(token, swap, self.text).split())

    def _amount(self, match: re.Match[str]) -> float:
        if not (self._conversion and match["unit"]):
            return float(match["number"])
        if not (unit := unit_named(match["unit"])):
            raise ValueError(f"cannot read {self.text!r}: {match['unit']!r} is no unit, such as ms, MB or GiB.")
        return float(match["number"]) * self._conversion(unit)

    def _compile(self, node: ast.expr, depth: int) -> Evaluator:
        if depth > DEEPEST:
            raise ValueError(f"an expression may nest at most {DEEPEST} deep")
        match node:
            case ast.Name() if (name := self._name(node)) is not None:
                return lambda values: values.get(name)
            case ast.Name() if (constant := self._constant(node)) is not None:
                return lambda values: constant
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                return self._arithmetic(ARITHMETIC[type(op)], [left, right], depth)
            case ast.UnaryOp(sign, operand) if type(sign) in ARITHMETIC:
                return self._arithmetic(ARITHMETIC[type(sign)], [operand], depth)
            case ast.Call(ast.Name(called), arguments, []) if called in FUNCTIONS:
                return self._arithmetic(FUNCTIONS[called], arguments, depth)
            case ast.BoolOp(join, operands):
                self._use_as_numbers(operands)
                return _logic(isinstance(join, ast.Or), [self._compile(part, depth + 1) for part in operands])
            case ast.Compare(left, ops, rights):
                links = zip([left, *rights], ops, rights, strict=False)
                return _logic(False, [self._comparison(*link, depth) for link in links])
        raise ValueError(f"cannot read {self.text!r}. {GRAMMAR}")

    def _name(self, node: ast.expr) -> str | None:
        is_name = isinstance(node, ast.Name) and re.fullmatch(r"n(\d+)", node.id)
        return self._spellings[int(is_name[1])] if is_name else None

    def _constant(self, node: ast.expr) -> str | float | None:
        is_constant = isinstance(node, ast.Name) and re.fullmatch(r"c(\d+)", node.id)
        return self._constants[int(is_constant[1])] if is_constant else None

    def _use_as_numbers(self, nodes: list[ast.expr]) -> None:
        self.numeric_names.update(name for node in nodes if (name := self._name(node)))

    def _arithmetic(self, function: Callable[..., float], nodes: list[ast.expr], depth: int) -> Evaluator:
        self._use_as_numbers(nodes)
        operands = [self._compile(node, depth + 1) for node in nodes]

        def evaluate(values: Mapping[str, Value]) -> Value:
            numbers = [_number(operand(values)) for operand in operands]
            try:
                return None if None in numbers else _number(float(function(*numbers)))
            except (ArithmeticError, ValueError, TypeError):
                return None

        return evaluate

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr, depth: int) -> Evaluator:
        if isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple | ast.Set):
            inside = isinstance(op, ast.In)
            each = ast.Eq() if inside else ast.NotEq()
            return _logic(inside, [self._comparison(left, each, item, depth) for item in right.elts])
        if type(op) not in COMPARISONS:
            raise ValueError(f"cannot read {self.text!r}. {GRAMMAR}")
        if not isinstance(op, ast.Eq | ast.NotEq):
            self._use_as_numbers([left, right])
        for one, other in ((left, right), (right, left)):
            if (name := self._name(one)) and isinstance(text := self._constant(other), str):
                self.quoted_levels.add((name, text))
        first, second = self._compile(left, depth + 1), self._compile(right, depth + 1)
        return lambda values: _compare(COMPARISONS[type(op)], first(values), second(values))


def unconverted(unit: Unit) -> float:
    """For an expression that is only checked, and never evaluated."""
    return 1.0


def _number(value: Value) -> float | None:
    if isinstance(value, Level):
        return value.number
    return None if value is None or isinstance(value, str) or not math.isfinite(value) else float(value)


def _compare(holds: Callable[[Any, Any], bool], left: Value, right: Value) -> Value:
    """As numbers where both are, so that `tile == 4` holds for `04`; as typed against quoted text."""
    if left is None or right is None:
        return None
    first, second = _number(left), _number(right)
    if first is None or second is None:
        return holds(*(side.label if isinstance(side, Level) else str(side) for side in (left, right)))
    return holds(0, 0) if math.isclose(first, second, rel_tol=1e-14) else holds(first, second)


def _logic(decisive: bool, operands: list[Evaluator]) -> Evaluator:
    """`or` where `decisive` is true, else `and`. An unknown operand matters only if no other decides."""

    def evaluate(values: Mapping[str, Value]) -> Value:
        outcome: Value = not decisive
        for operand in operands:
            truth = _number(operand(values))
            if truth is None:
                outcome = None
            elif bool(truth) == decisive:
                return decisive
        return outcome

    return evaluate
