"""Says what is wrong with a file or an argument, in the words of the person who wrote it."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

import msgspec
from msgspec import inspect

_DEEPEST_KEY = 4
_WORDING = {
    " - at `$.": " at `",
    " - at `key` in `$.": " as a name in `",
    "Object contains unknown field": "unknown key",
    r"`str` matching regex '\\S'": "text that is not empty",
    r"`str` matching regex '^[^\\x00]+\\Z'": "text that is not empty",
    r"`str` matching regex '^[a-z0-9][a-z0-9_-]{0,39}\\Z'": "up to 40 lower-case letters, digits, - and _",
    "Invalid enum value": "Invalid value",
    " | null`": "`",
    "got `float`": "got a number with a decimal point",
}
_TYPES = {"str": "text", "int": "a whole number", "float": "a number", "bool": "true or false", "array": "a list"}


def did_you_mean(typed: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    close = get_close_matches(typed[:200].lower(), list(known), n=1, cutoff=0.7)
    return f"Did you mean `{close[0]}`?" if close else None


def explain(error: msgspec.ValidationError) -> str:
    """A validation error, with its path written as the dotted key that people know."""
    return _reworded(str(error))


def diagnose(error: msgspec.ValidationError, data: Any, model: Any) -> tuple[str, str | None]:
    """`explain` with the names that msgspec hides as `[...]`, and a guess at what was meant."""
    text, kind = str(error), inspect.type_info(model)
    for name in _path_to(text, data, model):
        if isinstance(kind, inspect.DictType):
            text = text.replace("[...]", f".{as_written(name[:80])}", 1)
        if (inner := type_under(kind, name)) is None:
            return _reworded(text), _place_for(name, kind, model) if "unknown field" in text else None
        kind = inner
    choices = kind.values if isinstance(kind, inspect.LiteralType) and text.startswith("Invalid enum") else ()
    return _reworded(text), f"It is one of {', '.join(map(str, choices))}." if choices else None


def as_written(name: str) -> str:
    """One part of a dotted key."""
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name)


def type_under(kind: inspect.Type, name: str) -> inspect.Type | None:
    """What that key of a table holds when it is set."""
    return _bare(kind.value_type) if isinstance(kind, inspect.DictType) else _fields(kind).get(name)


def all_keys(kind: inspect.Type, above: tuple[str, ...] = ()) -> Iterator[str]:
    below = {"<name>": _bare(kind.value_type)} if isinstance(kind, inspect.DictType) else _fields(kind)
    if not below:
        yield ".".join(above)
    for name, inner in below.items():
        yield from all_keys(inner, (*above, name))


def _place_for(name: str, table: inspect.Type, model: Any) -> str | None:
    """In TOML, a key that is added at the end of a file lands in whichever table came last."""
    elsewhere = [key for key in all_keys(inspect.type_info(model)) if key.rpartition(".")[2] == name]
    if elsewhere[:1] == [name]:
        return f"`{name}` goes above the first [table]."
    return f"Did you mean `{elsewhere[0]}`?" if elsewhere else did_you_mean(name, _fields(table))


def _reworded(text: str) -> str:
    for theirs, ours in _WORDING.items():
        text = text.replace(theirs, ours)
    return re.sub(r"(?:(?<=Expected )|(?<=got ))`(\w+)`", lambda match: _TYPES.get(match[1], match[0]), text)


def _path_to(failure: str, data: Any, model: Any) -> list[str]:
    """Follows, from the top, the key that fails in the same way when it stands alone."""
    path: list[str] = []
    while isinstance(data, dict) and len(path) < _DEEPEST_KEY:
        alone = ((name, reduce(lambda inner, key: {key: inner}, [name, *path[::-1]], data[name])) for name in data)
        if (culprit := next((name for name, part in alone if _failure(part, model) == failure), None)) is None:
            break
        path, data = [*path, culprit], data[culprit]
    return path


def _failure(data: Any, model: Any) -> str | None:
    try:
        msgspec.convert(data, model)
    except msgspec.ValidationError as error:
        return str(error)
    return None


def _fields(kind: inspect.Type) -> dict[str, inspect.Type]:
    return {field.name: _bare(field.type) for field in kind.fields} if isinstance(kind, inspect.StructType) else {}


def _bare(kind: inspect.Type) -> inspect.Type:
    if isinstance(kind, inspect.Metadata):
        return _bare(kind.type)
    if isinstance(kind, inspect.UnionType):
        return _bare(next(each for each in kind.types if not isinstance(each, inspect.NoneType)))
    return kind
