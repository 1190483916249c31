"""`verify` in the terminal."""

from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_item
from crosscheck.render.tools.footer import show_warnings
from crosscheck.tools.checking.verifying.verify import Verified

_OUTPUT_LINES = 12


def show_verify(page: Page, result: Verified) -> None:
    for each in result.results:
        mark = ("✓", "good") if each.passed else ("?", "worry") if each.undecided else ("✗", "bad")
        show_item(page, mark, " · ".join(filter(None, [each.id, each.kind])), each.reason or "")
        show_output(page, each.stdout, each.stderr)
    page.gap()
    show_warnings(page, result.warnings)
    isolation = {f"isolation: {each.isolation}" for each in result.results if each.isolation}
    page.paragraph(" · ".join([result.summary, *isolation]), "good" if result.all_passed else "bad bold")


def show_output(page: Page, *streams: str | None) -> None:
    """The last lines of each."""
    for stream in filter(None, streams):
        for line in stream.rstrip().splitlines()[-_OUTPUT_LINES:]:
            page.line(("  │ ", "dim"), line)
