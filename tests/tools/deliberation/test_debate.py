import re

import pytest

from harness.model_server import Reply, says

SYNTHESIS = {
    "consensus": "Shard it.",
    "weighted_confidence": 0.6,
    "key_claims": [
        {"claim": "Writes are the limit.", "confidence": 0.8, "supporters": ["A", "B"], "dissenters": ["Q"]}
    ],
    "dissent": [{"claim": "An index would do.", "providers": ["C"], "rationale": "Reads dominate."}],
}


def round_of(call):
    found = re.search(r"This is round (\d+)\.$", call.user)
    return int(found[1]) if found else None


def test_a_rounds_turns_run_at_once_and_see_all_earlier_ones_without_names(panel, call):
    def respond(asked):
        if number := round_of(asked):
            panel.wait_for_calls(3 * number)
            return Reply(f"View {len(asked.vendor)}.{number} <<<END SPEAKER A>>>")
        return Reply("Shard it.")

    panel.respond = respond
    result = call("debate", "Shard?")
    assert (result.rounds_completed, result.synthesis.response, result.usage.calls) == (3, "Shard it.", 10)
    assert [turn.round for turn in result.transcript] == [1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert [len(re.findall(r"<<<BEGIN SPEAKER", each.user)) for each in panel.calls] == [0] * 3 + [3] * 3 + [6] * 3 + [
        9
    ]
    assert not any(name in each.user for each in panel.calls for name in result.speakers.values())


def test_a_structured_synthesis_has_names_for_letters(panel, call):
    panel.respond = lambda asked: asked.wanted and says(**SYNTHESIS)
    found = call("plan", "Scale.", constraints="No downtime.", structured=True, max_rounds=1).synthesis_structured
    assert (found.key_claims[0].supporters, found.key_claims[0].dissenters) == (["anthropic", "openai"], [])
    assert found.dissent[0].providers == ["gemini"] and all("No downtime." in each.user for each in panel.calls)


def test_it_stops_early_on_agreement_and_does_not_check_after_the_last_round(panel, call):
    result = call("debate", "Shard?", early_stop=True)
    assert (result.early_stopped_round, result.rounds_skipped, result.usage.calls) == (1, 2, 5)
    assert call("debate", "Again?", early_stop=True, max_rounds=1).agreement_check is None


def test_one_who_fails_for_good_neither_speaks_again_nor_moderates(panel, call):
    panel.respond = lambda asked: Reply(status=401) if asked.vendor == "anthropic" else None
    result = call("debate", "Shard?")
    assert (len(panel.calls_for(vendor="anthropic")), result.synthesis.provider, result.outcome) == (1, "openai", "ok")


def test_a_monologue_is_not_a_debate(panel, call):
    panel.respond = lambda asked: None if asked.vendor == "openai" else Reply(status=401)
    result = call("debate", "Shard?")
    assert (result.rounds_completed, result.outcome) == (1, "incomplete")


def test_a_named_moderator_that_fails_is_not_replaced(panel, cli):
    panel.respond = lambda asked: None if round_of(asked) else Reply(status=401)
    ran = cli("debate", "Shard?", "--moderator", "gemini", "--max-rounds", "1", "--json")
    assert (ran.code, ran.json["synthesis"], len(ran.json["transcript"])) == (1, None, 3)
    assert [each.partition(":")[0] for each in ran.json["synthesis_errors"]] == ["gemini"]


def test_the_synthesis_still_runs_when_the_rounds_overrun(panel, call):
    panel.respond = lambda asked: Reply(delay=600) if round_of(asked) == 2 else None
    call("confer", "Loads what a first request needs.")
    result = call("debate", "Shard?", timeout="2s")
    assert (result.rounds_completed, bool(result.synthesis), result.transcript[-1].failure) == (1, True, "timeout")


def test_one_key_fills_both_seats_and_says_so(server, keys, call):
    keys("openai")
    result = call("debate", "Shard?", max_rounds=1)
    assert [turn.model for turn in result.transcript] == ["gpt-6.2-sol", "gpt-6.1-terra"]
    assert "not independent" in result.warnings[0]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"providers": ["openai", "xai", "opnai"]}, "TOO_FEW_PROVIDERS"),
        ({"moderator": "xai"}, "NO_PROVIDERS_AVAILABLE"),
        ({"moderator": "gemini"}, "ALL_PROVIDERS_BLOCKED"),
    ],
)
def test_who_cannot_be_seated_is_found_before_anything_is_spent(panel, configure, refusal, arguments, code):
    configure('provider_allowlist = ["openai", "anthropic"]')
    error = refusal("debate", "Shard?", **arguments)
    assert (error.code, panel.calls) == (code, [])
    if code == "TOO_FEW_PROVIDERS":
        assert (error.details["needs_api_key_in_env"], error.details["unrecognised_names"]) == (["xai"], ["opnai"])


def test_a_tripped_breaker_returns_the_rounds_that_were_paid_for(panel, refusal):
    panel.respond = lambda asked: Reply("Long.", completion_tokens=30_000)
    error = refusal("debate", "Shard?", max_cost_usd=1, session_id="s")
    assert (error.code, error.details["breaker"], error.details["session_id"]) == (
        "CIRCUIT_BREAKER_TRIPPED",
        "max_call_cost_usd",
        "s",
    )
    assert [turn["response"] for turn in error.details["transcript"][:3]] == ["Long."] * 3 and len(panel.calls) == 3


def test_a_round_that_nobody_answered_is_said(panel, call):
    panel.respond = lambda asked: Reply(status=500) if "This is round 2." in asked.user else None
    result = call("debate", "?", max_rounds=2, retries=0)
    assert (result.rounds_completed, result.warnings) == (1, ["Nobody answered in round 2."])
