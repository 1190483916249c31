import asyncio
import json
import os
import sqlite3
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crosscheck
from crosscheck.store import scoreboard
from crosscheck.tools.checking.solving.patching import patch_for
from crosscheck.tools.targets.target import Target
from harness.model_server import Reply

ANYTHING = {"kind": "regex_response", "pattern": "."}
PRINTS_42 = {"kind": "shell", "cmd": ["sh"], "expect_stdout_regex": "^42$"}
TOKEN = "ghp_" + "a1" * 18


def answers(server, *texts):
    left = iter(texts)
    server.respond = lambda call: said if isinstance(said := next(left), Reply) else Reply(said)


def standings(repo):
    database = sqlite3.connect(repo.root / ".crosscheck/db.sqlite")
    return {each.provider: (each.wins, each.losses) for each in scoreboard.records(database)}


def test_it_recovers_from_a_wrong_first_attempt_under_a_real_verifier(panel, shell, repo, call):
    answers(panel, "echo $((6 + 7)); echo oops >&2", "```sh\necho $((6 * 7))\n```")
    for _ in range(2):  # the second time from the cache, which must not count again
        result = call("solve", "Print six times seven.", verifier=PRINTS_42, providers=["openai", "gemini"])
    assert (result.solved, result.winning_provider, result.final_proposal) == (True, "gemini", "echo $((6 * 7))")
    first = result.attempts[0].verification
    assert (first.passed, first.stdout, first.isolation) == (False, "13\n", "bubblewrap")
    retry = panel.calls[1].user
    assert all(each in retry for each in ("6 + 7", "13\n", "oops")) and "^42$" not in retry
    assert standings(repo) == {"gemini": (1, 0), "openai": (0, 1)}


def test_a_verifier_that_cannot_run_costs_nothing(panel, bubblewrap, configure, repo, refusal):
    assert refusal("solve", "Go.", verifier=PRINTS_42).code == "SHELL_DISABLED"
    configure("shell.enabled = true\n")
    repo.write({"src/a.py": ""})
    broken = {
        "could not start": {"kind": "shell", "cmd": ["no-such-program"]},
        "cannot see shop.py": {"kind": "shell", "cmd": ["cat", "shop.py"]},
        "cannot see src/": {"kind": "shell", "cmd": ["sh", "-c", "ls src/ && true"]},
        "not valid": {"kind": "regex_response", "pattern": "("},
        "takes no `pattern`": PRINTS_42 | {"pattern": "x"},
    }
    for reason, verifier in broken.items():
        assert reason in refusal("solve", "Go.", verifier=verifier).message
    assert not panel.calls


def test_a_verifier_that_breaks_later_stops_the_loop_and_blames_nobody(panel, shell, sealed, repo, call):
    program = sealed / "bin" / "check"
    program.write_text("#!/bin/sh\n")
    program.chmod(0o755)
    panel.respond = lambda asked: program.unlink()
    result = call("solve", "Go.", verifier={"kind": "shell", "cmd": ["check"]})
    assert (result.solved, result.outcome, len(panel.calls), standings(repo)) == (False, "incomplete", 1, {})


def test_a_cut_reply_is_never_a_solution_and_a_dead_provider_is_asked_once(panel, call):
    answers(panel, Reply(status=401), Reply("yes, but", ending="truncated"), "no", "still no")
    result = call(
        "solve", "Go.", verifier=ANYTHING | {"pattern": "yes"}, providers=["openai", "gemini"], max_attempts=4
    )
    assert [each.provider for each in result.attempts] == ["openai", "gemini", "gemini", "gemini"]
    assert (result.solved, result.final_proposal) == (False, None) and "cut off" in result.attempts[1].error


def test_when_no_model_answers_it_is_an_error(panel, refusal):
    panel.respond = lambda call: Reply(status=401)
    assert refusal("solve", "Go.", verifier=ANYTHING).code == "ALL_PROVIDERS_FAILED"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.txt", b"one\r\n2\r\n", b"one\r\ntwo\r\n"),
        ("a.txt", b"one\n2", b"one\ntwo"),
        ("a.txt", b"\xef\xbb\xbftwo\r\n", b"\xef\xbb\xbfone\r\ntwo\r\n"),
        ("a.txt", b"one\r\n2\n3\n", b"one\r\ntwo\n"),
        ("a.txt", b"[REDACTED_KEY]\n", b"one\ntwo\n"),
        ("a.txt", b"", b"one\ntwo\n"),
        ("new folder/é.txt", None, b"one\ntwo\n"),
    ],
)
def test_the_patch_applies_and_keeps_the_files_conventions(panel, repo, call, name, before, after):
    (Path.home() / ".gitconfig").write_text("[diff]\nnoprefix = true\n[color]\nui = always\n")
    if before is not None:
        (repo.root / name).write_bytes(before)
    answers(panel, "one\ntwo")
    result = call("solve", "Go.", verifier=ANYTHING, target_path=name)
    assert (repo.root / name).read_bytes() == before if before is not None else not (repo.root / name).exists()
    assert Path(result.patch_path).read_bytes() == result.patch.encode()
    repo.git("apply", result.patch_path)
    assert (repo.root / name).read_bytes() == after


