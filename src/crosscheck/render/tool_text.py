"""The terminal views of the smaller operations."""

from typing import TYPE_CHECKING

from crosscheck.engine.wording import cost, duration
from crosscheck.render.page import Page

if TYPE_CHECKING:
    from crosscheck.tools.conferring import Conference
    from crosscheck.tools.status import Pong, ProviderList


def show_confer(page: Page, result: "Conference") -> None:
    for answer in result.answers:
        facts = " · ".join(filter(None, [answer.model, duration(answer.elapsed_ms), cost(answer.usage)]))
        page.line(
            ("── ", "dim"), (answer.provider, "bad bold" if answer.error else "link bold"), (f" · {facts}", "dim")
        )
        if answer.error:
            page.paragraph(answer.error, lead=("failed: ", "bad"))
        else:
            page.markdown(answer.response or "")
        if answer.truncated:
            page.line(("This answer was cut off at the output limit.", "worry"))
        page.gap()
    show_warnings(page, result.warnings)
    answered = sum(answer.error is None for answer in result.answers)
    asked = len(result.answers) + len(result.skipped_providers)
    stopped = f" · stopped {', '.join(result.skipped_providers)}" if result.skipped_providers else ""
    page.line(
        (f"{answered} of {asked} answered{stopped} · {duration(result.usage.wall_ms)} · {cost(result.usage)}", "dim")
    )


def show_list_providers(page: Page, result: "ProviderList") -> None:
    name_width = max(len(provider.name) for provider in result.providers)
    model_width = max(len(provider.model or "") for provider in result.providers)
    for provider in result.providers:
        state = "on the default panel" if provider.active else provider.reason or "available"
        page.line(
            ("● ", "good") if provider.active else ("○ ", "dim"),
            (f"{provider.name:<{name_width}}  ", "bold" if provider.available else ""),
            f"{provider.model or '':<{model_width}}  ",
            (state, "good" if provider.active else "dim"),
        )
    page.gap()
    show_warnings(page, result.warnings)
    page.paragraph(result.usage_hint)


def show_ping(page: Page, result: "Pong") -> None:
    page.line(result.pong, (f" · {result.server} {result.version}", "dim"))


def show_warnings(page: Page, warnings: list[str]) -> None:
    for warning in warnings:
        page.paragraph(warning, lead=("Note: ", "worry"))
