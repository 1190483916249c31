import json
import re
from pathlib import Path

import msgspec
import pytest

from crosscheck import CrosscheckError, Review
from crosscheck.reviews.output.run_folder import KEPT_RUNS
from harness.model_server import Reply, opinion
from tests.samples import DIVISION, DIVISION_REWORDED, INJECTION, INVENTED


def script(server, *, testimony=None, ruling=None, **findings):
    """Who finds what, what every cross-examiner says of every finding, and what the judge rules."""

    def respond(call):
        if call.purpose == "review":
            return opinion(*findings.get(call.vendor, []))
        if call.purpose == "examine" and testimony:
            ids = re.findall(r"<<<BEGIN FINDING (F\d+) ", call.user)
            return Reply(json.dumps({"answers": [testimony | {"id": id_} for id_ in ids]}))
        if call.purpose == "judge" and ruling:
            return (
                ruling
                if isinstance(ruling, Reply)
                else Reply(json.dumps({"fix_order": [], "summary": ""} | ruling(call)))
            )
        return None

    server.respond = respond


def id_of(call, finding):
    return re.search(rf"REPORT (F\d+)\.\d+ \w+>>>\ntitle: {finding['title']}", call.user)[1]


REFUTATION = {"answer": "refuted", "quote": "def average(items):", "reason": "Callers never pass an empty list."}


def reject_all(call):
    return {"rejected": [{"id": id_} for id_ in re.findall(r"## Finding (F\d+)", call.user)]}


def test_findings_are_merged_checked_and_ranked(panel, repo, review):
    script(panel, anthropic=[INVENTED, DIVISION], openai=[DIVISION_REWORDED], gemini=[INJECTION])
    result = review(skip_judge=True)
    assert [(f.severity, f.line, f.status, f.verification, f.open) for f in result.findings] == [
        ("critical", 10, "unconfirmed", "grounded", True),
        ("high", 6, "confirmed", "grounded", True),
        ("high", 6, "unconfirmed", "unverified", False),
    ]
    assert [(source.reviewer, source.index) for source in result.findings[1].sources] == [
        ("openai", 0),
        ("anthropic", 1),
    ]
    assert (result.verdict, result.fix_order) == ("blocked", [finding.id for finding in result.findings[:2]])
    assert len(panel.calls) == 3
    assert msgspec.json.decode(Path(result.run_dir, "bundle.json").read_bytes(), type=Review) == result


@pytest.mark.parametrize(
    ("findings", "verdict"),
    [
        ({}, "approve"),
        ({"openai": [DIVISION | {"severity": "low"}]}, "approve"),
        ({"openai": [DIVISION]}, "needs-fixes"),
        ({"openai": [INVENTED]}, "approve"),
        ({"openai": [INVENTED], "gemini": [INVENTED]}, "needs-fixes"),
    ],
)
def test_the_verdict(panel, repo, review, findings, verdict):
    script(panel, **findings)
    assert review().verdict == verdict
    assert len(panel.calls_for("judge")) == bool(findings)


def test_one_model_reached_twice_does_not_agree_with_itself(server, keys, repo, review):
    keys("anthropic", "openrouter")
    script(server, anthropic=[DIVISION], openrouter=[DIVISION])
    (finding,) = review(providers=["anthropic:claude-sonnet-5-6", "openrouter"], skip_judge=True).findings
    assert (len(finding.sources), finding.status) == (2, "unconfirmed")


def test_a_finding_is_examined_blind_by_someone_who_did_not_raise_it(panel, repo, review):
    script(panel, anthropic=[DIVISION], openai=[DIVISION_REWORDED])
    (finding,) = review().findings
    (examination,), (judging,) = panel.calls_for("examine"), panel.calls_for("judge")
    assert (examination.vendor, [(vote.reviewer, vote.vote) for vote in finding.votes]) == (
        "gemini",
        [("gemini", "upheld")],
    )
    assert "    6  |    return total(items) / len(items)" in examination.user
    assert not re.search("anthropic|openai|gemini|claude|gpt", examination.user + judging.user)


