"""The base of every params section, and errors that name the key."""

import json
import typing
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from homeworth.errors import HomeworthError, did_you_mean

# YAML reads a column called 2020 as a number.
Name = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]
Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(gt=0, le=1)]

_TYPE_WORDS = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
    "null": "null",
}
_BOUND_WORDS = {
    "minimum": "of at least",
    "exclusiveMinimum": "above",
    "maximum": "up to",
    "exclusiveMaximum": "below",
}


def key(default: Any, comment: str, **options: Any) -> Any:
    """A key with its default, and the comment that params.yaml and the reference show."""
    return Field(default, description=comment, **options)


def rare_key(default: Any, comment: str) -> Any:
    """A key that params.yaml shows only where it is set, so that most users never meet it."""
    return key(default, comment, json_schema_extra={"is_rare": True})


def is_rare(field: FieldInfo) -> bool:
    return bool(field.json_schema_extra)


class Section(BaseModel):
    model_config = ConfigDict(
        strict=True, extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True
    )

    @classmethod
    def by_key(cls) -> dict[str, FieldInfo]:
        return {field.alias or name: field for name, field in cls.model_fields.items()}

    @classmethod
    def parse(cls, values: object, path: str) -> Self:
        try:
            return cls.model_validate({} if values is None else values)
        except ValidationError as error:
            # A misspelt key also shows as a missing one, and the spelling is the cause.
            first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            raise HomeworthError(_explain(cls, values, path, first["loc"], first)) from None


def allowed(field: FieldInfo) -> str:
    """What a key takes, in words."""
    return _in_words(TypeAdapter(field.rebuild_annotation()).json_schema())


def comment_of(field: FieldInfo) -> str:
    """What params.yaml says beside a key: its meaning, and its choices if it has a few."""
    options = [field.annotation, *typing.get_args(field.annotation)]
    choices = [typing.get_args(each) for each in options if typing.get_origin(each) is Literal]
    listed = f" ({' | '.join(choices[0])})" if choices and len(choices[0]) > 1 else ""
    return f"{field.description}{listed}"


def is_allowed(field: FieldInfo, value: object) -> bool:
    try:
        TypeAdapter(field.rebuild_annotation()).validate_python(value, strict=True)
    except ValidationError:
        return False
    return True


def entry_type(field: FieldInfo) -> type[Section] | None:
    """The section that a key holds, or holds a list of, if it does."""
    for inner in (field.annotation, *typing.get_args(field.annotation)):
        if isinstance(inner, type) and issubclass(inner, Section):
            return inner
    return None


def holds_one(field: FieldInfo) -> bool:
    return entry_type(field) is field.annotation


def _explain(section: type[Section], values: Any, path: str, place: Any, error: Any) -> str:
    if not isinstance(values, dict):
        return f"{path} must be a set of keys and values; got {_shown(values)}."
    if not place:
        cause = str(error["ctx"]["error"])
        return f"{path}: {cause}{'' if cause.endswith(('.', '?')) else '.'}"
    name, keys = place[0], section.by_key()
    if name not in keys:
        return f"{path}.{name} is not a known key. {did_you_mean(name, keys)}"
    if name not in values:
        return f"{path}.{name} is missing."
    value, entry = values[name], entry_type(keys[name])
    if entry and holds_one(keys[name]):
        return _explain(entry, value, f"{path}.{name}", place[1:], error)
    if entry and len(place) > 1:
        return _explain(entry, value[place[1]], f"{path}.{name}[{place[1]}]", place[2:], error)
    return f"{path}.{name} must be {allowed(keys[name])}; got {_shown(value)}."


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _in_words(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return ", or ".join(_in_words(option) for option in schema["anyOf"])
    if "enum" in schema or "const" in schema:
        return " | ".join(map(str, schema.get("enum") or [schema["const"]]))
    if schema.get("type") == "array":
        return f"a list (each {_in_words(schema['items'])})"
    bounds = [
        f"{words} {schema[name]:.10g}" for name, words in _BOUND_WORDS.items() if name in schema
    ]
    return " ".join([_TYPE_WORDS.get(schema.get("type", ""), "a set of keys and values"), *bounds])
