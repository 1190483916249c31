"""Requests to hand a call to another provider, and the quota that they use."""

import sqlite3
import time

from msgspec import Struct

from crosscheck.clock import DAY_SECONDS
from crosscheck.settings.model import Delegation


class Quota(Struct, frozen=True):
    session_used: int
    session_limit: int
    session_remaining: int
    requester_used: int
    requester_limit: int
    requester_remaining: int


def request(
    database: sqlite3.Connection,
    limits: Delegation,
    session_id: str | None,
    requester: str | None,
    via: str,
    unusable: str | None = None,
) -> tuple[str | None, Quota]:
    """Records it, and gives the reason if it is refused. One transaction, so callers at once cannot pass a limit."""
    now = time.time()
    with database:
        database.execute("BEGIN IMMEDIATE")
        # A session ends and a requester does not, so its quota would otherwise run out for good.
        in_session, by_requester = database.execute(
            """SELECT (SELECT count(*) FROM delegations WHERE refusal IS NULL AND session_id = ?),
                (SELECT count(*) FROM delegations WHERE refusal IS NULL AND requester IS ? AND at > ?)""",
            (session_id, requester, now - DAY_SECONDS),
        ).fetchone()
        refusal = None
        if unusable:
            refusal = unusable
        elif session_id and in_session >= limits.max_per_session:
            refusal = "quota_exhausted_for_session"
        elif by_requester >= limits.max_per_requester:
            refusal = "quota_exhausted_for_requester"
        else:
            in_session, by_requester = in_session + bool(session_id), by_requester + 1
        database.execute("INSERT INTO delegations VALUES (?, ?, ?, ?, ?)", (now, session_id, requester, via, refusal))
    return refusal, Quota(*_share(in_session, limits.max_per_session), *_share(by_requester, limits.max_per_requester))


def _share(used: int, limit: int) -> tuple[int, int, int]:
    return used, limit, max(limit - used, 0)
