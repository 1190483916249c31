"""The baseline for start-up: the least that a server on the official SDK can be."""

import asyncio

import mcp_types as types
from mcp.server import Server
from mcp.server.stdio import stdio_server


async def list_tools(context, params):
    return types.ListToolsResult(tools=[types.Tool(name="ping", input_schema={"type": "object"})])


async def main():
    server = Server("baseline", on_list_tools=list_tools)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


asyncio.run(main())
