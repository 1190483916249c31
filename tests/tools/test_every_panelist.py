"""Each tool for a user who has only one key, one agent CLI or one local server, and through each door."""

import asyncio
import json
import os
import re
import sys

import pytest
from mcp import Client, StdioServerParameters

from harness.local_servers import LocalServer
from harness.model_server import agreeable, says
from harness.sealed import installed
from harness.stand_ins import StandIns
from tests.samples import DIVISION

CALLS = {
    "confer": {"question": "Shard?"},
    "debate": {"topic": "Shard?", "structured": True, "extract_claims": True, "max_rounds": 1},
    "plan": {"goal": "Shard.", "max_rounds": 1},
    "coordinate": {"topic": "Shard?"},
    "triangulate": {"question": "Shard?"},
    "critique": {"proposal": "Shard."},
    "pick": {"decision": "Which?", "options": ["a", "b"], "criteria": ["cost"]},
    "delegate": {"tool_call": "confer", "args": {"question": "Shard?"}},
}
MORE_CALLS = {
    "review": {},
    "merge": {"files": ["found.json"]},
    "audit": {"output_to_audit": "Shard it."},
    "solve": {"problem": "Shard?", "verifier": {"kind": "regex_response", "pattern": "says"}},
    "bench": {},
    "orchestrate": {"goal": "Shard it."},
    "create": {"instruction": "Say how."},
    "create_cheap": {"instruction": "Say how."},
}
HOSTILE = "\x1b[2J\n::error::x"


def respond(call):
    if call.wants("options"):
        scores = [{"criterion": "cost", "score": len(call.model) / 100, "rationale": HOSTILE}]
        return says(options=[{"option": name, "overall": 0.5, "scores": scores} for name in "ab"])
    if call.wants("nodes"):
        return says(nodes=[{"id": "a", "task": "Write it.", "difficulty": "low"}])
    if call.wants("items"):
        return says(items=[{"id": id_, "score": 1} for id_ in re.findall(r'"id":"(\w+)"', call.user)])
    if call.wants("weaknesses"):
        return says(weaknesses=[{"weakness": HOSTILE, "why_matters": HOSTILE, "severity": "high"}])
    reply = agreeable(call)
    reply.text = reply.text.replace("Yes.", json.dumps(HOSTILE)[1:-1]).replace("yes.", HOSTILE)
    return reply


def arguments(tool, provider):
    return (CALLS | MORE_CALLS)[tool] | ({"via": provider} if tool == "delegate" else {})


@pytest.fixture(params=["openai", "claude", "ollama"])
def only(request, server, keys, allow_port, configure):
    server.respond = respond
    if request.param == "ollama":
        with LocalServer("ollama") as local:
            allow_port(local.port)
            configure(f'review.ollama_host = "{local.address}"')
            local.respond = respond
            yield request.param
        return
    if request.param == "claude" and sys.platform == "win32":
        pytest.skip("the stand-ins are scripts with a #! line")
    keys("openai") if request.param == "openai" else StandIns(server).install("claude")
    yield request.param


def test_one_provider_is_enough_for_every_tool(only, repo, call):
    golden = {"tool_call": "confer", "args": {"question": "?"}, "verifiers": [{"kind": "contains", "value": "says"}]}
    repo.write({".crosscheck/goldens/one.json": json.dumps(golden), "found.json": json.dumps([DIVISION])})
    results = {tool: call(tool, fresh=True, **arguments(tool, only)) for tool in CALLS | MORE_CALLS}
    assert [tool for tool, result in results.items() if result.outcome != "ok" or not result.usage.calls] == []


@pytest.mark.parametrize("tool", CALLS)
def test_the_terminal_shows_a_models_text_as_text(panel, cli, tool):
    panel.respond = respond
    subject, *_ = CALLS[tool].values()
    more = {"pick": "--option a --option b --criterion cost", "delegate": '--via openai --args {"question":"?"}'}
    ran = cli(tool, subject, *more.get(tool, "").split())
    assert (ran.code, "\\x1b[2J" in ran.out, "\x1b" in ran.out, "\n::error" in ran.out) == (0, True, False, False)


def test_every_tool_over_mcp(panel):
    async def script():
        async with Client(StdioServerParameters(command=installed("crosscheck-mcp"), env=dict(os.environ))) as client:
            return await asyncio.gather(*(client.call_tool(tool, arguments(tool, "openai")) for tool in CALLS))

    panel.respond = respond
    assert [(each.is_error, each.structured_content["tool"]) for each in asyncio.run(script())] == [
        (False, tool) for tool in CALLS
    ]
