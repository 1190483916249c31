"""How alike two claims are. Where they point decides how much their wording has to prove."""

import math
import re

from crosscheck.reviews.merging.profile import Profile
from crosscheck.reviews.merging.terms import cosine, cosine_playing_down, is_compound, prose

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


def similarity(a: Profile, b: Profile) -> float:
    """Two claims have one cause from `THRESHOLD` up. `NEVER` also keeps apart any groups that they are in."""
    if a.reviewers.isdisjoint(b.reviewers):
        return likeness(a, b)
    # Someone who listed both thinks that they differ, unless it plainly said one thing twice.
    quotes_differ = a.quote and b.quote and a.quote not in b.quote and b.quote not in a.quote
    if _distance(a, b) or quotes_differ or _fill_one_template(a, b):
        return NEVER
    return cosine(a.vector, b.vector) - _SAME_REVIEWER_PENALTY


def likeness(a: Profile, b: Profile) -> float:
    """The similarity of the claims themselves, whoever made them."""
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
    same_title = _overlap(a.title_terms, b.title_terms) >= _MOSTLY
    if _points_at(a, b, beyond_doubt=same_title) or _points_at(b, a, beyond_doubt=same_title):
        return _gist(a, b, _POINTER_WEIGHT)
    if same_title:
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


def _points_at(a: Profile, b: Profile, *, beyond_doubt: bool) -> bool:
    """A report of a symptom names its cause, or the reverse: by the other's code, its file or its line."""
    named = a.names_elsewhere & b.code_tokens
    # A short name may be in both places by chance, and without its own quote a report may mean its own line.
    if (a.code and any(map(is_compound, named))) if beyond_doubt else named:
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
