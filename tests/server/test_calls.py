"""What a host is told, and what it gets for a call that ends in time."""

import asyncio
import json

import pytest

import crosscheck
from harness.model_server import Reply, opinion
from tests.samples import DIVISION
from tests.server.hosts import ask, hosting


def offered(tools=None):
    async def script(client):
        return {tool.name: tool for tool in (await client.list_tools()).tools}, client.instructions

    return hosting(script, tools)


def test_every_operation_is_listed_with_a_schema_that_all_hosts_accept():
    tools, instructions = offered()
    assert {"review", "confer", "list_providers", "ping", "job"} <= tools.keys()
    for tool in tools.values():
        assert all(isinstance(field["type"], str) for field in tool.input_schema["properties"].values())
        assert not any(word in json.dumps(tool.input_schema) for word in ("anyOf", "$ref", "exclusiveMinimum"))
    assert (tools["confer"].annotations.read_only_hint, tools["confer"].annotations.destructive_hint) == (True, False)
    assert (tools["review"].annotations.read_only_hint, tools["review"].annotations.destructive_hint) == (False, False)
    assert "`xc` or `XC`" in instructions and "`pick`" in instructions and "`repo`" in instructions
    assert len(instructions.encode()) < 2048


@pytest.mark.parametrize(
    ("chosen", "exposed"),
    [
        (["core"], "review confer debate critique findings job list_providers"),
        (["Core", " pick"], "review confer debate critique findings job list_providers pick"),
        (["list-providers"], "list_providers job"),
    ],
)
def test_only_the_chosen_tools_and_job_are_exposed_or_mentioned(chosen, exposed):
    tools, instructions = offered(chosen)
    assert tools.keys() == set(exposed.split())
    assert not [name for name in offered()[0] if f"`{name}`" in instructions and name not in tools]
    assert ("`providers`" in instructions) == ("confer" in tools)
    assert "no tool called 'plan'" in hosting(lambda client: ask(client, "plan", goal="Ship."), chosen)["error"]


def test_a_server_is_not_built_on_a_mistake():
    with pytest.raises(crosscheck.CrosscheckError, match="no tool called 'confre'"):
        crosscheck.build_server(crosscheck.Runtime(door="mcp"), ["confre"])
    with pytest.raises(crosscheck.CrosscheckError, match='door="mcp"'):
        crosscheck.build_server(crosscheck.Runtime())


def with_progress(tool, arguments):
    steps = []

    async def on_progress(progress, total, message):
        steps.append((progress, message))

    result = hosting(lambda client: client.call_tool(tool, arguments, progress_callback=on_progress))
    assert [number for number, _ in steps] == list(range(1, len(steps) + 1))
    return result.structured_content, [message for _, message in steps]


def test_a_review_is_the_same_as_on_the_command_line_and_reports_progress(panel, repo, cli, sealed, monkeypatch):
    panel.respond = lambda call: opinion(DIVISION) if call.purpose == "review" else None
    monkeypatch.chdir(sealed / "cwd")
    result, messages = with_progress("review", {"repo": str(repo.root), "base": None})
    (over_mcp,), (printed,) = result["findings"], cli("review", "--json", "--full", cwd=repo.root).json["findings"]
    assert over_mcp == {name: value for name, value in printed.items() if value not in (None, "", [])}
    assert messages[0].startswith("Sending 1 file") and "gemini (review): done" in messages


def test_a_debate_reports_each_round_and_each_turn(panel):
    _, messages = with_progress("debate", {"topic": "Tabs?", "max_rounds": 2})
    turns = [f"{name} (round {number}): done" for name in ("anthropic", "openai", "gemini") for number in (1, 2)]
    assert {"Round 1 of 2.", "Round 2 of 2.", *turns} <= set(messages)


def test_errors_have_a_code_and_name_the_argument(panel, repo, configure, tmp_path):
    configure("circuit_breakers.max_call_cost_usd = 0.01")
    calls = [
        ("confer", {}, "INVALID_ARGUMENT", "question"),
        ("confer", {"question": "?", "provider": "x"}, "INVALID_ARGUMENT", "provider"),
        ("confer", {"question": "?", "providers": [True]}, "INVALID_ARGUMENT", "providers[0]"),
        ("review", {"effort": "huge"}, "INVALID_ARGUMENT", "medium"),
        ("nonsense", {}, "INVALID_ARGUMENT", "nonsense"),
        ("job", {"job_id": "../config"}, "NOT_FOUND", "24 hours"),
        ("review", {"run_dir": str(tmp_path / "out")}, "PATH_OUTSIDE_REPO", "outside"),
        ("review", {"run_dir": ".git/hooks"}, "PATH_OUTSIDE_REPO", "outside"),
        ("review", {"max_cost_usd": 100}, "CIRCUIT_BREAKER_TRIPPED", "$0.01"),
    ]

    async def script(client):
        return [await ask(client, tool, **arguments) for tool, arguments, _, _ in calls]

    for error, (tool, _, code, said) in zip(hosting(script), calls, strict=True):
        assert (error["tool"], error["error_code"]) == (tool, code)
        assert said in error["error"] + error["operator_hint"]
    assert not panel.calls


def test_an_invalid_config_stops_only_the_calls_that_need_it_until_it_is_corrected(panel, configure):
    async def script(client):
        configure("job_wait_seconds = -1")
        assert (await ask(client, "ping"))["pong"] == "pong"
        assert "job_wait_seconds" in (await ask(client, "confer", question="?"))["error"]
        configure()
        assert len((await ask(client, "confer", question="?"))["answers"]) == 3

    hosting(script)


def test_calls_run_at_once_and_each_gets_its_own_answer(panel):
    def respond(call):
        panel.wait_for_calls(6)
        return Reply(f"About {call.user}")

    panel.respond = respond
    results = hosting(
        lambda client: asyncio.gather(*(ask(client, "confer", question=f"q{n}", providers="openai") for n in range(6)))
    )
    assert [result["answers"][0]["response"] for result in results] == [f"About q{n}" for n in range(6)]