@pytest.mark.parametrize(
    ("raised", "testimony", "ruling", "judge", "status"),
    [
        (DIVISION, REFUTATION, reject_all, "anthropic", "rejected"),
        (DIVISION, REFUTATION, None, "anthropic", "contested"),
        (DIVISION, REFUTATION | {"quote": "assert items"}, reject_all, "anthropic", "unconfirmed"),
        (DIVISION, REFUTATION | {"quote": "if not items:"}, reject_all, "anthropic", "unconfirmed"),
        (DIVISION, None, reject_all, "anthropic", "confirmed"),
        (DIVISION_REWORDED, REFUTATION, reject_all, "anthropic", "contested"),
        (DIVISION_REWORDED, REFUTATION, reject_all, "openai", "rejected"),
    ],
    ids=[
        "both agree",
        "judge silent",
        "invented",
        "removed code",
        "judge alone",
        "high, one model",
        "high, two models",
    ],
)
def test_what_it_takes_to_reject_a_finding(panel, repo, review, raised, testimony, ruling, judge, status):
    script(panel, gemini=[raised], testimony=testimony, ruling=ruling)
    result = review(judge=judge)
    assert (result.findings[0].status, result.verdict) == (status, "approve" if status == "rejected" else "needs-fixes")


def test_the_judge_joins_a_symptom_to_its_cause_and_orders_the_fixes(panel, repo, review):
    symptom = DIVISION | {"title": "Checkout page returns 500", "explanation": "", "recommendation": "", "line": 10}
    symptom["quote"] = "def find(db, name):"

    def ruling(call):
        cause = id_of(call, DIVISION)
        return {
            "duplicates": [{"ids": [id_of(call, symptom), cause]}],
            "contradictions": [{"id": cause, "reason": "The fixes differ."}],
            "fix_order": [cause, "F99", id_of(call, INJECTION)],
        }

    script(panel, anthropic=[DIVISION], openai=[symptom], gemini=[INJECTION], ruling=ruling)
    result = review()
    worst, joined = result.findings
    assert (len(joined.sources), joined.contradiction, result.fix_order) == (
        2,
        "The fixes differ.",
        [joined.id, worst.id],
    )


def test_the_judge_splits_what_was_wrongly_merged(panel, repo, review):
    script(panel, anthropic=[DIVISION], openai=[DIVISION_REWORDED], ruling=lambda call: {"separate": ["F1.2"]})
    first, second = review().findings
    assert (len(first.sources), len(second.sources), second.status) == (1, 1, "unconfirmed") and first.id != second.id


def test_a_failed_judge_falls_back_to_the_next_unless_it_was_named(panel, repo, review):
    script(panel, openai=[DIVISION])
    scripted = panel.respond
    panel.respond = lambda call: (
        Reply("No.") if (call.purpose, call.vendor) == ("judge", "anthropic") else scripted(call)
    )
    assert [(seat.reviewer, seat.status) for seat in review().judges] == [
        ("anthropic", "invalid_output"),
        ("openai", "success"),
    ]
    named = review(judge="anthropic")
    assert (len(named.judges), named.verdict) == (1, "needs-fixes") and "No judge answered" in named.warnings[-1]


def test_an_id_survives_moved_lines_and_rewording(panel, repo, review):
    script(panel, openai=[DIVISION])
    before = review(skip_judge=True).findings[0]
    repo.write({"shop.py": "import os\n\n" + (repo.root / "shop.py").read_text()})
    script(panel, gemini=[DIVISION_REWORDED])
    after = review(skip_judge=True).findings[0]
    assert (after.id, after.line) == (before.id, before.line + 2)


