import re
import time
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck.store import search, sessions
from crosscheck.store.database import open_database
from harness.model_server import Reply, says


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSCHECK_DB_PATH", str(tmp_path / "db.sqlite"))
    with closing(open_database(tmp_path / "db.sqlite")) as opened:
        yield opened


@pytest.fixture
def keep(database):
    def record(text, session_id=None, tool="confer", days_ago=0):
        at = time.time() - days_ago * 86_400
        made = sessions.ToolCall(run_id="r", session_id=session_id, tool=tool, at=at, wall_ms=1, error_code=None)
        sessions.record(database, made, text)

    return record


def test_what_was_asked_and_answered_is_found_and_redacted(panel, confer, call, cli):
    panel.respond = lambda _: Reply("Partition by tenant, and tell ann@example.com.")
    asked = confer("Should we shard the orders table?", providers=["openai"], session_id="s")
    (row,) = call("recall", "what about sharding, by tenant?").rows
    assert (row.session_id, row.tool, row.path) == ("s", "confer", asked.transcript_path)
    assert "[[shard]]" in row.snippet and "[[tenant]], and tell [REDACTED_EMAIL]" in row.snippet
    assert call("recall", "ann@example.com").count == 0
    assert "[[shard]]" in cli("recall", "shard").out


def test_a_reply_in_json_is_searched_and_redacted_as_the_text_that_it_holds(panel, call):
    why = "See:\nTenants of café\n10.1.2.3\n4111111111111111\n2001:db8::1"
    panel.respond = lambda _: says(weaknesses=[{"weakness": "Slow.", "why_matters": why, "severity": "low"}])
    kept = Path(call("critique", "Shard.", providers=["openai"]).transcript_path).read_text(encoding="utf-8")
    (row,) = call("recall", "tenant café").rows
    assert not re.search(r"10\.1\.2|41111111|db8::", kept + row.snippet)
    assert call("recall", "severity").count == 0


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("lock row", "ab"),
        ('"lock the row"', "a"),
        ("“lock the row”", "a"),
        ("queue OR ledger", "bc"),
        ("lock NOT queue", "a"),
        ("lock AND NOT queue", "a"),
        ("(queue OR ledger) lock", "b"),
        ("NOT NULL constraint failed: ledger.id", "c"),
        ("save(row_id) -> C++ text:*", "d"),
        ('lock "row', "ab"),
        ("the", "a"),
        ("?!", ""),
    ],
)
def test_queries(keep, call, query, found):
    keep("Lock the row.", "a")
    keep("A row lock, or a queue.", "b")
    keep("NOT NULL constraint failed: ledger.id", "c")
    keep("Call save(row_id) in C++ with text.", "d")
    assert "".join(sorted(row.session_id for row in call("recall", query).rows)) == found


PIECES = st.sampled_from(["AND", "OR", "NOT", "NEAR", "(", ")", '"', "lock", "a", "*", "^", "text:", "-", "{", "+"])


def test_any_text_is_a_valid_query(database, keep):
    keep("Take a lock. " * 40)

    @given(
        st.lists(PIECES | st.text("aé字²_'\\:,.\n\x02“🙂", max_size=4)),
        st.sampled_from(["", " "]),
    )
    def check(pieces, between):
        if wanted := search.expression(between.join(pieces)):
            search.search(database, wanted, 5, session_id=None, tool=None, since=None)

    check()


@pytest.mark.parametrize(
    "query", ["(" * 200 + "x OR y" + ")" * 200, "x NOT " * 82 + "y", "x OR (y AND (z NOT (" * 20 + "x" + ")" * 60]
)
def test_the_longest_and_deepest_queries_are_valid(keep, call, query):
    assert call("recall", query).count == 0


def test_a_snippet_of_a_huge_transcript_is_short_and_its_marks_pair_up(keep, call):
    keep("lock the row again " * 100_000)
    (row,) = call("recall", '"lock the row again lock the row"').rows
    assert len(row.snippet) < 300
    assert re.fullmatch(r"([^\[\]]*\[\[[^\[\]]+\]\])+[^\[\]]*", row.snippet)


def test_the_best_match_comes_first_and_filters_narrow(keep, call):
    keep("lock lock lock", "old", days_ago=3)
    keep("lock and many other words that dilute it", "new", "debate")
    keep("nothing", "new")

    def found(**filters):
        return [row.session_id for row in call("recall", "lock", **filters).rows]

    assert (found(), found(k=1)) == (["old", "new"], ["old"])
    assert found(since_days=2) == found(tool="debate") == found(session_id="new") == ["new"]
    assert found(session_id="new", tool="confer") == found(session_id="unused") == []


def test_it_says_when_older_matches_went_unranked_and_a_filter_reaches_them(keep, call):
    keep("lock lock", "first")
    for _ in range(search.CANDIDATES):
        keep("a lock of some kind")
    assert "newest 1,000" in call("recall", "lock").warnings[0]
    narrowed = call("recall", "lock", session_id="first")
    assert (narrowed.count, narrowed.warnings, narrowed.applied_filters) == (1, [], {"session_id": "first"})


def test_refusals(database, refusal, monkeypatch):
    assert refusal("recall", "lock", tool="confr").code == "INVALID_ARGUMENT"
    database.execute("DROP TABLE transcripts")
    assert refusal("recall", "lock").code == "STORAGE_FAILED"
    monkeypatch.setenv("CROSSCHECK_DB_DISABLED", "1")
    assert refusal("recall", "lock").code == "STORAGE_DISABLED"
