"""`list_providers` and `ping` in the terminal."""

from crosscheck.render.page import Page
from crosscheck.render.tools.footer import show_warnings
from crosscheck.tools.operating.status import Pong, ProviderList


def show_list_providers(page: Page, result: ProviderList) -> None:
    width = max(len(provider.name) for provider in result.providers)
    for provider in result.providers:
        state = "on the default panel" if provider.active else provider.reason or "available"
        page.paragraph(
            " · ".join(filter(None, [provider.model, state])),
            "" if provider.available else "dim",
            lead=(
                f"{'●' if provider.active else '○'} {provider.name:<{width}}  ",
                "good bold" if provider.active else "",
            ),
            hanging=True,
        )
    page.gap()
    show_warnings(page, result.warnings)
    page.paragraph(result.usage_hint)


def show_ping(page: Page, result: Pong) -> None:
    page.line(result.pong, (f" · {result.server} {result.version}", "dim"))
