"""What outlives a call: connections, databases and per-provider limits. A server has one for all its calls."""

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
        self.own_folder: Path | None = None
        """Where a server keeps its state, once it has needed to."""
        self._injected = backends
        self._http = Http()
        self._gates: dict[tuple[str, int], Gate] = {}
        self._prices = Prices(self.env.cache_folder, None)
        self._databases: dict[Path, sqlite3.Connection] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._http.close()
        for connection in self._databases.values():
            connection.close()

    def repository_root(self, repo: str | None) -> Path | None:
        return find_root(self.folder(repo))

    def folder(self, repo: str | None) -> Path:
        named = repo or self.env.get("CROSSCHECK_REPO_ROOT")
        start = self.cwd / os.path.expanduser(named or ".")  # noqa: PTH111 - pathlib raises on an unknown ~user
        if not os.path.isdir(start):  # noqa: PTH112 - and on a name that is too long
            raise CrosscheckError(ErrorCode.NOT_FOUND, f"{start} is not a folder.", "Give the repository's path.")
        return start.resolve()

    def backends(self, settings: Settings) -> dict[str, Backend]:
        if self._injected is not None:
            return {backend.name: backend for backend in self._injected}
        # A pricing file is read for each call, so that a running server sees it change.
        prices = Prices(self.env.cache_folder, settings.pricing_path) if settings.pricing_path else self._prices
        return known_backends(settings, self.env, self._http, prices)

    def gate(self, backend: Backend, settings: Settings) -> Gate:
        limit = settings.rate_limits.get(backend.name)
        name, width = backend.name, limit.max_concurrency if limit else backend.traits.max_concurrency
        if backend.traits.kind != "api" and not settings.review.parallel_lanes:
            name, width = "all lanes", 1
        return self._gates.setdefault((name, width), Gate(width))

    def database(self, path: Path) -> sqlite3.Connection:
        if path in self._databases and not path.exists():  # the user has cleared it out under a running server
            del self._databases[path]
        if path not in self._databases:
            self._databases[path] = open_database(path)
        return self._databases[path]
