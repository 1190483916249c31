"""The arithmetic of `pick`. A score that is missing is left out, never counted as zero."""

from collections.abc import Mapping, Sequence
from statistics import fmean, pstdev
from typing import Annotated

from msgspec import Meta, Struct

from crosscheck.engine.answer import Rating

_DIGITS = 4
_Name = Annotated[str, Meta(pattern=r"\S", max_length=500)]
_Description = Annotated[str, Meta(max_length=50_000)]


class Option(Struct, frozen=True, forbid_unknown_fields=True):
    name: _Name
    description: _Description = ""


class Criterion(Struct, frozen=True, forbid_unknown_fields=True):
    name: _Name
    weight: Annotated[float, Meta(ge=0, le=1e9)] = 1
    description: _Description = ""


class Score(Struct, frozen=True):
    criterion: str
    score: float
    rationale: str = ""


class Card(Struct, frozen=True):
    """What one panelist made of one option."""

    option: str
    scores: list[Score]
    overall: float | None = None


class CriterionScore(Struct, frozen=True):
    criterion: str
    mean_score: float | None
    stddev: float | None
    weight: float


class Ranked(Struct, frozen=True):
    rank: int
    option: str
    weighted_score: float | None
    mean_overall: float | None
    by_criterion: list[CriterionScore]
    n_provider_scores: int


class Delta(Struct, frozen=True):
    option: str
    criterion: str
    stddev: float
    spread: float
    providers: list[Rating]


def as_key(name: str) -> str:
    return " ".join(name.casefold().split())


def valid_cards(cards: Sequence[Card], options: Sequence[Option], criteria: Sequence[Criterion]) -> list[Card]:
    """Under the caller's own names: one score from 0 to 1 for each criterion at most, in the caller's order."""
    every = [each.score for card in cards for each in card.scores]
    if any(score > 1 for score in every) and not any(0 < score < 1 for score in every):
        return []  # marks out of 5 or 10, where a 1 is the worst and would be read as the best
    by_option, kept = {as_key(card.option): card for card in reversed(cards)}, []
    for option in options:
        if card := by_option.get(as_key(option.name)):
            given = {as_key(each.criterion): each for each in reversed(card.scores) if 0 <= each.score <= 1}
            found = ((each.name, given.get(as_key(each.name))) for each in criteria)
            if scores := [Score(name, each.score, each.rationale) for name, each in found if each]:
                is_valid = card.overall is not None and 0 <= card.overall <= 1
                kept.append(Card(option.name, scores, card.overall if is_valid else None))
    return kept


class Scoresheet:
    def __init__(
        self, cards: Mapping[str, Sequence[Card]], options: Sequence[Option], criteria: Sequence[Criterion]
    ) -> None:
        self._criteria = criteria
        self._cards: dict[str, list[Card]] = {each.name: [] for each in options}
        self._votes: dict[tuple[str, str], list[Rating]] = {(o.name, c.name): [] for o in options for c in criteria}
        for provider, own in cards.items():
            for card in own:
                self._cards[card.option].append(card)
                for each in card.scores:
                    self._votes[card.option, each.criterion].append(Rating(provider, each.score, each.rationale))

    @property
    def unscored(self) -> list[tuple[str, str]]:
        return [pair for pair, votes in self._votes.items() if not votes]

    def ranking(self) -> list[Ranked]:
        """By the weighted mean of the criteria's means; ties by name; an option with no score last."""
        totals = {option: self._weighted(option) for option in self._cards}
        order = sorted(totals, key=lambda option: (totals[option] is None, -(totals[option] or 0), option))
        return [
            Ranked(
                rank=rank,
                option=option,
                weighted_score=totals[option],
                mean_overall=_mean([card.overall for card in self._cards[option] if card.overall is not None]),
                by_criterion=[self._summary(option, each) for each in self._criteria],
                n_provider_scores=len(self._cards[option]),
            )
            for rank, option in enumerate(order, 1)
        ]

    def deltas(self) -> list[Delta]:
        """Where the panel disagrees, most first."""
        found = [
            Delta(*pair, round(pstdev(scores), _DIGITS), round(max(scores) - min(scores), _DIGITS), self._votes[pair])
            for pair in self._votes
            if len(set(scores := self._scores(*pair))) > 1
        ]
        return sorted(found, key=lambda each: (-each.stddev, -each.spread))

    def _scores(self, option: str, criterion: str) -> list[float]:
        return [vote.score for vote in self._votes[option, criterion]]

    def _summary(self, option: str, criterion: Criterion) -> CriterionScore:
        scores = self._scores(option, criterion.name)
        stddev = round(pstdev(scores), _DIGITS) if scores else None
        return CriterionScore(criterion.name, _mean(scores), stddev, criterion.weight)

    def _weighted(self, option: str) -> float | None:
        scored = [each for each in self._criteria if each.weight and self._scores(option, each.name)]
        means = [fmean(self._scores(option, each.name)) for each in scored]
        return round(fmean(means, [each.weight for each in scored]), _DIGITS) if scored else None


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), _DIGITS) if values else None
