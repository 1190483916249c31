"""What outlives a call: connections, databases and per-provider limits. A server has one for all its calls."""

import asyncio
import os
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

from crosscheck.backends.backend import Backend
from crosscheck.backends.prices import Prices
from crosscheck.backends.registry import known_backends
from crosscheck.engine.budget import Reservations
from crosscheck.engine.gate import Gate
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import Settings
from crosscheck.store.database import open_database
from crosscheck.store.folder import state_folder
from crosscheck.system.git import find_root
from crosscheck.system.http import Http

Door = Literal["python", "cli", "mcp"]


class Runtime:
    """Use it as an async context manager. `backends` replaces the ones that the settings would give."""

    def __init__(
        self,
        *,
        door: Door = "python",
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        backends: Sequence[Backend] | None = None,
    ) -> None:
        self.door = door
        self.env = Environment(os.environ if env is None else env)
        self.cwd = (cwd or Path.cwd()).resolve()
        self.day_reservations = Reservations()
        self._injected = backends
        self._http = Http()
        self._gates: dict[str, Gate] = {}
        self._prices: dict[str | None, Prices] = {}
        self._databases: dict[tuple[Path | None, str | None], tuple[sqlite3.Connection, str | None]] = {}
        self._opening = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._http.close()
        for connection, _ in self._databases.values():
            connection.close()

    def repository_root(self, repo: str | None) -> Path | None:
        named = repo or self.env.get("CROSSCHECK_REPO_ROOT")
        start = self.cwd / os.path.expanduser(named or ".")  # noqa: PTH111 - pathlib raises on an unknown ~user
        if not os.path.isdir(start):  # noqa: PTH112 - and on a name that is too long
            raise CrosscheckError(ErrorCode.NOT_FOUND, f"{start} is not a folder.", "Give the repository's path.")
        return find_root(start.resolve())

    def backends(self, settings: Settings) -> dict[str, Backend]:
        if self._injected is not None:
            return {backend.name: backend for backend in self._injected}
        if settings.pricing_path not in self._prices:
            self._prices[settings.pricing_path] = Prices(self.env.cache_folder, settings.pricing_path)
        return known_backends(settings, self.env, self._http, self._prices[settings.pricing_path])

    def gate(self, backend: Backend, settings: Settings) -> Gate:
        limit = settings.rate_limits.get(backend.name)
        name, width = backend.name, limit.max_concurrency if limit else backend.traits.max_concurrency
        if backend.traits.kind != "api" and not settings.review.parallel_lanes:
            name, width = "all lanes", 1
        return self._gates.setdefault(name, Gate(width))

    async def database(self, root: Path | None, settings: Settings) -> tuple[sqlite3.Connection | None, str | None]:
        """The database, unless it is switched off, and a warning if it is not in its usual place."""
        if settings.storage.disabled:
            return None, None
        named = settings.storage.db_path
        async with self._opening:
            if (root, named) not in self._databases:
                if named:
                    path, warning = self.cwd / Path(named).expanduser(), None
                else:
                    folder, warning = await state_folder(self.env, root)
                    path = folder / "db.sqlite"
                self._databases[root, named] = open_database(path), warning
        return self._databases[root, named]
