"""The pieces that the views of a panel's work share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from crosscheck.engine.answer import Answer
from crosscheck.engine.wording import cost, duration, names
from crosscheck.render.page import Page

if TYPE_CHECKING:
    from crosscheck.tools.deliberation.comparing import Claim
    from crosscheck.tools.deliberation.synthesis import Synthesis


def show_heading(page: Page, title: str, *facts: str | None, style: str = "link bold") -> None:
    page.gap()
    told = " · ".join(filter(None, facts))
    fits = told and len(f"── {title} · {told}") <= page.width
    page.line(("── ", "dim"), (title, style), (f" · {told}" if fits else "", "dim"))
    page.paragraph("" if fits else told, "dim", indent=3)


def show_answer(page: Page, answer: Answer, *roles: str) -> None:
    facts = *roles, answer.model, duration(answer.elapsed_ms), cost(answer.usage)
    show_heading(page, answer.provider, *facts, style="bad bold" if answer.error else "link bold")
    for call in answer.inner_tool_calls:
        page.paragraph(
            f"Asked for {call.name or 'a tool'}: {call.reason}" if call.reason else f"Used {call.name}.", "dim"
        )
    if answer.error:
        page.paragraph(answer.error, lead=("failed: ", "bad"))
    else:
        page.markdown(answer.response or "")
    if answer.truncated:
        page.line(("This answer was cut off at the output limit.", "worry"))


def show_item(page: Page, mark: tuple[str, str], text: str, note: str = "") -> None:
    """An entry of a list, with a dim note under it."""
    width = len(mark[0]) + 1
    page.paragraph(text, lead=(f"{mark[0]} ", mark[1]), hanging=True)
    page.paragraph(note, "dim", indent=width)


def show_claims(page: Page, claims: "Sequence[Claim]") -> None:
    if claims:
        show_heading(page, "Claims", style="bold")
    for each in claims:
        _show_claim(page, each.text, each.supporters, each.dissenters)


def show_grounds(page: Page, synthesis: "Synthesis") -> None:
    """What a consensus rests on, and what stands against it."""
    if synthesis.key_claims:
        show_heading(page, "It rests on", style="bold")
    for claim in synthesis.key_claims:
        _show_claim(page, claim.claim, claim.supporters, claim.dissenters)
    if synthesis.dissent:
        show_heading(page, "Dissent", style="worry bold")
    for each in synthesis.dissent:
        who = f"{names(each.providers)}: " if each.providers and each.rationale else ", ".join(each.providers)
        show_item(page, ("✗", "worry"), each.claim, who + each.rationale)
    for title, mark, items in (
        ("Open questions", "?", synthesis.open_questions),
        ("Sources", "·", synthesis.citations),
    ):
        if items:
            show_heading(page, title, style="bold")
        for item in items:
            show_item(page, (mark, "note"), item)


def show_errors(page: Page, lead: str, errors: Sequence[str]) -> None:
    if errors:
        page.gap()
        page.paragraph(" ".join(errors), lead=(f"{lead}: ", "bad bold"))


def _show_claim(page: Page, text: str, supporters: Sequence[str], dissenters: Sequence[str]) -> None:
    sides = [f"{verb} by {names(who)}" for verb, who in (("backed", supporters), ("disputed", dissenters)) if who]
    show_item(page, ("±", "worry") if dissenters else ("✓", "good"), text, " · ".join(sides))
