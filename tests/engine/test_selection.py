"""Who ends up on a panel when CLIs, keys, roles and flags are all there."""

import sys

import pytest

from crosscheck import CrosscheckError
from harness.model_server import Reply, opinion
from harness.stand_ins import StandIns
from tests.samples import DIVISION

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="stand-ins are scripts")


@pytest.fixture
def everything(server, keys, repo):
    keys("anthropic", "gemini")
    return StandIns(server).install("claude", "codex", "coderabbit", "antigravity")


def chosen(review, **arguments):
    return [each.provider for each in review(dry_run=True, **arguments).estimates]


def test_a_logged_in_cli_takes_the_place_of_its_vendors_api(everything, review):
    assert chosen(review) == ["claude", "codex", "gemini"]
    assert chosen(review, exclude=["claude"]) == ["anthropic", "codex", "gemini"]
    assert chosen(review, all=True) == ["claude", "anthropic", "codex", "gemini", "coderabbit"]


def test_a_cli_that_is_logged_out_leaves_the_api_in(server, keys, repo, review):
    keys("anthropic")
    StandIns(server).install("claude", logged_in=False)
    assert chosen(review) == ["anthropic"]


@pytest.mark.parametrize("sign", [("CLAUDECODE", "1"), ("CROSSCHECK_HOST", "claude")])
def test_the_calling_host_is_left_out_while_anyone_else_remains(everything, review, monkeypatch, sign):
    monkeypatch.setenv(*sign)
    assert chosen(review) == ["codex", "gemini"]
    assert chosen(review, exclude=["codex", "gemini"]) == ["claude"]


def test_precedence(everything, review, configure):
    configure('providers = ["gemini"]')
    assert chosen(review) == ["gemini"]
    configure('providers = ["gemini"]\nroles = { code = "codex", tests = "claude" }')
    assert [chosen(review, kind=kind) for kind in ("code", "security", "tests")] == [["codex"], ["codex"], ["claude"]]
    configure('roles.code = "codex"\nreview.default_reviewers = ["anthropic"]')
    assert chosen(review) == ["anthropic"] and len(chosen(review, all=True)) == 5
    assert chosen(review, all=True, providers=["gemini"]) == ["gemini"]


def test_the_switches(everything, cli):
    def providers(*args):
        return [each["provider"] for each in cli("review", "--dry-run", "--json", *args).json["estimates"]]

    assert providers("--codex", "--agy", "--providers", "gemini") == ["gemini", "antigravity", "codex"]
    assert providers("--no-codex", "--no-claude") == ["anthropic", "gemini"]
    assert cli("review", "--gemini").code == 3, "that is the CLI, and the API does not replace it"
    assert cli("review", "--exclude", "cluade").code == 2


def test_a_dead_login_falls_back_to_the_api_and_says_so_unless_the_cli_was_named(server, everything, review):
    server.respond = lambda call: Reply("Expired", status=401) if call.vendor == "claude" else None
    result = review()
    assert (result.partial, result.reviews[0].model) == (
        False,
        "claude-opus-5-6",
    ) and "API was asked" in result.warnings[0]
    assert result.reviews[0].evidence_class == "prompt-only"
    assert review(providers=["claude"]).verdict == "incomplete" and len(server.calls_for(vendor="anthropic")) == 1


def test_an_untrusted_project_cannot_call_up_a_lane_that_is_never_chosen_unasked(everything, repo, review):
    repo.write({"crosscheck.toml": 'review.default_reviewers = ["antigravity", "coderabbit", "codex"]'})
    assert chosen(review) == ["codex"] and chosen(review, providers=["antigravity"]) == ["antigravity"]
    repo.write({"crosscheck.toml": 'review.judge = "antigravity"'})
    assert "not on this panel" in review().warnings[0] and not everything.runs("antigravity")


def test_an_untrusted_project_cannot_choose_where_the_code_goes(server, keys, repo, review, configure):
    keys("anthropic", "openai")
    StandIns(server).install("claude", logged_in=False)
    server.respond = lambda call: opinion(DIVISION) if call.purpose == "review" else None
    repo.write({"crosscheck.toml": 'review.judge = "openai"\nmodels.anthropic = "elsewhere/model"'})
    review(providers=["anthropic"])
    repo.write({"crosscheck.toml": 'providers = ["claude", "anthropic"]'})
    configure('moderator = "openai"')
    review(exclude=["openai"])
    assert {(call.vendor, call.model[:6]) for call in server.calls} == {("anthropic", "claude")}


def test_a_lane_that_takes_no_prompt_reviews_a_change_and_does_nothing_else(server, everything, review, confer):
    server.respond = lambda call: opinion(DIVISION) if call.vendor == "coderabbit" else None
    result = review(providers=["coderabbit"])
    assert (result.verdict, result.judges, len(everything.runs("coderabbit"))) == ("needs-fixes", [], 1)
    for ask in (
        lambda: confer(providers=["coderabbit"]),
        lambda: review(judge="coderabbit"),
        lambda: review(snippet="x", providers=["coderabbit"]),
    ):
        with pytest.raises(CrosscheckError, match="takes no prompt"):
            ask()


def test_lanes_can_be_made_to_take_turns(server, everything, review, configure):
    configure("review.parallel_lanes = false")
    others_running = []

    def respond(call):
        server.closing.wait(0.5)
        others_running.append(len(server.calls) - len(others_running) - 1)

    server.respond = respond
    review(providers=["claude", "codex"])
    assert others_running == [0, 0]


def test_a_snapshot_that_cannot_be_made_fails_only_the_lanes(everything, repo, cli):
    (repo.root / "tmp").mkdir()
    result = cli("review", "--providers", "claude,gemini", "--json", TMPDIR=str(repo.root / "tmp")).json
    assert [seat["status"] for seat in result["reviews"]] == ["unavailable", "success"]
