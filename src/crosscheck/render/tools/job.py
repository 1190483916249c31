"""`job` in the terminal. Its result may be any tool's, so it is shown as an outline."""

from crosscheck.engine.wording import duration
from crosscheck.render.page import Page
from crosscheck.render.tools.footer import show_warnings
from crosscheck.render.tools.outline import show_outline
from crosscheck.tools.operating.job import JobState


def show_job(page: Page, state: JobState) -> None:
    for arrival in state.arrived:
        show_outline(page, "arrived", arrival)
    for name, value in (state.result or {}).items():
        show_outline(page, name, value)
    for rest in state.continued:
        show_outline(page, f"{'.'.join(map(str, rest.path))}, from {rest.start}", rest.value)
    page.gap()
    show_warnings(page, state.warnings)
    if state.pending:
        page.paragraph(", ".join(state.pending), lead=("No answer from: ", "worry"))
    page.paragraph(state.next_step)
    page.line(
        (state.status, "good bold" if state.outcome == "ok" else "worry bold"),
        (f" · {state.job_tool} · {duration(state.elapsed_ms)}", "dim"),
    )
