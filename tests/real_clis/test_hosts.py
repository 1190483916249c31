"""The real CLIs as hosts: registered by `crosscheck install`, they call a tool and see the skills."""

import os
import subprocess
from typing import NamedTuple

import pytest

from harness import real_clis
from harness.agent_formats import all_text, tool_results
from harness.model_server import AGENT, Reply


class Host(NamedTuple):
    name: str
    arguments: list
    tool: str
    command: str


# On a busy machine, Codex would otherwise begin its first turn before the server is up.
CODEX_OPTIONS = ["-c", "analytics.enabled=false", "-c", "mcp_optional_startup_grace_ms=30000"]
HOSTS = {
    "claude": Host("claude-code", ["--allowedTools=mcp__crosscheck", "-p"], "mcp__crosscheck__{}", "/crosscheck"),
    "codex": Host("codex", ["exec", *CODEX_OPTIONS], "mcp__crosscheck.{}", "$crosscheck"),
    "opencode": Host("opencode", ["run", "--title", "test"], "crosscheck_{}", "--command crosscheck"),
    "gemini-cli": Host("gemini-cli", ["--approval-mode", "yolo", "-p"], "mcp_crosscheck_{}", "/crosscheck"),
}
OFFLINE = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "GEMINI_CLI_NO_RELAUNCH": "true",
}
QUESTION = {"question": "Should we shard this table?", "providers": ["mistral", "xai"]}


@pytest.fixture
def host(slug, repo, server):
    """Runs the host, whose model makes the given tool calls in turn. Gives the last request that it sent."""

    def run(*prompt, calls=(), **env):
        def respond(call):
            if call.vendor != AGENT:
                return None
            done = len(tool_results(call.body))
            if done >= len(calls):
                return Reply("Done.")
            return Reply(tool=calls[done])

        server.respond = respond
        argv = [real_clis.program(slug), *HOSTS[slug].arguments, *prompt]
        env = os.environ | OFFLINE | {"PWD": str(repo.root)} | env
        done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=180)
        assert done.returncode == 0, done.stdout + done.stderr
        return server.calls_for(vendor=AGENT)[-1].body

    return run


def test_a_host_gets_the_panels_answer_with_a_kept_key_and_one_of_its_own(slug, host, server, cli):
    assert cli("install", HOSTS[slug].name, "--keys", **server.env("mistral")).code == 0
    calls = [(HOSTS[slug].tool.format("confer"), QUESTION), (HOSTS[slug].tool.format("list_providers"), {})]
    request = host("xc should we shard this table?", calls=calls, **server.env("xai"))

    answer, providers = tool_results(request)
    assert "mistral says yes." in answer and "xai says yes." in answer
    assert "GROQ_API_KEY is not set" in providers
    assert "second-opinion/SKILL.md" in all_text(request) or "second-opinion: Asks other" in all_text(request)


def test_the_slash_command_hands_the_model_the_skill_and_its_arguments(slug, host, cli):
    assert cli("install", HOSTS[slug].name).code == 0
    command = HOSTS[slug].command
    prompt = [*command.split(), "code base-is-v17"] if " " in command else [f"{command} code base-is-v17"]
    # Outside its own terminal interface, Gemini CLI leaves it to the model to open the skill.
    calls = [("activate_skill", {"name": "crosscheck"})] if slug == "gemini-cli" else []
    sent = all_text(host(*prompt, calls=calls))
    assert "Confirm each finding" in sent and "code base-is-v17" in sent


def test_a_host_no_longer_has_the_tools_after_removal(slug, host, cli):
    assert cli("install", HOSTS[slug].name).code == cli("install", HOSTS[slug].name, "--remove").code == 0
    sent = all_text(host("Hello."))
    assert "list_providers" not in sent and "second-opinion" not in sent
