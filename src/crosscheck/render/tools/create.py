"""`create` and `create_cheap` in the terminal."""

from crosscheck.engine.wording import count_of, names
from crosscheck.render.finding_text import show_finding
from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_heading, show_item
from crosscheck.render.tools.footer import show_footer
from crosscheck.render.tools.orchestrate import show_plan, show_work
from crosscheck.tools.building.creating.creation import Creation
from crosscheck.tools.checking.auditing.audit import Audit

_STYLES = {"ok": "good bold", "negative": "bad bold", "incomplete": "worry bold"}


def show_create(page: Page, result: Creation) -> None:
    if result.plan_only_estimate:
        page.paragraph(result.scope_summary, lead=("Scope: ", "bold"))
        show_plan(page, result.plan_only_estimate)
        page.paragraph("The review, the audit and any second attempt come on top.", "dim")
    else:
        show_work(page, result.final, result.nodes, as_written=True)
    if result.review:
        show_heading(page, "Review", result.review.verdict.replace("-", " "), style="bold")
        for finding in (each for each in result.review.findings if each.open):
            show_finding(page, finding)
    if result.audit:
        _show_audit(page, result.audit)
    page.gap()
    wrote = "".join(f" · wrote {each.path} ({count_of(each.bytes, 'byte')})" for each in result.artifacts)
    page.line((result.status.replace("_", " "), _STYLES[result.outcome]), wrote)
    show_footer(page, result, "2 attempts" if result.attempts > 1 else "", f"session {result.session_id}")


show_create_cheap = show_create


def _show_audit(page: Page, audit: Audit) -> None:
    score = "no score" if audit.overall_score is None else f"overall {audit.overall_score:.2f}"
    show_heading(page, "Audit", score, f"by {names(audit.asked)}", style="bold")
    for item in (each for each in audit.items if each.failed):
        show_item(page, ("✗", "bad"), f"{item.id} ({item.severity}, {item.score:.2f})", item.rationale)
    for error in audit.validation_errors:
        show_item(page, ("?", "worry"), error)
