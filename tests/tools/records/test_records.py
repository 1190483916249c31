"""`explain`, `scoreboard`, and the router behind `recommend_panel`."""

import os
import subprocess
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.router import ranking
from crosscheck.store import calls, scoreboard
from crosscheck.store.database import open_database
from harness.model_server import Reply
from harness.sealed import installed


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSCHECK_DB_PATH", str(tmp_path / "db.sqlite"))
    with closing(open_database(tmp_path / "db.sqlite")) as opened:
        yield opened


@pytest.fixture
def called(database):
    def record(provider, times=1, **fields):
        usual = dict.fromkeys(calls.CallRecord.__struct_fields__, 0) | {
            "failure": None,
            "session_id": None,
            "model": "m",
        }
        usual |= {"at": time.time(), "run_id": "r", "tool": "confer", "purpose": "confer", "provider": provider}
        for _ in range(times):
            calls.record(database, calls.CallRecord(**usual | fields))

    return record


def scores(result):
    return [(each.provider, each.score) for each in result.recommended]


def test_the_router_weighs_reliability_cost_and_record(panel, keys, database, called, call):
    keys("xai", "groq", "mistral")
    called("anthropic", 4, cost_usd=0.05)
    called("openai", 3, cost_usd=0.01, elapsed_ms=400)
    called("openai", failure="server")
    called("gemini", 2, cost_usd=0.02)
    called("xai", cost_usd=None)
    called("groq", 2, failure="auth")
    for ignored in ({"cache_hit": True}, {"failure": "cancelled"}, {"purpose": "audit"}, {"at": time.time() - 3e6}):
        called("mistral", **ignored)
    for about in "abc":
        scoreboard.record_outcome(database, about, ["anthropic"], True, 0)

    result = call("recommend_panel", "confer", n=9)
    assert scores(result) == [
        ("gemini", 0.875),  # 0.6 + 0.3 * 3/4 + 0.05
        ("openai", 0.8),  # 0.6 * 3/4 + 0.3 + 0.05
        ("anthropic", 0.68),  # 0.6 + 0 + 0.1 * 4/5
        ("xai", 0.65),  # a price that is not known is not a low one
        ("mistral", 0.5),
        ("groq", 0.05),  # and nor is failing for free
    ]
    second = result.recommended[1]
    assert (second.error_rate, second.calls, second.avg_cost_usd, second.avg_wall_ms) == (0.25, 4, 0.01, 300)
    assert (result.meta.history_calls, result.meta.cold_start, result.meta.n_available) == (13, False, 6)
    assert [each.provider for each in call("confer", "Well?", auto_panel=True).answers] == ["gemini", "openai"]


def test_under_five_calls_the_order_is_by_weight_and_name(panel, database, called, call, cli):
    called("openai", 4, failure="server")
    scoreboard.record_outcome(database, "a", ["openai"], True, 0)
    assert scores(call("recommend_panel", "confer", n=3)) == [("openai", 0.6667), ("anthropic", 0.5), ("gemini", 0.5)]
    called("openai", failure="server")
    assert scores(call("recommend_panel", "confer", exclude=["gemini"])) == [("anthropic", 0.5), ("openai", 0.0667)]
    assert "There is a history for confer" in cli("recommend-panel", "confr").out


def test_every_known_provider_can_be_considered_within_the_allowlist(configure, call, refusal):
    configure('provider_allowlist = ["openai", "xai", "groq", "coderabbit"]')
    assert refusal("recommend_panel", "confer").code == "NO_PROVIDERS_AVAILABLE"
    result = call("recommend_panel", "confer", n=9, available_only=False, exclude=["xai"])
    assert scores(result) == [("groq", 0.5), ("openai", 0.5)]


class Named:
    def __init__(self, name):
        self.name = name


SHARE = st.integers(0, 10).map(lambda tenths: tenths / 10)


