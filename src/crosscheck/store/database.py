"""Opens the SQLite database, brings its schema up to date, and says what to do when it fails."""

import os
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.store.calls import CallRecord
from crosscheck.store.schema import MIGRATIONS

_BUSY_SECONDS = 5
_IMPATIENT_SECONDS = 60
_MAX_UNWRITTEN = 10_000
_REMEDIES = {
    sqlite3.SQLITE_BUSY: "Close the program that holds it locked",
    sqlite3.SQLITE_ERROR: "Its tables are not as crosscheck left them: move it away to start a new one",
}
_USUAL_REMEDY = "Check that its disk has room and that you may write to it and its folder"


class Database(sqlite3.Connection):
    """A connection in autocommit mode. Several processes may hold one at once."""

    def __init__(self, path: Path) -> None:
        self._opened = path.stat()
        super().__init__(path, timeout=_BUSY_SECONDS, isolation_level=None)
        self.path = path
        self.unwritten: deque[CallRecord] = deque(maxlen=_MAX_UNWRITTEN)
        """Records that could not be written yet."""
        self._impatient_until: float | None = None

    @property
    def is_gone(self) -> bool:
        """Its file has been deleted or moved, and another may have taken its place."""
        try:
            return not os.path.samestat(self._opened, self.path.stat())
        except OSError:
            return True

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        """Waiting for a lock holds up every call in the process, so one that lasts is waited for once a minute."""
        if self._impatient_until and time.monotonic() > self._impatient_until:
            self._impatient_until = None
            super().execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
        try:
            return super().execute(sql, parameters)
        except sqlite3.OperationalError as error:
            if _code(error) == sqlite3.SQLITE_BUSY and not self._impatient_until:
                self._impatient_until = time.monotonic() + _IMPATIENT_SECONDS
                super().execute("PRAGMA busy_timeout = 50")
            raise


def open_database(path: Path) -> Database:
    try:
        _create(path)
        database = Database(path)
        try:
            _prepare(database, path)
        except BaseException:
            database.close()
            raise
    except (OSError, sqlite3.Error) as error:
        raise unusable(path, error) from error
    return database


def unusable(path: Path | str, error: Exception) -> CrosscheckError:
    return CrosscheckError(
        ErrorCode.STORAGE_FAILED,
        f"Cannot use the database {path}: {getattr(error, 'strerror', error)}.",
        f"{_remedy(error)}, or set CROSSCHECK_DB_DISABLED=1 to work without one.",
    )


@contextmanager
def tolerating_failure(warn: Callable[[str], None]) -> Iterator[None]:
    """A full disk must not cost the user an answer that they have paid for."""
    try:
        yield
    except (sqlite3.Error, ValueError) as error:
        warn(f"The database failed ({error}), so its cache and its records are not complete. {_remedy(error)}.")


@contextmanager
def reporting_failure(database: Database) -> Iterator[None]:
    """For what cannot do without it. A limit that cannot be checked, say, does not count as kept."""
    try:
        yield
    except sqlite3.Error as error:
        raise unusable(database.path, error) from error


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF  # without the extended part


def _remedy(error: Exception) -> str:
    if type(error) is sqlite3.DatabaseError:
        return "It is damaged: move it away to start a new one"
    return _REMEDIES.get(_code(error), _USUAL_REMEDY)


def _create(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A server that still has a deleted database open would share these files, and so its pages, with the new one.
    beside = [file for ending in ("wal", "shm") if (file := Path(f"{path}-{ending}")).exists()]
    if not path.exists():
        for file in beside:
            file.unlink(missing_ok=True)
        path.touch(mode=0o600)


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
            connection.cursor().execute("PRAGMA journal_mode = WAL")  # this refusal is no reason to stop waiting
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
