import json
import os
from pathlib import Path

import pytest

from crosscheck.cli.trusting import trust_project
from tests.samples import AWS_KEY
from tests.sandbox.project import BEFORE, CART

CHECK = "python -c 'from shop.cart import average; assert average([]) == 0'"


def listing(project, *commands, more=""):
    project.write({"crosscheck.toml": f"tests.commands = {json.dumps(commands)}\n{more}"})


@pytest.fixture
def approved(panel, project, configure):
    def approve(*commands, more=""):
        configure("tests.enabled = true")
        listing(project, *commands, more=more)
        trust_project(None, ask=False, as_json=False)

    return approve


def test_failed_tests_are_a_finding_in_every_output_until_they_pass(panel, project, cli, call):
    listing(project, CHECK)
    assert cli("setup", "--enable-tests", "--json").json["tests_enabled"] and cli("trust", "--yes").code == 0
    shown = cli("review", "tests", "--fail-on", "high", "--run-dir", project.root.parent / "run")
    assert shown.code == 4 and shown.out.startswith("needs fixes")
    markdown, report = cli("review", "tests", "--format", "markdown").out, project.root.parent / "run/index.html"
    for text in (shown.out, markdown, report.read_text(), panel.calls[0].user.partition("BEGIN TEST RUN")[2]):
        assert "ZeroDivisionError" in text
    project.write({CART: BEFORE})
    result = call("review", "tests")
    assert (result.verdict, result.test_execution.outcome, len(result.fixed)) == ("approve", "passed", 1)


def test_dismissing_the_finding_does_not_approve_failed_tests(approved, review, call):
    approved("true && false")
    call("findings", "dismiss", review(kind="tests").findings[0].id)
    result = review(kind="tests")
    assert (result.findings[0].open, result.verdict) == (False, "needs-fixes")


@pytest.mark.parametrize("command", ["sleep 60", "no-such-runner"])
def test_tests_without_a_result_are_no_approval(approved, review, command):
    approved("true", command, more="tests.timeout_s = 0.3" * ("sleep" in command))
    result = review(kind="tests")
    assert (result.test_execution.outcome, result.verdict) == ("inconclusive", "incomplete")


@pytest.mark.parametrize("missing", ["enable-tests", "crosscheck trust", "bubblewrap", "lists no"])
def test_nothing_runs_without_every_permission(approved, project, configure, review, missing):
    approved("true")
    match missing:
        case "enable-tests":
            configure("shell.enabled = true")
        case "crosscheck trust":
            listing(project, "true; true")
        case "bubblewrap":
            Path(os.environ["PATH"], "bwrap").unlink()
        case "lists no":
            project.write({"crosscheck.toml": None})
            configure("tests = { enabled = true, commands = ['true'] }")
    result = review(kind="tests")
    tests = result.test_execution
    assert (tests.outcome, tests.runs) == ("not_run" if missing == "lists no" else "policy_blocked", [])
    assert missing in tests.reason and "The tests were" in result.summary


def test_tests_see_no_ignored_secret_and_change_nothing(approved, panel, project, review):
    private = (".env", "keys.local", ".venv/pip.conf", ".venv/bin/activate", "node_modules/.cache/bundle")
    project.write(dict.fromkeys(private, "hunter2"))
    halves = f"{AWS_KEY[:8]}''{AWS_KEY[8:]}"
    approved(f"cat {' '.join(private)}; rm -r src .venv/lib node_modules 2>&-; echo {halves}")
    [ran] = review(kind="tests").test_execution.runs
    assert "hunter2" not in ran.output and "[REDACTED_AWS" in ran.output
    assert not any(AWS_KEY in call.user for call in panel.calls)
    assert (project.root / CART).exists() and list(project.root.glob(".venv/lib/*/*/money.py"))


def test_a_link_in_place_of_dependencies_shows_nothing(approved, project, review):
    (Path.home() / "secret").write_text("hunter2")
    (project.root / "node_modules").symlink_to(Path.home())
    approved("cat node_modules/secret")
    assert "No such file" in review(kind="tests").test_execution.runs[0].output


def test_tests_cannot_be_enabled_without_a_sandbox(configure, cli):
    refused = cli("setup", "--enable-tests")
    assert refused.code == 2 and "bubblewrap" in refused.err
    assert "tests" not in Path(os.environ["CROSSCHECK_CONFIG"]).read_text()


def test_failed_tests_are_not_fixed_by_not_running_them(approved, project, review):
    approved("false")
    [failure] = review(kind="tests").findings
    listing(project, "true")
    again = review(kind="tests")
    assert (again.test_execution.outcome, again.verdict, again.fixed) == ("policy_blocked", "needs-fixes", [])
    approved("true")
    assert [each.id for each in review(kind="tests").fixed] == [failure.id]
