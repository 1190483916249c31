"""`recall` in the terminal."""

from crosscheck.render.page import Page
from crosscheck.render.tools.columns import local_time
from crosscheck.render.tools.footer import show_warnings
from crosscheck.tools.records.recall import Recalled


def show_recall(page: Page, result: Recalled) -> None:
    if not result.rows:
        among = " that passes the filters" if result.applied_filters else ""
        page.paragraph(
            f"No transcript{among} has {result.searched_for}." if result.searched_for else "The query has no words."
        )
    for row in result.rows:
        session = f" · session {row.session_id}" if row.session_id else ""
        page.line((row.tool, "bold"), (f" · {local_time(row.ts)}{session}", "dim"))
        page.paragraph(row.snippet, indent=2)
        if row.path:
            page.line("  ", (row.path, "link"))
        page.gap()
    show_warnings(page, result.warnings)
