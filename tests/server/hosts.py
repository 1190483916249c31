"""Ways to be the server's host."""

import asyncio
import json
import os
import subprocess
from contextlib import asynccontextmanager, contextmanager

from mcp import Client, StdioServerParameters

import crosscheck
from harness.sealed import installed


@asynccontextmanager
async def connected(tools=None, **parts):
    """The official client, speaking JSON-RPC to a server in this process."""
    async with (
        crosscheck.Runtime(door="mcp", **parts) as runtime,
        Client(crosscheck.build_server(runtime, tools), mode="legacy") as client,
    ):
        yield client


def hosting(script, tools=None, **parts):
    async def run():
        async with asyncio.timeout(60), connected(tools, **parts) as client:
            return await script(client)

    return asyncio.run(run())


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.is_error == ("error_code" in result.structured_content)
    return result.structured_content


async def until_ended(client, state):
    while state.get("status") == "running":
        state = await ask(client, "job", job_id=state["job_id"])
    return state


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


def command(cwd=None):
    return StdioServerParameters(command=installed("crosscheck-mcp"), env=dict(os.environ), cwd=cwd)


@contextmanager
def over_http(allow_port, *options):
    """Yields the process and its address."""
    argv = [installed("crosscheck"), "serve", "--http", "--port", "0", *options]
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split()[-1]
            allow_port(url.rpartition(":")[2].removesuffix("/mcp"))
            yield process, url
        finally:
            process.terminate()


class BareHost(subprocess.Popen):
    """Starts the server and writes lines to it, so that it can also leave as no library would."""

    def __init__(self):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        super().__init__([installed("crosscheck"), "serve"], bufsize=0, **pipes)
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        self.send(id=0, method="initialize", params=hello)
        self.send(method="notifications/initialized")

    def send(self, **message):
        self.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")

    def call(self, id_, tool, **arguments):
        self.send(id=id_, method="tools/call", params={"name": tool, "arguments": arguments})

    def result(self):
        while not (message := json.loads(self.stdout.readline()))["id"]:
            pass
        return message["result"]["structuredContent"]
