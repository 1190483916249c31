"""Writing files so that a reader never sees half of one, and keeping paths inside a repository."""

import hashlib
import os
import re
import stat
from pathlib import Path

from crosscheck.errors import CrosscheckError, ErrorCode


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    """Replaces the file, or a link in its place, rather than writing through it."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with draft.open("wb") as file:
            if mode is not None:
                draft.chmod(mode)
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def rewrite(path: Path, content: bytes) -> None:
    """For a file of the user's: it keeps its permissions and any link to it, and a new one is private."""
    target = Path(os.path.realpath(path))  # people link these into a repository of dotfiles
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
    usual = os.umask(0o077)  # it may hold a password
    try:
        write_atomically(target, content)
    finally:
        os.umask(usual)
    target.chmod(mode)


def as_file_name(name: str) -> str:
    """Different for different names, even where a file system ignores case."""
    plain = re.sub(r"[^a-z0-9._-]|^\.", "_", name.lower())[:80]
    return plain if plain == name and name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def is_inside(root: Path, path: Path) -> bool:
    """Whether the path resolves, through any links, to somewhere in the repository other than `.git`."""
    resolved = Path(os.path.realpath(root / path))
    return resolved.is_relative_to(root) and ".git" not in (part.lower() for part in resolved.relative_to(root).parts)


def confine(root: Path | None, path: str) -> Path:
    if root is None or not is_inside(root, Path(path)):
        raise CrosscheckError(
            ErrorCode.PATH_OUTSIDE_REPO,
            f"{path} is outside the repository.",
            "Give a path inside the repository and outside .git.",
        )
    return root / path
