"""The `merge` operation. The formats themselves are tested beside their parsers."""

import asyncio
import json
import sys

import pytest

import crosscheck
from tests.samples import DIVISION, DIVISION_REWORDED, INJECTION, INVENTED


@pytest.fixture
def files(tmp_path):
    def write(**findings):
        for name, own in findings.items():
            (tmp_path / f"{name}.json").write_text(json.dumps({"reviewer": name, "findings": own}))
        return [tmp_path / f"{name}.json" for name in findings]

    return write


def merge(paths, **arguments):
    return asyncio.run(crosscheck.merge(paths, **arguments))


def test_in_a_repository_findings_are_grounded_examined_and_judged(panel, repo, files):
    elsewhere = INJECTION | {"file": "/build/checkout/src/db.py", "quote": "", "line": 1}
    repo.write({"src/db.py": "run(query)\n"})
    result = merge(files(bot=[INVENTED, DIVISION], lint=[DIVISION_REWORDED, elsewhere]))
    assert [
        (f.file, f.verification, f.open, len(f.votes), [(s.reviewer, s.index) for s in f.sources])
        for f in result.findings
    ] == [
        ("src/db.py", "unverified", True, 1, [("lint", 1)]),
        ("shop.py", "grounded", True, 1, [("lint", 0), ("bot", 1)]),
        ("shop.py", "unverified", False, 0, [("bot", 0)]),
    ]
    assert (result.tool, result.verdict, result.findings[0].code[0].text) == ("merge", "blocked", "run(query)")
    assert len(panel.calls_for("judge")) == 1


def test_outside_a_repository_a_lone_finding_still_counts(files, cli):
    ran = cli("merge", *files(scanner=[INJECTION]), "--fail-on", "high")
    assert ran.code == 4 and "not verified against the code" in ran.out and "without cross-examination" in ran.out


def test_no_findings_is_an_approval_and_needs_no_model(panel, files):
    assert (merge(files(a=[], b=[])).verdict, panel.calls) == ("approve", [])


def test_a_tool_that_did_not_finish_is_not_a_clean_result(tmp_path, cli):
    run = {"tool": {"driver": {"name": "lint"}}, "results": [], "invocations": [{"executionSuccessful": False}]}
    (tmp_path / "lint.sarif").write_text(json.dumps({"version": "2.1.0", "runs": [run]}))
    ran = cli("merge", tmp_path / "lint.sarif", "--json")
    assert (ran.code, ran.json["verdict"]) == (1, "incomplete")


def test_one_reviewer_in_two_files_is_one_voice(files, tmp_path):
    (first,) = files(bot=[DIVISION])
    (tmp_path / "again.json").write_text(first.read_text())
    (finding,) = merge([first, first, tmp_path / "again.json"], skip_judge=True).findings
    assert (finding.status, sorted(source.index for source in finding.sources)) == ("unconfirmed", [0, 1])


def test_naming_only_a_judge_sends_the_code_to_nobody_else(panel, repo, files):
    merge(files(bot=[DIVISION]), judge="gemini")
    assert [(call.vendor, call.purpose) for call in panel.calls] == [("gemini", "examine"), ("gemini", "judge")]


def test_merged_findings_can_be_dismissed(repo, files):
    paths = files(bot=[DIVISION])
    asyncio.run(crosscheck.findings("dismiss", merge(paths, skip_judge=True).findings[0].id))
    assert merge(paths, skip_judge=True).verdict == "approve"


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdin")
def test_findings_can_be_piped_in(cli):
    ran = cli("merge", "-", "--skip-judge", "--json", stdin=b'[{"title": "It leaks", "severity": "high"}]')
    assert [each["title"] for each in ran.json["findings"]] == ["It leaks"]
