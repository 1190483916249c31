"""What `install` did, and how that reads in a terminal."""

from typing import Literal

from msgspec import Struct

from crosscheck.render.page import Page
from crosscheck.render.tools.footer import show_warnings

Action = Literal["added", "updated", "unchanged", "removed", "absent", "kept", "failed", "planned"]

_STYLES = {"added": "good", "updated": "good", "removed": "good", "kept": "worry", "failed": "bad bold"}


class Step(Struct, frozen=True):
    what: Literal["server", "skill", "keys"]
    path: str
    action: Action
    detail: str | None = None


class Installation(Struct, frozen=True, kw_only=True):
    tool: str = "install"
    host: str
    steps: list[Step]
    snippet: str | None = None
    """The server's entry, when it was not written."""
    warnings: list[str] = []
    next_step: str | None = None

    @property
    def failed(self) -> bool:
        return any(step.action == "failed" for step in self.steps)


def show_installation(page: Page, result: Installation) -> None:
    for step in result.steps:
        page.line((f"{step.action:<10}", _STYLES.get(step.action, "dim")), f"{step.what:<7}", step.path)
        page.paragraph(step.detail or "", indent=17)
    page.gap()
    if result.snippet:
        page.verbatim(result.snippet.rstrip())
        page.gap()
    show_warnings(page, result.warnings)
    page.paragraph(result.next_step or "")
