"""Serves MCP on standard input and output, until the host closes them or sends a signal."""

import asyncio
import contextlib
import io
import json
import math
import os
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import anyio
from mcp.server.stdio import stdio_server
from mcp_types import INVALID_REQUEST

from crosscheck.engine.runtime import Runtime
from crosscheck.server.app import MAX_MESSAGE_BYTES, as_own_process

_PING = re.compile(r'"method"\s*:\s*"ping"')
_LONGEST_PING = 200
# Hosts put the id before the parameters or after them.
_ID = rb""""id"\s*:\s*(0|-?[1-9]\d*|"[\w.:-]*")"""
_ID_AT_AN_END = re.compile(rb"\A\s*\{[^{]*?%s|%s[^{}]*\}\s*\Z" % (_ID, _ID))
_END_BYTES = 300
_LAST_WRITE_SECONDS = 2
_BACKLOG_PAUSE_SECONDS = 0.002


class _Input(anyio.AsyncFile[str]):
    """Reads ahead, so that a ping overtakes a backlog of calls: a host takes a late answer for a dead server.

    The SDK's own reader would also outlast a cancellation until another line arrived, so a signal would not stop it.
    """

    def __init__(self, output: "_Output") -> None:
        super().__init__(io.TextIOWrapper(sys.stdin.buffer))
        self._output = output
        self._lines: asyncio.PriorityQueue[tuple[float, str]] = asyncio.PriorityQueue()
        threading.Thread(target=self._read_ahead, args=[asyncio.get_running_loop()], daemon=True).start()

    async def readline(self) -> str:
        if not self._lines.empty():  # calls that start in step also end in step, and then hold up everything else
            await asyncio.sleep(_BACKLOG_PAUSE_SECONDS)
        return (await self._lines.get())[1]

    def _read_ahead(self, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            with contextlib.suppress(OSError):
                for number, line in enumerate(self._read_lines()):
                    is_ping = len(line) < _LONGEST_PING and _PING.search(line)
                    place = min(number, 0.5) if is_ping else number  # but never before the handshake
                    loop.call_soon_threadsafe(self._lines.put_nowait, (place, line))
            loop.call_soon_threadsafe(self._lines.put_nowait, (math.inf, ""))

    def _read_lines(self) -> Iterator[str]:
        while line := sys.stdin.buffer.readline(MAX_MESSAGE_BYTES + 1):
            if len(line) <= MAX_MESSAGE_BYTES:
                yield line.decode(errors="replace")
                continue
            start, end = line[:_END_BYTES], line[-_END_BYTES:]
            while not end.endswith(b"\n") and (more := sys.stdin.buffer.readline(MAX_MESSAGE_BYTES)):
                end = (end + more)[-_END_BYTES:]
            self._output.send(_too_large(start + end))


def _too_large(ends: bytes) -> str:
    found = _ID_AT_AN_END.search(ends)
    message = f"The message is larger than {MAX_MESSAGE_BYTES:,} bytes. Send only the part that matters."
    id_ = json.loads(found[1] or found[2]) if found else None
    return json.dumps({"jsonrpc": "2.0", "id": id_, "error": {"code": INVALID_REQUEST, "message": message}}) + "\n"


class _Output(anyio.AsyncFile[str]):
    """Writes behind. The SDK's own writer waits for a thread twice per message, so a burst of answers queues up."""

    def __init__(self) -> None:
        super().__init__(os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n"))
        os.dup2(2, 1)  # a stray line from a library would break the connection
        self._writer = ThreadPoolExecutor(1)

    def send(self, line: str) -> None:
        self._writer.submit(self.wrapped.write, line)
        self._writer.submit(self.wrapped.flush)  # it fails only if the host has gone, and then the input ends too

    async def write(self, text: Any) -> int:
        self.send(text)
        return len(text)

    async def flush(self) -> None:
        pass

    async def aclose(self) -> None:
        with contextlib.suppress(OSError):  # or TimeoutError, from a host that no longer reads
            await asyncio.wait_for(asyncio.wrap_future(self._writer.submit(self.wrapped.close)), _LAST_WRITE_SECONDS)


async def serve_stdio(tools: Sequence[str] | None) -> None:
    async with (
        as_own_process(Runtime(door="mcp"), tools) as server,
        _Output() as output,
        stdio_server(_Input(output), output) as (incoming, outgoing),
    ):
        await server.run(incoming, outgoing, server.create_initialization_options())
