"""A review as a SARIF 2.1.0 log, with every field that GitHub code scanning requires."""

import re
from pathlib import PurePosixPath
from urllib.parse import quote

from crosscheck.engine.wording import paragraphs, printable
from crosscheck.reviews.documents import phrases
from crosscheck.reviews.documents.markdown_text import inline, prose
from crosscheck.reviews.finding import Claim, Finding, Severity
from crosscheck.reviews.result import Review
from crosscheck.version import VERSION

Json = dict[str, object]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {
    Severity.CRITICAL: "error",
    Severity.HIGH: "error",
    Severity.MEDIUM: "warning",
    Severity.LOW: "note",
    Severity.INFO: "none",
}
# The middle of each band of scores that GitHub turns back into a word.
_SECURITY_SCORES = {Severity.CRITICAL: "9.5", Severity.HIGH: "8.0", Severity.MEDIUM: "5.5", Severity.LOW: "2.0"}
_HELP = "Models raised this in a review. The message says who agreed, and whether its quote was found in the code."
_MAX_RULE_ID = 60


def sarif_log(review: Review) -> Json:
    rules = {_rule_id(finding): finding for finding in review.findings}
    driver = {
        "name": "crosscheck",
        "version": VERSION,
        "semanticVersion": VERSION,
        "rules": [_rule(id_, rules[id_]) for id_ in sorted(rules)],
    }
    tests = {"tests": review.test_execution.outcome} if review.test_execution else {}
    run = {
        "tool": {"driver": driver},
        # Up to the last slash this is a category, which keeps one kind of review from closing another's alerts.
        "automationDetails": {"id": f"crosscheck/{review.kind}/{review.run_id}"},
        "invocations": [_invocation(review)],
        "results": [_result(finding) for finding in review.findings],
        "properties": {"verdict": review.verdict, "partial": review.partial, "target": review.target, **tests},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _invocation(review: Review) -> Json:
    finished = review.verdict != "incomplete"
    notifications = {
        "error": [
            *([] if finished else [review.summary]),
            *(f"Not reviewed: {each.file} ({each.reason})" for each in review.coverage.missed),
        ],
        "warning": [*phrases.failures(review), *phrases.about_tests(review)],
        "note": review.warnings,
    }
    return {
        "executionSuccessful": finished,
        "toolExecutionNotifications": [
            {"level": level, "message": {"text": _plain(text)}}
            for level, texts in notifications.items()
            for text in texts
        ],
    }


def _category(finding: Finding) -> str:
    return "-".join(re.findall("[a-z0-9]+", finding.category.lower()))[:_MAX_RULE_ID] or "other"


def _rule_id(finding: Finding) -> str:
    """A security score belongs to a rule and not to a result, so security has a rule for each severity."""
    category = _category(finding)
    return f"security/{finding.severity}" if category == "security" else category


def _rule(id_: str, example: Finding) -> Json:
    category = _category(example)
    score = _SECURITY_SCORES.get(example.severity) if category == "security" else None
    return {
        "id": id_,
        "shortDescription": {"text": f"Review finding: {category.replace('-', ' ')}"},
        "fullDescription": {"text": f"A finding in the category {category}, from a review by a panel of models."},
        "help": {"text": _HELP},
        "properties": {"tags": [category]} | ({"security-severity": score} if score else {}),
    }


def _result(finding: Finding) -> Json:
    title, account = " ".join(finding.title.split()), phrases.account(finding)
    return {
        "ruleId": _rule_id(finding),
        "level": _LEVELS[finding.severity],
        "message": {"text": _plain(paragraphs(title, account)), "markdown": paragraphs(inline(title), prose(account))},
        "locations": [{"physicalLocation": _location(finding)}],
        # Not `primaryLocationLineHash`: GitHub's uploader adds that itself, and warns of any that it did not compute.
        "partialFingerprints": {"crosscheckFindingId/v1": finding.id},
        "suppressions": [] if finding.open else [_suppression(finding)],
        "properties": {
            "status": finding.status,
            "verification": finding.verification,
            "reviewers": [source.reviewer for source in finding.sources],
            # Exactly as it was, for `merge`: SARIF has no level for critical, and no field for advice without a patch.
            "crosscheck": {name: getattr(finding, name) for name in Claim.__struct_fields__},
        },
    }


def _location(finding: Finding) -> Json:
    """Code scanning needs one for every result, so a finding with no file in the repository is put at its root."""
    path = PurePosixPath(finding.file or ".")
    uri = "." if path.is_absolute() or ".." in path.parts else quote(str(path), errors="replace")
    first, last = phrases.lines_of(finding)
    snippet = "\n".join(line.text for line in finding.code if line.mark != "-") or finding.quote
    region = {"startLine": first, "endLine": last} | ({"snippet": {"text": snippet}} if snippet else {})
    return {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": region}


def _suppression(finding: Finding) -> Json:
    why = ": ".join(filter(None, [phrases.doubt(finding), finding.reason]))
    return {"kind": "external", "status": "accepted", "justification": _plain(why)}


def _plain(text: str) -> str:
    """Even SARIF's plain text has links, written `[text](target)`."""
    return printable(text).replace("](", "] (")
