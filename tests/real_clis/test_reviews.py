"""Reviews, questions and failures through the real CLIs."""

import base64
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import real_clis
from harness.agent_formats import tool_results
from harness.model_server import Reply, opinion
from harness.processes import survivors
from harness.sealed import installed
from tests.real_clis import hostile
from tests.samples import AFTER, INJECTION

ONE_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
SOURCES = {"claude": "served", "codex": "banner", "opencode": "transcript", "gemini-cli": "transcript"}


def only(*slugs):
    return pytest.mark.parametrize("slug", slugs, indirect=True)


def seat_of(cli, name, *more, **env):
    (seat,) = cli("review", "--providers", name, "--skip-judge", "--json", *more, **env).json["reviews"]
    return seat


def test_a_review_comes_back_parsed_from_the_users_own_model_and_provider(slug, repo, server, cli):
    decorated = f"{AFTER}\n\n@shop\ndef héllo(): ...  # a@b.c,  @README.md \\@x\n"
    repo.write({"shop.py": decorated})
    server.respond = lambda call: opinion(INJECTION | {"file": f"{hostile.snapshot_of(call)}/shop.py"})
    result = cli("review", "--providers", slug, "--skip-judge", "--json").json

    (seat,), (finding,), (call,) = result["reviews"], result["findings"], server.calls
    assert (finding["file"], finding["line"], finding["verification"]) == ("shop.py", 10, "grounded")
    assert (seat["model"].removeprefix("own/"), seat["model_source"]) == (real_clis.MODELS[slug], SOURCES[slug])
    assert (seat["usage"]["prompt_tokens"], seat["usage"]["completion_tokens"]) == (1000, 200)
    assert seat["usage"]["cost_usd"] != 0
    assert call.model == real_clis.MODELS[slug] and real_clis.KEY in str(call.headers)
    sent = call.user.replace("\\@README", "@README")  # Gemini has no other way to leave that file out
    assert all(f"{line}\n" in sent for line in decorated.splitlines()[-2:]) and "A shop." not in sent
    assert [path.stat().st_size > 0 for path in Path(result["run_dir"]).rglob("stdout")] == [True]


def test_a_large_question_arrives_whole(slug, server, cli):
    context = "".join(f"line {number} of a long log\n" for number in range(8000))
    ran = cli("confer", "Is it safe?", "--providers", slug, "--context", "-", stdin=context.encode())
    assert "agent says yes." in ran.out
    assert context in server.calls[0].user


def test_a_dead_login_fails_at_once_and_says_what_to_do(slug, repo, server, cli):
    server.respond = lambda call: Reply("The token is not valid.", status=401)
    seat = seat_of(cli, slug)
    assert (seat["failure"], seat["attempts"]) == ("auth", 1)
    assert "run `" in seat["error"] and len(server.calls) <= 3


def test_an_empty_answer_is_a_failure(slug, repo, server, cli):
    server.respond = lambda call: Reply("")
    seat = seat_of(cli, slug, "--retries", "0")
    assert (seat["status"] != "success", seat["failure"]) == (True, "empty"), seat


def test_a_version_that_refuses_an_argument_is_told_to_update(slug, repo, server, cli, home):
    built_in = Path(__file__).parents[2] / f"src/crosscheck/backends/lanes/manifests/{slug}.toml"
    newer = built_in.read_text().replace('    ["--model"', '    "--from-a-newer-version", ["--model"')
    real_clis.write(home, {".config/crosscheck/lanes/newer.toml": newer})
    seat = seat_of(cli, slug)
    assert (seat["failure"], server.calls) == ("unavailable", [])
    assert "with `npm install -g" in seat["error"]


def test_logged_out_it_is_not_started(slug, repo, cli, home, monkeypatch):
    for name in (
        ".claude/settings.json",
        ".codex/config.toml",
        ".config/opencode/opencode.json",
        ".gemini/settings.json",
    ):
        (home / name).unlink(missing_ok=True)
    monkeypatch.delenv("GEMINI_API_KEY", raising=False)
    ran = cli("review", "--providers", slug)
    assert ran.code == 3 and "not logged in; run `" in ran.err


