"""Ends a program together with whatever it has started. The program leads a process group of its own."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

_GRACE_SECONDS = 2
_LEFTOVER_GRACE_SECONDS = 0.2
_TETHER = f"read -r _; kill -s TERM -- -$0 && {{ sleep {_GRACE_SECONDS}; kill -s KILL -- -$0; }}"


async def end_family(pid: int, exited: asyncio.Event) -> None:
    running = not exited.is_set()
    if sys.platform == "win32":
        if running:  # Windows has no gentle way, and finds descendants only through a living parent
            taskkill = Path(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
            subprocess.run([taskkill, "/T", "/F", "/PID", str(pid)], input=b"", capture_output=True, check=False)
    else:
        groups = _signal({pid, *_groups_below(pid)} if running else {pid}, signal.SIGTERM)
        try:
            await is_set_within(exited, _GRACE_SECONDS)
            for _ in range(10):
                if groups := _signal(groups, 0):
                    await asyncio.sleep(_LEFTOVER_GRACE_SECONDS / 10)
        finally:
            _signal(groups, signal.SIGKILL)
    await is_set_within(exited, _GRACE_SECONDS)


@contextlib.contextmanager
def tether(pid: int) -> Iterator[None]:
    """Ends the program if we are killed outright. A shell waits on a pipe of ours, which the system then closes."""
    if sys.platform == "win32":
        yield
    else:
        with subprocess.Popen(
            ["/bin/sh", "-c", _TETHER, str(pid)],
            cwd="/",
            env={"PATH": os.defpath},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as shell:
            try:
                yield
            finally:
                shell.kill()


def descendants(pid: int) -> list[int]:
    """Only Linux lists a process's children."""
    family = [pid]
    for member in family:
        with contextlib.suppress(OSError):
            for thread in Path(f"/proc/{member}/task").iterdir():
                with contextlib.suppress(OSError):
                    family += map(int, (thread / "children").read_text().split())
    return family[1:]


async def is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


if sys.platform != "win32":

    def _signal(groups: set[int], number: int) -> set[int]:
        """Returns the process groups that were still there to receive it."""
        reached = set()
        for group in groups:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)
                reached.add(group)
        return reached

    def _groups_below(pid: int) -> set[int]:
        """Agents give their commands process groups of their own."""
        groups = set()
        for child in descendants(pid):
            with contextlib.suppress(OSError):
                groups.add(os.getpgid(child))
        return groups
