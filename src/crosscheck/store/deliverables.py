"""What each call of a session produced, unredacted, so that it can be audited later."""

import sqlite3

import msgspec
from msgspec import Struct


class Deliverable(Struct, frozen=True):
    run_id: str
    tool: str
    text: str
    authors: list[str]
    """Each as `provider:model`, since a router's name does not say whose model it was."""


def add(database: sqlite3.Connection, session_id: str, made: Deliverable) -> None:
    database.execute(
        "INSERT INTO deliverables (session_id, run_id, tool, text, authors) VALUES (?, ?, ?, ?, ?)",
        (session_id, made.run_id, made.tool, made.text.strip(), msgspec.json.encode(made.authors)),
    )


def latest(database: sqlite3.Connection, session_id: str, *, text: str | None = None) -> Deliverable | None:
    """The newest of all, or the newest with this text."""
    row = database.execute(
        """SELECT run_id, tool, text, authors FROM deliverables
        WHERE session_id = :id AND (:text IS NULL OR text = :text) ORDER BY id DESC LIMIT 1""",
        {"id": session_id, "text": text and text.strip()},
    ).fetchone()
    return Deliverable(row[0], row[1], row[2], msgspec.json.decode(row[3])) if row else None
