"""A real CLI as the only panelist of a tool that needs several seats and structured replies."""

from harness.model_server import says


def test_one_cli_proposes_criticises_and_sums_up(slug, repo, server, call):
    def respond(asked):
        if '"weighted_confidence"' in asked.user:
            return says(consensus="Index first.", weighted_confidence=0.5, key_claims=[])
        return says(summary="An index would do.", confidence=0.9, ballot="disagree")

    server.respond = respond
    result = call("triangulate", "Shard?", providers=[slug])
    assert (result.consensus, len(result.dissent), result.usage.calls) == ("Index first.", 1, 3)
