"""Finds what a test left running. Linux only."""

import contextlib
import os
import time
from pathlib import Path


def survivors(home, patience=0):
    """The command lines of the processes that were started with this HOME, once `patience` seconds saw none end."""
    deadline = time.monotonic() + patience
    while (found := _started_with(home)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return found


def _started_with(home):
    found, setting = [], os.fsencode(f"HOME={home}")
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if setting in (process / "environ").read_bytes().split(b"\0"):
                found.append((process / "cmdline").read_bytes().replace(b"\0", b" ").decode().strip())
    return found
