"""Turns text into terms that can be compared, however its identifiers are cased and its words inflected."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, pairwise

from crosscheck.reviews.finding import Claim
from crosscheck.reviews.merging.vocabulary import FILLER, HARM, KIND_OF

Vector = dict[str, float]

_MAX_CHARACTERS = 2000
_STEM_LENGTH = 6
_UNSEEN_CLAIMS = 8
_FIRST_UNSPACED_SCRIPT = "\u2e80"
_WORD = re.compile(r"[^\W_]+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ASCII_OR_NOT = re.compile(r"[\0-\x7f]+|[^\0-\x7f]+")
_ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ing|ed|ly|ies|es|e|y|(?<!s)s)$")
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_TOKEN = re.compile(r"(\w+)(\(|\.(?=\w\w))?")


def prose(claim: Claim) -> str:
    """What the report says is wrong."""
    return f"{claim.title}\n{claim.explanation}"[:_MAX_CHARACTERS]


def terms(text: str) -> list[str]:
    """Stems, and a term that starts with `#` for each word that names a kind of defect."""
    return list(chain.from_iterable(map(_terms_of_word, _WORD.findall(text[:_MAX_CHARACTERS]))))


@lru_cache(maxsize=2**15)
def _terms_of_word(word: str) -> tuple[str, ...]:
    if max(word) >= _FIRST_UNSPACED_SCRIPT:  # with no spaces to go by, pairs of characters stand in for words
        runs = _ASCII_OR_NOT.findall(word)
        return tuple(term for run in runs for term in (terms(run) if run.isascii() else map("".join, pairwise(run))))
    parts = [part.lower() for part in (_PART.findall(word) if word.isascii() else [word])]
    stems = [_ENDING.sub("", part)[:_STEM_LENGTH] for part in parts if part not in FILLER]
    return *stems, *(KIND_OF[each] for each in dict.fromkeys([word.lower(), *parts]) if each in KIND_OF)


def is_kind(term: str) -> bool:
    return term.startswith("#")


def tokens(code: str) -> frozenset[str]:
    return frozenset(token for token, _ in _TOKEN.findall(code[:_MAX_CHARACTERS]))


def identifiers(text: str) -> frozenset[str]:
    """The words of a sentence that are evidently code. The name of an error says what happens and not where."""
    found = [word for word, after in _TOKEN.findall(text) if after or is_compound(word)]
    found += tokens(" ".join(_CODE_SPAN.findall(text)))
    return frozenset(name for name in found if _is_name(name))


def is_compound(word: str) -> bool:
    return "_" in word or not (word.islower() or word.istitle() or word.isupper())


def _is_name(word: str) -> bool:
    common = word.lower() in FILLER or word.lower() in HARM or word.endswith(("Error", "Exception"))
    return len(word) > 2 and not word[0].isdigit() and not common


def harms_named(claim: Claim) -> int:
    return sum(word.lower() in HARM or word.endswith(("Error", "Exception")) for word in _WORD.findall(prose(claim)))


def counted(claim: Claim) -> Vector:
    """The title counts twice, unless it is all there is, and each repeat of a term counts for less."""
    body = terms(claim.explanation) + terms(claim.recommendation)
    return {term: 1 + math.log(n) for term, n in Counter(terms(claim.title) * (2 if body else 1) + body).items()}


def weighted(claims: Sequence[Claim]) -> list[Vector]:
    """TF-IDF. In a handful of claims a shared term is not yet a common one, so they count as part of a larger set."""
    counts = [counted(claim) for claim in claims]
    spread = Counter(chain.from_iterable(counts))
    rarity = {term: math.log(1 + (len(counts) + _UNSEEN_CLAIMS) / n) for term, n in spread.items()}
    return [unit({term: n * rarity[term] for term, n in count.items()}) for count in counts]


def unit(weights: Vector) -> Vector:
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


def cosine(a: Vector, b: Vector) -> float:
    # An exact sum is the same in whatever order the set gives up its terms.
    return math.fsum([a[term] * b[term] for term in a.keys() & b.keys()])


def cosine_playing_down(a: Vector, b: Vector, lesser: frozenset[str], factor: float) -> float:
    """The cosine of two unit vectors, had the lesser terms' weights been multiplied by the factor."""
    kept = factor**2
    product = math.fsum([a[term] * b[term] * (kept if term in lesser else 1) for term in a.keys() & b.keys()])
    lost_a, lost_b = (math.fsum([each[term] ** 2 for term in lesser if term in each]) * (1 - kept) for each in (a, b))
    return product / math.sqrt((1 - lost_a) * (1 - lost_b))
