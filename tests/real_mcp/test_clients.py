import json
import os
import re
import subprocess
from contextlib import nullcontext

import pytest

from harness.mcp_clients import command
from harness.sealed import installed
from tests.server.hosts import over_http

# The others need capabilities that we do not declare, or tools that exist only in the suite's own sample server.
SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-error",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
)


def run(name, *arguments):
    done = subprocess.run([*command(name), *arguments], capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_conformance(scenario, allow_port):
    with over_http(allow_port) as (_, url):
        report = run("conformance", "server", "--url", url, "--scenario", scenario)
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", report), report


@pytest.mark.parametrize("era", ["legacy", "modern"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_inspector_finds_the_schemas_portable_and_gets_an_answer(transport, era, panel, allow_port):
    variables = [word for name, value in os.environ.items() for word in ("-e", f"{name}={value}")]
    with over_http(allow_port) if transport == "http" else nullcontext((None, None)) as (_, url):
        target = [url] if url else [installed("crosscheck-mcp"), *variables]

        def inspect(*arguments):
            return json.loads(run("mcp-inspector", "--cli", *target, "--protocol-era", era, "--method", *arguments))

        assert "confer" in [tool["name"] for tool in inspect("tools/list", "--strict")["tools"]]
        result = inspect("tools/call", "--tool-name", "confer", "--tool-arg", "question=Shard it?", "quorum=3")
    assert result["structuredContent"]["answers"][1]["response"] == "openai says yes."


def test_on_every_address_it_serves_only_with_a_token(allow_port, cli, monkeypatch):
    """Here every address is just the private loopback."""
    refused = cli("serve", "--http", "--host", "0.0.0.0", "--port", "0")
    assert refused.code == 2 and "CROSSCHECK_HTTP_TOKEN" in refused.err
    monkeypatch.setenv("CROSSCHECK_HTTP_TOKEN", token := "a-dummy-token-for-tests")
    with over_http(allow_port, "--host", "0.0.0.0") as (_, url):
        target = [url.replace("0.0.0.0", "127.0.0.1"), "--header", f"Authorization: Bearer {token}"]
        assert "pong" in run("mcp-inspector", "--cli", *target, "--method", "tools/call", "--tool-name", "ping")
