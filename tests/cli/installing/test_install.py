"""`crosscheck install`, on config files as people keep them."""

import asyncio
import json
import os
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

from crosscheck.cli.installing import jsonc, skills
from crosscheck.cli.main import crosscheck
from crosscheck.version import VERSION
from harness.sealed import installed

ROOT = Path(__file__).parents[3]
PROGRAM = str(Path(installed("crosscheck-mcp")).resolve())
KEY = "dummy-key-from-the-shell"

posix = pytest.mark.skipif(os.name == "nt", reason="needs modes and links")

CURSOR = """\
// mine
{
\t"mcpServers": {
\t\t"other": {"command": "x", "args": ["http://a/*b*/", "é"]} // why it is here
\t},
\t/* "crosscheck": {}, */
\t"z": 1.0e3,
}
"""
CODEX = """\
model = 'x'  # mine

[mcp_servers.other]
command = "x"

# about the profile
[profiles.quick]
model = "y"
"""


@pytest.fixture
def home():
    return Path(os.environ["HOME"])


@pytest.fixture
def install():
    def run(*arguments, code=0):
        ran = CliRunner().invoke(crosscheck, ["install", *arguments, "--json"], catch_exceptions=False)
        assert ran.exit_code == code, ran.output
        return json.loads(ran.stdout)

    return run


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def actions(result):
    return [step["action"] for step in result["steps"]]


def files_in(folder):
    return {path: (path.read_bytes(), path.stat().st_ino) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.skipif(sys.platform != "linux", reason="Claude Desktop's folder differs")
@pytest.mark.parametrize(
    ("host", "config", "table", "skills"),
    [
        ("claude-code", ".claude.json", "mcpServers", ".claude/skills"),
        ("claude-desktop", ".config/Claude/claude_desktop_config.json", "mcpServers", None),
        ("cursor", ".cursor/mcp.json", "mcpServers", ".cursor/skills"),
        ("codex", ".codex/config.toml", "mcp_servers", ".codex/skills"),
        ("opencode", ".config/opencode/opencode.json", "mcp", ".config/opencode/skills"),
        ("gemini-cli", ".gemini/settings.json", "mcpServers", ".gemini/skills"),
        ("continue", ".continue/mcpServers/crosscheck.json", "mcpServers", ".continue/skills"),
    ],
)
def test_each_host_is_previewed_registered_once_and_cleared(install, home, monkeypatch, host, config, table, skills):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    shown = install(host, "--print")
    assert files_in(home) == {} and KEY not in str(shown)

    assert "OPENAI_API_KEY" in install(host)["warnings"][0]
    written, text = files_in(home), (home / config).read_text()
    names = ("crosscheck", "second-opinion") if skills else ()
    assert set(written) == {home / config, *(home / skills / name / "SKILL.md" for name in names)}
    assert text == shown["snippet"] and KEY not in text
    loads = tomllib.loads if host == "codex" else json.loads
    assert loads(text)[table]["crosscheck"]["command"] == ([PROGRAM] if host == "opencode" else PROGRAM)

    assert set(actions(install(host))) == {"unchanged"} and files_in(home) == written
    assert set(actions(install(host, "--remove"))) == {"removed"}
    assert list(files_in(home)) == [home / config] and "crosscheck" not in (home / config).read_text()


@pytest.mark.parametrize(
    ("host", "variable", "existing", "config"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", False, ".claude.json"),
        ("codex", "CODEX_HOME", False, "config.toml"),
        ("gemini-cli", "GEMINI_CLI_HOME", False, ".gemini/settings.json"),
        ("opencode", "XDG_CONFIG_HOME", True, "opencode/opencode.jsonc"),
        (
            "claude-desktop",
            "LOCALAPPDATA",
            True,
            "Packages/Claude_x/LocalCache/Roaming/Claude/claude_desktop_config.json",
        ),
    ],
)
def test_a_moved_config_is_found(install, tmp_path, monkeypatch, host, variable, existing, config):
    monkeypatch.setenv(variable, str(tmp_path))
    if existing:
        put(tmp_path / config, "")
    install(host)
    assert "crosscheck-mcp" in (tmp_path / config).read_text()


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    ("host", "config", "text"), [("cursor", ".cursor/mcp.json", CURSOR), ("codex", ".codex/config.toml", CODEX)]
)
def test_nothing_else_changes_and_removal_restores_every_byte(install, home, host, config, text, mark, newline):
    before = (mark + text.replace("\n", newline)).encode()
    path = put(home / config, before)
    install(host)
    after = path.read_bytes()
    remaining = iter(after)
    assert all(byte in remaining for byte in before) and after.count(b"\n") == after.count(newline.encode())
    install(host, "--remove")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } }\n',
        'mcp_servers.other.command = "x"\nmodel = "y"',
        '[mcp_servers]\nother = { command = "x" }\ncrosscheck = { command = "/old/crosscheck-mcp" }\n',
        '[mcp_servers."crosscheck"]\ncommand = "crosscheck-mcp"\n\n# about other\n[mcp_servers.other]\ncommand = "x"\n',
        '[mcp_servers.crosscheck]\ncommand = "crosscheck-mcp"\n\n# about other\n[mcp_servers.other]\ncommand = "x"\n',
    ],
)
def test_other_spellings_of_toml(install, home, text):
    path = put(home / ".codex/config.toml", text)
    install("codex")
    assert tomllib.loads(path.read_text())["mcp_servers"]["crosscheck"]["command"] == PROGRAM
    assert ("# about other\n[mcp_servers.other]" in path.read_text()) == ("#" in text)
    install("codex", "--remove")
    assert tomllib.loads(path.read_text())["mcp_servers"] == {"other": {"command": "x"}}
    assert ("# about other\n[mcp_servers.other]" in path.read_text()) == ("#" in text)


