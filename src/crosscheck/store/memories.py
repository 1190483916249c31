"""A session's memory: what has been decided, what is known, and what is still open."""

import json
import sqlite3
import time
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

MemoryKind = Literal["fact", "open_question", "decision"]

MAX_CHARACTERS = 2000


class Entry(Struct, frozen=True):
    id: int
    kind: MemoryKind
    content: str
    created_at: int
    """In milliseconds since 1970."""
    source_tool: str | None = None
    confidence: float | None = None
    stale_reason: str | None = None
    """Set once it is stale."""


_IN_SESSION = "session_id = :id AND (:kinds = '[]' OR kind IN (SELECT value FROM json_each(:kinds)))"


def add(
    database: sqlite3.Connection,
    session_id: str,
    kind: MemoryKind,
    content: str,
    *,
    source_tool: str | None = None,
    confidence: float | None = None,
    run_id: str | None = None,
) -> int:
    added = database.execute(
        """INSERT INTO memories (session_id, kind, content, created_at, source_tool, confidence, run_id)
        VALUES (?, ?, ?, ?, ?, ?, ?)""",
        (session_id, kind, content, round(time.time() * 1000), source_tool, confidence, run_id),
    )
    return added.lastrowid or 0


def entries(
    database: sqlite3.Connection,
    session_id: str,
    *,
    kinds: Sequence[MemoryKind] = (),
    include_stale: bool = False,
    limit: int = -1,
) -> list[Entry]:
    """Newest first."""
    rows = database.execute(
        f"""SELECT {", ".join(Entry.__struct_fields__)} FROM memories
        WHERE {_IN_SESSION} AND (:stale OR stale_reason IS NULL) ORDER BY id DESC LIMIT :limit""",
        {"id": session_id, "kinds": json.dumps(kinds), "stale": include_stale, "limit": limit},
    )
    return [Entry(*row) for row in rows]


def mark_stale(
    database: sqlite3.Connection,
    session_id: str,
    reason: str,
    *,
    ids: Sequence[int] | None = None,
    kinds: Sequence[MemoryKind] = (),
    run_id: str | None = None,
) -> int:
    """How many entries were live and matched every filter that was given."""
    filters = {"kinds": json.dumps(kinds), "ids": None if ids is None else json.dumps(ids), "run": run_id}
    return database.execute(
        f"""UPDATE memories SET stale_reason = :reason WHERE {_IN_SESSION} AND stale_reason IS NULL
        AND (:ids IS NULL OR id IN (SELECT value FROM json_each(:ids))) AND (:run IS NULL OR run_id = :run)""",
        {"id": session_id, "reason": reason, **filters},
    ).rowcount


def clear(database: sqlite3.Connection, session_id: str) -> int:
    return database.execute("DELETE FROM memories WHERE session_id = ?", (session_id,)).rowcount
