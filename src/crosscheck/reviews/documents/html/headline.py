"""The top of the page: whether to go ahead, and every reason to distrust the answer."""

from typing import Literal

from msgspec import Struct

from crosscheck.engine.wording import count_of, names
from crosscheck.reviews.documents.html.outline import stages_of
from crosscheck.reviews.documents.phrases import advice, verdict_words
from crosscheck.reviews.result import RequirementStatus, Review, Seat

Tone = Literal["good", "worry", "bad", "alarm", "quiet"]

_TONES: dict[str, Tone] = {"approve": "good", "needs-fixes": "worry", "blocked": "bad", "incomplete": "alarm"}
_ANSWERS = {
    "approve": "No reason was found to hold this back.",
    "needs-fixes": "Not ready to {go_ahead}.",
    "blocked": "Do not {go_ahead}.",
    "incomplete": "This review did not finish. It is not an approval.",
    "nothing-to-review": "No reviewer was asked.",
}
_OF_TESTS = {"failed": "Tests failed", "inconclusive": "Tests gave no result", "policy_blocked": "Tests were blocked"}
_KINDS = {"tests": "Review of tests", "merge": "Merged findings"}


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


def headline_of(review: Review) -> Headline:
    verdict, tone, answer = _outcome(review)
    advised = advice(review)
    return Headline(
        kind=_KINDS.get(review.kind, f"{review.kind.capitalize()} review"),
        verdict=verdict,
        tone=tone,
        answer=answer,
        judge=next((seat for seat in review.judges if advised and seat.summary == advised), None),
        caveats=[] if review.dry_run else _caveats(review),
    )


def _outcome(review: Review) -> tuple[str, Tone, str]:
    if review.dry_run:
        return "Dry run", "quiet", "Nothing was reviewed. This is not an approval."
    if review.verdict == "approve" and review.partial:
        return "Approve (partial)", "alarm", "Nothing serious was found, but part of the panel failed."
    answer = _ANSWERS[review.verdict].format(go_ahead="build" if review.kind == "plan" else "merge")
    return verdict_words(review).capitalize(), _TONES.get(review.verdict, "quiet"), answer


def _caveats(review: Review) -> list[Caveat]:
    caveats = []
    if missed := review.coverage.missed:
        caveats.append(Caveat(f"{count_of(len(missed), 'file')} not reviewed", "coverage"))
    for stage in stages_of(review):
        if failed := [seat.reviewer for seat in stage.seats if seat.failed]:
            caveats.append(Caveat(f"{names(failed)} failed as {stage.role}{'s' if failed[1:] else ''}", "failures"))
    if (tests := review.test_execution) and (words := _OF_TESTS.get(tests.outcome)):
        caveats.append(Caveat(words, "tests"))
    if unmet := sum(each.status is not RequirementStatus.IMPLEMENTED for each in review.requirements):
        total = count_of(len(review.requirements), "requirement")
        caveats.append(Caveat(f"{unmet} of {total} not shown to be met", "requirements"))
    if contested := sum(finding.open and finding.status == "contested" for finding in review.findings):
        caveats.append(Caveat(f"{count_of(contested, 'contested finding')} for you to decide", "contradictions"))
    return caveats
