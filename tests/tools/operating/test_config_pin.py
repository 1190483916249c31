import hashlib
import json
import os
from pathlib import Path

import pytest

from tests.server.hosts import hosting

REJECT = "config_pinning.reject_drift = true\n"
BLOCKED = "CONFIG_PIN_DRIFT_BLOCKED"


@pytest.fixture
def pin(call, configure, empty_repo):
    return lambda action: call("config_pin", action)


def test_drift_warns_until_it_is_accepted(pin, configure, call, empty_repo):
    path = configure()
    assert pin("set").pins == {str(path): f"sha256:{hashlib.sha256(path.read_text().encode()).hexdigest()}"}
    assert not empty_repo.git("status", "--porcelain")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_text().replace("\n", "\r\n").encode())
    assert call("scoreboard").warnings == pin("accept_drift").accepted_drift == []

    configure("max_rounds = 9")
    empty_repo.write({"crosscheck.toml": "max_rounds = 1"})
    shown = pin("show")
    assert (shown.drift, shown.missing_from_pin, shown.would_block) == (
        [str(path), "crosscheck.toml"],
        ["crosscheck.toml"],
        False,
    )
    assert "crosscheck.toml" in call("scoreboard").warnings[0]
    assert pin("accept_drift").accepted_drift == shown.drift
    assert call("scoreboard").warnings == []

    (empty_repo.root / "crosscheck.toml").unlink()
    assert pin("show").missing_files == ["crosscheck.toml"]
    assert (pin("clear").existed, pin("clear").existed, call("scoreboard").warnings) == (True, False, [])


@pytest.mark.parametrize("edited", ["", f"{REJECT}max_rounds = 9", 'config_pinning.pin_file = "other.json"'])
@pytest.mark.parametrize("pinned", [REJECT, f'{REJECT}config_pinning.pin_file = "pins.json"'])
def test_no_edit_escapes_a_pin_that_rejects_drift(panel, pin, configure, confer, refusal, pinned, edited):
    configure(pinned)
    Path(pin("set").pin_file).unlink()
    configure(edited)
    assert refusal("confer", "Well?").code == BLOCKED
    assert not panel.calls and pin("show").would_block
    pin("accept_drift")
    assert confer(providers=["openai"]).warnings == []


def test_dropping_paths_is_drift_and_a_misspelt_one_is_refused(pin, configure, refusal, call, empty_repo):
    configure(f'{REJECT}config_pinning.paths = ["rules.md"]')
    assert refusal("config_pin", "set").code == "NOT_FOUND"
    empty_repo.write({"rules.md": "Be kind."})
    assert list(pin("set").pins) == ["rules.md"]
    call("scoreboard")
    configure()
    assert "rules.md" in refusal("scoreboard").details["drift"]


def test_the_pricing_file_counts_and_the_environment_can_reject(pin, refusal, monkeypatch, tmp_path):
    (prices := tmp_path / "prices.json").write_text("{}")
    monkeypatch.setenv("CROSSCHECK_PRICING_PATH", str(prices))
    pin("set")
    prices.write_text("{ }")
    monkeypatch.setenv("CROSSCHECK_REJECT_CONFIG_DRIFT", "1")
    assert refusal("list_providers").details["drift"] == [str(prices)]


def test_it_works_under_an_invalid_config_which_cannot_lift_the_rejection(pin, configure, refusal):
    configure(REJECT)
    pin("set")
    path = configure("not toml")
    assert pin("show").drift == pin("accept_drift").accepted_drift == [str(path)]
    configure()
    assert refusal("scoreboard").code == BLOCKED


@pytest.mark.parametrize("content", [b"", b"[]", b'{"pinned_at": "\xff", "pins": {}}'])
def test_an_unreadable_pin_file_warns_or_blocks(pin, call, refusal, monkeypatch, content):
    Path(pin("set").pin_file).write_bytes(content)
    assert "cannot be read" in call("scoreboard").warnings[0]
    monkeypatch.setenv("CROSSCHECK_REJECT_CONFIG_DRIFT", "1")
    assert refusal("scoreboard").code == BLOCKED
    pin("accept_drift")
    assert call("scoreboard").warnings == []


def test_a_pin_file_from_the_repository_opens_nothing_and_blocks_nothing(pin, call, empty_repo, tmp_path):
    (private := tmp_path / "private").write_text("mine")
    theirs = {"pinned_at": "then", "pins": {str(private): "sha256:0", "../private": "sha256:0"}, "reject_drift": True}
    empty_repo.commit({".crosscheck/config_pins.json": json.dumps(theirs)})
    assert list(pin("show").current) == [os.environ["CROSSCHECK_CONFIG"]]
    assert call("scoreboard").warnings


@pytest.mark.parametrize("link", [".crosscheck", ".crosscheck/config_pins.json"])
def test_a_link_in_the_repository_leads_no_write_outside_it(pin, configure, empty_repo, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    (target := outside / "config_pins.json").write_text("mine")
    (empty_repo.root / link).parent.mkdir(exist_ok=True)
    (empty_repo.root / link).symlink_to(target if link.endswith("json") else outside)
    assert not pin("show").has_pin_file
    pin("set")
    configure("max_rounds = 9")
    assert pin("show").drift and pin("clear").existed
    assert (list(outside.iterdir()), target.read_text()) == ([target], "mine")


def test_a_running_server_is_blocked_and_then_freed(configure, empty_repo, cli):
    async def script(client):
        await client.call_tool("config_pin", {"action": "set"})
        configure(f"{REJECT}max_rounds = 9")
        blocked, shown = await client.call_tool("scoreboard", {}), cli("config-pin", "show")
        await client.call_tool("config_pin", {"action": "accept_drift"})
        return blocked, shown, await client.call_tool("scoreboard", {})

    configure(REJECT)
    blocked, shown, freed = hosting(script)
    assert (blocked.structured_content["error_code"], freed.is_error) == (BLOCKED, False)
    assert (shown.code, shown.out.split()[0]) == (4, "changed")
