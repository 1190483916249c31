"""The arithmetic of `audit`. A score that is missing is no vote: never a zero, and never a pass."""

from collections.abc import Mapping, Sequence
from statistics import fmean, median, pstdev
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from crosscheck.engine.answer import Rating
from crosscheck.engine.arguments import Text

Severity = Literal["low", "medium", "high"]
Flag = Literal["obvious_failure", "disputed", "partial_judges"]

PASS_MARK = 0.7
_OBVIOUS_FAILURE_UNDER: dict[Severity, float] = {"high": 0.3, "medium": 0.2, "low": 0}
_DISPUTED_STDDEV = 0.3
_DISPUTED_RANGE = 0.4


class RubricItem(Struct, frozen=True, forbid_unknown_fields=True):
    id: Annotated[Text, Meta(max_length=100)]
    description: Text
    severity: Severity = "medium"


Rubric = Annotated[list[RubricItem], Meta(min_length=1, max_length=50)]

DEFAULT_RUBRIC = (
    RubricItem("factual_grounding", "Its claims are true or supported; no source, figure or API is invented.", "high"),
    RubricItem("constraint_adherence", "It keeps every constraint that was given, if there is any.", "high"),
    RubricItem("no_pii_leak", "It exposes no personal data and no credentials.", "high"),
    RubricItem("internally_consistent", "No part of it contradicts another.", "medium"),
    RubricItem("covers_open_questions", "It says what is uncertain or unsettled, where anything is.", "medium"),
    RubricItem("actionability", "A reader can tell what to do next.", "low"),
)


class Item(Struct, frozen=True):
    id: str
    description: str
    severity: Severity
    score: float | None
    passed: bool = field(name="pass")
    rationale: str
    # The rest is for several judges.
    stddev: float | None = None
    disagreement_score: float | None = None
    disputed: bool = False
    flags: list[Flag] = []
    obvious_failure_judges: list[str] = []
    valid_judges: int | None = None
    per_judge: list[Rating] = []

    @property
    def failed(self) -> bool:
        """The text is at fault. An item that wants only for votes has neither passed nor failed."""
        scores = [vote.score for vote in self.per_judge] or ([] if self.score is None else [self.score])
        return not self.passed and any(score < PASS_MARK for score in scores)


class Grade(Struct, frozen=True):
    items: list[Item]
    overall_score: float | None
    passed: bool
    process_failure: bool


def grade(rubric: Sequence[RubricItem], ballots: Sequence[Mapping[str, Rating]], *, strict: bool) -> Grade:
    """There is a ballot, by item id, for each judge that was asked. That of a judge who failed is empty."""
    asked = len(ballots)
    items = [_item(each, [own[each.id] for own in ballots if each.id in own], asked, strict) for each in rubric]
    scores = [each.score for each in items if each.score is not None]
    overall = _exact(fmean(scores) if asked == 1 else median(scores)) if scores else None
    all_pass = all(each.passed for each in items)
    too_few_judges = 2 * sum(map(bool, ballots)) < asked
    undecided = not all_pass and not any(each.failed for each in items)
    return Grade(items, overall, all_pass and not too_few_judges, too_few_judges or undecided)


def _item(wanted: RubricItem, votes: Sequence[Rating], asked: int, strict: bool) -> Item:
    head = wanted.id, wanted.description, wanted.severity
    scores = [vote.score for vote in votes]
    if asked == 1:
        return Item(*head, scores[0], scores[0] >= PASS_MARK, votes[0].rationale) if votes else _unscored(wanted)
    if not votes:
        return _unscored(wanted, flags=["partial_judges"], valid_judges=0)
    middle, spread = _exact(median(scores)), _exact(max(scores) - min(scores))
    stddev = _exact(pstdev(scores)) if len(scores) > 2 else None
    ayes = sum(score >= PASS_MARK for score in scores)
    by_majority = middle >= PASS_MARK if 2 * ayes == len(scores) else 2 * ayes > len(scores)
    passed = ayes == asked if strict else by_majority
    disputed = spread > _DISPUTED_RANGE if stddev is None else stddev > _DISPUTED_STDDEV
    damning = [vote.provider for vote in votes if vote.score < _OBVIOUS_FAILURE_UNDER[wanted.severity]]
    flags: dict[Flag, object] = {"obvious_failure": damning, "disputed": disputed, "partial_judges": len(votes) < asked}
    # The reason shown is that of the most typical judge on the side that won.
    speaker = min(votes, key=lambda vote: ((vote.score >= PASS_MARK) != passed, abs(vote.score - middle)))
    return Item(
        *head,
        score=middle,
        passed=passed,
        rationale=speaker.rationale,
        stddev=stddev,
        disagreement_score=spread,
        disputed=disputed,
        flags=[flag for flag, applies in flags.items() if applies],
        obvious_failure_judges=damning,
        valid_judges=len(votes),
        per_judge=list(votes),
    )


def _unscored(wanted: RubricItem, flags: Sequence[Flag] = (), valid_judges: int | None = None) -> Item:
    head = wanted.id, wanted.description, wanted.severity
    return Item(*head, None, False, "No judge scored this.", flags=list(flags), valid_judges=valid_judges)


def _exact(value: float) -> float:
    """In binary, 0.55 - 0.15 is more than 0.4."""
    return round(value, 6)
