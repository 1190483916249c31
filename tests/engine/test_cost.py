import asyncio
import json
import sqlite3
import threading

import pytest

import crosscheck
from crosscheck import CrosscheckError
from crosscheck.engine.fan_out import both
from crosscheck.engine.operation import operation
from crosscheck.engine.result import Result
from harness.model_server import Reply, opinion
from tests.samples import DIVISION


def test_cost_follows_the_published_prices(panel, confer):
    panel.respond = lambda call: Reply("Yes.", prompt_tokens=10_000, completion_tokens=1000, cached_tokens=4000)
    (answer,) = confer(providers=["openai"]).answers
    # 6,000 at $2, 4,000 cached at $0.10 and 1,000 out at $10, per million.
    assert answer.usage.cost_usd == pytest.approx(0.012 + 0.0004 + 0.01)


def test_all_three_formats_count_tokens_alike(panel, confer):
    panel.respond = lambda call: Reply("Yes.", prompt_tokens=900, completion_tokens=51, cached_tokens=300)
    usages = {(a.usage.prompt_tokens, a.usage.completion_tokens, a.usage.cached_tokens) for a in confer().answers}
    assert usages == {(900, 51, 300)}


@pytest.mark.parametrize(
    ("vendor", "extra", "cost", "completion"),
    [
        ("openrouter", {"cost": 0.5}, 0.5, 200),
        ("xai", {"cost_in_usd_ticks": 2_500_000_000, "total_tokens": 1700}, 0.25, 700),
    ],
)
def test_a_cost_that_the_vendor_reports_wins(server, keys, confer, vendor, extra, cost, completion):
    keys(vendor)
    server.respond = lambda call: Reply("Yes.", extra_usage=extra)
    usage = confer().usage
    assert (usage.cost_usd, usage.completion_tokens) == (cost, completion)


def test_a_pricing_file_overrides(panel, confer, tmp_path, monkeypatch):
    prices = {"_tiers": {}, "openai": {"ours": {"prompt_per_1k": 0.01, "completion_per_1k": 0.1}}}
    (tmp_path / "p.json").write_text(json.dumps(prices), encoding="utf-8-sig")
    monkeypatch.setenv("CROSSCHECK_PRICING_PATH", str(tmp_path / "p.json"))
    assert confer(providers=["openai:ours"]).usage.cost_usd == pytest.approx(0.03)


def test_an_unpriced_model_is_unknown_in_the_result_and_flat_rate_in_the_limit(panel, repo, confer):
    usage = confer(providers=["openai:brand-new", "anthropic"]).usage
    assert (usage.cost_usd, usage.estimated) == (None, True)
    rows = sqlite3.connect(repo.root / ".crosscheck/db.sqlite").execute(
        "SELECT cost_usd, charged_usd FROM calls WHERE model = 'brand-new'"
    )
    assert rows.fetchall() == [(None, pytest.approx(0.005 + 0.005))]
    with pytest.raises(CrosscheckError, match="cost limit"):
        confer("Another?", providers=["openai:brand-new"], max_cost_usd=0.05)


def test_an_estimate_over_the_limit_is_refused_before_anything_is_sent(panel, repo, cli):
    ran = cli("review", "--max-cost", "0.01", "--json")
    assert (ran.code, ran.json["error_code"], panel.calls) == (2, "CIRCUIT_BREAKER_TRIPPED", [])
    assert ran.json["config_key"] == "circuit_breakers.max_call_cost_usd"


def test_what_the_cache_will_answer_is_not_in_the_estimate(panel, repo, review):
    review()
    assert review(max_cost_usd=0.0001).verdict == "approve"


def test_real_spend_stops_the_judging_and_keeps_the_findings(panel, repo, review):
    panel.respond = lambda call: opinion(DIVISION, completion_tokens=100_000)
    result = review(providers=["openai"], max_cost_usd=0.5)
    assert (result.verdict, len(panel.calls), result.judges[0].failure) == ("needs-fixes", 1, "cost_limit")


