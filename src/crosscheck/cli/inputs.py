"""An operation's arguments, from what was typed, piped or named as `@file`."""

import contextlib
import os
import sys
from pathlib import Path
from typing import Any, BinaryIO

import click

from crosscheck.engine.arguments import MAX_TEXT_CHARACTERS
from crosscheck.engine.schemas import Schema
from crosscheck.engine.signature import Parameter, Signature

_MAX_BYTES = 4 * MAX_TEXT_CHARACTERS


def spelling(parameter: Parameter) -> str:
    """As a person types it."""
    arg = parameter.arg
    return parameter.name.upper() if arg.positional else arg.flag or f"--{parameter.name.replace('_', '-')}"


def arguments_from(signature: Signature, options: dict[str, Any]) -> dict[str, Any]:
    parameters = signature.parameters
    piped = sum(each.arg.stdin and options[each.name] == "-" for each in parameters)
    if piped > 1:
        raise click.UsageError("Only one argument can be read from standard input.")
    # Reading it unasked would swallow the input of a `while read` loop, or wait for ever under an agent's shell.
    if not piped and options.get("context", "") is None and _has_waiting_input():
        click.echo("Note: standard input is not read unless you add `--context -`.", err=True)
    return {each.name: _value(each, signature.fields[each.name], options[each.name]) for each in parameters}


def _value(parameter: Parameter, field: Schema, given: Any) -> Any:
    if parameter.arg.stdin and given == "-":
        if not (text := _read("Standard input", sys.stdin.buffer) if sys.stdin else "").strip():
            raise click.UsageError(f"Standard input was empty, so there is no {parameter.name}.")
        return text
    if given and (item := field.get("items", field))["type"] == "object":
        return [_json_text(each, item) for each in given] if isinstance(given, tuple) else _json_text(given, item)
    if not isinstance(given, tuple):
        return given
    if not parameter.arg.commas:
        return list(given) or None
    items = [item.strip() for value in given for item in value.split(",") if item.strip()]
    if given and not items:  # an unset shell variable must not widen the choice to everyone
        raise click.UsageError(f"{spelling(parameter)} was given with no names.")
    return items or None


def _json_text(given: str, item: Schema) -> str:
    could_be_a_name = item.get("required") == ["name"]
    if not given.startswith("@") and (could_be_a_name or not given.lower().endswith(".json")):
        return given
    name = given.removeprefix("@")
    try:
        with Path(os.path.expanduser(name)).open("rb") as file:  # noqa: PTH111 - pathlib raises on an unknown ~user
            text = _read(name, file)
    except OSError as error:
        raise click.UsageError(f"Cannot read {name}: {error.strerror}.") from error
    if not text.lstrip().startswith(("{", "[")):
        raise click.UsageError(f"{name} does not hold a JSON object or list.")
    return text


def _read(name: str, source: BinaryIO) -> str:
    content = source.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise click.UsageError(f"{name} is longer than {MAX_TEXT_CHARACTERS:,} characters.")
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise click.UsageError(f"{name} is not UTF-8 text, at line {line}. Convert it, as with iconv.") from error


def _has_waiting_input() -> bool:
    if sys.platform != "win32" and not os.isatty(0):
        import fcntl
        import termios

        with contextlib.suppress(OSError):
            return any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))
    return False
