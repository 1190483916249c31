"""One typed async function becomes a Python function, an MCP tool and a command. Nothing is declared twice."""

import inspect
import math
import os
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property, update_wrapper
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast, get_args, get_type_hints

import msgspec
from msgspec import Struct

from crosscheck.engine.arguments import Arg, ModelArgs, invalid_argument
from crosscheck.engine.run import Run
from crosscheck.engine.runtime import Runtime
from crosscheck.engine.schemas import Schema, input_schema
from crosscheck.events import Listener, ignore
from crosscheck.settings.layers import explain

P = ParamSpec("P")
R = TypeVar("R")

REQUIRED = msgspec.NODEFAULT


class Parameter(Struct, frozen=True):
    name: str
    type: Any
    default: Any
    arg: Arg


class Operation(Generic[P, R]):
    def __init__(self, function: Callable[Concatenate[Run, P], Awaitable[R]], *, read_only: bool) -> None:
        self._function = function
        self.name = function.__name__
        self.description = inspect.cleandoc(function.__doc__ or "")
        self.read_only = read_only
        signature = inspect.signature(function)
        self.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])
        update_wrapper(self, function, updated=())

    async def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """The Python door. To share connections between calls or to follow progress, use `call`."""
        positional = self.__signature__.bind_partial(*args).arguments
        async with Runtime() as runtime:
            return await self.call(runtime, dict(**positional, **kwargs))

    async def call(self, runtime: Runtime, arguments: Mapping[str, Any], listen: Listener = ignore) -> R:
        values = self._validate(arguments)
        shared = {name: value for name, value in values.items() if name in ModelArgs.__optional_keys__}
        run = Run(runtime, self.name, cast(ModelArgs, shared), listen)
        try:
            return await cast(Callable[..., Awaitable[R]], self._function)(run, **values)
        finally:
            await run.close()

    @cached_property
    def parameters(self) -> list[Parameter]:
        hints = get_type_hints(self._function, include_extras=True)
        found = []
        for name, declared in self.__signature__.parameters.items():
            if declared.kind is declared.VAR_KEYWORD:
                (shared,) = get_args(hints[name])
                for key, hint in get_type_hints(shared, include_extras=True).items():
                    found.append(_parameter(key, hint, False if get_args(hint)[0] is bool else None))
            else:
                default = REQUIRED if declared.default is declared.empty else declared.default
                found.append(_parameter(name, hints[name], default))
        return found

    @cached_property
    def input_schema(self) -> Schema:
        schema = input_schema(self._arguments_type)
        for parameter in self.parameters:
            field = schema["properties"][parameter.name]
            field["description"] = parameter.arg.help
            if "enum" in field:
                field["enum"] = _choices(parameter.type)  # in the order declared, not sorted
            if field.get("default") is False:
                del field["default"]
        return schema

    @cached_property
    def _arguments_type(self) -> type[Struct]:
        fields = [(parameter.name, parameter.type, parameter.default) for parameter in self.parameters]
        return msgspec.defstruct(self.name, fields, kw_only=True, forbid_unknown_fields=True)

    def _validate(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        # Hosts send null for what they leave out.
        given = {name: value for name, value in arguments.items() if value is not None}
        given = {name: self._as_meant(name, value) for name, value in given.items()}
        try:
            encoded = msgspec.json.encode(given, enc_hook=_path_as_text)
            return msgspec.structs.asdict(msgspec.json.decode(encoded, type=self._arguments_type))
        except msgspec.ValidationError as error:
            problem, hint = explain(error), self._hint(str(error))
        except UnicodeEncodeError:
            problem, hint = "one of them is not valid text", "Pass it as UTF-8."
        except TypeError as error:
            problem, hint = str(error), "Pass text, numbers, paths and lists."
        raise invalid_argument(f"Bad arguments to {self.name}: {problem}.", hint)

    def _as_meant(self, name: str, value: Any) -> Any:
        """Takes phase 3 for "3" and one provider for a list of one, and refuses what JSON would hide."""
        wanted = self.input_schema["properties"].get(name, {}).get("type")
        if isinstance(value, float) and not math.isfinite(value):
            raise invalid_argument(f"`{name}` is {value}.", "Give a number.")
        if isinstance(value, str) and "\0" in value:  # secrets could not be recognised in it
            raise invalid_argument(f"`{name}` is binary or UTF-16, not UTF-8 text.", "Save or pipe it as UTF-8.")
        if wanted == "array" and isinstance(value, str | os.PathLike):
            return [value]
        return str(value) if wanted == "string" and type(value) in (int, float) else value

    def _hint(self, problem: str) -> str:
        for name, field in self.input_schema["properties"].items():
            if f"`$.{name}`" in problem and "enum" in field:
                return f"`{name}` is one of {', '.join(field['enum'])}."
        return f"It takes {', '.join(parameter.name for parameter in self.parameters) or 'none'}."


def operation(*, read_only: bool) -> Callable[[Callable[Concatenate[Run, P], Awaitable[R]]], Operation[P, R]]:
    """`read_only` promises a host that the operation changes none of the user's files."""
    return lambda function: Operation(function, read_only=read_only)


def _parameter(name: str, hint: Any, default: Any) -> Parameter:
    return Parameter(name, hint, default, next(extra for extra in get_args(hint) if isinstance(extra, Arg)))


def _choices(hint: Any) -> list[str]:
    return [choice for inner in get_args(hint) for choice in ([inner] if isinstance(inner, str) else _choices(inner))]


def _path_as_text(value: object) -> str:
    if not isinstance(value, os.PathLike):
        raise TypeError(f"a {type(value).__name__} cannot be passed")
    return str(value)
