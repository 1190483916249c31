import asyncio
import json

import pytest

import crosscheck
from crosscheck import CrosscheckError
from harness.model_server import opinion
from tests.samples import AFTER, AWS_KEY, DIVISION, DIVISION_REWORDED, GITHUB_TOKEN, INJECTION

ROUNDING = DIVISION | {
    "title": "Fractions of a cent reach the invoice",
    "severity": "high",
    "explanation": "Prices are whole cents, and this gives a float.",
    "recommendation": "Round with Decimal.",
}


def findings(*args, **arguments):
    return asyncio.run(crosscheck.findings(*args, **arguments))


@pytest.fixture
def raises(panel):
    def script(**by_vendor):
        panel.respond = lambda call: opinion(*by_vendor.get(call.vendor, [])) if call.purpose == "review" else None

    return script


@pytest.fixture
def dismissed(repo, raises, review):
    raises(openai=[DIVISION])
    id_ = review().findings[0].id
    findings("dismiss", id_, reason="Carts are never empty.")
    return id_


def test_a_dismissal_holds_through_moves_rewording_and_other_reviewers(panel, repo, dismissed, raises, review):
    assert review().verdict == "approve"
    repo.write({"shop.py": "import os\n\n" + AFTER.replace("    return total(items) /", "\treturn total(items) /")})
    raises(gemini=[DIVISION_REWORDED])
    panel.calls.clear()
    result = review(full=True)
    assert [(f.id, f.status, f.reason) for f in result.findings] == [(dismissed, "dismissed", "Carts are never empty.")]
    assert result.verdict == "approve" and {call.purpose for call in panel.calls} == {"review"}


@pytest.mark.parametrize("full", [False, True])
def test_a_dismissal_lapses_when_its_code_changes(repo, dismissed, raises, review, full):
    repo.write({"shop.py": AFTER.replace("/ len(items)", "/ len(items) * rate")})
    (finding,) = review(full=full).findings
    assert (finding.id, finding.open, finding.decision) == (dismissed, True, None)


def test_a_dismissal_does_not_hide_another_bug_on_its_line_or_its_twin_elsewhere(repo, dismissed, raises, review):
    raises(openai=[ROUNDING])
    assert review(fresh=True).verdict == "needs-fixes"
    repo.write({"shop.py": AFTER + "\n\ndef mean(items):\n    return total(items) / len(items)\n"})
    raises(openai=[DIVISION, DIVISION | {"line": 21}])
    assert [(f.line, f.open, f.id == dismissed) for f in review(fresh=True).findings] == [
        (21, True, False),
        (6, False, True),
    ]


def test_dismissing_one_secret_does_not_dismiss_the_next(panel, repo, review):
    repo.write({"keys.py": f"KEY = '{AWS_KEY}'\n"})
    findings("dismiss", review().findings[0].id)
    assert review().verdict == "approve"
    for text in (f"KEY = '{AWS_KEY}'\nTOKEN = '{GITHUB_TOKEN}'\n", f"KEY = '{AWS_KEY}'\nB = '{AWS_KEY[:-1]}Z'\n"):
        repo.write({"keys.py": text})
        assert review().verdict == "needs-fixes"


def test_accepting_undoes_a_dismissal_and_counts_once(dismissed, review):
    result = findings("accept", dismissed.upper())
    assert [(each.provider, each.wins, each.losses) for each in result.reviewers] == [("openai", 1, 0)]
    assert [(finding.status, finding.decision) for finding in review().findings] == [("confirmed", "accepted")]


def test_decisions_set_how_much_a_reviewer_is_believed(repo, dismissed, raises, review):
    assert findings().reviewers[0].weight == pytest.approx(1 / 3, abs=1e-4)
    repo.write({"a.py": "first = open(name)\n", "b.py": "second = int(text)\n"})
    leak = {"title": "Handle leaks", "severity": "low", "file": "a.py", "quote": "first = open(name)"}
    crash = {"title": "Crash on bad number", "severity": "low", "file": "b.py", "quote": "second = int(text)"}
    raises(openai=[leak], gemini=[crash])
    believed, doubted = review(fresh=True).findings
    assert (believed.sources[0].reviewer, believed.score > doubted.score) == ("gemini", True)


