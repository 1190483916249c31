"""How alike two claims are. Where they point decides how much their wording has to prove."""

import math
import re
from collections.abc import Sequence
from functools import cached_property

from crosscheck.reviews.finding import Report
from crosscheck.reviews.wording import (
    Vector,
    cosine,
    cosine_playing_down,
    identifiers,
    is_compound,
    is_kind,
    prose,
    terms,
    tokens,
    weighted,
)

THRESHOLD = 0.25
NEVER = -math.inf
MISCOUNTED_LINES = 10
"""How far out a reviewer's line number may be."""

_QUOTED_LINE_BONUS = 0.18
_BARE_LINE_BONUS = 0.13
_SAME_KIND_BONUS = 0.05
_SAME_CATEGORY_BONUS = 0.02
_CODE_WEIGHT = 0.2
_POINTER_WEIGHT = 0.7
_SAME_REVIEWER_PENALTY = 0.4
_NEARBY_LINES = 5
_MIN_QUOTE = 6
_MOSTLY = 0.6
_DEFINITION = re.compile(r"\b(?:class|def|fn|fun|func|function) (\w+)")
_LINE_NUMBER = re.compile(r"\b[Ll](?:ines? )?(\d+)")
_VARIABLE_PART = re.compile(r"`[^`]*`|'[^']*'|\"[^\"]*\"|\d+")


class Profile:
    """A claim, everyone who made it in those very words, and what it is compared by. Most of that is never needed."""

    def __init__(self, reports: Sequence[Report], file: str | None, vector: Vector) -> None:
        self.reports = reports
        self.reviewers = {report.reviewer for report in reports}
        self.claim, code = reports[0].claim, reports[0].code
        self.file = file
        self.file_name = (file or "").rpartition("/")[2]
        self.line = self.claim.line or 0
        self.last_line = code[-1].line if code else self.line + self.claim.quote.strip().count("\n")
        self.pinned = bool(code)
        """Whether the line is where crosscheck found the quote, and not the reviewer's word."""
        self.code = "\n".join(each.text for each in code) or self.claim.quote
        self.quote = "".join(self.code.split())
        self.vector = vector

    @cached_property
    def code_tokens(self) -> frozenset[str]:
        return tokens(self.code)

    @cached_property
    def names(self) -> frozenset[str]:
        return identifiers(prose(self.claim))

    @cached_property
    def names_elsewhere(self) -> frozenset[str]:
        return self.names - self.code_tokens

    @cached_property
    def title_terms(self) -> frozenset[str]:
        return frozenset(terms(self.claim.title))

    @cached_property
    def kinds(self) -> frozenset[str]:
        return frozenset(filter(is_kind, self.vector))

    @cached_property
    def code_terms(self) -> frozenset[str]:
        return frozenset(terms(" ".join([self.code, *self.names, self.file_name]))) - self.kinds


def profiles(alike: Sequence[Sequence[Report]]) -> list[Profile]:
    claims = [reports[0].claim for reports in alike]
    files = {claim.file for claim in claims}
    return [
        Profile(reports, _short_name(claim.file, files), vector)
        for reports, claim, vector in zip(alike, claims, weighted(claims), strict=True)
    ]


def _short_name(file: str | None, files: set[str | None]) -> str | None:
    """A tool that ran in another checkout gives an absolute path for a file that others name from the root."""
    if not file or not (file.startswith("/") or ":/" in file):
        return file
    parts = file.split("/")
    return next((tail for start in range(1, len(parts)) if (tail := "/".join(parts[start:])) in files), file)


def similarity(a: Profile, b: Profile) -> float:
    """Two claims have one cause from `THRESHOLD` up. `NEVER` also keeps apart any groups that they are in."""
    if a.reviewers.isdisjoint(b.reviewers):
        return likeness(a, b)
    # Someone who listed both thinks that they differ, unless it plainly said one thing twice.
    if _distance(a, b) or (a.file and _fill_one_template(a, b)):
        return NEVER
    return cosine(a.vector, b.vector) - _SAME_REVIEWER_PENALTY


def likeness(a: Profile, b: Profile) -> float:
    """Whoever made the claims."""
    distance = _distance(a, b)
    if distance is None:
        return on_one_line(a, b) if share_a_quote(a, b) else cosine(a.vector, b.vector)
    if distance == 0 or (distance <= MISCOUNTED_LINES and not (a.pinned and b.pinned) and share_a_quote(a, b)):
        return on_one_line(a, b)
    if _defines_what_is_used(a, b) or _defines_what_is_used(b, a):
        return _gist(a, b, _POINTER_WEIGHT)
    if _overlap(a.code_tokens, b.code_tokens) >= _MOSTLY:
        return NEVER  # one mistake made in two places needs two fixes
    if distance <= _NEARBY_LINES:
        return _gist(a, b, _CODE_WEIGHT)
    if _points_at(a, b) or _points_at(b, a):
        return _gist(a, b, _POINTER_WEIGHT)
    if _overlap(a.title_terms, b.title_terms) >= _MOSTLY:
        return NEVER
    # Both may be speaking of something in a third place.
    return _gist(a, b, _CODE_WEIGHT) if any(map(is_compound, a.names_elsewhere & b.names_elsewhere)) else 0.0


def on_one_line(a: Profile, b: Profile) -> float:
    """Little wording need be shared, unless they name different kinds of defect."""
    gist = _gist(a, b, _CODE_WEIGHT)
    same_kind = not a.kinds.isdisjoint(b.kinds)
    if a.kinds and b.kinds and not same_kind:
        return gist
    # With no code in hand, a shared word may be no more than the name of something on the line.
    bonus = _QUOTED_LINE_BONUS if a.code or b.code else _BARE_LINE_BONUS
    same_category = a.claim.category == b.claim.category != "other"
    return gist + bonus + _SAME_KIND_BONUS * same_kind + _SAME_CATEGORY_BONUS * same_category


def _gist(a: Profile, b: Profile, code_weight: float) -> float:
    """Plays down the code's own words, which two different bugs in one place both use."""
    return cosine_playing_down(a.vector, b.vector, a.code_terms | b.code_terms, code_weight)


def share_a_quote(a: Profile, b: Profile) -> bool:
    return min(len(a.quote), len(b.quote)) >= _MIN_QUOTE and (a.quote in b.quote or b.quote in a.quote)


def _distance(a: Profile, b: Profile) -> float | None:
    """In lines, or None when either does not say."""
    if a.file and b.file and a.file != b.file:
        return math.inf
    return max(a.line - b.last_line, b.line - a.last_line, 0) if a.file and b.file and a.line and b.line else None


def _defines_what_is_used(a: Profile, b: Profile) -> bool:
    defined = _DEFINITION.search(a.code)
    return defined is not None and defined[1] in b.code_tokens and not _DEFINITION.search(b.code)


def _points_at(a: Profile, b: Profile) -> bool:
    """A report of a symptom names its cause, or the reverse: by the other's code, its file or its line."""
    if not a.names_elsewhere.isdisjoint(b.code_tokens):
        return True
    if a.file != b.file:
        return a.file_name != b.file_name and b.file_name in prose(a.claim)
    return str(b.line) in _LINE_NUMBER.findall(prose(a.claim))


def _fill_one_template(a: Profile, b: Profile) -> bool:
    """As a linter's messages about two unused imports do."""
    one, other = a.claim.title, b.claim.title
    return one != other and _VARIABLE_PART.sub("", one) == _VARIABLE_PART.sub("", other)


def _overlap(a: frozenset[str], b: frozenset[str]) -> float:
    return 2 * len(a & b) / (len(a) + len(b) or 1)
