"""The user's config file: where it is, and changes to it that are checked before they are written."""

from msgspec import Struct, convert

from crosscheck.engine.run import Run
from crosscheck.events import ignore
from crosscheck.settings import config_files, layers
from crosscheck.settings.editing import Changes, edited
from crosscheck.settings.model import Settings
from crosscheck.system.files import rewrite


class Location(Struct, frozen=True):
    tool: str
    path: str
    exists: bool


async def locate(run: Run) -> Location:
    path = run.env.config_file.absolute()
    return Location(run.tool, str(path), path.exists())


class _Preview(Run):
    """A run under the given settings, whatever the files say."""

    def __init__(self, run: Run, settings: Settings) -> None:
        super().__init__(run.runtime, run.tool, {}, ignore)
        self.loaded = layers.Loaded(settings, [], set(), set())


class Draft:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.path = run.env.config_file.absolute()
        self.content = self._original = config_files.read_config_file(self.path) if self.path.exists() else b""

    @property
    def changed(self) -> bool:
        return self.content != self._original

    def change(self, changes: Changes) -> None:
        self.content = edited(str(self.path), self.content, changes)

    def preview(self) -> Run:
        """A run under this content alone, since it will apply in every repository. Raises if that is invalid."""
        return _Preview(self._run, convert(layers.parse(str(self.path), self.content), Settings))

    def save(self) -> None:
        if self.changed:
            rewrite(self.path, self.content)
