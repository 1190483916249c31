"""Serves MCP on standard input and output, until the host closes them or sends a signal."""

import gc
import io
import sys

import anyio
from mcp.server.stdio import stdio_server

from crosscheck.engine.runtime import Runtime
from crosscheck.server.app import build_server


class _InterruptibleInput(anyio.AsyncFile[str]):
    """The SDK's own reader outlasts a cancellation until another line arrives, so a signal would not stop it."""

    async def readline(self) -> str:
        return await anyio.to_thread.run_sync(self.wrapped.readline, abandon_on_cancel=True)


async def serve_stdio() -> None:
    stdin = _InterruptibleInput(io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8", errors="replace"))
    async with Runtime(door="mcp") as runtime, stdio_server(stdin) as (incoming, outgoing):
        server = build_server(runtime)
        gc.freeze()  # all that start-up made stays, so the collector need never look at it again
        gc.set_threshold(20_000)
        await server.run(incoming, outgoing, server.create_initialization_options())
