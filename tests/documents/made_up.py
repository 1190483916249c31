"""Reviews made without running one, with the same text in every place that a model or a repository fills."""

from crosscheck.backends.reply import Usage
from crosscheck.reviews.finding import CodeLine, Finding, Severity, Source, Stance, Verification, Vote
from crosscheck.reviews.result import Coverage, Requirement, RequirementStatus, Review, Seat, Skipped, Withheld


def finding(text="text", **changes):
    fields = {
        **dict.fromkeys(["title", "category", "file", "quote", "explanation", "recommendation", "contradiction"], text),
        "id": "4f2a91",
        "line": 3,
        "severity": Severity.HIGH,
        "status": "contested",
        "verification": Verification.GROUNDED,
        "open": True,
        "score": 0.5,
        "sources": [Source(text, 0, text, Severity.HIGH, text, 30)],
        "votes": [Vote(reviewer=text, voice=text, vote=Stance.REFUTED, reason=text)],
        "code": [CodeLine(3, "-", text), CodeLine(3, "+", text)],
    }
    return Finding(**fields | changes)


def review(**changes):
    fields = {
        "tool": "review",
        "run_id": "20270102-100000-abcdef",
        "run_dir": "",
        "kind": "code",
        "target": "staged",
        "verdict": "approve",
        "partial": False,
        "summary": "No open findings.",
        "findings": [],
        "fix_order": [],
        "reviews": [Seat(reviewer="one", status="success")],
        "coverage": Coverage(["a.py"]),
        "usage": Usage(),
        "warnings": [],
    }
    return Review(**fields | changes)


def review_full_of(text, times=1, verdict="needs-fixes"):
    skipped = [Skipped(text, text)] * times
    return review(
        verdict=verdict,
        partial=True,
        target=text,
        summary=text,
        findings=[finding(text), finding(text, code=[]), finding(text, open=False, reason=text)] * times,
        fixed=[finding(text)] * times,
        reviews=[Seat(reviewer=text, status="failed", error=text)] * times,
        judges=[Seat(reviewer=text, status="success", summary=text)],
        coverage=Coverage([text] * times, skipped, skipped),
        requirements=[Requirement(text, text, RequirementStatus.NOT_VERIFIABLE, text)] * times,
        withheld=[Withheld(text, text, 1)] * times,
        warnings=[text] * times,
    )
