"""What outlives a call: connections, databases, jobs and per-provider limits. A server has one for all its calls."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self
from weakref import WeakValueDictionary

from crosscheck.backends.backend import Backend
from crosscheck.backends.prices import Prices
from crosscheck.backends.registry import known_backends
from crosscheck.engine.budget import Reservations
from crosscheck.engine.gate import Gate
from crosscheck.engine.invocation import Emitter, configured_emitter
from crosscheck.engine.jobs import Jobs
from crosscheck.errors import not_found
from crosscheck.settings import config_files
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import Settings
from crosscheck.store.database import Database, open_database
from crosscheck.store.jobs import JobFolder
from crosscheck.system.git import find_root
from crosscheck.system.http import Http

Door = Literal["python", "cli", "mcp"]


class Runtime:
    """Use it as an async context manager. Its parts can be given, instead of coming from files and the environment:

    `backends` are the only providers. `settings`, shaped like a config file, outranks all others, and its `storage`
    table says where state goes. `pricing` is shaped like a pricing file. `emitter` takes each `tool_invoke` event.
    """

    def __init__(
        self,
        *,
        door: Door = "python",
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        backends: Sequence[Backend] | None = None,
        settings: Mapping[str, Any] | None = None,
        pricing: Mapping[str, Any] | None = None,
        emitter: Emitter | None = None,
    ) -> None:
        self.door = door
        self.env = Environment.of_process() if env is None else Environment(env)
        self.cwd = (cwd or Path.cwd()).resolve()
        self.given_settings = dict(settings or {})
        self.emitter = emitter or configured_emitter(self.env, "stderr" if door == "mcp" else "off")
        self.finding_own_folder = asyncio.Lock()
        self.own_folder: Path | None = None
        """Where a server keeps its state, once it has needed to."""
        self._injected = backends
        self.http = Http()
        self.jobs = Jobs(JobFolder(self.env.data_folder / "jobs"))
        self._gates: dict[tuple[str, int], Gate] = {}
        self._prices = Prices(self.env.cache_folder, None if pricing is None else dict(pricing))
        self._has_own_prices = pricing is not None
        self._reservations: WeakValueDictionary[tuple[str, str], Reservations] = WeakValueDictionary()
        self._databases: dict[Path, Database] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.jobs.close()
        await self.http.close()
        for connection in self._databases.values():
            connection.close()

    def repository_root(self, repo: str | None) -> Path | None:
        return find_root(self.folder(repo))

    def folder(self, repo: str | None) -> Path:
        named = repo or self.env.get("CROSSCHECK_REPO_ROOT")
        start = self.cwd / os.path.expanduser(named or ".")  # noqa: PTH111 - pathlib raises on an unknown ~user
        if not os.path.isdir(start):  # noqa: PTH112 - and on a name that is too long
            raise not_found(f"{start} is not a folder.", "Give the repository's path.")
        return start.resolve()

    def prices(self, settings: Settings) -> Prices:
        """A pricing file is read for each call, so that a running server sees it change."""
        if self._has_own_prices or not (path := settings.pricing_path):
            return self._prices
        own = config_files.decode_json(path, config_files.read_config_file(Path(path).expanduser()))
        return Prices(self.env.cache_folder, own, path)

    def backends(self, settings: Settings, prices: Prices) -> dict[str, Backend]:
        if self._injected is not None:
            return {backend.name: backend for backend in self._injected}
        return known_backends(settings, self.env, self.http, prices)

    def reservations(self, breaker: str, session_id: str) -> Reservations:
        """Shared by the calls in flight, and forgotten with the last of them."""
        return self._reservations.setdefault((breaker, session_id), Reservations())

    def gate(self, backend: Backend, settings: Settings) -> Gate:
        limit = settings.rate_limits.get(backend.name)
        name, width = backend.name, limit.max_concurrency if limit else backend.traits.max_concurrency
        if backend.traits.kind != "api" and not settings.review.parallel_lanes:
            name, width = "all lanes", 1
        return self._gates.setdefault((name, width), Gate(width))

    def database(self, path: Path) -> Database:
        if (
            path in self._databases and self._databases[path].is_gone
        ):  # the user has cleared it out under a running server
            del self._databases[path]
        if path not in self._databases:
            self._databases[path] = open_database(path)
        return self._databases[path]
