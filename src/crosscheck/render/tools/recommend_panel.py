"""`recommend_panel` in the terminal."""

from crosscheck.engine.wording import count_of
from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_item
from crosscheck.render.tools.footer import show_warnings
from crosscheck.tools.records.recommend_panel import Recommendation


def show_recommend_panel(page: Page, result: Recommendation) -> None:
    for each in result.recommended:
        who = f"{each.provider} ({each.model})" if each.model and each.model not in each.provider else each.provider
        show_item(page, (f"{each.score:.2f}", "good"), who, each.rationale)
    page.gap()
    show_warnings(page, result.warnings)
    meta = result.meta
    basis = f"{count_of(meta.history_calls, 'call')} for {meta.purpose}"
    order = ", so ordered by weight and name" if meta.cold_start else ""
    page.paragraph(f"{len(result.recommended)} of {count_of(meta.n_available, 'candidate')} · {basis}{order}", "dim")
