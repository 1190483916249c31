"""Settings by their dotted keys."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import inspect

from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings.model import Settings

Key = tuple[str, ...]

_PART = r"""(?:"([^"]+)"|([^."\s]+))"""


def parse_key(text: str) -> Key:
    if not re.fullmatch(rf"{_PART}(?:\.{_PART})*", text) or not text.isprintable():
        raise CrosscheckError(ErrorCode.INVALID_ARGUMENT, f"{text!r} is not a key.", "Write it like review.judge.")
    return tuple(quoted or bare for quoted, bare in re.findall(_PART, text))


def dotted(key: Key) -> str:
    return ".".join(part if re.fullmatch(r"[A-Za-z0-9_-]+", part) else json.dumps(part) for part in key)


def leaves(table: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from leaves(value, (*above, name))
        else:
            yield (*above, name), value


def type_of(key: Key) -> inspect.Type:
    """What the key holds when it is set."""
    kind = inspect.type_info(Settings)
    for name in key:
        fields = {field.name: field.type for field in kind.fields} if isinstance(kind, inspect.StructType) else {}
        found = kind.value_type if isinstance(kind, inspect.DictType) else fields.get(name)
        if found is None:
            raise _no_such_key(key)
        kind = _bare(found)
    return kind


def _bare(kind: inspect.Type) -> inspect.Type:
    if isinstance(kind, inspect.Metadata):
        return _bare(kind.type)
    if isinstance(kind, inspect.UnionType):
        return _bare(next(each for each in kind.types if not isinstance(each, inspect.NoneType)))
    return kind


def _all_keys(kind: inspect.Type, above: Key = ()) -> Iterator[str]:
    if isinstance(kind, inspect.StructType):
        for field in kind.fields:
            yield from _all_keys(_bare(field.type), (*above, field.name))
    elif isinstance(kind, inspect.DictType):
        yield from _all_keys(_bare(kind.value_type), (*above, "<name>"))
    else:
        yield ".".join(above)


def _no_such_key(key: Key) -> CrosscheckError:
    known = list(_all_keys(inspect.type_info(Settings)))
    close = [each for each in known if each.endswith(f".{key[-1]}")] or difflib.get_close_matches(dotted(key), known)
    guess = f"Did you mean {close[0]}? " if close else ""
    return CrosscheckError(
        ErrorCode.INVALID_ARGUMENT,
        f"There is no setting called {dotted(key)}.",
        f"{guess}docs/configuration.md lists every key.",
    )
