"""Where this copy of crosscheck came from, and which installer can replace it."""

import re
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import msgspec
from msgspec import Struct

from crosscheck.settings.environment import Environment
from crosscheck.system.process import find_program

DISTRIBUTION = "crosscheck-mcp"

# `git@` is how ssh logs in to a forge, and no secret.
_CREDENTIALS = re.compile(r"(?<=://)(?!git@)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?]*)\?[^\s'\"@#]*")


class _Repository(Struct, frozen=True):
    vcs: str
    commit_id: str
    requested_revision: str | None = None


class _Folder(Struct, frozen=True):
    editable: bool = False


class Origin(Struct, frozen=True):
    """The `direct_url.json` that an installer leaves."""

    url: str
    vcs_info: _Repository | None = None
    dir_info: _Folder | None = None
    subdirectory: str = ""

    @property
    def folder(self) -> Path:
        parts = urlsplit(self.url)
        return Path(url2pathname(f"//{parts.netloc}{parts.path}" if parts.netloc else parts.path), self.subdirectory)

    @property
    def editable(self) -> bool:
        return bool(self.dir_info and self.dir_info.editable)

    @property
    def is_pinned(self) -> bool:
        asked = self.vcs_info.requested_revision or "" if self.vcs_info else ""
        return self.vcs_info is not None and len(asked) >= 7 and self.vcs_info.commit_id.startswith(asked)

    @property
    def revision(self) -> str | None:
        """The branch or tag that it follows."""
        return self.vcs_info.requested_revision if self.vcs_info and not self.is_pinned else None

    @property
    def requirement(self) -> list[str]:
        """By place, never by name alone: on PyPI that name is not ours."""
        if self.vcs_info is None:
            return ["--editable"] * self.editable + [str(self.folder)]
        revision = f"@{self.revision}" if self.revision else ""
        return [f"git+{self.url}{revision}" + (f"#subdirectory={self.subdirectory}" if self.subdirectory else "")]


class Installer(Struct, frozen=True):
    name: str
    steps: list[list[str]]
    variables: dict[str, str] = {}
    obstacle: str | None = None
    """Why it is not ours to run."""


def without_credentials(text: str) -> str:
    return _QUERY.sub(r"\1", _CREDENTIALS.sub("", text))


def read_origin() -> Origin | None:
    """None unless it was installed from a git URL or a folder."""
    try:
        origin = msgspec.json.decode(_recorded("direct_url.json"), type=Origin)
    except msgspec.DecodeError:
        return None
    return origin if origin.dir_info or (origin.vcs_info and origin.vcs_info.vcs == "git") else None


def installer_of(origin: Origin, env: Environment) -> Installer:
    prefix, recorded = Path(sys.prefix), _recorded("INSTALLER").strip()
    # pip skips a new commit that has the old version number, and forcing it would reinstall every dependency too.
    with_pip = [["install", "--force-reinstall", "--no-deps", *origin.requirement], ["install", *origin.requirement]]
    if (receipt := prefix / "uv-receipt.toml").exists():
        entry_points = tomllib.loads(receipt.read_text(encoding="utf-8"))["tool"]["entrypoints"]
        places = {"UV_TOOL_DIR": prefix.parent, "UV_TOOL_BIN_DIR": Path(entry_points[0]["install-path"]).parent}
        upgrade = ["tool", "upgrade", prefix.name, "--reinstall-package", DISTRIBUTION]
        return _on_path("uv", [["tool", "install", *origin.requirement] if origin.is_pinned else upgrade], places, env)
    if (prefix / "pipx_metadata.json").exists():
        steps = [["runpip", prefix.name, *step] for step in with_pip]
        return _on_path("pipx", steps, {"PIPX_HOME": prefix.parents[1]}, env)
    if recorded == "uv":
        argv = ["uv", "pip", "install", "--python", sys.executable, "--reinstall-package", DISTRIBUTION]
        return Installer("uv", [[*argv, *origin.requirement]], obstacle="uv may manage this environment itself")
    steps = [[sys.executable, "-m", "pip", *step] for step in with_pip]
    return Installer("pip", steps, obstacle=None if recorded == "pip" else "its installer is not known")


def _on_path(name: str, steps: list[list[str]], places: dict[str, Path], env: Environment) -> Installer:
    program = find_program(name, env.variables)
    variables = {variable: str(path) for variable, path in places.items()}
    obstacle = None if program else f"{name} is not on PATH"
    return Installer(name, [[program or name, *step] for step in steps], variables, obstacle)


def _recorded(name: str) -> str:
    # `python -m` and `-c` put the current folder on the path, and that may be someone else's repository.
    folders = [folder for folder in sys.path if Path(folder).resolve() != Path.cwd()]
    found = next(iter(distributions(name=DISTRIBUTION, path=folders)), None)
    return (found and found.read_text(name)) or ""
