"""Finding a lane's program and remembering its login."""

import os
import time
from pathlib import Path

import pytest

from crosscheck.settings.environment import Environment


def test_a_missing_program_is_not_worth_a_warning(probe):
    found = probe("codex")
    assert "npm install -g @openai/codex" in found.problem and not found.misconfigured


def test_an_override_names_the_program_and_never_falls_back(lanes, probe, tmp_path, monkeypatch):
    lanes.install("gemini-cli")
    elsewhere = tmp_path / "elsewhere"
    monkeypatch.setenv("CROSSCHECK_GEMINI_CLI_BIN", str(elsewhere))
    found = probe("gemini-cli")
    assert "CROSSCHECK_GEMINI_CLI_BIN is" in found.problem and found.misconfigured
    elsewhere.symlink_to(lanes.path("gemini-cli"))
    assert (probe("gemini-cli").problem, probe("gemini-cli").path) == (None, str(elsewhere))


def log_in_again(lanes, monkeypatch):
    (Path.home() / ".codex").mkdir()
    (Path.home() / ".codex/auth.json").write_text("{}")


def update(lanes, monkeypatch):
    lanes.install("codex", newer=True)


def move_its_home(lanes, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(Path.home() / "work"))


def wait_two_days(lanes, monkeypatch):
    later = time.time() + 2 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)


def damage_the_cache(lanes, monkeypatch):
    (Environment(os.environ).cache_folder / "lanes/codex.json").write_bytes(b"\xff{")


@pytest.mark.parametrize("change", [log_in_again, update, move_its_home, wait_two_days, damage_the_cache])
def test_a_login_is_remembered_until_something_changes(lanes, probe, monkeypatch, change):
    lanes.install("codex")
    assert probe("codex").logged_in and probe("codex").logged_in
    assert len(lanes.probes("codex")) == 1
    change(lanes, monkeypatch)
    assert probe("codex").logged_in and probe("codex").logged_in
    assert len(lanes.probes("codex")) == 2


def test_a_thorough_probe_asks_again_and_never_in_the_repository(lanes, probe, repo):
    lanes.install("claude")
    assert (probe("claude").version, probe("claude", thorough=True).version) == (None, "1.2.3")
    assert [started.cwd == str(repo.root) for started in lanes.probes("claude")] == [False] * 3


def test_a_program_that_cannot_tell_is_a_problem_with_a_remedy(lanes, probe):
    lanes.install("claude").path("claude").write_text("#!/bin/sh\necho 'unknown command auth' >&2; exit 1\n")
    assert "unknown command auth; correct that, or update claude" in probe("claude").problem
