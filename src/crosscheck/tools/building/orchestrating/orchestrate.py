"""Splits a goal into a graph of subtasks, runs it and recombines the outputs."""

from collections.abc import Sequence
from typing import Annotated, Unpack

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from crosscheck.backends.panelist import Panelist
from crosscheck.engine import session
from crosscheck.engine.arguments import Arg, Context, PanelArgs, Text, UntrustedInput
from crosscheck.engine.estimate import estimate
from crosscheck.engine.operation import operation
from crosscheck.engine.result import ModelResult, Outcome
from crosscheck.engine.run import Run
from crosscheck.engine.seating import seat_moderator, seat_panel
from crosscheck.engine.wording import count_of
from crosscheck.errors import CrosscheckError, ErrorCode, invalid_argument
from crosscheck.tools.building.arguments import DEFAULT_PARALLEL, CheapMode, FailFast, MaxParallel, Planner, PlanOnly
from crosscheck.tools.building.orchestrating.assignment import Assignment
from crosscheck.tools.building.orchestrating.execution import Applied, Execution, NodeResult, Pace
from crosscheck.tools.building.orchestrating.forecast import NOTE, forecast
from crosscheck.tools.building.orchestrating.graph import Dag, Difficulty
from crosscheck.tools.building.orchestrating.planning import make_plan, require_runnable
from crosscheck.tools.building.orchestrating.routing import Routing
from crosscheck.tools.building.orchestrating.signals import Rejected


class Orchestration(ModelResult, frozen=True):
    dag: Dag
    nodes: list[NodeResult] = []
    final: str = ""
    """Opens with a `[MISSING: ...]` line for each gap. Empty when nothing was recombined."""
    partial: bool = False
    missing: list[str] = []
    synth_error: str | None = None
    fail_fast: bool = False
    cheap_mode: bool = False
    planner_errors: list[str] = []
    reactive_applied: list[Applied] = []
    reactive_rejected: list[Rejected] = []
    plan_only: bool = False
    synth: NodeResult | None = None
    estimated_total_cost_usd: float | None = None
    estimated_total_tokens: int | None = None
    cost_estimated: bool | None = None
    """Some model's price is not known, so there is no total."""
    note: str | None = None

    @property
    def outcome(self) -> Outcome:
        return "incomplete" if self.partial else "ok"


@operation("reads")
async def orchestrate(
    run: Run,
    goal: Annotated[Text | None, Arg("What to produce.", "Or give dag.", positional=True, stdin=True)] = None,
    *,
    dag: Annotated[Dag | None, Arg("Your own graph of subtasks, in place of a goal.", "")] = None,
    context: Context = None,
    moderator: Planner = None,
    cheap_mode: CheapMode = False,
    fail_fast: FailFast = False,
    max_parallel: MaxParallel = None,
    plan_only: PlanOnly = False,
    reactive: Annotated[bool, Arg("Let workers add subtasks.", "Workers may add nodes.")] = False,
    max_reactive_signals: Annotated[
        Annotated[int, Meta(ge=0)], Arg("How many they may add in all.", "", metavar="N")
    ] = 4,
    untrusted_input: UntrustedInput = False,
    **_: Unpack[PanelArgs],
) -> Orchestration:
    """Split a goal into subtasks for several models, and recombine."""
    if (goal is None) == (dag is None):
        raise invalid_argument("orchestrate takes exactly one of `goal` and `dag`.", "Give a goal to have it planned.")
    if dag:
        require_runnable(run, dag)
    assignment = Assignment(dag.summary if dag else goal or "", context or "", reactive)
    if untrusted_input:
        run.canary.watch(
            "\n".join([assignment.goal, assignment.context, *(n.task for n in (dag.nodes if dag else ()))])
        )
    panel = await seat_panel(run)
    lead = await seat_moderator(run, panel, moderator)
    dag, planner_errors = (dag, []) if dag else await make_plan(run, lead, assignment)
    routing = Routing(run, panel, cheap=cheap_mode)
    await routing.assign(dag.nodes)
    planned = Orchestration(dag, fail_fast=fail_fast, cheap_mode=cheap_mode, planner_errors=planner_errors)
    if plan_only:
        return _priced(planned, routing, lead, assignment.context)

    everyone = {each.name: each for each in (*routing.of.values(), lead)}.values()
    recipients = [(await estimate(run, each, [])).recipient for each in everyone]
    run.tell(f"Running {count_of(len(dag.nodes), 'node')} with {', '.join(recipients)}.")
    pace = Pace(max_parallel or DEFAULT_PARALLEL, fail_fast, max_reactive_signals)
    execution = Execution(run, assignment, dag.nodes, routing, pace)
    nodes = await execution.results()
    missing = [each.id for each in nodes if each.status != "ok"]
    result = replace(
        planned,
        dag=Dag(execution.nodes, dag.summary),
        nodes=nodes,
        missing=missing,
        reactive_applied=execution.applied,
        reactive_rejected=execution.rejected,
    )
    if all(each.status == "failed" for each in nodes):
        raise _nothing_done(result)
    final, error = await _recombine(run, lead, assignment, execution, nodes)
    if final:
        await session.deliver(run, final, [*(routing.of[each.id] for each in nodes if each.status == "ok"), lead])
    if (missing or error) and run.parent is None:
        run.warn("This is partial. Making the same call again reuses what the cache holds.")
    return replace(result, final=final, synth_error=error, partial=bool(missing or error))


def _priced(planned: Orchestration, routing: Routing, lead: Panelist, context: str) -> Orchestration:
    nodes = [forecast(each.id, each.difficulty, routing.of[each.id], context) for each in planned.dag.nodes]
    synth = forecast("recombine", Difficulty.MED, lead, context)
    costs = [each.estimated_cost_usd for each in (*nodes, synth)]
    return replace(
        planned,
        plan_only=True,
        nodes=nodes,
        synth=synth,
        estimated_total_cost_usd=None if None in costs else round(sum(filter(None, costs), 0.0), 6),
        estimated_total_tokens=sum(each.estimated_tokens or 0 for each in (*nodes, synth)),
        cost_estimated=None in costs,
        note=NOTE,
    )


async def _recombine(
    run: Run, lead: Panelist, assignment: Assignment, execution: Execution, nodes: Sequence[NodeResult]
) -> tuple[str, str | None]:
    """The text, and what went wrong. The gaps are marked here, since a model would paper over them."""
    if execution.is_halted:
        return "", "not run, because the graph was stopped"
    prompt = assignment.for_moderator(execution.nodes, execution.outputs(each.id for each in nodes))
    reply = await run.ask(lead, prompt, execution.reader, purpose="synth", task="recombine")
    text, gaps = execution.own_text(reply), [each.gap for each in nodes if each.status != "ok"]
    if reply.failure:
        gaps.append("[MISSING: the end of this text]")
    return text and "\n\n".join([*gaps, text]), f"{lead.name}: {reply.failure.message}" if reply.failure else None


def _nothing_done(result: Orchestration) -> CrosscheckError:
    causes = dict.fromkeys(f"{each.provider}: {(each.error or '').rstrip('.')}." for each in result.nodes)
    return CrosscheckError(
        ErrorCode.ALL_PROVIDERS_FAILED,
        f"Every node failed. {' '.join(causes)}",
        "Fix the causes named, or choose other providers.",
        transient=any(each.failure and each.failure.transient for each in result.nodes),
        **msgspec.to_builtins({"dag": result.dag, "nodes": result.nodes}),
    )
