"""`audit` in the terminal."""

from crosscheck.engine.wording import count_of, names
from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_errors
from crosscheck.render.tools.footer import show_footer
from crosscheck.tools.checking.auditing.audit import Audit
from crosscheck.tools.checking.auditing.grading import Item

_VERDICTS = {
    "ok": ("passed", "good bold"),
    "negative": ("failed", "bad bold"),
    "incomplete": ("no verdict", "worry bold"),
}


def show_audit(page: Page, result: Audit) -> None:
    page.headline(*_VERDICTS[result.outcome], _summary(result))
    page.gap()
    width = max(len(each.id) for each in result.items)
    for item in result.items if result.overall_score is not None else ():
        _show_item(page, item, width)
    show_errors(page, "Not counted", result.validation_errors)
    stale = result.session_memory_marked_stale
    show_footer(
        page,
        result,
        f"asked {names(result.asked)}",
        f"{stale} of the session's memory entries marked stale" if stale else "",
    )


def _summary(result: Audit) -> str:
    if result.audit_process_failure:
        return "the judges left too much unscored, which says nothing about the text"
    met = sum(each.passed for each in result.items)
    flagged = sum(bool(each.flags) for each in result.items)
    doubts = f" · {flagged} flagged" if flagged else ""
    return f"{met} of {count_of(len(result.items), 'item')} met · overall {result.overall_score:.2f}{doubts}"


def _show_item(page: Page, item: Item, width: int) -> None:
    mark = ("✓ ", "good") if item.passed else ("✗ ", "bad bold") if item.failed else ("? ", "worry")
    score = "   –" if item.score is None else f"{item.score:.2f}"
    flags = ", ".join(flag.replace("_", " ") for flag in item.flags)
    page.line(mark, (f"{item.id:<{width}}", "bold"), f"  {score}  ", (f"{item.severity:<8}", "dim"), (flags, "worry"))
    if item.per_judge and (item.flags or not item.passed):
        for vote in sorted(item.per_judge, key=lambda vote: vote.score):
            page.paragraph(
                f"{vote.provider}: {vote.rationale}", indent=2, lead=(f"{vote.score:.2f} ", "note"), hanging=True
            )
    else:
        page.paragraph(item.rationale, "dim" if item.passed else "", indent=2)
