"""Knows a finding again in a later run, after its lines have moved or its wording has changed."""

from bisect import bisect_left
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.reviews.finding import Finding, Group, Report, fingerprint
from crosscheck.reviews.history.tracking import find_again
from crosscheck.reviews.merging.merge import same_cause
from crosscheck.reviews.subjects.ground import Grounder

_NEAR_LINES = 5
_MAX_CANDIDATES = 8
_IDENTICAL = 10.0
_SAME_PLACE_ONLY = 0.001


class Match(Struct, frozen=True):
    earlier: Finding
    same_code: bool
    """What the earlier finding was about is still there, unchanged."""


def recognise(
    groups: Sequence[Group],
    earlier: Sequence[Finding],
    grounder: Grounder,
    *,
    by_words_only: Collection[str] = (),
    in_other_files: bool = False,
) -> dict[int, Match]:
    """For each group that is an earlier finding, by index. No earlier finding is used twice.

    The same line and category are enough, whatever the wording, except for the ids in `by_words_only`.
    """
    index = _Index(groups)
    pairs = []
    for age, finding in enumerate(earlier):
        if not (in_other_files or index.has(finding.file)):
            continue
        then = finding.as_report()
        now = find_again(grounder, then, in_other_files=in_other_files)
        for number in index.near(now or then):
            group = groups[number]
            score = 0.0 if now and _is_elsewhere(now, group.lead) else _likeness(now or then, group)
            if score > _SAME_PLACE_ONLY or (score and finding.id not in by_words_only):
                same_code = (now is not None or not finding.code) and finding.content == group.lead.content
                distance = abs(((now or then).claim.line or 0) - (group.lead.claim.line or 0))
                pairs.append((-score, distance, age, number, Match(finding, same_code)))
    matches: dict[int, Match] = {}
    used = set()
    for *_, number, match in sorted(pairs, key=lambda pair: pair[:4]):
        if number not in matches and match.earlier.id not in used:
            matches[number] = match
            used.add(match.earlier.id)
    return matches


def _is_elsewhere(now: Report, other: Report) -> bool:
    """Where a finding's code still stands, the same words about other lines are another instance of the mistake."""
    if not other.code or {line.line for line in now.code} & {line.line for line in other.code}:
        return False
    is_twin = bool(set(fingerprint(now.code)) & set(fingerprint(other.code)))
    is_far = abs(now.code[0].line - other.code[0].line) > _NEAR_LINES + len(now.code)
    return is_twin or is_far or now.within != other.within


def _likeness(then: Report, group: Group) -> float:
    shares_code = any(set(fingerprint(then.code)) & set(fingerprint(report.code)) for report in group.reports)
    if any(report.claim.title == then.claim.title for report in group.reports) and (shares_code or not then.code):
        return _IDENTICAL
    by_words = max(same_cause(replace(then, reviewer=""), report) for report in group.reports[:3])
    return by_words or (_SAME_PLACE_ONLY if shares_code and then.claim.category == group.lead.claim.category else 0.0)


class _Index:
    """Finds the few groups that a finding could be, so that the work does not grow with their product."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._by_file: dict[str | None, list[tuple[int, int]]] = {}
        self._by_title: dict[tuple[str | None, str], list[tuple[int, int]]] = {}
        for number, group in enumerate(groups):
            claim = group.lead.claim
            self._by_file.setdefault(claim.file, []).append((claim.line or 0, number))
            for report in group.reports:
                self._by_title.setdefault((claim.file, report.claim.title), []).append((claim.line or 0, number))
        for places in (*self._by_file.values(), *self._by_title.values()):
            places.sort()

    def has(self, file: str | None) -> bool:
        return file in self._by_file

    def near(self, report: Report) -> set[int]:
        claim, found = report.claim, set[int]()
        for places in (self._by_file.get(claim.file, []), self._by_title.get((claim.file, claim.title), [])):
            middle = bisect_left(places, (claim.line or 0, 0))
            found.update(
                number for _, number in places[max(middle - _MAX_CANDIDATES // 2, 0) : middle + _MAX_CANDIDATES]
            )
        return found
