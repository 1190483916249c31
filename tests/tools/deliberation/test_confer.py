import asyncio

import pytest

import crosscheck
from harness.model_server import Reply, says
from harness.repository import Repository
from tests.samples import AWS_KEY


def judging(**verdict):
    return lambda call: says(summary="The same.", **verdict) if call.wants("agreed") else None


def test_files_are_read_masked_and_fenced(panel, repo, confer):
    (repo.root / "notes.txt").write_bytes(f"\ufefffirst\r\nkey {AWS_KEY}\r\n".encode())
    result = confer(files=["notes.txt", "notes.txt"], providers=["openai"])
    (sent,) = panel.calls
    assert sent.user.count("<<<BEGIN FILE") == 1 and "notes.txt\n\nfirst\nkey [REDACTED_AWS_KEY]\n" in sent.user
    assert "masked" in result.warnings[0]


@pytest.mark.parametrize(("name", "said"), [(".env", "secrets"), ("gone.txt", "no file"), ("logo.png", "not UTF-8")])
def test_a_file_that_cannot_be_sent_stops_the_call(panel, repo, refusal, name, said):
    repo.write({".env": "A=1\n"})
    (repo.root / "logo.png").write_bytes(b"\x89PNG\0")
    assert said in str(refusal("confer", "?", files=[name])) and not panel.calls


def test_when_the_first_two_agree_the_rest_are_not_asked(panel, confer):
    panel.respond = judging(agreed=True, confidence=0.7)
    result = confer(early_stop=True)
    assert (result.early_stopped, result.skipped_providers, result.usage.calls) == (True, ["gemini"], 3)
    judged = panel.calls[-1]
    assert judged.model == "claude-haiku-5-5" and "<<<BEGIN SPEAKER B" in judged.user


@pytest.mark.parametrize(
    "respond",
    [
        judging(agreed=True, confidence=0.69),
        judging(agreed=False, confidence=1),
        judging(agreed=True, confidence=70),
        lambda call: Reply(status=500) if call.wants("agreed") else None,
        lambda call: Reply(status=401) if call.vendor == "openai" else None,
        lambda call: Reply("Yes, unless", ending="truncated") if call.vendor == "openai" else None,
    ],
)
def test_anything_short_of_sure_agreement_asks_everyone(panel, confer, respond):
    panel.respond = respond
    result = confer(early_stop=True)
    assert (result.early_stopped, [each.provider for each in result.answers]) == (
        False,
        ["anthropic", "openai", "gemini"],
    )


def test_claims_name_only_those_who_answered(panel, confer):
    claims = [
        {"text": "It locks.", "supporters": ["a", "Speaker B", "C", "Z"], "dissenters": ["A"], "confidence": 0.8},
        {"text": "The extractor's own.", "supporters": ["claude"], "dissenters": [], "confidence": 1},
    ]
    panel.respond = lambda call: Reply(status=401) if call.vendor == "gemini" else call.wanted and says(claims=claims)
    (claim,) = confer(extract_claims=True).claims
    assert (claim.id, claim.supporters, claim.dissenters) == ("c1", ["anthropic", "openai"], [])


def test_the_cheap_helper_comes_from_the_panel(panel, keys, confer):
    keys("groq", "xai")
    confer(providers=["groq", "xai"], extract_claims=True)
    assert {call.vendor for call in panel.calls} == {"groq", "xai"} and len(panel.calls) == 3


def test_the_automatic_panel_avoids_who_keeps_failing_unless_named(panel, confer):
    panel.respond = lambda call: Reply(status=401) if call.vendor == "anthropic" else None
    for number in range(2):
        confer(f"{number}?")
    assert {each.provider for each in confer(auto_panel=True).answers} == {"openai", "gemini"}
    assert len(confer(auto_panel=True, auto_panel_n=1, providers=["anthropic", "openai"]).answers) == 2


def test_a_quorum_that_was_not_reached_is_incomplete(panel, confer):
    panel.respond = lambda call: None if call.vendor == "openai" else Reply(status=401)
    assert [confer(quorum=quorum).outcome for quorum in (1, 2)] == ["ok", "incomplete"]


def test_a_host_cannot_send_a_file_that_git_keeps_private(panel, repo, confer):
    async def as_host(name):
        async with crosscheck.Runtime(door="mcp") as runtime:
            return await crosscheck.confer.call(runtime, {"question": "?", "files": name, "providers": "openai"})

    nested = [Repository.create(repo.root / name) for name in ("open", "local/clone")]
    for each in (repo, *nested):
        each.write({".gitignore": "local/\n", ".gitattributes": "vault.* filter=git-crypt\n"})
        each.write(dict.fromkeys(["local/dump.txt", "vault.txt", "new [1].txt"], "Private."))
    (repo.root / "link").symlink_to("local")
    for name in ("local/dump.txt", "link/dump.txt", "vault.txt", "open/vault.txt", "local/clone/new [1].txt"):
        with pytest.raises(crosscheck.CrosscheckError, match="so a host cannot send it"):
            asyncio.run(as_host(name))
    assert not panel.calls
    assert asyncio.run(as_host(["new [1].txt", "open/new [1].txt"])).answers and confer(files="local/dump.txt").answers


def test_claims_that_name_no_speaker_are_not_taken_for_none(panel, confer):
    claim = {"text": "It is.", "supporters": ["everyone"], "confidence": 1}
    panel.respond = lambda call: says(claims=[claim]) if call.wants("claims") else None
    assert "none was tied to a speaker" in confer(extract_claims=True).warnings[0]
