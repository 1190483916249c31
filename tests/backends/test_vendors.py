import json
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from hypothesis import given
from hypothesis import strategies as st

from crosscheck import CrosscheckError
from crosscheck.backends import api_errors
from crosscheck.backends.vendors import VENDORS
from harness.model_server import Reply, opinion
from tests.malformed import JSON
from tests.samples import DIVISION

NAMES = [vendor.name for vendor in VENDORS]
# A weekday morning, when no vendor's off-peak discount applies.
LISTED_AT = datetime(2027, 1, 5, 7, tzinfo=UTC)


@pytest.mark.parametrize("vendor", VENDORS, ids=NAMES)
def test_default_models_are_current_and_their_list_prices_right(vendor):
    for model, listing in vendor.models.items():
        usage = Usage(input_tokens=1000, output_tokens=1000)
        price = calc_price(usage, model, provider_id=vendor.price_id, genai_request_timestamp=LISTED_AT)
        assert (price.model.id, bool(price.model.deprecated)) == (model, False)
        assert listing.window == price.model.context_window
        assert listing.usd_per_mtok == pytest.approx(
            (float(price.input_price * 1000), float(price.output_price * 1000))
        )


@pytest.mark.parametrize("vendor", NAMES)
def test_one_key_is_enough_for_a_whole_review(server, keys, repo, review, vendor):
    keys(vendor)
    server.respond = lambda call: opinion(DIVISION) if call.purpose == "review" else None
    result = review()
    assert (result.verdict, result.findings[0].status) == ("needs-fixes", "confirmed")
    assert (result.usage.calls, result.usage.prompt_tokens, result.usage.estimated) == (3, 3000, False)
    assert result.usage.cost_usd > 0 and result.reviews[0].model_source == "served"
    assert any("not independent" in warning for warning in result.warnings)
    reviewing, examining, _ = server.calls
    assert examining.model != reviewing.model
    for call in server.calls:
        assert f"dummy-key-for-{vendor}" in json.dumps(call.headers)
        assert "dummy-key" not in call.path + json.dumps(call.body)
        assert not {"temperature", "top_p", "stop"} & set(call.body)


def test_a_lower_tier_never_costs_more_than_the_default(keys, call):
    keys("groq")  # its second seat is the dearer model
    assert call("audit", "Use a lock.", rubric=[{"id": "Yes.", "description": "Clear"}]).auditor.model.endswith("120b")


def test_each_vendor_gets_its_own_dialect(server, keys, repo, review):
    keys(*NAMES)
    review()
    body = {call.vendor: call.body for call in server.calls}
    assert {call.vendor for call in server.calls if not call.schema} == {"deepseek"}
    assert body["deepseek"]["response_format"] == {"type": "json_object"}
    assert set(body["mistral"]) == {"model", "messages", "max_tokens", "response_format", "stream"}
    assert (body["groq"]["stream"], body["groq"]["max_completion_tokens"]) == (False, 16_384)
    assert (body["openai"]["store"], body["openai"]["max_completion_tokens"]) == (False, 32_000)
    assert body["openrouter"]["plugins"] == [{"id": "context-compression", "enabled": False}]


@pytest.mark.parametrize(
    ("vendor", "variable", "header", "value"),
    [
        ("gemini", "GOOGLE_API_KEY", "x-goog-api-key", "k"),
        ("anthropic", "ANTHROPIC_AUTH_TOKEN", "authorization", "Bearer k"),
    ],
)
def test_an_sdks_other_key_variable_serves_only_when_the_vendor_is_named(
    server, keys, confer, monkeypatch, vendor, variable, header, value
):
    keys("openai", vendor)
    monkeypatch.delenv(f"{vendor.upper()}_API_KEY")
    monkeypatch.setenv(variable, "k")
    confer()
    assert not server.calls_for(vendor=vendor)
    confer(providers=[vendor])
    assert server.calls[-1].headers[header] == value and "x-api-key" not in server.calls[-1].headers


def test_the_address_and_the_account_that_an_sdk_would_use_are_used(panel, confer, monkeypatch):
    monkeypatch.delenv("GEMINI_BASE_URL")
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", panel.base_url("gemini"))
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj_1")
    confer()
    projects = {call.vendor: call.headers.get("openai-project") for call in panel.calls}
    assert projects == {"anthropic": None, "openai": "proj_1", "gemini": None}


