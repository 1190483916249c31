"""Writes files into a folder with their secrets masked. What cannot be masked is left out."""

import contextlib
import errno
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from crosscheck.engine import secrets
from crosscheck.engine.fan_out import together
from crosscheck.engine.snapshot.listing import File, too_large
from crosscheck.engine.snapshot.scratch import THREADS, Scratch
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.system.git import EXECUTABLE_MODE, LINK_MODE, MAX_FILE_BYTES, Git, read_as_git_does

MAX_BYTES = 2_000_000_000

_BATCH_FILES = 500
_BATCH_BYTES = 8_000_000
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_TOO_LARGE = f"larger than {MAX_FILE_BYTES // 1_000_000} MB"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class Copier:
    def __init__(self, git: Git, scratch: Scratch, own_keys: Sequence[str], warn: Callable[[str], None]) -> None:
        self._git = git
        self._scratch = scratch
        self._own_keys = own_keys
        self._warn = warn

    async def copy(self, files: list[File], folder: Path) -> None:
        """Links are made last, so that nothing is ever written through one."""
        sizes = await self._git.sizes({file.blob for file in files if not file.on_disk})
        copy = _Copy(self._git.root, folder, self._own_keys)
        files = await self._scratch.write(partial(copy.prepare, files, sizes))
        batches = _batches(files, sizes)

        async def work() -> None:
            for batch in batches:
                blobs = await self._git.read_objects([file.blob for file in batch if not file.on_disk])
                await self._scratch.write(partial(copy.add, batch, blobs))
                if sum(copy.sizes) > MAX_BYTES:
                    raise too_large(f"{MAX_BYTES // 10**9} GB of text")

        await together([work() for _ in range(THREADS + 1)])
        await self._scratch.write(copy.add_links)
        for reason, paths in sorted(copy.left_out.items()):
            more = f" and {len(paths) - 3:,} more" if len(paths) > 3 else ""
            self._warn(f"Agent CLIs were not given {', '.join(map(ascii, sorted(paths)[:3]))}{more}: {reason}.")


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


class _Copy:
    """The blocking half, run on several threads at once."""

    def __init__(self, checkout: Path, folder: Path, own_keys: Sequence[str]) -> None:
        self._checkout = checkout.resolve()
        self._folder = folder.resolve()
        self._own_keys = own_keys
        self._links: list[tuple[str, bytes]] = []
        self.sizes: list[int] = []
        self.left_out: dict[str, list[str]] = {}

    def prepare(self, files: list[File], sizes: Mapping[str, int]) -> list[File]:
        """The files that are safe to read."""
        parents = {_parent(file.path) for file in files if file.on_disk}
        # A tracked folder may have been replaced by a link to anywhere.
        linked = {name for name in parents if Path(os.path.realpath(self._checkout / name)) != self._checkout / name}
        readable = []
        for file in files:
            if not file.on_disk and sizes.get(file.blob, 0) > MAX_FILE_BYTES:
                self._leave_out(file.path, _TOO_LARGE)
            elif not (file.on_disk and _parent(file.path) in linked):
                readable.append(file)
        return readable

    def add(self, files: list[File], blobs: Mapping[str, bytes]) -> None:
        size = 0
        for file in files:
            try:
                size += self._add(file, blobs)
            except OSError as error:
                self._failed(file.path, error)
        self.sizes.append(size)

    def add_links(self) -> None:
        """Keeps a link only if, with all the others in place, it leads to something in the copy."""
        made = []
        for path, target in self._links:
            with contextlib.suppress(OSError):  # Windows lets few users make links
                (self._folder / path).symlink_to(os.fsdecode(target))
                made.append(self._folder / path)
        for link in [link for link in made if not self._stays_inside(link)]:
            link.unlink()

    def _stays_inside(self, link: Path) -> bool:
        try:
            return link.exists() and link.resolve(strict=True).is_relative_to(self._folder)
        except (OSError, RuntimeError):
            return False

    def _add(self, file: File, blobs: Mapping[str, bytes]) -> int:
        if file.on_disk:
            try:
                mode, content = read_as_git_does(f"{self._checkout}/{file.path}", MAX_FILE_BYTES + 1)
            except (FileNotFoundError, NotADirectoryError):  # the change deletes it
                return 0
        elif file.blob in blobs:
            mode, content = file.mode, blobs[file.blob]
        else:
            self._leave_out(file.path, "missing from git's objects")
            return 0
        if not mode or b"\0" in content:  # UTF-16 is binary too: a secret in it would not be recognised
            return 0
        if len(content) > MAX_FILE_BYTES:
            self._leave_out(file.path, _TOO_LARGE)
            return 0
        if mode == LINK_MODE:
            (self._folder / file.path).parent.mkdir(parents=True, exist_ok=True)
            self._links.append((file.path, content))
            return 0
        masked = secrets.mask(content.decode(errors="surrogateescape"), self._own_keys)
        self._write(f"{self._folder}/{file.path}", masked.encode(errors="surrogateescape"), mode)
        return len(content)

    def _write(self, path: str, content: bytes, mode: str) -> None:
        permissions = 0o700 if mode == EXECUTABLE_MODE else 0o600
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

    def _failed(self, path: str, error: OSError) -> None:
        if error.errno in _NO_ROOM:
            message = f"There is no room in {self._folder.parent} for a copy of the repository."
            raise CrosscheckError(ErrorCode.TOO_LARGE, message, "Free some space, or set TMPDIR.") from error
        self._leave_out(path, f"could not be copied ({error.strerror})")

    def _leave_out(self, path: str, reason: str) -> None:
        self.left_out.setdefault(reason, []).append(path)


def _parent(path: str) -> str:
    return path.rpartition("/")[0]
