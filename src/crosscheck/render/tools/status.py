"""`list_providers` and `ping` in the terminal."""

from crosscheck.render.page import Page
from crosscheck.render.tools.footer import show_warnings
from crosscheck.tools.operating.status import Pong, ProviderList


def show_list_providers(page: Page, result: ProviderList) -> None:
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


def show_ping(page: Page, result: Pong) -> None:
    page.line(result.pong, (f" · {result.server} {result.version}", "dim"))
