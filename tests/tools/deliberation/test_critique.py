from harness.model_server import Reply, says


def weaknesses(*severities):
    return says(
        weaknesses=[{"weakness": f"W{n}", "why_matters": "It breaks.", "severity": s} for n, s in enumerate(severities)]
    )


def test_each_critics_worst_are_merged_by_severity_then_provider(panel, call):
    replies = {"openai": weaknesses("low", "High", "medium"), "gemini": weaknesses("high"), "anthropic": weaknesses()}
    panel.respond = lambda asked: replies[asked.vendor]
    result = call("critique", "Use one big lock.", max_per_provider=2)
    assert [(w.provider, w.weakness) for w in result.weaknesses] == [
        ("gemini", "W0"),
        ("openai", "W1"),
        ("openai", "W2"),
    ]
    assert (result.high_severity_count, result.outcome, len({w.id for w in result.weaknesses})) == (2, "ok", 3)


def test_a_critic_who_failed_has_not_found_nothing(panel, cli, refusal):
    replies = {"openai": says(verdict="fine"), "gemini": Reply(status=401), "anthropic": weaknesses()}
    panel.respond = lambda asked: replies[asked.vendor]
    ran = cli("critique", "Use one big lock.", "--json")
    assert (ran.code, [each["status"] for each in ran.json["per_provider"]]) == (1, ["ok", "parse_error", "error"])
    assert refusal("critique", "Use one big lock.", exclude=["anthropic"]).code == "ALL_PROVIDERS_FAILED"
