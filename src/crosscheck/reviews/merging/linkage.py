"""Average-linkage clustering over a sparse set of pairs."""

import heapq
from collections.abc import Callable, Iterable
from functools import cache

Cluster = tuple[int, ...]

_MAX_MEMBERS = 32
"""Bounds the work. So many different wordings are a family of findings and not one."""
_SIZE_ALLOWANCE = 0.15
"""An average over many pairs is surer than one pair's similarity, so it may be a little lower."""


def clusters(
    count: int, pairs: Iterable[tuple[int, int]], similarity: Callable[[int, int], float], threshold: float
) -> list[Cluster]:
    """Joins the most alike first. `similarity` is asked once a pair, with the lower index first."""
    between = cache(similarity)
    cluster_of: list[Cluster] = [(index,) for index in range(count)]
    queue = [(-alike, cluster_of[a], cluster_of[b]) for a, b in pairs if (alike := between(a, b)) >= threshold]
    heapq.heapify(queue)
    weighed = set()
    while queue:
        _, was_left, was_right = heapq.heappop(queue)
        left, right = sorted([cluster_of[was_left[0]], cluster_of[was_right[0]]])
        if left is right or len(left) + len(right) > _MAX_MEMBERS:
            continue
        if (left, right) == (was_left, was_right):
            joined = tuple(sorted(left + right))
            for index in joined:
                cluster_of[index] = joined
        elif (left, right) not in weighed:  # one of them has grown since this link was weighed
            weighed.add((left, right))
            total = sum(between(a, b) if a < b else between(b, a) for a in left for b in right)
            if (alike := total / (len(left) * len(right)) ** (1 - _SIZE_ALLOWANCE)) >= threshold:
                heapq.heappush(queue, (-alike, left, right))
    return sorted(set(cluster_of))
