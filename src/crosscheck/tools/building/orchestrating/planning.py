"""Gets a graph that can run: the caller's own, or one that the moderator makes from the goal."""

from msgspec import Struct

from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.engine.estimate import announce
from crosscheck.engine.run import Run
from crosscheck.engine.structured import json_reader
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.tools.building.orchestrating.assignment import Assignment
from crosscheck.tools.building.orchestrating.graph import Dag, Subtask, past_limits, problems

_AIM = 8


class _Plan(Struct, frozen=True):
    nodes: list[Subtask]


def require_runnable(run: Run, dag: Dag) -> None:
    if found := problems(dag.nodes):
        message = f"The graph cannot run: {'; '.join(found)}."
        raise CrosscheckError(ErrorCode.DAG_INVALID, message, "Correct `dag`.", validation_errors=found)
    if refusal := past_limits(dag.nodes, run.settings.circuit_breakers):
        raise refusal


async def make_plan(run: Run, planner: Panelist, assignment: Assignment) -> tuple[Dag, list[str]]:
    """The graph, and what was wrong with any attempt before it.

    Its summary is the goal itself, so that it does the same work when it comes back as `dag`.
    """
    limits = run.settings.circuit_breakers

    def check(plan: _Plan) -> Failure | None:
        nodes = [each.as_node() for each in plan.nodes]
        problem = "; ".join(problems(nodes))
        if not problem and (refusal := past_limits(nodes, limits)):
            problem = refusal.message
        return Failure(FailureKind.INVALID_OUTPUT, f"the plan cannot run: {problem}") if problem else None

    prompt = assignment.for_planner(min(limits.max_dag_nodes or _AIM, _AIM), min(limits.max_dag_depth or _AIM, _AIM))
    reader = json_reader(_Plan, check)
    await announce(run, [planner], prompt, reader)
    reply = await run.ask(planner, prompt, reader, purpose="orchestrate", task="plan")
    errors = [each.failure.message for each in reply.history if each.failure]
    if reply.failure:
        raise CrosscheckError(
            ErrorCode.PLANNER_FAILED,
            f"{planner.name} could not plan the goal: {reply.failure.message.rstrip('.')}.",
            "Fix the cause, name another `moderator`, or give `dag`.",
            transient=reply.failure.kind.transient,
            planner_errors=errors or [reply.failure.message],
        )
    assert reply.value
    return Dag([each.as_node() for each in reply.value.nodes], assignment.goal), errors
