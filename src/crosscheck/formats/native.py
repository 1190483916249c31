"""Reads our own JSON: one reviewer's findings, which may be written by hand, or the bundle of a whole review."""

import re
from pathlib import Path

from msgspec import Struct

from crosscheck.errors import invalid_argument
from crosscheck.formats.claim import Batch, Claim
from crosscheck.formats.paths import path_of
from crosscheck.formats.shapes import shaped
from crosscheck.formats.tally import Tally

_OTHER_NAMES = {
    "severity": "level priority",
    "file": "path filename filepath",
    "line": "lines linenumber startline linestart",
    "quote": "snippet",
    "explanation": "description body message details detail",
    "recommendation": "suggestion fix",
}
_FIELDS = {other: field for field, others in _OTHER_NAMES.items() for other in others.split()}
_FIRST_LINE = re.compile(r"(?:lines? ?|l)?(\d{1,9})(?:\.0+|\s*(?:[-–:]|\.\.|, )\s*l?\d+)*", re.IGNORECASE)
_FILE_AND_LINE = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:[-:]L?\d+)?")


class _Finding(Struct, frozen=True):
    title: str
    severity: str | int | float = ""
    category: str = ""
    file: str = ""
    line: str | int | float = ""
    quote: str = ""
    explanation: str = ""
    recommendation: str = ""
    status: str = ""


class _Review(Struct, frozen=True):
    findings: list[_Finding]
    reviewer: str = ""
    able_to_review: bool = True
    error: object = None
    run_id: str = ""
    verdict: str = ""
    summary: object = None


def parse_findings(findings: list[object], name: str, root: Path | None) -> list[Batch]:
    return parse_reviews([{"findings": findings}], name, root)


def parse_reviews(reviews: list[object], name: str, root: Path | None) -> list[Batch]:
    return [_batch(review, name, root) for review in reviews]


def _batch(written: object, name: str, root: Path | None) -> Batch:
    tally = Tally()
    fields = {key.lower(): value for key, value in written.items()} if isinstance(written, dict) else {}
    if isinstance(findings := fields.get("findings"), list):
        fields["findings"] = [_with_our_keys(each, None if "run_id" in fields else tally) for each in findings]
    review = shaped(fields, _Review, "findings JSON")
    for index, finding in enumerate(review.findings):
        if not finding.title.strip():
            raise invalid_argument(f"The title at `$.findings[{index}]` is blank.", "Give every finding a title.")
        if finding.status in ("rejected", "dismissed"):
            tally.leave_out(finding.status)
        else:
            tally.findings.append(_finding(finding, tally, root))
    if review.error or not review.able_to_review or review.verdict in ("incomplete", "nothing-to-review"):
        tally.failure = (
            f"The file says that the review was not completed. {review.error or review.summary or ''}".strip()
        )
    # Every bundle has the same file name, and two reviews must not pass for one.
    return tally.batch(review.reviewer.strip() or (review.run_id and f"review-{review.run_id}") or name)


def _with_our_keys(finding: object, tally: Tally | None) -> object:
    if not isinstance(finding, dict):
        return finding
    ours: dict[str, object] = {}
    for key in sorted(finding, key=lambda key: key not in _Finding.__struct_fields__):
        plain = re.sub(r"[\W_]", "", key.lower())
        field = _FIELDS.get(plain, plain)
        if field in _Finding.__struct_fields__ and ours.get(field) in (None, ""):
            ours[field] = finding[key]
        elif tally and finding[key]:
            tally.remark(f"read without the key {key[:40]!r}")
    return ours


def _finding(finding: _Finding, tally: Tally, root: Path | None) -> Claim:
    file, line = finding.file.strip(), str(finding.line).strip()
    if both := _FILE_AND_LINE.fullmatch(file):
        file, line = both[1], line or both[2]
    first = _FIRST_LINE.fullmatch(line)
    if line and not first:
        tally.remark(f"read without a line, because {line[:40]!r} is not a line number")
    return Claim(
        title=" ".join(finding.title.split()),
        severity=tally.severity(str(finding.severity)),
        category=finding.category.strip().lower() or "other",
        file=path_of(file, root),
        line=int(first[1]) or None if first else None,
        quote=finding.quote,
        explanation=finding.explanation.strip(),
        recommendation=finding.recommendation.strip(),
    )
