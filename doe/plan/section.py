"""The base of a plan's sections, and the kinds of value that they hold."""

import ast
import inspect
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetJsonSchemaHandler,
    PlainValidator,
    PositiveFloat,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import CoreSchema, PydanticCustomError

from doe.errors import suggest
from doe.plan.command import Command, Script, parse_command
from doe.plan.expression import Expression, unconverted
from doe.plan.template import Template
from doe.tables.units import seconds_in

# An editor's YAML parser gives numbers and booleans where doe keeps the text.
SCALAR = {"type": ["string", "number", "boolean", "null"]}
SCALARS = {"anyOf": [SCALAR, {"type": "array", "items": SCALAR}]}


class PlanSection(BaseModel):
    """A mapping with fixed keys. Where `short_key` is set, that key's value alone may stand for the mapping."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    short_key: ClassVar[str | None] = None
    hint: ClassVar[str] = ""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, typed: Any) -> Any:
        """Keys, and the words of a fixed choice, may be in any letter case."""
        if not isinstance(typed, dict):
            if not cls.short_key:
                return typed
            typed = {cls.short_key: typed}
        fields = {entry.alias or name: entry for name, entry in cls.model_fields.items()}
        folded = {}
        for key, value in typed.items():
            if key.lower() not in fields or key.lower() in folded:
                unknown = f"unknown key. {suggest(key, fields)} {cls.hint}".strip()
                message = "this key is given twice" if key.lower() in folded else unknown
                raise PydanticCustomError("unknown_key", "{message}", {"message": message, "key": key})
            kind = fields[key.lower()].annotation
            is_choice = Literal in map(get_origin, (kind, *get_args(kind)))
            folded[key.lower()] = value.lower() if is_choice and isinstance(value, str) else value
        return folded

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        schema = handler(core_schema)
        full = handler.resolve_ref_schema(schema)
        for name, text in _field_docstrings(cls).items():
            if name in cls.model_fields and (key := cls.model_fields[name].alias or name) in full.get("properties", ()):
                full["properties"][key]["description"] = text
        if cls.short_key and "properties" in full:
            forms = [full["properties"][cls.short_key], dict(full)]
            full.clear()
            full["anyOf"] = forms
        return schema


def _field_docstrings(section: type[PlanSection]) -> dict[str, str]:
    """Only the schema needs them. pydantic's own option would parse this package's source at every start."""
    body = ast.parse(inspect.getsource(section)).body[0]
    assert isinstance(body, ast.ClassDef)
    texts = {}
    for field, following in pairwise(body.body):
        match field, following:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                texts[name] = inspect.cleandoc(text)
    return texts


def text_of(typed: Any) -> str:
    if not isinstance(typed, str):
        raise ValueError("expected one piece of text. Put quotes around text that holds brackets or ': '.")
    if "\0" in typed:
        raise ValueError("text cannot hold a NUL character")
    return typed


def as_list(typed: Any) -> Any:
    return typed if isinstance(typed, list) else [typed]


def _command(typed: Any, info: ValidationInfo) -> Command:
    words = [text_of(word) for word in typed] if isinstance(typed, list) else text_of(typed)
    return parse_command(words, shell=bool(info.context and info.context["shell"]))


def _expression(typed: Any, info: ValidationInfo) -> Expression:
    return Expression(text_of(typed), info.context["names"] if info.context else ())


def _requirement(typed: Any, info: ValidationInfo) -> Expression:
    """It is only read here. What it is held against is known once something is measured."""
    return Expression(text_of(typed), info.context["names"] if info.context else (), unconverted)


Item = TypeVar("Item")
OneOrMore = Annotated[tuple[Item, ...], BeforeValidator(as_list), WithJsonSchema(SCALARS)]
Text = Annotated[str, PlainValidator(text_of), WithJsonSchema(SCALAR)]
TemplateText = Annotated[Template, PlainValidator(lambda typed: Template(text_of(typed))), WithJsonSchema(SCALAR)]
ScriptText = Annotated[Script, PlainValidator(lambda typed: Script(text_of(typed))), WithJsonSchema(SCALAR)]
CommandText = Annotated[Command, PlainValidator(_command), WithJsonSchema(SCALARS)]
ExpressionText = Annotated[Expression, PlainValidator(_expression), WithJsonSchema(SCALAR)]
RequirementText = Annotated[Expression, PlainValidator(_requirement), WithJsonSchema(SCALAR)]
Duration = Annotated[
    PositiveFloat, BeforeValidator(seconds_in), WithJsonSchema({"type": ["number", "string"], "exclusiveMinimum": 0})
]
