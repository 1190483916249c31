"""Changes values in a config file's content, and keeps its comments, its order and everything else."""

import contextlib
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings import config_files
from crosscheck.settings.keys import Key, dotted, leaves

Changes = Mapping[Key, object]
"""None removes a key, and whatever is under it."""


def edited(name: str, content: bytes, changes: Changes) -> bytes:
    """The content need only be TOML, so that a change can repair a file that is not valid as settings."""
    config_files.decode_toml(name, content)
    before = text = content.decode("utf-8-sig").replace("\r\n", "\n")
    for key, value in changes.items():
        text = _with_change(name, text, key, value)
    return content if text == before else text.replace("\n", "\r\n" if b"\r\n" in content else "\n").encode()


def _with_change(name: str, text: str, key: Key, value: object) -> str:
    """A second parser checks the result: TOML has many ways to spell a table, and a slip would move other keys."""
    current = dict(leaves(tomllib.loads(text)))
    expected = {other: held for other, held in current.items() if other[: len(key)] != key}
    expected |= {} if value is None else {key: value}
    # A new table gets a header, unless it would then take in the dotted keys that follow it.
    for new_table in (dict, tomlkit.inline_table):
        with contextlib.suppress(TOMLKitError, TypeError, ValueError):
            result = _spelt(text, key, value, new_table)
            if dict(leaves(tomllib.loads(result))) == expected:
                return result
    raise CrosscheckError(
        ErrorCode.CONFIG_INVALID,
        f"Cannot change {dotted(key)} in {name} without disturbing the rest of it.",
        "Nothing was changed. Make the change in an editor.",
    )


def _spelt(text: str, key: Key, value: object, new_table: Callable[[], Any]) -> str:
    document = tomlkit.parse(text if text.endswith("\n") or not text else f"{text}\n")
    table: Any = document
    while len(key) > 1 and key[0] in table:
        table, key = table[key[0]], key[1:]
    if value is None:
        if len(key) > 1 or key[0] not in table:
            return text
        del table[key[0]]
    else:
        for name in reversed(key[1:]):
            outer = new_table()
            outer[name] = value
            value = outer
        table[key[0]] = value
    return tomlkit.dumps(document)
