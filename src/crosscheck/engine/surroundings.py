"""What a call works with, apart from its models: the repository, the settings, storage and secrets."""

import os
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from crosscheck.backends.backend import Backend
from crosscheck.backends.prices import Prices
from crosscheck.engine import secrets
from crosscheck.engine.runtime import Runtime
from crosscheck.engine.snapshot import Snapshot, State
from crosscheck.engine.storage import Storage
from crosscheck.errors import CrosscheckError, not_found
from crosscheck.settings import layers
from crosscheck.settings.keys import misspelt_providers
from crosscheck.settings.model import Settings
from crosscheck.store.database import Database, tolerating_failure
from crosscheck.store.pins import Pins
from crosscheck.system.files import confine
from crosscheck.system.git import Git

T = TypeVar("T")

_LONGEST_SECRET = 20_000


class Surroundings:
    """Each part is set up when it is first used."""

    def __init__(self, runtime: Runtime, repo: str | None = None, outer: "Surroundings | None" = None) -> None:
        self.runtime = runtime
        self.env = runtime.env
        self.warnings: list[str] = []
        self._repo = repo
        self._outer = outer
        self._project_files: Mapping[str, bytes] | None = None
        self._state: State | None = State()
        self._closing = AsyncExitStack()
        self._masked: dict[str, str] = {}

    @cached_property
    def root(self) -> Path | None:
        return self.runtime.repository_root(self._repo)

    @property
    def top(self) -> Path:
        """The repository's root or, outside one, the current folder."""
        return self.root or self.runtime.cwd

    def require_root(self) -> Path:
        if self.root is None:
            message = f"{self._repo or self.runtime.cwd} is not in a git repository."
            raise not_found(message, "Run this inside one, or give its path as `repo` (--repo).")
        return self.root

    @property
    def settings(self) -> Settings:
        return self.loaded.settings

    @cached_property
    def loaded(self) -> layers.Loaded:
        loaded = self.read_settings()
        if drift := Pins(self.env, self.root, loaded.settings).enforce():
            self.warn(drift)
        return loaded

    def read_settings(self) -> layers.Loaded:
        """Whatever the pins say."""
        files = self._project_files
        if files is None:
            files = layers.read_project_files(self.root) if self.root else {}
        loaded = layers.load(self.env, self.root, files, self.runtime.given_settings)
        for warning in loaded.warnings:
            self.warn(warning)
        return loaded

    @cached_property
    def storage(self) -> Storage:
        if self._outer and self._outer.root == self.root:
            return self._outer.storage
        return Storage(self.runtime, self.settings, self.root, self.warn)

    @cached_property
    def prices(self) -> Prices:
        return self.runtime.prices(self.settings)

    @cached_property
    def backends(self) -> dict[str, Backend]:
        backends = self.runtime.backends(self.settings, self.prices)
        for warning in misspelt_providers(self.settings, self.prices.own_providers, backends, self.env):
            self.warn(warning)
        return backends

    @cached_property
    def own_keys(self) -> list[str]:
        return [key for backend in self.backends.values() for key in backend.secrets] + self.env.kept_secrets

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

    def on_close(self, action: Callable[[], object]) -> None:
        self._closing.callback(action)

    async def close(self) -> None:
        await self._closing.aclose()
        # These refer back to it, so a server would hold every prompt and reply until the next garbage collection.
        for part in ("storage", "snapshot"):
            vars(self).pop(part, None)

    async def try_database(self, work: Callable[[Database], T]) -> T | None:
        """For work that the call can do without. None when there is no database or, with a warning, when it fails."""
        if database := await self.storage.database():
            with tolerating_failure(self.warn):
                return work(database)
        return None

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

    def withhold_start(self, text: str, length: int) -> str:
        """The same for at most `length` characters of it. Half a secret is not recognised, so it looks past the cut."""
        masked = self.withhold(text[: length + _LONGEST_SECRET])
        return (masked[:-_LONGEST_SECRET] if len(text) > length + _LONGEST_SECRET else masked)[:length]

    def path(self, given: str) -> Path:
        """A path from the caller. A host's model is not the user, so over MCP it must stay in the repository."""
        if self.runtime.door == "mcp":
            return confine(self.root, given)
        return self.runtime.cwd / os.path.expanduser(given)  # noqa: PTH111 - pathlib raises on an unknown ~user

    def configured_path(self, setting: str) -> Path:
        """One that a project's file can set. Only the user's own settings can make it absolute."""
        path = Path(setting).expanduser()
        return path if path.is_absolute() else confine(self.top, setting)

    def allows(self, provider: str) -> bool:
        allowlist = self.settings.provider_allowlist
        return allowlist is None or provider in (name.strip().lower() for name in allowlist)


def server_settings(runtime: Runtime) -> Settings:
    """A host's limits are the same whichever repository a call names, and a job can be stopped whatever the config."""
    try:
        return Surroundings(runtime).read_settings().settings
    except CrosscheckError:  # a call that needs the settings reports this itself
        return Settings()
