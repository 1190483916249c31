"""Keys that `crosscheck install` keeps in a private file, for hosts that do not have the shell's."""

import os
import stat
import sys
from collections.abc import Callable
from pathlib import Path

import msgspec

from crosscheck.settings.config_files import decode_toml, invalid_file, read_config_file

MAX_BYTES = 100_000

Tables = dict[str, dict[str, str]]
"""Each provider's variables: its keys and addresses. A blank one was not set."""


def is_address(variable: str) -> bool:
    return variable.endswith(("_URL", "_HOST"))


def read(path: Path) -> Tables:
    # A relative XDG_CONFIG_HOME would lead into the repository under review.
    if not (path.is_absolute() and os.path.isfile(path)):  # noqa: PTH113 - pathlib raises on a closed folder
        return {}
    status = path.stat()
    if sys.platform != "win32" and status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise invalid_file(str(path), "other users have access to it", f"Run: chmod 600 {path}")
    if status.st_size > MAX_BYTES:
        raise invalid_file(str(path), f"it is larger than {MAX_BYTES:,} bytes", page="hosts")
    try:
        return msgspec.convert(decode_toml(str(path), read_config_file(path)), Tables)
    except msgspec.ValidationError as error:  # it quotes nothing, since a key may stand where a name belongs
        raise invalid_file(str(path), "it should hold a table of strings for each provider", page="hosts") from error


def missing_from(tables: Tables, given: Callable[[str], str | None]) -> dict[str, str]:
    """A table applies whole or not at all, so that a key never goes to an address that was meant for another key."""
    agreeing = (table for table in tables.values() if all(given(name) in (None, table[name]) for name in table))
    return {name: value for table in agreeing for name, value in table.items() if value and not given(name)}
