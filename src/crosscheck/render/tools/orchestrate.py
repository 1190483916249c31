"""`orchestrate` in the terminal."""

from collections.abc import Sequence

from crosscheck.engine.wording import count_of, dollars, duration
from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_errors, show_heading, show_item
from crosscheck.render.tools.footer import show_footer
from crosscheck.tools.building.orchestrating.execution import NodeResult
from crosscheck.tools.building.orchestrating.orchestrate import Orchestration

_MARKS = {"ok": ("✓", "good"), "failed": ("✗", "bad"), "skipped": ("–", "worry"), "not_run": ("–", "worry")}


def show_orchestrate(page: Page, result: Orchestration) -> None:
    if result.plan_only:
        show_plan(page, result)
        show_footer(page, result, "plan only")
        return
    show_work(page, result.final, result.nodes)
    for each in result.reactive_rejected:
        show_item(page, ("!", "worry"), f"A signal from {each.source_node} was refused: {each.reason.rstrip('.')}.")
    show_errors(page, "Recombining", [result.synth_error] if result.synth_error else [])
    done = len(result.nodes) - len(result.missing)
    show_footer(
        page, result, "partial" if result.partial else "", f"{done} of {count_of(len(result.nodes), 'node')} done"
    )


def show_work(page: Page, final: str, nodes: Sequence[NodeResult], *, as_written: bool = False) -> None:
    """The product or, without one, the parts that were paid for; then how each node went."""
    if final:
        (page.verbatim if as_written else page.markdown)(final)
    for node in () if final else nodes:
        if node.status == "ok":
            show_heading(page, node.id, node.provider)
            page.markdown(node.output or "")
    show_heading(page, "Nodes", style="bold")
    width = max(len(node.id) for node in nodes)
    for node in nodes:
        took = "from the cache" if node.cache_hit else duration(node.wall_ms or 0)
        state = took if node.status in ("ok", "failed") else node.status.replace("_", " ")
        page.line(_MARKS[node.status], f" {node.id:<{width}}  ", (f"{node.provider} · {state}", "dim"))
        page.paragraph(node.error or "", "bad", indent=2)


def show_plan(page: Page, plan: Orchestration) -> None:
    for node, step in zip(plan.dag.nodes, plan.nodes, strict=True):
        after = f"after {', '.join(node.depends_on)}" if node.depends_on else None
        show_heading(page, node.id, node.difficulty, after, *_forecast(step))
        page.paragraph(node.task)
    if plan.synth:
        show_heading(page, "Then recombine", *_forecast(plan.synth), style="bold")
    page.gap()
    total = f"{_price(plan.estimated_total_cost_usd)} and {plan.estimated_total_tokens:,} tokens."
    page.paragraph(total, lead=("Estimate: ", "bold"))
    page.paragraph(plan.note or "", "dim")


def _forecast(step: NodeResult) -> tuple[str, str | None, str]:
    return step.provider, None if (step.model or "") in step.provider else step.model, _price(step.estimated_cost_usd)


def _price(usd: float | None) -> str:
    return "price unknown" if usd is None else dollars(usd)
