"""The shape of a reviewer's reply."""

import re
from enum import auto
from functools import cache
from typing import Annotated

from msgspec import Meta, Struct

from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.engine.structured import Reader, Word, json_reader
from crosscheck.reviews.finding import Claim, Severity
from crosscheck.reviews.result import RequirementStatus

MAX_FINDINGS_PER_REPLY = 200


class RawFinding(Struct, frozen=True, kw_only=True):
    title: Annotated[str, Meta(pattern=r"\S")]
    severity: Severity
    category: str | None = None
    file: str | None = None
    line: int | str | None = None
    """Asked for as a number, and sometimes written as a range."""
    quote: str | None = None
    explanation: str | None = None
    recommendation: str | None = None

    def as_claim(self) -> Claim:
        first = re.search(r"(?<![\d-])\d{1,9}(?!\d)", str(self.line))
        return Claim(
            title=" ".join(self.title.split()),
            severity=self.severity,
            category=(self.category or "other").strip().lower(),
            file=self.file or None,
            line=int(first[0]) or None if first else None,
            quote=self.quote or "",
            explanation=(self.explanation or "").strip(),
            recommendation=(self.recommendation or "").strip(),
        )


class Fate(Word):
    FIXED = auto()
    STILL_OPEN = auto()


class Recheck(Struct, frozen=True):
    id: str
    state: Fate


class RawAssessment(Struct, frozen=True, kw_only=True):
    id: str
    file: str | None = None
    line: int | None = None
    quote: str | None = None
    evidence: str | None = None
    status: RequirementStatus


class Opinion(Struct, frozen=True):
    able_to_review: bool
    summary: str
    findings: Annotated[list[RawFinding], Meta(max_length=MAX_FINDINGS_PER_REPLY)]
    rechecked: list[Recheck] = []
    requirements: list[RawAssessment] = []
    strengths: list[str] = []
    suggestions: list[str] = []
    risk: Severity | None = None


@cache
def opinion_reader(*, of_plan: bool = False, requirements: bool = False, rechecking: bool = False) -> Reader[Opinion]:
    wanted = {"rechecked": rechecking, "requirements": requirements}
    wanted |= dict.fromkeys(("strengths", "suggestions", "risk"), of_plan)

    def check(opinion: Opinion) -> Failure | None:
        if not opinion.able_to_review:
            return Failure(FailureKind.UNABLE, f"said that it could not review this: {opinion.summary[:400]}")
        if requirements and not opinion.requirements:
            return Failure(FailureKind.INVALID_OUTPUT, "the reply did not answer for any of the `requirements`")
        return None

    return json_reader(Opinion, check, without={name for name, asked in wanted.items() if not asked})
