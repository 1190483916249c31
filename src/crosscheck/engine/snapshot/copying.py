"""Fills a folder with files. Masking holds Python's lock, so a large copy is shared out among processes."""

import contextlib
import json
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import msgspec

from crosscheck.engine.fan_out import together
from crosscheck.engine.snapshot import share
from crosscheck.engine.snapshot.listing import too_large_to_copy
from crosscheck.engine.snapshot.scratch import Scratch
from crosscheck.engine.snapshot.share import Copied, Share
from crosscheck.engine.snapshot.state import File
from crosscheck.errors import CrosscheckError, ErrorCode, too_large
from crosscheck.system import process
from crosscheck.system.git import MAX_OUTPUT_BYTES, Git

_FILES_WORTH_A_PROCESS = 1500
_MAX_PROCESSES = 4
_NEIGHBOURS = 250
_NAMES_IN_A_WARNING = 3


class Copier:
    def __init__(self, git: Git, scratch: Scratch, own_keys: Sequence[str], warn: Callable[[str], None]) -> None:
        self._git = git
        self._scratch = scratch
        self._own_keys = list(own_keys)
        self._warn = warn

    async def copy(self, files: list[File], folder: Path) -> None:
        """Links are made last, so that nothing is ever written through one."""
        folder = folder.resolve()
        shares = [Share(str(self._git.root.resolve()), str(folder), part, self._own_keys) for part in _deal(files)]
        if len(shares) == 1:
            outcomes = [await share.copy_share(self._git, shares[0], self._scratch.write)]
        else:
            outcomes = await together(map(self._copy_in_a_process, shares))
        if any(outcome.disk_full for outcome in outcomes):
            message = f"There is no room in {folder.parent} for a copy of the repository."
            raise too_large(message, "Free some space, or set TMPDIR.")
        if sum(outcome.size for outcome in outcomes) > share.MAX_BYTES:
            raise too_large_to_copy(f"{share.MAX_BYTES // 10**9} GB of text")
        await self._scratch.write(partial(_link, folder, [link for outcome in outcomes for link in outcome.links]))
        self._report(outcomes)

    async def _copy_in_a_process(self, work: Share) -> Copied:
        # It imports from where we do, but never from the current folder, which may be the repository.
        path = os.pathsep.join(entry for entry in sys.path if Path(entry).is_absolute())
        finished = await process.run(
            [sys.executable, "-P", "-m", share.__name__],
            cwd=Path(sys.prefix),
            env=self._git.env | {"PYTHONPATH": path, "PYTHONUTF8": str(int(sys.getfilesystemencoding() == "utf-8"))},
            stdin=json.dumps(msgspec.to_builtins(work)).encode(),
            max_bytes=MAX_OUTPUT_BYTES,
        )
        if finished.exit_code or finished.overflowed:
            message = f"The repository could not be copied: {finished.stderr.strip()[-600:] or finished.exit_code}"
            raise CrosscheckError(ErrorCode.STORAGE_FAILED, message, "Check `git fsck`, the disk and free memory.")
        return msgspec.convert(json.loads(finished.stdout), Copied)

    def _report(self, outcomes: list[Copied]) -> None:
        for reason in sorted({reason for outcome in outcomes for reason in outcome.left_out}):
            paths = sorted(path for outcome in outcomes for path in outcome.left_out.get(reason, ()))
            named, others = paths[:_NAMES_IN_A_WARNING], len(paths) - _NAMES_IN_A_WARNING
            more = f" and {others:,} more" if others > 0 else ""
            self._warn(f"The snapshot leaves out {', '.join(map(repr, named))}{more}: {reason}.")


def _deal(files: list[File]) -> list[list[File]]:
    """In runs of neighbours, so that processes seldom wait for the same folder."""
    count = max(1, min(len(files) // _FILES_WORTH_A_PROCESS, os.cpu_count() or 1, _MAX_PROCESSES))
    hands: list[list[File]] = [[] for _ in range(count)]
    for turn, start in enumerate(range(0, len(files), _NEIGHBOURS)):
        hands[turn % count] += files[start : start + _NEIGHBOURS]
    return hands


def _link(folder: Path, links: list[tuple[str, str]]) -> None:
    """Keeps a link only if, with all the others in place, it leads to something in the copy."""
    made = []
    for path, target in links:
        with contextlib.suppress(OSError):  # Windows lets few users make links
            (folder / path).symlink_to(target)
            made.append(folder / path)
    for link in [link for link in made if not _stays_inside(link, folder)]:
        link.unlink()


def _stays_inside(link: Path, folder: Path) -> bool:
    try:
        target = link.resolve(strict=True)
        return link.exists() and target.is_relative_to(folder) and ".git" not in target.relative_to(folder).parts
    except (OSError, RuntimeError):
        return False
