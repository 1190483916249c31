"""`critique` in the terminal."""

from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_item
from crosscheck.render.tools.footer import show_footer
from crosscheck.tools.deliberation.critique import Critique

_STYLES = {"high": "bad bold", "medium": "worry bold", "low": "note bold"}


def show_critique(page: Page, result: Critique) -> None:
    for each in result.weaknesses:
        show_item(
            page,
            (f"{each.severity.upper():<6}", _STYLES[each.severity]),
            each.weakness,
            f"{each.why_matters} ({each.provider})",
        )
        page.gap()
    answered = sum(each.error is None for each in result.per_provider)
    if not result.weaknesses:
        page.paragraph("No weakness was found" + ("." if result.outcome == "ok" else " by those who answered."))
    show_footer(
        page, result, f"{answered} of {len(result.per_provider)} answered", f"{result.high_severity_count} high"
    )
