"""Builds an operation's command from its definition."""

import sys
from typing import Any

import click

from crosscheck.cli.lane_switches import LaneSwitches
from crosscheck.cli.running import execute
from crosscheck.cli.views import VIEWS
from crosscheck.engine.arguments import MAX_TEXT_CHARACTERS
from crosscheck.engine.operation import REQUIRED, Operation, Parameter
from crosscheck.engine.runtime import Runtime
from crosscheck.engine.schemas import Schema
from crosscheck.events import Listener

_TYPES = {"string": click.STRING, "integer": click.INT, "number": click.FLOAT}
_JSON = click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON.")


def command_for(operation: Operation[..., Any]) -> click.Command:
    view = VIEWS[operation.name]
    fields = operation.input_schema["properties"]
    lanes = LaneSwitches(operation.parameters)

    def run(**options: Any) -> None:
        async def call(listen: Listener) -> object:
            async with Runtime(door="cli") as runtime:
                return await operation.call(runtime, arguments, listen)

        arguments = _arguments(operation.parameters, options)
        lanes.apply(options, arguments)
        execute(operation.name, call, view, options | arguments)

    return click.Command(
        operation.name.replace("_", "-"),
        help=operation.description,
        epilog=lanes.help,
        callback=run,
        params=[
            *(_option(each, fields[each.name]) for each in operation.parameters),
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
    return click.Option(
        [arg.flag or f"--{parameter.name.replace('_', '-')}", parameter.name],
        type=kind,
        required=required,
        is_flag=field["type"] == "boolean" or None,  # False would make the value optional
        multiple=field["type"] == "array",
        metavar=arg.metavar,
        help=arg.help,
    )


def _arguments(parameters: list[Parameter], options: dict[str, Any]) -> dict[str, Any]:
    if sum(each.arg.stdin and options[each.name] == "-" for each in parameters) > 1:
        raise click.UsageError("Only one argument can be read from standard input.")
    return {each.name: _value(each, options[each.name]) for each in parameters}


def _value(parameter: Parameter, given: Any) -> Any:
    if parameter.arg.stdin and given == "-":
        # Enough to be over the limit in any encoding, so that the operation refuses it and nothing is cut.
        text = sys.stdin.buffer.read(4 * MAX_TEXT_CHARACTERS + 8).decode("utf-8-sig", "replace")
        if not text.strip():
            raise click.UsageError(f"Standard input was empty, so there is no {parameter.name}.")
        return text
    if not isinstance(given, tuple):
        return given
    if not parameter.arg.commas:
        return list(given) or None
    items = [item.strip() for value in given for item in value.split(",") if item.strip()]
    if given and not items:  # an unset shell variable must not widen the choice to everyone
        raise click.UsageError(f"--{parameter.name} was given with no names.")
    return items or None
