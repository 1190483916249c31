"""Decides which node starts next: of those that are ready, the one with the longest path still ahead of it."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

from crosscheck.tools.building.orchestrating.graph import ASSUMED_TOKENS, Node, in_order


class Schedule:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._dependents: dict[str, list[Node]] = defaultdict(list)
        self._awaited: dict[str, int] = {}
        self._position: dict[str, int] = {}
        self._ahead: dict[str, int] = {}
        self._ready: list[tuple[int, int, Node]] = []
        for node in nodes:
            self._position[node.id], self._awaited[node.id] = len(self._position), len(node.depends_on)
            for each in node.depends_on:
                self._dependents[each].append(node)
        for node in reversed(in_order(nodes)):
            after = max((self._ahead[each.id] for each in self._dependents[node.id]), default=0)
            self._ahead[node.id] = _length(node) + after
            if not node.depends_on:
                self._release(node)

    def take(self) -> Node | None:
        return heapq.heappop(self._ready)[2] if self._ready else None

    def finish(self, node: Node) -> None:
        for dependent in self._dependents[node.id]:
            self._awaited[dependent.id] -= 1
            if not self._awaited[dependent.id]:
                self._release(dependent)

    def add(self, node: Node) -> None:
        """A new node, all of whose dependencies have finished."""
        self._position[node.id], self._ahead[node.id] = len(self._position), _length(node)
        self._release(node)

    def _release(self, node: Node) -> None:
        heapq.heappush(self._ready, (-self._ahead[node.id], self._position[node.id], node))


def _length(node: Node) -> int:
    """A model's time goes on writing."""
    return ASSUMED_TOKENS[node.difficulty].completion
