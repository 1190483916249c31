"""Every way in which a model call goes wrong gets its name, and none of them looks like a clean review."""

import json

import pytest

from crosscheck import CrosscheckError
from crosscheck.backends import api_errors
from harness.model_server import Reply, opinion
from tests.samples import DIVISION

WIRES = ["anthropic", "openai", "gemini"]
CLEAN = opinion().text
QUOTA_CODES = {
    "anthropic": "enforced_spend_limit_reached",
    "openai": "insufficient_quota",
    "gemini": "GenerateRequestsPerDayPerProjectPerModel-FreeTier",
}
OVER_THE_MINUTE = "Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested 90000."
SSE = {"content-type": "text/event-stream"}

# The text of most is a complete, clean review: only the way in which it ends says that it cannot be trusted.
FAULTS = {
    "401": (Reply(status=401), "auth", "failed", 1),
    "429 rate": (Reply("You exceeded your quota; check billing.", status=429), "rate_limit", "failed", 3),
    "429 quota": (Reply(status=429, code="by vendor"), "quota", "failed", 1),
    "500": (Reply(status=500), "server", "failed", 3),
    "error inside a 200": (Reply(CLEAN, "error"), "server", "failed", 3),
    "stream just ends": (Reply(CLEAN, "cut"), "stream_cut", "failed", 3),
    "connection drops": (Reply(CLEAN, "drop"), "stream_cut", "failed", 3),
    "truncation": (Reply(CLEAN, "truncated"), "truncated", "failed", 1),
    "refusal": (Reply(CLEAN, "refusal"), "refusal", "failed", 1),
    "unknown ending": (Reply(CLEAN, "something_new"), "server", "failed", 3),
    "empty reply": (Reply(" \n"), "empty", "invalid_output", 2),
    "prose": (Reply("Looks good to me, no findings."), "invalid_output", "invalid_output", 2),
    "empty object": (Reply("{}"), "invalid_output", "invalid_output", 2),
    "unable": (Reply(CLEAN.replace("true", "false")), "unable", "failed", 1),
    "a web page": (Reply(raw=b"<html>Sign in</html>", headers={"content-type": "text/html"}), "server", "failed", 3),
    "nonsense events": (Reply(raw=b"data: [1]\n\n", headers=SSE), "server", "failed", 3),
}


@pytest.mark.parametrize("vendor", WIRES)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_and_never_approves(panel, repo, review, vendor, fault):
    reply, failure, status, attempts = FAULTS[fault]
    if reply.code:
        reply = Reply(status=reply.status, code=QUOTA_CODES[vendor])
    panel.respond = lambda call: reply if call.vendor == vendor else opinion(DIVISION)

    together = review(skip_judge=True)
    seat = next(seat for seat in together.reviews if seat.reviewer == vendor)
    assert (seat.failure, seat.status, seat.attempts) == (failure, status, attempts)
    assert seat.error and len(panel.calls_for(vendor=vendor)) == attempts
    assert (together.verdict, together.partial) == ("needs-fixes", True)
    assert {source.reviewer for source in together.findings[0].sources} == set(WIRES) - {vendor}

    alone = review(providers=[vendor])
    assert (alone.verdict, alone.coverage.reviewed) == ("incomplete", [])
    assert len(panel.calls_for(vendor=vendor)) == 2 * attempts, "a failure must not be cached"


def test_one_clean_answer_does_not_approve_when_most_of_the_panel_failed(panel, repo, review):
    panel.respond = lambda call: None if call.vendor == "openai" else Reply(status=401)
    assert review().verdict == "incomplete"
    panel.respond = lambda call: Reply(status=401) if call.vendor == "gemini" else None
    result = review()
    assert (result.verdict, result.partial) == ("approve", True)


def test_a_passing_failure_is_retried_and_every_attempt_is_counted(panel, confer):
    replies = iter([Reply(status=529), Reply("Half an ans", "cut"), Reply("Whole.")])
    panel.respond = lambda call: next(replies)
    (answer,) = confer(providers=["anthropic"]).answers
    assert (answer.response, answer.attempts, answer.usage.calls) == ("Whole.", 3, 3)
    assert answer.usage.estimated and answer.usage.prompt_tokens > 1000, "the cut attempt was billed too"


def test_retries_can_be_switched_off(panel, repo, review):
    panel.respond = lambda call: Reply(status=500)
    review(retries=0)
    assert len(panel.calls) == 3


def test_a_retry_after_beyond_the_deadline_is_reported_instead_of_awaited(panel, confer):
    panel.respond = lambda call: Reply(status=429, headers={"retry-after": "3600"}) if call.vendor == "openai" else None
    answer = confer().answers[1]
    assert (answer.error_kind, answer.retry_after_s, answer.attempts) == ("rate_limit", 3600, 1)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "Mon, 01 Jan 2001 00:00:00 GMT"}, 0),
        ({"retry-after": "Mon, 01 Jan 99999999999999999999 00:00:00 GMT"}, None),
        ({"retry-after": "nan"}, None),
    ],
)
def test_the_forms_of_retry_after(headers, seconds):
    assert api_errors.from_status(429, headers, "").retry_after_s == seconds


def test_a_server_that_says_not_to_retry_is_obeyed(panel, repo, review):
    panel.respond = lambda call: Reply(status=500, headers={"x-should-retry": "false"})
    assert review(providers=["anthropic"]).reviews[0].attempts == 1


