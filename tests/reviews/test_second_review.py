"""Reviewing the same change again: what is sent, and what becomes of the earlier findings."""

import json
import re
import sqlite3

import pytest

from harness.model_server import Reply, opinion
from tests.samples import AFTER, AWS_KEY, BEFORE, DIVISION, DIVISION_REWORDED, INJECTION

GUARDED = AFTER.replace("def average(items):\n", "def average(items):\n    items = items or [FREE]\n")
REWRITTEN = AFTER.replace("/ len(items)", "/ max(len(items), 1)")
MOVED = "import os\n\n\n" + AFTER


def rechecking(state, *findings):
    """A reviewer who gives this answer about every earlier finding, or none."""

    def respond(call):
        if call.purpose != "review":
            return None
        ids = re.findall(r"<<<BEGIN EARLIER (\w+) ", call.user) if state else []
        reply = json.loads(opinion(*findings).text) | {"rechecked": [{"id": id_, "state": state} for id_ in ids]}
        return Reply(json.dumps(reply))

    return respond


@pytest.fixture
def first(panel, repo, review, configure):
    """A review in which openai raised DIVISION. The reply cache is off, so that only memory can save a call."""
    configure("cache.enabled = false")
    repo.write({"other.py": "x = 1\n"})
    panel.respond = lambda call: opinion(DIVISION) if (call.purpose, call.vendor) == ("review", "openai") else None
    result = review()
    panel.calls.clear()
    panel.respond = rechecking(None)
    return result


def test_with_nothing_changed_no_model_is_asked(panel, first, review):
    for _ in range(2):
        again = review()
        (finding,) = again.findings
        assert (panel.calls, again.verdict, again.coverage.carried_over) == ([], "needs-fixes", ["other.py", "shop.py"])
        assert (finding.id, finding.since_last, finding.votes) == (
            first.findings[0].id,
            "still_open",
            first.findings[0].votes,
        )


def test_only_the_edited_file_is_sent_and_findings_go_only_to_who_raised_them(panel, repo, first, review):
    repo.write({"other.py": "x = 2\n"})
    again = review()
    assert (again.coverage.carried_over, again.findings[0].since_last) == (["shop.py"], "still_open")
    assert [call.purpose for call in panel.calls] == ["review"] * 3
    assert not any("def label(" in call.user for call in panel.calls)
    assert [call.vendor for call in panel.calls if DIVISION["title"] in call.user] == ["openai"]


@pytest.mark.parametrize(
    ("edit", "respond", "line"),
    [
        ({"shop.py": REWRITTEN}, rechecking(None), None),
        ({"shop.py": REWRITTEN}, rechecking(None, DIVISION), None),
        ({"shop.py": GUARDED}, rechecking("fixed"), None),
        ({"shop.py": GUARDED}, rechecking(None), None),
        ({"shop.py": BEFORE}, rechecking(None), None),
        ({"other.py": "assert cart\n"}, rechecking("fixed"), None),
        ({"shop.py": REWRITTEN}, rechecking("still_open"), 6),
        ({"shop.py": GUARDED}, rechecking("still_open"), 7),
        ({"shop.py": GUARDED}, rechecking(None, DIVISION), 7),
        ({"shop.py": MOVED}, rechecking(None), 9),
        ({"shop.py": MOVED}, rechecking(None, DIVISION_REWORDED), 9),
        ({"shop.py": AFTER + "y = 1\n"}, rechecking(None), 6),
        ({"shop.py": None, "store.py": AFTER}, rechecking(None), 6),
    ],
    ids=[
        "code rewritten",
        "old quote echoed",
        "guard added",
        "guard added, nobody stands by it",
        "reverted",
        "fixed elsewhere",
        "rewritten but not fixed",
        "guard does not help",
        "raised again",
        "moved",
        "moved and reworded",
        "kept, and met with silence",
        "moved to another file",
    ],
)
def test_an_edit_fixes_moves_or_keeps_a_finding(panel, repo, first, review, edit, respond, line):
    repo.write(edit)
    panel.respond = respond
    again, id_ = review(), first.findings[0].id
    if line is None:
        assert (again.verdict, again.findings, [(f.id, f.since_last) for f in again.fixed]) == (
            "approve",
            [],
            [(id_, "fixed")],
        )
    else:
        assert (again.verdict, again.fixed) == ("needs-fixes", [])
        assert [(f.id, f.line, f.since_last) for f in again.findings] == [(id_, line, "still_open")]


def test_a_new_finding_is_labelled_and_only_it_is_examined(panel, repo, first, review):
    repo.write({"shop.py": MOVED})
    panel.respond = lambda call: opinion(INJECTION) if (call.purpose, call.vendor) == ("review", "openai") else None
    again = review()
    assert [(f.since_last, f.sources[0].index) for f in again.findings] == [("new", 0), ("still_open", 1)]
    (examination,) = panel.calls_for("examine")
    assert DIVISION["title"] not in examination.user and len(panel.calls_for("judge")) == 1


