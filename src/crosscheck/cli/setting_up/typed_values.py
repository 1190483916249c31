"""A setting's value, from the way in which people type one."""

import contextlib
import json
import math
import re
import tomllib
from typing import Any

from msgspec import inspect

from crosscheck.engine.arguments import parse_duration
from crosscheck.errors import invalid_argument
from crosscheck.settings.keys import Key, dotted, type_of

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_GROUPED = r"\d{1,3}(,\d{3})+"


def read_value(key: Key, typed: str) -> Any:
    kind, text = type_of(key), _unquoted(typed)
    if not text or not text.isprintable():
        raise invalid_argument(
            f"The value for {dotted(key)} is {'not plain text on one line' if text else 'empty'}.",
            f"Give one, or remove the key with `crosscheck config unset {dotted(key)}`.",
        )
    value: Any
    match kind:
        case inspect.BoolType():
            value, expected = _BOOLEANS.get(text.lower()), "true or false"
        case inspect.IntType():
            value, expected = _number(key, text), "a whole number"
            value = value if isinstance(value, int) else None
        case inspect.FloatType():
            value, expected = _number(key, text), "a number"
        case inspect.LiteralType(values=choices):
            value, expected = (
                text.lower() if text.lower() in choices else None,
                f"one of {', '.join(map(str, choices))}",
            )
        case inspect.ListType():
            value, expected = _items(typed), "a list, such as a,b"
        case inspect.StructType() | inspect.DictType():
            value, expected = _table(text), 'a table, such as {name = "value"}; or set one of the keys under it'
        case _:
            return text
    if value is None:
        raise invalid_argument(f"{dotted(key)} cannot be {text[:80]!r}.", f"It takes {expected}.")
    return value


def _unquoted(typed: str) -> str:
    text = typed.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def _number(key: Key, text: str) -> float | None:
    text = text.lower().removeprefix("$")
    try:
        if key[-1].endswith(("_seconds", "_s")) and re.fullmatch(r"[\d.]+ ?(ms|s|m|h)", text):
            number = parse_duration(text)
        elif text.endswith("k"):
            number = float(text[:-1]) * 1000
        else:
            number = float(text.replace(",", "") if re.fullmatch(_GROUPED, text) else text)
    except ValueError:
        return None
    if not math.isfinite(number) or abs(number) > 2**53:
        return None
    return int(number) if number.is_integer() else number


def _items(typed: str) -> list[str] | None:
    """Only `[]` is the empty list: an empty allowlist blocks everyone, which a stray comma must not do."""
    text = typed.strip()
    items = [item.strip("\"'") for item in re.split(r"[,\s]+", text.removeprefix("[").removesuffix("]"))]
    return list(filter(None, items)) or ([] if re.fullmatch(r"\[\s*\]", text) else None)


def _table(text: str) -> dict[str, Any] | None:
    table = None
    with contextlib.suppress(ValueError, RecursionError):
        table = json.loads(text) if re.match(r'\{\s*"[^"]*"\s*:', text) else tomllib.loads(f"value = {text}")["value"]
    return table if isinstance(table, dict) and table else None
