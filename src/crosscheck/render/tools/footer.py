"""How the view of every operation ends."""

from collections.abc import Sequence

from crosscheck.engine.result import ModelResult
from crosscheck.engine.wording import cost, duration
from crosscheck.render.page import Page


def show_warnings(page: Page, warnings: Sequence[str]) -> None:
    for warning in warnings:
        page.paragraph(warning, lead=("Note: ", "worry"))


def show_footer(page: Page, result: ModelResult, *facts: str) -> None:
    """The warnings, then one line: the facts that are not empty, the time and the cost."""
    page.gap()
    show_warnings(page, result.warnings)
    if result.injection_signals:
        show_warnings(page, [f"The input has text that may be aimed at a model: {'; '.join(result.injection_signals)}"])
    page.paragraph(" · ".join(filter(None, [*facts, duration(result.usage.wall_ms), cost(result.usage)])), "dim")
