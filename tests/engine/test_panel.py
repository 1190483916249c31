import threading

import pytest

from crosscheck import CrosscheckError
from harness.model_server import Reply, opinion
from tests.samples import DIVISION


def test_panelists_are_asked_at_the_same_time_and_listed_in_order(panel, repo, review, confer):
    everyone_is_waiting = threading.Barrier(3, timeout=30)
    panel.respond = lambda call: everyone_is_waiting.wait() and None
    assert [seat.reviewer for seat in review().reviews if not seat.failed] == ["anthropic", "openai", "gemini"]
    answers = confer(providers=["GEMINI", "openai", "gemini", "anthropic"]).answers
    assert [answer.response for answer in answers] == ["gemini says yes.", "openai says yes.", "anthropic says yes."]


def test_a_quorum_stops_the_straggler_without_failing_it(panel, repo, review, confer):
    panel.respond = lambda call: Reply(delay=600) if call.vendor == "openai" else None
    result = review(quorum=2)
    assert [seat.status for seat in result.reviews] == ["success", "skipped", "success"]
    assert (result.verdict, result.partial, result.usage.calls) == ("approve", False, 3)
    assert confer(quorum=2).skipped_providers == ["openai"]


def test_a_failure_does_not_count_towards_the_quorum(panel, confer):
    panel.respond = lambda call: Reply("Late.", delay=0.2) if call.vendor == "openai" else Reply(status=401)
    assert [answer.response for answer in confer(quorum=1).answers] == [None, "Late.", None]


def test_requests_in_flight_are_bounded_per_provider(panel, configure, confer):
    configure("rate_limits.openai.max_concurrency = 1")
    busy, overlaps = threading.Lock(), []

    def respond(call):
        overlaps.append(busy.locked())
        with busy:
            panel.closing.wait(0.05)

    panel.respond = respond
    confer(providers=["openai:o3", "openai:gpt-5", "openai"])
    assert overlaps == [False] * 3


def test_confer_goes_on_without_the_unusable_and_names_them(panel, confer):
    assert confer(providers=["openai", "xai", "opnai"]).skipped_unknown_providers == ["xai", "opnai"]
    with pytest.raises(CrosscheckError) as raised:
        confer(providers=["xai", "opnai"])
    assert raised.value.details == {
        "unknown": ["xai", "opnai"],
        "needs_api_key_in_env": ["xai"],
        "unrecognised_names": ["opnai"],
        "available_now": ["anthropic", "openai", "gemini"],
    }


def test_a_missing_reviewer_fails_when_named_and_is_noted_when_a_default(panel, repo, review, configure):
    assert [seat.status for seat in review(providers=["openai", "xai"]).reviews] == ["success", "unavailable"]
    configure('review.default_reviewers = ["openai", "xai"]')
    result = review()
    assert (result.partial, result.warnings) == (False, ["Skipped xai: XAI_API_KEY is not set."])


@pytest.mark.parametrize(
    ("arguments", "code"),
    [({"providers": ["openai", "opnai"]}, "INVALID_ARGUMENT"), ({"judge": "xai"}, "NO_PROVIDERS_AVAILABLE")],
)
def test_a_typo_or_a_missing_judge_is_refused_before_anything_is_sent(panel, repo, review, arguments, code):
    with pytest.raises(CrosscheckError) as raised:
        review(**arguments)
    assert (raised.value.code, panel.calls) == (code, [])


def test_code_goes_only_to_the_named_reviewers_whatever_the_seat(panel, repo, review):
    panel.respond = lambda call: opinion(DIVISION) if call.purpose == "review" else None
    review(providers=["gemini"])
    assert [(call.vendor, call.purpose) for call in panel.calls] == [
        ("gemini", p) for p in ("review", "examine", "judge")
    ]


def test_the_allowlist_binds_every_seat(panel, repo, review, confer, configure):
    configure('provider_allowlist = ["openai"]')
    assert confer().blocked_by_allowlist == ["anthropic", "gemini"]
    for arguments in ({"providers": ["gemini"]}, {"judge": "gemini"}):
        with pytest.raises(CrosscheckError) as raised:
            review(**arguments)
        assert raised.value.code == "ALL_PROVIDERS_BLOCKED"
    assert {call.vendor for call in panel.calls} == {"openai"}
