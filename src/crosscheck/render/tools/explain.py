"""`explain` in the terminal."""

from crosscheck.backends.reply import Usage
from crosscheck.engine.wording import duration
from crosscheck.render.page import Page
from crosscheck.render.tools.columns import show_table
from crosscheck.render.tools.footer import show_warnings
from crosscheck.tools.records.explain import Explanation, exact_cost

_HEAD = "calls", "cached", "tokens in", "tokens out", "cost", "model time"


def show_explain(page: Page, result: Explanation) -> None:
    if not result.rows:
        page.paragraph(f"No model call in {result.session_id} passes the filters.")
    else:
        if result.text:
            page.verbatim(result.text)
        for title, groups in (
            ("purpose", result.by_purpose),
            ("provider", result.by_provider | {"all": result.totals}),
        ):
            page.gap()
            show_table(page, (title, *_HEAD), [(name, *_figures(usage)) for name, usage in groups.items()])
    page.gap()
    show_warnings(page, result.warnings)


def _figures(usage: Usage) -> tuple[object, ...]:
    tokens = f"{usage.prompt_tokens:,}", f"{usage.completion_tokens:,}"
    return usage.calls, usage.cache_hits, *tokens, exact_cost(usage), duration(usage.wall_ms)