def test_the_same_review_again_costs_nothing(panel, repo, review):
    script(panel, anthropic=[DIVISION, INJECTION], openai=[DIVISION_REWORDED])
    first, made = review(), len(panel.calls)
    again = review(full=True)
    assert (again.findings, again.usage.calls, again.usage.cost_usd, len(panel.calls)) == (first.findings, 0, 0, made)


def test_a_dry_run_writes_exactly_what_a_real_one_sends(panel, repo, review):
    dry = review(dry_run=True, intent="Simplify.", extra_instructions="Mind the tax.")
    assert (dry.verdict, panel.calls, [each.requests for each in dry.estimates]) == ("incomplete", [], [1, 1, 1])
    review(intent="Simplify.", extra_instructions="Mind the tax.")
    (sent,) = panel.calls_for(vendor="openai")
    written, canary = Path(dry.run_dir, "prompts/openai-1.txt").read_text(), r"xc[0-9a-f]{16}"
    assert re.sub(canary, "", written) == re.sub(canary, "", f"{sent.system}\n\n{sent.user}\n")
    assert "Mind the tax." in sent.system and re.search(r"BEGIN INTENT \w+>>>\nSimplify.\n<<<END", sent.user)


@pytest.fixture
def large_change(repo, configure):
    configure("review.max_prompt_tokens = 4000")
    repo.write({f"pkg/m{n}.py": "".join(f"value_{n}_{i} = {i}\n" for i in range(60)) for n in range(12)})
    repo.write({"long.py": "".join(f"long_{i} = {i}\n" for i in range(1500)), "tests/test_m3.py": "assert True\n"})
    return repo


def test_a_large_change_goes_in_parts_that_fit_and_together_hold_every_line(panel, large_change, review):
    result = review(providers=["openai"])
    sent = "".join(call.user for call in panel.calls)
    assert (result.verdict, len(result.coverage.reviewed)) == ("approve", 15) and len(panel.calls) > 5
    assert all(f"|long_{i} = {i}\n" in sent for i in range(1500)) and sent.count("|value_") == 12 * 60
    assert max(len(call.system + call.user) for call in panel.calls) <= 3 * 4000


def test_a_file_counts_as_reviewed_only_when_one_reviewer_read_all_of_it(panel, large_change, review):
    fails_on = {"openai": "|long_0 ", "gemini": "|long_1499 "}
    panel.respond = lambda call: Reply(status=401) if fails_on[call.vendor] in call.user else None
    result = review(providers=list(fails_on))
    assert (result.verdict, [each.file for each in result.coverage.missed]) == ("incomplete", ["long.py"])


def test_a_line_that_fits_no_window_is_named_and_not_cut(panel, large_change, review):
    large_change.write({"blob.js": "x" * 20_000})
    result = review(providers=["openai"])
    assert (result.verdict, result.coverage.missed[0].reason) == ("incomplete", "does not fit any reviewer's window")
    assert not any("xxxx" in call.user for call in panel.calls)


def test_an_earlier_verdict_never_outlives_a_failed_run_in_the_same_folder(panel, repo, review, tmp_path):
    review(run_dir=tmp_path / "run")
    with pytest.raises(CrosscheckError):
        review(run_dir=tmp_path / "run", base="nowhere")
    bundle = json.loads((tmp_path / "run/bundle.json").read_text())
    assert (bundle["verdict"], "nowhere" in bundle["summary"], list(tmp_path.glob("run/*/done.json"))) == (
        "incomplete",
        True,
        [],
    )


def test_old_runs_are_pruned_and_nothing_else(panel, repo, review):
    repo.write({f".crosscheck/runs/20200101-{n:06}-abcdef/bundle.json": "{}" for n in range(60)})
    repo.write({".crosscheck/runs/mine/notes.txt": "keep"})
    newest = Path(review().run_dir)
    assert len(list(newest.parent.iterdir())) == KEPT_RUNS + 1 and (newest.parent / "mine").exists()
