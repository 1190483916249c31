"""`delegate` in the terminal."""

from pathlib import Path

from crosscheck.render.page import Page
from crosscheck.render.review_text import show_review
from crosscheck.render.tools.confer import show_confer
from crosscheck.render.tools.footer import show_warnings
from crosscheck.reviews.result import Review
from crosscheck.tools.deliberation.confer import Conference
from crosscheck.tools.deliberation.delegate import Delegated


def show_delegate(page: Page, result: Delegated) -> None:
    if isinstance(result.result, Review):
        show_review(page, result.result, show_all=False, cwd=Path.cwd())
    elif isinstance(result.result, Conference):
        show_confer(page, result.result)
    else:
        reason = (result.reason or "").replace("_", " ")
        remedy = "; see the `delegation` settings" if reason.startswith("quota") else ""
        page.paragraph(f"{reason}{remedy}.", lead=("Refused: ", "bad bold"))
        show_warnings(page, result.warnings)
    quota = result.quota
    in_session = f" and {quota.session_remaining} for this session" if quota.session_used else ""
    page.paragraph(f"Delegations left: {quota.requester_remaining} for this requester{in_session}.", "dim")
