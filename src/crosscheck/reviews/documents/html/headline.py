"""The top of the page: whether to go ahead, and every reason to distrust the answer."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from crosscheck.engine.wording import count_of, names
from crosscheck.reviews.documents.phrases import advice, verdict_words
from crosscheck.reviews.finding import Severity
from crosscheck.reviews.result import RequirementStatus, Review, Seat

Tone = Literal["good", "worry", "bad", "alarm", "quiet"]

_TONES: dict[str, Tone] = {"approve": "good", "needs-fixes": "worry", "blocked": "bad", "incomplete": "alarm"}
_ANSWERS = {
    "approve": "Nothing found stands in the way of {going_ahead}.",
    "needs-fixes": "Not ready to {go_ahead}.",
    "blocked": "Do not {go_ahead}.",
    "incomplete": "This review did not finish. It is not an approval.",
    "nothing-to-review": "No reviewer was asked.",
}
_KINDS = {"tests": "Review of tests", "merge": "Merged findings"}


class Stage(Struct, frozen=True):
    role: str
    seats: list[Seat]


class Caveat(Struct, frozen=True):
    text: str
    section: str
    """Where the page says more."""


class Headline(Struct, frozen=True, kw_only=True):
    kind: str
    verdict: str
    tone: Tone
    answer: str
    judge: Seat | None
    """Whose advice is shown."""
    caveats: list[Caveat]
    severities: dict[Severity, int]
    """How many open findings there are of each, worst first."""


def stages_of(review: Review) -> list[Stage]:
    stages = [Stage("reviewer", review.reviews), Stage("examiner", review.examiners), Stage("judge", review.judges)]
    return [stage for stage in stages if stage.seats]


def headline_of(review: Review) -> Headline:
    counts = Counter(finding.severity for finding in review.findings if finding.open)
    verdict, tone, answer = _outcome(review)
    advised = advice(review)
    return Headline(
        kind=_KINDS.get(review.kind, f"{review.kind.capitalize()} review"),
        verdict=verdict,
        tone=tone,
        answer=answer,
        judge=next((seat for seat in review.judges if advised and seat.summary == advised), None),
        caveats=[] if review.dry_run else _caveats(review),
        severities={severity: counts[severity] for severity in Severity if counts[severity]},
    )


def _outcome(review: Review) -> tuple[str, Tone, str]:
    if review.dry_run:
        return "Dry run", "quiet", "Nothing was reviewed. This is not an approval."
    if review.verdict == "approve" and review.partial:
        return "Approve, in part", "alarm", "Those who answered found nothing serious, but not everyone answered."
    go_ahead, going_ahead = ("build", "building it") if review.kind == "plan" else ("merge", "merging")
    answer = _ANSWERS[review.verdict].format(go_ahead=go_ahead, going_ahead=going_ahead)
    return verdict_words(review).capitalize(), _TONES.get(review.verdict, "quiet"), answer


def _caveats(review: Review) -> list[Caveat]:
    caveats = []
    if missed := review.coverage.missed:
        caveats.append(Caveat(f"{count_of(len(missed), 'file')} not reviewed", "coverage"))
    for stage in stages_of(review):
        if failed := [seat.reviewer for seat in stage.seats if seat.failed]:
            text = f"{names(failed)} failed" + ("" if stage.role == "reviewer" else f" as {stage.role}")
            caveats.append(Caveat(f"Partial review: {text}" if stage.role == "reviewer" else text, "failures"))
    if unmet := sum(each.status is not RequirementStatus.IMPLEMENTED for each in review.requirements):
        total = count_of(len(review.requirements), "requirement")
        caveats.append(Caveat(f"{unmet} of {total} not shown to be met", "requirements"))
    if contested := sum(finding.open and finding.status == "contested" for finding in review.findings):
        caveats.append(Caveat(f"{count_of(contested, 'contested finding')} for you to decide", "contradictions"))
    return caveats
