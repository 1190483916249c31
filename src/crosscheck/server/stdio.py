"""Serves MCP on standard input and output, until the host closes them or sends a signal."""

import io
import sys
from collections.abc import Sequence

import anyio
from mcp.server.stdio import stdio_server

from crosscheck.engine.runtime import Runtime
from crosscheck.server.app import as_own_process


class _InterruptibleInput(anyio.AsyncFile[str]):
    """The SDK's own reader outlasts a cancellation until another line arrives, so a signal would not stop it."""

    async def readline(self) -> str:
        return await anyio.to_thread.run_sync(self.wrapped.readline, abandon_on_cancel=True)


async def serve_stdio(tools: Sequence[str] | None) -> None:
    stdin = _InterruptibleInput(io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8", errors="replace"))
    try:
        async with as_own_process(Runtime(door="mcp"), tools) as server, stdio_server(stdin) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    except ExceptionGroup as group:
        if group.split((BrokenPipeError, anyio.BrokenResourceError))[1]:  # anything but the host having gone
            raise
