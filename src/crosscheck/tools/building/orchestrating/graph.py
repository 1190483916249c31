"""A graph of subtasks, and what makes one unfit to run. Everything here takes linear time and no recursion."""

from collections import Counter
from collections.abc import Sequence
from enum import auto
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Self, cast

from msgspec import Meta, Struct

from crosscheck.backends.prices import Tier, Tokens
from crosscheck.engine.arguments import Text
from crosscheck.engine.budget import tripped
from crosscheck.engine.structured import Word
from crosscheck.errors import CrosscheckError
from crosscheck.settings.model import CircuitBreakers

_MAX_NAMED = 10

NodeId = Annotated[str, Meta(pattern=r"^\w[\w .-]*\Z", max_length=64)]


class Difficulty(Word):
    LOW = auto()
    MED = auto()
    HIGH = auto()

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return super()._missing_(str(value).lower().replace("medium", "med"))

    @property
    def tier(self) -> Tier:
        return cast(Tier, self.value)


ASSUMED_TOKENS = {
    Difficulty.LOW: Tokens(800, 400),
    Difficulty.MED: Tokens(1500, 800),
    Difficulty.HIGH: Tokens(2500, 1500),
}


class Subtask(Struct, frozen=True):
    """As much of a node as a model may decide. Who runs it is not a part of that."""

    id: NodeId
    task: Text
    difficulty: Difficulty
    role: str | None = None
    depends_on: list[NodeId] = []

    def as_node(self) -> "Node":
        return Node(self.id, self.task, self.difficulty, self.role or None, self.depends_on)


class Node(Subtask, frozen=True, forbid_unknown_fields=True):
    provider: str | None = None
    model: str | None = None


class Dag(Struct, frozen=True, forbid_unknown_fields=True):
    nodes: list[Node]
    summary: str = ""


def problems(nodes: Sequence[Node]) -> list[str]:
    """The first few; none for a graph that can run."""
    if not nodes:
        return ["there are no nodes"]
    uses = Counter(node.id for node in nodes)
    found = [f"{count} nodes have the id {id_}" for id_, count in uses.items() if count > 1]
    for node in nodes:
        found += [f"{node.id} depends on {each}, which is not a node" for each in node.depends_on if each not in uses]
        if node.model and not node.provider:
            found.append(f"{node.id} names a model but no provider")
    try:
        _sorter(nodes).prepare()
    except CycleError as error:
        cycle = error.args[1]
        found.append(f"there is a cycle: {' -> '.join(cycle[:_MAX_NAMED])}{' -> ...' * (len(cycle) > _MAX_NAMED)}")
    return found[:_MAX_NAMED]


def in_order(nodes: Sequence[Node]) -> list[Node]:
    """Each after all that it depends on."""
    by_id = {node.id: node for node in nodes}
    return [by_id[id_] for id_ in _sorter(nodes).static_order()]


def depth(nodes: Sequence[Node]) -> int:
    """The number of nodes on the longest path."""
    depths: dict[str, int] = {}
    for node in in_order(nodes):
        depths[node.id] = 1 + max((depths[each] for each in node.depends_on), default=0)
    return max(depths.values())


def past_limits(nodes: Sequence[Node], limits: CircuitBreakers) -> CrosscheckError | None:
    for key, limit, size, what in (
        ("max_dag_nodes", limits.max_dag_nodes, len(nodes), "nodes"),
        ("max_dag_depth", limits.max_dag_depth, depth(nodes), "nodes on its longest path"),
    ):
        if limit and size > limit:
            message = f"The graph would have {size:,} {what}, and the limit is {limit:,}."
            return tripped(key, message, f"Merge some nodes, or raise circuit_breakers.{key}.")
    return None


def _sorter(nodes: Sequence[Node]) -> "TopologicalSorter[str]":
    return TopologicalSorter({node.id: node.depends_on for node in nodes})
