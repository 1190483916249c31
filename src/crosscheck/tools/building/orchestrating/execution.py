"""Runs the nodes of a graph, each as soon as its own dependencies have finished and there is a free slot."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from crosscheck.backends.reply import Failure, FailureKind, Reply
from crosscheck.engine.fan_out import stop_all
from crosscheck.engine.run import Run
from crosscheck.engine.structured import TEXT, Reader
from crosscheck.tools.building.orchestrating.assignment import Assignment
from crosscheck.tools.building.orchestrating.graph import Node, past_limits
from crosscheck.tools.building.orchestrating.routing import Routing
from crosscheck.tools.building.orchestrating.schedule import Schedule
from crosscheck.tools.building.orchestrating.signals import Rejected, read_signals, rejection, without_signals


class NodeResult(Struct, frozen=True, kw_only=True):
    id: str
    status: Literal["ok", "failed", "skipped", "not_run"]
    provider: str
    model: str | None
    output: str | None = None
    """Beside an error, it is the start of a reply that was cut off, and no other model has seen it."""
    error: str | None = None
    failure: FailureKind | None = None
    wall_ms: int | None = None
    cache_hit: bool = False
    estimated_cost_usd: float | None = None
    estimated_tokens: int | None = None

    @property
    def gap(self) -> str:
        """Leaves out the vendor's message, which is not for other vendors and would differ from run to run."""
        return f"[MISSING: {self.id} {self.status.replace('_', ' ')}{f' ({self.failure})' if self.failure else ''}]"


class Applied(Struct, frozen=True):
    source_node: str
    node: Node


class Pace(Struct, frozen=True):
    max_parallel: int
    fail_fast: bool
    max_added: int


class Execution:
    def __init__(self, run: Run, assignment: Assignment, nodes: Sequence[Node], routing: Routing, pace: Pace) -> None:
        self._run = run
        self._assignment = assignment
        self._planned = nodes
        self._routing = routing
        self._pace = pace
        self._schedule = Schedule(nodes)
        self._finished: dict[str, NodeResult] = {}
        self._has_failed = False
        self.reader = Reader(None, _read_beside_signals) if assignment.reactive else TEXT
        self.applied: list[Applied] = []
        self.rejected: list[Rejected] = []

    @property
    def nodes(self) -> list[Node]:
        """In an order that does not depend on which worker was quicker."""
        return [*self._planned, *sorted((each.node for each in self.applied), key=lambda node: node.id)]

    @property
    def is_halted(self) -> bool:
        return (self._pace.fail_fast and self._has_failed) or self._run.tripped is not None

    def outputs(self, ids: Iterable[str]) -> dict[str, str]:
        """As another model is to see them."""
        results = (self._finished[id_] for id_ in ids)
        return {each.id: each.output or "" if each.status == "ok" else each.gap for each in results}

    def own_text(self, reply: Reply[str]) -> str:
        return without_signals(reply.value or "") if self._assignment.reactive else reply.value or ""

    async def results(self) -> list[NodeResult]:
        running: set[asyncio.Task[None]] = set()
        try:
            while True:
                while len(running) < self._pace.max_parallel and not self.is_halted and (node := self._schedule.take()):
                    running.add(asyncio.create_task(self._work(node)))
                if not running:
                    return [self._finished.get(node.id) or self._unstarted(node) for node in self.nodes]
                done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    task.result()
        finally:
            await stop_all(running)

    async def _work(self, node: Node) -> None:
        worker, prompt = self._routing.of[node.id], self._assignment.for_worker(node, self.outputs(node.depends_on))
        reply = await self._run.ask(worker, prompt, self.reader, purpose="worker", task=f"node {node.id}")
        failure = reply.failure
        self._finished[node.id] = NodeResult(
            id=node.id,
            status="ok" if failure is None else "not_run" if failure.kind is FailureKind.COST_LIMIT else "failed",
            provider=worker.name,
            model=reply.model,
            output=self.own_text(reply) or None,
            error=reply.error,
            failure=failure.kind if failure else None,
            wall_ms=reply.usage.wall_ms,
            cache_hit=bool(reply.usage.cache_hits),
        )
        self._has_failed |= failure is not None
        self._schedule.finish(node)
        if self._assignment.reactive and reply.value and not failure:
            for request in read_signals(node.id, reply.value, prompt.user):
                await self._consider(node.id, request)

    async def _consider(self, source: str, request: Node | Rejected) -> None:
        if isinstance(request, Rejected):
            self.rejected.append(request)
        elif reason := self._objection(request):
            self.rejected.append(rejection(source, msgspec.json.encode(request).decode(), reason))
        else:
            self.applied.append(Applied(source, request))
            await self._routing.assign_added(request)
            self._schedule.add(request)
            self._run.tell(f"Node {source} added node {request.id}.")

    def _objection(self, node: Node) -> str | None:
        if len(self.applied) >= self._pace.max_added:
            return f"max_reactive_signals allows {self._pace.max_added} new nodes"
        if any(node.id == each.id for each in self.nodes):
            return f"the id {node.id} is taken"
        for id_ in node.depends_on:
            if id_ not in self._finished or self._finished[id_].status != "ok":
                return f"it depends on {id_}, which has not succeeded"
        refusal = past_limits([*self.nodes, node], self._run.settings.circuit_breakers)
        return refusal.message if refusal else None

    def _unstarted(self, node: Node) -> NodeResult:
        worker = self._routing.of[node.id]
        status: Literal["skipped", "not_run"] = "not_run" if self._run.tripped else "skipped"
        return NodeResult(id=node.id, status=status, provider=worker.name, model=worker.model)


def _read_beside_signals(text: str) -> tuple[str | None, Failure | None]:
    reply, failure = TEXT.read(text)
    if reply and not without_signals(reply):
        return None, Failure(FailureKind.EMPTY, "the reply held a signal and no work")
    return reply, failure
