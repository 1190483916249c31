"""A review as GitHub Actions annotations. Each is one line, so no text in it can start a command of its own."""

import re
from collections import Counter

from crosscheck.engine.wording import printable
from crosscheck.reviews.documents import phrases
from crosscheck.reviews.finding import Finding, Severity
from crosscheck.reviews.result import Review

_LEVELS = {Severity.CRITICAL: "error", Severity.HIGH: "error", Severity.MEDIUM: "warning"}
_SHOWN_PER_LEVEL = 10  # GitHub drops a step's later annotations from the pull request without saying so
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
# The older form of a command, which runners look for anywhere in a line.
_BRACKET_COMMAND = re.compile(r"(##(?:vso)?)\[")


def annotations(review: Review) -> str:
    """The verdict comes first, so that it is never among those dropped."""
    level = "error" if review.verdict == "incomplete" else "warning" if review.partial else "notice"
    findings = review.open_findings
    counts = Counter([level, *map(_level, findings)])
    dropped = sum(max(count - _SHOWN_PER_LEVEL, 0) for count in counts.values())
    message = [
        " · ".join([phrases.verdict_words(review), *phrases.effort(review)]),
        review.summary,
        *phrases.about_tests(review),
        *phrases.failures(review),
        *(f"Note: {warning}" for warning in review.warnings),
        *(
            [f"GitHub shows {_SHOWN_PER_LEVEL} annotations of a level; the log has {dropped:,} more."]
            if dropped
            else []
        ),
    ]
    verdict = _command(level, "\n".join(message), title=f"crosscheck · {phrases.verdict_words(review)}")
    return "\n".join([verdict, *map(_annotation, findings)])


def _annotation(finding: Finding) -> str:
    first, last = phrases.lines_of(finding)
    where = {"file": finding.file, "line": str(first), "endLine": str(last)} if finding.file else {}
    # The log shows only the message, so the place is in that too.
    message = f"{finding.title} ({phrases.place(finding.file, finding.line)})\n\n{phrases.account(finding)}"
    return _command(_level(finding), message, **where, title=f"crosscheck · {finding.severity}")


def _level(finding: Finding) -> str:
    return _LEVELS.get(finding.severity, "notice")


def _command(level: str, message: str, **properties: str) -> str:
    listed = ",".join(f"{name}={printable(value).translate(_PROPERTY_ESCAPES)}" for name, value in properties.items())
    return _BRACKET_COMMAND.sub(r"\1\\[", f"::{level} {listed}::{printable(message).translate(_MESSAGE_ESCAPES)}")
