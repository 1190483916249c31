"""Private temporary folders. One that a killed process left behind is removed by the next process to need one."""

import contextlib
import os
import re
import shutil
import stat
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path

_NAME = re.compile(r"crosscheck-[a-z]+-[0-9a-f]{16}")


class TemporaryFolder:
    """It is locked while in use, and the system releases a lock however its process ends."""

    def __init__(self, purpose: str) -> None:
        parent = Path(tempfile.gettempdir()).resolve()
        _start_sweeping(parent)
        self._lock = contextlib.ExitStack()
        while True:
            self.path = parent / f"crosscheck-{purpose}-{os.urandom(8).hex()}"
            self.path.mkdir(mode=0o700)
            with contextlib.suppress(OSError):  # where folders cannot be locked, they are not swept either
                _lock(self.path, self._lock, wait=True)
            if self.path.exists():  # a sweep can take it before it is locked
                return

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *exception: object) -> None:
        self.remove()

    def remove(self) -> None:
        """As much as can be; it never raises."""
        with self._lock:
            _remove(self.path)


def _lock(folder: Path, held: contextlib.ExitStack, *, wait: bool) -> None:
    if sys.platform == "win32":
        raise OSError("Windows cannot lock a folder")
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    held.callback(os.close, descriptor)
    if os.fstat(descriptor).st_uid != os.geteuid():
        raise PermissionError(f"{folder} is another user's")
    fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


@cache
def _start_sweeping(parent: Path) -> None:
    threading.Thread(target=_sweep, args=[parent]).start()


def _sweep(parent: Path) -> None:
    with contextlib.suppress(OSError):
        for folder in parent.glob("crosscheck-*"):
            if _NAME.fullmatch(folder.name):
                with contextlib.suppress(OSError), contextlib.ExitStack() as held:
                    _lock(folder, held, wait=False)
                    _remove(folder)


def _remove(folder: Path) -> None:
    with contextlib.suppress(RecursionError):  # a program has nested a thousand folders
        shutil.rmtree(folder, ignore_errors=True)
        if os.path.lexists(folder):
            _make_writable(folder)
            shutil.rmtree(folder, ignore_errors=True)


def _make_writable(folder: Path) -> None:
    """Never through a link, which a program may have pointed at something of the user's."""
    pending = [folder]
    while pending:
        path = pending.pop()
        with contextlib.suppress(OSError):
            if not path.is_symlink():
                path.chmod(stat.S_IRWXU)
                pending += path.iterdir() if path.is_dir() else ()
