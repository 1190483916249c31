"""The throwaway copy of the code that an agent CLI works in."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from crosscheck.system.git import Git


class State(Struct, frozen=True, kw_only=True):
    """A state of the repository: the commit `head`, else the index if `staged`, else the working tree."""

    base: str | None = None
    """The commit or tree that a change under review starts from."""
    head: str | None = None
    staged: bool = False


class Snapshot:
    def __init__(self, git: Git | None, state: State, own_keys: Sequence[str], warn: Callable[[str], None]) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    async def folder(self) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory()
        return Path(self._folder.name)

    async def change_repository(self) -> Path:
        return await self.folder()

    async def digest(self) -> str:
        return ""

    def to_repository_paths(self, text: str) -> str:
        return text

    async def close(self) -> None:
        if self._folder:
            self._folder.cleanup()
