"""The record of every model call: who was asked and what it cost, never what was said."""

import sqlite3

from msgspec import Struct, convert, structs


class CallRecord(Struct, frozen=True, kw_only=True):
    at: float
    run_id: str
    session_id: str | None
    tool: str
    purpose: str
    provider: str
    model: str | None
    failure: str | None
    cache_hit: bool
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int
    cost_usd: float | None
    charged_usd: float
    """What the cost limits count: the cost or, for a model with no known price, the flat rate."""
    estimated: bool
    elapsed_ms: int


_COLUMNS = CallRecord.__struct_fields__
_INSERT = f"INSERT INTO calls ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})"


def record(database: sqlite3.Connection, call: CallRecord) -> None:
    database.execute(_INSERT, structs.astuple(call))


def charged_since(database: sqlite3.Connection, since: float) -> float:
    return float(database.execute("SELECT total(charged_usd) FROM calls WHERE at >= ?", (since,)).fetchone()[0])


class History(Struct, frozen=True):
    calls: int
    error_rate: float
    avg_cost_usd: float | None
    """Of the calls that were answered, since failing is free. None when there is none, or a price is not known."""
    avg_wall_ms: int


def histories(database: sqlite3.Connection, purpose: str, since: float) -> dict[str, History]:
    """By provider. A call that we cancelled, or answered from the cache, says nothing about it."""
    rows = database.execute(
        """SELECT provider, count(*), avg(failure IS NOT NULL),
            CASE WHEN count(cost_usd) = count(*) THEN avg(cost_usd) FILTER (WHERE failure IS NULL) END,
            CAST(round(avg(elapsed_ms)) AS INTEGER)
        FROM calls WHERE purpose = ? AND at >= ? AND NOT cache_hit AND failure IS NOT 'cancelled' GROUP BY provider""",
        (purpose, since),
    )
    return {provider: History(*figures) for provider, *figures in rows}


def purposes(database: sqlite3.Connection, since: float) -> list[str]:
    return [
        name for (name,) in database.execute("SELECT DISTINCT purpose FROM calls WHERE at >= ? ORDER BY 1", (since,))
    ]


def of_session(database: sqlite3.Connection, session_id: str) -> list[CallRecord]:
    """In the order in which they ended."""
    rows = database.execute(f"SELECT {', '.join(_COLUMNS)} FROM calls WHERE session_id = ? ORDER BY id", (session_id,))
    return [convert(dict(zip(_COLUMNS, row, strict=True)), CallRecord, strict=False) for row in rows]


def latest_sessions(database: sqlite3.Connection) -> list[str]:
    rows = database.execute(
        "SELECT session_id FROM calls WHERE session_id IS NOT NULL GROUP BY session_id ORDER BY max(id) DESC LIMIT 5"
    )
    return [session_id for (session_id,) in rows]
