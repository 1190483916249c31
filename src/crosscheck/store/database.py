"""Opens the SQLite database and brings its schema up to date."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from crosscheck.errors import CrosscheckError, ErrorCode

_BUSY_SECONDS = 10

# Append only: `user_version` counts how many of these a database has had.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE calls (
            id INTEGER PRIMARY KEY,
            at REAL NOT NULL,
            run_id TEXT NOT NULL,
            session_id TEXT,
            tool TEXT NOT NULL,
            purpose TEXT NOT NULL,
            provider TEXT NOT NULL,
            model TEXT,
            failure TEXT,
            cache_hit INTEGER NOT NULL,
            prompt_tokens INTEGER NOT NULL,
            completion_tokens INTEGER NOT NULL,
            cached_tokens INTEGER NOT NULL,
            cost_usd REAL,
            charged_usd REAL NOT NULL,
            estimated INTEGER NOT NULL,
            elapsed_ms INTEGER NOT NULL
        )""",
        "CREATE INDEX calls_by_time ON calls (at, charged_usd)",
        """CREATE TABLE replies (
            key TEXT PRIMARY KEY,
            written_at REAL NOT NULL,
            used_at REAL NOT NULL,
            reply BLOB NOT NULL
        )""",
        "CREATE INDEX replies_by_use ON replies (used_at)",
    ),
    (
        """CREATE TABLE findings (
            repo TEXT NOT NULL,
            id TEXT NOT NULL,
            run_id TEXT NOT NULL,
            seen_at REAL NOT NULL,
            position INTEGER NOT NULL,
            finding BLOB NOT NULL,
            decision TEXT,
            as_decided BLOB,
            PRIMARY KEY (repo, id)
        )""",
        "CREATE TABLE latest_runs (repo TEXT PRIMARY KEY, run_id TEXT NOT NULL)",
        "CREATE TABLE memos (repo TEXT, key TEXT, at REAL NOT NULL, memo BLOB NOT NULL, PRIMARY KEY (repo, key))",
        """CREATE TABLE outcomes (
            about TEXT, provider TEXT, won INTEGER NOT NULL, at REAL NOT NULL, PRIMARY KEY (about, provider)
        )""",
    ),
    (
        "CREATE INDEX calls_by_session ON calls (session_id) WHERE session_id IS NOT NULL",
        """CREATE TABLE tool_calls (
            id INTEGER PRIMARY KEY,
            run_id TEXT NOT NULL,
            session_id TEXT,
            tool TEXT NOT NULL,
            at REAL NOT NULL,
            wall_ms INTEGER NOT NULL,
            error_code TEXT,
            summary TEXT NOT NULL,
            path TEXT
        )""",
        "CREATE INDEX tool_calls_by_session ON tool_calls (session_id) WHERE session_id IS NOT NULL",
        "CREATE INDEX tool_calls_by_time ON tool_calls (at, tool)",
        "CREATE VIRTUAL TABLE transcripts USING fts5 (text, tag, tokenize = 'porter unicode61')",  # by tool_calls.id
        """CREATE TABLE deliverables (
            id INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL,
            run_id TEXT NOT NULL,
            tool TEXT NOT NULL,
            text TEXT NOT NULL,
            authors BLOB NOT NULL
        )""",
        "CREATE INDEX deliverables_by_session ON deliverables (session_id)",
        """CREATE TABLE memories (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            session_id TEXT NOT NULL,
            kind TEXT NOT NULL,
            content TEXT NOT NULL,
            created_at INTEGER NOT NULL,
            source_tool TEXT,
            confidence REAL,
            run_id TEXT,
            stale_reason TEXT
        )""",
        "CREATE INDEX memories_by_session ON memories (session_id)",
        """CREATE TABLE claims (
            id INTEGER PRIMARY KEY,
            session_id TEXT NOT NULL,
            run_id TEXT NOT NULL,
            kind TEXT NOT NULL,
            text TEXT NOT NULL,
            confidence REAL,
            providers TEXT NOT NULL
        )""",
        "CREATE INDEX claims_by_session ON claims (session_id)",
        "CREATE TABLE claim_links (source INTEGER NOT NULL, target INTEGER NOT NULL, kind TEXT NOT NULL)",
        "CREATE TABLE delegations (at REAL NOT NULL, session_id TEXT, requester TEXT, via TEXT NOT NULL, refusal TEXT)",
        """CREATE TABLE pages (
            url TEXT PRIMARY KEY,
            route TEXT NOT NULL,
            at REAL NOT NULL,
            status INTEGER NOT NULL,
            content_type TEXT,
            sha256 TEXT NOT NULL
        )""",
        "CREATE TABLE egress (session_id TEXT, host TEXT, bytes INTEGER NOT NULL, PRIMARY KEY (session_id, host))",
    ),
)


def open_database(path: Path) -> sqlite3.Connection:
    """A connection in autocommit mode. Several processes may hold one at once."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            _prepare(connection, path)
        except BaseException:
            connection.close()
            raise
    except (OSError, sqlite3.Error) as error:
        raise unusable(path, error) from error
    return connection


def unusable(path: Path | str, error: Exception) -> CrosscheckError:
    return CrosscheckError(
        ErrorCode.STORAGE_FAILED,
        f"Cannot use the database {path}: {error}.",
        "Move the file away to start a new one, or set CROSSCHECK_DB_DISABLED=1 to work without one.",
    )


@contextmanager
def tolerating_failure(warn: Callable[[str], None]) -> Iterator[None]:
    """A full disk must not cost the user an answer that they have paid for."""
    try:
        yield
    except (sqlite3.Error, ValueError) as error:
        warn(f"The database failed ({error}), so its cache and its records are not complete.")


@contextmanager
def reporting_failure(database: sqlite3.Connection) -> Iterator[None]:
    """For what cannot do without it. A limit that cannot be checked, say, does not count as kept."""
    try:
        yield
    except sqlite3.Error as error:
        raise unusable(database.execute("PRAGMA database_list").fetchone()[2], error) from error


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    connection.execute("PRAGMA synchronous = NORMAL")
    if _version(connection, path) == len(MIGRATIONS):
        return
    _switch_to_wal(connection)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for migration in MIGRATIONS[_version(connection, path) :]:  # another process may have got there first
            for statement in migration:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """SQLite does not apply its busy timeout to this change, and two first runs may start together."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise CrosscheckError(
            ErrorCode.STORAGE_FAILED,
            f"The database {path} was written by a newer crosscheck.",
            "Upgrade crosscheck, or set CROSSCHECK_DB_PATH to another file.",
        )
    return version
