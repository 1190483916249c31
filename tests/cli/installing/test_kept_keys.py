"""The private file of keys: how it is written, and when it is believed."""

import os
import subprocess
from pathlib import Path

import pytest

from crosscheck.settings.environment import Environment
from harness.sealed import installed

KEPT = "dummy-kept-without-any-shape"

posix = pytest.mark.skipif(os.name == "nt", reason="needs modes and a terminal")


@pytest.fixture
def keep():
    def write(text, mode=0o600):
        path = Environment(os.environ).keys_file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        path.chmod(mode)
        return path

    return write


def table(address=""):
    return f'[xai]\nXAI_API_KEY = "{KEPT}"\nXAI_BASE_URL = "{address}"\n'


@pytest.mark.parametrize(
    ("kept_address", "given", "expected"),
    [
        ("https://kept", {}, (KEPT, "https://kept")),
        ("https://kept", {"XAI_API_KEY": "${XAI_API_KEY}", "XAI_BASE_URL": ""}, (KEPT, "https://kept")),
        ("https://kept", {"XAI_BASE_URL": "https://kept"}, (KEPT, "https://kept")),
        ("https://kept", {"XAI_API_KEY": KEPT}, (KEPT, "https://kept")),
        ("https://kept", {"XAI_API_KEY": "other"}, ("other", None)),
        ("", {"XAI_BASE_URL": "https://other"}, (None, "https://other")),
    ],
)
def test_the_environment_wins_and_a_key_never_meets_another_address(keep, monkeypatch, kept_address, given, expected):
    keep("\ufeff" + table(kept_address))
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    env = Environment.of_process()
    assert (env.get("XAI_API_KEY"), env.get("XAI_BASE_URL")) == expected


def test_a_later_key_is_not_sent_to_a_gateway_that_was_kept_with_a_token(cli, monkeypatch):
    cli("install", "cursor", "--keys", ANTHROPIC_AUTH_TOKEN=KEPT, ANTHROPIC_BASE_URL="https://gateway")
    assert Environment.of_process().get("ANTHROPIC_BASE_URL") == "https://gateway"
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-for-the-vendor")
    assert Environment.of_process().get("ANTHROPIC_BASE_URL") is None


def test_a_kept_key_is_masked_even_when_the_environment_overrides_it(keep, server, keys, repo, review, cli):
    keep(table())
    keys("xai")
    repo.write({"notes.py": f'print("{KEPT}")\n'})
    review(skip_judge=True)
    assert "notes.py" in server.calls[0].user and KEPT not in str([call.body for call in server.calls])
    (check,) = [check for check in cli("doctor", "--json").json["checks"] if check["name"] == "keys"]
    assert check["status"] == "warning" and "xai" in check["detail"]


@posix
@pytest.mark.parametrize(
    ("text", "mode", "said"),
    [(table(), 0o644, "chmod 600"), (f"XAI_API_KEY={KEPT}", 0o600, "line 1"), (f'KEY="{KEPT}"', 0o600, "a table")],
)
def test_an_unusable_file_is_an_error_that_quotes_none_of_it(keep, refusal, call, text, mode, said):
    path = keep(text, mode)
    error = str(refusal("list_providers"))
    assert said in error and str(path) in error and KEPT not in error
    assert call("ping").pong == "pong"


@posix
def test_a_project_cannot_supply_the_file(keep, monkeypatch, repo):
    keep(table()).rename(repo.root / "credentials.toml")
    (repo.root / "crosscheck").symlink_to(".")
    monkeypatch.setenv("CROSSCHECK_CONFIG", str(repo.root / "config.toml"))
    monkeypatch.setenv("XDG_CONFIG_HOME", ".")
    assert Environment.of_process().get("XAI_API_KEY") is None


@posix
def test_a_terminal_is_asked_and_a_new_key_replaces_the_old_table_only(keep, cli):
    path = keep(f'{table("https://old")}\n[groq]\nGROQ_API_KEY = "by-hand"  # mine\n')

    def answer(reply):
        ours, theirs = os.openpty()
        os.write(ours, reply)
        env = os.environ | {"XAI_API_KEY": "dummy-new-key"}
        argv = [installed("crosscheck"), "install", "cursor"]
        subprocess.run(argv, stdin=theirs, stdout=theirs, stderr=theirs, env=env, check=True)
        shown = os.read(ours, 10_000).decode()
        for descriptor in (ours, theirs):
            os.close(descriptor)
        assert "Keep XAI_API_KEY in" in shown and "dummy-new-key" not in shown
        return path.read_text()

    assert "dummy-new-key" not in answer(b"\n")
    text = answer(b"y\n")
    assert "dummy-new-key" in text and "https://old" not in text and '"by-hand"  # mine' in text
    assert path.stat().st_mode & 0o777 == 0o600
    assert "dummy-new-key" not in Path(os.environ["HOME"], ".cursor/mcp.json").read_text()
    assert f"from {path}" in cli("doctor", "--json").out
