"""`session_memory` in the terminal."""

from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_item
from crosscheck.render.tools.columns import local_time
from crosscheck.render.tools.footer import show_warnings
from crosscheck.tools.records.session_memory import SessionMemory

_STYLES = {"decision": "good", "fact": "note", "open_question": "worry"}


def show_session_memory(page: Page, result: SessionMemory) -> None:
    width = max((len(str(each.id)) for each in result.rows), default=0)
    for each in result.rows:
        label = f"{each.id:>{width}}  {each.kind.replace('_', ' '):<14}"
        facts = (
            each.stale_reason and f"stale: {each.stale_reason}",
            each.source_tool,
            None if each.confidence is None else f"confidence {each.confidence:.2f}",
            local_time(each.created_at),
        )
        show_item(
            page,
            (label, "dim" if each.stale_reason else _STYLES[each.kind]),
            each.content,
            " · ".join(filter(None, facts)),
        )
    if not result.rows:
        done = {
            "list": "no entries to list",
            "add": f"added entry {result.id}",
            "mark_stale": f"{result.marked_stale} marked stale",
            "clear": f"{result.deleted} deleted",
        }
        page.line((result.session_id, "bold"), f": {done[result.action]}")
    show_warnings(page, result.warnings)
