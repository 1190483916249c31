"""The shape of a reviewer's reply."""

import re
from collections.abc import Sequence
from enum import auto
from functools import lru_cache
from typing import Annotated

from msgspec import Meta, Struct

from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.engine.structured import Reader, Word, json_reader
from crosscheck.formats.claim import MAX_CLAIMS_PER_REPLY
from crosscheck.reviews.finding import Claim, Severity
from crosscheck.reviews.result import RequirementStatus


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
    findings: Annotated[list[RawFinding], Meta(max_length=MAX_CLAIMS_PER_REPLY)]
    rechecked: list[Recheck] = []
    requirements: list[RawAssessment] = []
    strengths: list[str] = []
    suggestions: list[str] = []
    risk: Severity | None = None


def requirement_meant(written: str, ids: Sequence[str]) -> str | None:
    """Models write `R2` as `r2`, as `2`, and with the requirement's text after it."""
    word = re.match(r"\W*(\w+(?:[-.]\w+)*)", written)
    meant = (word[1].upper(), f"R{word[1]}") if word else ()
    return next((id_ for id_ in ids if id_.upper() in meant), None)


@lru_cache(maxsize=32)
def opinion_reader(
    *, of_plan: bool = False, requirements: tuple[str, ...] = (), rechecking: bool = False
) -> Reader[Opinion]:
    wanted = {"rechecked": rechecking, "requirements": bool(requirements)}
    wanted |= dict.fromkeys(("strengths", "suggestions", "risk"), of_plan)

    def check(opinion: Opinion) -> Failure | None:
        if not opinion.able_to_review:
            return Failure(FailureKind.UNABLE, f"said that it could not review this: {opinion.summary[:400]}")
        if requirements and not any(requirement_meant(each.id, requirements) for each in opinion.requirements):
            message = f"the reply did not answer for any of the `requirements`, whose ids are such as {requirements[0]}"
            return Failure(FailureKind.INVALID_OUTPUT, message)
        return None

    return json_reader(Opinion, check, without={name for name, asked in wanted.items() if not asked})
