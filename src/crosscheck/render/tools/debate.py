"""`debate` and `plan` in the terminal. The conclusion comes last, where the screen stops."""

from crosscheck.engine.wording import count_of
from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_answer, show_claims, show_errors, show_grounds
from crosscheck.render.tools.footer import show_footer
from crosscheck.tools.deliberation.debate import Debate


def show_debate(page: Page, result: Debate) -> None:
    letters = {name: letter for letter, name in result.speakers.items()}
    for turn in result.transcript:
        show_answer(page, turn, f"speaker {letters[turn.provider]}", f"round {turn.round}")
    show_claims(page, result.claims)
    if result.synthesis:
        page.gap()
        page.line((" SessionClaim ", "badge bold"))
        show_answer(page, result.synthesis, "moderator")
    if result.synthesis_structured:
        show_grounds(page, result.synthesis_structured)
    show_errors(page, "No whole synthesis", result.synthesis_errors)
    agreed = "stopped early on agreement" if result.early_stopped else ""
    show_footer(page, result, count_of(result.rounds_completed, "round"), agreed)


show_plan = show_debate
