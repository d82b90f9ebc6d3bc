"""Results as strict JSON: a number that does not exist is null."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import PurePath
from typing import Any

from doe.tables.format import FORMAT


def plain(value: Any) -> Any:
    """Dataclasses, mappings, sequences and NumPy values as JSON's own types."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, (tuple, list)):
        return [plain(item) for item in value]
    if is_dataclass(value):
        return {name: plain(getattr(value, name)) for name in _field_names(value.__class__)}
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return [plain(item) for item in value]


@cache
def _field_names(kind: type) -> list[str]:
    return [entry.name for entry in fields(kind)]


def to_json(result: Any) -> str:
    """One object, headed by the format's version, from a mapping or a dataclass."""
    return json.dumps({"format": FORMAT, **plain(result)}, allow_nan=False, check_circular=False)
