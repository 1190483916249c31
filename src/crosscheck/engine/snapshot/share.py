"""Copies one share of a snapshot's files with their secrets masked. What cannot be masked is left out.

Run as a program, it reads a `Share` on stdin and writes its `Copied`.
"""

import asyncio
import errno
import json  # unlike msgspec's, it carries file names that are not UTF-8
import os
import sys
from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from crosscheck.engine import secrets
from crosscheck.engine.snapshot.state import File
from crosscheck.errors import CrosscheckError
from crosscheck.system.git import EXECUTABLE_MODE, LINK_MODE, MAX_FILE_BYTES, Git, read_as_git_does

MAX_BYTES = 1_000_000_000

_BATCH_FILES = 1000
_BATCH_BYTES = 8_000_000
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_TOO_LARGE = f"larger than {MAX_FILE_BYTES // 1_000_000} MB"


class Share(Struct, frozen=True):
    checkout: str
    folder: str
    files: list[File]
    own_keys: list[str]


class Copied(Struct):
    size: int = 0
    links: list[tuple[str, str]] = []
    """Paths and targets. They are still to be made."""
    left_out: dict[str, list[str]] = {}
    """Paths, by the reason to tell the user."""
    disk_full: bool = False


async def copy_share(git: Git, share: Share, write: Callable[[Callable[[], None]], Awaitable[None]]) -> Copied:
    """`write` runs the blocking work."""
    writer = _Writer(share)
    sizes = await git.sizes(list(dict.fromkeys(file.blob for file in share.files if not file.on_disk)))
    for batch in _batches(share.files, sizes):
        stored = [file.blob for file in batch if not file.on_disk and sizes.get(file.blob, 0) <= MAX_FILE_BYTES]
        await write(partial(writer.add, batch, await git.read_objects(stored), sizes))
        if writer.outcome.disk_full or writer.outcome.size > MAX_BYTES:
            break
    return writer.outcome


def _batches(files: list[File], sizes: Mapping[str, int]) -> Iterator[list[File]]:
    batch: list[File] = []
    size = 0
    for file in files:
        batch.append(file)
        size += sizes.get(file.blob, 0)
        if len(batch) == _BATCH_FILES or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


class _Writer:
    def __init__(self, share: Share) -> None:
        self._share = share
        self._is_real_folder: dict[str, bool] = {}
        self.outcome = Copied()

    def add(self, files: list[File], blobs: Mapping[str, bytes], sizes: Mapping[str, int]) -> None:
        for file in files:
            try:
                if file.on_disk:
                    self._add(file.path, *self._read(file.path))
                elif file.blob in blobs:
                    self._add(file.path, file.mode, blobs[file.blob])
                else:
                    self._leave_out(file.path, _TOO_LARGE if file.blob in sizes else "missing from git's objects")
            except OSError as error:
                self.outcome.disk_full |= error.errno in (errno.ENOSPC, errno.EDQUOT)
                self._leave_out(file.path, f"could not be copied ({error.strerror})")

    def _read(self, path: str) -> tuple[str, bytes]:
        parent = path.rpartition("/")[0]
        if parent not in self._is_real_folder:  # a tracked folder may have been replaced by a link to anywhere
            folder = Path(self._share.checkout, parent)
            self._is_real_folder[parent] = Path(os.path.realpath(folder)) == folder
        try:
            if self._is_real_folder[parent]:
                return read_as_git_does(f"{self._share.checkout}/{path}", MAX_FILE_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            pass  # the change deletes it
        return "", b""

    def _add(self, path: str, mode: str, content: bytes) -> None:
        if not mode or b"\0" in content:  # UTF-16 is binary too: a secret in it would not be recognised
            return
        if len(content) > MAX_FILE_BYTES:
            self._leave_out(path, _TOO_LARGE)
        elif mode == LINK_MODE:
            Path(self._share.folder, path).parent.mkdir(parents=True, exist_ok=True)
            self.outcome.links.append((path, os.fsdecode(content)))
        elif self.outcome.size <= MAX_BYTES:
            text = content.decode(errors="surrogateescape")
            if found := secrets.find_secrets(text, self._share.own_keys):
                content = secrets.replace_secrets(text, found).encode(errors="surrogateescape")
            _create(f"{self._share.folder}/{path}", content, 0o700 if mode == EXECUTABLE_MODE else 0o600)
            self.outcome.size += len(content)

    def _leave_out(self, path: str, reason: str) -> None:
        self.outcome.left_out.setdefault(reason, []).append(path)


def _create(path: str, content: bytes, permissions: int) -> None:
    try:
        descriptor = os.open(path, _CREATE, permissions)
    except FileNotFoundError:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, _CREATE, permissions)
    try:
        while content:
            content = content[os.write(descriptor, content) :]
    finally:
        os.close(descriptor)


def _main() -> None:
    share = msgspec.convert(json.load(sys.stdin), Share)
    try:
        outcome = asyncio.run(copy_share(Git(Path(share.checkout), os.environ), share, asyncio.to_thread))
    except CrosscheckError as error:
        sys.exit(error.message)
    json.dump(msgspec.to_builtins(outcome), sys.stdout)


if __name__ == "__main__":
    _main()
