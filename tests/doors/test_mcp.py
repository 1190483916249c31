"""The installed server, through the official client."""

import asyncio
import json
import os
import signal
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from harness.model_server import Reply, opinion
from harness.sealed import installed
from tests.samples import DIVISION


def with_client(script, *, cwd=None, mode="auto"):
    async def run():
        server = StdioServerParameters(command=installed("crosscheck-mcp"), env=dict(os.environ), cwd=cwd)
        async with Client(server, mode=mode) as client:
            return await script(client)

    return asyncio.run(run())


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_with_no_keys_and_no_repository_it_still_answers_and_says_what_to_set(mode):
    async def script(client):
        tools = (await client.list_tools()).tools
        return (
            tools,
            await client.call_tool("ping", {"echo": "hi"}),
            await client.call_tool("confer", {"question": "?"}),
        )

    tools, pong, error = with_client(script, cwd=os.sep, mode=mode)
    assert {"review", "confer", "list_providers", "ping"} <= {tool.name for tool in tools}
    for tool in tools:
        assert all(isinstance(field["type"], str) for field in tool.input_schema["properties"].values())
        assert not any(word in json.dumps(tool.input_schema) for word in ("anyOf", "$ref", "exclusiveMinimum"))
    assert pong.structured_content["pong"] == "hi"
    assert error.is_error and "ANTHROPIC_API_KEY" in error.structured_content["operator_hint"]


def test_a_review_is_the_same_as_on_the_command_line_and_reports_progress(panel, repo, cli, sealed):
    panel.respond = lambda call: opinion(DIVISION) if call.purpose == "review" else None
    messages = []

    async def on_progress(progress, total, message):
        messages.append(message)

    result = with_client(
        lambda client: client.call_tool(
            "review", {"repo": str(repo.root), "base": None}, progress_callback=on_progress
        ),
        cwd=sealed / "cwd",
    )
    assert json.loads(result.content[0].text) == result.structured_content
    (over_mcp,), (printed,) = result.structured_content["findings"], cli("review", "--json", "--full").json["findings"]
    assert over_mcp == {name: value for name, value in printed.items() if value not in (None, "", [])}
    assert messages[0].startswith("Sending 1 file") and "gemini (review): done" in messages


def test_errors_have_a_code_and_name_the_argument(panel, repo, configure, tmp_path):
    configure("circuit_breakers.max_call_cost_usd = 0.01")
    calls = [
        ("confer", {}, "INVALID_ARGUMENT", "question"),
        ("confer", {"question": "?", "provider": "x"}, "INVALID_ARGUMENT", "provider"),
        ("confer", {"question": "?", "providers": [True]}, "INVALID_ARGUMENT", "providers[0]"),
        ("review", {"effort": "huge"}, "INVALID_ARGUMENT", "medium"),
        ("nonsense", {}, "INVALID_ARGUMENT", "nonsense"),
        ("review", {"run_dir": str(tmp_path / "out")}, "PATH_OUTSIDE_REPO", "outside"),
        ("review", {"run_dir": ".git/hooks"}, "PATH_OUTSIDE_REPO", "outside"),
        ("review", {"max_cost_usd": 100}, "CIRCUIT_BREAKER_TRIPPED", "$0.01"),
    ]

    async def script(client):
        return [await client.call_tool(tool, arguments) for tool, arguments, _, _ in calls]

    for result, (tool, _, code, said) in zip(with_client(script), calls, strict=True):
        error = result.structured_content
        assert (result.is_error, error["tool"], error["error_code"]) == (True, tool, code)
        assert said in error["error"] + error["operator_hint"]
    assert not panel.calls


def test_calls_run_at_once_and_each_gets_its_own_answer(panel):
    def respond(call):
        panel.wait_for_calls(6)
        return Reply(f"About {call.user}")

    async def script(client):
        calls = (client.call_tool("confer", {"question": f"q{n}", "providers": ["openai"]}) for n in range(6))
        return await asyncio.gather(*calls)

    panel.respond = respond
    answers = [result.structured_content["answers"][0]["response"] for result in with_client(script)]
    assert answers == [f"About q{n}" for n in range(6)]


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
@pytest.mark.parametrize("how", ["end of input", "SIGTERM"])
def test_the_server_exits_with_its_host_even_in_the_middle_of_a_call(panel, how):
    panel.respond = lambda call: Reply(delay=600)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    with subprocess.Popen([installed("crosscheck"), "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": "confer", "arguments": {"question": "?"}}},
        ):
            server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        server.stdin.flush()
        panel.wait_for_calls(3)
        server.send_signal(signal.SIGTERM) if how == "SIGTERM" else server.stdin.close()
        assert server.wait(timeout=20) == (143 if how == "SIGTERM" else 0)
        assert all(json.loads(line)["jsonrpc"] == "2.0" for line in server.stdout)