@posix
def test_a_linked_config_stays_linked_and_keeps_its_mode(install, home, tmp_path):
    target = put(tmp_path / "dotfiles/claude.json", "{}")
    target.chmod(0o640)
    (home / ".claude.json").symlink_to(target)
    install("claude-code")
    assert (home / ".claude.json").is_symlink() and "crosscheck" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("content", "spoil", "reason"),
    [
        ('{"mcpServers": {', None, "not valid JSON"),
        ("{} /* open", None, "not valid JSON"),
        ("[]", None, "not a table"),
        ('{"mcpServers": []}', None, "not a table"),
        ("{}".encode("utf-16"), None, "UTF-8"),
        ('{"mcpServers": {"crosscheck": {"command": "npx"}}}', None, "--force"),
        ("{}", lambda path: path.chmod(0o444), "read-only"),
        ("{}", lambda path: path.with_name("twin").hardlink_to(path), "hard link"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone_with_a_snippet(install, home, content, spoil, reason):
    path = put(home / ".cursor/mcp.json", content)
    before = path.read_bytes()
    if spoil:
        spoil(path)
    result = install("cursor", code=1)
    assert reason in result["steps"][0]["detail"] and path.read_bytes() == before
    assert json.loads(result["snippet"])["mcpServers"]["crosscheck"]["command"] == PROGRAM


def test_the_users_additions_stay_unless_forced_and_are_named_on_removal(install, home):
    entry = '{"command": "/old/crosscheck-mcp", /* fewer */ "args": ["--tools", "core"], "env": {"MINE": "s3cret"}}'
    path = put(home / ".cursor/mcp.json", text := f'{{"mcpServers": {{"crosscheck": {entry}}}}}')
    assert actions(install("cursor"))[0] == "updated" and "/* fewer */" in path.read_text()
    now = jsonc.loads(path.read_text())["mcpServers"]["crosscheck"]
    assert (now["command"], now["args"], now["env"]["MINE"]) == (PROGRAM, ["--tools", "core"], "s3cret")
    assert install("cursor", "--remove")["steps"][0]["detail"] == "With it went args and env.MINE."

    put(path, text)
    install("cursor", "--force")
    assert "MINE" not in path.read_text() and "args" not in path.read_text()


def test_an_edited_skill_is_kept_and_an_outdated_one_is_replaced(install, home):
    edited, outdated = (home / ".claude/skills" / name / "SKILL.md" for name in ("crosscheck", "second-opinion"))
    install("claude-code")
    put(edited, mine := edited.read_text().replace("worst first", "in any order"))
    skills.add(outdated, "An earlier version.\n", force=False)
    assert actions(install("claude-code"))[1:] == ["kept", "updated"]
    assert actions(install("claude-code", "--remove"))[1:] == ["kept", "removed"] and edited.read_text() == mine
    assert actions(install("claude-code", "--force"))[1:] == ["updated", "added"]


@posix
def test_a_desktop_host_with_no_path_or_keys_reaches_the_shells_programs_and_providers(
    install, home, server, tmp_path, monkeypatch
):
    put(tmp_path / "npm/codex", "#!/usr/bin/env node\n").chmod(0o755)
    put(tmp_path / "nvm/node", "#!/bin/sh\necho 'Logged in using ChatGPT' >&2\n").chmod(0o755)
    with monkeypatch.context() as shell:
        shell.setenv("PATH", f"{tmp_path}/npm:{tmp_path}/unrelated:{tmp_path}/nvm:{os.environ['PATH']}")
        for name, value in server.env("mistral").items():
            shell.setenv(name, value)
        config = Path(install("claude-desktop", "--keys")["steps"][0]["path"])
    entry = json.loads(config.read_text())["mcpServers"]["crosscheck"]
    assert "unrelated" not in str(entry)
    bare = {name: os.environ[name] for name in ("HOME", "PYTHONPATH", "CROSSCHECK_TEST_PORTS")} | {"PATH": "/nowhere"}

    async def as_host():
        async with Client(StdioServerParameters(command=entry["command"], env=bare | entry["env"], cwd="/")) as client:
            answer = await client.call_tool("confer", {"question": "Shard?", "providers": ["mistral"]})
            return answer.content[0].text, (await client.call_tool("list_providers", {})).structured_content

    answer, listed = asyncio.run(as_host())
    assert "mistral says yes." in answer
    assert {each["name"] for each in listed["providers"] if each["available"]} == {"codex", "mistral"}


def test_the_plugin_has_the_packages_version_and_skills_that_hosts_can_read():
    manifest = json.loads((ROOT / "plugin.json").read_text(encoding="utf-8"))
    assert (manifest["name"], manifest["version"]) == ("crosscheck", VERSION)
    for folder in (ROOT / "skills").iterdir():
        heading = yaml.safe_load((folder / "SKILL.md").read_text(encoding="utf-8").split("---\n")[1])
        assert heading["name"] == folder.name and 0 < len(heading["description"]) <= 1024
