import json
import sqlite3
import threading

import pytest

from crosscheck.store import scoreboard
from harness.model_server import Reply, opinion

BUG = {"title": "Divides by zero", "severity": "high", "file": "shop.py", "line": 1, "explanation": "When empty."}


@pytest.fixture
def golden(repo):
    def write(name, tool_call="confer", expects="yes", verifiers=None, **args):
        verifiers = verifiers or [{"kind": "contains", "value": expects}]
        content = {"name": name, "tool_call": tool_call, "args": args, "verifiers": verifiers}
        repo.write({f".crosscheck/goldens/{name}.json": json.dumps(content)})

    return write


def statuses(result, provider):
    return {each.name: each.status for each in result.results_by_provider[provider].details}


def test_providers_are_ranked_in_parallel_without_the_cache_and_feed_the_scoreboard(panel, repo, golden, call):
    golden("sum", question="What is 6 * 7?", expects="42")
    golden("echo", question="Say zebra.", expects="zebra")
    everyone = threading.Barrier(6, timeout=60)
    said = {"openai": Reply("42, zebra"), "gemini": Reply("42"), "anthropic": Reply(status=401)}
    panel.respond = lambda asked: (everyone.wait(), said[asked.vendor])[1]
    for _ in range(2):
        result = call("bench")
    assert [(each.provider, each.score) for each in result.ranking] == [
        ("openai", 1),
        ("gemini", 0.5),
        ("anthropic", None),
    ]
    assert statuses(result, "gemini") == {"echo": "failed", "sum": "passed"}
    assert (result.outcome, result.usage.calls, len(panel.calls)) == ("incomplete", 6, 12)
    records = scoreboard.records(sqlite3.connect(repo.root / ".crosscheck/db.sqlite"))
    assert [(each.provider, each.wins, each.losses) for each in records] == [("openai", 2, 0), ("gemini", 1, 1)]


def test_a_review_is_done_by_one_provider_and_leaves_the_repository_as_it_was(panel, repo, golden, configure, call):
    call("review", providers=["gemini"])
    state = repo.root / ".crosscheck"

    def history():
        tables = ("findings", "memos", "latest_runs")
        rows = [sqlite3.connect(state / "db.sqlite").execute(f"SELECT * FROM {each}").fetchall() for each in tables]
        return rows, list((state / "runs").iterdir())

    before = history()
    configure('review.judge = "gemini"\n')
    found = BUG | {"quote": (repo.root / "shop.py").read_text().splitlines()[0]}
    panel.respond = lambda asked: opinion(found) if asked.purpose == "review" else None
    panel.calls.clear()
    golden("finds", "review", expects="by zero", path=["shop.py"])
    golden("echo", "review", expects=found["quote"], path=["shop.py"])
    result = call("bench", providers=["openai"])
    assert statuses(result, "openai") == {"finds": "passed", "echo": "failed"}
    assert {each.vendor for each in panel.calls} == {"openai"} and panel.calls_for("judge")
    assert history() == before and not result.warnings


def test_what_crosscheck_finds_by_itself_earns_the_model_nothing(panel, repo, golden, call):
    repo.write({"keys.py": f'key = "ghp_{"a1" * 18}"\n'})
    golden("secret", "review", verifiers=[{"kind": "regex_match", "value": r"keys\.py"}], path=["keys.py"])
    assert call("review", path=["keys.py"]).findings
    assert statuses(call("bench", providers=["openai"]), "openai") == {"secret": "failed"}


def test_work_that_was_not_finished_is_errored_not_passed(panel, golden, call, refusal):
    clean = [{"kind": "not_contains", "value": "bug"}]
    golden("unread", "review", verifiers=clean, snippet="x = 1")
    golden("empty", "review", verifiers=clean, path=["README.md"])
    golden("cut", verifiers=clean, question="Long?")
    golden("fine", verifiers=clean, question="Short?")
    panel.respond = lambda asked: Reply("Fine.", ending="truncated" if "Long" in asked.user else "done")
    ends = statuses(call("bench", providers=["openai"]), "openai")
    assert ends == {"cut": "errored", "empty": "errored", "fine": "passed", "unread": "errored"}
    assert refusal("bench", filter="UNRE").code == "ALL_PROVIDERS_FAILED"


def test_a_golden_cannot_reach_beyond_its_question(panel, repo, golden, tmp_path, cli):
    (tmp_path / "private.txt").write_text("private")
    (repo.root / "link").symlink_to(tmp_path)
    golden("good", question="Fine?", files=["README.md"])
    golden("outside", question="?", files=[str(tmp_path / "private.txt")])
    golden("linked", "review", kind="plan", plan_file="link/private.txt")
    repo.write({".gitignore": "local.yml\n", "local.yml": "private"})
    golden("ignored", question="?", files=["local.yml"])
    golden("ignored plan", "review", kind="plan", plan_file="local.yml")
    golden("chooses", question="?", providers=["gemini"])
    golden("spends", question="?", max_cost_usd=1000)
    golden("writes", "review", run_dir="out")
    golden("runs", question="?", verifiers=[{"kind": "shell", "cmd": "true"}])
    golden("pattern", question="?", verifiers=[{"kind": "regex_match", "value": "("}])
    repo.write({".crosscheck/goldens/broken.json": "{", ".crosscheck/goldens/._good.json": "\0"})
    (repo.root / ".crosscheck/goldens/good.json").rename(repo.root / ".crosscheck/goldens/GOOD.JSON")
    ran = cli("bench", "--providers", "openai", cwd=repo.root / ".crosscheck")
    assert (ran.code, len(panel.calls), ran.out.count("\n? ")) == (1, 1, 10)
    assert "openai · 100% · 1 of 1 passed" in ran.out and "A shop." in panel.calls[0].user


def test_the_cost_limit_binds_all_runs_together(panel, golden, refusal):
    for number in range(30):
        golden(f"g{number}", question=f"{number}?")
    panel.respond = lambda asked: Reply("yes", completion_tokens=4000)
    error = refusal("bench", providers=["anthropic"], max_cost_usd=0.3)
    assert error.code == "CIRCUIT_BREAKER_TRIPPED" and 0 < len(panel.calls) < 30
    assert error.details["results_by_provider"]["anthropic"]["errored"] >= 30 - len(panel.calls)


def test_no_goldens_is_an_error_that_shows_one(panel, repo, refusal):
    assert '"verifiers"' in refusal("bench").hint
