"""`coordinate` and `triangulate` in the terminal."""

from crosscheck.engine.wording import names
from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_answer, show_errors, show_grounds, show_heading
from crosscheck.render.tools.footer import show_footer
from crosscheck.tools.deliberation.coordinate import Coordination, Triangulation
from crosscheck.tools.deliberation.synthesis import Synthesis


def show_coordinate(page: Page, result: Coordination) -> None:
    show_answer(page, result.proposal_answer, "proposer")
    for answer, turn in zip(result.critique_answers, result.critique_structured, strict=True):
        show_answer(page, answer, f"critic, {turn.ballot}s" if turn else "critic")
    if result.synthesis_structured:
        _show_synthesis(page, result.synthesis_structured, result.roles.synthesizer)
    show_errors(page, "No synthesis", result.synthesis_errors)
    show_footer(page, result)


def show_triangulate(page: Page, result: Triangulation) -> None:
    synthesis = Synthesis(
        result.consensus, result.weighted_confidence, result.key_claims, result.dissent, [], result.open_questions
    )
    _show_synthesis(page, synthesis, result.roles.synthesizer)
    proposer, *critics = (each.provider for each in result.panel)
    show_footer(page, result, f"proposed by {proposer}", f"examined by {names(critics)}")


def _show_synthesis(page: Page, synthesis: Synthesis, author: str) -> None:
    show_heading(
        page, "SessionClaim", f"by {author}", f"its confidence {synthesis.weighted_confidence:.2f}", style="bold"
    )
    page.markdown(synthesis.consensus)
    show_grounds(page, synthesis)
