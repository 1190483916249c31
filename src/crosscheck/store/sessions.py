"""The record of each tool call that asked a model, and what the calls of a session add up to."""

import sqlite3

from msgspec import Struct, structs

from crosscheck.store import search


class ToolCall(Struct, frozen=True, kw_only=True):
    run_id: str
    session_id: str | None
    tool: str
    at: float
    wall_ms: int
    error_code: str | None
    summary: str = ""
    path: str | None = None
    """Of its transcript."""


class SessionTotals(Struct, frozen=True):
    session_id: str
    calls: int
    cache_hits: int
    total_tokens: int
    total_cost_usd: float | None
    wall_ms: int
    started_at: int | None
    last_at: int | None
    """Both in milliseconds since 1970."""


class SessionUse(Struct, frozen=True):
    totals: SessionTotals
    charged_usd: float


_COLUMNS = ToolCall.__struct_fields__
_INSERT = f"INSERT INTO tool_calls ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})"


def record(database: sqlite3.Connection, call: ToolCall, searchable: str) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        row = database.execute(_INSERT, structs.astuple(call)).lastrowid
        if searchable:
            search.index(database, row, call.tool, searchable)


def use(database: sqlite3.Connection, session_id: str, unfinished_ms: int = 0) -> SessionUse:
    """`unfinished_ms` is the time of a call that has not been recorded yet."""
    *totals, charged = database.execute(
        """SELECT count(*) FILTER (WHERE NOT cache_hit), count(*) FILTER (WHERE cache_hit),
            coalesce(sum(prompt_tokens + completion_tokens), 0),
            CASE WHEN count(cost_usd) = count(*) THEN round(total(cost_usd), 8) END,
            (SELECT coalesce(sum(wall_ms), 0) FROM tool_calls WHERE session_id = :id) + :unfinished,
            CAST(min(at * 1000 - elapsed_ms) AS INTEGER), CAST(max(at) * 1000 AS INTEGER), total(charged_usd)
        FROM calls WHERE session_id = :id""",
        {"id": session_id, "unfinished": unfinished_ms},
    ).fetchone()
    return SessionUse(SessionTotals(session_id, *totals), charged)


def tool_calls(database: sqlite3.Connection, session_id: str) -> dict[str, ToolCall]:
    """By run id."""
    rows = database.execute(f"SELECT {', '.join(_COLUMNS)} FROM tool_calls WHERE session_id = ?", (session_id,))
    found = (ToolCall(**dict(zip(_COLUMNS, row, strict=True))) for row in rows)
    return {each.run_id: each for each in found}
