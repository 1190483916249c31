"""The throwaway copy of the code, for agent CLIs and the sandbox. Most calls need none, so its parts load late."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from crosscheck.engine.snapshot.state import File, State
from crosscheck.system.git import Git

if TYPE_CHECKING:
    from crosscheck.engine.snapshot.listing import Inventory
    from crosscheck.engine.snapshot.scratch import Scratch

__all__ = ["Snapshot", "State"]

T = TypeVar("T")


class Snapshot:
    def __init__(self, git: Git | None, state: State, own_keys: Sequence[str], warn: Callable[[str], None]) -> None:
        self._git = git
        self._state = state
        self._own_keys = own_keys
        self._warn = warn
        self._jobs: dict[object, asyncio.Future[Any]] = {}
        self._closed = False

    async def folder(self) -> Path:
        return await self._once(self._make_folder)

    async def base_folder(self) -> Path | None:
        """The same of the state before the change, if there was one."""
        return await self._once(self._make_base_folder)

    async def change_repository(self) -> Path:
        return await self._once(self._make_repository)

    async def digest(self) -> str:
        return await self._once(self._make_digest)

    def to_repository_paths(self, text: str) -> str:
        return self._scratch.to_relative_paths(text) if "_scratch" in self.__dict__ else text

    async def close(self) -> None:
        self._closed = True
        for job in self._jobs.values():
            job.cancel()
        try:
            await asyncio.gather(*self._jobs.values(), return_exceptions=True)
        finally:
            if "_scratch" in self.__dict__:
                await self._scratch.remove(self._warn)

    async def _once(self, make: Callable[[], Awaitable[T]]) -> T:
        """Every caller waits for the same job, and one who gives up does not take it from the others."""
        assert not self._closed, "nothing would remove a copy that is made now"
        if make not in self._jobs:
            self._jobs[make] = asyncio.ensure_future(make())
        result: T = await asyncio.shield(self._jobs[make])
        return result

    @cached_property
    def _scratch(self) -> "Scratch":
        from crosscheck.engine.snapshot.scratch import Scratch

        return Scratch(self._git.root if self._git else None)

    async def _list(self) -> "Inventory":
        from crosscheck.engine.snapshot.listing import list_state

        assert self._git
        return await list_state(self._git, self._state)

    async def _make_folder(self) -> Path:
        return await self._copy((await self._once(self._list)).files if self._git else [])

    async def _make_base_folder(self) -> Path | None:
        files = (await self._once(self._list)).base_files if self._git else []
        return await self._copy(files) if files else None

    async def _copy(self, files: list[File]) -> Path:
        from crosscheck.engine.snapshot.copying import Copier

        folder = self._scratch.new_folder()
        if self._git:
            await Copier(self._git, self._scratch, self._own_keys, self._warn).copy(files, folder)
        return folder

    async def _make_repository(self) -> Path:
        from crosscheck.engine.snapshot.copying import Copier
        from crosscheck.engine.snapshot.repository import make_repository

        if not self._git:
            return await self.folder()
        copier = Copier(self._git, self._scratch, self._own_keys, self._warn)
        return await make_repository(self._git, await self._once(self._list), copier, self._scratch)

    async def _make_digest(self) -> str:
        from crosscheck.engine.snapshot.digest import digest

        if not self._git:
            return ""
        return await asyncio.to_thread(digest, self._git.root, await self._once(self._list), self._own_keys)