def test_what_a_failed_run_never_covered_is_not_carried_over_or_called_fixed(panel, repo, first, review):
    repo.write({"shop.py": REWRITTEN})
    panel.respond = lambda call: Reply(status=401)
    for _ in range(2):
        failed = review()
        assert (failed.verdict, failed.fixed, failed.coverage.reviewed) == ("incomplete", [], ["other.py"])
        assert [finding.open for finding in failed.findings] == [True]
    panel.respond = rechecking(None)
    assert (len(review().fixed), "max(len(items), 1)" in panel.calls[-1].user) == (1, True)


def test_a_reviewer_who_failed_is_asked_again_and_the_others_are_not(panel, repo, review, configure):
    configure("cache.enabled = false")
    panel.respond = lambda call: Reply(status=401) if call.vendor == "gemini" else None
    assert review().partial
    panel.respond = lambda call: None
    assert not review().partial and [call.vendor for call in panel.calls[3:]] == ["gemini"]


def test_judging_that_failed_is_made_up_for(panel, repo, review):
    panel.respond = lambda call: opinion(DIVISION) if call.purpose == "review" else Reply(status=401)
    assert review(providers=["openai"]).findings[0].status == "unconfirmed"
    panel.respond = lambda call: None
    assert review(providers=["openai"]).findings[0].status == "confirmed" and len(panel.calls_for("review")) == 1


def test_a_rejection_lasts_only_as_long_as_the_line_that_refuted_it(panel, repo, review):
    def refuting(call):
        answer = {"id": "F1", "answer": "refuted", "file": "cart.py", "quote": "assert cart.items"}
        ruling = {"rejected": [{"id": "F1"}], "fix_order": [], "summary": ""}
        return Reply(json.dumps({"answers": [answer]} if call.purpose == "examine" else ruling))

    repo.write({"cart.py": "assert cart.items\n"})
    panel.respond = lambda call: opinion(DIVISION) if call.purpose == "review" else refuting(call)
    assert [review(providers=["openai"]).verdict for _ in range(2)] == ["approve", "approve"]
    repo.write({"cart.py": "pass\n"})
    panel.respond = rechecking(None)
    assert review(providers=["openai"]).verdict == "needs-fixes"


def test_a_secret_that_is_taken_out_is_fixed(panel, repo, review):
    repo.write({"keys.py": f"KEY = '{AWS_KEY}'\n"})
    (secret,) = review().findings
    assert [(finding.id, finding.since_last) for finding in review().findings] == [(secret.id, "still_open")]
    repo.write({"keys.py": f"KEY = '{AWS_KEY}'\n".encode("utf-16")})
    unread = review()
    assert (unread.fixed, [finding.id for finding in unread.findings]) == ([], [secret.id])
    repo.write({"keys.py": "KEY = load()\n"})
    assert [finding.id for finding in review().fixed] == [secret.id]


@pytest.mark.parametrize(
    "arguments",
    [
        {"full": True},
        {"fresh": True},
        {"providers": ["openai"]},
        {"effort": "low"},
        {"extra_instructions": "Mind tax."},
    ],
)
def test_these_start_afresh(panel, first, review, arguments):
    again = review(**arguments)
    assert (again.coverage.carried_over, again.findings, again.fixed) == ([], [], []) and panel.calls


def test_another_branch_or_base_is_another_change(panel, repo, first, review):
    repo.git("switch", "--quiet", "--create", "other")
    assert review().coverage.carried_over == []
    repo.commit()
    repo.write({"other.py": "x = 3\n"})
    assert review().fixed == []


def test_a_memo_that_cannot_be_read_means_starting_afresh(panel, repo, first, review):
    with sqlite3.connect(repo.root / ".crosscheck/db.sqlite") as database:
        database.execute("UPDATE memos SET memo = CAST('{\"covered\": 1}' AS BLOB)")
    assert review().coverage.carried_over == [] and len(panel.calls) == 3


def test_the_terminal_says_what_was_fixed_and_carried_over(repo, first, cli):
    repo.write({"shop.py": REWRITTEN})
    out = cli("review").out
    assert f"Fixed: shop.py:6 {DIVISION['title']}" in out and "Carried over: other.py" in out


@pytest.mark.parametrize("edited", [REWRITTEN, GUARDED])
def test_only_who_raised_a_finding_can_withdraw_it(panel, repo, first, review, edited):
    repo.write({"shop.py": edited})
    panel.respond = lambda call: Reply(status=401) if call.vendor == "openai" else rechecking("fixed")(call)
    again = review()
    assert (again.fixed, [(each.id, each.open) for each in again.findings]) == ([], [(first.findings[0].id, True)])


def test_a_file_that_leaves_the_change_may_have_fixed_a_finding_in_another(panel, repo, first, review):
    repo.write({"other.py": None})
    panel.respond = rechecking("fixed")
    assert [finding.id for finding in review().fixed] == [first.findings[0].id]
    (asked,) = panel.calls
    assert asked.vendor == "openai" and "other.py" in asked.user


def test_with_everything_reverted_no_finding_is_listed_until_the_change_is_back(panel, repo, first, review, call):
    repo.git("stash", "--include-untracked")
    assert (review().verdict, call("findings").total, call("findings", all=True).total) == ("nothing-to-review", 0, 1)
    repo.git("stash", "pop")
    assert (review().verdict, call("findings").total, panel.calls) == ("needs-fixes", 1, [])
