"""Which list a finding's card goes in, and what is worth saying on it."""

from typing import Literal

from crosscheck.reviews.documents.phrases import doubt
from crosscheck.reviews.finding import Finding, Source, Verification
from crosscheck.reviews.result import Review

Pile = Literal["open", "aside", "fixed"]


def piles_of(review: Review) -> dict[Pile, list[Finding]]:
    return {
        "open": review.open_findings,
        "aside": [finding for finding in review.findings if not finding.open],
        "fixed": review.fixed,
    }


def tags_of(finding: Finding, pile: Pile) -> dict[str, str]:
    """Each tag's words, by the class that styles it."""
    if pile == "fixed":
        return {"fixed": "fixed"}
    if pile == "aside":
        return {"doubt": doubt(finding)}
    proved = "reproduced" if finding.verification is Verification.REPRODUCED else None
    words = finding.since_last, finding.decision, finding.status, proved
    return {word: word.replace("_", " ") for word in words if word}


def other_accounts(finding: Finding) -> list[Source]:
    """The sources that put it differently. The card names the rest already."""
    shown = finding.title, finding.severity, finding.file, finding.line
    return [each for each in finding.sources if (each.title, each.severity, each.file, each.line) != shown]
