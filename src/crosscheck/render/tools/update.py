"""`update_crosscheck` in the terminal."""

from crosscheck.render.page import Page
from crosscheck.render.tools.footer import show_warnings
from crosscheck.tools.operating.updating.result import Update

_HEADLINES = {
    "up_to_date": ("up to date", "good bold"),
    "update_available": ("update available", "worry bold"),
    "local_ahead": ("ahead of its source", "bold"),
    "updated": ("updated", "good bold"),
    "error": ("failed", "bad bold"),
}


def show_update_crosscheck(page: Page, result: Update) -> None:
    versions = " → ".join(dict.fromkeys(filter(None, (result.current_version, result.latest_version))))
    page.line(_HEADLINES[result.status], f" · {versions}", (f" · {result.source}" if result.source else "", "dim"))
    show_warnings(page, result.warnings)
    page.paragraph(result.next_step)
    for command in result.commands:
        page.line("  ", (command, "link"))
