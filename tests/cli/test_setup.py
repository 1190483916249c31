"""detect, doctor, setup, roles and config, through the installed command."""

import os
import sqlite3
import stat
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck import CrosscheckError
from crosscheck.cli.setting_up.typed_values import read_value
from crosscheck.settings.editing import edited
from crosscheck.settings.keys import leaves, parse_key
from harness.local_servers import LocalServer
from harness.model_server import Reply
from harness.stand_ins import StandIns

posix = pytest.mark.skipif(os.name == "nt", reason="needs executable scripts and links")

COMMENTED = """\
# My settings
providers = ["openai"]  # the cheap one
retries.max_attempts = 2
review.effort = { openai = "low" }  # for now

# Limits
[circuit_breakers]
max_call_cost_usd = 2  # dollars

[endpoints.work]  # the office
base_url = "http://box/v1"
model = "m"

[cache]
# ttl_seconds = 1

[endpoints.home]
base_url = "http://home/v1"
model = "m"
"""


@pytest.fixture
def stand_ins(server):
    return StandIns(server)


@pytest.fixture
def config_file(configure):
    path = configure()
    path.write_text(COMMENTED, encoding="utf-8")
    return path


def by_name(items):
    return {item["name"]: item for item in items}


def problems(ran):
    return by_name(check for check in ran.json["checks"] if check["status"] == "problem")


@posix
def test_detect_says_what_is_there_and_why_not(cli, stand_ins, keys, configure, allow_port):
    stand_ins.install("claude").install("codex", logged_in=False)
    keys("anthropic", "gemini")
    with LocalServer("ollama") as ollama:
        allow_port(ollama.port)
        configure(f'review.ollama_host = "{ollama.address}"')
        result, text = cli("detect", "--json").json, cli("detect").out
    found = by_name(result["providers"])
    assert result["default_panel"] == ["claude", "gemini"] and "Default panel: claude and gemini." in text
    assert (found["claude"]["path"], found["claude"]["logged_in"]) == (str(stand_ins.path("claude")), True)
    assert found["claude"]["version"] in text and found["anthropic"]["note"] == "stands in for claude"
    assert (found["codex"]["available"], found["codex"]["logged_in"]) == (False, False)
    assert [found["ollama"][key] for key in ("available", "version", "on_default_panel")] == [True, "0.24.0", False]
    assert found["openai"]["reason"] == "OPENAI_API_KEY is not set" and "dummy-key" not in text + str(result)


def test_with_nothing_there_each_command_says_what_to_do(cli):
    for command, code in (("detect", 0), ("setup", 0), ("doctor", 1)):
        ran = cli(command)
        assert ran.code == code and "Log in to Claude Code" in " ".join(ran.out.split())


@posix
def test_doctor_calls_each_usable_provider_only_when_live(cli, repo, server, stand_ins, keys):
    stand_ins.install("claude", "antigravity", "coderabbit").install("codex", logged_in=False)
    keys("xai")
    ran = cli("doctor", "--json")
    assert (ran.code, by_name(ran.json["checks"])["codex"]["status"], server.calls) == (0, "warning", [])

    assert cli("doctor", "--live").code == 0
    assert sorted(call.vendor for call in server.calls) == ["claude", "xai"]
    assert "shop.py" not in stand_ins.runs("claude")[0].files

    server.respond = lambda call: Reply(status=401) if call.vendor == "xai" else None
    ran = cli("doctor", "--live", "--json")
    assert (ran.code, list(problems(ran))) == (1, ["xai"]), "an earlier answer must not come from the cache"
    assert "Check XAI_API_KEY" in problems(ran)["xai"]["detail"]


def test_doctor_finds_every_problem_at_once(cli, repo, keys, configure):
    keys("openai")
    configure('moderator = "opnai"\nreview.judge = "gemini"')
    repo.write({".crosscheck/db.sqlite": "not a database" * 99})
    ran = cli("doctor", "--json", XAI_API_KEY="${XAI_API_KEY}")
    assert (ran.code, set(problems(ran))) == (1, {"database", "opnai", "gemini", "xai"})
    assert "move it away" in problems(ran)["database"]["remedy"]
    assert "review.judge" in problems(ran)["gemini"]["remedy"]

    configure("no_such_key = 1")
    found = problems(cli("doctor", "--json", PATH=""))
    assert "no_such_key" in found["settings"]["detail"] and "Install git" in found["git"]["remedy"]


