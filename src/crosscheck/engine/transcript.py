"""What a call asked and what its models said: a redacted file, and an entry in the search index."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from crosscheck.clock import timestamp
from crosscheck.engine.redaction import Redactor
from crosscheck.store import sessions
from crosscheck.store.database import tolerating_failure
from crosscheck.system.files import write_atomically

_SUMMARY_CHARACTERS = 160


class Turn(Struct, frozen=True, omit_defaults=True):
    provider: str
    model: str | None
    purpose: str
    task: str
    reply: str = ""
    error: str | None = None


class Transcript:
    def __init__(
        self, path: Path | None, database: sqlite3.Connection | None, redactor: Redactor, warn: Callable[[str], None]
    ) -> None:
        """Without a path, only the fact of the call is recorded."""
        self.turns: list[Turn] = []
        self.path = path
        self._database = database
        self._redactor = redactor
        self._warn = warn

    def save(self, call: sessions.ToolCall, arguments: Mapping[str, Any], result: object) -> None:
        searchable = ""
        if self.path:
            given = {name: value for name, value in arguments.items() if value and name != "session_id"}
            said = self._redactor.data(msgspec.to_builtins({"arguments": given, "turns": self.turns, "result": result}))
            asked = "\n".join(_texts(said["arguments"]))
            searchable = "\n".join([asked, *(self._redactor.text(_prose(turn.reply)) for turn in self.turns)])
            summary = " ".join(asked[: 4 * _SUMMARY_CHARACTERS].split())[:_SUMMARY_CHARACTERS]
            call = msgspec.structs.replace(call, summary=summary, path=self._write(self.path, call, said))
        if self._database:
            with tolerating_failure(self._warn):
                sessions.record(self._database, call, searchable)

    def _write(self, path: Path, call: sessions.ToolCall, said: Mapping[str, Any]) -> str | None:
        at = timestamp(call.at)
        head = {"tool": call.tool, "run_id": call.run_id, "session_id": call.session_id, "started_at": at}
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(path, msgspec.json.format(msgspec.json.encode(head | dict(said))))
        except OSError as error:
            self._warn(f"The transcript could not be written to {path.parent}: {error.strerror}.")
            self.path = None
            return None
        return str(path)


def _prose(reply: str) -> str:
    """In JSON, the keys would match every search, and an escape would hide the word after it."""
    try:
        return "\n".join(_texts(msgspec.json.decode(reply, type=dict)))
    except (msgspec.DecodeError, RecursionError):
        return reply


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
