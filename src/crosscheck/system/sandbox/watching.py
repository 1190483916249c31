"""The limits that hold for a command and its children together, which no system enforces for an ordinary user."""

import asyncio
import contextlib
import os
import re
import sys
from pathlib import Path

from crosscheck.system import process
from crosscheck.system.families import descendants
from crosscheck.system.sandbox.job import MEGABYTE, Limit, Limits

_POLL_SECONDS = 0.1
_OWN_MEMORY = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)", re.MULTILINE)


async def first_exceeded(pid: int, limits: Limits, scratch: Path) -> Limit:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(limits.timeout_s):
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                kilobytes = await _memory_by_process(pid)
                if len(kilobytes) > limits.processes:
                    return "processes"
                if sum(kilobytes) > limits.memory_mb * 1024:
                    return "memory"
                if await asyncio.to_thread(_size, scratch) > limits.scratch_mb * MEGABYTE:
                    return "scratch"
    return "time"


async def _memory_by_process(pid: int) -> list[int]:
    if sys.platform == "darwin":
        listed = await process.run(["/bin/ps", "-axo", "pgid=,rss="], cwd=Path("/"), env={}, max_bytes=10 * MEGABYTE)
        rows = map(bytes.split, listed.stdout.splitlines())
        return [int(kilobytes) for group, kilobytes in rows if int(group) == pid]
    return await asyncio.to_thread(lambda: [_kilobytes(each) for each in (pid, *descendants(pid))])


def _kilobytes(pid: int) -> int:
    try:
        return sum(map(int, _OWN_MEMORY.findall(Path(f"/proc/{pid}/status").read_bytes())))
    except OSError:
        return 0


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                total += Path(parent, name).lstat().st_size
    return total
