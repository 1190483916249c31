"""Only the user can have a file sent that they keep out of git or encrypt in it: not a host, and not a project."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from crosscheck.engine.run import Run
from crosscheck.errors import invalid_argument
from crosscheck.system.git import LIST_UNIGNORED, Git, find_root

_FETCHED = ".crosscheck/evidence"


async def refuse_private(run: Run, paths: Iterable[Path], *, named_by_project: bool = False) -> None:
    """For paths from `run.path`. A file in a nested repository answers to that one and to each around it."""
    if run.root is None or not (named_by_project or run.runtime.door == "mcp"):
        return
    by_repository: dict[Path, list[str]] = defaultdict(list)
    for path in (Path(os.path.realpath(each)) for each in paths if os.path.isfile(each)):  # noqa: PTH113 - it never raises
        while path not in (run.root, run.root / _FETCHED / path.name) and (top := find_root(path.parent)):
            by_repository[top].append(path.relative_to(top).as_posix())
            path = top
    for top, names in by_repository.items():
        for name, reason in (await _private_among(Git(top, run.env.variables), names)).items():
            raise invalid_argument(
                f"{top / name} is {reason}, so {'a project file' if named_by_project else 'a host'} cannot send it.",
                "The user can, by naming it on the command line.",
            )


async def _private_among(git: Git, names: list[str]) -> dict[str, str]:
    listed = {name.rstrip("/") for name in _fields(await git.output(*LIST_UNIGNORED, *names))}
    found = _fields(await git.output("check-attr", "-z", "filter", "--", *names))
    encrypted = {name: "encrypted in git" for name, how in zip(found[::3], found[2::3], strict=True) if "crypt" in how}
    return {name: "ignored by git" for name in names if name not in listed} | encrypted


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