def test_an_endpoint_from_the_config_needs_no_key_and_has_no_price(server, configure, confer):
    configure(f'[endpoints.lab]\nbase_url = "{server.base_url("lab")}/"\nmodel = "ours"\ncontext_window = 8000')
    result = confer()
    assert (result.answers[0].response, result.usage.cost_usd, result.usage.estimated) == ("lab says yes.", None, True)
    assert "authorization" not in server.calls[0].headers and server.calls[0].body["max_tokens"] == 2000
    with pytest.raises(CrosscheckError, match="window is 8,000"):
        confer(context="word " * 10_000)
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("vendor", "complaint", "offends", "note"),
    [
        ("openai", "Unsupported parameter: 'reasoning_effort'", lambda body: "reasoning_effort" in body, "effort"),
        ("openai", "'response_format' is not supported", lambda body: "response_format" in body, "schema"),
        ("openai", "Unknown field: stream_options", lambda body: "stream_options" in body, "stream_options"),
        ("openai", "Unrecognized: max_completion_tokens", lambda body: "max_tokens" not in body, "other name"),
        ("anthropic", "max_tokens: 32000 > 8192", lambda body: body["max_tokens"] > 8192, "asked for 8192"),
        ("anthropic", "output_config.format: not supported", lambda body: "format" in body["output_config"], "schema"),
        ("gemini", "Thinking level is not supported", lambda body: "thinkingConfig" in str(body), "effort"),
    ],
)
def test_a_parameter_that_is_turned_down_is_dropped_once_and_said(
    panel, repo, review, vendor, complaint, offends, note
):
    panel.respond = lambda call: Reply(complaint, status=400) if offends(call.body) else None
    result = review(providers=[vendor], effort="high", retries=0)
    assert result.verdict == "approve" and note in result.warnings[0]


def test_an_effort_that_a_model_lacks_becomes_its_highest_and_not_its_default(panel, repo, review):
    refusal = Reply("Unsupported value for 'reasoning_effort'", status=400)
    panel.respond = lambda call: None if call.body["reasoning_effort"] == "high" else refusal
    assert review(providers=["openai"], effort="max").verdict == "approve"
    assert [call.body["reasoning_effort"] for call in panel.calls] == ["max", "xhigh", "high"]


@pytest.mark.parametrize(
    ("vendor", "status", "complaint", "cap"),
    [
        ("groq", 413, "Request too large on tokens per minute (TPM): Limit 8000, Requested 17384, please reduce", 7000),
        ("openrouter", 402, "You requested up to 32000 tokens, but can only afford 5000.", 5000),
    ],
)
def test_an_output_cap_beyond_a_small_plan_is_lowered_to_fit(server, keys, confer, vendor, status, complaint, cap):
    keys(vendor)
    server.respond = lambda call: Reply(complaint, status=status) if call.body["max_completion_tokens"] > cap else None
    result = confer()
    assert result.answers[0].response and f"asked for {cap}" in result.warnings[0]


def test_a_server_that_complains_of_everything_is_given_up_on(panel, repo, review):
    complaint = "unknown: effort response_format stream_options store max_tokens max_completion_tokens 9000"
    panel.respond = lambda call: Reply(complaint, status=400)
    assert review(providers=["openai"], effort="low").reviews[0].failure == "client"
    assert len(panel.calls) < 10


def test_reasoning_chunks_in_a_content_list_are_not_the_answer(server, keys, confer):
    keys("mistral")
    content = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Yes."}]
    server.respond = lambda call: Reply(
        raw=json.dumps({"choices": [{"delta": {"content": content}, "finish_reason": "stop"}]}).encode()
    )
    (answer,) = confer().answers
    assert (answer.response, answer.usage.estimated) == ("Yes.", True)
    assert answer.usage.prompt_tokens > 0, "usage that was not reported is estimated, not zero"


@given(st.integers(300, 599), JSON, st.text(max_size=12))
def test_any_error_body_becomes_a_failure_with_a_message(status, body, retry_after):
    failure = api_errors.from_status(status, {"retry-after": retry_after}, json.dumps(body))
    assert f"HTTP {status}" in failure.message
    assert failure.retry_after_s is None or failure.retry_after_s >= 0
    assert api_errors.from_stream(body).message
