"""Sums and lists across the tables, for the scoreboard."""

import sqlite3
from typing import Literal

from msgspec import Struct

from crosscheck.store import scoreboard


class Standing(Struct, frozen=True):
    provider: str
    weight: float
    wins: int
    losses: int
    abstains: int
    """Calls of `bench` or `solve` in which it was asked and never answered, so that there was nothing to check."""
    last_at: int
    """Of its latest model call or event, in milliseconds since 1970."""
    delegations_accepted: int
    delegations_refused: int


class Totals(Struct, frozen=True):
    sessions: int
    claims: int
    claim_links: int
    delegations: int


class Event(Struct, frozen=True):
    at: int
    provider: str
    event: Literal["win", "loss", "delegation_accepted", "delegation_refused"]
    about: str | None


_EVENTS = """SELECT at, provider, CASE WHEN won THEN 'win' ELSE 'loss' END AS event, about FROM outcomes
    UNION ALL SELECT at, via, CASE WHEN refusal IS NULL THEN 'delegation_accepted' ELSE 'delegation_refused' END,
    coalesce(refusal, requester) FROM delegations"""


def standings(database: sqlite3.Connection) -> list[Standing]:
    """Everyone who has been asked anything or has an outcome, best first."""
    rows = database.execute(
        f"""SELECT provider, sum(event = 'win'), sum(event = 'loss'), sum(event = 'abstain'),
            CAST(max(at) * 1000 AS INTEGER), sum(event = 'delegation_accepted'), sum(event = 'delegation_refused')
        FROM ({_EVENTS}
            UNION ALL SELECT max(at), provider, 'call', NULL FROM calls GROUP BY provider
            UNION ALL SELECT max(at), provider, 'abstain', NULL FROM calls
                WHERE tool IN ('bench', 'solve') AND failure IS NOT 'cancelled'
                GROUP BY run_id, provider HAVING count(failure) = count(*))
        GROUP BY provider"""
    )
    found = [Standing(name, scoreboard.weight(wins, losses), wins, losses, *rest) for name, wins, losses, *rest in rows]
    return sorted(found, key=lambda each: (-each.weight, each.provider))


def totals(database: sqlite3.Connection) -> Totals:
    counts = database.execute(
        """SELECT (SELECT count(session_id) FROM (SELECT session_id FROM calls UNION SELECT session_id FROM memories)),
            (SELECT count(*) FROM claims), (SELECT count(*) FROM claim_links), (SELECT count(*) FROM delegations)"""
    )
    return Totals(*counts.fetchone())


def recent_events(database: sqlite3.Connection, most: int) -> list[Event]:
    rows = database.execute(f"{_EVENTS} ORDER BY at DESC LIMIT ?", (most,))
    return [Event(int(at * 1000), *rest) for at, *rest in rows]
