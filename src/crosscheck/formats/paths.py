"""File names as other tools write them."""

import os
import posixpath
import re
from pathlib import Path
from urllib.parse import unquote

_FILE_SCHEME = re.compile(r"^file:(?://(?:localhost)?(?=/)|//(?=[a-z]:|\.))?", re.IGNORECASE)
_SLASH_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:/)")
_ABSOLUTE = re.compile(r"/|[A-Za-z][\w+.-]*:[/\\]")


def is_absolute(path: str) -> bool:
    """On any system, since the file may have been written on another. A URL counts."""
    return bool(_ABSOLUTE.match(path))


def path_of_uri(uri: str, root: Path | None) -> str | None:
    return _relative(unquote(_FILE_SCHEME.sub("", uri.strip())), root)


def path_of(name: str, root: Path | None) -> str | None:
    """A plain name may hold a real `%`, so only a `file:` URI is decoded."""
    return path_of_uri(name, root) if _FILE_SCHEME.match(name.strip()) else _relative(name.strip(), root)


def _relative(path: str, root: Path | None) -> str | None:
    path = _SLASH_BEFORE_DRIVE.sub("", path.replace("\\", "/"))
    if not path or "://" in path:
        return path or None
    path = posixpath.normpath(path)
    file = Path(path)
    if root is not None and file.is_absolute():
        # The tool may have reached the root through a link, as with /tmp on macOS. Resolving a share would dial it.
        if not file.is_relative_to(root) and not path.startswith("//") and "\0" not in path:
            file = Path(os.path.realpath(file))
        if file.is_relative_to(root):
            path = file.relative_to(root).as_posix()
    return None if path == "." else path
