"""Lanes on a panel, with stand-in executables. Cursor, Antigravity and CodeRabbit are tested only in this way."""

from harness.model_server import opinion
from harness.stand_ins import PROGRAMS
from tests.samples import INJECTION


def finds_the_injection(call):
    return opinion(INJECTION) if call.purpose == "review" else None


def seats(result):
    return {seat.reviewer: seat for seat in result.reviews}


def test_every_built_in_lane_reviews(lanes, server, repo, review):
    lanes.install(*PROGRAMS)
    server.respond = finds_the_injection
    result = review(providers=list(PROGRAMS), skip_judge=True)
    assert {
        name: (seat.status, seat.findings, seat.model, seat.model_source) for name, seat in seats(result).items()
    } == {
        "claude": ("success", 1, "claude-default", "served"),
        "codex": ("success", 1, None, "unknown"),
        "opencode": ("success", 1, "acme/one", "pinned"),
        "gemini-cli": ("success", 1, "gemini-cli-default", "transcript"),
        "cursor": ("success", 1, None, "unknown"),
        "antigravity": ("success", 1, None, "unknown"),
        "coderabbit": ("success", 1, None, "unknown"),
    }
    assert (result.usage.prompt_tokens, result.usage.completion_tokens, result.usage.cost_usd) == (6000, 1200, 0)
