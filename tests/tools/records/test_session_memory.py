import pytest

from harness.model_server import says


@pytest.fixture
def memory(call, configure):
    return lambda action, session_id="s", **arguments: call("session_memory", action, session_id, **arguments)


def contents(result):
    return [each.content for each in result.rows]


def test_entries_are_listed_retired_and_cleared_within_their_session(memory):
    first = memory("add", kind="fact", content="one").id
    memory("add", kind="decision", content="two")
    memory("add", kind="fact", content="three")
    memory("add", "other", kind="fact", content="theirs")
    assert contents(memory("list", kinds=["fact"])) == ["three", "one"]
    assert (contents(cut := memory("list", limit=2)), len(cut.warnings)) == (["three", "two"], 1)

    assert memory("mark_stale", ids=[]).marked_stale == memory("mark_stale", "other", ids=[first]).marked_stale == 0
    assert memory("mark_stale", ids=[first], reason="wrong").marked_stale == 1
    assert contents(memory("list")) == ["three", "two"]
    assert memory("mark_stale").marked_stale == 2
    assert [each.stale_reason for each in memory("list", include_stale=True).rows] == ["manual", "manual", "wrong"]
    assert memory("clear").deleted == 3
    assert contents(memory("list", "other")) == ["theirs"]


@pytest.mark.parametrize(
    ("action", "arguments"),
    [
        ("clear", {"ids": [1]}),
        ("clear", {"ids": []}),
        ("clear", {"kinds": ["decision"]}),
        ("mark_stale", {"kind": "decision"}),
        ("add", {"content": "No kind."}),
        ("add", {"kind": "fact", "content": "x" * 2001}),
    ],
)
def test_a_call_that_would_do_more_than_was_meant_changes_nothing(memory, refusal, action, arguments):
    memory("add", kind="fact", content="kept")
    assert refusal("session_memory", action, "s", **arguments).code == "INVALID_ARGUMENT"
    assert contents(memory("list")) == ["kept"]


@pytest.mark.parametrize(
    ("scores", "retired"),
    [({"grave": 0.1, "minor": 1}, True), ({"grave": 1, "minor": 0}, False), ({"minor": 0}, False), ({}, False)],
)
def test_only_a_failed_high_severity_item_retires_what_that_text_produced(panel, call, memory, scores, retired):
    memory("add", kind="fact", content="By hand.")
    call("coordinate", "Shard?", providers=["anthropic", "openai"], session_id="s")
    produced = memory("list").count - 1
    panel.respond = lambda _: says(items=[{"id": id_, "score": score} for id_, score in scores.items()])
    rubric = [{"id": "grave", "description": "G.", "severity": "high"}, {"id": "minor", "description": "M."}]

    assert call("audit", "Another text.", rubric=rubric, session_id="s").session_memory_marked_stale == 0
    result = call("audit", rubric=rubric, session_id="s")
    assert result.auditor.provider.startswith("gemini")
    assert produced and result.session_memory_marked_stale == produced * retired
    assert (contents(memory("list")) == ["By hand."]) == retired


def test_the_command(cli):
    assert cli("session-memory", "add", "s", "--kind", "decision", "--content", "-", stdin=b"Use a lock.").code == 0
    assert cli("session-memory", "list", "s").out.startswith("1  decision       Use a lock.\n")
