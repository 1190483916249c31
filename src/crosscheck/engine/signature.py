"""An operation's arguments: their schema for a host, and their validation."""

import inspect
import json
import math
import os
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any, get_args, get_type_hints

import msgspec
from msgspec import Struct

from crosscheck.engine.arguments import MAX_TEXT_CHARACTERS, Arg
from crosscheck.engine.schemas import Schema, input_schema
from crosscheck.errors import invalid_argument, too_large
from crosscheck.settings.mistakes import did_you_mean, explain

REQUIRED = msgspec.NODEFAULT


class Parameter(Struct, frozen=True):
    name: str
    type: Any
    default: Any
    arg: Arg


class Signature:
    def __init__(self, function: Callable[..., object]) -> None:
        self._name = function.__name__
        self.parameters: list[Parameter] = []
        for name, declared in list(inspect.signature(function).parameters.items())[1:]:
            if declared.kind is declared.VAR_KEYWORD:
                self.parameters += _shared(get_args(declared.annotation)[0])
            else:
                default = REQUIRED if declared.default is declared.empty else declared.default
                self.parameters.append(_parameter(name, declared.annotation, default))

    @cached_property
    def fields(self) -> dict[str, Schema]:
        """Every argument's schema, without its description."""
        return {each.name: _schema(each.type) for each in self.parameters}

    @cached_property
    def input_schema(self) -> Schema:
        """For a host, which pays for every byte of it in every conversation."""
        listed = [each for each in self.parameters if each.arg.listed]
        properties = {each.name: self.fields[each.name] | _notes(each) for each in listed}
        required = [each.name for each in listed if each.default is REQUIRED]
        return {"type": "object", "properties": properties} | ({"required": required} if required else {})

    def validate(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        # Hosts send null for what they leave out.
        given = {name: value for name, value in arguments.items() if value is not None}
        given = {name: _as_meant(name, value, self.fields.get(name, {})) for name, value in given.items()}
        try:
            encoded = msgspec.json.encode(given, enc_hook=_path_as_text)
            return msgspec.structs.asdict(msgspec.json.decode(encoded, type=self._type))
        except msgspec.ValidationError as error:
            problem, hint = explain(error), self._hint(str(error))
        except UnicodeEncodeError:
            problem, hint = "one of them is not valid text", "Pass it as UTF-8."
        except (TypeError, RecursionError) as error:
            problem, hint = str(error), "Pass text, numbers, paths, lists and objects."
        raise invalid_argument(f"Bad arguments to {self._name}: {problem}.", hint)

    @cached_property
    def _type(self) -> type[Struct]:
        fields = [(each.name, each.type, each.default) for each in self.parameters]
        return msgspec.defstruct(self._name, fields, kw_only=True, forbid_unknown_fields=True)

    def _hint(self, problem: str) -> str:
        for each in self.parameters:
            name, field = each.name, self.fields[each.name]
            item = field.get("items", field)
            if problem.endswith(f"required field `{name}`") or any(f"`$.{name}{end}" in problem for end in "`[."):
                if "enum" in item:
                    return f"`{name}` is one of {', '.join(item['enum'])}."
                if "properties" in item and "of length" not in problem:
                    return f"`{name}` has the shape {json.dumps(_shape(field))}."
                return f"`{name}`: {each.arg.help}"
        unknown = problem.partition("unknown field `")[2].removesuffix("`")
        return did_you_mean(unknown, self.fields) or f"It takes {', '.join(self.fields) or 'none'}."


@cache
def _shared(arguments: type) -> list[Parameter]:
    hints = get_type_hints(arguments, include_extras=True)
    return [_parameter(name, hint, False if get_args(hint)[0] is bool else None) for name, hint in hints.items()]


def _parameter(name: str, hint: Any, default: Any) -> Parameter:
    return Parameter(name, hint, default, next(extra for extra in get_args(hint) if isinstance(extra, Arg)))


def _schema(hint: Any) -> Schema:
    return _schema_of_type(get_args(hint)[0])


@cache
def _schema_of_type(kind: Any) -> Schema:
    schema = input_schema(kind)
    return schema | {"enum": _choices(kind) or schema["enum"]} if "enum" in schema else schema  # in the order declared


def _choices(hint: Any) -> list[str]:
    return [choice for inner in get_args(hint) for choice in ([inner] if isinstance(inner, str) else _choices(inner))]


def _notes(parameter: Parameter) -> Schema:
    description = parameter.arg.help if parameter.arg.brief is None else parameter.arg.brief
    notes = {"description": description, "default": None if parameter.default is REQUIRED else parameter.default}
    return {key: value for key, value in notes.items() if value}


def _shape(schema: Schema) -> object:
    if "items" in schema:
        return [_shape(schema["items"])]
    if "properties" in schema:
        return {name: _shape(field) for name, field in schema["properties"].items()}
    return "|".join(schema.get("enum", [schema["type"]]))


def _as_meant(name: str, value: Any, schema: Schema) -> Any:
    """Takes phase 3 for "3", one item for a list of one and JSON text for an object, and refuses what JSON hides."""
    wanted, item = schema.get("type"), schema.get("items", schema)
    if isinstance(value, float) and not math.isfinite(value):
        raise invalid_argument(f"`{name}` is {value}.", "Give a number.")
    if isinstance(value, str):
        _check_text(name, value)
        if item.get("type") == "object" and value.lstrip().startswith(("{", "[")):
            parsed = _from_json(name, value)
            return _as_meant(name, parsed, {"type": "array", "items": item} if isinstance(parsed, list) else schema)
        if wanted == "object" and len(schema.get("required", ())) == 1:  # an option, say, by its name alone
            return {schema["required"][0]: value}
    if wanted == "array" and isinstance(value, str | os.PathLike | dict | list | tuple):
        items = [_as_meant(name, each, item) for each in (value if isinstance(value, list | tuple) else [value])]
        return [inner for each in items for inner in (each if isinstance(each, list) else [each])]
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        given = ((key, each) for key, each in value.items() if each is not None)
        return {key: _as_meant(f"{name}.{key}", each, fields[key]) if key in fields else each for key, each in given}
    return str(value) if wanted == "string" and type(value) in (int, float) else value


def _check_text(name: str, text: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        message = f"`{name}` is longer than {MAX_TEXT_CHARACTERS:,} characters."
        raise too_large(message, "Send only the part that matters.")
    if "\0" in text:  # secrets could not be recognised in it
        raise invalid_argument(f"`{name}` is binary or UTF-16, not UTF-8 text.", "Save or pipe it as UTF-8.")


def _from_json(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise invalid_argument(f"`{name}` is not valid JSON: {error}.", "Correct it.") from error


def _path_as_text(value: object) -> str:
    if not isinstance(value, os.PathLike):
        raise TypeError(f"a {type(value).__name__} cannot be passed")
    return str(value)
