"""Knows a finding again in a later run, after its lines have moved or its wording has changed."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct, structs

from crosscheck.reviews.finding import Finding, Group, Report, fingerprint
from crosscheck.reviews.merging.merge import same_cause
from crosscheck.reviews.subjects.ground import Grounder

_NEAR_LINES = 5
_MAX_CANDIDATES = 8
_IDENTICAL = 10.0
_SAME_PLACE_ONLY = 0.001


class Match(Struct, frozen=True):
    earlier: Finding
    same_code: bool
    """The lines that the earlier finding quoted are still there, unchanged."""
    same_words: bool
    """False when only the place and the category agree."""


def recognise(
    groups: Sequence[Group], earlier: Sequence[Finding], grounder: Grounder, *, by_words_only: Collection[str] = ()
) -> dict[int, Match]:
    """For each group that is an earlier finding, by index. No earlier finding is used twice."""
    index = _Index(groups)
    pairs = []
    for age, finding in enumerate(earlier):
        if not index.may_hold(finding):
            continue
        now = grounder.find_again(finding)
        for number in index.candidates(finding, now):
            score = _likeness(finding, now, groups[number])
            if score > _SAME_PLACE_ONLY or (score and finding.id not in by_words_only):
                same_code = now is not None or fingerprint(finding.code) == fingerprint(groups[number].lead.code)
                distance = abs(((now.claim if now else finding).line or 0) - (groups[number].lead.claim.line or 0))
                pairs.append((-score, distance, age, number, Match(finding, same_code, score > _SAME_PLACE_ONLY)))
    matches: dict[int, Match] = {}
    used = set()
    for *_, number, match in sorted(pairs, key=lambda pair: pair[:4]):
        if number not in matches and match.earlier.id not in used:
            matches[number] = match
            used.add(match.earlier.id)
    return matches


def _likeness(finding: Finding, now: Report | None, group: Group) -> float:
    lead = group.lead
    shares_code = any(set(fingerprint(finding.code)) & set(fingerprint(report.code)) for report in group.reports)
    if any(report.claim.title == finding.title for report in group.reports) and (shares_code or not finding.code):
        return _IDENTICAL
    then = now or finding.as_report()
    then = structs.replace(then, claim=structs.replace(then.claim, file=lead.claim.file))
    by_words = max(same_cause(then, report) for report in group.reports[:3])
    return by_words or (_SAME_PLACE_ONLY if shares_code and finding.category == lead.claim.category else 0.0)


class _Index:
    """Finds the few groups that a finding could be, so that the work does not grow with their product."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._by_file: dict[str | None, list[tuple[int, int]]] = {}
        self._by_title: dict[tuple[str | None, str], list[tuple[int, int]]] = {}
        self._code: set[tuple[str, ...]] = set()
        for number, group in enumerate(groups):
            claim = group.lead.claim
            self._by_file.setdefault(claim.file, []).append((claim.line or 0, number))
            for report in group.reports:
                self._by_title.setdefault((claim.file, report.claim.title), []).append((claim.line or 0, number))
                self._code.add(fingerprint(report.code))
        for places in (*self._by_file.values(), *self._by_title.values()):
            places.sort()

    def may_hold(self, finding: Finding) -> bool:
        return finding.file in self._by_file or (bool(finding.code) and fingerprint(finding.code) in self._code)

    def candidates(self, finding: Finding, now: Report | None) -> Iterator[int]:
        file, line = (now.claim.file, now.claim.line or 0) if now else (finding.file, finding.line or 0)
        found = _around(self._by_file.get(file, []), line) | _around(
            self._by_title.get((file, finding.title), []), line
        )
        # Where its code still stands, the same words about another line are another instance of the mistake.
        reach = _NEAR_LINES + len(finding.code)
        return (number for at, number in found if now is None or abs(at - line) <= reach)


def _around(places: list[tuple[int, int]], line: int) -> set[tuple[int, int]]:
    middle = bisect_left(places, (line, 0))
    return set(places[max(middle - _MAX_CANDIDATES // 2, 0) : middle + _MAX_CANDIDATES])
