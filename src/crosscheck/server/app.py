"""Exposes the operations as MCP tools."""

import gc
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

import mcp_types as types
import msgspec
from mcp.server import Server, ServerRequestContext

from crosscheck.engine.invocation import Invocation
from crosscheck.engine.operation import Operation
from crosscheck.engine.runtime import Runtime
from crosscheck.errors import invalid_argument
from crosscheck.server.calling import answer
from crosscheck.server.instructions import instructions
from crosscheck.server.progress import relayed_progress
from crosscheck.settings.mistakes import did_you_mean
from crosscheck.tools import catalog
from crosscheck.version import VERSION

MAX_MESSAGE_BYTES = 16_000_000
CORE = ("review", "confer", "debate", "critique", "findings", "job", "list_providers")


def build_server(runtime: Runtime, tools: Sequence[str] | None = None) -> Server[Any]:
    """A server of the MCP SDK, for any of its transports. `tools` holds names, or `core`; the default is all."""
    if runtime.door != "mcp":  # it would trust a host's paths and cost limits as if they were the user's
        raise invalid_argument("This Runtime is not one for a server.", 'Make it with Runtime(door="mcp").')
    operations = {name: catalog.load(name) for name in _chosen(tools)}
    listing = types.ListToolsResult(tools=[_tool(operation) for operation in operations.values()])

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return listing

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        arguments = params.arguments or {}
        with Invocation(runtime.emitter, params.name, arguments) as invocation:
            async with relayed_progress(context) as listen:
                ending = await answer(runtime, operations, params.name, arguments, listen)
            if ending.raised:
                invocation.raised(ending.raised)
            invocation.returned(ending.data)
            # Some hosts show only the text and some only the structure, so each is complete.
            text = types.TextContent(text=msgspec.json.encode(ending.data).decode())
            return types.CallToolResult(content=[text], structured_content=ending.data, is_error=bool(ending.raised))

    return Server(
        "crosscheck",
        version=VERSION,
        instructions=instructions(operations),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


@asynccontextmanager
async def as_own_process(runtime: Runtime, tools: Sequence[str] | None) -> AsyncIterator[Server[Any]]:
    """For `serve`. However the block ends, the calls and their programs end with it."""
    async with runtime:
        server = build_server(runtime, tools)
        gc.freeze()  # all that start-up made stays, so the collector need never look at it again
        yield server


def _chosen(tools: Sequence[str] | None) -> list[str]:
    """Always with `job`, since any call can outlast its request or need pages."""
    known = catalog.entries()
    given = known if tools is None else [tools] if isinstance(tools, str) else tools
    names = {name.strip().lower().replace("-", "_") for name in given}
    for unknown in sorted(names - {"core", *known}):
        hint = did_you_mean(unknown, ["core", *known]) or f"Use core, or any of {', '.join(known)}."
        raise invalid_argument(f"There is no tool called {unknown!r}.", hint)
    return [name for name in known if name in names or name == "job" or ("core" in names and name in CORE)]


def _tool(operation: Operation[..., Any]) -> types.Tool:
    return types.Tool(
        name=operation.name,
        description=" ".join(operation.description.split()),
        input_schema=operation.signature.input_schema,
        annotations=types.ToolAnnotations(
            read_only_hint=operation.effect == "reads", destructive_hint=operation.effect == "destroys"
        ),
    )