def test_the_daily_limit_counts_earlier_runs(panel, configure, confer):
    configure("circuit_breakers.max_day_cost_usd = 1")
    panel.respond = lambda call: Reply("Yes.", completion_tokens=99_000)
    confer(providers=["openai"])
    with pytest.raises(CrosscheckError) as raised:
        confer("And now?", providers=["openai"])
    assert (raised.value.details["breaker"], len(panel.calls)) == ("max_day_cost_usd", 1)


@pytest.mark.parametrize(("completion_tokens", "answered"), [(10, 4), (5000, 1)])
def test_calls_that_start_at_once_cannot_overshoot_together(panel, configure, completion_tokens, answered):
    """Each reserves about $0.04 of $0.07, so they go in turn, and only real spend turns one away."""
    configure("circuit_breakers.max_day_cost_usd = 0.07")
    in_flight = threading.Semaphore(1)
    overlaps = []

    def respond(call):
        overlaps.append(not in_flight.acquire(blocking=False))
        panel.closing.wait(0.05)
        in_flight.release()
        return Reply("Yes.", completion_tokens=completion_tokens)

    async def four_at_once():
        async with crosscheck.Runtime() as runtime:
            calls = (crosscheck.confer.call(runtime, {"question": f"{n}?", "providers": ["openai"]}) for n in range(4))
            return await asyncio.gather(*calls, return_exceptions=True)

    panel.respond = respond
    results = asyncio.run(four_at_once())
    assert overlaps == [False] * answered
    assert [r.code for r in results if isinstance(r, Exception)] == ["CIRCUIT_BREAKER_TRIPPED"] * (4 - answered)


def test_a_session_adds_up_its_calls(panel, confer):
    first = confer(providers=["openai"], session_id="s")
    confer("Elsewhere?", providers=["openai"], session_id="t")
    totals = confer(providers=["openai", "gemini:unpriced"], session_id="s").session
    assert (totals.calls, totals.cache_hits, totals.total_tokens, totals.total_cost_usd) == (2, 1, 2400, None)
    assert (first.session.total_cost_usd, totals.started_at) == (0.004, first.session.started_at)


@pytest.mark.parametrize(
    ("breaker", "limit"),
    [("max_session_cost_usd", 0.5), ("max_session_tokens", 50_000), ("max_session_wall_seconds", 1)],
)
def test_a_sessions_limits_bind_that_session_only(panel, configure, confer, refusal, breaker, limit):
    configure(f"circuit_breakers.{breaker} = {limit}")
    panel.respond = lambda call: Reply("Yes.", completion_tokens=50_000, delay=1 if "wall" in breaker else 0)
    confer(providers=["openai"], session_id="s")
    error = refusal("confer", "More?", providers=["openai"], session_id="s")
    assert (error.details["config_key"], error.details["session_id"], len(panel.calls)) == (
        f"circuit_breakers.{breaker}",
        "s",
        1,
    )
    panel.respond = lambda call: None
    assert confer("More?", providers=["openai"], session_id="t").answers


def test_a_shared_breaker_fails_the_call_but_not_a_stage_that_was_answered(panel, configure):
    configure("circuit_breakers.max_day_cost_usd = 0.5")
    refused, answered = threading.Event(), []

    def respond(call):
        if call.vendor == "gemini":
            refused.wait(60)
        return Reply("Yes.", completion_tokens=100_000)

    async def too_dear(run):
        await asyncio.to_thread(panel.wait_for_calls, 1)
        with pytest.raises(CrosscheckError, match="max_day_cost_usd"):
            await crosscheck.debate.within(run, "Dear?", providers=["openai", "anthropic"])
        refused.set()

    @operation("reads")
    async def stages(run):
        slow, _ = await both(crosscheck.confer.within(run, "Slow?", providers=["gemini"]), too_dear(run))
        answered.extend(each.response for each in slow.answers)
        return Result()

    panel.respond = respond
    with pytest.raises(CrosscheckError, match="max_day_cost_usd"):
        asyncio.run(stages())
    assert answered == ["Yes."]
