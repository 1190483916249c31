"""Serves MCP on standard input and output, until the host closes them."""

from mcp.server.stdio import stdio_server

from crosscheck.engine.runtime import Runtime
from crosscheck.server.app import build_server


async def serve_stdio() -> None:
    async with Runtime(door="mcp") as runtime, stdio_server() as (incoming, outgoing):
        server = build_server(runtime)
        await server.run(incoming, outgoing, server.create_initialization_options())
