"""Where state lives: `.crosscheck/` in the repository when that is safe, else the user's data folder."""

import contextlib
import hashlib
from pathlib import Path

from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings.environment import Environment
from crosscheck.system.git import Git

_NAME = ".crosscheck"
_IGNORE_ITSELF = "*\n!goldens/\n!goldens/**\n"


async def state_folder(env: Environment, root: Path | None) -> tuple[Path, str | None]:
    """The folder, created, and a warning when it is not the usual one."""
    if root is None:
        return _create_for_user(env.data_folder), None
    folder = root / _NAME
    problem = await _why_foreign(env, root, folder)
    if problem is None:
        try:
            _create(folder)
            return folder, None
        except OSError as error:
            problem = f"cannot be written ({error.strerror})"
    elsewhere = env.data_folder / "repositories" / hashlib.sha256(bytes(root)).hexdigest()[:16]
    return _create_for_user(elsewhere), f"{_NAME}/ {problem}, so this repository's state is kept in {elsewhere}."


async def _why_foreign(env: Environment, root: Path, folder: Path) -> str | None:
    """State that arrived with the repository could hold forged replies, or lead our writes elsewhere."""
    if folder.is_symlink():
        return "is a symbolic link"
    if not folder.is_dir():
        return None
    with contextlib.suppress(OSError):
        if any(entry.is_symlink() for entry in folder.iterdir()):
            return "holds a symbolic link"
    tracked = await Git(root, env.variables).attempt("ls-files", "--", f":(icase){_NAME}", f":!{_NAME}/goldens")
    return "is tracked by git" if tracked.stdout else None


def _create(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Opening for writing on every run also proves that the folder can be written.
    with (folder / ".gitignore").open("a", encoding="utf-8") as file:
        if file.tell() == 0:
            file.write(_IGNORE_ITSELF)


def _create_for_user(folder: Path) -> Path:
    try:
        _create(folder)
    except OSError as error:
        raise CrosscheckError(
            ErrorCode.STORAGE_FAILED,
            f"Cannot write to {folder}: {error.strerror}.",
            "Check its permissions and that its disk has room, or point XDG_DATA_HOME at another folder.",
        ) from error
    return folder
