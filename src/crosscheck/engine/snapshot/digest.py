"""Identifies the content of a snapshot without making one."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from crosscheck.engine.snapshot.listing import Inventory
from crosscheck.engine.snapshot.state import File
from crosscheck.system.git import MAX_FILE_BYTES, read_as_git_does
from crosscheck.version import VERSION


def digest(root: Path, listing: Inventory, own_keys: Sequence[str]) -> str:
    """Git has already hashed all but the changed working files. The version stands for the rules of masking."""
    files = sorted((file.path, _content_id(root, file)) for file in listing.files)
    before = [(file.path, _content_id(root, file)) for file in listing.before]
    return hashlib.sha256(ascii((VERSION, sorted(own_keys), files, before)).encode()).hexdigest()


def _content_id(root: Path, file: File) -> str:
    if file.blob:
        return file.mode + file.blob
    try:
        mode, content = read_as_git_does(root / file.path, MAX_FILE_BYTES + 1)
    except OSError:
        return ""
    return mode + hashlib.sha256(content).hexdigest()
