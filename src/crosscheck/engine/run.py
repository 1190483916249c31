"""The state of one call to an operation, and its only route to a model."""

import os
import sqlite3
import time
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from crosscheck.backends.backend import Backend, Prompt, Request
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import FailureKind, Reply, Usage, in_turn, total_usage
from crosscheck.engine import secrets
from crosscheck.engine.arguments import ModelArgs, check_session_id, parse_duration
from crosscheck.engine.budget import Budget
from crosscheck.engine.exchange import Exchange, Terms, elapsed_ms
from crosscheck.engine.ledger import Ledger, cache_key
from crosscheck.engine.retry import RetryPolicy
from crosscheck.engine.runtime import Runtime
from crosscheck.engine.snapshot import Snapshot, State
from crosscheck.engine.structured import Reader
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.events import Listener, Notice
from crosscheck.settings import layers
from crosscheck.settings.model import Settings
from crosscheck.store.folder import state_folder
from crosscheck.system.files import confine
from crosscheck.system.git import Git

T = TypeVar("T")

_WINDOW_IF_UNKNOWN = 128_000

_DATABASE = "db.sqlite"


class Run:
    def __init__(self, runtime: Runtime, tool: str, options: ModelArgs, listen: Listener) -> None:
        self.runtime = runtime
        self.env = runtime.env
        self.tool = tool
        self.options = options
        self.id = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"
        self.session_id = check_session_id(options.get("session_id"))
        self.warnings: list[str] = []
        self._project_files: Mapping[str, bytes] | None = None
        self._state: State | None = State()
        self._log_root: Path | None = None
        self._dead_logins: set[str] = set()
        self._listen = listen
        self._closing = AsyncExitStack()
        self._state_folders: dict[Path | None, Path] = {}
        self._started = time.monotonic()
        self._timeout_s = None if (timeout := options.get("timeout")) is None else parse_duration(timeout)
        self._terms: Terms | None = None
        self._masked: dict[str, str] = {}

    @cached_property
    def root(self) -> Path | None:
        return self.runtime.repository_root(self.options.get("repo"))

    @property
    def settings(self) -> Settings:
        return self.loaded.settings

    @cached_property
    def loaded(self) -> layers.Loaded:
        files = self._project_files
        if files is None:
            files = layers.read_project_files(self.root) if self.root else {}
        loaded = layers.load(self.env, self.root, files)
        for warning in loaded.warnings:
            self.warn(warning)
        return loaded

    @cached_property
    def backends(self) -> dict[str, Backend]:
        return self.runtime.backends(self.settings)

    @cached_property
    def own_keys(self) -> list[str]:
        return [key for backend in self.backends.values() for key in backend.secrets]

    @cached_property
    def snapshot(self) -> Snapshot:
        git = Git(self.root, self.env.variables) if self.root and self._state else None
        snapshot = Snapshot(git, self._state or State(), self.own_keys, self.warn)
        self._closing.push_async_callback(snapshot.close)
        return snapshot

    def use_project_files(self, files: Mapping[str, bytes]) -> None:
        """In place of the checkout's."""
        assert "loaded" not in self.__dict__, "the settings have been read already"
        self._project_files = files

    def use_state(self, state: State | None) -> None:
        """What the snapshot is to be a copy of, in place of the working tree. None makes it an empty folder."""
        assert "snapshot" not in self.__dict__, "the snapshot has been set up already"
        self._state = state

    def keep_logs_in(self, folder: Path) -> None:
        assert self._terms is None, "a model has been asked already"
        self._log_root = folder

    def on_close(self, action: Callable[[], object]) -> None:
        self._closing.callback(action)

    async def close(self) -> None:
        await self._closing.aclose()

    @property
    def usage(self) -> Usage:
        return total_usage(self._terms.ledger.usages if self._terms else (), elapsed_ms(self._started))

    def tell(self, text: str) -> None:
        self._listen(Notice(text))

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def mask(self, text: str) -> str:
        if text not in self._masked:  # a panel is sent the same text many times
            self._masked[text] = secrets.mask(text, self.own_keys)
        return self._masked[text]

    def withhold(self, text: str) -> str:
        """Masks text that is about to be sent, and says so."""
        if self.mask(text) != text:
            self.warn("Something that looks like a secret was masked before the prompt was sent.")
        return self.mask(text)

    def path(self, given: str) -> Path:
        """A path from the caller. A host's model is not the user, so over MCP it must stay in the repository."""
        if self.runtime.door == "mcp":
            return confine(self.root, given)
        return self.runtime.cwd / os.path.expanduser(given)  # noqa: PTH111 - pathlib raises on an unknown ~user

    def allows(self, provider: str) -> bool:
        allowlist = self.settings.provider_allowlist
        return allowlist is None or provider in (name.strip().lower() for name in allowlist)

    def output_cap(self, panelist: Panelist) -> int:
        """At most a quarter of the window, so that a small model still has room for its prompt."""
        return min(self.settings.max_output_tokens, _window(panelist) // 4)

    def concurrency(self, panelist: Panelist) -> int:
        return self.runtime.gate(panelist.backend, self.settings).ceiling

    def prompt_room(self, panelist: Panelist) -> int:
        return _window(panelist) - self.output_cap(panelist)

    def request(self, panelist: Panelist, prompt: Prompt, reader: Reader[T]) -> Request:
        """Exactly what `ask` would send."""
        masked = Prompt(self.withhold(prompt.system), self.withhold(prompt.user))
        return Request(
            reader.instruct(masked), panelist.model, self.output_cap(panelist), panelist.effort, reader.schema
        )

    async def ask(
        self, panelist: Panelist, prompt: Prompt, reader: Reader[T], *, purpose: str, task: str | None = None
    ) -> Reply[T]:
        """A panelist's failure comes back in the reply. `task` tells several calls of one purpose apart."""
        panelist = self.standing_in_for(panelist)
        if not self.allows(panelist.backend.name):
            raise blocked_by_allowlist([panelist.name])
        gate = self.runtime.gate(panelist.backend, self.settings)
        exchange = Exchange(await self.terms(), panelist, reader, gate, purpose, task or purpose)
        reply = await exchange.run(self.request(panelist, prompt, reader))
        if panelist.stand_in is None or reply.failure is None or reply.failure.kind is not FailureKind.AUTH:
            return reply
        note = f"{panelist.name}'s login no longer works, so the {panelist.stand_in.name} API was asked in its place."
        if panelist.backend.name not in self._dead_logins:
            self._dead_logins.add(panelist.backend.name)
            self.warn(note)
            self.tell(note)
        return in_turn(reply, await self.ask(panelist, prompt, reader, purpose=purpose, task=task))

    def standing_in_for(self, panelist: Panelist) -> Panelist:
        """The panelist itself or, once its login has turned out dead, its vendor's API under its name."""
        is_dead = panelist.backend.name in self._dead_logins
        return replace(panelist.stand_in, name=panelist.name) if panelist.stand_in and is_dead else panelist

    async def is_cached(self, panelist: Panelist, request: Request) -> bool:
        terms = await self.terms()
        with suppress(CrosscheckError):  # asking will fail this one panelist with it
            return (
                not terms.fresh and terms.ledger.recall(await cache_key(panelist, request, self.snapshot)) is not None
            )
        return False

    async def state_folder(self) -> Path:
        return await self._state_folder_of(self.root)

    async def database(self, *, of_repository: bool = False) -> sqlite3.Connection | None:
        """A server keeps one, whichever repository a call names, apart from what belongs to that repository."""
        storage = self.settings.storage
        if storage.disabled:
            return None
        if storage.db_path:
            return self.runtime.database(self.runtime.cwd / Path(storage.db_path).expanduser())
        if self.runtime.door != "mcp" or of_repository:
            return self.runtime.database(await self.state_folder() / _DATABASE)
        if self.runtime.own_folder is None:
            self.runtime.own_folder = await self._state_folder_of(self.runtime.repository_root(None))
        return self.runtime.database(self.runtime.own_folder / _DATABASE)

    async def _state_folder_of(self, root: Path | None) -> Path:
        if root not in self._state_folders:
            self._state_folders[root], warning = await state_folder(self.env, root)
            if warning:
                self.warn(warning)
        return self._state_folders[root]

    async def terms(self) -> Terms:
        """Opens the database, which operations that call no model never need."""
        if self._terms is None:
            database = await self.database()
            ledger = Ledger(
                database, self.settings.cache, self.warn, run_id=self.id, tool=self.tool, session_id=self.session_id
            )
            self._terms = self._terms or self._make_terms(ledger)  # another task may have got here meanwhile
        return self._terms

    def _make_terms(self, ledger: Ledger) -> Terms:
        retries, configured = self.options.get("retries"), self.settings.retries
        return Terms(
            ledger=ledger,
            budget=Budget(
                self._call_limit(),
                self.settings.circuit_breakers.max_day_cost_usd,
                ledger,
                self.runtime.day_reservations,
            ),
            retry=RetryPolicy(configured.max_attempts if retries is None else retries + 1, configured.backoff_base_s),
            timeout_s=self._timeout_s,
            default_timeout_s=self.settings.max_time_seconds,
            workspace=self.snapshot,
            log_root=self._log_root,
            fresh=self.options.get("fresh", False),
            listen=self._listen,
            warn=self.warn,
            mask=self.mask,
        )

    def _call_limit(self) -> float:
        configured = self.settings.circuit_breakers.max_call_cost_usd
        asked = self.options.get("max_cost_usd") or configured
        return (
            min(asked, configured) if self.runtime.door == "mcp" and configured else asked
        )  # a host may only lower it


def _window(panelist: Panelist) -> int:
    return panelist.backend.listing(panelist.model).window or _WINDOW_IF_UNKNOWN


def blocked_by_allowlist(names: list[str]) -> CrosscheckError:
    return CrosscheckError(
        ErrorCode.ALL_PROVIDERS_BLOCKED,
        f"provider_allowlist does not allow {', '.join(names)}.",
        "Choose a provider on that list, or add to it in your config.",
        blocked_by_allowlist=names,
    )
