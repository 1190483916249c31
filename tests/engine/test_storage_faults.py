"""A database that is locked, damaged or replaced while it is in use."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

import crosscheck
from harness.model_server import Reply


@pytest.fixture
def path(tmp_path, monkeypatch, panel, confer):
    monkeypatch.setenv("CROSSCHECK_DB_PATH", str(tmp_path / "db"))
    confer("First?", providers="openai")
    return tmp_path / "db"


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def in_one_runtime(script):
    async def run():
        async with crosscheck.Runtime() as runtime:
            await script(
                runtime, lambda text: crosscheck.confer.call(runtime, {"question": text, "providers": "openai"})
            )

    asyncio.run(run())


def test_what_is_spent_under_a_lock_counts_and_is_recorded_once_it_lifts(path, panel, configure):
    configure("circuit_breakers.max_day_cost_usd = 1")
    panel.respond = lambda call: Reply("Yes.", completion_tokens=100_000)

    async def script(runtime, ask):
        runtime.database(path).execute("PRAGMA busy_timeout = 1")
        with closing(sqlite3.connect(path)) as other:
            other.execute("BEGIN IMMEDIATE")
            result = await ask("Dear?")
            assert result.answers[0].response == "Yes." and "holds it locked" in result.warnings[0]
            with pytest.raises(crosscheck.CrosscheckError, match="max_day_cost_usd"):
                await ask("More?")
        configure()
        await ask("Now?")

    in_one_runtime(script)
    assert execute(path, "SELECT count(*) FROM calls") == [(3,)]


def test_a_database_that_another_process_replaces_is_taken_up(path, cli):
    async def script(runtime, ask):
        await ask("Before?")
        path.unlink()
        assert cli("confer", "Elsewhere?", "--providers", "openai").code == 0
        assert not (await ask("After?")).warnings

    in_one_runtime(script)
    assert execute(path, "SELECT count(*) FROM calls") == [(2,)]
    assert execute(path, "PRAGMA integrity_check") == [("ok",)]


def test_damage_in_the_middle_of_a_call_stops_it_and_keeps_the_answers(path, panel, refusal):
    def respond(call):
        execute(path, "DROP TABLE IF EXISTS calls")
        return Reply("Paid for.")

    panel.respond = respond
    error = refusal("debate", "Which?", providers=["openai", "gemini"])
    assert error.code == "STORAGE_FAILED" and str(path) in error.message and "Paid for." in str(error.details)


def test_any_tool_names_a_damaged_database_and_the_remedy(path, repo, refusal):
    content = path.read_bytes()
    path.write_bytes(content[:12288].ljust(len(content), b"?"))
    for error in (refusal("findings"), refusal("delegate", "confer", via="openai", args={"question": "Q?"})):
        assert error.code == "STORAGE_FAILED" and str(path) in error.message and "move it away" in error.hint
