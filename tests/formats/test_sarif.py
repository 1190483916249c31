import json
import subprocess

import pytest

from crosscheck.errors import CrosscheckError
from crosscheck.formats.claim import Batch, Claim
from crosscheck.formats.sarif import parse_sarif
from harness.sealed import installed

RESULT = {"message": {"text": "Lock is never released"}}


def log(*results, rules=(), **run):
    tool = {"driver": {"name": "lint", "rules": list(rules)}}
    return {"version": "2.1.0", "runs": [{"tool": tool, "results": [RESULT | each for each in results]} | run]}


def at(region=None, **artifact):
    return {"locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}]}


def only(data, root=None):
    ((finding,),) = [batch.findings for batch in parse_sarif(data, root)]
    return finding


def test_what_ruff_writes(tmp_path):
    (tmp_path / "é b.py").write_text("import os\n")
    argv = [installed("ruff"), "check", "--isolated", "--no-cache", "--select=F401", "--output-format=sarif", tmp_path]
    finding = Claim(
        title="`os` imported but unused",
        severity="high",
        file="é b.py",
        line=1,
        explanation="Rule: F401",
        recommendation="Remove unused import: `os`",
    )
    written = subprocess.run(argv, capture_output=True).stdout
    assert parse_sarif(json.loads(written), tmp_path) == [Batch("ruff", [finding])]


@pytest.mark.parametrize(
    "artifact",
    [
        {"uri": "./src/a%20b.py"},
        {"uri": "src\\a b.py"},
        {"uri": "ROOT/src/a%20b.py"},
        {"uri": "src/a%20b.py", "uriBaseId": "%SRCROOT%"},
        {"uri": "a%20b.py", "uriBaseId": "SRC"},
        {"uri": "src/a%20b.py", "uriBaseId": "ELSEWHERE"},
        {"uri": "a%20b.py", "uriBaseId": "LOOP"},
        {"index": 0},
    ],
    ids=str,
)
def test_every_way_to_name_a_file(artifact, tmp_path):
    bases = {
        "SRC": {"uri": "src/", "uriBaseId": "TOP"},
        "TOP": {"uri": "ROOT/"},
        "ELSEWHERE": {"uri": "file:///D:/build/"},
        "LOOP": {"uri": "src/", "uriBaseId": "LOOP"},
    }
    data = log(at(**artifact), originalUriBaseIds=bases, artifacts=[{"location": {"uri": "src/a%20b.py"}}])
    assert only(json.loads(json.dumps(data).replace("ROOT/", f"{tmp_path.as_uri()}/")), tmp_path).file == "src/a b.py"


@pytest.mark.parametrize(("written", "line"), [(7, 7), ("7", 7), (7.0, 7), (0, None), (-1, None), (None, None)])
def test_lines(written, line):
    assert only(log(at({"startLine": written}, uri="a.py"))).line == line


@pytest.mark.parametrize(
    ("result", "rule", "severity"),
    [
        ({}, {}, "medium"),
        ({"level": "note"}, {"defaultConfiguration": {"level": "error"}}, "low"),
        ({}, {"defaultConfiguration": {"level": "error"}}, "high"),
        ({"level": "warning"}, {"properties": {"security-severity": "9.8"}}, "critical"),
        ({"level": "error"}, {"properties": {"security-severity": "0.0"}}, "high"),
        ({"properties": {"security-severity": 3.1}}, {"properties": {"security-severity": "9.8"}}, "low"),
        ({"kind": "review"}, {"defaultConfiguration": {"level": "error"}}, "info"),
    ],
)
@pytest.mark.parametrize("reference", [{"ruleId": "R1"}, {"ruleIndex": 0}, {"rule": {"id": "R1"}}], ids=str)
def test_severity(result, rule, severity, reference):
    assert only(log(result | reference, rules=[{"id": "R1"} | rule])).severity == severity


def test_rules_of_an_extension_and_overrides_of_their_level():
    override = {"descriptor": {"id": "R1"}, "configuration": {"level": "note"}}
    tool = {"driver": {"name": "lint"}, "extensions": [{"name": "pack", "rules": [{"id": "R1"}]}]}
    result = {"rule": {"index": 0, "toolComponent": {"index": 0}}}
    finding = only(log(result, tool=tool, invocations=[{"ruleConfigurationOverrides": [override]}]))
    assert (finding.severity, finding.explanation) == ("low", "Rule: R1")


def test_messages():
    rule = {"id": "R1", "messageStrings": {"m": {"text": "{0} leaks {{x}} from [here](1). Close {0}."}}}
    finding = only(log({"ruleId": "R1", "message": {"id": "m", "arguments": ["db"]}}, rules=[rule]))
    assert (finding.title, finding.explanation) == ("db leaks {x} from here.", "Close db.\nRule: R1")
    assert only(log({"message": {"text": "Escape {{ name }}"}})).title == "Escape {{ name }}"


def test_results_that_are_not_findings_are_counted():
    suppressed, disputed = {"suppressions": [{"kind": "inSource"}]}, {"suppressions": [{"status": "rejected"}]}
    (batch,) = parse_sarif(log({"kind": "pass"}, {"baselineState": "absent"}, suppressed, suppressed, disputed), None)
    assert (len(batch.findings), len(batch.notes)) == (1, 3)
    assert "2 entries were left out as suppressed." in batch.notes


def test_a_tool_that_did_not_finish_is_not_a_clean_one():
    crash = {"level": "error", "message": {"text": "Out of memory"}}
    (batch,) = parse_sarif(
        log({}, invocations=[{"executionSuccessful": False, "toolExecutionNotifications": [crash]}]), None
    )
    assert (len(batch.findings), batch.failure) == (1, "The tool says that it did not finish: Out of memory")
    assert parse_sarif(log(results=None), None)[0].failure
    assert parse_sarif(log(), None) == [Batch("lint", [])]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"version": "2.1.0", "runs": []}, "no runs"),
        ({"version": "1.0.0", "runs": [{}]}, "SARIF 1.0.0"),
        ([], "Expected `object`"),
        (log(at({"startLine": "top"})), r"results\[0\].locations\[0\].physicalLocation.region.startLine"),
    ],
)
def test_refusals(data, cause):
    with pytest.raises(CrosscheckError, match=cause):
        parse_sarif(data, None)
