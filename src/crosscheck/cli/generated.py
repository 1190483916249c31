"""Builds an operation's command from its definition."""

import sys
from pathlib import Path
from typing import Any, BinaryIO

import click

from crosscheck.cli.lane_switches import LaneSwitches
from crosscheck.cli.running import execute
from crosscheck.cli.views import view_of
from crosscheck.engine.arguments import MAX_TEXT_CHARACTERS
from crosscheck.engine.operation import Operation
from crosscheck.engine.runtime import Runtime
from crosscheck.engine.schemas import Schema
from crosscheck.engine.signature import REQUIRED, Parameter
from crosscheck.events import Listener

_TYPES = {"string": click.STRING, "integer": click.INT, "number": click.FLOAT}
_JSON = click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON.")


def command_for(operation: Operation[..., Any]) -> click.Command:
    view = view_of(operation.name)
    parameters, fields = operation.signature.parameters, operation.signature.fields
    lanes = LaneSwitches(parameters)

    def run(**options: Any) -> None:
        async def call(listen: Listener) -> object:
            async with Runtime(door="cli") as runtime:
                return await operation.call(runtime, arguments, listen)

        arguments = _arguments(parameters, fields, options)
        lanes.apply(options, arguments)
        execute(operation.name, call, view, options | arguments)

    return click.Command(
        operation.name.replace("_", "-"),
        help=operation.description,
        epilog=lanes.help,
        callback=run,
        params=[
            *(_option(each, fields[each.name]) for each in parameters),
            *view.options(),
            _JSON,
            *lanes.options,
        ],
    )


def _option(parameter: Parameter, field: Schema) -> click.Parameter:
    arg = parameter.arg
    item = field.get("items", field)
    kind = click.Choice(field["enum"], case_sensitive=False) if "enum" in field else _TYPES.get(item["type"])
    required = parameter.default is REQUIRED
    if arg.positional:
        return click.Argument(
            [parameter.name], type=kind, required=required, nargs=-1 if field["type"] == "array" else 1
        )
    flag = arg.flag or f"--{parameter.name.replace('_', '-')}"
    has_default = not required and bool(parameter.default)
    option = click.Option(
        [f"{flag}/--no-{flag[2:]}" if parameter.default is True else flag, parameter.name],
        type=kind,
        required=required,
        is_flag=field["type"] == "boolean" or None,  # False would make the value optional
        multiple=field["type"] == "array",
        metavar=arg.metavar or ("JSON|@FILE" if item["type"] == "object" else None),
        help=arg.help,
        show_default=has_default,
    )
    if has_default:
        option.default = parameter.default
    return option


def _arguments(parameters: list[Parameter], fields: dict[str, Schema], options: dict[str, Any]) -> dict[str, Any]:
    if sum(each.arg.stdin and options[each.name] == "-" for each in parameters) > 1:
        raise click.UsageError("Only one argument can be read from standard input.")
    return {each.name: _value(each, fields[each.name], options[each.name]) for each in parameters}


def _read(source: BinaryIO) -> str:
    # Enough to be over the limit in any encoding, so that the operation refuses it and nothing is cut.
    return source.read(4 * MAX_TEXT_CHARACTERS + 8).decode("utf-8-sig", "replace")


def _json_text(given: str) -> str:
    if not given.startswith("@"):
        return given
    try:
        with Path(given[1:]).open("rb") as file:
            text = _read(file)
    except OSError as error:
        raise click.UsageError(f"Cannot read {given[1:]}: {error.strerror}.") from error
    if not text.lstrip().startswith(("{", "[")):
        raise click.UsageError(f"{given[1:]} does not hold a JSON object or list, saved as UTF-8.")
    return text


def _value(parameter: Parameter, field: Schema, given: Any) -> Any:
    if parameter.arg.stdin and given == "-":
        if not (text := _read(sys.stdin.buffer)).strip():
            raise click.UsageError(f"Standard input was empty, so there is no {parameter.name}.")
        return text
    if given and field.get("items", field)["type"] == "object":
        return list(map(_json_text, given)) if isinstance(given, tuple) else _json_text(given)
    if not isinstance(given, tuple):
        return given
    if not parameter.arg.commas:
        return list(given) or None
    items = [item.strip() for value in given for item in value.split(",") if item.strip()]
    if given and not items:  # an unset shell variable must not widen the choice to everyone
        raise click.UsageError(f"--{parameter.name} was given with no names.")
    return items or None
