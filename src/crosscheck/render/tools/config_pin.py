"""`config_pin` in the terminal."""

from crosscheck.engine.wording import count_of, names
from crosscheck.render.page import Page
from crosscheck.render.tools.footer import show_warnings
from crosscheck.tools.operating.config_pin import ConfigPin


def show_config_pin(page: Page, result: ConfigPin) -> None:
    for name in sorted(result.pinned | result.current | result.pins):
        state, style = _state(result, name)
        page.line((f"{state:<12}", style), name)
    page.gap()
    show_warnings(page, result.warnings)
    page.paragraph(_summary(result))


def _state(result: ConfigPin, name: str) -> tuple[str, str]:
    if not result.pinned_at:
        return "not pinned", "dim"
    if name not in result.drift:
        return "pinned", "good"
    return (
        "gone" if name in result.missing_files else "new" if name in result.missing_from_pin else "changed",
        "bad bold",
    )


def _summary(result: ConfigPin) -> str:
    if result.action == "clear":
        return "The pins are cleared." if result.existed else "Nothing was pinned."
    if result.outcome == "negative":
        effect = "Other calls are blocked" if result.would_block else "Other calls warn"
        return f"{effect} until you run `crosscheck config-pin accept_drift`."
    if not result.pinned_at:
        return "Nothing is pinned. `crosscheck config-pin set` does that."
    accepted = f"Accepted the change to {names(result.accepted_drift)}. " if result.accepted_drift else ""
    pinned = f"{count_of(len(result.pinned or result.pins), 'file')} pinned at {result.pinned_at}, in {result.pin_file}"
    return f"{accepted}{pinned}. A change will {'block other calls' if result.reject_drift_enabled else 'warn'}."