def test_a_shared_dismissal_reaches_a_teammate_from_the_base_only(repo, dismissed, review, tmp_path):
    findings("dismiss", dismissed, reason="Never empty.", share=True)
    shared = (repo.root / "crosscheck-dismissals.json").read_text()
    assert [(each["id"], each["reason"]) for each in json.loads(shared)] == [(dismissed, "Never empty.")]
    repo.git("clone", "--quiet", ".", str(tmp_path / "theirs"))
    theirs = type(repo)(tmp_path / "theirs")
    theirs.commit({"shop.py": AFTER, "crosscheck-dismissals.json": shared})
    assert review(repo=theirs.root, commit="HEAD").verdict == "needs-fixes"
    theirs.git("reset", "--quiet", "--hard", "HEAD~1")
    theirs.commit({"crosscheck-dismissals.json": "\ufeff" + shared.replace("\n", "\r\n")})
    theirs.commit({"shop.py": "import os\n" + AFTER})
    assert [(f.status, f.reason) for f in review(repo=theirs.root, commit="HEAD").findings] == [
        ("dismissed", "Never empty.")
    ]
    findings("accept", dismissed, share=True)
    assert json.loads((repo.root / "crosscheck-dismissals.json").read_text()) == []


def test_a_damaged_shared_file_is_named_and_nothing_is_recorded(repo, raises, review):
    raises(openai=[DIVISION])
    id_ = review().findings[0].id
    repo.write({"crosscheck-dismissals.json": "<<<<<<< HEAD"})
    with pytest.raises(CrosscheckError, match=r"crosscheck-dismissals\.json"):
        findings("dismiss", id_, share=True)
    assert findings().findings[0].decision is None


def test_the_commands(repo, raises, review, cli):
    raises(openai=[DIVISION, INJECTION])
    worst, other = (finding.id for finding in review().findings)
    assert "Dismissed: Trusted input." in cli("findings", "dismiss", worst, "--reason", "Trusted input.").out
    listed = cli("findings").out.splitlines()
    assert listed[0].split()[:3] == [worst, "critical", "dismissed"] and listed[1].startswith(other)
    assert DIVISION["quote"] in cli("findings", "show", other).out
    raises()
    review(fresh=True)
    assert (findings().total, findings(all=True).total, len(findings(all=True, limit=1).findings)) == (0, 2, 1)
    assert (cli("findings", "show", "ffffff").code, cli("findings", "dismiss").code) == (2, 2)
    assert cli("findings", "--json", CROSSCHECK_DB_DISABLED="1").json["error_code"] == "STORAGE_DISABLED"


def test_repositories_that_share_a_database_do_not_share_findings(repo, raises, review, tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSCHECK_DB_PATH", str(tmp_path / "all.sqlite"))
    raises(openai=[DIVISION])
    review()
    assert (findings().total, findings(repo=type(repo).create(tmp_path / "other").root).total) == (1, 0)


def test_a_dismissal_does_not_stretch_to_the_same_problem_rated_critical(dismissed, raises, review):
    raises(gemini=[DIVISION | {"severity": "critical"}])
    assert [finding.open for finding in review(full=True, fresh=True).findings] == [True]


def test_a_snippet_leaves_the_repositorys_findings_alone(dismissed, review):
    assert review(snippet=AFTER).findings[0].open
    assert [finding.id for finding in findings().findings] == [dismissed]


def test_sharing_keeps_the_reason_and_what_people_added_and_never_outgrows_what_reviews_read(repo, dismissed):
    path = repo.root / "crosscheck-dismissals.json"
    theirs = {"id": "000000", "title": "Slow", "severity": "low", "ticket": "OPS-4"}
    for before in ("\ufeff\r\n", json.dumps([theirs])):
        repo.write({path.name: before})
        findings("dismiss", dismissed, share=True)
    kept, added = json.loads(path.read_text())
    assert (kept, added["reason"]) == (theirs, "Carts are never empty.")
    repo.write({path.name: json.dumps([theirs | {"reason": "x" * 999_800}])})
    with pytest.raises(CrosscheckError, match="would be larger"):
        findings("dismiss", dismissed, share=True)
