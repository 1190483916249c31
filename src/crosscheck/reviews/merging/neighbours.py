"""Chooses the pairs of claims that are worth comparing, so that the work grows in step with their number."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, combinations

from crosscheck.reviews.merging.likeness import MISCOUNTED_LINES
from crosscheck.reviews.merging.profile import Profile

_FEW = 64
_TELLING_TERMS = 10
_TERM_REACH = 12
_CLOSEST = 5
_PLACE_REACH = 8


def neighbours(profiles: Sequence[Profile]) -> set[tuple[int, int]]:
    """A group needs only enough of its pairs to connect it."""
    if len(profiles) <= _FEW:
        return set(combinations(range(len(profiles)), 2))
    return {*_by_place(profiles), *_by_wording(profiles)}


def _by_place(profiles: Sequence[Profile]) -> Iterator[tuple[int, int]]:
    by_file: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, profile in enumerate(profiles):
        if profile.file:
            by_file[profile.file].append((profile.line, index))
    for places in map(sorted, by_file.values()):
        for after, (_, a) in enumerate(places, 1):
            for line, b in places[after : after + _PLACE_REACH]:
                if line <= profiles[a].last_line + MISCOUNTED_LINES:
                    yield min(a, b), max(a, b)


def _by_wording(profiles: Sequence[Profile]) -> Iterator[tuple[int, int]]:
    """Each claim with the few that share the most of its telling terms."""
    spread = Counter(chain.from_iterable(profile.vector for profile in profiles))
    holders: dict[str, list[int]] = defaultdict(list)
    for index, profile in enumerate(profiles):
        shared = sorted((-weight, term) for term, weight in profile.vector.items() if spread[term] > 1)
        rows = [holders[term] for _, term in shared[:_TELLING_TERMS]]
        met = Counter(chain.from_iterable(row[: -_TERM_REACH - 1 : -1] for row in rows))
        yield from ((earlier, index) for earlier, _ in met.most_common(_CLOSEST))
        for row in rows:
            row.append(index)