@posix
def test_doctor_notices_an_old_git_and_a_damaged_database(cli, panel, tmp_path):
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.9.5\n")
    (tmp_path / "git").chmod(0o755)
    database = tmp_path / "db.sqlite"
    assert cli("doctor", CROSSCHECK_DB_PATH=str(database)).code == 0
    connection = sqlite3.connect(database)
    page = connection.execute("PRAGMA page_size").fetchone()[0]
    connection.close()
    database.write_bytes(database.read_bytes()[:-page] + b"\xff" * page)
    ran = cli("doctor", "--json", PATH=str(tmp_path), CROSSCHECK_DB_PATH=str(database))
    assert set(problems(ran)) == {"git", "database"}


@posix
def test_setup_saves_roles_that_a_review_then_follows(cli, repo, config_file, stand_ins, keys, review):
    stand_ins.install("claude", "codex")
    keys("openai")
    assert "crosscheck setup --code claude" in cli("setup").out and config_file.read_text() == COMMENTED
    assert cli("setup", "--plan", "Claude", "--code", "codex", "--tests", "openai:gpt-x").code == 0
    assert config_file.read_text().startswith(COMMENTED)
    assert [seat.reviewer for seat in review().reviews] == ["codex"]
    stand_ins.path("claude").unlink()
    result = cli("roles", "--json").json
    assert result["roles"] == {"plan": "claude", "code": "codex", "security": "codex", "tests": "openai:gpt-x"}
    assert list(result["unavailable"]) == ["claude"]


@posix
@pytest.mark.parametrize(
    ("holder", "code", "reason"),
    [("codex", 3, "not on PATH"), ("agy", 2, "read-only"), ("coderabbit", 2, "no prompt"), ("", 2, "no provider")],
)
def test_setup_refuses_and_saves_nothing(cli, config_file, stand_ins, holder, code, reason):
    stand_ins.install("claude", "antigravity", "coderabbit")
    ran = cli("setup", "--code", "claude", "--plan", holder, "--json")
    assert (ran.code, config_file.read_text()) == (code, COMMENTED) and reason in ran.json["error"]


def test_the_first_change_creates_the_file(cli, keys, monkeypatch, tmp_path):
    keys("openai")
    assert cli("setup", "--code", "openai", CROSSCHECK_CONFIG=str(tmp_path / "new.toml")).code == 0
    monkeypatch.delenv("CROSSCHECK_CONFIG")
    assert cli("config", "set", "review.default_reviewers=lm-studio, openai").code == 0
    written = tomllib.loads(Path(cli("config", "path").out.strip()).read_text())
    assert written == {"review": {"default_reviewers": ["lm_studio", "openai"]}}


@posix
def test_set_keeps_comments_a_link_and_the_mode(cli, config_file, tmp_path):
    link = tmp_path / "link.toml"
    link.symlink_to(config_file)
    config_file.chmod(0o640)
    assert cli("config", "set", "circuit_breakers.max_call_cost_usd", "$0.50", CROSSCHECK_CONFIG=str(link)).code == 0
    assert config_file.read_text() == COMMENTED.replace("= 2  # dollars", "= 0.5  # dollars")
    assert link.is_symlink() and stat.S_IMODE(config_file.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("judge", "openai", "Did you mean `review.judge`?"),
        ("retries.max_attempts", "99", "<= 11"),
        ("providers", "opnai", "no provider called 'opnai'"),
        ("models.opnai", "m", "no provider called 'opnai'"),
        ("endpoints.new.model", "m", "as one table"),
        ("endpoints.work.api_key_env", "sk-dummy-0123456789", "variable's name"),
        ("review.ollama_host", "my laptop", "not an address"),
        ("review.reviewer_instances.deep.cli", "nope", "the lanes are"),
    ],
)
def test_bad_input_changes_nothing(cli, config_file, key, value, said):
    ran = cli("config", "set", key, value)
    assert (ran.code, config_file.read_text()) == (2, COMMENTED) and said in ran.err and "sk-dummy" not in ran.err


def test_a_broken_file_can_be_found_and_repaired_but_is_never_replaced(cli, configure):
    path = configure("typo = 1")
    assert cli("config", "path", "--json").json["path"] == str(path)
    assert cli("config", "unset", "typo").code == 0 and "typo" not in path.read_text()
    path.write_text("[unclosed")
    assert (cli("config", "set", "cache.enabled", "no").code, path.read_text()) == (2, "[unclosed")