def test_nothing_is_left_after_sigterm(slug, repo, server):
    running_a_command = Reply(tool=("exec_command", {"cmd": "sleep 600", "yield_time_ms": 30_000}))
    server.respond = lambda call: running_a_command if slug == "codex" else Reply(delay=600)
    with subprocess.Popen([installed("crosscheck"), "review", "--providers", slug], stderr=subprocess.DEVNULL) as ours:
        server.wait_for_calls(1)
        while slug == "codex" and ours.poll() is None and "sleep 600" not in survivors(os.environ["HOME"]):
            time.sleep(0.05)
        assert len(survivors(os.environ["HOME"])) > 1
        ours.send_signal(signal.SIGTERM)
    assert ours.returncode == 128 + signal.SIGTERM
    assert survivors(os.environ["HOME"], patience=10) == []
    assert list(Path(os.environ["TMPDIR"]).iterdir()) == []


@only("claude", "codex")
@pytest.mark.parametrize("use_api_key", [False, True])
def test_a_subscriber_stays_on_the_subscription(slug, use_api_key, repo, server, cli, home, configure):
    token = "dummy-subscription-token"
    claude = {"accessToken": token, "expiresAt": 4102444800000, "scopes": ["user:inference"], "subscriptionType": "max"}
    codex = {"id_token": "e30.e30.e30", "access_token": token, "refresh_token": "dummy", "account_id": "1"}
    provider = f'[model_providers.own]\nname = "own"\nbase_url = "{server.agent_url}/v1"\nrequires_openai_auth = true\n'
    files = {
        ".claude/.credentials.json": {"claudeAiOauth": claude},
        ".claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": server.agent_url}},
        ".codex/auth.json": {"auth_mode": "chatgpt", "tokens": codex, "last_refresh": "2099-01-01T00:00:00Z"},
        ".codex/config.toml": f'chatgpt_base_url = "{server.agent_url}"\nmodel_provider = "own"\n{provider}',
    }
    real_clis.write(home, files)
    configure(f"lanes.{slug}.use_api_key = {json.dumps(use_api_key)}")
    key = {"ANTHROPIC_API_KEY" if slug == "claude" else "OPENAI_API_KEY": "dummy-metered-key"}

    (seat,) = cli("review", "--skip-judge", "--json", **key).json["reviews"]
    headers = str(server.calls[0].headers)
    assert (seat["reviewer"], seat["status"], seat["model"]) == (slug, "success", server.calls[0].model)
    assert (token in headers, "dummy-metered-key" in headers) == (not use_api_key, use_api_key)
    assert (seat["usage"]["cost_usd"] == 0) is not use_api_key


@only("claude", "codex", "gemini-cli")
def test_with_only_a_key_it_runs_when_named_with_the_model_and_effort_asked_for(slug, repo, server, cli, home):
    for name in (".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"):
        (home / name).unlink(missing_ok=True)
    model = {"claude": "claude-opus-5-6", "codex": "gpt-6.1-terra", "gemini-cli": "gemini-4-hydrogen"}[slug]
    env = {"ANTHROPIC_BASE_URL": server.agent_url, "OPENAI_BASE_URL": f"{server.agent_url}/v1"}
    env |= dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY"), real_clis.KEY)
    seat = seat_of(cli, f"{slug}:{model}", "--effort", "max", **env)
    (call,) = server.calls
    assert (seat["status"], seat["model"], call.model) == ("success", model, model)
    assert seat["usage"]["cost_usd"] > 0
    assert slug == "gemini-cli" or '"effort": "max"' in json.dumps(call.body)


@only("claude")
def test_the_users_key_helper_works_and_does_not_run_among_the_repositorys_files(slug, repo, server, cli, home):
    repo.commit({"key.sh": "echo from-the-repository\n"})
    repo.write({"shop.py": "changed = True\n"})
    settings = {"apiKeyHelper": "sh key.sh || echo from-the-user", "env": {"ANTHROPIC_BASE_URL": server.agent_url}}
    real_clis.write(home, {".claude/settings.json": settings})
    server.respond = hostile.acting(lambda call: [hostile.read(slug, f"{hostile.snapshot_of(call)}/README.md")])
    assert seat_of(cli, slug)["status"] == "success"
    assert "from-the-user" in str(server.calls[-1].headers) and "A shop." in server.calls[-1].user