@given(st.lists(st.tuples(SHARE, SHARE, SHARE), min_size=2, max_size=5))
def test_one_that_is_no_better_in_any_way_never_scores_higher(rows):
    given_ = {str(number): row for number, row in enumerate(rows)}
    histories = {name: calls.History(5, errors, cost, 0) for name, (errors, cost, _) in given_.items()}
    weights = {name: 1 - wrong for name, (_, _, wrong) in given_.items()}
    standings = ranking([Panelist(name, Named(name), None) for name in given_], histories, weights).candidates
    score = {each.panelist.name: each.score for each in standings}
    assert list(score.values()) == sorted(score.values(), reverse=True)
    for one, ours in given_.items():
        assert 0 <= score[one] <= 1
        for other, theirs in given_.items():
            assert score[one] <= score[other] or any(map(float.__lt__, ours, theirs))


def test_the_scoreboard(panel, configure, database, called, call, cli):
    configure("delegation.max_per_session = 1")
    for _ in range(2):
        call("delegate", "confer", via="gemini", args={"question": "Well?"}, session_id="s")
    for about, won in (("a", True), ("b", True), ("c", True), ("c", False)):
        scoreboard.record_outcome(database, about, ["openai"], won, time.time())
    called("openai", 3, tool="solve", run_id="never answered", failure="server")
    called("openai", tool="bench", run_id="recovered", failure="server")
    called("openai", tool="bench", run_id="recovered")
    called("openai", failure="server")

    board = call("scoreboard", recent_limit=4)
    rows = [
        (p.provider, p.weight, p.wins, p.losses, p.abstains, p.delegations_accepted, p.delegations_refused)
        for p in board.providers
    ]
    assert rows == [("openai", 0.6, 2, 1, 1, 0, 0), ("gemini", 0.5, 0, 0, 0, 1, 1)]
    assert [each.event for each in board.recent_events] == ["loss", "win", "win", "delegation_refused"]
    assert (board.totals.sessions, board.totals.delegations) == (1, 2)
    shown = cli("scoreboard", "--top-k", 1).out
    assert "openai      0.60     2       1" in shown and "gemini" not in shown


def test_explain_adds_up_to_what_the_calls_reported(panel, call, refusal):
    panel.respond = lambda asked: Reply(status=401) if asked.vendor == "gemini" else None
    call("confer", "Shard?", session_id="s")
    call("confer", "Shard?", providers=["openai"], session_id="s")
    call("confer", "Other?", session_id="other")
    reported = call("debate", "Shard?", providers=["anthropic", "openai"], max_rounds=1, session_id="s").session

    whole = call("explain", "s")
    assert (whole.totals.calls, whole.totals.cache_hits, whole.totals.cost_usd) == (6, 1, reported.total_cost_usd)
    assert {name: each.calls for name, each in whole.by_purpose.items()} == {"confer": 3, "debate": 2, "synth": 1}
    assert [each.tool for each in whole.transcripts] == ["confer", "confer", "debate"]
    assert whole.text.isascii() and "[auth]" in whole.text and "from the cache" in whole.text

    part = call("explain", "s", only_provider=["OpenAI"], only_purpose=["confer", "synth"], max_transcripts=1)
    assert (part.totals.calls, part.totals.prompt_tokens, [each.cache_hit for each in part.rows]) == (1, 1000, [True])
    assert "latest 1 of 2" in part.warnings[0]
    assert refusal("explain", "typo").hint == "The latest sessions are s, other."


def test_explain_shows_what_a_killed_call_paid_for(panel, cli):
    panel.respond = lambda asked: Reply("Late.", delay=60) if len(panel.calls) > 2 else None
    argv = [installed("crosscheck"), "debate", "Shard?", "--providers", "openai,gemini", "--session-id", "s"]
    with subprocess.Popen(argv, env=os.environ, stderr=subprocess.DEVNULL) as process:
        panel.wait_for_calls(3)
        process.kill()
    shown = cli("explain", "s").out
    assert shown.startswith("s: 2 model calls, 2,000 in, 400 out")
    assert "`-- debate [unfinished]" in shown
