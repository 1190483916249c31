"""The one way to run a program: from an argv list, with its own stdin, bounded output and no survivors."""

import asyncio
import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from msgspec import Struct

from crosscheck.system.families import end_family, is_set_within, tether

_DRAIN_SECONDS = 1.0
_POLL_SECONDS = 0.1
_MAX_STDERR_BYTES = 64_000
_NPM_WRAPPER_TARGET = re.compile(r'"%~?dp0%?\\([^"]+)"\s+%\*')

Argv = Sequence[str | bytes]


class Finished(Struct, frozen=True):
    exit_code: int
    stdout: bytes
    stderr: str
    overflowed: bool
    """The program wrote more than it was allowed to and was stopped; `stdout` is the beginning."""


def search_path(env: Mapping[str, str]) -> str:
    """Only PATH's absolute folders: a relative one would find a program in the repository under review."""
    folders = env.get("PATH", os.defpath).split(os.pathsep)
    return os.pathsep.join(filter(os.path.isabs, folders))


def find_program(name: str, env: Mapping[str, str]) -> str | None:
    found = shutil.which(name, path=search_path(env))
    return found if found and Path(found).is_absolute() else None


def without_shell(program: str, env: Mapping[str, str]) -> list[str] | None:
    """The command that starts a program directly, or None if only a shell can.

    Windows runs a batch file through cmd.exe, which reads the arguments as code. Those that npm writes only start
    another file, so we start that one.
    """
    path = Path(program)
    if path.suffix.lower() not in (".cmd", ".bat"):
        return [program]
    named = _NPM_WRAPPER_TARGET.search(path.read_text(encoding="utf-8", errors="replace"))
    if named is None:
        return None
    target = path.parent.joinpath(*named[1].split("\\"))
    if target.suffix.lower() == ".exe":
        return [str(target)]
    node = find_program("node", env)
    return [node, str(target)] if node and target.suffix in (".js", ".cjs", ".mjs") else None


async def run(
    argv: Argv,
    *,
    cwd: Path,
    env: Mapping[str, str],
    max_bytes: int,
    stdin: bytes = b"",
    watch: Callable[[int], Coroutine[None, None, None]] | None = None,
) -> Finished:
    """Keeps the output in memory.

    `watch` is for a program that is not trusted. It gets the process id, and the program is stopped when it returns.
    Such a program's stderr counts towards `max_bytes`.
    """
    child = _Child(max_bytes, counts_stderr=watch is not None, is_tethered=watch is not None)
    async with child.started(argv, cwd, env, stdin, subprocess.PIPE, subprocess.PIPE) as pid:
        await (child.done.wait() if watch is None else _first(child.done.wait(), watch(pid)))
    stdout = bytes(memoryview(child.stdout)[:max_bytes])
    return Finished(child.exit_code, stdout, _tail(child.stderr), child.overflowed)


async def _first(*rivals: Coroutine[None, None, object]) -> None:
    tasks = [asyncio.create_task(rival) for rival in rivals]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()


async def run_to_files(
    argv: Argv,
    *,
    cwd: Path,
    env: Mapping[str, str],
    max_bytes: int,
    stdin: bytes = b"",
    folder: Path,
    on_output: Callable[[int], None] = lambda size: None,
) -> Finished:
    """Lets the program write `stdout` and `stderr` in the folder. `on_output` is told the size of the first.

    Files rather than pipes: they outlast a cancellation, and Node programs lose the end of a pipe when they exit.
    """
    child, reported = _Child(max_bytes, is_tethered=True), 0
    with (folder / "stdout").open("w+b") as stdout, (folder / "stderr").open("w+b") as stderr:
        async with child.started(argv, cwd, env, stdin, stdout, stderr):
            while not await is_set_within(child.done, _POLL_SECONDS) and _size(stdout, stderr) <= max_bytes:
                if _size(stdout) > reported:
                    on_output(reported := _size(stdout))
        overflowed = _size(stdout, stderr) > max_bytes
        for file in (stdout, stderr):
            file.truncate(min(_size(file), max_bytes))
            file.seek(0)  # the folder may have been deleted meanwhile, so they are not opened again
        output, errors = stdout.read(), _tail(stderr.read())
    with contextlib.suppress(OSError):
        if child.exit_code and not shutil.disk_usage(folder).free:  # it had no way to say so itself
            errors += f"\nThe disk of {folder} is full; make room there."
    return Finished(child.exit_code, output, errors, overflowed)


def _tail(stderr: bytes | bytearray) -> str:
    return stderr[-_MAX_STDERR_BYTES:].decode(errors="replace")


def _size(*files: IO[bytes]) -> int:
    return sum(os.fstat(file.fileno()).st_size for file in files)


async def _cancellation_during(work: asyncio.Future[Any]) -> asyncio.CancelledError | None:
    """Waits for the work to end, whatever happens. The caller must raise what this returns."""
    cancelled = None
    while not work.done():
        try:
            await asyncio.wait([work])
        except asyncio.CancelledError as error:
            cancelled = error
    return cancelled


class _Child(asyncio.SubprocessProtocol):
    """asyncio's own Process reports an exit only once the pipes close, and a grandchild can hold those open."""

    def __init__(self, max_bytes: int, *, is_tethered: bool, counts_stderr: bool = False) -> None:
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.exit_code = -1
        self.done = asyncio.Event()
        """It has exited, or has written too much."""
        self._room = max_bytes
        self._counts_stderr = counts_stderr
        self._is_tethered = is_tethered
        self._exited = asyncio.Event()
        self._drained = asyncio.Event()

    @property
    def overflowed(self) -> bool:
        return self._room < 0

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.stderr = (self.stderr + data)[-_MAX_STDERR_BYTES:]
        elif not self.overflowed:
            self.stdout += data
        if fd == 1 or self._counts_stderr:
            self._room -= len(data)
        if self.overflowed:
            self.done.set()

    def process_exited(self) -> None:
        self._exited.set()
        self.done.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set()

    @contextlib.asynccontextmanager
    async def started(
        self,
        argv: Argv,
        cwd: Path,
        env: Mapping[str, str],
        stdin: bytes,
        stdout: int | IO[bytes],
        stderr: int | IO[bytes],
    ) -> AsyncIterator[int]:
        """However the block ends, the program and whatever it started have ended too."""
        starting = asyncio.ensure_future(
            asyncio.get_running_loop().subprocess_exec(
                lambda: self, *argv, cwd=cwd, env=env, stdout=stdout, stderr=stderr, start_new_session=True
            )
        )
        # Cancelled halfway, asyncio would kill the program alone, and could then wait for ever on its children's pipes.
        cancelled = await _cancellation_during(starting)
        if cancelled and starting.exception():
            raise cancelled
        transport, _ = starting.result()
        with contextlib.closing(transport), contextlib.ExitStack() as held:
            try:
                if cancelled:
                    raise cancelled
                if self._is_tethered:
                    held.enter_context(tether(transport.get_pid()))
                pipe = transport.get_pipe_transport(0)
                assert isinstance(pipe, asyncio.WriteTransport)
                pipe.write(stdin)
                pipe.close()
                yield transport.get_pid()
            finally:
                await end_family(transport.get_pid(), self._exited)
            await is_set_within(self._drained, _DRAIN_SECONDS)
            if (exit_code := transport.get_returncode()) is not None:
                self.exit_code = exit_code
