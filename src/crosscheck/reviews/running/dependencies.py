"""What the project has installed in its checkout, for the snapshot's code to run with."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from crosscheck.engine.run import Run
from crosscheck.system.git import Git
from crosscheck.system.sandbox.installations import PARTS

_MANIFESTS = {"package.json", "pyproject.toml", "setup.py", "requirements.txt"}
_ENVIRONMENTS = (".venv", "venv")


class Dependencies(Struct, frozen=True):
    borrowed: list[str]
    """Folders of the checkout."""
    programs: list[Path]
    """Folders for PATH."""
    editable: list[Path]
    """Where in the checkout editable installs lead."""


async def find_dependencies(run: Run, git: Git, snapshot: Path, paths: list[str]) -> Dependencies:
    """Only folders that git ignores: one that came with the code could be a link to anything of the user's."""
    projects = sorted({Path(), *(path.parent for path in map(Path, paths) if path.name in _MANIFESTS)})
    named = (project / name for project in projects for name in (*_ENVIRONMENTS, "node_modules"))
    found = [
        each
        for each in named
        if _is_real_folder(git.root / each)
        and not os.path.lexists(snapshot / each)
        and not await git.output("--literal-pathspecs", "ls-files", "--", each.as_posix())
    ]
    environments = [each for each in found if (git.root / each / "pyvenv.cfg").is_file()]
    modules = [each for each in found if each.name == "node_modules"]
    borrowed = [*modules, *(each / part for each in environments for part in PARTS)]
    own = [git.root / each for each in environments if each.parent == Path()]
    active = [Path(folder) for folder in [run.env.get("VIRTUAL_ENV")] if folder]
    return Dependencies(
        borrowed=[each.as_posix() for each in borrowed if (git.root / each).exists()],
        programs=[*(each / "bin" for each in own), *([git.root / "node_modules/.bin"] if modules else [])],
        editable=[path for each in own or active for path in _editable(each, git.root)],
    )


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and path.resolve() == path


def _editable(environment: Path, root: Path) -> Iterator[Path]:
    for file in environment.glob("lib/python*/site-packages/*.pth"):
        with contextlib.suppress(OSError):
            for line in file.read_text(encoding="utf-8", errors="replace").splitlines():
                if Path(line).is_relative_to(root):
                    yield Path(line)
                elif line.startswith("import __editable__"):  # setuptools, for a package at the top of its project
                    yield root