@pytest.mark.parametrize(
    ("name", "before", "reply", "after"),
    [
        ("a.py", "", "Here is the file:\n\n```python\nx = 1\n```\n\nDone.", "x = 1\n"),
        ("a.md", "", "```sh\nls\n```\nThen:\n```sh\npwd\n```", "```sh\nls\n```\nThen:\n```sh\npwd\n```\n"),
        ("a.txt", "", "Here are the rules:\nNone.", "Here are the rules:\nNone.\n"),
        ("a.xml", "", "<deliverable>\n1\n</deliverable>", "<deliverable>\n1\n</deliverable>\n"),
        ("a.yml", "\n  a: 1\n  b: 1\n", "\n  a: 1\n  b: 2\n", "\n  a: 1\n  b: 2\n"),
    ],
)
def test_the_patch_has_the_whole_file_and_no_talk(panel, repo, call, name, before, reply, after):
    repo.write({name: before})
    answers(panel, reply)
    repo.git("apply", call("solve", "Go.", verifier=ANYTHING, target_path=name).patch_path)
    assert (repo.root / name).read_text() == after


def test_a_reply_that_is_not_plainly_the_file_is_sent_back(panel, repo, call):
    answers(panel, "It was wrong.\n```py\nx\n```\nor\n```py\ny\n```", "x")
    result = call("solve", "Go.", verifier=ANYTHING, target_path="a.py")
    assert (result.final_proposal, len(result.attempts)) == ("x", 2) and "not the file alone" in panel.calls[1].user


LINES = st.lists(st.sampled_from(["a", "b", "", "-- c", "\f", "d\re", "\\ f"]), max_size=9)


@settings(max_examples=30)
@given(before=LINES, ends=st.lists(st.sampled_from(["\n", "\r\n"]), min_size=9), cut=st.booleans(), after=LINES)
def test_any_patch_applies(tmp_path, before, ends, cut, after):
    content = "".join(map("".join, zip(before, ends, strict=False))) + "z" * cut
    (tmp_path / "f").write_bytes(content.encode())
    proposal = "\n".join([*after, "z"])
    target = Target("f", "f", tmp_path / "f", content)
    if patch := asyncio.run(patch_for(target, target.text, proposal, os.environ)):
        subprocess.run(["git", "apply"], input=patch.encode(), cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "f").read_bytes().decode().replace("\r\n", "\n") == proposal + "\n" * (not cut)


def test_neither_a_secret_nor_its_placeholder_gets_into_a_patch(panel, repo, call):
    repo.write({"app.py": f'key = "{TOKEN}"\nx = 1\ny = 2\n'})
    masked = 'key = "[REDACTED_GITHUB_TOKEN]"'

    def solved_by(proposal):
        answers(panel, proposal)
        return call("solve", "Go.", verifier=ANYTHING, target_path="app.py", fresh=True)

    for proposal in (f"{masked}\nx = 0\ny = 2", f"{masked}\nx = 1\ny = 2\nother_{masked}", "key = None\nx = 1\ny = 2"):
        refused = solved_by(proposal)
        assert (refused.patch, refused.outcome) == (None, "incomplete") and "no patch" in refused.warnings[-1]
    result = solved_by(f"{masked}\nx = 1\ny = 3")
    assert TOKEN not in result.patch + panel.calls[-1].user and "REDACTED" not in result.patch
    repo.git("apply", result.patch_path)
    assert (repo.root / "app.py").read_text() == f'key = "{TOKEN}"\nx = 1\ny = 3\n'


@pytest.mark.parametrize("path", ["../outside.py", ".git/config", ".env", "shop.py/x", "new/", "long.txt"])
def test_a_target_must_be_an_ordinary_file_of_the_repository(panel, repo, refusal, path):
    repo.write({".env": "A=1\n", "long.txt": "line\n" * 30_000})
    assert refusal("solve", "Go.", verifier=ANYTHING, target_path=path) and not panel.calls


def test_a_host_cannot_have_an_ignored_target_sent(panel, repo):
    async def over_mcp():
        async with crosscheck.Runtime(door="mcp") as runtime:
            await crosscheck.solve.call(runtime, {"problem": "Go.", "verifier": ANYTHING, "target_path": "a.local"})

    repo.write({".gitignore": "*.local\n", "a.local": "Private."})
    with pytest.raises(crosscheck.CrosscheckError, match="ignored by git"):
        asyncio.run(over_mcp())


def test_the_command_exits_with_4_when_nothing_passes(panel, cli):
    ran = cli("solve", "Go.", "--verifier", json.dumps(ANYTHING | {"pattern": "^no"}), "--max-attempts", 2)
    assert ran.code == 4 and "✗ attempt 2 · openai" in ran.out and "not solved after 2 attempts" in ran.out
