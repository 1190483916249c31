"""`solve` in the terminal."""

import shlex

from crosscheck.engine.wording import count_of
from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_heading, show_item
from crosscheck.render.tools.footer import show_footer
from crosscheck.render.tools.verify import show_output
from crosscheck.tools.checking.solving.solve import Attempt, Solution


def show_solve(page: Page, result: Solution) -> None:
    for attempt in result.attempts:
        _show_attempt(page, attempt)
    if result.solved:
        show_heading(page, "Patch" if result.patch else "Solution", style="good bold")
        page.verbatim((result.patch or result.final_proposal or "").removesuffix("\n"))
    page.gap()
    if result.patch_path:
        page.line(("To apply it: ", "dim"), f"git apply {shlex.quote(result.patch_path)}")
    elif result.patch == "":
        page.paragraph(f"{result.target_path} is like this already.")
    ending = "solved in" if result.solved else "not solved after"
    isolation = {each.verification.isolation for each in result.attempts if each.verification}
    used = (f"isolation: {each}" for each in isolation if each)
    show_footer(page, result, f"{ending} {count_of(len(result.attempts), 'attempt')}", *used)


def _show_attempt(page: Page, attempt: Attempt) -> None:
    title, verification = f"attempt {attempt.attempt} · {attempt.provider}", attempt.verification
    if verification is None:
        show_item(page, ("?", "worry"), title, f"No proposal: {attempt.error}")
    elif verification.error:
        show_item(page, ("?", "worry"), title, f"The verifier failed. {verification.error}")
    elif verification.passed:
        show_item(page, ("✓", "good"), title)
    else:
        show_item(page, ("✗", "bad"), title, verification.reason or "")
        show_output(page, verification.stdout, verification.stderr)
