import sqlite3

import pytest

from harness.model_server import Reply, says

SYNTHESIS = {
    "consensus": "Shard the orders table by tenant.",
    "weighted_confidence": 0.6,
    "key_claims": [{"claim": "Writes are the limit.", "confidence": 0.8, "supporters": ["A"]}],
    "open_questions": ["How large is the largest tenant?"],
}


def respond(call):
    if call.wants("consensus"):
        return says(**SYNTHESIS)
    if call.wants("ballot"):
        is_against = call.vendor == "gemini"
        return says(
            summary="An index would do." if is_against else "Fine.",
            confidence=0.9,
            ballot="Disagree" if is_against else "agree",
        )
    return call.wanted and says(summary="Shard it.", confidence=0.7)


@pytest.fixture
def panel(panel):
    panel.respond = respond
    return panel


def test_the_default_roles_and_what_each_is_shown(panel, call):
    result = call("coordinate", "Shard?")
    assert (result.roles.proposer, result.roles.critics, result.roles.synthesizer) == (
        "anthropic",
        ["openai", "gemini"],
        "anthropic",
    )
    assert [(turn.role, turn.ballot) for turn in result.critique_structured] == [
        ("critic", "agree"),
        ("critic", "disagree"),
    ]
    _, critic, _, synthesizer = panel.calls
    assert "<<<BEGIN SPEAKER A PROPOSER" in critic.user and "An index" not in critic.user
    assert "An index" in synthesizer.user and synthesizer.user.endswith("Weights: A 0.50, B 0.50, C 0.50.")


def test_a_synthesizer_cannot_drop_a_vote_against(panel, call):
    result = call("triangulate", "Shard?")
    assert [each.providers for each in result.dissent] == [["gemini"]]
    assert result.minority_report.startswith("gemini: An index would do.")
    assert [each.weight for each in call("triangulate", "Again?").panel] == [0.5] * 3, "dissent costs nothing"


def test_with_two_the_synthesizer_also_criticises(panel, call):
    roles = call("coordinate", "Shard?", providers=["openai", "anthropic"]).roles
    assert (roles.proposer, roles.critics, roles.synthesizer) == ("openai", ["anthropic"], "anthropic")


def test_nobody_is_their_own_only_critic(panel, refusal):
    assert "own only critic" in refusal("coordinate", "Shard?", proposer="openai", critics=["OpenAI"]).message


def test_a_failed_proposer_is_replaced_only_if_it_was_not_named(panel, call, refusal):
    panel.respond = lambda asked: Reply(status=401) if asked.vendor == "anthropic" else respond(asked)
    result = call("coordinate", "Shard?")
    assert (result.roles.proposer, result.roles.critics, result.outcome) == ("openai", ["gemini"], "ok")
    assert refusal("coordinate", "Shard?", proposer="anthropic").code == "ALL_PROVIDERS_FAILED"


@pytest.mark.parametrize("field", ["ballot", "consensus"])
@pytest.mark.parametrize("reply", [Reply("All good!"), Reply(status=500), says(summary="No vote.", confidence=1)])
def test_failed_critics_or_a_failed_synthesis_never_look_like_no_dissent(panel, call, refusal, field, reply):
    panel.respond = lambda asked: reply if asked.wants(field) else respond(asked)
    result = call("coordinate", "Shard?")
    assert (result.outcome, result.synthesis_structured, bool(result.synthesis_errors)) == ("incomplete", None, True)
    error = refusal("triangulate", "Shard?")
    assert (error.code, error.details["answers"][0]["response"]) == ("ALL_PROVIDERS_FAILED", "Shard it.")


def test_a_session_keeps_the_claims_and_remembers_the_outcome(panel, repo, call):
    call("coordinate", "Shard?", session_id="s")
    database = sqlite3.connect(repo.root / ".crosscheck/db.sqlite")
    links = "SELECT claims.kind, claim_links.kind, target FROM claim_links JOIN claims ON source = id ORDER BY source"
    assert database.execute(links).fetchall() == [
        ("support", "supports", 1),
        ("dissent", "attacks", 1),
        ("open_question", "derives_from", 1),
    ]
    call("confer", "And now?", session_id="s", inject_session_memory=True, providers=["openai"])
    memory = panel.calls[-1].user.splitlines()
    assert memory[1:3] == ["- decision: Shard the orders table by tenant.", "- fact: Writes are the limit."]
    call("confer", "And now?", session_id="other", inject_session_memory=True, providers=["openai"])
    assert panel.calls[-1].user == "And now?"
    call("coordinate", "Shard?", session_id="s")
    assert database.execute(links).fetchall().count(("consensus", "merges_with", 1)) == 1
