"""A finding as it is shown to another model: fenced, beside its code, and with no reviewer's name."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable

from crosscheck.reviews.finding import Claim, Group, Report
from crosscheck.reviews.subjects.excerpt import numbered_around
from crosscheck.reviews.subjects.ground import Grounder

_MAX_FIELD_CHARACTERS = 2000
_MAX_CODE_CHARACTERS = 12_000


def describe(claim: Claim) -> str:
    """One line per field, so that a field cannot pose as another."""
    fields = {
        "title": claim.title,
        "severity": claim.severity.value,
        "where": claim.file and f"{claim.file}:{claim.line or '?'}",
        "quote": claim.quote,
        "explanation": claim.explanation,
        "fix": claim.recommendation,
    }
    return "\n".join(f"{name}: {one_line(text)}" for name, text in fields.items() if text)


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _MAX_FIELD_CHARACTERS else f"{line[:_MAX_FIELD_CHARACTERS]} (shortened)"


def code_for(report: Report, grounder: Grounder, reach: int) -> str:
    claim = report.claim
    file = grounder.subject.file(claim.file)
    if file is None or not file.lines:
        return "(there is no code to show for this finding)"
    rows = grounder.locate(file, claim.quote, claim.line)
    note = "" if rows or not claim.quote else "(the finding's quote is not in this file)\n"
    if rows is None:
        row = min(bisect_left(file.numbers, claim.line or 0), len(file.lines) - 1)
        rows = range(row, row + 1)
    code = numbered_around(file, rows, reach)
    if len(code) > _MAX_CODE_CHARACTERS:
        shown = "\n".join(f"{line.line:>5} {line.mark}|{line.text}" for line in report.code)
        code = f"(the code around it is too long to show)\n{shown}"
    return note + code


def shuffled(groups: Iterable[Group]) -> list[Group]:
    """In an order that says nothing of rank or reviewer, yet is the same every time, so the cache still works."""
    return sorted(groups, key=lambda group: hashlib.sha256(describe(group.lead.claim).encode()).digest())
