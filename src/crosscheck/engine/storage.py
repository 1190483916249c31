"""Where one call's state goes."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from crosscheck.engine.runtime import Runtime
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings.model import Settings
from crosscheck.store.database import Database, reporting_failure
from crosscheck.store.folder import state_folder

_DATABASE = "db.sqlite"


class Storage:
    def __init__(self, runtime: Runtime, settings: Settings, root: Path | None, warn: Callable[[str], None]) -> None:
        self._runtime = runtime
        self._settings = settings
        self._root = root
        self._warn = warn
        self._folder: Path | None = None
        self.database_path = ""
        """Of the one that was last asked for."""

    async def folder(self) -> Path:
        """The state folder of this call's repository."""
        self._folder = self._folder or await self._folder_of(self._root)
        return self._folder

    async def database(self, *, of_repository: bool = False) -> Database | None:
        """A server keeps one, whichever repository a call names, apart from what belongs to that repository."""
        storage = self._settings.storage
        if storage.disabled:
            return None
        if storage.db_path:
            path = self._named(storage.db_path)
        else:
            path = await (self.folder() if of_repository else self._home()) / _DATABASE
        self.database_path = str(path)
        return self._runtime.database(path)

    async def required_database(self, *, of_repository: bool = False) -> Database:
        if database := await self.database(of_repository=of_repository):
            return database
        raise CrosscheckError(
            ErrorCode.STORAGE_DISABLED,
            "This needs the database, which is switched off.",
            "Unset CROSSCHECK_DB_DISABLED and storage.disabled.",
        )

    @asynccontextmanager
    async def records(self) -> AsyncIterator[Database]:
        """The database, for work that cannot do without it."""
        database = await self.required_database()
        with reporting_failure(database):
            yield database

    async def transcripts(self) -> Path | None:
        if not self._settings.log_transcripts:
            return None
        if named := self._settings.storage.transcripts_dir:
            return self._named(named)
        try:
            return await self._home() / "transcripts"
        except CrosscheckError as error:  # with no database, there may be nowhere to write at all
            self._warn(f"No transcript was kept. {error}")
            return None

    def _named(self, path: str) -> Path:
        return self._runtime.cwd / Path(path).expanduser()

    async def _home(self) -> Path:
        runtime = self._runtime
        if runtime.door != "mcp":
            return await self.folder()
        async with runtime.finding_own_folder:  # or each of a burst of first calls would start git
            # One that the user has deleted is made again, so that it ignores itself.
            if runtime.own_folder is None or not runtime.own_folder.is_dir():
                runtime.own_folder = await self._folder_of(runtime.repository_root(None))
        return runtime.own_folder

    async def _folder_of(self, root: Path | None) -> Path:
        folder, warning = await state_folder(self._runtime.env, root)
        if warning:
            self._warn(warning)
        return folder
