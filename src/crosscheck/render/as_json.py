"""A result as JSON."""

import json
from functools import cache

import msgspec


def for_stdout(result: object) -> str:
    """ASCII only, and with `#` escaped where a CI runner would read a command, so it is safe in any log."""
    text = json.dumps(msgspec.to_builtins(result), indent=2)
    return text.replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[")


def compact(result: object) -> dict[str, object]:
    """For a host's context: fields that are optional and empty are left out."""
    pruned = _pruned(result)
    assert isinstance(pruned, dict)
    return pruned


def _pruned(value: object) -> object:
    if isinstance(value, msgspec.Struct):
        return {
            field.encode_name: _pruned(item)
            for field in _fields(type(value))
            if (item := getattr(value, field.name)) or not _is_default(field, item)
        }
    if isinstance(value, list | tuple):
        return [_pruned(item) for item in value]
    return msgspec.to_builtins(value)


def _is_default(field: msgspec.structs.FieldInfo, empty: object) -> bool:
    """Numbers stay, and so does a null that is not the default: both say something."""
    if field.required or (isinstance(empty, int | float) and not isinstance(empty, bool)):
        return False
    return bool(empty == (field.default_factory() if field.default is msgspec.NODEFAULT else field.default))


_fields = cache(msgspec.structs.fields)
