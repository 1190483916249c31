"""Groups the reports that have one cause. Deterministic, with no model, and blind to the reviewers' order."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

from msgspec.structs import replace

from crosscheck.reviews.finding import Group, Report, Verification

_THRESHOLD = 0.3
_SAME_LINE_BONUS = 0.17
_SAME_CATEGORY_BONUS = 0.05
_NEARBY_BONUS = 0.05
_NEARBY_LINES = 5
_ELSEWHERE_PENALTY = 0.2
_SAME_REVIEWER_PENALTY = 0.3

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+")
_STOP_WORDS = frozenset(
    _WORD.findall(
        "a an and any are as at be because been but by can could do does for from has have if in into is it its may "
        "no not of on or should so such than that the their then there these this to use used uses using was when "
        "where which while will with would"
    )
)

Vector = dict[str, float]


def merge(reports: Iterable[Report]) -> list[Group]:
    ordered = sorted(reports, key=_content_order)
    vectors = _vectors(ordered)
    links = {
        (a, b): similarity
        for a, b in combinations(range(len(ordered)), 2)
        if (similarity := _similarity(ordered[a], ordered[b], vectors[a], vectors[b])) > 0 or similarity == -math.inf
    }
    return [Group(best_first([ordered[i] for i in members])) for members in _average_linkage(len(ordered), links)]


def same_cause(a: Report, b: Report) -> float:
    """How alike two reports are, or 0 when they are not alike enough to merge."""
    similarity = _similarity(a, replace(b, reviewer=f"not {a.reviewer}"), *_vectors([a, b]))
    return similarity if similarity >= _THRESHOLD else 0.0


def best_first(reports: Sequence[Report]) -> tuple[Report, ...]:
    """The wording to show comes first: the best verified, then the most severe, then the most typical."""
    ordered = sorted(reports, key=_content_order)
    vectors = _vectors(ordered)
    centre: Counter[str] = Counter()
    for vector in vectors:
        centre.update(vector)
    standing = list(Verification)

    def rank(index: int) -> tuple[bool, int, int, float]:
        report = ordered[index]
        typical = round(_cosine(vectors[index], dict(centre)), 9)
        return not report.established, standing.index(report.verification), report.claim.severity.rank, -typical

    return tuple(ordered[index] for index in sorted(range(len(ordered)), key=rank))


def _content_order(report: Report) -> tuple[str, int, str, str, str, int]:
    claim = report.claim
    return claim.file or "", claim.line or 0, claim.title, claim.explanation, *report.key


def _words(text: str) -> list[str]:
    words = (word.lower() for word in _WORD.findall(text))
    return [re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word) for word in words if word not in _STOP_WORDS]


def _vectors(reports: Sequence[Report]) -> list[Vector]:
    counts = []
    for report in reports:
        claim = report.claim
        count = Counter(_words(f"{claim.title} {claim.title} {claim.explanation} {claim.recommendation}"))
        # Two different bugs on one line both name what is on that line.
        quoted = set(_words(claim.quote))
        counts.append({word: (1 + math.log(n)) * (0.4 if word in quoted else 1) for word, n in count.items()})
    spread = Counter(word for count in counts for word in count)
    vectors = []
    for weights in counts:
        weighted = {word: n * math.log(1 + (len(reports) + 8) / spread[word]) for word, n in weights.items()}
        length = math.hypot(*weighted.values()) or 1
        vectors.append({word: weight / length for word, weight in weighted.items()})
    return vectors


def _cosine(a: Vector, b: Vector) -> float:
    return math.fsum(a[word] * b[word] for word in a.keys() & b.keys())


def _similarity(a: Report, b: Report, vector_a: Vector, vector_b: Vector) -> float:
    similarity = _cosine(vector_a, vector_b)
    if a.reviewer == b.reviewer:  # someone who listed both thinks that they differ
        similarity -= _SAME_REVIEWER_PENALTY
    if not (a.claim.file and b.claim.file):
        return similarity
    if a.claim.file != b.claim.file:
        return min(similarity - _ELSEWHERE_PENALTY, _elsewhere_ceiling(a, b))
    if not (a.claim.line and b.claim.line):
        return similarity
    gap = max(a.claim.line - _last_line(b), b.claim.line - _last_line(a))
    if gap <= 0:
        return similarity + _SAME_LINE_BONUS + _SAME_CATEGORY_BONUS * (a.claim.category == b.claim.category)
    nearness = _NEARBY_BONUS if gap <= _NEARBY_LINES else -_ELSEWHERE_PENALTY
    return min(similarity + nearness, _elsewhere_ceiling(a, b))


def _elsewhere_ceiling(a: Report, b: Report) -> float:
    """One mistake made in two places needs two fixes, however alike one reviewer words them."""
    return -math.inf if a.reviewer == b.reviewer else 1.0


def _last_line(report: Report) -> int:
    return report.code[-1].line if report.code else report.claim.line or 0


def _average_linkage(count: int, links: dict[tuple[int, int], float]) -> list[list[int]]:
    members = {index: [index] for index in range(count)}
    totals: dict[int, dict[int, float]] = defaultdict(dict)
    for (a, b), similarity in links.items():
        totals[a][b] = totals[b][a] = similarity
    queue = [(-similarity, a, b) for (a, b), similarity in links.items() if similarity >= _THRESHOLD]
    heapq.heapify(queue)
    while queue:
        _, a, b = heapq.heappop(queue)
        if a not in members or b not in members:
            continue
        joined, count = count, count + 1
        members[joined] = members.pop(a) + members.pop(b)
        for other in sorted((totals[a].keys() | totals[b].keys()) & members.keys()):
            total = totals[joined][other] = totals[other][joined] = totals[a].get(other, 0) + totals[b].get(other, 0)
            if (average := total / (len(members[joined]) * len(members[other]))) >= _THRESHOLD:
                heapq.heappush(queue, (-average, other, joined))
    return sorted(members.values(), key=min)
