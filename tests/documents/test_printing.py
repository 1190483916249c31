"""The documents as the command line prints them."""

import json
import os
import sys

import pytest

from harness.model_server import opinion
from tests.documents.runner_log import commands
from tests.samples import DIVISION

HOSTILE = DIVISION | {"explanation": "é\x1b[2J\n```\n::add-mask::x\n##[group]y\n```"}


@pytest.mark.parametrize(("form", "expected"), [("markdown", []), ("sarif", []), ("github", ["notice", "warning"])])
def test_output_is_safe_in_a_log_and_keeps_the_exit_code(cli, tmp_path, form, expected):
    (tmp_path / "found.json").write_text(json.dumps({"findings": [HOSTILE]}))
    arguments = ("merge", tmp_path / "found.json", "--skip-judge", "--format", form, "--fail-on", "medium")
    ran = cli(*arguments, PYTHONIOENCODING="ascii")
    assert (ran.code, [command.name for command in commands(ran.out)]) == (4, expected)
    assert DIVISION["title"] in ran.out
    assert ("\\u00e9" if form == "sarif" else "é") in ran.out
    assert "\x1b" not in ran.out


@pytest.mark.parametrize(("form", "start"), [("markdown", "<!-- crosscheck:code -->"), ("github", "::error ")])
def test_a_review_that_cannot_start_still_prints_a_document_that_says_so(repo, cli, form, start):
    ran = cli("review", "--format", form)
    assert ran.code == 3
    assert ran.out.startswith(start)
    assert "Nothing was reviewed. No model is available" in ran.out


@pytest.mark.skipif(os.name == "nt", reason="the stand-in browser is a script")
def test_open_html_opens_the_report(panel, repo, cli, tmp_path):
    browser, opened, report = tmp_path / "browser", tmp_path / "opened", tmp_path / "a run" / "index.html"
    browser.write_text(f"#!{sys.executable}\nimport sys\nopen({str(opened)!r}, 'w').write(sys.argv[1])\n")
    browser.chmod(0o755)

    def respond(call):
        report.touch()
        return opinion()

    panel.respond = respond
    ran = cli("review", "--open-html", "--run-dir", report.parent, BROWSER=str(browser))
    assert (ran.code, opened.read_text()) == (0, report.as_uri())
