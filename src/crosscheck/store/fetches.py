"""The pages that have been kept, and what each session has fetched from where."""

import json
import sqlite3

from msgspec import Struct


class Kept(Struct, frozen=True):
    route: list[str]
    """The URL that was asked for, then each that it redirected to."""
    at: float
    status: int
    content_type: str | None
    sha256: str


def keep(database: sqlite3.Connection, page: Kept) -> None:
    row = page.route[0], json.dumps(page.route), page.at, page.status, page.content_type, page.sha256
    database.execute("INSERT OR REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?)", row)


def kept(database: sqlite3.Connection, url: str) -> Kept | None:
    row = database.execute("SELECT route, at, status, content_type, sha256 FROM pages WHERE url = ?", (url,)).fetchone()
    return Kept(json.loads(row[0]), *row[1:]) if row else None


# Each of these checks and counts in one statement, so that calls at once, in any process, cannot pass a limit.


def admit_host(database: sqlite3.Connection, session_id: str, host: str, limit: int) -> bool:
    changed = database.execute(
        """INSERT INTO egress SELECT :id, :host, 0
        WHERE NOT :limit OR (SELECT count(*) FROM egress WHERE session_id = :id AND host != :host) < :limit
        ON CONFLICT DO UPDATE SET bytes = bytes""",
        {"id": session_id, "host": host, "limit": limit},
    )
    return changed.rowcount == 1


def admit_bytes(database: sqlite3.Connection, session_id: str, host: str, count: int, limit: int) -> bool:
    changed = database.execute(
        """UPDATE egress SET bytes = bytes + :count WHERE session_id = :id AND host = :host
        AND (SELECT total(bytes) FROM egress WHERE session_id = :id) + :count <= :limit""",
        {"id": session_id, "host": host, "count": count, "limit": limit},
    )
    return changed.rowcount == 1