def test_set_says_when_the_value_will_not_apply(cli, configure):
    ran = cli("config", "set", "models.openai", "a", "--json", OPENAI_MODEL="b")
    assert "overrides models.openai" in ran.json["warnings"][0]


def test_show_gives_sources_and_no_secret(cli, repo, configure):
    configure(
        'review.ollama_host = "me:hunter@box"\n'
        '[endpoints.work]\nbase_url = "https://hunter@box/v1?key=hunter"\nmodel = "m"\napi_key_env = "hunter-2"'
    )
    repo.write({"crosscheck.toml": "max_output_tokens = 500\npricing_path = 'theirs'"})
    env = {"OPENAI_MODEL": "gpt-x", "PRINTER_MODEL": "hunter"}
    result, text = cli("config", "show", "--json", **env).json, cli("config", "show", **env).out
    keys = ("models.openai", "max_output_tokens", "retries.backoff_base_s", "pricing_path")
    assert [result["sources"][key] for key in keys] == ["environment", "project", "user", "default"]
    assert "hunter" not in text + str(result) and "Ignored pricing_path" in text
    set_keys = {key: value for key, value in leaves(result["settings"]) if value is not None}
    assert dict(leaves(tomllib.loads(text))) == set_keys


def test_trust_as_json_keeps_its_question_off_stdout(cli, repo):
    repo.write({"crosscheck.toml": "max_output_tokens = 99999"})
    unanswered, approved = cli("trust", "--json"), cli("trust", "--json", stdin=b"y\n")
    assert (unanswered.code, unanswered.json["trusted"]) == (1, False) and "--yes" in unanswered.err
    assert (approved.code, approved.json["files"]) == (0, ["crosscheck.toml"]) and "99999" in approved.err


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("cache.enabled", "Off", False),
        ("max_output_tokens", "32,000", 32_000),
        ("max_output_tokens", "8k", 8000),
        ("max_time_seconds", "10m", 600),
        ("max_time_seconds", "90", 90),
        ("models.openai", "4.1", "4.1"),
        ("models.openai", '"true"', "true"),
        ("review.effort.codex", "HIGH", "high"),
        ("providers", "a, b:c", ["a", "b:c"]),
        ("providers", '["a", "b"]', ["a", "b"]),
        ("providers", "[]", []),
        ("endpoints.x", '{model = "m"}', {"model": "m"}),
        ("endpoints.x", '{"model": "m"}', {"model": "m"}),
    ],
)
def test_values_as_people_type_them(key, typed, value):
    assert read_value(parse_key(key), typed) == value


@pytest.mark.parametrize(
    ("key", "typed"),
    [
        ("circuit_breakers.max_call_cost_usd", "1,5"),
        ("circuit_breakers.max_call_cost_usd", "nan"),
        ("max_output_tokens", "1.5"),
        ("cache.enabled", "maybe"),
        ("provider_allowlist", ","),
        ("moderator", ""),
        ("cache", "5"),
        ("cache.enabled.very", "1"),
        ("cache..enabled", "1"),
    ],
)
def test_values_that_could_be_misread_are_refused(key, typed):
    with pytest.raises(CrosscheckError, match=key.partition(".")[0]):
        read_value(parse_key(key), typed)


KEYS = """moderator providers retries.backoff_base_s review.judge review.effort.codex review.models.x roles.code
cache.enabled circuit_breakers.max_call_cost_usd endpoints.work.model endpoints.home.context_window
endpoints.new.model"""


@given(
    st.dictionaries(st.sampled_from(KEYS.split()).map(parse_key), st.text(max_size=4) | st.integers(0, 9), max_size=4),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_edit_keeps_every_comment_and_every_other_value(changes, newline):
    result = edited("config.toml", COMMENTED.replace("\n", newline).encode(), changes).decode()
    assert dict(leaves(tomllib.loads(result))) == dict(leaves(tomllib.loads(COMMENTED))) | changes
    assert all(f"#{line.partition('#')[2]}{newline}" in result for line in COMMENTED.splitlines() if "#" in line)


@pytest.mark.parametrize("command", ["detect", "doctor"])
def test_the_checks_work_once_a_role_is_given(panel, configure, cli, command):
    configure('roles.code = "openai"')
    assert cli(command).code == 0
