import pytest

from harness.model_server import Reply, opinion
from tests.samples import DIVISION


@pytest.fixture
def delegate(panel, call):
    return lambda **more: call("delegate", "confer", **{"via": "gemini", "args": {"question": "?"}} | more)


def test_everything_goes_to_the_one_provider(panel, repo, configure, call):
    configure('review.judge = "anthropic"')
    panel.respond = lambda asked: opinion(DIVISION) if asked.purpose == "review" else None
    result = call("delegate", "review", via="gemini", args={"providers": ["openai"], "all": True}, session_id="s")
    assert (result.result.verdict, {each.vendor for each in panel.calls}) == ("needs-fixes", {"gemini"})
    assert result.usage.calls == result.result.usage.calls == result.session.calls == 3


def test_quotas_count_only_what_was_accepted(configure, delegate):
    configure("delegation = { max_per_session = 1, max_per_requester = 2 }")
    results = [delegate(session_id=session, requested_by="me") for session in "aabc"]
    assert [each.reason for each in results] == [
        None,
        "quota_exhausted_for_session",
        None,
        "quota_exhausted_for_requester",
    ]
    assert [(each.quota.session_used, each.quota.requester_remaining) for each in results] == [
        (1, 1),
        (1, 1),
        (1, 0),
        (0, 0),
    ]
    assert (results[1].result, results[1].outcome, delegate(requested_by="you").accepted) == (None, "incomplete", True)


def test_a_call_that_could_never_run_uses_no_quota(delegate, refusal):
    assert "question" in refusal("delegate", "confer", via="gemini", args={}).message
    assert refusal("delegate", "confer", via="gemni", args={"question": "?"}).hint == "Did you mean `gemini`?"
    assert delegate().quota.requester_used == 1


def test_a_provider_that_cannot_take_it_is_a_recorded_refusal(panel, configure, delegate, call):
    configure('provider_allowlist = ["openai", "xai"]')
    blocked, keyless = delegate(), delegate(via="xai")
    assert (blocked.reason, keyless.reason) == ("blocked_by_allowlist", "provider_unavailable")
    assert "XAI_API_KEY" in keyless.warnings[0] and keyless.quota.requester_used == 0 and not panel.calls
    assert {each.provider: each.delegations_refused for each in call("scoreboard").providers} == {"gemini": 1, "xai": 1}


def test_the_inner_call_cannot_raise_the_outer_ones_limit(panel, refusal):
    panel.respond = lambda asked: Reply("Yes.")
    error = refusal("delegate", "confer", via="gemini", args={"question": "?", "max_cost_usd": 5}, max_cost_usd=0.001)
    assert (error.code, panel.calls) == ("CIRCUIT_BREAKER_TRIPPED", [])
