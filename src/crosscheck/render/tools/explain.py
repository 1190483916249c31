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
        for line in (result.text or "").splitlines():
            _show_branch(page, line)
        for title, groups in (
            ("purpose", result.by_purpose),
            ("provider", result.by_provider | {"all": result.totals}),
        ):
            page.gap()
            show_table(page, (title, *_HEAD), [(name, *_figures(usage)) for name, usage in groups.items()])
    page.gap()
    show_warnings(page, result.warnings)


def _show_branch(page: Page, line: str) -> None:
    """In a line that is too wide, the figures go below the name."""
    name, _, figures = line.rpartition(": ")
    trunk, fork, _ = name.partition("-- ")
    if len(line) <= page.width or not fork:
        page.line(line)
    else:
        page.line(name)
        page.line(trunk.replace("`", " "), "     ", figures)


def _figures(usage: Usage) -> tuple[object, ...]:
    tokens = f"{usage.prompt_tokens:,}", f"{usage.completion_tokens:,}"
    return usage.calls, usage.cache_hits, *tokens, exact_cost(usage), duration(usage.wall_ms)
