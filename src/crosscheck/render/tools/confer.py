"""`confer` in the terminal."""

from crosscheck.engine.wording import names
from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_answer, show_claims
from crosscheck.render.tools.footer import show_footer
from crosscheck.tools.deliberation.confer import Conference


def show_confer(page: Page, result: Conference) -> None:
    for answer in result.answers:
        show_answer(page, answer)
    show_claims(page, result.claims)
    if result.early_stopped and result.agreement_check:
        page.gap()
        page.paragraph(result.agreement_check.summary, lead=("The first two agree: ", "good"))
    skipped = result.skipped_providers
    answered = sum(answer.error is None for answer in result.answers)
    left = f"{'did not ask' if result.early_stopped else 'stopped'} {names(skipped)}" if skipped else ""
    show_footer(page, result, f"{answered} of {len(result.answers) + len(skipped)} answered", left)
