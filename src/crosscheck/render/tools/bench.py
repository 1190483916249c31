"""`bench` in the terminal."""

from crosscheck.engine.wording import count_of
from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_heading, show_item
from crosscheck.render.tools.footer import show_footer
from crosscheck.tools.checking.benching.bench import Benched

_MARKS = {"failed": ("✗", "bad"), "errored": ("?", "worry")}


def show_bench(page: Page, result: Benched) -> None:
    for ranked in result.ranking:
        tally = result.results_by_provider[ranked.provider]
        score = None if tally.score is None else f"{tally.score:.0%}"
        passed = f"{tally.passed} of {tally.passed + tally.failed} passed" if score else None
        show_heading(page, ranked.provider, score, passed, f"{tally.errored} errored" if tally.errored else None)
        for trial in tally.details:
            if trial.status in _MARKS:
                show_item(page, _MARKS[trial.status], trial.name, trial.reason or "")
    if result.unreadable:
        show_heading(page, "Not run", style="worry bold")
    for each in result.unreadable:
        show_item(page, _MARKS["errored"], each.file, each.error)
    show_footer(page, result, count_of(result.goldens_run, "golden"))
