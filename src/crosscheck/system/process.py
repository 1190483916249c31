"""The one way to run a program: from an argv list, with its own stdin, bounded output and no survivors."""

import asyncio
import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

_GRACE_SECONDS = 2.0
_MAX_STDERR_BYTES = 64_000


class Finished(Struct, frozen=True):
    exit_code: int
    stdout: bytes
    stderr: str
    overflowed: bool
    """The program wrote more than it was allowed to and was stopped; `stdout` is the beginning."""


def find_program(name: str, env: Mapping[str, str]) -> str | None:
    """Looks only in PATH's absolute folders: a relative one would find a program in the repository under review."""
    folders = [folder for folder in env.get("PATH", os.defpath).split(os.pathsep) if Path(folder).is_absolute()]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return found if found and Path(found).is_absolute() else None


async def run(
    argv: Sequence[str | bytes], *, cwd: Path, env: Mapping[str, str], max_bytes: int, stdin: bytes = b""
) -> Finished:
    process = await asyncio.create_subprocess_exec(
        *argv,
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    assert process.stdin and process.stdout and process.stderr
    process.stdin.write(stdin)
    process.stdin.close()
    stderr = asyncio.create_task(_read_tail(process.stderr))
    try:
        stdout = await _read_head(process.stdout, max_bytes + 1)
        overflowed = len(stdout) > max_bytes
        if overflowed:
            await _stop(process)
        return Finished(await process.wait(), stdout[:max_bytes], await stderr, overflowed)
    finally:
        stderr.cancel()
        if process.returncode is None:
            await _stop(process)


async def _read_head(stream: asyncio.StreamReader, size: int) -> bytes:
    try:
        return await stream.readexactly(size)
    except asyncio.IncompleteReadError as ended:
        return ended.partial


async def _read_tail(stream: asyncio.StreamReader) -> str:
    tail = b""
    while chunk := await stream.read(65_536):
        tail = (tail + chunk)[-_MAX_STDERR_BYTES:]
    return tail.decode(errors="replace")


async def _stop(process: asyncio.subprocess.Process) -> None:
    """Asks the whole process group to end, then makes it."""
    assert process.stdout
    _signal_group(process, force=False)
    try:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_GRACE_SECONDS):
                await _read_tail(process.stdout)  # asyncio reports the exit only once the pipes are drained
                await process.wait()
    finally:
        _signal_group(process, force=True)


def _signal_group(process: asyncio.subprocess.Process, *, force: bool) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL if force else signal.SIGTERM)
