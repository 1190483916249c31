"""`fetch` in the terminal."""

from crosscheck.engine.wording import count_of
from crosscheck.render.page import Page
from crosscheck.render.tools.footer import show_warnings
from crosscheck.tools.checking.fetching.fetch import Fetched


def show_fetch(page: Page, result: Fetched) -> None:
    if result.accepted:
        page.line(result.path or "")
        facts = (
            count_of(result.bytes or 0, "byte"),
            result.content_type,
            result.redirected_to and f"redirected to {result.redirected_to}",
            result.cached and f"the copy of {result.fetched_at} (--force-refresh)",
        )
        page.paragraph(" · ".join(each for each in facts if each), "dim")
    else:
        page.paragraph(result.reason or "", lead=("Not fetched: ", "bad bold"))
    if result.allowlist is not None:
        page.paragraph(f"The list holds: {', '.join(result.allowlist) or 'nothing'}.", "dim")
    show_warnings(page, result.warnings)