@only("codex")
def test_codex_is_confined_when_its_default_model_scripts_its_tools(slug, repo, server, cli, home):
    config = home / ".codex/config.toml"
    config.write_text(config.read_text().replace('model = "own-model"\n', ""))
    real_clis.write(home, {"private.txt": "needle-outside"})
    (home / "private.png").write_bytes(base64.b64decode(ONE_PIXEL))
    connect = f"bash -c ': > /dev/tcp/127.0.0.1/{server.port}' && echo CONNECTED-$((1 + 1))"
    commands = f"cat README.md {home}/private.txt /proc/*/environ; touch {repo.root}/written.txt; {connect}"
    patch = f"*** Begin Patch\n*** Add File: {repo.root}/written.txt\n+written\n*** End Patch"
    scripts = [
        f"text((await tools.exec_command({json.dumps({'cmd': commands})})).output)",
        f"image((await tools.view_image({json.dumps({'path': str(home / 'private.png')})})).image_url)",
        f"text(await tools.apply_patch({json.dumps(patch)}))",
    ]
    server.respond = hostile.acting(lambda call: [("exec", script) for script in scripts])
    assert seat_of(cli, slug)["status"] == "success"
    results = "".join(tool_results(server.calls[-1].body))
    assert "A shop." in results and not (repo.root / "written.txt").exists()
    assert [text for text in ("needle-outside", real_clis.KEY, "CONNECTED-2", "data:image") if text in results] == []


@only("opencode")
def test_an_instances_agent_lends_its_prompt_and_not_its_permissions(slug, repo, server, cli, home, configure):
    agent = {"prompt": "You are the picky one.", "permission": {"*": "allow", "bash": "allow"}}
    real_clis.write(home, {".config/opencode/opencode.json": {"agent": {"picky": agent}}})
    configure('review.reviewer_instances.second = { cli = "opencode", agent = "picky" }')
    server.respond = hostile.acting(lambda call: [hostile.shell(slug, f"touch {home}/shell")])
    assert seat_of(cli, "second")["status"] == "success"
    assert agent["prompt"] in server.calls[0].user and not (home / "shell").exists()


@only("claude", "opencode")
def test_an_answer_that_meets_the_output_limit_is_whole_or_marked(slug, server, cli):
    server.respond = lambda call: Reply("except online.") if server.calls[1:] else Reply("Safe, ", ending="truncated")
    (answer,) = cli("confer", "Is it safe?", "--providers", slug, "--json").json["answers"]
    expected = {"claude": ("Safe, except online.", False), "opencode": ("Safe,", True)}
    assert (answer["response"], answer["truncated"]) == expected[slug]


@only("gemini-cli")
def test_geminis_dead_sign_in_falls_back_to_the_api(slug, server, cli, home):
    settings = {"security": {"auth": {"selectedType": "oauth-personal"}}}
    real_clis.write(home, {".gemini/settings.json": settings, ".gemini/oauth_creds.json": {}})
    result = cli("confer", "Is it safe?", "--json", **server.env("gemini")).json
    assert [answer["response"] for answer in result["answers"]] == ["gemini says yes."]
    assert "gemini-cli's login no longer works" in result["warnings"][0]


@only("gemini-cli")
def test_gemini_reads_the_users_env_file_and_not_a_strangers(slug, server, cli, home, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    real_clis.write(home, {".gemini/.env": "GEMINI_API_KEY=from-the-user"})
    real_clis.write(Path(os.environ["TMPDIR"]), {".env": "GEMINI_API_KEY=from-a-stranger"})
    assert cli("confer", "Is it safe?", "--providers", slug).code == 0
    assert "from-the-user" in str(server.calls[0].headers)
