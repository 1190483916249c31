"""How often each provider has turned out to be right."""

import sqlite3
from collections.abc import Iterable

from msgspec import Struct


class TrackRecord(Struct, frozen=True):
    provider: str
    weight: float
    wins: int
    losses: int


def record_outcome(database: sqlite3.Connection, about: str, providers: Iterable[str], won: bool, now: float) -> None:
    """A second outcome about the same thing replaces the first, so changing one's mind counts once."""
    database.execute("DELETE FROM outcomes WHERE about = ?", (about,))
    database.executemany(
        "INSERT INTO outcomes VALUES (?, ?, ?, ?)", [(about, name, won, now) for name in set(providers)]
    )


def weight(wins: int, losses: int) -> float:
    """Starting from one win and one loss keeps a short history from being decisive."""
    return round((wins + 1) / (wins + losses + 2), 4)


def records(database: sqlite3.Connection) -> list[TrackRecord]:
    """Best first."""
    rows = database.execute("SELECT provider, sum(won), sum(NOT won) FROM outcomes GROUP BY provider")
    found = [TrackRecord(name, weight(wins, losses), wins, losses) for name, wins, losses in rows]
    return sorted(found, key=lambda record: (-record.weight, record.provider))
