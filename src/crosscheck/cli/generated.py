"""Builds an operation's command from its definition."""

from typing import Any

import click

from crosscheck.cli.inputs import arguments_from, spelling
from crosscheck.cli.lane_switches import LaneSwitches
from crosscheck.cli.running import execute
from crosscheck.cli.views import view_of
from crosscheck.engine.operation import Operation
from crosscheck.engine.runtime import Runtime
from crosscheck.engine.schemas import Schema
from crosscheck.engine.signature import REQUIRED, Parameter
from crosscheck.events import Listener

_TYPES = {"string": click.STRING, "integer": click.INT, "number": click.FLOAT}
_JSON = click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON.")


class _Word(click.Choice[str]):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        """Commands and flags have dashes, so people type them here too."""
        meant = (each for each in self.choices if each.replace("_", "-") == value.lower().replace("_", "-"))
        return super().convert(next(meant, value), param, ctx)


class _Command(click.Command):
    allow_extra_args = True
    positional: list[Parameter]
    argument_hint: str

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.BadParameter as error:
            if isinstance(error.param, click.Argument) and error.message and self.argument_hint:
                ctx.fail(f"{error.format_message()}\n{self.argument_hint}")
            raise

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.positional:
            with formatter.section("Arguments"):
                formatter.write_dl(
                    [
                        (spelling(each), each.arg.help + " `-` reads standard input." * each.arg.stdin)
                        for each in self.positional
                    ]
                )
        super().format_options(ctx, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        if ctx.args:
            ctx.fail(
                f"Unexpected argument {ctx.args[0]!r}. Quote text that has spaces, and repeat an option for each value."
            )
        return super().invoke(ctx)


def command_for(operation: Operation[..., Any]) -> click.Command:
    view = view_of(operation.name)
    parameters, fields = operation.signature.parameters, operation.signature.fields
    lanes = LaneSwitches(parameters)

    def run(**options: Any) -> None:
        async def call(listen: Listener) -> object:
            async with Runtime(door="cli") as runtime:
                return await operation.call(runtime, arguments, listen)

        arguments = arguments_from(operation.signature, options)
        lanes.apply(options, arguments)
        execute(operation.name, call, view, options | arguments, {each.name: spelling(each) for each in parameters})

    command = _Command(
        operation.name.replace("_", "-"),
        help=operation.description,
        epilog=lanes.help,
        callback=run,
        params=[*(_option(each, fields[each.name]) for each in parameters), *view.options(), _JSON, *lanes.options],
    )
    command.positional = [each for each in parameters if each.arg.positional]
    command.argument_hint = view.argument_hint
    return command


def _option(parameter: Parameter, field: Schema) -> click.Parameter:
    arg, item, is_list = parameter.arg, field.get("items", field), field["type"] == "array"
    kind = _Word(field["enum"]) if "enum" in field else _TYPES.get(item["type"])
    required = parameter.default is REQUIRED
    if arg.positional:
        return click.Argument([parameter.name], type=kind, required=required, nargs=-1 if is_list else 1)
    flag = spelling(parameter)
    has_default = not required and bool(parameter.default)
    option = click.Option(
        [f"{flag}/--no-{flag[2:]}" if parameter.default is True else flag, parameter.name],
        type=kind,
        required=required,
        is_flag=field["type"] == "boolean" or None,  # False would make the value optional
        multiple=is_list,
        metavar=arg.metavar or ("JSON|@FILE" if item["type"] == "object" else None),
        help=arg.help + " Repeat it for each." * (is_list and not arg.commas),
        show_default=has_default,
    )
    if has_default:
        option.default = parameter.default
    return option
