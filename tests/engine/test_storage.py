import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from crosscheck import CrosscheckError
from crosscheck.settings.model import Cache
from crosscheck.store import cache, database
from harness.model_server import Reply


def rows(path, query):
    return sqlite3.connect(path).execute(query).fetchall()


def test_every_attempt_and_cache_hit_is_recorded(panel, repo, confer):
    replies = iter([Reply(status=500), Reply("Yes.")])
    panel.respond = lambda call: next(replies)
    confer(providers=["openai"], session_id="s-1")
    confer(providers=["openai"])
    query = "SELECT tool, purpose, provider, session_id, failure, cache_hit, prompt_tokens FROM calls ORDER BY id"
    assert rows(repo.root / ".crosscheck/db.sqlite", query) == [
        ("confer", "confer", "openai", "s-1", "server", 0, 0),
        ("confer", "confer", "openai", "s-1", None, 0, 1000),
        ("confer", "confer", "openai", None, None, 1, 0),
    ]


def test_the_cache_answers_only_the_very_same_request(panel, confer, monkeypatch):
    def is_hit(question="At 10:00?", **arguments):
        return confer(question, **{"providers": ["openai"]} | arguments).answers[0].cache_hit

    assert [is_hit(), is_hit()] == [False, True]
    assert confer("At 10:00?", providers=["openai"]).usage.cost_usd == 0
    changes = [
        {"question": "At 10:01?"},
        {"context": "x"},
        {"effort": "low"},
        {"providers": ["openai:o3"]},
        {"fresh": True},
    ]
    assert not any(is_hit(**change) for change in changes)
    monkeypatch.setenv("OPENAI_BASE_URL", panel.base_url("xai"))
    assert not is_hit()


def test_cache_age_counts_from_the_write_and_eviction_from_the_last_use(tmp_path):
    db, limits = database.open_database(tmp_path / "db"), Cache(ttl_seconds=100, max_entries=2)
    cache.put(db, limits, "a", b"1", now=0)
    cache.put(db, limits, "b", b"2", now=1)
    assert cache.get(db, limits, "a", now=50) == b"1"
    cache.put(db, limits, "c", b"3", now=60)
    assert [cache.get(db, limits, key, now=70) for key in "abc"] == [b"1", None, b"3"]
    assert [cache.get(db, limits, key, now=101) for key in "ac"] == [None, b"3"]


def test_a_migration_keeps_the_rows_and_a_failed_one_changes_nothing(tmp_path, monkeypatch):
    path, current = tmp_path / "db", database.MIGRATIONS
    cache.put(database.open_database(path), Cache(), "key", b"reply", now=0)
    add = "ALTER TABLE replies ADD COLUMN note TEXT"
    monkeypatch.setattr(database, "MIGRATIONS", (*current, (add, "NOT SQL")))
    with pytest.raises(CrosscheckError):
        database.open_database(path)
    assert rows(path, "PRAGMA user_version") == [(len(current),)]
    monkeypatch.setattr(database, "MIGRATIONS", (*current, (add,)))
    database.open_database(path)
    assert rows(path, "SELECT reply, note FROM replies") == [(b"reply", None)]
    monkeypatch.setattr(database, "MIGRATIONS", current)
    with pytest.raises(CrosscheckError, match="newer crosscheck"):
        database.open_database(path)


def test_first_runs_that_start_together_lose_nothing(panel, repo, cli):
    with ThreadPoolExecutor(4) as pool:
        assert [ran.code for ran in pool.map(lambda n: cli("confer", f"Question {n}"), range(4))] == [0] * 4
    assert rows(repo.root / ".crosscheck/db.sqlite", "SELECT count(*) FROM calls") == [(12,)]


def test_a_damaged_database_is_named_and_left_alone(panel, repo, review, monkeypatch):
    repo.write({".crosscheck/db.sqlite": b"not a database" * 100})
    with pytest.raises(CrosscheckError, match=r"db\.sqlite.*CROSSCHECK_DB_DISABLED"):
        review()
    monkeypatch.setenv("CROSSCHECK_DB_DISABLED", "1")
    assert review().verdict == "approve"
    assert (repo.root / ".crosscheck/db.sqlite").read_bytes().startswith(b"not a database")


def test_state_is_private_and_invisible_to_git(panel, repo, review):
    before = repo.git("status", "--porcelain")
    review()
    assert repo.git("status", "--porcelain") == before
    assert (repo.root / ".crosscheck").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("how", ["tracked", "linked", "holds a link"])
def test_state_that_came_with_the_repository_is_not_used(panel, repo, review, tmp_path, how):
    outside = tmp_path / "outside"
    outside.mkdir()
    if how == "tracked":
        repo.write({".crosscheck/db.sqlite": b"planted\0"})
        repo.git("add", "--force", ".crosscheck")
    elif how == "linked":
        (repo.root / ".crosscheck").symlink_to(outside)
    else:
        (repo.root / ".crosscheck").mkdir()
        (repo.root / ".crosscheck/runs").symlink_to(outside)
    result = review()
    assert Path(result.run_dir).is_relative_to(os.environ["HOME"]) and "state is kept in" in result.warnings[0]
    assert not list(outside.iterdir())


def test_outside_a_repository_nothing_is_written_to_the_current_folder(panel, confer):
    confer()
    assert not list(Path.cwd().iterdir()) and list(Path.home().rglob("db.sqlite"))
