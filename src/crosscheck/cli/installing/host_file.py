"""A host's config file, in JSON or TOML. Every change is read back, to see that it is the only one."""

import codecs
import contextlib
import json
import os
import re
import stat
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit

from crosscheck.cli.installing import jsonc
from crosscheck.errors import CrosscheckError
from crosscheck.settings.editing import edited
from crosscheck.settings.keys import Key, leaves
from crosscheck.system.files import rewrite

NAME = "crosscheck"
MAX_BYTES = 50_000_000

# From our header to the last line of ours, short of the comments and blank lines above the next table.
_OUR_TABLES = r"(?m)(?:^\r?\n)?^\[{0}\].*\n(?:(?:[ \t]*(?:#.*)?\r?\n)*+(?:\[{0}\.|[ \t]*+[^\[\s#]).*\n)*"

Entry = dict[str, Any]


class UneditableError(Exception):
    """Says why a file is left alone."""


def snippet(path: Path, table: str, entry: Entry) -> str:
    data = {table: {NAME: entry}}
    return tomlkit.dumps(data) if path.suffix == ".toml" else f"{json.dumps(data, indent=2, ensure_ascii=False)}\n"


class HostFile:
    def __init__(self, path: Path, table: str) -> None:
        self._path, self._table, self._is_toml = path, table, path.suffix == ".toml"
        if path.exists() and (not path.is_file() or path.stat().st_size > MAX_BYTES):
            raise UneditableError(f"it is not a file of at most {MAX_BYTES // 1_000_000} MB")
        content = path.read_bytes() if path.exists() else b""
        self._mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        try:
            text = content.decode("utf-8-sig")
            self._text = text if text.strip() or self._is_toml else "{}\n"
            self._data = self._load(self._text)
        except UnicodeDecodeError as error:
            raise UneditableError("it is not saved as UTF-8") from error
        except (ValueError, RecursionError) as error:
            raise UneditableError(f"it is not valid {'TOML' if self._is_toml else 'JSON'} ({error})") from error
        servers = self._data.get(table, {}) if isinstance(self._data, dict) else None
        if not (isinstance(servers, dict) and isinstance(servers.get(NAME, {}), dict)):
            raise UneditableError(f"`{table}` in it is not a table of servers")
        self.entry: Entry | None = servers.get(NAME)

    def save(self, entry: Entry | None) -> None:
        """None removes the entry."""
        self._check_replaceable()
        expected = self._holding(self._data, entry)
        with contextlib.suppress(CrosscheckError, ValueError):
            for text in self._as_toml(entry) if self._is_toml else self._as_json(entry):
                with contextlib.suppress(ValueError):
                    data = self._load(text)
                    if data.get(self._table, {}).get(NAME) == entry and self._holding(data, entry) == expected:
                        return rewrite(self._path, self._mark + text.encode())
        raise UneditableError("it cannot be changed without disturbing the rest of it")

    def _holding(self, data: dict[str, Any], entry: Entry | None) -> dict[str, Any]:
        return data | {self._table: data.get(self._table, {}) | {NAME: entry}}

    def _load(self, text: str) -> Any:
        return tomllib.loads(text) if self._is_toml else jsonc.loads(text)

    def _check_replaceable(self) -> None:
        if not self._path.exists():
            return
        status = self._path.stat()
        if not status.st_mode & stat.S_IWUSR:
            raise UneditableError("it is read-only")
        if status.st_nlink > 1:
            raise UneditableError("it has a hard link, which replacing it would break")
        if sys.platform != "win32" and status.st_uid != os.geteuid():
            raise UneditableError("it belongs to another user")

    def _changes(self, entry: Entry | None) -> dict[Key, object]:
        """Value by value, so that comments within the entry stay too."""
        old, new = (dict(leaves(each or {}, (self._table, NAME))) for each in (self.entry, entry))
        return dict.fromkeys(old.keys() - new.keys()) | {key: new[key] for key in new if new[key] != old.get(key)}

    def _as_json(self, entry: Entry | None) -> Iterator[str]:
        if self.entry and entry:
            text = self._text
            for key, value in self._changes(entry).items():
                text = jsonc.with_change(text, key, value)
            yield text
        yield jsonc.with_change(self._text, (self._table, NAME), entry)

    def _as_toml(self, entry: Entry | None) -> Iterator[str]:
        """To tomlkit, the comment above a table belongs to the table before, so whole tables go in and out as text."""
        newline = "\r\n" if "\r\n" in self._text else "\n"
        if entry and self.entry is None:
            gap = "" if not self._text else "\n" if self._text.endswith("\n") else "\n\n"
            yield self._text + (gap + snippet(self._path, self._table, entry)).replace("\n", newline)
        if newline == "\r\n" and "\n" in self._text.replace("\r\n", ""):
            raise UneditableError("it mixes two kinds of line ending")
        if tables := re.search(_OUR_TABLES.format(rf'{self._table}\."?{NAME}"?'), self._text):
            changed = self._edited(tables[0], self._changes(entry)) if entry else ""
            yield self._text[: tables.start()] + changed + self._text[tables.end() :]
        yield self._edited(self._text, self._changes(entry) if entry else {(self._table, NAME): None})

    def _edited(self, text: str, changes: dict[Key, object]) -> str:
        return edited(str(self._path), text.encode(), changes).decode()