def test_the_retry_after_invalid_output_quotes_the_errors(panel, repo, review):
    replies = iter([opinion(DIVISION | {"severity": "dire"}), opinion(DIVISION)])
    panel.respond = lambda call: next(replies)
    assert review(providers=["openai"], skip_judge=True).verdict == "needs-fixes"
    first, second = panel.calls
    assert second.user.startswith(first.user) and "'dire' - at `$.findings[0].severity`" in second.user


def test_a_timeout_is_not_retried(panel, repo, review):
    panel.respond = lambda call: opinion(delay=600)
    result = review(providers=["gemini"], timeout="300ms")
    assert (result.verdict, result.reviews[0].status, result.reviews[0].attempts) == ("incomplete", "timed_out", 1)


def test_an_address_where_nothing_answers_is_a_network_failure(panel, confer, monkeypatch):
    panel.__exit__()
    with pytest.raises(CrosscheckError) as raised:
        confer(providers=["openai"])
    (answer,) = raised.value.details["answers"]
    assert (raised.value.code, raised.value.transient) == ("ALL_PROVIDERS_FAILED", True)
    assert (answer["error_kind"], answer["usage"]["cost_usd"]) == ("network", 0)


@pytest.mark.parametrize(
    ("variable", "value"), [("ALL_PROXY", "socks://me:secret@127.0.0.1"), ("SSL_CERT_FILE", "gone.pem")]
)
def test_an_unusable_proxy_or_certificate_setting_is_named(panel, repo, review, monkeypatch, variable, value):
    monkeypatch.setenv("OPENAI_BASE_URL", panel.base_url("openai").replace("http:", "https:"))
    monkeypatch.setenv(variable, value)
    (seat,) = review(providers=["openai"], retries=0).reviews
    assert seat.failure == "network" and variable in seat.error and "secret" not in seat.error


def test_a_key_that_the_server_echoes_is_not_shown(panel, repo, review):
    panel.respond = lambda call: Reply(f"Incorrect key: {call.headers['authorization']}", status=401)
    error = review(providers=["openai"]).reviews[0].error
    assert "dummy-key" not in error and "Check OPENAI_API_KEY" in error


def test_a_redirect_is_not_followed(panel, repo, review):
    elsewhere = f"{panel.base_url('xai')}/chat/completions"
    panel.respond = lambda call: Reply(status=307, headers={"location": elsewhere})
    assert review(providers=["openai"]).reviews[0].failure == "client"
    assert not panel.calls_for(vendor="xai")


def test_a_truncated_answer_is_kept_marked_and_not_cached(panel, confer):
    panel.respond = lambda call: Reply("It dep", "truncated")
    for _ in range(2):
        (answer,) = confer(providers=["openai"]).answers
        assert (answer.response, answer.truncated, answer.error, answer.cache_hit) == ("It dep", True, None, False)


def test_a_cap_spent_on_thinking_says_so(panel, repo, review):
    panel.respond = lambda call: Reply("", "truncated")
    assert "still thinking" in review(providers=["anthropic"]).reviews[0].error


@pytest.mark.parametrize(
    ("vendor", "status", "body", "headers", "failure"),
    [
        ("gemini", 400, {"error": {"code": 400, "details": [{"reason": "API_KEY_INVALID"}]}}, {}, "auth"),
        ("gemini", 200, {"promptFeedback": {"blockReason": "OTHER"}}, {}, "refusal"),
        ("openai", 400, {"error": {"code": "context_length_exceeded"}}, {}, "too_large"),
        ("openai", 429, {"error": {"code": "project_spend_limit_exceeded"}}, {}, "quota"),
        ("openai", 404, {"error": {"message": "No such model"}}, {}, "client"),
        ("openrouter", 402, {"error": {"code": 402}}, {}, "quota"),
        ("openrouter", 402, {"error": {"code": 402}}, {"retry-after": "0"}, "rate_limit"),
        ("openrouter", 200, {"error": {"code": 429, "message": "Upstream"}}, {}, "rate_limit"),
        ("openrouter", 403, {"error": {"metadata": {"error_type": "content_policy_violation"}}}, {}, "refusal"),
        ("openrouter", 400, {"error": {"metadata": {"raw": "prompt is too long"}}}, {}, "too_large"),
        ("groq", 413, {"error": {"code": "rate_limit_exceeded", "message": OVER_THE_MINUTE}}, {}, "too_large"),
        ("openai", 429, {"error": {"code": "rate_limit_exceeded", "message": OVER_THE_MINUTE}}, {}, "too_large"),
        ("anthropic", 400, {"error": {"message": "Your credit balance is too low to access the API."}}, {}, "quota"),
        ("anthropic", 400, {"error": {"message": "prompt is too long: 1200000 tokens > 1000000"}}, {}, "too_large"),
        ("anthropic", 409, {"error": {"type": "conflict_error"}}, {}, "server"),
        ("xai", 400, {"code": "invalid-argument", "error": "Incorrect API key provided: xa***jU."}, {}, "auth"),
        ("xai", 429, {"error": "Your team has either used all available credits or reached its limit."}, {}, "quota"),
        ("xai", 400, {"error": "A lone surrogate: \ud800"}, {}, "client"),
        ("groq", 400, {"error": {"code": "json_validate_failed"}}, {}, "invalid_output"),
        ("mistral", 422, {"detail": [{"msg": "bad"}]}, {}, "client"),
        ("xai", 502, "<html>", {}, "server"),
    ],
)
def test_vendor_error_bodies(server, keys, repo, review, vendor, status, body, headers, failure):
    keys(vendor)
    server.respond = lambda call: Reply(status=status, raw=json.dumps(body).encode(), headers=headers)
    assert review().reviews[0].failure == failure
