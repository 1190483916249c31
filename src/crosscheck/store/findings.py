"""Findings across runs, the user's decisions on them, and what the last review of each scope left off with.

`repo` tells repositories apart in a database that several share. It is empty in a repository's own.
"""

import sqlite3
from collections.abc import Mapping

from msgspec import Struct

KEPT_FINDINGS = 20_000
"""Undecided ones; a decision is kept for ever."""
KEPT_MEMOS = 20


class StoredFinding(Struct, frozen=True):
    id: str
    run_id: str
    finding: bytes
    decision: str | None
    as_decided: bytes | None
    """The finding when the decision was made, which is the code that the decision is about."""


_SELECT = f"SELECT {', '.join(StoredFinding.__struct_fields__)} FROM findings WHERE repo = ?"


def all_findings(database: sqlite3.Connection, repo: str) -> list[StoredFinding]:
    """The latest run's first, in its order."""
    rows = database.execute(f"{_SELECT} ORDER BY seen_at DESC, position", (repo,))
    return [StoredFinding(*row) for row in rows]


def save_findings(
    database: sqlite3.Connection, repo: str, run_id: str, now: float, findings: Mapping[str, bytes]
) -> None:
    rows = [(repo, id_, run_id, now, position, found) for position, (id_, found) in enumerate(findings.items())]
    with database:
        database.execute("BEGIN IMMEDIATE")
        database.executemany(
            """INSERT INTO findings (repo, id, run_id, seen_at, position, finding) VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET run_id = excluded.run_id, seen_at = excluded.seen_at,
                position = excluded.position, finding = excluded.finding""",
            rows,
        )
        database.execute("INSERT OR REPLACE INTO latest_runs VALUES (?, ?)", (repo, run_id))
        database.execute(
            """DELETE FROM findings WHERE rowid IN (SELECT rowid FROM findings WHERE repo = ? AND decision IS NULL
            ORDER BY seen_at DESC, position LIMIT -1 OFFSET ?)""",
            (repo, KEPT_FINDINGS),
        )


def latest_run(database: sqlite3.Connection, repo: str) -> str | None:
    row = database.execute("SELECT run_id FROM latest_runs WHERE repo = ?", (repo,)).fetchone()
    return str(row[0]) if row else None


def decide(database: sqlite3.Connection, repo: str, id_: str, decision: str, finding: bytes) -> None:
    database.execute(
        "UPDATE findings SET decision = ?, finding = ?, as_decided = ? WHERE repo = ? AND id = ?",
        (decision, finding, finding, repo, id_),
    )


def get_memo(database: sqlite3.Connection, repo: str, key: str) -> bytes | None:
    row = database.execute("SELECT memo FROM memos WHERE repo = ? AND key = ?", (repo, key)).fetchone()
    return bytes(row[0]) if row else None


def put_memo(database: sqlite3.Connection, repo: str, key: str, now: float, memo: bytes) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        database.execute("INSERT OR REPLACE INTO memos VALUES (?, ?, ?, ?)", (repo, key, now, memo))
        database.execute(
            """DELETE FROM memos WHERE rowid IN
            (SELECT rowid FROM memos WHERE repo = ? ORDER BY at DESC LIMIT -1 OFFSET ?)""",
            (repo, KEPT_MEMOS),
        )
