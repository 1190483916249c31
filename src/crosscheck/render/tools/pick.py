"""`pick` in the terminal."""

from crosscheck.engine.wording import names
from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_errors, show_heading, show_item
from crosscheck.render.tools.footer import show_footer
from crosscheck.tools.deliberation.pick import Pick

_BAR = 20


def show_pick(page: Page, result: Pick) -> None:
    best = result.ranking[0].weighted_score
    for each in result.ranking:
        filled, style = round((each.weighted_score or 0) * _BAR), "good bold" if each.weighted_score == best else ""
        bar = ("█" * filled, style), ("░" * (_BAR - filled), "dim")
        page.line(f"{each.rank:>2}. ", (each.option, style or "bold"))
        page.line("    ", *bar, f" {_figure(each.weighted_score)}")
        page.paragraph(" · ".join(f"{c.criterion} {_figure(c.mean_score)}" for c in each.by_criterion), "dim", indent=4)
    if result.dissent_deltas:
        show_heading(page, "Where the panel disagrees", style="worry bold")
    for delta in result.dissent_deltas:
        page.paragraph(f"{delta.option}, on {delta.criterion}", "bold")
        for vote in sorted(delta.providers, key=lambda vote: -vote.score):
            show_item(page, (f"  {vote.score:.2f}", "note"), f"{vote.provider}: {vote.rationale}".removesuffix(": "))
    show_errors(page, "No scores from", result.scoring_errors)
    agreed = f"they agreed, so {names(result.skipped_providers)} went unasked" if result.early_stopped else ""
    show_footer(page, result, f"scored by {names(result.providers_used)}", agreed)


def _figure(score: float | None) -> str:
    return "not scored" if score is None else f"{score:.2f}"
