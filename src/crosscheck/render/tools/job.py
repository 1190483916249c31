"""`job` in the terminal. Its result may be any tool's, so it is shown as an outline."""

from crosscheck.engine.wording import duration
from crosscheck.render.page import Page
from crosscheck.render.tools.footer import show_warnings
from crosscheck.tools.operating.job import JobState

_SHORT = 80


def show_job(page: Page, state: JobState) -> None:
    for arrival in state.arrived:
        _outline(page, "arrived", arrival, 0)
    for name, value in (state.result or {}).items():
        _outline(page, name, value, 0)
    for rest in state.continued:
        _outline(page, f"{'.'.join(map(str, rest.path))}, from {rest.start}", rest.value, 0)
    page.gap()
    show_warnings(page, state.warnings)
    if state.pending:
        page.paragraph(", ".join(state.pending), lead=("No answer from: ", "worry"))
    page.paragraph(state.next_step)
    page.line(
        (state.status, "good bold" if state.outcome == "ok" else "worry bold"),
        (f" · {state.job_tool} · {duration(state.elapsed_ms)}", "dim"),
    )


def _outline(page: Page, name: str, value: object, depth: int) -> None:
    indent = "  " * depth
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        value = "\n".join(map(str, value))
    if isinstance(value, dict | list):
        page.line(indent, (name, "bold"))
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            _outline(page, str(key), item, depth + 1)
    elif value not in (None, ""):
        text = str(value)
        if len(text) <= _SHORT and "\n" not in text:
            page.line(indent, (f"{name}: ", "dim"), text)
        else:
            page.line(indent, (f"{name}:", "dim"))
            page.verbatim("\n".join(f"{indent}  {line}" for line in text.splitlines()))
