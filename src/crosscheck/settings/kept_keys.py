"""Keys that `crosscheck install` keeps in a private file, for hosts that do not have the shell's."""

import os
import stat
import sys
from collections.abc import Callable
from pathlib import Path

from crosscheck.errors import CrosscheckError, ErrorCode

MAX_BYTES = 100_000

Tables = dict[str, dict[str, str]]
"""Each provider's variables: its keys and addresses. A blank one was not set."""


def is_address(variable: str) -> bool:
    return variable.endswith(("_URL", "_HOST"))


def read(path: Path) -> Tables:
    # A relative XDG_CONFIG_HOME would lead into the repository under review.
    if not (path.is_absolute() and os.path.isfile(path)):  # noqa: PTH113 - pathlib raises on a closed folder
        return {}
    import tomllib

    import msgspec

    status = path.stat()
    if sys.platform != "win32" and status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise _unusable(path, "other users have access to it", f"Run: chmod 600 {path}")
    if status.st_size > MAX_BYTES:
        raise _unusable(path, f"it is larger than {MAX_BYTES:,} bytes")
    try:
        return msgspec.convert(tomllib.loads(path.read_bytes().decode("utf-8-sig")), Tables)
    except msgspec.ValidationError as error:
        raise _unusable(path, "it should hold a table of strings for each provider") from error
    except (OSError, ValueError) as error:
        raise _unusable(path, str(error)) from error


def missing_from(tables: Tables, given: Callable[[str], str | None]) -> dict[str, str]:
    """A table applies whole or not at all, so that a key never goes to an address that was meant for another key."""
    agreeing = (table for table in tables.values() if all(given(name) in (None, table[name]) for name in table))
    return {name: value for table in agreeing for name, value in table.items() if value and not given(name)}


def _unusable(path: Path, reason: str, remedy: str = "Correct it, or delete it.") -> CrosscheckError:
    return CrosscheckError(ErrorCode.CONFIG_INVALID, f"Cannot use {path}: {reason}.", remedy)
