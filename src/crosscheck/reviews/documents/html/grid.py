"""Who found what: a row for each finding, and a column for each panelist."""

from collections import Counter

from msgspec import Struct

from crosscheck.reviews.finding import Finding
from crosscheck.reviews.result import Review


class Column(Struct, frozen=True):
    name: str
    silent: bool
    """It gave no whole review, so an empty cell does not mean that it looked and saw nothing."""
    raised: int
    alone: int


class Grid(Struct, frozen=True):
    columns: list[Column]
    rows: list[tuple[Finding, list[str]]]
    """A cell is `raised`, a vote, `silent` or empty."""


def grid_of(review: Review) -> Grid:
    raisers = [dict.fromkeys(each.raisers, "raised") for each in review.findings]
    said = [
        {vote.reviewer: vote.vote.value for vote in finding.votes} | raised
        for finding, raised in zip(review.findings, raisers, strict=True)
    ]
    silent = {seat.reviewer for seat in review.reviews if seat.status != "success"}
    everyone = dict.fromkeys([*(seat.reviewer for seat in review.reviews), *(name for row in said for name in row)])
    raised = Counter(name for row in raisers for name in row)
    alone = Counter(name for row in raisers if len(row) == 1 for name in row)
    return Grid(
        columns=[Column(name, name in silent, raised[name], alone[name]) for name in everyone],
        rows=[
            (finding, [row.get(name, "silent" if name in silent else "") for name in everyone])
            for finding, row in zip(review.findings, said, strict=True)
        ],
    )
