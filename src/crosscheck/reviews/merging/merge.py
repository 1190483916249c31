"""Groups the reports that have one cause. Deterministic, with no model, and blind to the reviewers' order and names."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby

from crosscheck.reviews.finding import Group, Report, Verification
from crosscheck.reviews.merging.likeness import THRESHOLD, likeness, on_one_line, share_a_quote, similarity
from crosscheck.reviews.merging.linkage import clusters
from crosscheck.reviews.merging.neighbours import neighbours
from crosscheck.reviews.merging.profile import profiles
from crosscheck.reviews.merging.terms import cosine, counted, unit

_STANDING = {verification: rank for rank, verification in enumerate(Verification)}


def merge(reports: Iterable[Report]) -> list[Group]:
    claims = profiles([list(same) for _, same in groupby(sorted(reports, key=_content), _content)])
    found = clusters(len(claims), neighbours(claims), lambda a, b: similarity(claims[a], claims[b]), THRESHOLD)
    return [Group(best_first([report for index in each for report in claims[index].reports])) for each in found]


def same_cause(a: Report, b: Report) -> float:
    """How alike two reports are, or 0 when they are not alike enough to merge.

    They may be from different runs, so it does not matter who made them, nor whether the quoted code has moved.
    """
    one, other = profiles([[a], [b]])
    moved = one.file == other.file and share_a_quote(one, other)
    alike = on_one_line(one, other) if moved else likeness(one, other)
    return alike if alike >= THRESHOLD else 0.0


def best_first(reports: Sequence[Report]) -> tuple[Report, ...]:
    """The wording to show comes first: the best verified and placed, then the most severe, then the most telling."""
    if len(reports) == 1:
        return tuple(reports)
    ordered = sorted(reports, key=lambda report: (_content(report), report.key))
    telling = _how_telling(ordered)

    def rank(index: int) -> tuple[bool, int, bool, bool, int, float]:
        report, claim = ordered[index], ordered[index].claim
        standing = _STANDING[report.verification]
        return not report.established, standing, not claim.file, not claim.line, claim.severity.rank, -telling[index]

    return tuple(ordered[index] for index in sorted(range(len(ordered)), key=rank))


def _how_telling(reports: Sequence[Report]) -> list[float]:
    """The best wording says what the others say, and says the most."""
    vectors = [unit(counted(report.claim)) for report in reports]
    centre = {term: 0.0 for vector in vectors for term in vector}
    for vector in vectors:
        for term, weight in vector.items():
            centre[term] += weight
    return [round(cosine(vector, centre) * math.sqrt(len(vector)), 9) for vector in vectors]


def _content(report: Report) -> tuple[str, int, str, str, str, str, str, list[tuple[int, str]]]:
    """Everything that reports are compared by, so that those equal in it are interchangeable."""
    claim = report.claim
    words = claim.title, claim.explanation, claim.recommendation, claim.category, claim.quote
    return claim.file or "", claim.line or 0, *words, [(each.line, each.text) for each in report.code]
