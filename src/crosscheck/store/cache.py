"""Replies by the key of the request that produced them."""

import contextlib
import sqlite3

from crosscheck.settings.model import Cache


def get(database: sqlite3.Connection, limits: Cache, key: str, now: float) -> bytes | None:
    row = database.execute(
        "SELECT reply FROM replies WHERE key = ? AND written_at > ?", (key, now - limits.ttl_seconds)
    ).fetchone()
    if row is None:
        return None
    with contextlib.suppress(sqlite3.OperationalError):  # a full disk is no reason to pay for it again
        database.execute("UPDATE replies SET used_at = ? WHERE key = ?", (now, key))
    return bytes(row[0])


def put(database: sqlite3.Connection, limits: Cache, key: str, reply: bytes, now: float) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        database.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)", (key, now, now, reply))
        database.execute(
            "DELETE FROM replies WHERE rowid IN (SELECT rowid FROM replies ORDER BY used_at DESC LIMIT -1 OFFSET ?)",
            (limits.max_entries,),
        )
